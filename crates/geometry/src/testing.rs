//! Seeded scenes for the solvers' tests.

use nalgebra::{Isometry3, Point2, Point3, Vector3};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

pub fn random_vector(rng: &mut Pcg32) -> Vector3<f64> {
    Vector3::from_fn(|_, _| rng.random_range(-1.0..1.0))
}

/// Points in the first camera's frame, seen on the image planes of two cameras.
pub struct TwoViews {
    pub second_from_first: Isometry3<f64>,
    pub points: Vec<Point3<f64>>,
    pub first: Vec<Point2<f64>>,
    pub second: Vec<Point2<f64>>,
}

impl TwoViews {
    /// A slanted wall whose points stand out by up to `relief`.
    pub fn new(seed: u64, count: usize, relief: f64) -> TwoViews {
        let rng = &mut Pcg32::seed_from_u64(seed);
        let second_from_first = Isometry3::new(random_vector(rng).normalize(), random_vector(rng) * 0.2);
        let on_wall = |v: Vector3<f64>| Point3::new(2.0 * v.x, 2.0 * v.y, 5.0 + 0.5 * v.x + relief * v.z);
        let points: Vec<_> = (0..count).map(|_| on_wall(random_vector(rng))).collect();
        let first = points.iter().map(|p| p.xy() / p.z).collect();
        let second = points.iter().map(|p| second_from_first * p).map(|p| p.xy() / p.z).collect();
        TwoViews { second_from_first, points, first, second }
    }

    /// Adds noise of up to 2e-4 to the second view, and makes every third of its points a blunder.
    pub fn spoilt(mut self) -> TwoViews {
        let rng = &mut Pcg32::seed_from_u64(1);
        for (i, point) in self.second.iter_mut().enumerate() {
            *point += random_vector(rng).xy() * if i % 3 == 0 { 0.5 } else { 2e-4 };
        }
        self
    }

    pub fn pose_error(&self, pose: &Isometry3<f64>) -> f64 {
        let truth = &self.second_from_first;
        truth.rotation.angle_to(&pose.rotation) + (truth.translation.vector - pose.translation.vector).norm()
    }
}
