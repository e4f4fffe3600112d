//! Everything that is not an observation, as single equations.

use nalgebra::Vector3;

use super::Problem;
use super::unknowns::{Six, State, join, lens_sigmas, lens_values};

/// An error in its own sigmas, with its derivatives by up to two blocks.
pub struct Equation {
    pub error: f64,
    pub slopes: Vec<(usize, Six)>,
    /// A sensor's reading, which can be far off, and not a surveyor's.
    pub fallible: bool,
}

impl Equation {
    fn new(error: f64, sigma: f64, slopes: &[(Option<usize>, Six)]) -> Equation {
        let scaled = slopes.iter().filter_map(|&(block, six)| Some((block?, six.map(|slope| slope / sigma))));
        Equation { error: error / sigma, slopes: scaled.collect(), fallible: false }
    }

    fn fallible(self) -> Equation {
        Equation { fallible: true, ..self }
    }
}

fn unit(place: usize) -> Six {
    std::array::from_fn(|i| f64::from(i == place))
}

impl Problem<'_> {
    pub fn equations(&self, state: &State) -> Vec<Equation> {
        let mut equations = self.measurements(state);
        let mut hold = |block: Option<usize>, errors: Six, sigmas: Six| {
            for place in (0..6).filter(|&place| block.is_some() && sigmas[place] > 0.0) {
                equations.push(Equation::new(errors[place], sigmas[place], &[(block, unit(place))]));
            }
        };
        for ((camera, prior), blocks) in
            state.cameras.iter().zip(&self.freedom.lenses).zip(&self.blocks.lenses)
        {
            let (values, expected) = (lens_values(camera), lens_values(&prior.camera));
            for (half, sigmas) in lens_sigmas(&prior.sigmas).into_iter().enumerate() {
                hold(blocks[half], std::array::from_fn(|i| values[half][i] - expected[half][i]), sigmas);
            }
        }
        if let Some(sigmas) = self.freedom.motion {
            for ((view, &block), depth) in state.views.iter().zip(&self.blocks.motions).zip(&self.depths) {
                let motion = join(&view.motion.rotation, &view.motion.translation);
                hold(block, motion, join(&sigmas.rotation, &(sigmas.translation * *depth)));
            }
        }
        let padded = |vector| join(vector, &Vector3::zeros());
        let offset_sigma = &self.constraints.shared_offset_sigma;
        hold(self.blocks.shared_offset, padded(&state.shared_offset), padded(offset_sigma));
        equations
    }

    fn measurements(&self, state: &State) -> Vec<Equation> {
        let (blocks, zero) = (&self.blocks, Vector3::zeros());
        let mut equations = Vec::new();
        for prior in &self.constraints.positions {
            let error = state.views[prior.view].centre() + state.shared_offset - prior.centre;
            equations.extend((0..3).map(|axis| {
                let slopes = [(blocks.poses[prior.view], unit(3 + axis)), (blocks.shared_offset, unit(axis))];
                Equation::new(error[axis], prior.sigma[axis], &slopes).fallible()
            }));
        }
        for prior in &self.constraints.directions {
            let in_cam = state.views[prior.view].cam_from_world * prior.in_world;
            equations.extend((0..3).map(|axis| {
                let slopes =
                    [(blocks.poses[prior.view], join(&in_cam.cross(&Vector3::ith(axis, 1.0)), &zero))];
                Equation::new(in_cam[axis] - prior.in_cam[axis], prior.sigma_rad, &slopes).fallible()
            }));
        }
        for surveyed in &self.constraints.surveyed {
            let error = state.points[surveyed.point] - surveyed.position;
            equations.extend((0..3).filter(|&axis| surveyed.sigma[axis].is_finite()).map(|axis| {
                Equation::new(
                    error[axis],
                    surveyed.sigma[axis],
                    &[(blocks.points[surveyed.point], unit(axis))],
                )
            }));
        }
        for distance in &self.constraints.distances {
            let [from, to] = distance.points;
            let span = state.points[to] - state.points[from];
            let along = span.try_normalize(0.0).unwrap_or(zero);
            let slopes =
                [(blocks.points[from], join(&-along, &zero)), (blocks.points[to], join(&along, &zero))];
            equations.push(Equation::new(span.norm() - distance.length, distance.sigma, &slopes));
        }
        equations
    }
}
