//! Whether the photos show a rolling shutter, and its motion in each.

use hairline_geometry::{Effort, Freedom, Model, MotionSigmas, TiePoint};
use nalgebra::Vector3;

use super::worthwhile;
use crate::Group;

/// The share of the cost that a rolling shutter must remove.
const MOTION_GAIN: f64 = 0.15;
/// Enough for several flight lines, since a rolling shutter does not show on one.
const PART_VIEWS: usize = 150;
const ANY_MOTION: MotionSigmas =
    MotionSigmas { rotation: Vector3::new(0.003, 0.003, 0.003), translation: Vector3::new(0.01, 0.01, 0.01) };

/// `best` is adjusted to this `cost`. It stays as it is unless a rolling shutter is worth its unknowns.
pub(super) fn fitted(mut best: Group, cost: f64, effort: Effort) -> Group {
    if may_have_motion(&best, effort)
        && let Some(rolling) =
            with_motion(&best).and_then(|rolling| worthwhile(rolling, cost, MOTION_GAIN, effort))
    {
        best = rolling.0;
    }
    if best.freedom.motion.is_some() {
        for _ in 0..3 {
            best.freedom.motion = Some(motion_sigmas(&best.model));
            best.adjust(Effort { max_iterations: 3, ..effort });
        }
    }
    best
}

/// Trying a rolling shutter on a large model would take more memory than anything else, so two parts go first.
fn may_have_motion(group: &Group, effort: Effort) -> bool {
    let (Model { cameras, views, points }, half) = (&group.model, group.model.views.len() / 2);
    if half <= PART_VIEWS {
        return true;
    }
    let is_out = Vec::from_iter((0..views.len()).map(|view| view % half >= PART_VIEWS || view == 2 * half));
    let within = |point: &TiePoint| {
        let observations =
            Vec::from_iter(point.observations.iter().copied().filter(|seen| !is_out[seen.view]));
        (observations.len() >= 2).then_some(TiePoint { observations, ..*point })
    };
    let model = Model {
        cameras: cameras.clone(),
        views: views.clone(),
        points: points.iter().filter_map(within).collect(),
    };
    let mut parts = Group { model, freedom: Freedom { fixed_views: is_out, ..group.freedom.clone() } };
    let cost = parts.adjust(effort);
    with_motion(&parts).is_some_and(|(trial, _)| {
        worthwhile((trial, 12 * PART_VIEWS), cost, MOTION_GAIN / 2.0, effort).is_some()
    })
}

/// With the number of new unknowns.
fn with_motion(group: &Group) -> Option<(Group, usize)> {
    let freedom = Freedom { motion: Some(ANY_MOTION), ..group.freedom.clone() };
    group
        .freedom
        .motion
        .is_none()
        .then(|| (Group { model: group.model.clone(), freedom }, 6 * group.model.views.len()))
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

#[cfg(test)]
mod tests {
    use hairline_geometry::{Camera, Observation, ShutterMotion, View};
    use nalgebra::{Isometry3, Point3};

    use super::*;

    /// 320 views in four lines over hilly ground, recorded with a shutter that turns by up to `turn`.
    fn survey(turn: f64) -> Group {
        let noise = |seed: usize| (seed as f64 * 12.9898).sin();
        let view = |index: usize| {
            let pose = Isometry3::translation(-((index / 4) as f64), -((index % 4) as f64), 0.0);
            let rotation = Vector3::from_fn(|axis, _| turn * noise(index * index + 7 * axis));
            View { motion: ShutterMotion { rotation, ..Default::default() }, ..View::new(index, 0, pose) }
        };
        let cameras = vec![Camera::pinhole(1000, 1000, 1500.0)];
        let mut model = Model { cameras, views: (0..320).map(view).collect(), points: Vec::new() };
        for index in 0..3200 {
            let position =
                Point3::new(index as f64 / 40.0, 1.5 + 3.0 * noise(index), 5.0 + noise(3 * index + 1));
            let seen = |view: usize| {
                let pixel =
                    model.project(view, &position).filter(|pixel| model.cameras[0].contains(pixel))?;
                let error =
                    nalgebra::Vector2::from_fn(|axis, _| 0.14 * noise((index + axis) * (view + 1) * index));
                Some(Observation { view, pixel: pixel + error, sigma_px: 0.1 })
            };
            let observations = (0..320).filter_map(seen).collect();
            model.points.push(TiePoint { position, colour: [0; 3], observations });
        }
        model.views.iter_mut().for_each(|view| view.motion = ShutterMotion::default());
        Group { model, freedom: Freedom::default() }
    }

    #[test]
    fn parts_of_a_large_model_tell_whether_its_shutter_rolls() {
        assert!(may_have_motion(&survey(0.003), Effort::default()));
        assert!(!may_have_motion(&survey(0.0), Effort::default()));
    }
}
