//! Makes another program's mesh fit for texture and coverage.

use glam::Vec3A;
use hairline_geometry::{Model, median};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::pinhole::{double, single};
use crate::{Mesh, RayCaster};

/// The longest edge, as an angle in radians from the nearest camera; about that of our own meshes.
const MAX_EDGE_RAD: f32 = 0.05;
/// In usual distances from the cameras. Splitting the slivers of a stray corner out there would never end.
const OUT_OF_SIGHT: f32 = 500.0;
/// Splitting stops once there are this many triangles.
const MAX_TRIANGLES: usize = 1_500_000;

impl Mesh {
    /// The same surface with its normals towards the cameras, and edges short enough that one photo and one
    /// coverage value suit each triangle.
    pub fn fitted_to(self, model: &Model) -> Mesh {
        let eyes: Vec<Vec3A> = model.views.iter().map(|view| single(&view.centre())).collect();
        let usual = median(model.median_depths()).unwrap_or(1.0) as f32;
        let distance = |point: Vec3A| {
            eyes.iter().map(|eye| eye.distance_squared(point)).fold(f32::INFINITY, f32::min).sqrt()
        };
        let limit = |point| match distance(point) {
            far if far > OUT_OF_SIGHT * usual => f32::INFINITY,
            near => MAX_EDGE_RAD * near.max(usual / 4.0),
        };
        self.subdivided(limit).facing(&eyes)
    }

    /// Halves every edge that is longer than `limit` gives for its middle, until none is.
    fn subdivided(mut self, limit: impl Fn(Vec3A) -> f32 + Sync) -> Mesh {
        while self.triangles.len() < MAX_TRIANGLES {
            let at = |vertex: u32| Vec3A::from(self.vertices[vertex as usize]);
            let is_long =
                |&(from, to): &(u32, u32)| at(from).distance(at(to)) > limit(at(from).midpoint(at(to)));
            let edges = self.triangles.par_iter().flat_map_iter(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
            let long: Vec<(u32, u32)> = edges.filter(is_long).collect();
            if long.is_empty() {
                break;
            }
            let mut middles = FxHashMap::default();
            for (from, to) in long {
                middles.entry((from.min(to), from.max(to))).or_insert_with(|| {
                    let [from, to] = [from, to].map(|vertex| Vec3A::from(self.vertices[vertex as usize]));
                    self.vertices.push(from.midpoint(to).into());
                    self.vertices.len() as u32 - 1
                });
            }
            let mut pending = std::mem::take(&mut self.triangles);
            pending.reverse();
            while let Some([a, b, c]) = pending.pop() {
                let length = |&([from, to, _], _): &([u32; 3], u32)| {
                    Vec3A::from(self.vertices[from as usize]).distance(self.vertices[to as usize].into())
                };
                let turns = [[a, b, c], [b, c, a], [c, a, b]].into_iter();
                let splits = turns.filter_map(|turn @ [from, to, _]| {
                    Some((turn, *middles.get(&(from.min(to), from.max(to)))?))
                });
                match splits.max_by(|a, b| length(a).total_cmp(&length(b))) {
                    Some(([from, to, apex], middle)) => {
                        pending.extend([[from, middle, apex], [middle, to, apex]])
                    }
                    None => self.triangles.push([a, b, c]),
                }
            }
        }
        self
    }

    /// Turns round the triangles of which the nearest cameras see only the back.
    fn facing(self, eyes: &[Vec3A]) -> Mesh {
        const ASKED: usize = 6;
        let caster = RayCaster::new(self);
        let is_reversed = |triangle: usize| {
            let (middle, normal) = (caster.mesh().centroid(triangle), caster.mesh().normal(triangle));
            let mut nearest: Vec<(f32, Vec3A)> =
                eyes.iter().map(|&eye| (eye.distance_squared(single(&middle)), eye)).collect();
            if nearest.len() > ASKED {
                nearest.select_nth_unstable_by(ASKED, |a, b| a.0.total_cmp(&b.0));
            }
            let seeing = nearest.iter().take(ASKED).map(|&(_, eye)| double(eye));
            let mut sides = seeing
                .filter(|eye| !caster.hides(eye, &middle, 1e-4 * (eye - middle).norm()))
                .map(|eye| (eye - middle).dot(&normal))
                .peekable();
            sides.peek().is_some() && sides.all(|side| side < 0.0)
        };
        let reversed: Vec<bool> =
            (0..caster.mesh().triangles.len()).into_par_iter().map(is_reversed).collect();
        let mut mesh = caster.into_mesh();
        mesh.triangles
            .iter_mut()
            .zip(reversed)
            .filter(|(_, reversed)| *reversed)
            .for_each(|(triangle, _)| triangle.reverse());
        mesh
    }
}

#[cfg(test)]
mod tests {
    use hairline_geometry::{Camera, View};
    use nalgebra::Isometry3;

    use super::*;

    #[test]
    fn a_wall_of_two_reversed_triangles_becomes_small_ones_that_face_the_camera() {
        let views = vec![View::new(0, 0, Isometry3::identity())];
        let model = Model { cameras: vec![Camera::pinhole(400, 300, 300.0)], views, points: Vec::new() };
        let vertices = vec![[-2.0, -1.0, 3.0], [2.0, -1.0, 3.0], [2.0, 1.0, 3.0], [-2.0, 1.0, 3.0]];
        let mesh = Mesh { vertices, triangles: vec![[0, 1, 2], [0, 2, 3]] }.fitted_to(&model);
        let triangles = 0..mesh.triangles.len();
        assert!((triangles.clone().map(|triangle| mesh.area(triangle)).sum::<f64>() - 8.0).abs() < 1e-5);
        for triangle in triangles {
            let [a, b, c] = mesh.corners(triangle);
            assert!([b - a, c - b, a - c].iter().all(|edge| edge.norm() < 0.19));
            assert!(mesh.normal(triangle).z < -0.999);
        }
        let vertices = vec![[-2.0, -1.0, 3.0], [2.0, -1.0, 3.0], [1e4, 1e4, 3.0]];
        assert!(Mesh { vertices, triangles: vec![[0, 1, 2]] }.fitted_to(&model).triangles.len() < 1000);
    }
}
