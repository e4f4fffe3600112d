//! Meshes and clouds through their files.

use hairline_photo::{JpegTags, Rgb, encode_jpeg};
use hairline_surface::files::{self, ForeignMesh, Lines, MeshError};
use hairline_surface::{CloudPoint, Mesh, Patch, Texture};

const OBJ: &str = "# a square\nv 0 0 1.5\nv 2 0 1.5\nv 2 1 1.5\nvt 0 0\nv 0 1 1.5\nf 1/1 2/1 3/1 -1/1\n";
const PLY_HEADER: &str = "ply\nformat ascii 1.0\ncomment a square\nelement vertex 4\nproperty double x\n\
    property float y\nproperty float z\nproperty uchar red\nelement face 1\n\
    property list uchar int vertex_indices\nend_header\n";
const PLY_BODY: &str = "0 0 1.5 9\n2 0 1.5 9\n2 1 1.5 9\n0 1 1.5 9\n4 0 1 2 3\n";

fn square() -> Mesh {
    let vertices = vec![[0.0, 0.0, 1.5], [2.0, 0.0, 1.5], [2.0, 1.0, 1.5], [0.0, 1.0, 1.5]];
    Mesh { vertices, triangles: vec![[0, 1, 2], [0, 2, 3]] }
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Mesh, MeshError> {
    Ok(ForeignMesh::read(bytes.as_ref())?.placed(|point| *point))
}

fn big_endian_ply() -> Vec<u8> {
    let mut file = PLY_HEADER.replace("ascii", "binary_big_endian").into_bytes();
    for [x, y, z] in square().vertices {
        file.extend([&f64::from(x).to_be_bytes()[..], &y.to_be_bytes(), &z.to_be_bytes(), &[9]].concat());
    }
    file.push(4);
    file.extend((0..4i32).flat_map(i32::to_be_bytes));
    file
}

fn glb() -> Vec<u8> {
    let page = encode_jpeg(&Rgb::filled(8, 8, [90; 3]), 80, JpegTags::default());
    let patches = [0, 100].map(|at| Patch { page: 0, corners: [[at, at]; 3] }).into();
    let crack =
        Lines { name: "C001".into(), branches: vec![vec![([0.0; 3], [255, 0, 0]), ([1.0; 3], [0; 3])]] };
    files::glb(&square(), &Texture { pages: vec![page.into()], patches }, &[crack])
}

#[test]
fn every_format_and_way_of_saving_gives_the_same_mesh() {
    for clean in [OBJ.to_owned(), [PLY_HEADER, PLY_BODY].concat()] {
        let saved = [
            clean.replace('\n', " \r\n\r\n"),
            clean.replace('\n', "\r").replace(' ', "\t"),
            clean.replace("1.5", "1,5").to_uppercase(),
            format!("\u{feff}{}", clean.trim_end()),
        ];
        saved.iter().for_each(|text| assert_eq!(read(text), Ok(square()), "{text}"));
    }
    assert_eq!(read(big_endian_ply()), Ok(square()));
    assert_eq!(read(glb()), Ok(square()));
}

#[test]
fn bad_meshes_are_refused_with_their_cause() {
    let cases = [
        (OBJ.replace("v 2 0 1.5", "v 2 O 1.5"), "line 3: \"O\" is not a number"),
        (OBJ.replace("3/1", "9/1"), "a face names a vertex beyond the 4"),
        (OBJ.replace("v 2 0 1.5", "v 2 nan 1.5"), "vertex 2 has no usable position"),
        ([PLY_HEADER, PLY_BODY].concat().replace("vertex 4", "vertex 4000000000"), "it ends before"),
        (PLY_HEADER.replace("double", "real"), "line 5"),
        (String::new(), "no triangles"),
    ];
    for (text, cause) in cases {
        let message = read(text).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    for whole in [big_endian_ply(), glb()] {
        assert!((0..whole.len()).all(|length| read(&whole[..length]).is_err()));
    }
}

#[test]
fn points_a_millimetre_apart_keep_their_places_at_a_large_northing() {
    let cloud = [120.0, 120.001].map(|y| CloudPoint {
        position: [3.0, y, 1.0],
        normal: [0.0, 0.0, 1.0],
        colour: [1, 2, 255],
    });
    let file = files::write_las(
        &cloud,
        files::LasSystem { origin: [431_250.0, 5_400_000.0, 312.0], unit_m: 1.0, epsg: Some(32633) },
        std::io::Cursor::new(Vec::new()),
    )
    .unwrap()
    .into_inner();
    let scaled = |at: usize, axis: usize| {
        let number = |at: usize| f64::from_le_bytes(file[at..at + 8].try_into().unwrap());
        f64::from(i32::from_le_bytes(file[at + 4 * axis..][..4].try_into().unwrap())) * number(131 + 8 * axis)
            + number(155 + 8 * axis)
    };
    assert!((scaled(file.len() - 52, 1) - 5_400_120.0).abs() < 1e-4);
    assert!((scaled(file.len() - 26, 1) - 5_400_120.001).abs() < 1e-4);
    let mut ply = Vec::new();
    files::write_ply(&cloud, &mut ply).unwrap();
    assert_eq!(read(ply), Err(MeshError::NoTriangles));
}
