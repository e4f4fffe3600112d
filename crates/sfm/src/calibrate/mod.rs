//! The final adjustment: every lens term, close focus and a rolling shutter if they show, and honest sigmas.

mod shutter;

use hairline_geometry::{Camera, Constraints, Effort, Freedom, LensPrior, LensSigmas, Model, adjust, median};
use rayon::prelude::*;

use crate::Group;
use crate::thinning::Coverage;

const OUTLIER_SIGMAS: f64 = 4.5;
/// The median length of a two-dimensional error with unit sigmas.
const RAYLEIGH_MEDIAN: f64 = 1.1774;
/// The shares of the cost that further terms must remove. Real photos have small errors that fit no model,
/// and terms that only take those up cost accuracy.
const LENS_GAIN: f64 = 0.01;
const DRIFT_GAIN: f64 = 0.05;
const DRIFT_SIGMAS: f64 = 3.0;
/// With more views than this, every lens term is well determined.
const FEW_VIEWS: usize = 60;

/// `tolerance` is the share of the cost at which to stop.
pub fn calibrate(group: &mut Group, tolerance: f64) {
    let effort = Effort { tolerance, max_iterations: 30, ..Effort::default() };
    let mut sample = choose_terms(group, effort);
    let every_term = sample.freedom.lenses.clone();
    if sample.model.views.len() <= FEW_VIEWS {
        hold_drifted_focals(&mut sample, effort);
        drop_idle_terms(&mut sample, effort);
    }
    (group.model.cameras, group.model.views) = (sample.model.cameras, sample.model.views);
    group.freedom = sample.freedom;

    let held = Freedom { fixed_views: vec![true; group.model.views.len()], ..Freedom::default() };
    adjust(&mut group.model, &held, &Constraints::default(), Effort { max_iterations: 3, ..effort });
    for max_iterations in [2, 6] {
        rescale_sigmas(&mut group.model);
        drop_outliers(&mut group.model);
        group.adjust(Effort { max_iterations, ..effort });
    }
    // Control points can fix a term that the photos alone could not.
    group.freedom.lenses = every_term;
}

impl Group {
    fn adjust(&mut self, effort: Effort) -> f64 {
        adjust(&mut self.model, &self.freedom, &Constraints::default(), effort).cost
    }
}

/// Some of the points, adjusted with the terms that prove their worth on them.
fn choose_terms(group: &Group, effort: Effort) -> Group {
    let model = &group.model;
    let mut coverage = Coverage::new(model, (10_000 / model.views.len()).max(150));
    let mut points: Vec<_> = model.points.iter().collect();
    points.sort_by_key(|point| std::cmp::Reverse(point.observations.len()));
    points.retain(|point| coverage.claim(point.observations.iter().copied()));
    let points = points.into_iter().cloned().collect();
    let model = Model { points, cameras: model.cameras.clone(), views: model.views.clone() };

    let mut best = Group { model, freedom: group.freedom.clone() };
    best.adjust(effort);
    rescale_sigmas(&mut best.model);
    let mut cost = best.adjust(effort);
    if let Some(split) = with_close_focus(&best).and_then(|split| worthwhile(split, cost, LENS_GAIN, effort))
    {
        (best, cost) = split;
    }
    shutter::fitted(best, cost, effort)
}

/// The adjusted trial and its cost, if its new unknowns remove the share `gain` of the `cost` before them.
fn worthwhile(
    (mut trial, unknowns): (Group, usize),
    cost: f64,
    gain: f64,
    effort: Effort,
) -> Option<(Group, f64)> {
    let trial_cost = trial.adjust(Effort { max_iterations: 6, tolerance: 3e-3, ..effort });
    // Akaike's charge for each unknown.
    (trial_cost + 2.0 * (unknowns as f64) < (1.0 - gain) * cost).then_some((trial, trial_cost))
}

