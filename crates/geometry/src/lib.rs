//! Cameras, minimal solvers, RANSAC and bundle adjustment.
//!
//! Camera axes are x right, y down, z forward. Pixels are the sensor's, with the first one centred on
//! (0.5, 0.5). A pose is an [`nalgebra::Isometry3`] named `cam_from_world`. A point on the *image plane*
//! is a ray's x and y at z = 1.

mod absolute_pose;
mod adjust;
mod camera;
mod epipolar;
mod five_point;
mod groups;
mod homography;
mod least_squares;
mod model;
mod p3p;
mod panorama;
mod ransac;
mod shutter;
mod sight_cone;
mod similarity;
#[cfg(test)]
mod testing;
mod triangulate;

pub use absolute_pose::AbsolutePose;
pub use adjust::{
    Adjusted, Constraints, DirectionPrior, Distance, Effort, Freedom, LensPrior, LensSigmas, MotionSigmas,
    PositionPrior, SurveyedPoint, adjust,
};
pub use camera::{Camera, camera_centre};
pub use epipolar::{Fundamental, RelativePose, essential_matrix, fit_fundamental, squared_sampson_error};
pub use five_point::five_point;
pub use groups::Groups;
pub use homography::{Homography, apply_homography, fit_homography, poses_from_homography};
pub use model::{Model, Observation, TiePoint, View};
pub use p3p::p3p;
pub use panorama::{PanoramaFit, fit_panorama};
pub use ransac::{Consensus, Estimator, ransac};
pub use shutter::ShutterMotion;
pub use sight_cone::{Ball, SightCone, map_with_near_cones};
pub use similarity::{fit_similarity, nearest_rotation};
pub use triangulate::{Ray, triangulate, widest_angle};

/// The middle value, or the upper of the two middle ones.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
}
