//! The first two photos of a model.
//!
//! Two views of a flat wall fit two poses, and an unknown focal length adds more. Each candidate is grown
//! by a few photos, and the one that then explains the most wins.

use nalgebra::Isometry3;
use rayon::prelude::*;

use super::two_views::{TwoViews, same_step};
use super::{Job, MIN_VIEWS, Mapper, has_depth};
use crate::MatchedPair;
use crate::lenses::focal_is_guessed;

/// Close rivals grow on, since the first few photos may all be from two spots.
const TRIAL_VIEWS: [usize; 3] = [4, 8, 16];
/// Wide pairs are tried first; narrow ones only if nothing else is left.
const LEAST_ANGLES_DEG: [f64; 2] = [5.0, 2.0];
/// A photo is left alone after it was in this many starts that came to nothing.
const MAX_FAILED_STARTS: usize = 4;

pub struct Seeds {
    /// Pairs still to try, each with the least angle that it must have.
    queue: std::vec::IntoIter<(usize, f64)>,
    failed_starts: Vec<usize>,
}

impl Seeds {
    pub fn new(job: &Job) -> Seeds {
        let mut order: Vec<usize> = (0..job.pairs.len()).collect();
        order.sort_by_key(|&i| std::cmp::Reverse((job.trust(&job.pairs[i]), job.pairs[i].matches.inliers)));
        let queue: Vec<_> =
            LEAST_ANGLES_DEG.iter().flat_map(|&angle| order.iter().map(move |&i| (i, angle))).collect();
        Seeds { queue: queue.into_iter(), failed_starts: vec![0; job.features.len()] }
    }

    /// The next start, among photos that no model has taken.
    pub fn next<'a>(&mut self, job: &'a Job<'a>) -> Option<Mapper<'a>> {
        for (index, least_angle_deg) in self.queue.by_ref() {
            let pair = &job.pairs[index];
            if pair
                .photos
                .iter()
                .any(|&photo| job.taken[photo] || self.failed_starts[photo] >= MAX_FAILED_STARTS)
            {
                continue;
            }
            let guessed = pair.photos.iter().any(|&photo| focal_is_guessed(job.lens_prior(photo)));
            let mut starts = starts(job, pair, 1.0, least_angle_deg);
            if starts.is_empty() || job.is_from_one_spot(pair) {
                continue;
            }
            for zoom in [0.6, 2.0].into_iter().filter(|_| guessed) {
                starts.extend(self::starts(job, pair, zoom, 0.0));
            }
            match winner(starts) {
                Some(best) => return Some(Mapper { on_trial: false, ..best }),
                None => pair.photos.iter().for_each(|&photo| self.failed_starts[photo] += 1),
            }
        }
        None
    }
}

/// The start that explains the most once it has grown. Of equals, the first.
fn winner(mut starts: Vec<Mapper>) -> Option<Mapper> {
    for views in TRIAL_VIEWS {
        starts.par_iter_mut().for_each(|mapper| mapper.grow(views));
        starts.retain(|mapper| {
            mapper.ties.model.views.len() >= MIN_VIEWS && has_depth(&mapper.ties.thinned_model(0, 400))
        });
        let mut scored: Vec<_> = starts.into_iter().map(|mapper| (mapper.ties.support(), mapper)).collect();
        let best = scored.iter().map(|scored| scored.0).fold(0.0, f64::max);
        scored.retain(|scored| scored.0 > 0.8 * best);
        scored.sort_by_key(|scored| scored.0 < 0.99 * best);
        starts = Vec::new();
        for (_, mapper) in scored {
            if starts.iter().all(|better| !same_step(seed_step(better), seed_step(&mapper))) {
                starts.push(mapper);
            }
        }
        if starts.len() < 2 {
            break;
        }
    }
    starts.into_iter().next()
}

fn seed_step(mapper: &Mapper) -> Isometry3<f64> {
    let views = &mapper.ties.model.views;
    views[1].cam_from_world * views[0].cam_from_world.inverse()
}

/// A two-view model for each pose that fits the pair, if any of them is wide enough.
fn starts<'a>(job: &'a Job<'a>, pair: &MatchedPair, zoom: f64, least_angle_deg: f64) -> Vec<Mapper<'a>> {
    let poses = TwoViews::new(job, pair, pair.photos.map(|photo| job.starting_camera(photo, zoom))).poses();
    if poses.iter().all(|relative| relative.angle_deg < least_angle_deg) {
        return Vec::new();
    }
    let started = poses.into_iter().map(|relative| {
        let mut mapper = Mapper::new(job);
        for (photo, pose) in pair.photos.into_iter().zip([Isometry3::identity(), relative.pose]) {
            let camera = mapper.cameras_for(photo).next();
            let camera = camera.unwrap_or_else(|| mapper.add_camera(photo, job.starting_camera(photo, zoom)));
            mapper.place(photo, camera, pose);
        }
        mapper
    });
    started.collect()
}
