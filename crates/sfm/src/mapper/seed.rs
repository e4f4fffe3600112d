//! The first two photos of a model.
//!
//! Two views of a flat wall fit two poses, and an unknown focal length adds more. Each candidate is grown
//! by a few photos, and the one that then explains the most wins.

use hairline_geometry::{
    Estimator, Homography, RelativePose, median, panorama_error, poses_from_homography, ransac,
};
use nalgebra::{Isometry3, Point2};
use rayon::prelude::*;

use super::{Job, MIN_VIEWS, Mapper};
use crate::MatchedPair;
use crate::lenses::focal_is_guessed;
use crate::ties::TOLERANCE;

const TRIAL_VIEWS: usize = 4;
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
        order.sort_by_key(|&i| {
            std::cmp::Reverse((job.priors.trust(job.pairs[i].photos), job.pairs[i].matches.inliers))
        });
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
            let guessed = pair
                .photos
                .iter()
                .any(|&photo| focal_is_guessed(&job.priors.lenses[job.priors.lens_of[photo]]));
            let mut starts = starts(job, pair, 1.0, least_angle_deg);
            if starts.is_empty() || is_panorama(job, pair) {
                continue;
            }
            for zoom in [0.6, 2.0].into_iter().filter(|_| guessed) {
                starts.extend(self::starts(job, pair, zoom, 0.0));
            }
            starts.par_iter_mut().for_each(|mapper| mapper.grow(TRIAL_VIEWS));
            starts.retain(|mapper| {
                mapper.ties.model.views.len() >= MIN_VIEWS
                    && mapper.ties.median_angle_deg() > LEAST_ANGLES_DEG[1]
            });
            // Where the photos cannot tell focal lengths apart, the usual one stays.
            let scored = starts.into_iter().map(|mapper| (mapper.ties.support(), mapper));
            match scored.reduce(|best, other| if other.0 > 1.01 * best.0 { other } else { best }) {
                Some((_, best)) => return Some(best),
                None => pair.photos.iter().for_each(|&photo| self.failed_starts[photo] += 1),
            }
        }
        None
    }
}

/// Some of a pair's matches on the two image planes, with the tolerance there.
fn on_image_planes(job: &Job, pair: &MatchedPair, zoom: f64) -> ([Vec<Point2<f64>>; 2], f64) {
    let cameras = pair.photos.map(|photo| job.starting_camera(photo, zoom));
    let points = [0, 1].map(|side| {
        let matches = pair.matches.features.iter().step_by(pair.matches.features.len().div_ceil(500));
        let keypoints =
            matches.map(|features| job.features[pair.photos[side]].keypoints[usize::from(features[side])]);
        keypoints.map(|keypoint| cameras[side].unproject(&keypoint.pixel()).xy().into()).collect()
    });
    (points, (TOLERANCE * job.features[pair.photos[1]].diagonal_px() + 1.0) / cameras[1].focal_px())
}

/// Whether turning the camera explains the pair's matches as well as anything does.
pub fn is_panorama(job: &Job, pair: &MatchedPair) -> bool {
    let ([first, second], tolerance) = on_image_planes(job, pair, 1.0);
    let estimator = Homography { first: &first, second: &second };
    let Some(plane) = ransac(&estimator, 4.0 * tolerance, 100) else { return false };
    let plane_error = median(plane.inliers.iter().map(|&i| estimator.squared_error(&plane.model, i).sqrt()));
    let sigmas = pair.photos.map(|photo| job.priors.lenses[job.priors.lens_of[photo]].sigmas.focal);
    let [first_inliers, second_inliers] =
        [&first, &second].map(|all| plane.inliers.iter().map(|&i| all[i]).collect::<Vec<_>>());
    let error = panorama_error(&first_inliers, &second_inliers, (2.5 * sigmas[0].max(sigmas[1])).exp());
    2 * plane.inliers.len() > first.len()
        && error < (0.3 * tolerance).min(1.5 * plane_error.unwrap_or(0.0) + 0.02 * tolerance)
}

/// A two-view model for each distinct pose that fits the pair.
fn starts<'a>(job: &'a Job<'a>, pair: &MatchedPair, zoom: f64, least_angle_deg: f64) -> Vec<Mapper<'a>> {
    let ([first, second], tolerance) = on_image_planes(job, pair, zoom);
    let (first, second) = (&first[..], &second[..]);
    let estimator = RelativePose { first, second };
    let Some(general) = ransac(&estimator, tolerance, 200) else { return Vec::new() };
    let mut poses = vec![general.model.0];
    let plane = ransac(&Homography { first, second }, 3.0 * tolerance, 100);
    for plane in plane.iter().filter(|plane| 10 * plane.inliers.len() > 6 * general.inliers.len()) {
        for pose in poses_from_homography(&plane.model) {
            let in_front = plane.inliers.iter().filter(|&&i| estimator.in_front(&pose, i)).count();
            let is_new =
                poses.iter().all(|known| known.translation.vector.dot(&pose.translation.vector) < 0.98);
            if is_new && 10 * in_front > 8 * plane.inliers.len() {
                poses.push(pose);
            }
        }
    }
    let angle_deg = |pose: &Isometry3<f64>| {
        let angles = general
            .inliers
            .iter()
            .map(|&i| (pose * first[i].to_homogeneous()).angle(&second[i].to_homogeneous()));
        median(angles).unwrap_or(0.0).to_degrees()
    };
    if poses.iter().all(|pose| angle_deg(pose) < least_angle_deg) {
        return Vec::new();
    }
    let started = poses.into_iter().map(|pose| {
        let mut mapper = Mapper::new(job);
        for (photo, pose) in pair.photos.into_iter().zip([Isometry3::identity(), pose]) {
            let camera = mapper.cameras_for(photo).next();
            let camera = camera.unwrap_or_else(|| mapper.add_camera(photo, job.starting_camera(photo, zoom)));
            mapper.place(photo, camera, pose);
        }
        mapper
    });
    started.collect()
}
