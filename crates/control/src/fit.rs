//! The weighted similarity from a model to the world, and how well the measurements fix it.

use hairline_geometry::nearest_rotation;
use nalgebra::{Matrix3, Point3, SMatrix, SVector, Similarity3, UnitQuaternion, Vector3};

/// A turn, a shift, the logarithm of the scale, and the offset that all geotags share.
type Unknowns = SVector<f64, 10>;
type Normal = SMatrix<f64, 10, 10>;
const TURN: usize = 0;
const SHIFT: usize = 3;
const SCALE: usize = 6;
const OFFSET: usize = 7;

/// A point known in both frames. An infinite sigma leaves an axis out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair {
    pub in_model: Point3<f64>,
    pub in_world: Point3<f64>,
    pub sigma_m: Vector3<f64>,
}

/// A direction known in both frames.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bearing {
    pub in_model: Vector3<f64>,
    pub in_world: Vector3<f64>,
    pub sigma_rad: Vector3<f64>,
    /// A habit of photographers and no measurement: it steers the fit, but makes it no more certain.
    pub is_assumed: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Measurements<'a> {
    pub control: &'a [Pair],
    /// These share an unknown offset from the control.
    pub geotags: &'a [Pair],
    pub bearings: &'a [Bearing],
    /// Metres to a unit of the model, if that is settled.
    pub scale: Option<f64>,
}

pub(crate) struct Fit {
    pub world_from_model: Similarity3<f64>,
    pub geotag_offset_m: Vector3<f64>,
    /// As a share.
    pub scale_sigma: f64,
    pub tilt_sigma_rad: f64,
}

impl Default for Fit {
    /// Nothing moves, and nothing is known.
    fn default() -> Fit {
        let (world_from_model, geotag_offset_m) = (Similarity3::identity(), Vector3::zeros());
        Fit { world_from_model, geotag_offset_m, scale_sigma: f64::INFINITY, tilt_sigma_rad: f64::INFINITY }
    }
}

impl Pair {
    /// Zero along axes that are left out.
    pub fn error_m(&self, world_from_model: &Similarity3<f64>) -> Vector3<f64> {
        let error = world_from_model * self.in_model - self.in_world;
        error.zip_map(&self.sigma_m, |error, sigma| if sigma.is_finite() { error } else { 0.0 })
    }

    pub fn squared_sigmas(&self, world_from_model: &Similarity3<f64>) -> f64 {
        self.error_m(world_from_model).component_div(&self.sigma_m).norm_squared()
    }
}

pub(crate) fn mean(points: impl Iterator<Item = Point3<f64>>) -> Option<Point3<f64>> {
    let (sum, count) =
        points.fold((Vector3::zeros(), 0.0), |(sum, count), at| (sum + at.coords, count + 1.0));
    (count > 0.0).then(|| (sum / count).into())
}

/// The covariance of points about their mean.
pub(crate) fn scatter(points: impl Iterator<Item = Point3<f64>> + Clone) -> Matrix3<f64> {
    let middle = mean(points.clone()).unwrap_or_default();
    let count = points.clone().count().max(1) as f64;
    points.map(|point| (point - middle) * (point - middle).transpose()).sum::<Matrix3<f64>>() / count
}

