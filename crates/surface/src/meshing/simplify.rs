//! Collapses edges where the surface is flat, by each place's own scale.

use glam::Vec3A;
use rayon::prelude::*;

use super::quadric::Quadric;
use super::{Patchwork, Vertex};
use crate::topology::Fans;

/// The root mean square distance by which the surface may move, in voxels.
const TOLERANCE: f32 = 0.07;
/// In voxels. Triangles stay small enough to carry a coverage value and a part of one photo.
const MAX_EDGE: f32 = 10.0;
/// How much an open border resists moving inwards or outwards, beside the surface itself.
const BORDER_WEIGHT: f32 = 0.1;
/// Rounds stop once they remove less than this share of the triangles.
const MIN_PROGRESS: f32 = 0.04;

struct Simplifier {
    mesh: Patchwork,
    /// Each is counted from its own vertex.
    quadrics: Vec<Quadric>,
    slack: f32,
}

/// Loosens the tolerance as far as it must to leave at most `max_triangles`.
pub(super) fn simplified(mesh: Patchwork, max_triangles: usize) -> Patchwork {
    let fans = Fans::new(mesh.vertices.len(), &mesh.triangles);
    let quadrics =
        (0..mesh.vertices.len() as u32).into_par_iter().map(|vertex| quadric(&mesh, &fans, vertex)).collect();
    let mut simplifier = Simplifier { mesh, quadrics, slack: 1.0 };
    drop(fans);
    loop {
        let before = simplifier.mesh.triangles.len();
        simplifier.round();
        let after = simplifier.mesh.triangles.len();
        if (before - after) as f32 <= MIN_PROGRESS * before as f32 {
            if after <= max_triangles || simplifier.slack > 8.0 {
                return simplifier.mesh;
            }
            simplifier.slack *= 1.5;
        }
    }
}

/// The other two corners of a triangle, in its order.
fn others(triangle: [u32; 3], vertex: u32) -> [u32; 2] {
    let [a, b, c] = triangle;
    if a == vertex {
        [b, c]
    } else if b == vertex {
        [c, a]
    } else {
        [a, b]
    }
}

fn quadric(mesh: &Patchwork, fans: &Fans, vertex: u32) -> Quadric {
    let rim = || fans.of(vertex).iter().map(|&triangle| others(mesh.triangles[triangle as usize], vertex));
    let spoke = |other: u32| mesh.vertices[other as usize].at() - mesh.vertices[vertex as usize].at();
    let mut quadric = Quadric::default();
    for [next, last] in rim() {
        let Some(normal) = spoke(next).cross(spoke(last)).try_normalize() else { continue };
        let area = normal.dot(spoke(next).cross(spoke(last)));
        quadric += Quadric::of_plane(normal, Vec3A::ZERO, area);
        for (end, side) in [(next, 1), (last, 0)] {
            if rim().all(|ends| ends[side] != end) {
                let across = normal.cross(spoke(end)).normalize_or_zero();
                quadric += Quadric::of_plane(across, Vec3A::ZERO, BORDER_WEIGHT * area);
            }
        }
    }
    quadric
}

impl Simplifier {
    /// The vertex that would replace two, and their quadric counted from it.
    fn merged(&self, [a, b]: [u32; 2]) -> (Vertex, Quadric) {
        let [first, second] = [a, b].map(|vertex| self.mesh.vertices[vertex as usize]);
        let mut quadric = self.quadrics[b as usize].seen_from(first.at() - second.at());
        let share = quadric.weight;
        quadric += self.quadrics[a as usize];
        let best =
            quadric.lowest_near((second.at() - first.at()) * (share / (quadric.weight + f32::MIN_POSITIVE)));
        let vertex = Vertex { position: (first.at() + best).into(), scale: first.scale.min(second.scale) };
        (vertex, quadric.seen_from(best))
    }

