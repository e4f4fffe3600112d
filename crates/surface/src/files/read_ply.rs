//! The vertices and faces of a PLY file, as text or in either byte order.

use nalgebra::Point3;

use super::read_mesh::{ForeignMesh, MeshError, damaged, lines, number, words};

#[derive(Clone, Copy)]
enum Kind {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

struct Property {
    name: String,
    /// The kind of a list's length.
    length: Option<Kind>,
    kind: Kind,
}

struct Element {
    name: String,
    count: usize,
    properties: Vec<Property>,
}

enum Body<'a> {
    /// Words, each with its line.
    Text(Box<dyn Iterator<Item = (usize, &'a [u8])> + 'a>),
    Binary {
        rest: &'a [u8],
        is_big_endian: bool,
    },
}

impl Body<'_> {
    fn next(&mut self, kind: Kind) -> Result<f64, MeshError> {
        let cut_short = || damaged("it ends before all that its header lists");
        let (Kind::Signed(size) | Kind::Unsigned(size) | Kind::Float(size)) = kind;
        let (rest, is_big_endian) = match self {
            Body::Text(words) => {
                return words.next().ok_or_else(cut_short).and_then(|(line, word)| number(word, line));
            }
            Body::Binary { rest, is_big_endian } => (rest, *is_big_endian),
        };
        let bytes = rest.split_off(..size).ok_or_else(cut_short)?.iter();
        let append = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        let bits = if is_big_endian { bytes.fold(0, append) } else { bytes.rev().fold(0, append) };
        Ok(match kind {
            Kind::Unsigned(_) => bits as f64,
            Kind::Signed(_) => ((bits << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
            Kind::Float(4) => f64::from(f32::from_bits(bits as u32)),
            Kind::Float(_) => f64::from_bits(bits),
        })
    }
}

fn kind(name: &str) -> Option<Kind> {
    Some(match name {
        "char" | "int8" => Kind::Signed(1),
        "short" | "int16" => Kind::Signed(2),
        "int" | "int32" => Kind::Signed(4),
        "uchar" | "uint8" => Kind::Unsigned(1),
        "ushort" | "uint16" => Kind::Unsigned(2),
        "uint" | "uint32" => Kind::Unsigned(4),
        "float" | "float32" => Kind::Float(4),
        "double" | "float64" => Kind::Float(8),
        _ => return None,
    })
}

fn header(bytes: &[u8]) -> Result<(Vec<Element>, Body<'_>), MeshError> {
    let (mut elements, mut is_big_endian, mut lines) = (Vec::<Element>::new(), None, lines(bytes));
    while let Some((line, text, end)) = lines.next() {
        let text = String::from_utf8_lossy(text).to_ascii_lowercase();
        let unknown = || MeshError::Line(line, format!("\"{text:.60}\" is not understood in a PLY header"));
        let (name, length, item) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["property", "list", length, item, name] => (name, Some(kind(length).ok_or_else(unknown)?), item),
            ["property", item, name] => (name, None, item),
            ["element", name, count] => {
                let count = count.parse().map_err(|_| unknown())?;
                elements.push(Element { name: name.into(), count, properties: Vec::new() });
                continue;
            }
            ["format", format @ ("binary_little_endian" | "binary_big_endian"), _] => {
                is_big_endian = Some(format == "binary_big_endian");
                continue;
            }
            [] | ["ply"] | ["format", "ascii", _] | ["comment" | "obj_info", ..] => continue,
            ["end_header"] => {
                let words = lines.flat_map(|(line, text, _)| words(text).map(move |word| (line, word)));
                let binary = |is_big_endian| Body::Binary { rest: &bytes[end..], is_big_endian };
                return Ok((elements, is_big_endian.map_or_else(|| Body::Text(Box::new(words)), binary)));
            }
            _ => return Err(unknown()),
        };
        let property = Property { name: name.into(), length, kind: kind(item).ok_or_else(unknown)? };
        elements.last_mut().ok_or_else(unknown)?.properties.push(property);
    }
    Err(damaged("its header has no end_header"))
}

pub(super) fn read(bytes: &[u8]) -> Result<ForeignMesh, MeshError> {
    let (elements, mut body) = header(bytes)?;
    let (mut mesh, mut corners) = (ForeignMesh::default(), Vec::new());
    for Element { name: element, count, properties } in
        elements.iter().filter(|element| !element.properties.is_empty())
    {
        for _ in 0..*count {
            let mut position = Point3::from([f64::NAN; 3]);
            corners.clear();
            for Property { name, length, kind } in properties {
                for _ in 0..length.map_or(Ok(1.0), |length| body.next(length))? as usize {
                    let value = body.next(*kind)?;
                    match name.as_str() {
                        "x" => position.x = value,
                        "y" => position.y = value,
                        "z" => position.z = value,
                        "vertex_indices" | "vertex_index" => {
                            corners.push(u32::try_from(value as i64).unwrap_or(u32::MAX))
                        }
                        _ => {}
                    }
                }
            }
            match element.as_str() {
                "vertex" => mesh.vertices.push(position),
                "face" => mesh.add_face(&corners)?,
                _ => {}
            }
        }
    }
    Ok(mesh)
}
