//! Short gaps: a crack's tip that points at another tip, or into another crack's side.

use std::collections::HashMap;

use hairline_geometry::Groups;

use crate::graph::Graph;
use crate::line::{Point, direction, heading, length, normals};

/// The clear gap between two tips that face each other.
const TIP_GAP_PX: f32 = 24.0;
/// The clear gap between a tip and the side of a crack.
const SIDE_GAP_PX: f32 = 10.0;
const CELL_PX: f32 = 32.0;

struct Place {
    at: Point,
    radius: f32,
    node: usize,
    normal: Point,
    /// Only for a tip: where it points, and the length of its branch.
    tip: Option<(Point, f32)>,
}

/// The gaps to close, between skeleton pixels. None joins a crack to itself.
pub(crate) fn bridges(graph: &Graph) -> Vec<[Point; 2]> {
    let (incident, mut cracks) = (graph.incident(), Groups::new(graph.node_count));
    let mut places = Vec::new();
    for edge in &graph.edges {
        cracks.join(edge.nodes[0], edge.nodes[1]);
        let (last, normals) = (edge.points.len() - 1, normals(&edge.points, 8));
        for i in (0..last).step_by(2).chain([last]) {
            let (end, radius) = (usize::from(i == last), edge.radii[i]);
            let is_tip = (i == 0 || i == last) && incident[edge.nodes[end]].len() == 1;
            let tip = is_tip.then(|| (heading(edge.inwards(end), 12.0 + 3.0 * radius), length(&edge.points)));
            places.push(Place { at: edge.points[i], radius, node: edge.nodes[end], normal: normals[i], tip });
        }
    }
    let cell = |at: Point| ((at.x / CELL_PX) as i32, (at.y / CELL_PX) as i32);
    let mut grid: HashMap<_, Vec<usize>> = HashMap::new();
    places.iter().enumerate().for_each(|(index, place)| grid.entry(cell(place.at)).or_default().push(index));

    let mut candidates = Vec::new();
    for (index, from) in places.iter().enumerate().filter(|(_, place)| place.tip.is_some()) {
        let reach = Point::repeat(TIP_GAP_PX + CELL_PX + 3.0 * from.radius);
        let (low, high) = (cell(from.at - reach), cell(from.at + reach));
        let cells = (low.0..=high.0).flat_map(|x| (low.1..=high.1).map(move |y| (x, y)));
        for &other in cells.filter_map(|cell| grid.get(&cell)).flatten() {
            if cracks.root(from.node) != cracks.root(places[other].node) {
                candidates.extend(cost(from, &places[other]).map(|cost| (cost, index, other)));
            }
        }
    }
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut used, mut bridges) = (vec![false; places.len()], Vec::new());
    for (_, from, to) in candidates {
        let (a, b) = (&places[from], &places[to]);
        if !used[from] && cracks.root(a.node) != cracks.root(b.node) {
            cracks.join(a.node, b.node);
            (used[from], used[to]) = (true, true);
            bridges.push([a.at, b.at]);
        }
    }
    bridges
}

/// Lower for likelier bridges; `None` where the gap is too long or the tip points elsewhere.
fn cost(from: &Place, to: &Place) -> Option<f32> {
    let (heading, length) = from.tip?;
    let (across, gap) = (direction(from.at, to.at), (to.at - from.at).norm() - from.radius - to.radius);
    let aim = heading.dot(&across);
    if let Some((other_heading, other_length)) = to.tip {
        let aim = aim.min(-other_heading.dot(&across));
        // Specks do not reach out further than they are long.
        let limit = (TIP_GAP_PX + from.radius.min(to.radius)).min(4.0 + length.min(other_length));
        if gap <= limit && aim > if gap < 8.0 { 0.3 } else { 0.7 } {
            return Some(gap * (2.0 - aim));
        }
    }
    let parallel = heading.dot(&to.normal).abs() < 0.3;
    // A speck points nowhere in particular.
    (gap <= SIDE_GAP_PX && length >= 5.0 && aim > 0.8 && !parallel).then_some(TIP_GAP_PX + gap * (2.0 - aim))
}
