//! A made-up inspection: walls side by side, each with one photo of its cracks.

use hairline_crack::Trace;
use hairline_photo::{Photo, Rgb, encode_jpeg};
use hairline_print::{Deliverables, Job, PhotoCopy, Photos};
use hairline_report::{PictureLayout, Pictures};
use hairline_surface::{Mesh, Patch, RayCaster, Texture};
use hairline_survey::*;
use serde_json::json;

pub const WALL_M: [f64; 2] = [4.0, 2.0];
/// The walls' texture has this colour on their left half, and is grey on the right.
pub const PAINT: [u8; 3] = [40, 160, 200];
/// To the right of it, nothing was inspected.
pub const INSPECTED_M: f64 = 3.0;
const PITCH_M: f64 = 5.0;
const POINTS: usize = 300;

pub struct Bridge {
    pub inspection: Inspection,
    pub models: Vec<Modelled>,
    /// All photos look alike. `None` if they are lost.
    pub photo: Option<(Vec<u8>, Pictures)>,
}

#[derive(Clone, Copy)]
pub struct Size {
    pub walls: usize,
    pub photos_a_wall: usize,
    pub cracks_a_photo: usize,
    pub photo_px: [usize; 2],
    /// Along a wall's height; its length has twice as many.
    pub cells: usize,
}

pub const SMALL: Size =
    Size { walls: 1, photos_a_wall: 1, cracks_a_photo: 6, photo_px: [900, 600], cells: 4 };

/// From 0 to 1, evenly spread.
fn scattered(index: usize) -> [f64; 2] {
    [0.754_877_666, 0.569_840_291].map(|step| (0.5 + step * index as f64).fract())
}

/// A wavering line that runs up to the right, in a box of that size and within a field.
fn line(index: usize, reach: f64, field: [f64; 2]) -> Vec<[f64; 2]> {
    let [x, y] = [0, 1].map(|axis| scattered(index)[axis] * (field[axis] - 1.2 * reach) + 0.1 * reach);
    let point = |step: usize| {
        let along = step as f64 / (POINTS - 1) as f64;
        [x + reach * (0.6 * along + 0.03 * (23.0 * along + index as f64).sin()), y + reach * along]
    };
    (0..POINTS).map(point).collect()
}

impl Bridge {
    /// Every third crack is minor, and the rest are serious; the first is urgent.
    pub fn new(size: Size) -> Bridge {
        let photo_lines: Vec<Vec<[f32; 2]>> = (0..size.cracks_a_photo)
            .map(|index| line(index, size.photo_px[1] as f64 / 5.0, size.photo_px.map(|side| side as f64)))
            .map(|line| line.into_iter().map(|point| point.map(|at| at as f32)).collect())
            .collect();
        let photo = |index: usize| PhotoRecord {
            file: format!("flight/DJI_{index:04}.JPG"),
            status: Status::Placed,
            model: Some(1),
            blake3: Some(format!("{:064x}", 0xabcdef + index)),
            size_px: Some(size.photo_px),
            scale: Some(ScaleRecord {
                source: ScaleSource::Model,
                mm_per_px: 0.5,
                relative_uncertainty: 0.002,
            }),
            ..PhotoRecord::default()
        };
        let mut inspection = Inspection::new((0..size.walls * size.photos_a_wall).map(photo).collect());
        let cracks = (0..inspection.photos.len() * size.cracks_a_photo).map(|index| {
            let photo = index / size.cracks_a_photo;
            crack(
                index,
                photo / size.photos_a_wall,
                &inspection.photos[photo],
                &photo_lines[index % size.cracks_a_photo],
            )
        });
        inspection.cracks = Some(cracks.collect());
        inspection.faces = (0..size.walls).map(face).collect();
        inspection.standards = vec![StandardRecord { name: "aashto-rc".into(), ..StandardRecord::default() }];
        inspection.models = vec![model_record()];
        Bridge { inspection, models: vec![walls(size)], photo: Some(photograph(size.photo_px, &photo_lines)) }
    }

