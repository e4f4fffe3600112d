//! The vertices and faces of a Wavefront OBJ file.

use nalgebra::Point3;

use super::read_mesh::{ForeignMesh, MeshError, lines, number, words};

pub(super) fn read(bytes: &[u8]) -> Result<ForeignMesh, MeshError> {
    let (mut mesh, mut corners) = (ForeignMesh::default(), Vec::new());
    for (line, text, _) in lines(bytes) {
        let mut words = words(text).take_while(|word| !word.starts_with(b"#"));
        match words.next() {
            Some(b"v" | b"V") => {
                let mut next = || {
                    number(
                        words.next().ok_or(MeshError::Line(line, "a vertex needs x, y and z".into()))?,
                        line,
                    )
                };
                mesh.vertices.push(Point3::new(next()?, next()?, next()?));
            }
            Some(b"f" | b"F") => {
                corners.clear();
                for word in words {
                    let named = number(word.split(|&byte| byte == b'/').next().unwrap_or(word), line)?;
                    // Negative numbers count back from the latest vertex.
                    let index = if named < 0.0 { named + mesh.vertices.len() as f64 } else { named - 1.0 };
                    if index < 0.0 || index.fract() != 0.0 {
                        return Err(MeshError::Line(line, format!("there is no vertex {named}")));
                    }
                    corners.push(index as u32);
                }
                if corners.len() < 3 {
                    return Err(MeshError::Line(line, "a face needs three corners".into()));
                }
                mesh.add_face(&corners)?;
            }
            _ => {}
        }
    }
    Ok(mesh)
}
