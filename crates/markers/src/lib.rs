//! Finds AprilTags and survey targets in photos, and prints sheets of tags.
//!
//! Pixels are those of the raster given, with the first one centred on (0.5, 0.5).

mod edges;
mod family;
mod outline;
mod quadrant;
mod sample;
mod sheet;
mod tag;

pub use family::TAG_COUNT;
pub use quadrant::find_quadrant_targets;
pub use sheet::{PRINTED_SIZES_MM, Paper, Sheet, SheetError, printed_ids, printed_size_mm};
pub use tag::{BLACK_CELLS, Tag, find_tags, tag_cells};
