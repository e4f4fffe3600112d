//! What the user must be told about a model's scale and position.

use crate::{Scale, ScaleSource, Status};

#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    WrongMark {
        point: String,
        photo: usize,
        off_px: f64,
    },
    WrongPoint {
        point: String,
        off_m: f64,
    },
    UnusedPoint {
        point: String,
        status: Status,
    },
    WrongBar {
        bar: String,
        off_m: f64,
    },
    UnusedBar {
        bar: String,
    },
    WrongGeotag {
        photo: usize,
        off_m: f64,
    },
    /// In a model whose other photos mostly have one.
    NoGeotag {
        photos: Vec<usize>,
    },
    GeotagsUnusable,
    TargetsUnmatched {
        targets: usize,
        points: usize,
    },
    /// The points fit the photos far worse than a survey should.
    LooseControl {
        rms_m: f64,
    },
    ControlFarFromGeotags {
        off_m: f64,
    },
    HeightOffset {
        geotags_higher_m: f64,
    },
    /// The photos have geotags, but the control names no coordinate system.
    SiteGrid,
    /// A check point or a check distance is off by more than the control explains.
    CheckMissed {
        name: String,
        off_m: f64,
    },
    NoCheck,
    ScalesDisagree {
        used: ScaleSource,
        other: ScaleSource,
        share: f64,
    },
    NoScale,
    ScaleTooUncertain(Scale),
    UnknownOrientation {
        on_a_line: bool,
    },
}

/// A length in the unit that suits it.
fn length(metres: f64) -> String {
    match metres.abs() {
        ..1.0 => format!("{:.1} mm", metres.abs() * 1e3),
        ..1e4 => format!("{:.2} m", metres.abs()),
        _ => format!("{:.0} km", metres.abs() / 1e3),
    }
}

const MOST_NAMED: usize = 10;
const HOW_TO_SCALE: &str = "Add control points (--gcp), a known distance (--scale-bars), tags from \
                            `hairline targets`, or fly with RTK";

impl Notice {
    /// `name_of` gives a photo's name from its index.
    pub fn explain(&self, name_of: impl Fn(usize) -> String) -> String {
        match self {
            Notice::WrongMark { point, photo, off_px } => {
                let off = if off_px.is_finite() { format!("{off_px:.0} px") } else { "far".into() };
                let photo = name_of(*photo);
                format!(
                    "The mark of {point} in {photo} is {off} from where its other marks put it, and was left out"
                )
            }
            Notice::WrongPoint { point, off_m } => {
                format!(
                    "{point} is {} from where the other control puts it, and was left out",
                    length(*off_m)
                )
            }
            Notice::UnusedPoint { point, status } => format!("{point} is {status}"),
            Notice::WrongBar { bar, off_m } => {
                format!("The scale bar {bar} differs from the others by {}, and was left out", length(*off_m))
            }
            Notice::UnusedBar { bar } => {
                format!(
                    "The scale bar {bar} is not used: each end needs marks that agree in two placed photos"
                )
            }
            Notice::WrongGeotag { photo, off_m } => format!(
                "The geotag of {} is {} from where the photo was taken, and was left out; the photo is kept",
                name_of(*photo),
                length(*off_m)
            ),
            Notice::NoGeotag { photos } => {
                let names: Vec<String> =
                    photos.iter().take(MOST_NAMED).map(|&photo| name_of(photo)).collect();
                let more = photos.len() - names.len();
                let more = if more > 0 { format!(" and {more} more") } else { String::new() };
                format!("Placed without a geotag (0, 0 counts as none): {}{more}", names.join(", "))
            }
            Notice::GeotagsUnusable => {
                "The geotags do not follow the cameras' path, and were left out".into()
            }
            Notice::TargetsUnmatched { targets, points } => format!(
                "{targets} red and yellow targets were found, but could not be matched beyond doubt to the {points} \
                 control points without marks. Mark the points in the photos"
            ),
            Notice::LooseControl { rms_m } => format!(
                "The control points fit the photos only to {}. Check their coordinates, and that x is the easting",
                length(*rms_m)
            ),
            Notice::ControlFarFromGeotags { off_m } => format!(
                "The control points put the cameras {} from their geotags, which were left out. Check the \
                 coordinate system, and that x is the easting",
                length(*off_m)
            ),
            Notice::HeightOffset { geotags_higher_m } => format!(
                "RTK heights are {} {} than the control points', as when one is above the ellipsoid and the other \
                 above sea level. The model has the control points' heights",
                length(*geotags_higher_m),
                if *geotags_higher_m > 0.0 { "higher" } else { "lower" }
            ),
            Notice::SiteGrid => {
                "The control names no coordinate system, so it is taken as a site grid in true metres \
                                 and the geotags are not used. If it is on a map, give --crs"
                    .into()
            }
            Notice::CheckMissed { name, off_m } => {
                format!(
                    "The check {name} is off by {}, more than the control's own errors explain",
                    length(*off_m)
                )
            }
            Notice::NoCheck => "No control point or scale bar is left over to check the result".into(),
            Notice::ScalesDisagree { used, other, share } => format!(
                "The scale from {other} differs by {:.2} % from the one from {used}, which is used",
                100.0 * share
            ),
            Notice::NoScale => format!("The model has no scale, so it gives no millimetres. {HOW_TO_SCALE}"),
            Notice::ScaleTooUncertain(scale) => format!(
                "The scale from {} is uncertain by {:.0} %, so the model gives no millimetres. {HOW_TO_SCALE}",
                scale.source,
                100.0 * scale.uncertainty
            ),
            Notice::UnknownOrientation { on_a_line } => format!(
                "The model's orientation is unknown: {}. Its vertical is a guess from how cameras are usually held",
                if *on_a_line {
                    "the known positions lie on a line, which cannot fix the roll"
                } else {
                    "nothing fixes its tilt"
                }
            ),
        }
    }
}
