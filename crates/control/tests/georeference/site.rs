//! A survey with known truth, as a model in an arbitrary frame.

use hairline_control::*;
use hairline_geodesy::{Crs, LocalFrame};
use hairline_geometry::{Freedom, Model, Observation, TiePoint, View};
use hairline_synth::{Drone, Flight, Scene, Structures};
use nalgebra::{Point2, Point3, Similarity3, Vector3};
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg32;

pub struct Site {
    pub truth: Model,
    pub shots: Vec<Shot>,
    pub control: Control,
    pub earth: LocalFrame,
    rng: Pcg32,
}

pub struct Placed {
    pub model: Model,
    pub result: Georeference,
}

/// Around the foot of the pier, and one on each of two faces.
pub const TARGETS: [[f64; 3]; 7] = [
    [2.4, 1.9, 0.0],
    [-2.1, 2.5, 0.0],
    [-2.6, -1.7, 0.0],
    [1.6, -2.8, 0.0],
    [0.2, -0.75, 3.9],
    [-0.3, 0.75, 3.2],
    [0.75, 0.1, 1.2],
];

impl Site {
    pub fn pier(seed: u64) -> Site {
        let flight = Flight::with_drone_camera(4000, 3000).ring(Point3::new(0.0, 0.0, 1.5), 7.0, 2.0, 13);
        Site::new(&Structures::default().square_pier(), flight, seed)
    }

    /// One straight line at a constant height.
    pub fn line(seed: u64) -> Site {
        let (from, to) = (Point3::new(0.0, -50.0, 40.0), Point3::new(0.0, 50.0, 40.0));
        Site::new(
            &Structures::default().ground(),
            Flight::with_drone_camera(4000, 3000).line(from, to, -Vector3::z(), 11),
            seed,
        )
    }

    fn new(scene: &Scene, flight: Flight, seed: u64) -> Site {
        let views =
            flight.views.iter().enumerate().map(|(photo, view)| View::new(photo, 0, view.cam_from_world));
        let truth = Model { cameras: vec![flight.camera], views: views.collect(), points: Vec::new() };
        let (shots, earth) = (vec![Shot::default(); flight.views.len()], Drone::default().frame());
        let mut site =
            Site { truth, shots, control: Control::default(), earth, rng: Pcg32::seed_from_u64(seed) };
        for view in flight.views.iter().cycle().take(400) {
            let pixel =
                Point2::new(site.rng.random_range(0.0..4000.0), site.rng.random_range(1000.0..3000.0));
            let Some(position) = scene.place_at(view, &pixel).map(|place| scene.point(&place)) else {
                continue;
            };
            let seen = site.marks(&position, 0.2).into_iter().map(|mark| Observation {
                view: mark.photo,
                pixel: mark.pixel,
                sigma_px: 0.2,
            });
            let point = TiePoint { position, colour: [0; 3], observations: seen.collect() };
            site.truth.points.extend(Some(point).filter(|point| point.observations.len() > 2));
        }
        site
    }

    pub fn noise(&mut self, sigma: f64) -> Vector3<f64> {
        Vector3::from_fn(|_, _| sigma * self.rng.sample::<f64, _>(StandardNormal))
    }

    pub fn marks(&mut self, point: &Point3<f64>, sigma_px: f64) -> Vec<Mark> {
        let mark = |photo: usize| {
            let pixel =
                self.truth.project(photo, point).filter(|pixel| self.truth.cameras[0].contains(pixel))?;
            Some(Mark { photo, pixel })
        };
        let exact: Vec<Mark> = (0..self.shots.len()).filter_map(mark).collect();
        exact.into_iter().map(|mark| Mark { pixel: mark.pixel + self.noise(sigma_px).xy(), ..mark }).collect()
    }

    pub fn with_geotags(mut self, sigma_m: f64, offset_m: Vector3<f64>) -> Site {
        for photo in 0..self.shots.len() {
            let centre = self.truth.views[photo].centre() + offset_m + self.noise(sigma_m);
            let rtk_sigma_m = (sigma_m < 0.05).then_some(Vector3::repeat(sigma_m));
            self.shots[photo].fix =
                Some(Fix { position: self.earth.to_geodetic(&centre), has_height: true, rtk_sigma_m });
        }
        self
    }

    /// The first `count` targets as P0, P1 and so on, in UTM.
    pub fn with_control(mut self, count: usize, sigma_m: f64) -> Site {
        let crs = Crs::from_epsg(32633).unwrap();
        for (index, &target) in TARGETS[..count].iter().enumerate() {
            let surveyed = Point3::from(target) + self.noise(sigma_m);
            let position = Some(crs.coordinates_of(&self.earth.to_geodetic(&surveyed)).unwrap());
            let marks = self.marks(&target.into(), 0.3);
            self.control.points.push(ControlPoint {
                name: format!("P{index}"),
                position,
                marks,
                ..Default::default()
            });
        }
        self.control.crs = Some(crs);
        self
    }

    /// A bar whose stated length is too long by `error_m`.
    pub fn with_bar(mut self, from: [f64; 3], to: [f64; 3], error_m: f64) -> Site {
        let ends = [from, to].map(|end| {
            let (name, marks) = (format!("E{}", self.control.points.len()), self.marks(&end.into(), 0.3));
            self.control.points.push(ControlPoint { name, marks, ..Default::default() });
            self.control.points.len() - 1
        });
        let length_m = (Point3::from(to) - Point3::from(from)).norm() + error_m;
        self.control.bars.push(ScaleBar { ends, length_m, sigma_m: None, role: Role::Either });
        self
    }

    pub fn place(&self) -> Placed {
        let mut model = self.truth.clone();
        model.transform(&Similarity3::new(Vector3::new(3.0, -1.0, 8.0), Vector3::new(2.0, -0.7, 0.9), 0.13));
        let result =
            georeference(&mut model, Cameras::Own(&Freedom::default()), &self.shots, &self.control).unwrap();
        Placed { model, result }
    }

    /// As a share.
    pub fn scale_error(&self, placed: &Placed) -> f64 {
        let size = |model: &Model| (model.views[6].centre() - model.views[0].centre()).norm();
        (size(&placed.model) / size(&self.truth) - 1.0).abs()
    }

    /// The worst camera's error in written coordinates.
    pub fn camera_error_m(&self, placed: &Placed) -> f64 {
        let frame = &placed.result.frame;
        let written = frame.written_model(&placed.model).unwrap();
        let errors = written.views.iter().zip(&self.truth.views).map(|(view, truth)| {
            let truth =
                frame.crs().unwrap().coordinates_of(&self.earth.to_geodetic(&truth.centre())).unwrap();
            (frame.origin + view.centre().coords - truth).norm()
        });
        errors.fold(0.0, f64::max)
    }

    pub fn tilt_deg(&self, placed: &Placed) -> f64 {
        let up = |model: &Model| model.views[0].cam_from_world * Vector3::z();
        up(&placed.model).angle(&up(&self.truth)).to_degrees()
    }
}

impl Placed {
    pub fn named(&self, status: Status) -> Vec<&str> {
        self.result
            .points
            .iter()
            .filter(|point| point.status == status)
            .map(|point| point.name.as_str())
            .collect()
    }

    pub fn has_notice(&self, is_it: impl Fn(&Notice) -> bool) -> bool {
        self.result.notices.iter().any(is_it)
    }
}
