//! Ready-made scenes. The ground is at z = 0, x points east and y north.

use std::ops::RangeInclusive;

use nalgebra::{Point3, Vector3};

use crate::random::{Dice, hash};
use crate::{Clutter, Concrete, Face, Scatter, Scene, Skin};

/// Piers stand on the origin; a round one has this diameter.
pub const PIER_SIDE_M: f64 = 1.5;
pub const PIER_HEIGHT_M: f64 = 5.0;

/// The bridge runs along x, centred on the origin.
pub(crate) const BRIDGE_LENGTH_M: f64 = 40.0;
pub(crate) const BRIDGE_WIDTH_M: f64 = 8.0;
pub(crate) const BRIDGE_PIERS_X_M: [f64; 2] = [-7.0, 7.0];
pub(crate) const ROAD_Z_M: f64 = 7.2;

/// The viaduct starts at the origin and runs along x, in sections that each have two piers.
pub(crate) const SECTION_M: f64 = 30.0;
pub(crate) const SECTION_PIERS_X_M: [f64; 2] = [7.5, 22.5];
pub(crate) const GIRDER_HALF_WIDTH_M: f64 = 2.0;
pub(crate) const GIRDER_Z_M: [f64; 2] = [4.0, 5.2];

/// Builds scenes without cracks; [`Scene::scatter_cracks`] adds those.
#[derive(Clone, Copy, Debug)]
pub struct Structures {
    /// Each face takes its own seed from this one's.
    pub concrete: Concrete,
    pub clutter: Clutter,
}

impl Default for Structures {
    fn default() -> Structures {
        Structures {
            concrete: Concrete { roughness: 0.11, ..Concrete::default() },
            clutter: Clutter::default(),
        }
    }
}

/// The faces `NAME south`, `east`, `north`, `west`, `top` and `bottom` of an upright box.
fn block(name: &str, min: [f64; 3], max: [f64; 3]) -> [Face; 6] {
    let ([west, south, bottom], [east, north, top]) = (min, max);
    let (x, y, z) =
        (Vector3::x() * (east - west), Vector3::y() * (north - south), Vector3::z() * (top - bottom));
    [
        ("south", [west, south, top], x, -z),
        ("east", [east, south, top], y, -z),
        ("north", [east, north, top], -x, -z),
        ("west", [west, north, top], -y, -z),
        ("top", [west, north, top], x, -y),
        ("bottom", [west, south, bottom], x, y),
    ]
    .map(|(side, corner, right, down)| {
        Face::flat(&format!("{name} {side}"), corner.into(), right, down, Skin::default())
    })
}

fn square_pier(name: &str, x_m: f64) -> [Face; 6] {
    let half = PIER_SIDE_M / 2.0;
    block(name, [x_m - half, -half, 0.0], [x_m + half, half, PIER_HEIGHT_M])
}

fn round_pier(name: &str, x_m: f64) -> Face {
    Face::round(name, Point3::new(x_m, 0.0, PIER_HEIGHT_M), PIER_SIDE_M / 2.0, PIER_HEIGHT_M, Skin::default())
}

impl Structures {
    /// Only the face `ground`, 400 m square, with the origin in its middle.
    pub fn ground(&self) -> Scene {
        let seed = hash(self.concrete.seed, -1, 0);
        let soil =
            Concrete { seed, roughness: 0.2, pores_per_m2: 0.0, albedo: 0.17, tint: [1.05, 1.02, 0.75] };
        let mut face = Face::flat("ground", Point3::origin(), Vector3::x(), -Vector3::y(), Skin::of(soil));
        face.bounds_mm = crate::Bounds::of_size(0.0, 0.0).grown(200e3);
        Scene { faces: vec![face] }
    }

    /// A block 6 m square and 4 m high, whose faces `wall south` and `wall east` meet above the origin.
    pub fn corner(&self) -> Scene {
        self.on_ground(block("wall", [-6.0, 0.0, 0.0], [0.0, 6.0, 4.0]))
    }

    /// The faces are `pier south`, `pier east` and so on.
    pub fn square_pier(&self) -> Scene {
        self.on_ground(square_pier("pier", 0.0))
    }

    /// A square pier whose opposite faces look exactly alike.
    pub fn look_alike_pier(&self) -> Scene {
        let mut scene = self.square_pier();
        for side in [1, 2] {
            scene.faces[side + 2].skin = scene.faces[side].skin.clone();
        }
        scene
    }

    /// The one face is `pier`. Its top is open, so photograph it from below that.
    pub fn round_pier(&self) -> Scene {
        self.on_ground([round_pier("pier", 0.0)])
    }

    /// A `deck` on `beam 1` to `beam 3`, over the square `pier 1`, the round `pier 2`, their caps and two
    /// abutments.
    pub fn bridge(&self) -> Scene {
        let (end, edge) = (BRIDGE_LENGTH_M / 2.0, BRIDGE_WIDTH_M / 2.0);
        let (bearings, soffit) = (PIER_HEIGHT_M + 0.8, ROAD_Z_M - 0.5);
        let mut faces = Vec::from(block("deck", [-end, -edge, soffit], [end, edge, ROAD_Z_M]));
        for (number, y) in [(1, -3.0), (2, 0.0), (3, 3.0)] {
            faces.extend(block(&format!("beam {number}"), [-end, y - 0.3, bearings], [end, y + 0.3, soffit]));
        }
        faces.extend(square_pier("pier 1", BRIDGE_PIERS_X_M[0]));
        faces.push(round_pier("pier 2", BRIDGE_PIERS_X_M[1]));
        for (number, x, abutment_x) in [(1, BRIDGE_PIERS_X_M[0], -end - 3.0), (2, BRIDGE_PIERS_X_M[1], end)] {
            faces.extend(block(
                &format!("cap {number}"),
                [x - 0.9, -3.5, PIER_HEIGHT_M],
                [x + 0.9, 3.5, bearings],
            ));
            let name = format!("abutment {number}");
            faces.extend(block(&name, [abutment_x, -edge, 0.0], [abutment_x + 3.0, edge, ROAD_Z_M]));
        }
        self.on_ground(faces)
    }

