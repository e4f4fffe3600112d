//! Coordinate reference systems and local frames in true metres.
//!
//! A map projection's distances are not ground distances, so all measuring happens in a [`LocalFrame`].
//! Coordinates in a [`Crs`] are only read and written.

mod crs;
mod local;

pub use crs::{Crs, CrsError};
pub use local::{Geodetic, LocalFrame};