    /// Lower is better; `None` if the edge must stay.
    fn cost(&self, edge: [u32; 2]) -> Option<f32> {
        let [from, to] = edge.map(|vertex| self.mesh.vertices[vertex as usize]);
        let scale = self.slack * from.scale.min(to.scale);
        let length = from.at().distance_squared(to.at()) / (MAX_EDGE * scale).powi(2);
        if length > 0.5 {
            return None;
        }
        let (_, quadric) = self.merged(edge);
        let error = quadric.error(Vec3A::ZERO).max(0.0)
            / (quadric.weight * (TOLERANCE * scale).powi(2) + f32::MIN_POSITIVE);
        (error < 1.0).then_some(error + 4.0 * length)
    }

    /// Collapses the cheapest edges that share no vertex.
    fn round(&mut self) {
        let fans = Fans::new(self.mesh.vertices.len(), &self.mesh.triangles);
        let ranked = |&[a, b, c]: &[u32; 3]| {
            let edges = [[a, b], [b, c], [c, a]].into_iter().filter(|[from, to]| from < to);
            // Coarse ranks keep each one's edges in the order of memory.
            edges.filter_map(|edge| Some(((self.cost(edge)?.sqrt() * 12.0) as u8, edge)))
        };
        let mut edges: Vec<(u8, [u32; 2])> = self.mesh.triangles.par_iter().flat_map_iter(ranked).collect();
        edges.par_sort_by_key(|&(rank, _)| rank);
        let (mut touched, mut rims) = (vec![false; self.mesh.vertices.len()], [Vec::new(), Vec::new()]);
        for (_, edge @ [kept, gone]) in edges {
            if touched[kept as usize] || touched[gone as usize] {
                continue;
            }
            for (rim, vertex) in rims.iter_mut().zip(edge) {
                let triangles =
                    fans.of(vertex).iter().map(|&triangle| self.mesh.triangles[triangle as usize]);
                rim.clear();
                rim.extend(triangles.filter(has_area).map(|triangle| others(triangle, vertex)));
            }
            let (vertex, quadric) = self.merged(edge);
            if keeps_topology(edge, &rims) && self.keeps_shape(edge, &rims, &vertex) {
                for &triangle in fans.of(gone) {
                    let corners = &mut self.mesh.triangles[triangle as usize];
                    *corners = corners.map(|corner| if corner == gone { kept } else { corner });
                }
                (self.mesh.vertices[kept as usize], self.quadrics[kept as usize]) = (vertex, quadric);
                (touched[kept as usize], touched[gone as usize]) = (true, true);
            }
        }
        self.mesh.triangles.retain(has_area);
        let mut kept = self.mesh.drop_unused_vertices().into_iter();
        self.quadrics.retain(|_| kept.next() == Some(true));
    }

    /// No triangle turns over, and none grows too long.
    fn keeps_shape(&self, edge: [u32; 2], rims: &[Vec<[u32; 2]>; 2], merged: &Vertex) -> bool {
        let at = |vertex: u32| self.mesh.vertices[vertex as usize].at();
        let longest = (MAX_EDGE * self.slack * merged.scale).powi(2);
        rims.iter().zip(edge).all(|(rim, vertex)| {
            rim.iter().filter(|ends| !ends.iter().any(|end| edge.contains(end))).all(|ends| {
                let [old, new] = [at(vertex), merged.at()].map(|from| ends.map(|end| at(end) - from));
                let [before, after] = [old, new].map(|[a, b]| a.cross(b).normalize_or_zero());
                let is_short =
                    (0..2).all(|end| new[end].length_squared() < longest.max(old[end].length_squared()));
                is_short && (before.dot(after) > 0.3 || before == Vec3A::ZERO)
            })
        })
    }
}

fn has_area(&[a, b, c]: &[u32; 3]) -> bool {
    a != b && b != c && c != a
}

/// The two ends have no common neighbour but those across the edge's own triangles.
fn keeps_topology([kept, gone]: [u32; 2], [first, second]: &[Vec<[u32; 2]>; 2]) -> bool {
    let is_across = |vertex: u32| first.contains(&[gone, vertex]) || first.contains(&[vertex, gone]);
    let mut neighbours = second.as_flattened().iter().filter(|&&vertex| vertex != kept);
    neighbours.all(|&vertex| !first.as_flattened().contains(&vertex) || is_across(vertex))
}
