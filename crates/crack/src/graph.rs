//! The skeleton as a graph of branches, without its burrs.

use std::collections::{HashMap, HashSet};

use hairline_geometry::Groups;

use crate::canvas::{Canvas, Radii};
use crate::line::{Point, length, pixel_centre};

/// A side branch must reach this far out of its trunk, or as far as the trunk's radius.
const SHORTEST_BRANCH_PX: f32 = 10.0;

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub nodes: [usize; 2],
    pub points: Vec<Point>,
    /// Of the mask, at each point.
    pub radii: Vec<f32>,
}

impl Edge {
    fn reverse(&mut self) {
        self.nodes.reverse();
        self.points.reverse();
        self.radii.reverse();
    }

    pub fn end_radius(&self, end: usize) -> f32 {
        self.radii[end * (self.radii.len() - 1)]
    }

    /// The points, starting at the given end.
    pub fn inwards(&self, end: usize) -> impl Iterator<Item = &Point> {
        let last = self.points.len() - 1;
        (0..=last).map(move |i| &self.points[if end == 0 { i } else { last - i }])
    }
}

pub(crate) struct Graph {
    pub edges: Vec<Edge>,
    pub node_count: usize,
}

impl Graph {
    pub fn new(skeleton: &Canvas, radii: &Radii) -> Graph {
        let mut graph = follow_lines(skeleton, radii);
        while graph.merge_close_junctions() | graph.drop_small_loops() | graph.join_through()
            || graph.drop_burrs()
        {}
        graph
    }

    /// For each node, the edges that end there, with which of their ends.
    pub fn incident(&self) -> Vec<Vec<(usize, usize)>> {
        let mut incident = vec![Vec::new(); self.node_count];
        for (index, edge) in self.edges.iter().enumerate() {
            (0..2).for_each(|end| incident[edge.nodes[end]].push((index, end)));
        }
        incident
    }

    fn remove(&mut self, doomed: &[bool]) -> bool {
        let mut doomed_in_turn = doomed.iter();
        self.edges.retain(|_| doomed_in_turn.next() != Some(&true));
        doomed.contains(&true)
    }

    /// Thinning makes two junctions of one crossing.
    fn merge_close_junctions(&mut self) -> bool {
        let (incident, mut groups) = (self.incident(), Groups::new(self.node_count));
        let mut doomed = vec![false; self.edges.len()];
        for (edge, doomed) in self.edges.iter().zip(&mut doomed) {
            let between_junctions = edge.nodes.iter().all(|&node| incident[node].len() > 2);
            *doomed =
                between_junctions && length(&edge.points) <= 1.0 + edge.end_radius(0).min(edge.end_radius(1));
            if *doomed {
                groups.join(edge.nodes[0], edge.nodes[1]);
            }
        }
        self.edges.iter_mut().for_each(|edge| edge.nodes = edge.nodes.map(|node| groups.root(node)));
        self.remove(&doomed)
    }

    /// Of two short ways around a pore or a pebble, one is enough.
    fn drop_small_loops(&mut self) -> bool {
        let mut order: Vec<_> = self.edges.iter().map(|edge| length(&edge.points)).enumerate().collect();
        order.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (mut linked, mut doomed) = (HashSet::new(), vec![false; self.edges.len()]);
        for (index, length) in order {
            let edge = &self.edges[index];
            let [a, b] = edge.nodes;
            let short = length < 2.0 * SHORTEST_BRANCH_PX + 4.0 * edge.end_radius(0);
            doomed[index] = (!linked.insert((a.min(b), a.max(b))) || a == b) && short;
        }
        self.remove(&doomed)
    }

