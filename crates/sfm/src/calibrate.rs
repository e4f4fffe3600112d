//! The final adjustment: every lens term, a rolling shutter if there is one, and honest sigmas.

use hairline_geometry::{Constraints, Effort, Freedom, Model, MotionSigmas, adjust, median};
use nalgebra::Vector3;
use rayon::prelude::*;

use crate::Group;
use crate::thinning::Coverage;

const OUTLIER_SIGMAS: f64 = 4.5;
/// The median length of a two-dimensional error with unit sigmas.
const RAYLEIGH_MEDIAN: f64 = 1.1774;
/// Motion is kept if it leaves at most this share of the errors. With none, it takes up a few percent.
const MOTION_GAIN: f64 = 0.9;
const ANY_MOTION: MotionSigmas =
    MotionSigmas { rotation: Vector3::new(0.003, 0.003, 0.003), translation: Vector3::new(0.01, 0.01, 0.01) };

/// `tolerance` is the share of the cost at which to stop.
pub fn calibrate(group: &mut Group, tolerance: f64) {
    let effort = Effort { tolerance, max_iterations: 15, ..Effort::default() };
    if group.freedom.motion.is_none() {
        look_for_motion(group, effort);
    }
    for round in 0..2 {
        adjust(&mut group.model, &group.freedom, &Constraints::default(), effort);
        rescale_sigmas(&mut group.model);
        drop_outliers(&mut group.model);
        if round == 0 {
            group.freedom.motion = group.freedom.motion.map(|_| motion_sigmas(&group.model));
        }
    }
}

/// Adjusts some of the points with and without a rolling shutter, and keeps the cameras that earn their terms.
fn look_for_motion(group: &mut Group, effort: Effort) {
    let mut coverage = Coverage::new(&group.model, 200);
    let mut points: Vec<_> = group.model.points.iter().collect();
    points.sort_by_key(|point| std::cmp::Reverse(point.observations.len()));
    let points = points
        .into_iter()
        .filter(|point| coverage.claim(point.observations.iter().copied()))
        .cloned()
        .collect();
    let mut still = Model { points, cameras: group.model.cameras.clone(), views: group.model.views.clone() };
    adjust(&mut still, &group.freedom, &Constraints::default(), effort);
    rescale_sigmas(&mut still);

    let mut moving = still.clone();
    let freedom = Freedom { motion: Some(ANY_MOTION), ..group.freedom.clone() };
    adjust(&mut moving, &freedom, &Constraints::default(), Effort { max_iterations: 6, ..effort });
    let redundancy =
        still.points.iter().map(|point| 2.0 * point.observations.len() as f64 - 3.0).sum::<f64>();
    let left_by_chance = (1.0 - 6.0 * still.views.len() as f64 / redundancy).max(0.0).sqrt();
    if unit_sigma(&moving) < MOTION_GAIN * left_by_chance {
        group.freedom.motion = Some(motion_sigmas(&moving));
        (group.model.cameras, group.model.views) = (moving.cameras, moving.views);
        let held = Freedom { fixed_views: vec![true; group.model.views.len()], ..Freedom::default() };
        adjust(&mut group.model, &held, &Constraints::default(), Effort { max_iterations: 3, ..effort });
    }
}

/// The spread of the views' own motions: a drone on a gimbal drifts, and a hand-held camera turns.
fn motion_sigmas(model: &Model) -> MotionSigmas {
    let spread = |values: &mut dyn Iterator<Item = Vector3<f64>>| {
        let mean_square =
            values.map(|value| value.component_mul(&value)).sum::<Vector3<f64>>() / model.views.len() as f64;
        mean_square.map(|square| square.sqrt().max(1e-5))
    };
    let depths = model.median_depths();
    MotionSigmas {
        rotation: spread(&mut model.views.iter().map(|view| view.motion.rotation)),
        translation: spread(
            &mut model.views.iter().zip(depths).map(|(view, depth)| view.motion.translation / depth),
        ),
    }
}

/// By what factor the errors exceed their sigmas, allowing for what each point's own position absorbs.
fn unit_sigma(model: &Model) -> f64 {
    let errors = model.points.par_iter().flat_map_iter(|point| {
        let kept = (1.0 - 1.5 / point.observations.len() as f64).sqrt();
        point
            .observations
            .iter()
            .map(move |seen| model.reprojection_error_px(&point.position, seen) / (seen.sigma_px * kept))
    });
    median(errors.collect::<Vec<_>>()).map_or(1.0, |error| error / RAYLEIGH_MEDIAN)
}

fn rescale_sigmas(model: &mut Model) {
    let factor = unit_sigma(model).clamp(0.05, 20.0);
    model
        .points
        .iter_mut()
        .flat_map(|point| &mut point.observations)
        .for_each(|seen| seen.sigma_px *= factor);
}

fn drop_outliers(model: &mut Model) {
    let mut points = std::mem::take(&mut model.points);
    points.par_iter_mut().for_each(|point| {
        point.observations.retain(|seen| {
            model.reprojection_error_px(&point.position, seen) < OUTLIER_SIGMAS * seen.sigma_px
        });
    });
    points.retain(|point| point.observations.len() >= 2);
    model.points = points;
}
