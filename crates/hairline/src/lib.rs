//! The pipeline: the only code that touches files. The other crates turn values into values.
//!
//! ```no_run
//! use hairline::{GivenScale, InspectOptions, Job, ScaleOptions};
//!
//! let scale = ScaleOptions { given: Some(GivenScale::GsdMm(0.25)), ..Default::default() };
//! let job = Job::new(["photos"], "out");
//! let inspection = hairline::inspect(&job, &InspectOptions { scale, ..Default::default() })?;
//! for crack in inspection.cracks.iter().flatten() {
//!     println!("{}: {:?} mm", crack.id, crack.max_width_mm);
//! }
//! # anyhow::Ok(())
//! ```

mod ahead;
mod cache;
mod compare;
mod deliver;
mod demo;
mod detect;
mod detector;
mod discover;
mod edits;
mod eval;
mod inspect;
mod job;
mod masks;
mod model_files;
mod on_model;
mod output;
mod place;
mod plan;
mod progress;
mod publish;
mod reconstruct;
mod records;
mod review;
mod sight;
mod source;
mod stored;
mod surface;
mod surface_files;
mod watch;
mod workers;

pub use ahead::{Shard, inspect_shard};
pub use compare::compare;
pub use demo::{Comparison, demo};
pub use detect::{Detected, detect};
pub use detector::{Detector, ModelChoice};
pub use eval::{EvalOptions, Evaluation, eval};
pub use hairline_crack::WidthMethod;
pub use hairline_geodesy::Crs;
pub use hairline_grade::BriefOptions;
pub use hairline_net::Precision;
pub use hairline_surface::Detail;
pub use hairline_survey::{GivenScale, Inspection, ScaleOptions, Units};
pub use inspect::{InspectOptions, inspect};
pub use job::{DEFAULT_MEMORY, Job};
pub use output::write_atomically;
pub use place::PlaceOptions;
pub use plan::{read_scan, rig_of_photo, write_plan};
pub use reconstruct::reconstruct;
pub use review::{Review, ReviewOptions, ReviewServer};
pub use surface::SurfaceOptions;
pub use watch::{LIVE_PAGE, WatchEvent, watch};
