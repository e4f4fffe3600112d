//! Reads control and cameras from other programs, and writes COLMAP models.
//!
//! Each reader turns its format's conventions into hairline's: sensor pixels with the first one centred on
//! (0.5, 0.5), `cam_from_world` poses, and photos known by their index in the job.

mod cameras;
mod colmap;
mod control;
mod error;
mod metashape;
mod mrk;
mod opensfm;
mod photos;
pub mod text;
mod xml;

pub use cameras::{ImportedModel, read_cameras};
pub use colmap::{colmap_name, colmap_text, read_tie_points};
pub use control::outline::{parse_place, read_outline};
pub use control::{ControlFiles, point_key, read_control};
pub use error::ReadError;
pub use mrk::{MrkEntry, mrk_fixes, read_mrk};
pub use photos::{PhotoEntry, Photos};
