//! Another program's mesh: PLY, OBJ or binary glTF, told apart by content.

use nalgebra::Point3;
use rustc_hash::FxHashMap;

use super::{GLB_MAGIC, read_glb, read_obj, read_ply};
use crate::Mesh;

/// Larger files are refused unread.
pub const MAX_MESH_BYTES: u64 = 2 << 30;
const MAX_TRIANGLES: usize = 20_000_000;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum MeshError {
    #[error("line {0}: {1}")]
    Line(usize, String),
    #[error("{0}")]
    Damaged(String),
    #[error("it holds no triangles; give a mesh as PLY, OBJ or GLB, not a point cloud")]
    NoTriangles,
    #[error("it is over the limit of 2 GiB and 20 million triangles; simplify it first")]
    TooLarge,
}

/// In the file's own coordinates, which may be too large for f32. A glTF's y up is turned to z up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ForeignMesh {
    pub vertices: Vec<Point3<f64>>,
    pub triangles: Vec<[u32; 3]>,
}

pub(super) fn damaged(cause: impl Into<String>) -> MeshError {
    MeshError::Damaged(cause.into())
}

impl ForeignMesh {
    pub fn read(bytes: &[u8]) -> Result<ForeignMesh, MeshError> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let mesh = if bytes.starts_with(GLB_MAGIC) {
            read_glb::read(bytes)?
        } else if bytes.trim_ascii_start().get(..3).is_some_and(|start| start.eq_ignore_ascii_case(b"ply")) {
            read_ply::read(bytes)?
        } else {
            read_obj::read(bytes)?
        };
        if mesh.triangles.is_empty() {
            return Err(MeshError::NoTriangles);
        }
        if mesh.triangles.as_flattened().iter().any(|&vertex| vertex as usize >= mesh.vertices.len()) {
            return Err(damaged(format!(
                "a face names a vertex beyond the {} that it holds",
                mesh.vertices.len()
            )));
        }
        if let Some(vertex) = mesh.vertices.iter().position(|at| !at.iter().all(|part| part.abs() < 1e12)) {
            return Err(damaged(format!("vertex {} has no usable position", vertex + 1)));
        }
        Ok(mesh)
    }

    /// Splits a convex polygon into triangles.
    pub(super) fn add_face(&mut self, corners: &[u32]) -> Result<(), MeshError> {
        if let [first, rest @ ..] = corners {
            self.triangles.extend(rest.windows(2).map(|pair| [*first, pair[0], pair[1]]));
        }
        if self.triangles.len() > MAX_TRIANGLES { Err(MeshError::TooLarge) } else { Ok(()) }
    }

    /// Moves it into a model's frame, and joins vertices that the file repeats.
    pub fn placed(&self, model_from_file: impl Fn(&Point3<f64>) -> Point3<f64>) -> Mesh {
        let (mut vertices, mut numbers) = (Vec::new(), FxHashMap::default());
        let mut number = |vertex: &Point3<f64>| {
            let position: [f32; 3] = model_from_file(vertex).cast().into();
            *numbers.entry(position.map(f32::to_bits)).or_insert_with(|| {
                vertices.push(position);
                vertices.len() as u32 - 1
            })
        };
        let numbers: Vec<u32> = self.vertices.iter().map(&mut number).collect();
        let triangles = self.triangles.iter().map(|triangle| triangle.map(|vertex| numbers[vertex as usize]));
        Mesh { triangles: triangles.filter(|[a, b, c]| a != b && b != c && c != a).collect(), vertices }
    }
}

/// Lines that end in LF, CR LF or CR, each with its number and the offset at which the next starts.
pub(super) fn lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8], usize)> {
    let (mut number, mut start) = (0, 0);
    std::iter::from_fn(move || {
        let rest = bytes.get(start..).filter(|rest| !rest.is_empty())?;
        let length = rest.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(rest.len());
        number += 1;
        start += length + if rest[length..].starts_with(b"\r\n") { 2 } else { 1 };
        Some((number, &rest[..length], start.min(bytes.len())))
    })
}

pub(super) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// White space parts the numbers of these formats, so a comma can only be a decimal one.
pub(super) fn number(word: &[u8], line: usize) -> Result<f64, MeshError> {
    let text = String::from_utf8_lossy(word);
    let value = text.parse().or_else(|_| text.replacen(',', ".", 1).parse());
    value.map_err(|_| MeshError::Line(line, format!("\"{text:.40}\" is not a number")))
}
