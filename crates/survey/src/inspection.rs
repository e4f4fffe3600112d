//! The types of `inspection.json`; `docs/outputs.md` describes them for users.
//!
//! Stored files must open in every later release: add fields with defaults, and rename or remove none.

use hairline_crack::WidthMethod;
use hairline_geodesy::Crs;
use hairline_photo::{Orientation, Quality};
use serde::{Deserialize, Serialize};

use crate::{
    CrackReview, ElementRecord, Face, Grade, ModelRecord, Place, ProjectRecord, RepairLengths, ReviewRecord,
    StandardRecord, Warning, WarningKind, Zone,
};

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Inspection {
    pub format: u32,
    /// The version of hairline that wrote it.
    pub version: String,
    /// `None` if detection did not run.
    pub settings: Option<Settings>,
    /// Of the largest model.
    pub frame: Option<Frame>,
    /// The largest first.
    pub models: Vec<ModelRecord>,
    /// Those about one photo are in its record.
    pub warnings: Vec<Warning>,
    pub photos: Vec<PhotoRecord>,
    /// `None` if detection did not run.
    pub cracks: Option<Vec<Crack>>,
    /// Shown for review, outside the totals.
    pub unconfirmed: Vec<Crack>,
    /// The highest number that an id in this folder has had; none is used again.
    pub last_id: u32,
    pub project: ProjectRecord,
    /// The chosen one, then any that stands in for it on another material. Empty if nothing was graded.
    pub standards: Vec<StandardRecord>,
    pub elements: Vec<ElementRecord>,
    pub faces: Vec<Face>,
    /// The worst first.
    pub zones: Vec<Zone>,
    /// Of all cracks in the totals.
    pub repair: RepairLengths,
    pub review: ReviewRecord,
}

impl Inspection {
    pub fn new(photos: Vec<PhotoRecord>) -> Inspection {
        Inspection {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            photos,
            ..Inspection::default()
        }
    }

    /// Whether `watch` made it from the photos so far, each on its own.
    pub fn is_provisional(&self) -> bool {
        self.warnings.iter().any(|warning| warning.kind == WarningKind::Provisional)
    }

    /// The confirmed cracks, then the unconfirmed ones.
    pub fn all_cracks(&self) -> impl Iterator<Item = &Crack> {
        self.cracks.iter().flatten().chain(&self.unconfirmed)
    }

    /// The confirmed cracks, the worst first.
    pub fn findings(&self) -> Vec<&Crack> {
        let mut cracks: Vec<_> = self.cracks.iter().flatten().collect();
        cracks.sort_by(|a, b| a.worst_first(b));
        cracks
    }