    pub fn cracks(&mut self) -> &mut Vec<Crack> {
        self.inspection.cracks.as_mut().unwrap()
    }

    pub fn without_faces(mut self) -> Bridge {
        self.inspection.faces.clear();
        self
    }

    pub fn print(&self) -> Deliverables {
        Job { title: "photos", inspection: &self.inspection, models: &self.models, photos: self }
            .print()
            .unwrap()
    }
}

fn face(wall: usize) -> Face {
    Face {
        name: format!("Wall {}, south", wall + 1),
        model: 1,
        element: Some(format!("Wall {}", wall + 1)),
        origin: [PITCH_M * wall as f64, 0.0, 0.0],
        right: [1.0, 0.0, 0.0],
        up: [0.0, 0.0, 1.0],
        size_m: WALL_M,
        depth_m: [-0.1, 0.1],
    }
}

fn crack(index: usize, wall: usize, photo: &PhotoRecord, pixels: &[[f32; 2]]) -> Crack {
    let (face, is_minor) = (face(wall), index % 3 == 2);
    let points: Vec<_> = line(index, 0.4, [INSPECTED_M, WALL_M[1]])
        .iter()
        .map(|&[x, z]| [face.origin[0] + x, 0.0, z])
        .collect();
    let (width_mm, label) = if is_minor { (0.25, "CS1") } else { (1.524 + index as f64 / 1e3, "CS3") };
    let middle_px = pixels[POINTS / 2].map(f64::from);
    Crack {
        id: format!("C{:03}", index + 1),
        length_mm: Some(508.0),
        length_uncertainty_mm: Some(6.0),
        max_width_mm: Some(width_mm),
        width_uncertainty_mm: Some(0.1),
        mean_width_mm: Some(0.2),
        area_mm2: Some(101.6),
        model: Some(1),
        centroid: Some(points[POINTS / 2]),
        place: Place {
            element: face.element,
            face: Some(face.name),
            station_m: Some(1.25),
            height_m: Some(0.75),
            ..Place::default()
        },
        grade: Some(Grade {
            standard: "aashto-rc".into(),
            label: label.into(),
            level: if is_minor { 0 } else { 2 },
            tone: if is_minor { Tone::Good } else { Tone::Serious },
            rule: "defect 1130".into(),
            deciding_value: format!("the width of crack {index}"),
            doubtful: index == 1,
            range: ["CS2".into(), label.into()],
            overruled: false,
        }),
        urgent: (index == 0).then(|| "may be shear".into()),
        branches: vec![Branch { points, widths_mm: vec![Some(width_mm); POINTS] }],
        sightings: vec![Sighting {
            photo: photo.file.clone(),
            mm_per_px: Some(0.5),
            length_px: 1016.0,
            max_width_px: Some(2.0 * width_mm),
            widest_at_px: Some(middle_px),
            centroid_px: middle_px,
            branches: vec![SightingBranch { points: pixels.into(), ..SightingBranch::default() }],
            ..Sighting::default()
        }],
        ..Crack::default()
    }
}

fn model_record() -> ModelRecord {
    let record = json!({
        "id": 1, "colmap": "colmap", "frame": { "origin": [0, 0, 0] }, "tie_points": 900, "rolling_shutter": false,
        "scale": { "source": "scale bars", "relative_uncertainty": 0.002, "gives_millimetres": true },
        "reprojection_px": [0.31, 0.92], "cameras": [], "views": [], "control_points": [], "warnings": [],
        "scale_bars": [{ "name": "A to B", "status": "check", "length_m": 2.0, "error_m": -0.0014 }],
        "coverage": { "surface_m2": 8.0, "not_inspected_m2": 2.0, "inspected_m2": [0, 0, 6, 0, 0, 0, 0] },
    });
    serde_json::from_value(record).unwrap()
}

fn grain(x: usize, y: usize) -> u8 {
    ((x / 2 * 7919 + y / 2 * 104_729).wrapping_mul(x / 2 + 31 * (y / 2) + 17) >> 3 & 31) as u8
}

