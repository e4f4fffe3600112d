//! Why no plan was made, and what would change that.

use hairline_geodesy::CrsError;

const NO_TAKE_OFF: &str = ", and no place near it is fit either; add photos of the site from above \
    (hairline plan overview), or get a shot list with --by-hand";

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "the camera would have to be {stand_off_m:.2} m from the surface, and it cannot focus closer than \
         {closest_m} m; use a longer lens, or look for wider cracks"
    )]
    CannotFocus { stand_off_m: f64, closest_m: f64 },
    #[error(
        "the camera would have to be {stand_off_m:.2} m from the surface, but must keep {margin}; {advice}"
    )]
    TooClose { stand_off_m: f64, margin: crate::Margin, advice: String },
    #[error(
        "the model's position rests on neither RTK nor three control points, so it may be metres off, and no \
         close pass is flown by it; add --gcp to the reconstruction, or get a shot list with --by-hand"
    )]
    ModelNotSurveyed,
    #[error("the model has no scale; give the reconstruction RTK, control points, tags or a scale bar")]
    NoScale,
    #[error("the model's vertical is not known; give the reconstruction control points")]
    NoVertical,
    #[error("the model has no place on Earth, so latitudes and longitudes mean nothing on it")]
    NotOnEarth,
    #[error(
        "the models do not lie on each other; they need the same coordinate system and the same height datum"
    )]
    ModelsDisagree,
    #[error(
        "the gimbal would have to tilt to {needed_deg:+.0}°, and it reaches {:+.0}° to {:+.0}°; use one that is \
         mounted on top (--upward), or state another range with --gimbal",
        range_deg[0], range_deg[1]
    )]
    Gimbal { needed_deg: f64, range_deg: [f64; 2] },
    #[error("the take-off point {why}{}", instead.as_ref().map_or(NO_TAKE_OFF.to_string(), |place| format!("; {place} would do")))]
    TakeOff { why: &'static str, instead: Option<String> },
    #[error(
        "the model rises {model_m:.1} m above the take-off point, which is more than the --obstacle-height of \
         {stated_m:.1} m"
    )]
    ObstaclesHigher { model_m: f64, stated_m: f64 },
    #[error(
        "at {height_m:.0} m the flight would not keep {margin} above the obstacles; fly at {least_m:.0} m or more"
    )]
    TooLow { height_m: f64, least_m: f64, margin: crate::Margin },
    #[error("the flight would be {0:.0} m above the take-off point, and aircraft are limited to 500 m")]
    TooHigh(f64),
    #[error(
        "the {what} is {km:.1} km from the {from}; check that latitude and longitude are not exchanged",
        km = distance_m / 1e3
    )]
    FarAway { what: &'static str, from: &'static str, distance_m: f64 },
    #[error("the outline {0}")]
    Outline(&'static str),
    #[error("the model shows {0}")]
    NothingThere(&'static str),
    #[error("none of that surface can be photographed while keeping {0} from the model and the ground")]
    OutOfReach(crate::Margin),
    #[error(
        "that would take over {} photos; plan one part at a time with --outline, or look for wider cracks",
        crate::plan::MAX_PHOTOS
    )]
    TooLarge,
    #[error(
        "one photo and the way there and back take {needed_min:.0} min, and a battery lasts {battery_min:.0} min; \
         take off closer, or state a longer --battery"
    )]
    Battery { needed_min: f64, battery_min: f64 },
    #[error(
        "the way at {0:.1} m above the take-off point passes too close to the model; raise the obstacle height"
    )]
    NoWayThrough(f64),
    #[error(transparent)]
    Crs(#[from] CrsError),
}