    /// Beside a model with a surface, a crack from a photo that is not in it may be one of the model's over again.
    pub fn is_in_totals(&self, crack: &Crack) -> bool {
        let lacks_surface =
            |model: &ModelRecord| model.warnings.iter().any(|warning| warning.kind == WarningKind::NoSurface);
        crack.model.is_some() || self.models.iter().all(lacks_surface)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// `None` where masks were given.
    pub network: Option<NetworkRecord>,
    pub width_method: WidthMethod,
    pub gsd_mm: Option<f64>,
    pub distance_m: Option<f64>,
    pub tag_size_mm: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct NetworkRecord {
    pub name: String,
    pub blake3: String,
    /// `int8` or `f32`.
    pub precision: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Frame {
    /// `None` for a local frame.
    pub crs: Option<String>,
    pub origin: [f64; 3],
}

impl Frame {
    /// The unit of `origin`.
    pub fn unit_m(&self) -> f64 {
        self.crs.as_ref().and_then(|name| name.parse::<Crs>().ok()).map_or(1.0, |crs| crs.unit_m())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct PhotoRecord {
    pub file: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The id of the model that it is placed in.
    pub model: Option<usize>,
    pub blake3: Option<String>,
    /// Of the upright photo.
    pub size_px: Option<[usize; 2]>,
    /// How the stored pixels turn into the upright photo.
    pub orientation: Orientation,
    pub camera: Option<String>,
    pub taken: Option<String>,
    pub scale: Option<ScaleRecord>,
    pub quality: Option<Quality>,
    /// The narrowest crack that is found nine times in ten; `None` if that is not known.
    pub detection_limit_px: Option<f64>,
    pub detection_limit_mm: Option<f64>,
    pub warnings: Vec<Warning>,
}

impl PhotoRecord {
    /// Replaces its own scale, and what followed from that.
    pub fn set_scale(&mut self, scale: Option<ScaleRecord>) {
        self.scale = scale;
        self.detection_limit_mm = self.detection_limit_px.zip(scale).map(|(px, scale)| px * scale.mm_per_px);
        self.warnings
            .retain(|warning| !matches!(warning.kind, WarningKind::NoScale | WarningKind::AssumedSquareOn));
    }

    pub fn skipped(file: &str, reason: impl ToString) -> PhotoRecord {
        PhotoRecord {
            file: file.into(),
            status: Status::Skipped,
            reason: Some(reason.to_string()),
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Part of a model.
    Placed,
    /// Measured on its own.
    #[default]
    Single,
    Skipped,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct ScaleRecord {
    pub source: ScaleSource,
    /// In the middle of the photo, or at its tag.
    pub mm_per_px: f64,
    /// 95 %, either way, as a share of `mm_per_px`.
    pub relative_uncertainty: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ScaleSource {
    Gsd,
    Distance,
    /// Good enough to measure with, but not to grade.
    LaserRange,
    Tag,
    /// A known distance, marked in this photo.
    ScaleBar,
    /// The photo is placed in a model that has a scale.
    Model,
}

/// Millimetres are `None` without a scale, and widths also where none could be measured.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Crack {
    pub id: String,
    /// Why it is unconfirmed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Why a figure is missing or incomplete.
    pub notes: Vec<String>,
    /// Of all branches.
    pub length_mm: Option<f64>,
    pub length_uncertainty_mm: Option<f64>,
    pub longest_path_mm: Option<f64>,
    pub mean_width_mm: Option<f64>,
    pub max_width_mm: Option<f64>,
    /// 95 %, either way, of `max_width_mm`.
    pub width_uncertainty_mm: Option<f64>,
    /// The maximum is too narrow to resolve, and follows from the crack's darkness.
    pub width_inferred: bool,
    pub area_mm2: Option<f64>,
    /// The id of the model that it lies on. Without one, it was measured in a single photo.
    pub model: Option<usize>,
    /// Weighted by area. Like the next two, it is `None` off the model.
    pub centroid: Option<[f64; 3]>,
    /// The unit vector along which it mostly runs, pointing upwards.
    pub direction: Option<[f64; 3]>,
    pub widest_at: Option<[f64; 3]>,
    pub place: Place,
    pub grade: Option<Grade>,
    /// Why the chosen standard gives it no grade.
    pub ungraded: Option<String>,
    /// Why it comes before all others.
    pub urgent: Option<String>,
    pub review: CrackReview,
    /// Empty off the model.
    pub branches: Vec<Branch>,
    /// The best one first.
    pub sightings: Vec<Sighting>,
}

/// A branch on a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Branch {
    /// Metres from the frame's origin, z up.
    pub points: Vec<[f64; 3]>,
    pub widths_mm: Vec<Option<f64>>,
}

/// A crack as one photo shows it, in pixels of the upright photo.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Sighting {
    pub photo: String,
    /// Where the crack is widest.
    pub mm_per_px: Option<f64>,
    pub length_px: f64,
    pub longest_path_px: f64,
    pub mean_width_px: Option<f64>,
    pub max_width_px: Option<f64>,
    pub width_uncertainty_px: Option<f64>,
    pub widest_at_px: Option<[f64; 2]>,
    pub area_px2: Option<f64>,
    pub centroid_px: [f64; 2],
    /// Anticlockwise from the photo's horizontal, 0 to 180.
    pub direction_deg: f64,
    pub branches: Vec<SightingBranch>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct SightingBranch {
    pub points: Vec<[f32; 2]>,
    pub widths_px: Vec<Option<f32>>,
    /// Empty without a scale.
    pub widths_mm: Vec<Option<f32>>,
}
