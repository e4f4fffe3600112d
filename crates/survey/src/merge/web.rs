//! The cracks of a model as one graph of points, to which each trace adds only what is new.

use std::collections::HashMap;

use hairline_crack::Trace;
use hairline_geometry::Groups;
use nalgebra::Point3;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::lift::Spot;

/// Two photos may put one crack this many pixels apart.
const REACH_PX: f64 = 10.0;
/// A point is another crack if its own photo has a point this much nearer to the candidate.
const RIVAL_PX: f64 = 2.0;
/// A shorter stretch that matches nothing is a disagreement about the same crack.
const SHORTEST_NEW_PX: f64 = 10.0;
const SIDE_BY_SIDE_PX: f64 = 3.0;
const LEAP_PX: f64 = 40.0;
/// The tips of two pieces that come this close are one crack, as at a corner.
const TIP_GAP_PX: f64 = 14.0;

/// Finds the nearest of some points.
pub(super) struct Finder<T>(RTree<GeomWithData<[f64; 3], T>>);

impl<T: Copy> Finder<T> {
    pub fn new(points: impl IntoIterator<Item = (Point3<f64>, T)>) -> Finder<T> {
        Finder(RTree::bulk_load(
            points.into_iter().map(|(at, data)| GeomWithData::new(at.into(), data)).collect(),
        ))
    }

    pub fn nearest(&self, at: &Point3<f64>) -> Option<(f64, T)> {
        let found = self.0.nearest_neighbor(&(*at).into())?;
        Some(((at - Point3::from(*found.geom())).norm(), found.data))
    }
}

pub(super) struct Node {
    /// As the photo that first showed this stretch has it.
    pub spot: Spot,
    /// The distance to its neighbours.
    pub spacing: f64,
    pub links: Vec<usize>,
    /// What it has lost a link to.
    pub cut: Option<Cut>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cut {
    Gap,
    /// A joint or a form line.
    Ruled,
}

pub(super) struct Web {
    pub nodes: Vec<Node>,
    finder: Finder<usize>,
    pieces: Groups,
}

impl Web {
    pub fn new() -> Web {
        Web { nodes: Vec::new(), finder: Finder::new([]), pieces: Groups::new(0) }
    }

    /// The node that a spot shows. `own` holds all the spots of its photo.
    pub fn matching<T: Copy>(&self, spot: &Spot, own: &Finder<T>) -> Option<usize> {
        let (distance, index) = self.finder.nearest(&spot.at)?;
        let node = &self.nodes[index];
        let pixel = spot.pixel_size.max(node.spot.pixel_size);
        let rival = || own.nearest(&node.spot.at).map_or(0.0, |(distance, _)| distance);
        let near = distance <= REACH_PX * pixel / spot.facing.max(0.3) + node.spacing;
        (near && distance <= rival() + (RIVAL_PX * pixel).max(0.75 * node.spacing)).then_some(index)
    }

    /// Adds the stretches of a trace that no earlier one showed, and joins what it shows to be connected.
    pub fn add<T: Copy>(&mut self, trace: &Trace, spots: &[Vec<Option<Spot>>], own: &Finder<T>) {
        let first_new = self.nodes.len();
        let mut junctions = HashMap::new();
        for (branch, spots) in trace.branches.iter().zip(spots) {
            let usable = spots
                .iter()
                .enumerate()
                .filter_map(|(index, spot)| Some((index, spot.filter(Spot::is_measurable)?)));
            let points: Vec<_> =
                usable.map(|(index, spot)| (branch.points[index], spot, self.matching(&spot, own))).collect();
            let apart_px = |a: [f32; 2], b: [f32; 2]| f64::from((a[0] - b[0]).hypot(a[1] - b[1]));
            // A line that crosses an outline jumps to another surface.
            let unbroken = points.chunk_by(|a, b| {
                let pixels = apart_px(a.0, b.0);
                pixels <= 40.0 && (a.1.at - b.1.at).norm() <= (4.0 * pixels + 4.0) * a.1.pixel_size
            });
            for line in unbroken {
                let mut last: Option<(usize, bool)> = None;
                for stretch in line.chunk_by(|a, b| a.2.is_some() == b.2.is_some()) {
                    let length_px: f64 = stretch.windows(2).map(|pair| apart_px(pair[0].0, pair[1].0)).sum();
                    let whole_branch = stretch.len() == branch.points.len();
                    if stretch[0].2.is_none() && length_px < SHORTEST_NEW_PX && !whole_branch {
                        continue;
                    }
                    for &(pixel, spot, matched) in stretch {
                        let is_end =
                            pixel == branch.points[0] || pixel == branch.points[branch.points.len() - 1];
                        let shared = junctions.get(&pixel.map(f32::to_bits)).copied().filter(|_| is_end);
                        let spacing =
                            length_px / (stretch.len() - 1).max(1) as f64 * spot.pixel_size / spot.facing;
                        let node = matched.or(shared).unwrap_or_else(|| self.push(spot, spacing));
                        if is_end {
                            self.join(*junctions.entry(pixel.map(f32::to_bits)).or_insert(node), node);
                        }
                        match last {
                            Some((before, is_new)) if is_new || matched.is_none() => self.link(before, node),
                            Some((before, _)) => self.join(before, node),
                            None => {}
                        }
                        last = Some((node, matched.is_none()));
                    }
                }
            }
        }
        for index in first_new..self.nodes.len() {
            self.finder.0.insert(GeomWithData::new(self.nodes[index].spot.at.into(), index));
        }
    }

