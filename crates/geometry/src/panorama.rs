//! Whether two photos were taken from one spot.

use nalgebra::{Matrix3, Point2, SVector, UnitQuaternion, Vector2, Vector5};

use crate::least_squares::minimise;
use crate::{median, nearest_rotation};

/// How far the principal point may be from the origin of the image plane.
const CENTRE_DOUBT: f64 = 0.03;

#[derive(Clone, Copy, Debug)]
pub struct PanoramaFit {
    /// The median, on the image plane.
    pub error: f64,
    /// False if the fit pushed the focal length towards its limit, as a step along a flat wall does.
    pub plausible_focal: bool,
}

/// The best fit to matches on two image planes that only turns the camera.
///
/// The focal length that gave the points may be wrong by a factor of `focal_doubt`, and the lens may be
/// off centre and have radial distortion: each would pass for parallax if it were not fitted too.
pub fn fit_panorama(first: &[Point2<f64>], second: &[Point2<f64>], focal_doubt: f64) -> Option<PanoramaFit> {
    let rays = first.iter().zip(second).map(|(a, b)| (a.to_homogeneous(), b.to_homogeneous()));
    let correlation: Matrix3<f64> = rays.map(|(a, b)| b.normalize() * a.normalize().transpose()).sum();
    let rotation = nearest_rotation(&correlation)?;

    // The lens is its zoom and centre, which a tanh keeps in bounds, and two terms of distortion.
    type Fit = (UnitQuaternion<f64>, Vector5<f64>);
    let errors = |(rotation, lens): &Fit| -> Vec<Vector2<f64>> {
        let zoom = focal_doubt.powf(lens[0].tanh());
        let centre = Vector2::new(lens[1].tanh(), lens[2].tanh()) * CENTRE_DOUBT;
        // The division model of distortion needs no iteration.
        let ray = |point: &Point2<f64>| {
            let r2 = (point.coords - centre).norm_squared();
            ((point.coords - centre) / zoom).push(1.0 + r2 * (lens[3] + r2 * lens[4]))
        };
        let errors = first.iter().zip(second).map(|(a, b)| {
            let (turned, seen) = (rotation * ray(a), ray(b));
            (turned.xy() * (seen.z / turned.z) - seen.xy()) * zoom
        });
        errors.collect()
    };
    let moved = |(rotation, lens): &Fit, step: &SVector<f64, 8>| {
        (UnitQuaternion::new(step.xyz()) * rotation, lens + step.fixed_rows::<5>(3))
    };
    // A slight pull on the lens keeps its steps small where the matches say little of it.
    let flattened = |fit: &Fit| {
        errors(fit)
            .iter()
            .flat_map(|error| [error.x, error.y])
            .chain(fit.1.iter().map(|term| 1e-4 * term))
            .collect()
    };
    let fit = minimise((rotation.into(), Vector5::zeros()), moved, flattened);
    let error = median(errors(&fit).iter().map(|error| error.norm()))?;
    Some(PanoramaFit { error, plausible_focal: fit.1[0].tanh().abs() < 0.6 })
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
        let turn = fit_panorama(&first, &seen(Isometry3::rotation(Vector3::y() * 0.3)), 3.5).unwrap();
        assert!(turn.error < 1e-5 && turn.plausible_focal, "{turn:?}");
        let step = fit_panorama(&first, &seen(Isometry3::translation(0.0, 1.0, 0.0)), 3.5).unwrap();
        assert!(step.error > 1e-3, "{step:?}");
    }
}