/// Square-on photos of flat ground barely fix the focal length, and small errors then pull it far from
/// Exif's, which stretches every height. It goes back, unless the photos clearly object.
fn hold_drifted_focals(group: &mut Group, effort: Effort) {
    let mut trial = group.clone();
    for (camera, prior) in trial.model.cameras.iter_mut().zip(&mut trial.freedom.lenses) {
        let back = prior.camera.fx / camera.fx;
        if back.ln().abs() > DRIFT_SIGMAS * prior.sigmas.focal {
            (camera.fx, camera.fy, prior.sigmas.focal) = (back * camera.fx, back * camera.fy, 0.0);
        }
    }
    if trial.model.cameras != group.model.cameras {
        let (cost, trial_cost) = (group.adjust(Effort { max_iterations: 1, ..effort }), trial.adjust(effort));
        if (1.0 - DRIFT_GAIN) * trial_cost < cost {
            *group = trial;
        }
    }
}

/// Holds the finer lens terms at their priors where freeing them gains next to nothing.
fn drop_idle_terms(group: &mut Group, effort: Effort) {
    let holds: [fn(&mut Camera, &mut LensPrior); 3] = [
        |camera, prior| (camera.k3, prior.sigmas.radial[2]) = (prior.camera.k3, 0.0),
        |camera, prior| {
            (camera.p1, camera.p2, prior.sigmas.tangential) = (prior.camera.p1, prior.camera.p2, 0.0)
        },
        |camera, prior| {
            (camera.fy, prior.sigmas.aspect) = (camera.fx * prior.camera.fy / prior.camera.fx, 0.0)
        },
    ];
    let mut cost = group.adjust(Effort { max_iterations: 1, ..effort });
    for hold in holds {
        let mut trial = group.clone();
        trial
            .model
            .cameras
            .iter_mut()
            .zip(&mut trial.freedom.lenses)
            .for_each(|(camera, prior)| hold(camera, prior));
        let trial_cost = trial.adjust(Effort { max_iterations: 6, ..effort });
        if (1.0 - LENS_GAIN) * trial_cost < cost {
            (*group, cost) = (trial, trial_cost);
        }
    }
}

/// Gives close-ups their own calibration, as focusing lengthens a lens. With the number of new unknowns.
fn with_close_focus(group: &Group) -> Option<(Group, usize)> {
    const FEWEST_VIEWS: usize = 3;
    let (depths, mut split) = (group.model.median_depths(), group.clone());
    for (index, (&camera, prior)) in group.model.cameras.iter().zip(&group.freedom.lenses).enumerate() {
        let mut views: Vec<usize> =
            (0..depths.len()).filter(|&view| group.model.views[view].camera == index).collect();
        views.sort_by(|&a, &b| depths[a].total_cmp(&depths[b]));
        if views.len() < 2 * FEWEST_VIEWS {
            continue;
        }
        let [near, far] = [FEWEST_VIEWS - 1, views.len() - FEWEST_VIEWS].map(|rank| depths[views[rank]]);
        if far < 2.0 * near {
            continue;
        }
        // The lengthening goes with one over the distance.
        for view in views.into_iter().filter(|&view| 2.0 / depths[view] > 1.0 / near + 1.0 / far) {
            split.model.views[view].camera = split.model.cameras.len();
        }
        let sigmas = LensSigmas { focal: 0.01, radial: [0.02; 3], ..prior.sigmas };
        split.model.cameras.push(camera);
        split.freedom.lenses.push(LensPrior { camera, sigmas });
    }
    let added = split.model.cameras.len() - group.model.cameras.len();
    (added > 0).then_some((split, 9 * added))
}

/// Scales all sigmas to the errors, allowing for what each point's own position absorbs.
fn rescale_sigmas(model: &mut Model) {
    let errors = model.points.par_iter().flat_map_iter(|point| {
        let (model, kept) = (&*model, (1.0 - 1.5 / point.observations.len() as f64).sqrt());
        point
            .observations
            .iter()
            .map(move |seen| model.reprojection_error_px(&point.position, seen) / (seen.sigma_px * kept))
    });
    let factor =
        median(errors.collect::<Vec<_>>()).map_or(1.0, |error| error / RAYLEIGH_MEDIAN).clamp(0.1, 20.0);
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