    fn push(&mut self, spot: Spot, spacing: f64) -> usize {
        self.nodes.push(Node { spot, spacing, links: Vec::new(), cut: None });
        self.pieces.push()
    }

    fn link(&mut self, a: usize, b: usize) {
        if a != b && !self.nodes[a].links.contains(&b) {
            self.nodes[a].links.push(b);
            self.nodes[b].links.push(a);
            self.pieces.join(a, b);
        }
    }

    /// Links two nodes unless some way leads from one to the other already.
    ///
    /// A coarse photo's line may hop between two cracks that lie side by side, which does not connect them. Nor does
    /// its leap from one crack's tip to another's side, over a gap that a slant has shrunk.
    fn join(&mut self, a: usize, b: usize) {
        let step = self.nodes[b].spot.at - self.nodes[a].spot.at;
        let is_sideways = |node: usize| {
            let spot = &self.nodes[node].spot;
            let along = spot.normal.cross(&spot.sheet_normal).normalize();
            let aside = spot.normal.cross(&along).dot(&step).abs();
            aside > (SIDE_BY_SIDE_PX * spot.pixel_size).max(0.7 * along.dot(&step).abs())
        };
        let is_leap =
            step.norm() > LEAP_PX * self.nodes[a].spot.pixel_size.max(self.nodes[b].spot.pixel_size);
        let sideways = [a, b].into_iter().filter(|&node| is_sideways(node)).count();
        if sideways < if is_leap { 1 } else { 2 } && self.pieces.root(a) != self.pieces.root(b) {
            self.link(a, b);
        }
    }

    /// Joins tips that meet although no photo shows them together. `seen_apart` knows better.
    pub fn join_tips(&mut self, seen_apart: impl Fn(usize, usize) -> bool) {
        let tips = (0..self.nodes.len()).filter(|&index| self.nodes[index].links.len() == 1);
        let tips = Finder::new(tips.map(|index| (self.nodes[index].spot.at, index)));
        for tip in tips.0.iter() {
            let node = &self.nodes[tip.data];
            let reach = TIP_GAP_PX * node.spot.pixel_size + node.spacing;
            for other in tips.0.locate_within_distance(*tip.geom(), reach * reach) {
                if !seen_apart(tip.data, other.data) {
                    self.join(tip.data, other.data);
                }
            }
        }
    }

    /// Removes links. Nothing may be added after this.
    pub fn cut(&mut self, links: &[([usize; 2], Cut)]) {
        for (from, to, cut) in links.iter().flat_map(|&([a, b], cut)| [(a, b, cut), (b, a, cut)]) {
            let node = &mut self.nodes[from];
            node.links.retain(|&other| other != to);
            node.cut = node.cut.max(Some(cut));
        }
    }

    /// The piece of each node, as the lowest node in it.
    pub fn pieces(&self) -> Vec<usize> {
        let mut pieces = Groups::new(self.nodes.len());
        for (index, node) in self.nodes.iter().enumerate() {
            node.links.iter().for_each(|&other| pieces.join(index, other));
        }
        (0..self.nodes.len()).map(|index| pieces.root(index)).collect()
    }

    /// The chains of a piece's nodes from one tip or junction to the next, without the nodes in `dropped`.
    pub fn chains(&self, piece: &[usize], dropped: &std::collections::HashSet<usize>) -> Vec<Vec<usize>> {
        let links =
            |index: usize| self.nodes[index].links.iter().copied().filter(|next| !dropped.contains(next));
        let kept = || piece.iter().copied().filter(|index| !dropped.contains(index));
        let (mut walked, mut chains) = (std::collections::HashSet::new(), Vec::new());
        // Whatever the ends do not reach is a ring.
        for start in kept().filter(|&index| links(index).count() != 2).chain(kept()) {
            for first in links(start) {
                let mut chain = vec![start];
                let mut next = Some(first);
                while let Some(here) = next {
                    let before = chain[chain.len() - 1];
                    if !walked.insert((before.min(here), before.max(here))) {
                        break;
                    }
                    chain.push(here);
                    next = links(here).find(|&next| next != before).filter(|_| links(here).count() == 2);
                }
                chains.extend((chain.len() > 1).then_some(chain));
            }
        }
        chains
    }
}