    fn drop_burrs(&mut self) -> bool {
        let (incident, mut doomed) = (self.incident(), vec![false; self.edges.len()]);
        for ends in incident.iter().filter(|ends| ends.len() > 2) {
            let burr = |&(index, end): &(usize, usize)| {
                let edge = &self.edges[index];
                let reach = length(&edge.points) + edge.end_radius(1 - end) - edge.end_radius(end);
                let free = incident[edge.nodes[1 - end]].len() == 1;
                (free && reach < SHORTEST_BRANCH_PX.max(edge.end_radius(end))).then_some((reach, index))
            };
            let mut burrs: Vec<_> = ends.iter().filter_map(burr).collect();
            burrs.sort_by(|a, b| a.0.total_cmp(&b.0));
            // Where a line ends in a fork, the longer prong is its end, unless both are mere corners.
            let corners = burrs.len() + 1 == ends.len()
                && burrs.iter().all(|&(reach, _)| reach < 0.7 * self.edges[ends[0].0].end_radius(ends[0].1));
            let spare = if corners { burrs.len() } else { ends.len() - 2 };
            burrs.iter().take(spare).for_each(|&(_, index)| doomed[index] = true);
        }
        self.remove(&doomed)
    }

    /// Joins edges wherever exactly two meet.
    fn join_through(&mut self) -> bool {
        let (mut incident, mut doomed) = (self.incident(), vec![false; self.edges.len()]);
        for first in 0..self.edges.len() {
            for _ in 0..2 * usize::from(!doomed[first]) {
                while let [(a, _), (b, _)] = incident[self.edges[first].nodes[1]][..]
                    && a != b
                {
                    let (node, second) = (self.edges[first].nodes[1], a + b - first);
                    let mut next = self.edges[second].clone();
                    if next.nodes[0] != node {
                        next.reverse();
                    }
                    incident[next.nodes[1]]
                        .iter_mut()
                        .filter(|end| end.0 == second)
                        .for_each(|end| end.0 = first);
                    doomed[second] = true;
                    let edge = &mut self.edges[first];
                    edge.nodes[1] = next.nodes[1];
                    edge.points.extend(&next.points[1..]);
                    edge.radii.extend(&next.radii[1..]);
                }
                self.edges[first].reverse();
            }
        }
        self.remove(&doomed)
    }
}

/// A diagonal neighbour counts only if no side neighbour leads to it, or every corner would be a loop.
fn links(skeleton: &Canvas, cell: usize) -> impl Iterator<Item = usize> {
    let around = skeleton.around(cell);
    let set = around.map(|next| skeleton.is_set(next));
    (0..8)
        .filter(move |&i| set[i] && (i % 2 == 0 || !(set[i - 1] || set[(i + 1) % 8])))
        .map(move |i| around[i])
}

fn follow_lines(skeleton: &Canvas, radii: &Radii) -> Graph {
    let cells = || skeleton.set.iter().map(|&cell| cell as usize);
    let starts: Vec<_> = cells().filter(|&cell| links(skeleton, cell).count() != 2).collect();
    let mut nodes: HashMap<_, _> = starts.iter().copied().zip(0..).collect();
    let (mut edges, mut walked) = (Vec::new(), vec![false; skeleton.set.len()]);
    let rank = |cell: usize| skeleton.set.partition_point(|&other| (other as usize) < cell);
    // Whatever the nodes do not reach is a ring, which may start anywhere.
    for start in starts.iter().copied().chain(cells()) {
        if std::mem::replace(&mut walked[rank(start)], true) {
            continue;
        }
        let count = nodes.len();
        let start_node = *nodes.entry(start).or_insert(count);
        for first in links(skeleton, start) {
            if walked[rank(first)] {
                continue;
            }
            let mut path = vec![start, first];
            while let [.., before, here] = path[..]
                && !nodes.contains_key(&here)
            {
                walked[rank(here)] = true;
                path.extend(links(skeleton, here).find(|&next| next != before));
            }
            edges.push(Edge {
                nodes: [start_node, nodes[&path[path.len() - 1]]],
                points: path.iter().map(|&cell| pixel_centre(skeleton.pixel(cell))).collect(),
                radii: path.iter().map(|&cell| radii.at(cell)).collect(),
            });
        }
    }
    Graph { edges, node_count: nodes.len() }
}

/// Thins a canvas, and gives its graph and the radii that it had.
pub(crate) fn skeleton_graph(canvas: &mut Canvas) -> (Graph, Radii) {
    let radii = canvas.radii();
    canvas.thin();
    (Graph::new(canvas, &radii), radii)
}
