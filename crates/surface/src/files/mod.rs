//! Clouds and meshes to and from the bytes of files.

mod read_glb;
mod read_mesh;
mod read_obj;
mod read_ply;
mod write_cloud;
mod write_glb;

pub use read_glb::textured_glb;
pub use read_mesh::{ForeignMesh, MAX_MESH_BYTES, MeshError};
pub use write_cloud::{LasSystem, write_las, write_ply};
pub use write_glb::{Lines, glb};

const GLB_MAGIC: &[u8] = b"glTF";
const GLB_JSON: &[u8] = b"JSON";
const GLB_BINARY: &[u8] = b"BIN\0";

/// The numbers that glTF takes from OpenGL.
mod gl {
    pub const LINES: u32 = 1;
    pub const TRIANGLES: u32 = 4;
    pub const UNSIGNED_BYTE: u32 = 5121;
    pub const UNSIGNED_SHORT: u32 = 5123;
    pub const UNSIGNED_INT: u32 = 5125;
    pub const FLOAT: u32 = 5126;
    pub const CLAMP_TO_EDGE: u32 = 33071;
    pub const ARRAY_BUFFER: u32 = 34962;
    pub const ELEMENT_ARRAY_BUFFER: u32 = 34963;
}
