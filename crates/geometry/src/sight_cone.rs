//! Rules out most views of a large model at once, so that work on one place does not grow with the job.

use nalgebra::{Point2, Point3, Vector3};
use rayon::prelude::*;

use crate::{Model, Observation};

/// For a rolling shutter's turn, and for distortion between the points at which it is probed.
const MARGIN_RAD: f64 = 0.05;
/// Items are tested against the cones in runs of this many.
const RUN: usize = 128;

/// Holds everything that a view can show.
pub struct SightCone {
    apex: Point3<f64>,
    axis: Vector3<f64>,
    /// Of half the opening angle.
    sin: f64,
    cos: f64,
    /// How far the camera moves while its shutter rolls.
    shift: f64,
}

/// Holds some points.
#[derive(Clone, Copy)]
pub struct Ball {
    centre: Point3<f64>,
    radius: f64,
}

impl Ball {
    pub fn around(points: impl Iterator<Item = Point3<f64>>) -> Ball {
        let empty = [f64::MAX, f64::MIN].map(|end| Point3::from([end; 3]));
        let [min, max] = points.fold(empty, |[min, max], point| [min.inf(&point), max.sup(&point)]);
        Ball { centre: nalgebra::center(&min, &max), radius: (max - min).norm() / 2.0 }
    }
}

impl SightCone {
    /// Of a camera that stands still. `axis` has a length of one.
    pub fn new(apex: Point3<f64>, axis: Vector3<f64>, half_angle_rad: f64) -> SightCone {
        let (sin, cos) = half_angle_rad.min(std::f64::consts::FRAC_PI_2).sin_cos();
        SightCone { apex, axis, sin, cos, shift: 0.0 }
    }

    pub fn of(model: &Model, view: usize) -> SightCone {
        let own = &model.views[view];
        let (camera, axis) = (&model.cameras[own.camera], own.cam_from_world.inverse() * Vector3::z());
        let angle_at = |[x, y]: [f64; 2]| {
            let pixel = Point2::new(x * f64::from(camera.width), y * f64::from(camera.height));
            model.ray(&Observation { view, pixel, sigma_px: 1.0 }).1.angle(&axis)
        };
        let widest =
            [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]].map(angle_at).into_iter().fold(0.0, f64::max);
        SightCone {
            shift: own.motion.translation.norm(),
            ..SightCone::new(own.centre(), axis, widest + MARGIN_RAD)
        }
    }

    /// False only if no part of the ball is in the photo.
    pub fn may_see(&self, ball: &Ball) -> bool {
        let offset = ball.centre - self.apex;
        self.cos * offset.cross(&self.axis).norm() - self.sin * offset.dot(&self.axis)
            <= ball.radius + self.shift
    }
}

/// The result of `work` for each of `count` items, which is given the item and the indices of the cones that may
/// see its points. It is fast where items that follow each other lie together.
pub fn map_with_near_cones<T: Clone + Default + Send, P: IntoIterator<Item = Point3<f64>>>(
    count: usize,
    cones: &[SightCone],
    points_of: impl Fn(usize) -> P + Sync,
    work: impl Fn(usize, &[usize]) -> T + Sync,
) -> Vec<T> {
    let mut results = vec![T::default(); count];
    results.par_chunks_mut(RUN).enumerate().for_each(|(run, results)| {
        let items = run * RUN..run * RUN + results.len();
        let ball = Ball::around(items.clone().flat_map(&points_of));
        let near = Vec::from_iter((0..cones.len()).filter(|&cone| cones[cone].may_see(&ball)));
        results.iter_mut().zip(items).for_each(|(result, item)| *result = work(item, &near));
    });
    results
}

#[cfg(test)]
mod tests {
    use nalgebra::Isometry3;

    use super::*;
    use crate::{Camera, View};

    #[test]
    fn a_cone_holds_all_that_shows_and_little_else() {
        let camera = Camera { k1: -0.1, cx: 2100.0, ..Camera::pinhole(4000, 3000, 3000.0) };
        let view = View::new(0, 0, Isometry3::new(Vector3::new(0.1, 0.2, 4.0), Vector3::new(0.3, 0.2, 1.0)));
        let model = Model { cameras: vec![camera], views: vec![view], points: Vec::new() };
        let (cone, mut shown, mut held) = (SightCone::of(&model, 0), 0, 0);
        for index in 0..8000 {
            let point = Point3::from([1, 20, 400].map(|step| f64::from(index / step % 20) - 10.0));
            let shows = model.project(0, &point).is_some_and(|pixel| camera.contains(&pixel));
            let is_held = cone.may_see(&Ball::around([point].into_iter()));
            assert!(is_held || !shows, "{point}");
            (shown, held) = (shown + u32::from(shows), held + u32::from(is_held));
        }
        assert!(shown > 500 && held < 3 * shown, "{shown} {held}");
    }
}
