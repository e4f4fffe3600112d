//! How a model came by its scale and position, and how well everything agrees.

use nalgebra::{Point3, Vector3};

use crate::{Frame, Notice, Scale};

#[derive(Clone, Debug)]
pub struct Georeference {
    pub frame: Frame,
    /// `None` leaves the model in arbitrary units.
    pub scale: Option<Scale>,
    /// Of the vertical, 95 %. `None` when it is unknown, and only guessed from how cameras are usually held.
    pub tilt_uncertainty_deg: Option<f64>,
    pub geotags: Option<GeotagFit>,
    /// Every surveyed point, in the order given.
    pub points: Vec<PointFit>,
    pub bars: Vec<BarFit>,
    pub notices: Vec<Notice>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GeotagFit {
    pub is_rtk: bool,
    pub count: usize,
    /// Along the ground and in height, after taking off the offset.
    pub rms_m: [f64; 2],
    /// What the geotags read more than the control points, east, north and up.
    pub offset_m: Option<Vector3<f64>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PointFit {
    pub name: String,
    pub status: Status,
    /// Where the photos put it, in the model's frame.
    pub position: Option<Point3<f64>>,
    /// Those that were used.
    pub marks: usize,
    /// The largest reprojection error among them.
    pub worst_mark_px: Option<f64>,
    /// Where the photos put it less where the survey does: east, north and up. Up is NaN without a height.
    pub error_m: Option<Vector3<f64>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BarFit {
    pub name: String,
    pub status: Status,
    pub length_m: f64,
    /// The model's length less the given one.
    pub error_m: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Control,
    Check,
    /// It contradicts the others, and was left out.
    Blunder,
    /// Fewer than two of this model's photos show it.
    TooFewMarks,
    MarksDisagree,
}

impl std::fmt::Display for Status {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Status::Control => "control",
            Status::Check => "check",
            Status::Blunder => "left out: it contradicts the others",
            Status::TooFewMarks => "not used: it is marked in fewer than two placed photos",
            Status::MarksDisagree => "not used: its marks do not meet in one point",
        })
    }
}
