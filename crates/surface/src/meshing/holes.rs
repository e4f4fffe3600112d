//! Closes holes of a few voxels, where single samples failed.

use glam::Vec3A;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Patchwork, Vertex};
use crate::topology::Fans;

/// The longest rim that is closed, in edges; such a hole is about seven voxels wide.
const MAX_RIM: usize = 28;

impl Patchwork {
    pub(super) fn close_small_holes(&mut self) {
        let fans = Fans::new(self.vertices.len(), &self.triangles);
        let open_edges = |own: u32| {
            let [a, b, c] = self.triangles[own as usize];
            let edges = [(b, a), (c, b), (a, c)].into_iter().zip(fans.neighbours(&self.triangles, own));
            edges.filter(move |&(_, other)| other == own).map(|(edge, _)| edge)
        };
        // Each runs as it would in the missing triangle.
        let edges: Vec<(u32, u32)> =
            (0..self.triangles.len() as u32).into_par_iter().flat_map_iter(open_edges).collect();
        let mut onward: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
        edges.iter().for_each(|&(from, to)| onward.entry(from).or_default().push(to));
        for &(start, _) in &edges {
            let mut path = vec![start];
            while let Some(next) = path.last().and_then(|last| onward.get_mut(last)?.pop()) {
                // Holes may touch at a vertex, so a rim ends wherever the path meets itself.
                match path.iter().rev().take(MAX_RIM).position(|&vertex| vertex == next) {
                    Some(back) => {
                        let first = path.len() - 1 - back;
                        self.close(&path[first..], &fans);
                        path.truncate(first + 1);
                    }
                    None => path.push(next),
                }
            }
        }
    }

    fn close(&mut self, rim: &[u32], fans: &Fans) {
        let at = |vertex: u32| self.vertices[vertex as usize].at();
        let area = |[a, b, c]: [Vec3A; 3]| (b - a).cross(c - a);
        let middle = rim.iter().map(|&vertex| at(vertex)).sum::<Vec3A>() / rim.len() as f32;
        let edges = || rim.iter().copied().zip(rim.iter().copied().cycle().skip(1));
        let lid: Vec3A = edges().map(|(from, to)| area([at(from), at(to), middle])).sum();
        let around = rim.iter().flat_map(|&vertex| fans.of(vertex));
        let around: Vec3A = around.map(|&triangle| area(self.triangles[triangle as usize].map(at))).sum();
        // The outline of a flap runs the other way round than a hole's.
        if lid.dot(around) > 0.0 {
            let centre = self.vertices.len() as u32;
            self.vertices.push(Vertex { position: middle.into(), ..self.vertices[rim[0] as usize] });
            self.triangles.extend(edges().map(|(from, to)| [from, to, centre]));
        }
    }
}
