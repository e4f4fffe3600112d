//! A rendered pier with known cracks and control points, at about 0.5 mm a pixel.

use std::f64::consts::PI;
use std::path::Path;

use hairline_synth::{
    Bounds, CameraEffects, Clutter, CrackSpec, Drone, Flight, Place, Positioning, Scatter, Structures,
};
use nalgebra::{Point2, Point3};

use crate::truth::{Truth, control_file};

const MM_PER_PX: f64 = 0.5;
const SIDES: [&str; 4] = ["pier 1 south", "pier 1 east", "pier 1 north", "pier 1 west"];

/// Writes `photos/` and `gcp_list.txt`. Even seeds give a square pier, with one crack round a corner and two
/// that run 6 mm apart; odd seeds a round one.
pub fn render_pier(folder: &Path, seed: u64, clutter: Clutter) -> Truth {
    let mut structures = Structures { clutter, ..Structures::default() };
    structures.concrete.seed = seed;
    let (mut scene, is_square) = (structures.small_bridge(), seed.is_multiple_of(2));
    let faces: Vec<_> = if is_square { &SIDES[..] } else { &["pier 2"] }
        .iter()
        .map(|name| scene.face_named(name).unwrap())
        .collect();
    if is_square {
        let spec = CrackSpec {
            length_mm: 220.0,
            width_mm: 1.0,
            taper: false,
            grain_mm: 3.0,
            seed,
            ..CrackSpec::default()
        };
        let twin = |x: f64| CrackSpec {
            start_mm: Point2::new(x, 400.0),
            heading_rad: PI / 2.0,
            width_mm: 0.7,
            ..spec
        };
        let west = CrackSpec { start_mm: Point2::new(600.0, 520.0), heading_rad: PI, seed: seed + 1, ..spec };
        for (side, spec) in [
            (0, west),
            (1, CrackSpec { start_mm: Point2::new(0.0, 520.0), ..spec }),
            (2, twin(200.0)),
            (2, twin(206.0)),
        ] {
            scene.faces[faces[side]].skin.cracks.push(hairline_synth::Crack::grow(&spec));
        }
    }
    for &index in &faces {
        let face = &mut scene.faces[index];
        let (count, seed) = (8 / faces.len(), 10 * seed + index as u64);
        let scatter = Scatter {
            count,
            seed,
            width_mm: 0.4..=5.0,
            length_mm: 200.0..=400.0,
            ..Scatter::at_resolution(MM_PER_PX)
        };
        let area = Bounds::of_size(face.bounds_mm.size().x, 800.0);
        face.skin.cracks.extend(scatter.place(&area, &face.skin.cracks, |at| at.y > 280.0));
    }

    let middle = Point3::new(if is_square { -0.9 } else { 0.9 }, 0.0, 0.52);
    let views =
        Flight::with_drone_camera(1600, 1200).ring(middle, 0.98, 0.0, 18).unsteady(0.03, 2.0, seed).views;
    let drone =
        Drone { positioning: Positioning::None, effects: CameraEffects::random(seed), ..Drone::default() };
    drone.write_photos(&scene, &views, &folder.join("photos")).unwrap();
    let places = (0..8).map(|point| {
        let face = faces[point % faces.len()];
        let x = scene.faces[face].bounds_mm.size().x * (point as f64 + 1.0) / 9.0;
        Place { face, at_mm: Point2::new(x, 330.0 + 55.0 * (point * 3 % 8) as f64) }
    });
    std::fs::write(folder.join("gcp_list.txt"), control_file(&scene, &drone, &views, places)).unwrap();
    Truth::of(&scene, &drone, MM_PER_PX)
}
