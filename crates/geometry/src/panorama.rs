//! Whether two photos were taken from one spot.

use nalgebra::{Matrix3, Point2, UnitQuaternion, Vector2, Vector5};

use crate::least_squares::minimise;
use crate::{median, nearest_rotation};

/// The median error, on the image plane, of the best fit that only turns the camera.
///
/// The focal length that gave the points may be wrong by a factor of `focal_doubt`, and the lens may have
/// radial distortion: either would pass for parallax if it were not fitted too.
pub fn panorama_error(first: &[Point2<f64>], second: &[Point2<f64>], focal_doubt: f64) -> f64 {
    let rays = first.iter().zip(second).map(|(a, b)| (a.to_homogeneous(), b.to_homogeneous()));
    let correlation: Matrix3<f64> = rays.map(|(a, b)| b.normalize() * a.normalize().transpose()).sum();
    let Some(rotation) = nearest_rotation(&correlation) else { return f64::INFINITY };

    type Fit = (UnitQuaternion<f64>, f64, f64);
    let errors = |&(rotation, zoom, bulge): &Fit| -> Vec<Vector2<f64>> {
        let zoom = focal_doubt.powf(zoom.tanh());
        // The division model of distortion needs no iteration.
        let ray = |point: &Point2<f64>| (point.coords / zoom).push(1.0 + bulge * point.coords.norm_squared());
        let errors = first.iter().zip(second).map(|(a, b)| {
            let (turned, seen) = (rotation * ray(a), ray(b));
            (turned.xy() * (seen.z / turned.z) - seen.xy()) * zoom
        });
        errors.collect()
    };
    let moved = |(rotation, zoom, bulge): &Fit, step: &Vector5<f64>| {
        (UnitQuaternion::new(step.xyz()) * rotation, zoom + step[3].clamp(-0.5, 0.5), bulge + step[4])
    };
    let flattened = |fit: &Fit| errors(fit).iter().flat_map(|error| [error.x, error.y]).collect();
    let fit = minimise((rotation.into(), 0.0, 0.0), moved, flattened);
    median(errors(&fit).iter().map(|error| error.norm())).unwrap_or(f64::INFINITY)
}

#[cfg(test)]
mod tests {
    use nalgebra::{Isometry3, Vector3};

    use super::*;
    use crate::testing::TwoViews;

    #[test]
    fn a_turn_fits_despite_a_wrong_focal_length_and_a_step_along_a_wall_does_not() {
        let points = TwoViews::new(0, 200, 0.0).points;
        let seen = |pose: Isometry3<f64>| -> Vec<_> {
            points.iter().map(|point| pose * point).map(|point| point.xy() * 0.6 / point.z).collect()
        };
        let first = seen(Isometry3::identity());
        assert!(panorama_error(&first, &seen(Isometry3::rotation(Vector3::y() * 0.3)), 2.5) < 1e-5);
        assert!(panorama_error(&first, &seen(Isometry3::translation(0.0, 1.0, 0.0)), 2.5) > 1e-3);
    }
}
