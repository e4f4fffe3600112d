//! Multi-view stereo: depth maps, a cloud and a textured mesh from placed photos.
//!
//! Everything is in the frame and the units of the [`hairline_geometry::Model`] that it came from. Each step
//! is a function from values to values, and the caller decodes the photos:
//!
//! 1. [`StereoPlan`] lists the depth maps; each needs the [`Plate`]s of a few photos;
//! 2. [`Depths`] checks the maps against each other, and gives the cloud and the [`Mesh`];
//! 3. [`TexturePlan`] colours that or any other mesh;
//! 4. [`files`] turns the results into bytes.

mod box_tree;
mod depth_map;
mod detail;
pub mod files;
mod fusion;
mod mesh;
mod meshing;
mod pinhole;
mod plan;
mod ray_caster;
mod stereo;
mod subdivide;
mod texture;
mod topology;

pub use depth_map::DepthMap;
pub use detail::Detail;
pub use fusion::{CloudPoint, Depths};
pub use mesh::Mesh;
pub use plan::{StereoPlan, Task};
pub use ray_caster::{Hit, RayCaster};
pub use stereo::Plate;
pub use texture::{Cuttings, Part, Patch, Texture, TexturePlan};
