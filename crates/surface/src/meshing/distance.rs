//! The signed distance to the surface that the depth maps show; positive outside.

use glam::{I64Vec3, Vec3A};
use hairline_geometry::map_with_near_cones;

use super::octree::{Brick, Octree, SIDE};
use crate::DepthMap;
use crate::depth_map::Surfel;
use crate::pinhole::double;

/// A brick listens to this many maps.
const MAX_MAPS: usize = 6;
/// How far from a sample, in voxels, its plane tells the distance.
const REACH_VOXELS: f32 = 2.3;

pub(super) struct Distances<'a> {
    pub tree: &'a Octree,
    maps: &'a [DepthMap],
    /// For each leaf, indices into `maps`; the rest of the array lies past their end.
    chosen: Vec<[u32; MAX_MAPS]>,
}

impl<'a> Distances<'a> {
    pub fn new(tree: &'a Octree, maps: &'a [DepthMap]) -> Distances<'a> {
        let cones = Vec::from_iter(maps.iter().map(|map| map.camera.cone()));
        let corners = |leaf: usize| {
            [0, SIDE].map(|end| double(tree.position(tree.leaves[leaf].corner(I64Vec3::splat(end)))))
        };
        let choose = |leaf: usize, near: &[usize]| best_maps(tree, &tree.leaves[leaf], maps, near);
        Distances { tree, maps, chosen: map_with_near_cones(tree.leaves.len(), &cones, corners, choose) }
    }

    pub fn is_seen(&self, leaf: u32) -> bool {
        self.chosen[leaf as usize][0] != u32::MAX
    }

    #[inline(always)]
    fn surfels(&self, leaf: u32, point: Vec3A) -> impl Iterator<Item = Surfel> {
        let maps = self.chosen[leaf as usize].iter().map_while(|&map| self.maps.get(map as usize));
        maps.filter_map(move |map| Some(map.towards(point)?.1))
    }

    /// At a place in a leaf; NaN where nothing was seen. It depends on the place alone, so that
    /// neighbouring bricks agree and the mesh has no cracks.
    pub fn at(&self, leaf: u32, place: I64Vec3) -> f32 {
        let (point, voxel) =
            (self.tree.position(place), self.tree.voxel_size(&self.tree.leaves[leaf as usize]));
        let (mut sum, mut total) = (0.0, 0.0);
        for surfel in self.surfels(leaf, point) {
            let (height, reach) = (surfel.height_of(point), REACH_VOXELS * voxel.max(surfel.size));
            // What lies behind a surface is a guess, and the more so the deeper it is.
            let trust = if height > reach { 0.3 } else { (1.0 + height / reach).clamp(0.0, 1.0) };
            let weight = surfel.weight() * trust * trust;
            (sum, total) = (sum + weight * height.min(reach), total + weight);
        }
        sum / total
    }

    /// The point and normal of the surface next to a point, if a map saw one there that faces `outwards`.
    pub fn plane_near(&self, leaf: u32, point: Vec3A, outwards: Vec3A) -> Option<(Vec3A, Vec3A)> {
        let voxel = self.tree.voxel_size(&self.tree.leaves[leaf as usize]);
        let (mut near, mut count) = ([None; MAX_MAPS], 0);
        for surfel in self.surfels(leaf, point) {
            let off = surfel.height_of(point).abs() / (voxel.max(surfel.size) + surfel.sigma);
            if off < 1.0 && surfel.normal.dot(outwards) > -0.5 {
                near[count] = Some((surfel.weight() * (1.0 - off * off).powi(2), surfel));
                count += 1;
            }
        }
        let near = near.iter().flatten();
        let (_, best) = near.clone().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let (mut normal, mut height, mut total) = (Vec3A::ZERO, 0.0, 0.0);
        // Mixing the two faces of an edge would round it.
        for (weight, surfel) in near.filter(|(_, surfel)| surfel.normal.dot(best.normal) > 0.75) {
            normal += surfel.normal * *weight;
            height += surfel.height_of(point) * weight;
            total += weight;
        }
        let normal = (normal / total).try_normalize()?;
        Some((point - normal * (height / total), normal))
    }
}

/// The maps that show a surface in or next to a brick most precisely.
fn best_maps(tree: &Octree, brick: &Brick, maps: &[DepthMap], candidates: &[usize]) -> [u32; MAX_MAPS] {
    const PROBES: [[i64; 3]; 5] = [[2, 2, 2], [0, 0, 0], [4, 4, 0], [4, 0, 4], [0, 4, 4]];
    let probes = PROBES.map(|probe| tree.position(brick.corner(probe.into())));
    let reach = (SIDE as f32 + REACH_VOXELS) * tree.voxel_size(brick);
    let mut best = [(0.0, u32::MAX); MAX_MAPS];
    for &map in candidates {
        let merit = |&probe: &Vec3A| {
            let (_, surfel) = maps[map].towards(probe)?;
            (surfel.height_of(probes[0]).abs() < reach).then(|| surfel.weight())
        };
        let mut entry = (probes.iter().filter_map(merit).sum::<f32>(), map as u32);
        for place in &mut best {
            if entry.0 > place.0 {
                std::mem::swap(&mut entry, place);
            }
        }
    }
    best.map(|(_, map)| map)
}
