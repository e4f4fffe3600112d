//! The pose of a camera from points that are already placed.

use nalgebra::{Isometry3, Point2, Point3, SVector, Vector3, Vector6};

use crate::least_squares::minimise;
use crate::{Estimator, p3p};

/// Estimates `cam_from_world` from points and where they were seen on the image plane.
pub struct AbsolutePose<'a> {
    pub seen: &'a [Point2<f64>],
    pub points: &'a [Point3<f64>],
}

impl AbsolutePose<'_> {
    /// Refines the pose together with a factor on the focal length that gave `seen`.
    pub fn refine_with_zoom(&self, pose: &Isometry3<f64>, inliers: &[usize]) -> (Isometry3<f64>, f64) {
        let depth = self.depth(pose, inliers);
        let moved = |(pose, zoom): &(Isometry3<f64>, f64), step: &SVector<f64, 7>| {
            (stepped(pose, &step.fixed_rows::<6>(0).into(), depth), zoom * step[6].exp())
        };
        minimise((*pose, 1.0), moved, |(pose, zoom)| self.residuals(pose, *zoom, inliers))
    }

    fn depth(&self, pose: &Isometry3<f64>, inliers: &[usize]) -> f64 {
        inliers.first().map_or(1.0, |&i| (pose * self.points[i]).z)
    }

    fn residuals(&self, pose: &Isometry3<f64>, zoom: f64, inliers: &[usize]) -> Vec<f64> {
        let errors = inliers.iter().map(|&i| {
            let in_cam = pose * self.points[i];
            in_cam.xy() * (zoom / in_cam.z) - self.seen[i]
        });
        errors.flat_map(|error| [error.x, error.y]).collect()
    }
}

fn stepped(pose: &Isometry3<f64>, step: &Vector6<f64>, depth: f64) -> Isometry3<f64> {
    Isometry3::new(Vector3::new(step[3], step[4], step[5]) * depth, step.xyz()) * pose
}

impl Estimator for AbsolutePose<'_> {
    type Model = Isometry3<f64>;
    const SAMPLE_SIZE: usize = 3;

    fn count(&self) -> usize {
        self.points.len()
    }

    fn solve(&self, sample: &[usize]) -> Vec<Isometry3<f64>> {
        let sample = [sample[0], sample[1], sample[2]];
        p3p(sample.map(|i| self.seen[i].to_homogeneous()), sample.map(|i| self.points[i]))
    }

    fn squared_error(&self, pose: &Isometry3<f64>, index: usize) -> f64 {
        let in_cam = pose * self.points[index];
        if in_cam.z > 0.0 {
            (in_cam.xy() / in_cam.z - self.seen[index]).norm_squared()
        } else {
            f64::INFINITY
        }
    }

    fn refine(&self, pose: &Isometry3<f64>, inliers: &[usize]) -> Option<Isometry3<f64>> {
        let depth = self.depth(pose, inliers);
        Some(minimise(
            *pose,
            |pose, step| stepped(pose, step, depth),
            |pose| self.residuals(pose, 1.0, inliers),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ransac, testing::TwoViews};

    #[test]
    fn the_pose_and_the_zoom_come_back_through_blunders() {
        let views = TwoViews::new(3, 300, 1.0).spoilt();
        let found = ransac(&AbsolutePose { seen: &views.second, points: &views.points }, 5e-4, 500).unwrap();
        assert_eq!(found.inliers.len(), 200);
        assert!(views.pose_error(&found.model) < 1e-3);

        let zoomed: Vec<_> = views.second.iter().map(|point| point * 1.3).collect();
        let estimator = AbsolutePose { seen: &zoomed, points: &views.points };
        let (pose, zoom) = estimator.refine_with_zoom(&found.model, &found.inliers);
        assert!((zoom - 1.3).abs() < 2e-3 && views.pose_error(&pose) < 0.01);
    }
}
