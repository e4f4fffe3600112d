//! Flight plans: optics, patterns, clearance and the files that aircraft read.
//!
//! A [`Rig`] and a crack width give the [`Optics`]. [`Overview::plan`] flies high over an outline, and
//! [`CloseUp::plan`] near the [`Scan`] that an earlier flight gave. Either makes a [`Plan`] or a [`Refusal`].
//!
//! Positions are metres along the axes of a [`Map`], with z up. Heights become relative to the take-off point,
//! and headings true, only in a [`Mission`].

mod air;
mod close_up;
mod extent;
mod files;
mod forecast;
mod ground;
mod map;
mod mission;
mod optics;
mod outline;
mod overview;
mod patterns;
mod plan;
mod refusal;
mod rig;
mod route;
mod scan;
mod shot;
mod site;
mod spots;
mod summary;

pub use air::{Access, Margin};
pub use close_up::{CloseUp, Launch, Pattern};
pub use files::is_plan_file;
pub use forecast::{Forecast, Outlook};
pub use map::Map;
pub use mission::{Mission, Waypoint};
pub use optics::{Concrete, Optics};
pub use overview::Overview;
pub use plan::{Airborne, ManualShot, Plan};
pub use refusal::Refusal;
pub use rig::{Dji, Rig};
pub use route::{Flight, Stop};
pub use scan::{Doubt, Scan, position_uncertainty_m};
pub use shot::Shot;
pub use summary::{Figure, figures_for_crack};

type Point = nalgebra::Point3<f64>;
type Vector = nalgebra::Vector3<f64>;
