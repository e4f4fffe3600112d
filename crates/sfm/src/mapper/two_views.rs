//! What one pair's matches say of its two cameras.

use hairline_geometry::{
    Camera, Estimator, Homography, RelativePose, essential_matrix, fit_panorama, median,
    poses_from_homography, ransac,
};
use nalgebra::{Isometry3, Point2};

use super::Job;
use crate::MatchedPair;
use crate::ties::TOLERANCE;

const MAX_MATCHES: usize = 500;

/// Some of a pair's matches on the two image planes.
pub struct TwoViews {
    first: Vec<Point2<f64>>,
    second: Vec<Point2<f64>>,
    tolerance: f64,
}

/// `second_from_first`, with a baseline of one.
pub struct Relative {
    pub pose: Isometry3<f64>,
    /// The median angle between matched rays.
    pub angle_deg: f64,
}

/// Whether two relative poses move the same way, so that an adjustment would bring them together.
pub fn same_step(one: Isometry3<f64>, other: Isometry3<f64>) -> bool {
    one.translation.vector.angle(&other.translation.vector).to_degrees() < 11.0
}

impl TwoViews {
    pub fn new(job: &Job, pair: &MatchedPair, cameras: [Camera; 2]) -> TwoViews {
        let [first, second] = [0, 1].map(|side| {
            let matches =
                pair.matches.features.iter().step_by(pair.matches.features.len().div_ceil(MAX_MATCHES));
            let keypoints = matches
                .map(|features| job.features[pair.photos[side]].keypoints[usize::from(features[side])]);
            keypoints.map(|keypoint| cameras[side].unproject(&keypoint.pixel()).xy().into()).collect()
        });
        let tolerance =
            (TOLERANCE * job.features[pair.photos[1]].diagonal_px() + 1.0) / cameras[1].focal_px();
        TwoViews { first, second, tolerance }
    }

    /// Whether a fair share of the matches fit a pose, roughly.
    pub fn allow(&self, second_from_first: &Isometry3<f64>) -> bool {
        let estimator = RelativePose { first: &self.first, second: &self.second };
        let model = (*second_from_first, essential_matrix(second_from_first));
        3 * estimator.inliers(&model, 4.0 * self.tolerance).len() > self.first.len()
    }

    /// Each distinct pose that fits. Two views of a flat wall have two.
    pub fn poses(&self) -> Vec<Relative> {
        let (first, second) = (&self.first[..], &self.second[..]);
        let estimator = RelativePose { first, second };
        let Some(general) = ransac(&estimator, self.tolerance, 200) else { return Vec::new() };
        let mut poses = vec![general.model.0];
        let plane = ransac(&Homography { first, second }, 3.0 * self.tolerance, 100);
        for plane in plane.iter().filter(|plane| 10 * plane.inliers.len() > 6 * general.inliers.len()) {
            for pose in poses_from_homography(&plane.model) {
                let in_front = plane.inliers.iter().filter(|&&i| estimator.in_front(&pose, i)).count();
                let is_new = poses.iter().all(|&known| !same_step(known, pose));
                if is_new && 10 * in_front > 8 * plane.inliers.len() {
                    poses.push(pose);
                }
            }
        }
        let with_angles = poses.into_iter().map(|pose| {
            let angles = general
                .inliers
                .iter()
                .map(|&i| (pose * first[i].to_homogeneous()).angle(&second[i].to_homogeneous()));
            Relative { pose, angle_deg: median(angles).unwrap_or(0.0).to_degrees() }
        });
        with_angles.collect()
    }
}

impl Job<'_> {
    /// Whether a pair was taken from one spot. A wide turn shows that less clearly than its two halves do.
    pub fn is_from_one_spot(&self, pair: &MatchedPair) -> bool {
        let mut ways_round = self.partners(pair.photos[0]).filter_map(|(first_half, _, between)| {
            let (second_half, ..) = self.partners(pair.photos[1]).find(|partner| partner.2 == between)?;
            Some([first_half, second_half])
        });
        self.is_panorama(pair) || ways_round.any(|halves| halves.iter().all(|half| self.is_panorama(half)))
    }

    /// Whether turning the camera explains a pair's matches as well as any homography does.
    fn is_panorama(&self, pair: &MatchedPair) -> bool {
        let priors = pair.photos.map(|photo| self.lens_prior(photo));
        let TwoViews { first, second, tolerance } =
            TwoViews::new(self, pair, priors.map(|prior| prior.camera));
        let estimator = Homography { first: &first, second: &second };
        let plane =
            ransac(&estimator, 4.0 * tolerance, 100).filter(|plane| 2 * plane.inliers.len() > first.len());
        let Some(plane) = plane else { return false };
        let plane_error =
            median(plane.inliers.iter().map(|&i| estimator.squared_error(&plane.model, i).sqrt()));
        let [first, second] =
            [first, second].map(|all| plane.inliers.iter().map(|&i| all[i]).collect::<Vec<_>>());
        let focal_doubt = (2.5 * priors[0].sigmas.focal.max(priors[1].sigmas.focal)).exp();
        let as_well = 1.5 * plane_error.unwrap_or(0.0) + 0.02 * tolerance;
        // A hand-held turn has a little parallax, which a wrong focal length would blow up into a false model.
        fit_panorama(&first, &second, focal_doubt).is_some_and(|fit| {
            fit.error < if fit.plausible_focal { tolerance } else { as_well.min(0.3 * tolerance) }
        })
    }
}
