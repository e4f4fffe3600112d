//! From depth maps to a mesh.
//!
//! Voxels exist only along the surface, and are as fine at each place as its closest photo. So memory
//! follows area, and an overview joins its close-ups without a seam.

mod contour;
mod distance;
mod holes;
mod octree;
mod quadric;
mod simplify;

use glam::Vec3A;
use hairline_geometry::Groups;

use self::distance::Distances;
use self::octree::Octree;
use crate::{Depths, Detail, Mesh};

/// Separate pieces with fewer triangles, before simplifying, are noise.
const MIN_PIECE: u32 = 250;

#[derive(Clone, Copy, Debug)]
struct Vertex {
    position: [f32; 3],
    /// The size of the voxel that it came from.
    scale: f32,
}

impl Vertex {
    fn at(&self) -> Vec3A {
        self.position.into()
    }
}

/// A mesh whose resolution varies from place to place.
struct Patchwork {
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
}

impl Patchwork {
    fn drop_small_pieces(&mut self) {
        let mut pieces = Groups::new(self.vertices.len());
        for [a, b, c] in self.triangles.iter().map(|triangle| triangle.map(|vertex| vertex as usize)) {
            pieces.join(a, b);
            pieces.join(a, c);
        }
        let mut sizes = vec![0; self.vertices.len()];
        self.triangles.iter().for_each(|triangle| sizes[pieces.root(triangle[0] as usize)] += 1);
        self.triangles.retain(|triangle| sizes[pieces.root(triangle[0] as usize)] >= MIN_PIECE);
        self.drop_unused_vertices();
    }

    /// Returns which of the old vertices are left.
    fn drop_unused_vertices(&mut self) -> Vec<bool> {
        let mut is_used = vec![false; self.vertices.len()];
        self.triangles.as_flattened().iter().for_each(|&vertex| is_used[vertex as usize] = true);
        let numbers: Vec<u32> = is_used
            .iter()
            .scan(0, |next, &used| Some(std::mem::replace(next, *next + u32::from(used))))
            .collect();
        self.triangles.as_flattened_mut().iter_mut().for_each(|vertex| *vertex = numbers[*vertex as usize]);
        let mut used = is_used.iter();
        self.vertices.retain(|_| used.next() == Some(&true));
        is_used
    }
}

impl Depths {
    /// The simplified surface. It is open wherever no depth map saw anything, and its edges are at most
    /// about ten voxels long.
    pub fn mesh(&self, detail: Detail) -> Mesh {
        let Some(tree) = Octree::around(&self.maps, detail.max_bricks()) else { return Mesh::default() };
        let mut raw = contour::contour(&Distances::new(&tree, &self.maps));
        drop(tree);
        raw.drop_small_pieces();
        raw.close_small_holes();
        let Patchwork { vertices, triangles } = simplify::simplified(raw, detail.max_triangles());
        Mesh { vertices: vertices.into_iter().map(|vertex| vertex.position).collect(), triangles }
    }
}
