//! Bricks of voxels along the surface, each as fine as the finest photo of its place.

use glam::{I64Vec3, Vec3A};
use hairline_geometry::median;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::DepthMap;
use crate::depth_map::Surfel;

/// Voxels along a brick's side.
pub(super) const SIDE: i64 = 4;
/// The level of the typical sample. Voxels double from each level to the next.
const TYPICAL_LEVEL: u8 = 10;
const TOP_LEVEL: u8 = 20;
/// A voxel's size in cells of a depth map, give or take a factor of √2.
const CELLS_PER_VOXEL: f32 = 0.9;

/// A cube of [`SIDE`] voxels a side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Brick {
    pub level: u8,
    place: [i32; 3],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Node {
    /// Index into [`Octree::leaves`].
    Leaf(u32),
    Split,
}

/// Places are counted in voxels of level zero.
pub(super) struct Octree {
    unit: f32,
    nodes: FxHashMap<Brick, Node>,
    /// Depth first, so that neighbours in the list lie close together.
    pub leaves: Vec<Brick>,
}

impl Brick {
    pub fn containing(place: I64Vec3, level: u8) -> Brick {
        Brick { level, place: (place >> (i32::from(level) + 2)).as_ivec3().to_array() }
    }

    /// The lowest corner of a voxel, counted from the brick's own.
    pub fn corner(&self, voxel: I64Vec3) -> I64Vec3 {
        (I64Vec3::from_array(self.place.map(i64::from)) * SIDE + voxel) << i32::from(self.level)
    }

    fn parent(&self) -> Brick {
        Brick { level: self.level + 1, place: self.place.map(|part| part >> 1) }
    }

    fn children(self) -> [Brick; 8] {
        std::array::from_fn(|child| Brick {
            level: self.level - 1,
            place: [0, 1, 2].map(|axis| 2 * self.place[axis] + (child as i32 >> axis & 1)),
        })
    }
}

/// The mean spacing of a surfel's neighbours on the surface.
fn spacing(surfel: &Surfel) -> f32 {
    surfel.size / surfel.facing.sqrt()
}

impl Octree {
    /// `None` without samples. Voxels grow until there are at most `max_leaves`.
    pub fn around(maps: &[DepthMap], max_leaves: usize) -> Option<Octree> {
        let spacings = maps
            .iter()
            .flat_map(|map| map.surfels().step_by(97).map(|(_, surfel)| f64::from(spacing(&surfel))));
        let mut unit = CELLS_PER_VOXEL * median(spacings)? as f32 / (1 << TYPICAL_LEVEL) as f32;
        let mut cells_per_voxel = CELLS_PER_VOXEL;
        loop {
            let touched = |map| touched_bricks(map, unit, cells_per_voxel);
            let larger_first =
                |a: FxHashSet<Brick>, b: FxHashSet<Brick>| if a.len() > b.len() { (a, b) } else { (b, a) };
            let marked = maps.par_iter().map(touched).reduce(FxHashSet::default, |a, b| {
                let (mut larger, smaller) = larger_first(a, b);
                larger.extend(smaller);
                larger
            });
            let tree = Octree::of(&marked, unit);
            if tree.leaves.len() <= max_leaves {
                return Some(tree);
            }
            let growth = 1.1 * (tree.leaves.len() as f32 / max_leaves as f32).sqrt();
            (unit, cells_per_voxel) = (unit * growth, cells_per_voxel * growth);
        }
    }

    fn of(marked: &FxHashSet<Brick>, unit: f32) -> Octree {
        let (mut nodes, mut roots) = (FxHashMap::default(), Vec::new());
        for &(mut brick) in marked {
            while brick.level < TOP_LEVEL && nodes.insert(brick.parent(), Node::Split).is_none() {
                brick = brick.parent();
            }
            if brick.level == TOP_LEVEL {
                roots.push(brick);
            }
        }
        roots.sort();
        roots.dedup();
        // Inside a marked brick the surface may be anywhere, so all of it is kept.
        let (mut stack, mut leaves): (Vec<_>, _) =
            (roots.into_iter().map(|root| (root, false)).collect(), Vec::new());
        while let Some((brick, inside_marked)) = stack.pop() {
            let is_wanted = inside_marked || marked.contains(&brick);
            if nodes.get(&brick) == Some(&Node::Split) {
                stack.extend(brick.children().map(|child| (child, is_wanted)));
            } else if is_wanted {
                nodes.insert(brick, Node::Leaf(leaves.len() as u32));
                leaves.push(brick);
            }
        }
        Octree { unit, nodes, leaves }
    }

    /// The node of `level` at a place, or the coarser leaf that holds it.
    pub fn find(&self, place: I64Vec3, level: u8) -> Option<Node> {
        let (found, node) = (level..=TOP_LEVEL)
            .find_map(|level| Some((level, *self.nodes.get(&Brick::containing(place, level))?)))?;
        (found == level || node != Node::Split).then_some(node)
    }

    /// The leaf at a place inside a split node of `level`.
    pub fn find_below(&self, place: I64Vec3, level: u8) -> Option<u32> {
        match self.nodes.get(&Brick::containing(place, level - 1))? {
            Node::Leaf(leaf) => Some(*leaf),
            Node::Split => self.find_below(place, level - 1),
        }
    }

    pub fn position(&self, place: I64Vec3) -> Vec3A {
        place.as_vec3a() * self.unit
    }

    pub fn voxel_size(&self, brick: &Brick) -> f32 {
        self.unit * (1 << brick.level) as f32
    }
}

/// The bricks within a voxel of each sample, at that sample's level.
fn touched_bricks(map: &DepthMap, unit: f32, cells_per_voxel: f32) -> FxHashSet<Brick> {
    let (mut bricks, mut last) = (FxHashSet::default(), None);
    for (_, surfel) in map.surfels() {
        let voxels = std::f32::consts::SQRT_2 * cells_per_voxel * spacing(&surfel) / unit;
        let level = ((voxels as u32).max(1).ilog2() as u8).min(TOP_LEVEL);
        let place = (surfel.position / unit).as_i64vec3();
        let ends @ [low, high] =
            [-1i64, 1].map(|side| Brick::containing(place + (side << level), level).place);
        if last.replace((level, ends)) != Some((level, ends)) {
            for z in low[2]..=high[2] {
                for y in low[1]..=high[1] {
                    bricks.extend((low[0]..=high[0]).map(|x| Brick { level, place: [x, y, z] }));
                }
            }
        }
    }
    bricks
}