    /// A box `girder` 4 m wide between two `abutment`s. Each section is 30 m long, on a square and a round `pier`.
    pub fn viaduct(&self, sections: usize) -> Scene {
        let (edge, [soffit, road]) = (GIRDER_HALF_WIDTH_M, GIRDER_Z_M);
        let mut faces = Vec::new();
        for start in (0..sections).map(|section| section as f64 * SECTION_M) {
            let [south, _, north, _, top, bottom] =
                block("girder", [start, -edge, soffit], [start + SECTION_M, edge, road]);
            let [square, round] = SECTION_PIERS_X_M.map(|x| start + x);
            faces.extend([south, north, top, bottom]);
            faces.extend(
                block("pier", [square - 0.5, -0.5, 0.0], [square + 0.5, 0.5, soffit]).into_iter().take(4),
            );
            faces.push(Face::round("pier", Point3::new(round, 0.0, soffit), 0.5, soffit, Skin::default()));
        }
        for x in [-3.0, sections as f64 * SECTION_M] {
            faces.extend(block("abutment", [x, -edge, 0.0], [x + 3.0, edge, road]));
        }
        self.on_ground(faces)
    }

    /// A footbridge 3.2 m long and 1.7 m high: a `deck` on a `beam`, over the square `pier 1` and the round `pier 2`.
    pub fn small_bridge(&self) -> Scene {
        let mut faces = Vec::from(block("deck", [-1.6, -0.5, 1.5], [1.6, 0.5, 1.7]));
        faces.extend(block("beam", [-1.5, -0.35, 1.05], [1.5, 0.35, 1.5]));
        faces.extend(block("pier 1", [-1.2, -0.3, 0.0], [-0.6, 0.3, 1.05]));
        faces.push(Face::round("pier 2", Point3::new(0.9, 0.0, 1.05), 0.3, 1.05, Skin::default()));
        self.on_ground(faces)
    }

    /// The demo's: the small bridge with ten cracks, of the widths given.
    pub fn cracked_small_bridge(width_mm: RangeInclusive<f64>, mm_per_px: f64) -> Scene {
        // The generator's joints and shadows are sized for a real bridge, and would cover this one.
        let clutter = Clutter { form_lines: true, stains: true, ..Clutter::NONE };
        let mut scene = Structures { clutter, ..Structures::default() }.small_bridge();
        let mut scatter = Scatter { width_mm, length_mm: 300.0..=750.0, ..Scatter::at_resolution(mm_per_px) };
        let faces = ["beam south", "beam north", "pier 1 south", "pier 1 west", "pier 1 north", "pier 2"];
        for ((name, count), seed) in faces.into_iter().zip([3, 2, 1, 1, 1, 2]).zip(1..) {
            (scatter.count, scatter.seed) = (count, seed);
            scene.scatter_cracks(scene.face_named(name).expect("the bridge has this face"), &scatter);
        }
        scene
    }

    /// The bridge with strongly textured cars that creep along it both ways, slowly enough that their
    /// features match from one photo to the next. They pass for `duration_s`.
    pub fn bridge_with_traffic(&self, duration_s: f64) -> Scene {
        const SPEED_M_S: f64 = 0.5;
        let (mut scene, mut dice) = (self.bridge(), Dice::new(self.concrete.seed, "traffic"));
        let queue_m = BRIDGE_LENGTH_M + SPEED_M_S * duration_s;
        for (y, way) in [(-2.0, 1.0), (2.0, -1.0)] {
            for place in 0..(queue_m / 14.0) as u32 {
                let x = way * (BRIDGE_LENGTH_M / 2.0 - 14.0 * f64::from(place) - dice.between(2.0, 9.0));
                let tint = [0; 3].map(|_| dice.between(0.6, 1.4) as f32);
                for mut face in block("car", [x - 2.1, y - 0.9, ROAD_Z_M], [x + 2.1, y + 0.9, ROAD_Z_M + 1.4])
                {
                    let paint =
                        Concrete { seed: dice.seed(), roughness: 0.2, pores_per_m2: 0.0, albedo: 0.2, tint };
                    (face.skin, face.velocity_m_s) = (Skin::of(paint), Vector3::x() * way * SPEED_M_S);
                    scene.faces.push(face);
                }
            }
        }
        scene
    }

    fn on_ground(&self, faces: impl IntoIterator<Item = Face>) -> Scene {
        let mut scene = self.ground();
        for (mut face, index) in faces.into_iter().zip(0..) {
            face.skin = Skin::of(Concrete { seed: hash(self.concrete.seed, index, 0), ..self.concrete });
            self.clutter.add_to(&mut face.skin, &face.bounds_mm);
            scene.faces.push(face);
        }
        scene
    }
}
