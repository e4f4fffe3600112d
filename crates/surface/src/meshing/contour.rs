//! Dual contouring: a vertex in each voxel that the surface crosses, where its planes meet.

use glam::{I64Vec3, Vec3A};
use rayon::prelude::*;

use super::distance::Distances;
use super::octree::{Brick, Node, Octree, SIDE};
use super::quadric::Quadric;
use super::{Patchwork, Vertex};

const VOXELS: u32 = (SIDE * SIDE * SIDE) as u32;
const CORNERS: usize = SIDE as usize + 1;

/// Where the surface cuts an edge between voxels.
struct Crossing {
    /// Each is a leaf times [`VOXELS`] plus a voxel in it; anticlockwise as seen from outside.
    voxels: [u32; 4],
    point: [f32; 3],
    normal: [f32; 3],
}

/// A leaf and the 26 nodes of its size around it.
struct Surroundings<'a> {
    tree: &'a Octree,
    brick: Brick,
    nodes: [Option<Node>; 27],
}

impl<'a> Surroundings<'a> {
    fn of(tree: &'a Octree, brick: Brick) -> Surroundings<'a> {
        let nodes = std::array::from_fn(|index| {
            let step = I64Vec3::new(index as i64 % 3, index as i64 / 3 % 3, index as i64 / 9) - 1;
            tree.find(brick.corner(step * SIDE), brick.level)
        });
        Surroundings { tree, brick, nodes }
    }

    fn node(&self, voxel: I64Vec3) -> Option<Node> {
        self.nodes[((voxel + SIDE) / SIDE).dot(I64Vec3::new(1, 3, 9)) as usize]
    }

    /// The leaf that holds a voxel's lowest corner.
    fn leaf(&self, voxel: I64Vec3) -> Option<u32> {
        match self.node(voxel)? {
            Node::Leaf(leaf) => Some(leaf),
            Node::Split => self.tree.find_below(self.brick.corner(voxel), self.brick.level),
        }
    }

    /// The voxels around an edge, if it falls to this leaf: the first of the finest that touch it.
    fn around(&self, own: u32, start: I64Vec3, axis: usize) -> Option<[u32; 4]> {
        let (u, v) = (I64Vec3::AXES[(axis + 1) % 3], I64Vec3::AXES[(axis + 2) % 3]);
        let mut voxels = [0; 4];
        for (to, voxel) in voxels.iter_mut().zip([start - u - v, start - v, start, start - u]) {
            let Node::Leaf(leaf) = self.node(voxel)? else { return None };
            let level = self.tree.leaves[leaf as usize].level;
            if level == self.brick.level && leaf < own {
                return None;
            }
            let inside = (self.brick.corner(voxel) >> i32::from(level)) & (SIDE - 1);
            *to = leaf * VOXELS + inside.dot(I64Vec3::new(1, SIDE, SIDE * SIDE)) as u32;
        }
        Some(voxels)
    }
}

fn crossings(distances: &Distances, leaf: u32) -> Vec<Crossing> {
    let (tree, mut crossings) = (distances.tree, Vec::new());
    if !distances.is_seen(leaf) {
        return crossings;
    }
    let brick = tree.leaves[leaf as usize];
    let surroundings = Surroundings::of(tree, brick);
    let strides = [1, CORNERS, CORNERS * CORNERS];
    let corner = |index: usize| I64Vec3::from_array(strides.map(|stride| (index / stride % CORNERS) as i64));
    let values: [f32; CORNERS.pow(3)] = std::array::from_fn(|index| {
        let corner = corner(index);
        surroundings.leaf(corner).map_or(f32::NAN, |leaf| distances.at(leaf, brick.corner(corner)))
    });
    for (index, &from) in values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
        let start = corner(index);
        for axis in (0..3).filter(|&axis| start[axis] < SIDE) {
            let to = values[index + strides[axis]];
            if to.is_nan() || (from < 0.0) == (to < 0.0) {
                continue;
            }
            let Some(mut voxels) = surroundings.around(leaf, start, axis) else { continue };
            let mut outwards = Vec3A::AXES[axis];
            let point = tree.position(brick.corner(start))
                + outwards * tree.voxel_size(&brick) * (from / (from - to));
            if to < 0.0 {
                voxels.reverse();
                outwards = -outwards;
            }
            if let Some((point, normal)) = distances.plane_near(leaf, point, outwards) {
                crossings.push(Crossing { voxels, point: point.into(), normal: normal.into() });
            }
        }
    }
    crossings.shrink_to_fit();
    crossings
}

pub(super) fn contour(distances: &Distances) -> Patchwork {
    let tree = distances.tree;
    let crossings: Vec<Vec<Crossing>> =
        (0..tree.leaves.len() as u32).into_par_iter().map(|leaf| crossings(distances, leaf)).collect();
    let mut used = vec![0u64; tree.leaves.len()];
    for voxel in crossings.iter().flatten().flat_map(|crossing| crossing.voxels) {
        used[(voxel / VOXELS) as usize] |= 1 << (voxel % VOXELS);
    }
    let (mut vertices, mut firsts) = (Vec::new(), Vec::with_capacity(used.len()));
    for (brick, used) in tree.leaves.iter().zip(&used) {
        firsts.push(vertices.len() as u32);
        let scale = tree.voxel_size(brick);
        vertices.extend((0..i64::from(VOXELS)).filter(|voxel| used >> voxel & 1 == 1).map(|voxel| {
            let corner = brick.corner(I64Vec3::new(voxel % SIDE, voxel / SIDE % SIDE, voxel / SIDE / SIDE));
            Vertex { position: (tree.position(corner) + scale / 2.0).into(), scale }
        }));
    }
    let vertex_of = |voxel: u32| {
        let leaf = (voxel / VOXELS) as usize;
        firsts[leaf] + (used[leaf] & ((1 << (voxel % VOXELS)) - 1)).count_ones()
    };

    // The planes and the sum of their points, both counted from the middle of the voxel.
    let mut planes = vec![(Quadric::default(), glam::Vec3::ZERO); vertices.len()];
    for crossing in crossings.iter().flatten() {
        for vertex in crossing.voxels.map(|voxel| vertex_of(voxel) as usize) {
            let point = Vec3A::from(crossing.point) - vertices[vertex].at();
            planes[vertex].0 += Quadric::of_plane(crossing.normal.into(), point, 1.0);
            planes[vertex].1 += glam::Vec3::from(point);
        }
    }
    vertices.par_iter_mut().zip(planes).for_each(|(vertex, (planes, sum))| {
        let middle = Vec3A::from(sum) / planes.weight;
        let shift = (planes.lowest_near(middle) - middle).clamp_length_max(0.7 * vertex.scale);
        vertex.position = (vertex.at() + middle + shift).into();
    });

    let triangles = crossings.into_par_iter().flatten_iter().flat_map_iter(|crossing| {
        let [a, b, c, d] = crossing.voxels.map(vertex_of);
        let at = |vertex: u32| vertices[vertex as usize].at();
        // The diagonal that lies nearer the surface follows an edge instead of cutting it.
        let misfit = |from: u32, to: u32| {
            let height =
                (at(from).midpoint(at(to)) - Vec3A::from(crossing.point)).dot(crossing.normal.into());
            height.abs() + 0.1 * at(from).distance(at(to))
        };
        let pair = if misfit(a, c) <= misfit(b, d) { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] };
        pair.into_iter().filter(|&[a, b, c]| a != b && b != c && c != a)
    });
    Patchwork { triangles: triangles.collect(), vertices }
}
