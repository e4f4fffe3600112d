//! What was measured on site. A photo is known by its index in the job.

use hairline_geodesy::{Crs, Geodetic};
use hairline_markers::Tag;
use hairline_photo::{Gimbal, Metadata, Orientation};
use nalgebra::{Point2, Point3, Vector3};

/// Control points and scale bars.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Control {
    /// `None` for a site grid in metres with z up.
    pub crs: Option<Crs>,
    pub points: Vec<ControlPoint>,
    pub bars: Vec<ScaleBar>,
}

/// A surveyed point, or the end of a scale bar.
///
/// Without marks it is the middle of the AprilTag that its name gives (`tag 400`), or else a red and yellow
/// target.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ControlPoint {
    pub name: String,
    /// In the CRS's own units; z is NaN where the height is unknown.
    pub position: Option<Point3<f64>>,
    /// Standard deviations along the ground and in height. Unstated, they are estimated from the fit.
    pub sigma_m: Option<[f64; 2]>,
    pub role: Role,
    pub marks: Vec<Mark>,
}

/// Where a photo shows a point, in sensor pixels with the first one centred on (0.5, 0.5).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark {
    pub photo: usize,
    pub pixel: Point2<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ScaleBar {
    /// Indices into [`Control::points`].
    pub ends: [usize; 2],
    pub length_m: f64,
    pub sigma_m: Option<f64>,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Control, unless it is needed as a check.
    #[default]
    Either,
    Control,
    /// Held out of the fit, so that its error is an independent test.
    Check,
}

/// What one photo says about where it was taken, and the markers that it shows, in sensor pixels.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shot {
    pub fix: Option<Fix>,
    pub gimbal: Option<Gimbal>,
    pub orientation: Orientation,
    pub tags: Vec<Tag>,
    pub targets: Vec<Point2<f64>>,
}

/// A satellite position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fix {
    pub position: Geodetic,
    pub has_height: bool,
    /// Standard deviations east, north and up, only for a fixed RTK solution.
    pub rtk_sigma_m: Option<Vector3<f64>>,
}

impl Fix {
    /// DJI's and Autel's status for a fixed solution.
    pub const RTK_FIXED: u32 = 50;
}

impl Shot {
    /// Without markers.
    pub fn new(metadata: &Metadata) -> Shot {
        let is_fixed = metadata.dji.rtk_flag == Some(Fix::RTK_FIXED);
        let fix = metadata.geotag.map(|tag| Fix {
            position: Geodetic {
                latitude_deg: tag.latitude_deg,
                longitude_deg: tag.longitude_deg,
                height_m: tag.altitude_m.unwrap_or(0.0),
            },
            has_height: tag.altitude_m.is_some(),
            rtk_sigma_m: is_fixed.then(|| metadata.dji.rtk_sigma_m.unwrap_or([0.02, 0.02, 0.04]).into()),
        });
        Shot { fix, gimbal: metadata.dji.gimbal, orientation: metadata.orientation, ..Shot::default() }
    }
}

impl Control {
    /// Whether some surveyed point can only be found as a red and yellow target.
    pub fn needs_targets(&self) -> bool {
        self.points.iter().any(ControlPoint::needs_target)
    }
}

impl ControlPoint {
    /// The id in a name such as `tag 400`, `Tag_400` or `AprilTag-400`.
    pub fn tag_id(&self) -> Option<u16> {
        let name = self.name.to_ascii_lowercase();
        name.trim_start_matches("april")
            .strip_prefix("tag")?
            .trim_start_matches([' ', '\u{a0}', '_', '-'])
            .parse()
            .ok()
    }

    pub(crate) fn needs_target(&self) -> bool {
        self.position.is_some() && self.marks.is_empty() && self.tag_id().is_none()
    }
}
