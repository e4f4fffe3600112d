//! The unknowns in blocks of six, and how a step changes them.
//!
//! - pose: a turn in the camera's frame, then a shift of its centre in the world;
//! - motion: [`crate::ShutterMotion`]'s rotation, then its translation;
//! - lens: the log of the focal length, k1, k2, cx, cy, the log of `fy / fx`; in a second block k3, p1, p2;
//! - a marked point, or the geotags' shared offset: a shift, and three unused places.
//!
//! Other points are eliminated and have no block.

use nalgebra::{Isometry3, Point3, UnitQuaternion, Vector3};

use super::{Constraints, Freedom, LensSigmas};
use crate::{Camera, Model, View};

pub type Six = [f64; 6];

/// The values that an adjustment changes.
#[derive(Clone)]
pub struct State {
    pub cameras: Vec<Camera>,
    pub views: Vec<View>,
    pub points: Vec<Point3<f64>>,
    pub shared_offset: Vector3<f64>,
}

/// The block, if any, of each thing that can move.
#[derive(Default)]
pub struct Blocks {
    pub poses: Vec<Option<usize>>,
    pub motions: Vec<Option<usize>>,
    pub lenses: Vec<[Option<usize>; 2]>,
    pub points: Vec<Option<usize>>,
    pub shared_offset: Option<usize>,
    /// For each block, which of its places move.
    pub free: Vec<[bool; 6]>,
}

pub fn lens_values(camera: &Camera) -> [Six; 2] {
    let Camera { fx, fy, cx, cy, k1, k2, k3, p1, p2, .. } = *camera;
    [[fx.ln(), k1, k2, cx, cy, (fy / fx).ln()], [k3, p1, p2, 0.0, 0.0, 0.0]]
}

pub fn lens_sigmas(sigmas: &LensSigmas) -> [Six; 2] {
    let LensSigmas { focal, aspect, centre_px, radial: [k1, k2, k3], tangential } = *sigmas;
    [[focal, k1, k2, centre_px, centre_px, aspect], [k3, tangential, tangential, 0.0, 0.0, 0.0]]
}

pub fn join(first: &Vector3<f64>, second: &Vector3<f64>) -> Six {
    [first.x, first.y, first.z, second.x, second.y, second.z]
}

fn halves(six: &Six) -> (Vector3<f64>, Vector3<f64>) {
    (Vector3::new(six[0], six[1], six[2]), Vector3::new(six[3], six[4], six[5]))
}

impl Blocks {
    pub fn new(model: &Model, freedom: &Freedom, constraints: &Constraints) -> Blocks {
        let mut blocks = Blocks { points: vec![None; model.points.len()], ..Blocks::default() };
        let mut free = Vec::new();
        let mut add = |sigmas: Six| {
            sigmas.iter().any(|&sigma| sigma > 0.0).then(|| {
                free.push(sigmas.map(|sigma| sigma > 0.0));
                free.len() - 1
            })
        };
        for view in 0..model.views.len() {
            let moves = freedom.fixed_views.get(view) != Some(&true);
            blocks.poses.push(moves.then(|| add([1.0; 6])).flatten());
            blocks.motions.push(freedom.motion.filter(|_| moves).and_then(|_| add([1.0; 6])));
        }
        for camera in 0..model.cameras.len() {
            let sigmas = freedom.lenses.get(camera).map(|prior| prior.sigmas).unwrap_or_default();
            blocks.lenses.push(lens_sigmas(&sigmas).map(&mut add));
        }
        let bar_ends = constraints.distances.iter().flat_map(|distance| distance.points);
        for point in constraints.surveyed.iter().map(|surveyed| surveyed.point).chain(bar_ends) {
            blocks.points[point] = blocks.points[point].or_else(|| add([1.0, 1.0, 1.0, 0.0, 0.0, 0.0]));
        }
        blocks.shared_offset = add(join(&constraints.shared_offset_sigma, &Vector3::zeros()));
        Blocks { free, ..blocks }
    }
}

impl State {
    pub fn of(model: &Model) -> State {
        let points = model.points.iter().map(|point| point.position).collect();
        State {
            cameras: model.cameras.clone(),
            views: model.views.clone(),
            points,
            shared_offset: Vector3::zeros(),
        }
    }

    /// Moves everything that has a block.
    pub fn stepped(&self, blocks: &Blocks, step: &[Six]) -> State {
        let mut state = self.clone();
        for (i, view) in state.views.iter_mut().enumerate() {
            if let Some((turn, shift)) = blocks.poses[i].map(|block| halves(&step[block])) {
                let mut rotation = UnitQuaternion::new(turn) * view.cam_from_world.rotation;
                rotation.renormalize();
                let translation = -(rotation * (view.centre().coords + shift));
                view.cam_from_world = Isometry3::from_parts(translation.into(), rotation);
            }
            if let Some((rotation, translation)) = blocks.motions[i].map(|block| halves(&step[block])) {
                view.motion.rotation += rotation;
                view.motion.translation += translation;
            }
        }
        for (camera, lens) in state.cameras.iter_mut().zip(&blocks.lenses) {
            let [[focal, k1, k2, cx, cy, aspect], [k3, p1, p2, ..]] =
                lens.map(|block| block.map_or([0.0; 6], |block| step[block]));
            *camera = Camera {
                fx: camera.fx * focal.exp(),
                fy: camera.fy * (focal + aspect).exp(),
                cx: camera.cx + cx,
                cy: camera.cy + cy,
                k1: camera.k1 + k1,
                k2: camera.k2 + k2,
                k3: camera.k3 + k3,
                p1: camera.p1 + p1,
                p2: camera.p2 + p2,
                ..*camera
            };
        }
        let shift = |block: Option<usize>| block.map_or(Vector3::zeros(), |block| halves(&step[block]).0);
        for (point, &block) in state.points.iter_mut().zip(&blocks.points) {
            *point += shift(block);
        }
        state.shared_offset += shift(blocks.shared_offset);
        state
    }
}
