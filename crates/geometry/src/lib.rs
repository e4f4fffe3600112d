//! Cameras, minimal solvers, RANSAC and bundle adjustment.
//!
//! Camera axes are x right, y down, z forward. Pixels are the sensor's, with the first one centred on
//! (0.5, 0.5). A pose is an [`nalgebra::Isometry3`] named `cam_from_world`.

mod camera;
mod homography;
mod model;
mod shutter;
mod similarity;

pub use camera::{Camera, camera_centre};
pub use homography::{apply_homography, fit_homography};
pub use model::{Model, Observation, TiePoint, View};
pub use shutter::ShutterMotion;
pub use similarity::{fit_similarity, nearest_rotation};
