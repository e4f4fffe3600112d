//! Structure from motion: cameras and tie points from overlapping photos.

pub use hairline_geometry::{Model, Observation, TiePoint, View};
