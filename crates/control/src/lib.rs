//! Gives a model its scale and position, with their uncertainty.
//!
//! [`georeference`] weighs what the photos recorded ([`Shot`]) and what was surveyed ([`Control`]). It
//! leaves the model in true metres with z up, and says how far that can be trusted.

mod attitude;
mod bars;
mod evidence;
mod fit;
mod frame;
mod georeference;
mod geotags;
mod inputs;
mod locate;
mod notice;
mod outcome;
mod points;
mod report;
mod scale;
mod targets;

pub use frame::Frame;
pub use georeference::{Cameras, georeference};
pub use inputs::{Control, ControlPoint, Fix, Mark, Role, ScaleBar, Shot};
pub use notice::Notice;
pub use outcome::{BarFit, Georeference, GeotagFit, PointFit, Status};
pub use scale::{Scale, ScaleSource};
