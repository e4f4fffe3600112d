//! Multi-view stereo: depth maps, a cloud and a textured mesh from placed photos.
//!
//! Everything is in the frame and the units of the [`hairline_geometry::Model`] that it came from.

mod mesh;
mod ray_caster;

pub use mesh::Mesh;
pub use ray_caster::{Hit, RayCaster};
