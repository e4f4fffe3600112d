//! Structure from motion: cameras and tie points from overlapping photos.

mod model;

pub use model::{Model, Observation, TiePoint, View};