fn walls(size: Size) -> Modelled {
    let (mut mesh, mut patches, mut coverage) = (Mesh::default(), Vec::new(), Vec::new());
    let cell_m = WALL_M[1] / size.cells as f64;
    for wall in 0..size.walls {
        let (first, across) = (mesh.vertices.len(), 2 * size.cells + 1);
        let vertex = |at: usize| {
            [PITCH_M * wall as f64 + (at % across) as f64 * cell_m, 0.0, (at / across) as f64 * cell_m]
        };
        mesh.vertices.extend((0..across * (size.cells + 1)).map(|at| vertex(at).map(|length| length as f32)));
        for at in (0..across * size.cells).filter(|at| at % across < across - 1) {
            for corners in [[at, at + 1, at + across + 1], [at, at + across + 1, at + across]] {
                mesh.triangles.push(corners.map(|corner| (first + corner) as u32));
                let texel = |at: usize| {
                    [at % across * 65535 / (across - 1), at / across * 65535 / size.cells].map(|at| at as u16)
                };
                patches.push(Patch { page: 0, corners: corners.map(texel) });
                let is_inspected = ((at % across) as f64 + 0.5) * cell_m < INSPECTED_M;
                coverage.push(Coverage {
                    photos: 3,
                    best_mm_per_px: Some(0.5),
                    detection_limit_mm: is_inspected.then_some(0.25),
                });
            }
        }
    }
    let side = size.photo_px[1];
    let page = Rgb::from_fn(side, side, |x, y| if x < side / 2 { PAINT } else { [150 + grain(x, y); 3] });
    let texture = Texture { pages: vec![encode_jpeg(&page, 90, Default::default()).into()], patches };
    Modelled { model: Default::default(), surface: RayCaster::new(mesh), texture, coverage }
}

fn photograph([width, height]: [usize; 2], lines: &[Vec<[f32; 2]>]) -> (Vec<u8>, Pictures) {
    let mut image = Rgb::from_fn(width, height, |x, y| [150 + grain(x, y); 3]);
    for &[x, y] in lines.iter().flatten() {
        (0..9).for_each(|at| image[(x as usize + at % 3 - 1, y as usize + at / 3 - 1)] = [20; 3]);
    }
    let trace = |points: &Vec<_>| {
        Trace::of(vec![hairline_crack::Branch { points: points.clone(), widths: vec![None; POINTS] }])
    };
    let pictures = Pictures::new("photo".into(), &image, &lines.iter().map(trace).collect::<Vec<_>>());
    (encode_jpeg(&image, 90, Default::default()), pictures)
}

struct Decoded<'a> {
    layout: &'a PictureLayout,
    preview: Rgb,
    sheet: Option<Rgb>,
}

impl PhotoCopy for Decoded<'_> {
    fn preview(&self) -> &Rgb {
        &self.preview
    }

    fn crop(&self, window: [usize; 4]) -> Rgb {
        self.layout.crop(&self.preview, self.sheet.as_ref(), window)
    }
}

impl Photos for Bridge {
    fn original(&self, _: &PhotoRecord) -> Option<Rgb> {
        Some(Photo::decode(&self.photo.as_ref()?.0).ok()?.image)
    }

    fn copy(&self, photo: &PhotoRecord) -> Option<Box<dyn PhotoCopy + '_>> {
        let (_, Pictures { layout, jpegs }) = self.photo.as_ref()?;
        // Each gets a tint of its own, or the PDF would store equal crops once.
        let number = self.inspection.photos.iter().position(|own| own.file == photo.file)?;
        let tint = |[red, green, blue]: [u8; 3]| {
            [red.saturating_add(number as u8 % 20), green, blue.saturating_add((number / 20) as u8)]
        };
        let decode = |index: usize| Some(Photo::decode(jpegs.get(index)?).unwrap().image.map(tint));
        Some(Box::new(Decoded { layout, preview: decode(1)?, sheet: decode(2) }))
    }
}
