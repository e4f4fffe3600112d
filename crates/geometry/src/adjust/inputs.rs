//! What an adjustment may move, and what holds it.

use nalgebra::{Point3, Vector3};
use serde::{Deserialize, Serialize};

use crate::Camera;

/// What moves besides the points. By default every pose does, and nothing else.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Freedom {
    /// One for each camera; a camera past the end is fixed.
    pub lenses: Vec<LensPrior>,
    /// One for each view; a view past the end moves.
    pub fixed_views: Vec<bool>,
    /// With these, each view's rolling-shutter motion is estimated.
    pub motion: Option<MotionSigmas>,
}

/// What is expected of a calibration, and how firmly.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LensPrior {
    pub camera: Camera,
    pub sigmas: LensSigmas,
}

/// Standard deviations about the prior. Zero holds a term at the value that the model has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LensSigmas {
    /// As a share of the focal length.
    pub focal: f64,
    /// Of `fy / fx`.
    pub aspect: f64,
    pub centre_px: f64,
    pub radial: [f64; 3],
    pub tangential: f64,
}

/// Standard deviations about zero of a [`crate::ShutterMotion`], along the camera's axes. All are positive.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MotionSigmas {
    pub rotation: Vector3<f64>,
    /// As a share of the view's median depth, so that it holds at any scale.
    pub translation: Vector3<f64>,
}

/// Measurements from outside the photos, in the model's frame. An infinite sigma leaves an axis out.
///
/// A control point or the end of a scale bar is a point of the model whose observations are its marks.
/// Unlike other observations, marks are never outvoted, so find the blunders among them first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Constraints {
    pub positions: Vec<PositionPrior>,
    /// How far all `positions` may be off together, as geotags are. Zero allows no shared offset.
    pub shared_offset_sigma: Vector3<f64>,
    pub directions: Vec<DirectionPrior>,
    pub surveyed: Vec<SurveyedPoint>,
    pub distances: Vec<Distance>,
}

/// Where GPS or RTK puts a camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PositionPrior {
    pub view: usize,
    pub centre: Point3<f64>,
    pub sigma: Vector3<f64>,
}

/// A unit direction known both in the world and to the camera, such as gravity or north from a gimbal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DirectionPrior {
    pub view: usize,
    pub in_world: Vector3<f64>,
    pub in_cam: Vector3<f64>,
    pub sigma_rad: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurveyedPoint {
    /// Index into the model's points.
    pub point: usize,
    pub position: Point3<f64>,
    pub sigma: Vector3<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distance {
    /// Indices of two different points of the model.
    pub points: [usize; 2],
    pub length: f64,
    pub sigma: f64,
}

/// How long to go on, and how much to forgive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Effort {
    pub max_iterations: usize,
    /// Stop when a step gains less than this share of the cost.
    pub tolerance: f64,
    /// The error, in an observation's own sigmas, at which the Cauchy loss halves its weight.
    pub loss_scale: f64,
}

impl Default for Effort {
    fn default() -> Effort {
        Effort { max_iterations: 30, tolerance: 1e-5, loss_scale: 2.5 }
    }
}
