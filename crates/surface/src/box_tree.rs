//! A bounding volume hierarchy that halves its items at every level.

use glam::Vec3A;

const LEAF_ITEMS: usize = 4;

/// The lowest and the highest corner.
type Bounds = [Vec3A; 2];

pub(crate) struct BoxTree {
    /// Node `n` has the children `2n` and `2n + 1`, which share its run of `items`; the root is 1.
    nodes: Vec<Bounds>,
    items: Vec<u32>,
}

/// The smallest box around some points.
fn bounds_of(points: impl Iterator<Item = Vec3A>) -> Bounds {
    points.fold([Vec3A::INFINITY, Vec3A::NEG_INFINITY], |[min, max], at| [min.min(at), max.max(at)])
}

impl BoxTree {
    pub fn new(boxes: Vec<Bounds>) -> BoxTree {
        let mut nodes = vec![[Vec3A::ZERO; 2]; 2 * boxes.len().div_ceil(LEAF_ITEMS).next_power_of_two()];
        let mut items: Vec<(Bounds, u32)> = boxes.into_iter().zip(0..).collect();
        let mut pending = vec![(1, &mut items[..])];
        while let Some((node, run)) = pending.pop() {
            let bounds @ [min, max] = bounds_of(run.iter().flat_map(|(bounds, _)| *bounds));
            nodes[node] = bounds;
            if run.len() > LEAF_ITEMS {
                let (axis, half) = ((max - min).max_position(), run.len() / 2);
                let middle = |([min, max], _): &(Bounds, u32)| min[axis] + max[axis];
                run.select_nth_unstable_by(half, |a, b| middle(a).total_cmp(&middle(b)));
                let (low, high) = run.split_at_mut(half);
                pending.extend([(2 * node, low), (2 * node + 1, high)]);
            }
        }
        BoxTree { nodes, items: items.iter().map(|&(_, item)| item).collect() }
    }

    /// Visits the items that a ray may meet within `reach`, roughly nearest first. `visit` may shorten the reach.
    #[inline]
    pub fn along(
        &self,
        origin: Vec3A,
        direction: Vec3A,
        mut reach: f32,
        mut visit: impl FnMut(usize) -> Option<f32>,
    ) {
        let inverse = direction.recip().clamp(Vec3A::splat(-1e30), Vec3A::splat(1e30));
        let entry = |node: usize| {
            let [low, high] = self.nodes[node].map(|corner| (corner - origin) * inverse);
            let (enters, leaves) = (low.min(high).max_element().max(0.0), low.max(high).min_element());
            if enters <= leaves * (1.0 + 1e-6) { enters } else { f32::INFINITY }
        };
        let (mut stack, mut height) = ([(0.0, 1u32, 0, self.items.len() as u32); 32], 1);
        while height > 0 {
            height -= 1;
            let (enters, node, start, end) = stack[height];
            if enters > reach {
                continue;
            }
            if (end - start) as usize <= LEAF_ITEMS {
                for &item in &self.items[start as usize..end as usize] {
                    reach = visit(item as usize).map_or(reach, |shorter| shorter.min(reach));
                }
                continue;
            }
            let middle = start + (end - start) / 2;
            let [low, high] = [(2 * node, start, middle), (2 * node + 1, middle, end)]
                .map(|(node, start, end)| (entry(node as usize), node, start, end));
            (stack[height], stack[height + 1]) = if low.0 < high.0 { (high, low) } else { (low, high) };
            height += 2;
        }
    }
}