impl Measurements<'_> {
    /// Whatever nothing fixes stays as the model has it, with a huge sigma.
    pub fn fit(&self) -> Option<Fit> {
        let pivot = mean(self.pairs().map(|(pair, _)| pair.in_model)).unwrap_or_default();
        let mut world_from_pivot = self.first_guess()?;
        let mut offset = Vector3::zeros();
        let mut measured = Normal::zeros();
        for _ in 0..40 {
            let (normal, gradient);
            (normal, gradient, measured) = self.equations(&world_from_pivot, &pivot, &offset);
            let mut step = -normal.cholesky()?.solve(&gradient);
            step /= (step.fixed_rows::<3>(TURN).norm().max(step[SCALE].abs()) / 0.3).max(1.0);
            let turn = UnitQuaternion::new(step.fixed_rows::<3>(TURN).into_owned());
            world_from_pivot.isometry.append_rotation_wrt_center_mut(&turn);
            world_from_pivot.isometry.translation.vector += step.fixed_rows::<3>(SHIFT);
            world_from_pivot.prepend_scaling_mut(step[SCALE].exp());
            offset += step.fixed_rows::<3>(OFFSET);
            if step.amax() < 1e-9 {
                break;
            }
        }
        let covariance = measured.cholesky()?.inverse();
        Some(Fit {
            world_from_model: world_from_pivot * nalgebra::Translation3::from(-pivot.coords),
            geotag_offset_m: offset,
            scale_sigma: covariance[(SCALE, SCALE)].sqrt(),
            tilt_sigma_rad: covariance.fixed_view::<2, 2>(TURN, TURN).symmetric_eigenvalues().max().sqrt(),
        })
    }

    /// Each with whether it is a geotag.
    fn pairs(&self) -> impl Iterator<Item = (&Pair, bool)> {
        self.control.iter().map(|pair| (pair, false)).chain(self.geotags.iter().map(|pair| (pair, true)))
    }

    /// The closed-form fit that takes every sigma to be the same along all axes.
    fn first_guess(&self) -> Option<Similarity3<f64>> {
        let (mut correlation, mut in_model, mut in_world) = (Matrix3::zeros(), 0.0, 0.0);
        for pairs in [self.control, self.geotags].into_iter().filter(|pairs| pairs.len() > 1) {
            let model_mean = mean(pairs.iter().map(|pair| pair.in_model))?;
            let world_mean = mean(pairs.iter().map(|pair| pair.in_world))?;
            for pair in pairs {
                let (from, to) = (
                    (pair.in_model - model_mean) / pair.sigma_m.x,
                    (pair.in_world - world_mean) / pair.sigma_m.x,
                );
                correlation += to * from.transpose();
                (in_model, in_world) = (in_model + from.norm_squared(), in_world + to.norm_squared());
            }
        }
        let scale = self
            .scale
            .or(Some((in_world / in_model).sqrt()).filter(|scale| scale.is_normal()))
            .unwrap_or(1.0);
        let pull = |bearing: &Bearing| {
            bearing.in_world * bearing.in_model.transpose() / bearing.sigma_rad.max().powi(2)
        };
        let rotation =
            nearest_rotation(&(correlation * scale + self.bearings.iter().map(pull).sum::<Matrix3<f64>>()))?;
        let shift = mean(self.pairs().map(|(pair, _)| pair.in_world)).unwrap_or_default();
        Some(Similarity3::from_parts(shift.coords.into(), rotation.into(), scale))
    }

    /// The normal matrix and gradient, and the normal matrix without what is only assumed.
    fn equations(
        &self,
        world_from_pivot: &Similarity3<f64>,
        pivot: &Point3<f64>,
        offset: &Vector3<f64>,
    ) -> (Normal, Unknowns, Normal) {
        // Loose holds keep the system solvable.
        let mut holds = Unknowns::from_fn(|index, _| if index < SHIFT { 1e-2 } else { 1e-4 });
        holds[SCALE] = if self.scale.is_some() { 1e18 } else { 1e-2 };
        let has_height = |pair: &Pair| pair.sigma_m.z.is_finite();
        for (axis, is_free) in
            [!self.control.is_empty(), !self.control.is_empty(), self.control.iter().any(has_height)]
                .into_iter()
                .enumerate()
        {
            holds[OFFSET + axis] = if is_free { 1e-6 } else { 1e18 };
        }
        let (mut normal, mut gradient) = (Normal::from_diagonal(&holds), Unknowns::zeros());
        let mut measured = normal;
        let mut add =
            |slopes: SMatrix<f64, 3, 10>, error: Vector3<f64>, sigma: &Vector3<f64>, is_measured: bool| {
                let weighted =
                    slopes.transpose() * Matrix3::from_diagonal(&sigma.map(|sigma| sigma.powi(-2)));
                normal += weighted * slopes;
                measured += weighted * slopes * f64::from(is_measured);
                gradient += weighted * error;
            };
        for (pair, is_geotag) in self.pairs() {
            let arm = world_from_pivot * (pair.in_model - pivot);
            let mut slopes = SMatrix::<f64, 3, 10>::zeros();
            slopes.fixed_columns_mut::<3>(TURN).copy_from(&-arm.cross_matrix());
            slopes.fixed_columns_mut::<3>(SHIFT).fill_diagonal(1.0);
            slopes.set_column(SCALE, &arm);
            slopes.fixed_columns_mut::<3>(OFFSET).fill_diagonal(f64::from(is_geotag));
            let placed = arm + world_from_pivot.isometry.translation.vector + offset * f64::from(is_geotag);
            add(slopes, placed - pair.in_world.coords, &pair.sigma_m, true);
        }
        for bearing in self.bearings {
            let turned = world_from_pivot.isometry.rotation * bearing.in_model;
            let mut slopes = SMatrix::<f64, 3, 10>::zeros();
            slopes.fixed_columns_mut::<3>(TURN).copy_from(&-turned.cross_matrix());
            add(slopes, turned - bearing.in_world, &bearing.sigma_rad, !bearing.is_assumed);
        }
        (normal, gradient, measured)
    }
}
