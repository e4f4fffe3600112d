//! From one connected piece of the web to a crack's record, with the verdict of the photos that missed it.

use std::collections::{BTreeSet, HashMap, HashSet};

use hairline_geometry::median;
use nalgebra::Point3;

use super::fuse::{Witness, fitted_positions, fused_width};
use super::web::{Finder, Web};
use super::{Lifted, Place, Site};
use crate::figures::{Figures, Line, Measured, WINDOW_MM, WINDOW_PX};
use crate::{Branch, Crack, Origin, rounded};

/// A side branch must be this long, in pixels plus widths of the crack.
const SHORTEST_BRANCH_PX: f64 = 14.0;
/// A photo contradicts a crack only where that is this much wider than its detection limit,
const CLEARLY: f64 = 1.5;
/// within 60° of square-on, and this far from its border.
const CLEAR_FACING: f64 = 0.5;
const CLEAR_BORDER_PX: f64 = 30.0;
const VOTES_PER_CHAIN: usize = 10;

pub(super) struct Evidence<'a> {
    pub site: &'a Site<'a>,
    pub web: &'a Web,
    pub lifted: &'a [Lifted<'a>],
    pub finders: &'a [Finder<Place>],
}

type Witnesses = HashMap<usize, Vec<Witness>>;

/// The mean numbers of photos that show a stretch, and that should have and do not.
#[derive(Clone, Copy)]
struct Votes {
    seen: f64,
    missed: f64,
}

impl Votes {
    fn contradict(self) -> bool {
        self.missed >= 1.8 && self.missed > 1.8 * self.seen
    }
}

impl Evidence<'_> {
    pub fn crack(&self, nodes: &[usize], traces: &BTreeSet<usize>) -> Option<Crack> {
        let photos: BTreeSet<_> = traces.iter().map(|&trace| self.lifted[trace].photo).collect();
        let witnesses: Witnesses = nodes
            .iter()
            .map(|&node| (node, photos.iter().filter_map(|&photo| self.witness(node, photo)).collect()))
            .collect();
        let chains = self.pruned_chains(nodes, &witnesses);
        if chains.is_empty() || traces.is_empty() {
            return None;
        }

        // Chains that meet must end on the very same point.
        let mut ends = HashMap::new();
        let line = |chain: &Vec<usize>| {
            let spots: Vec<_> =
                chain.iter().map(|node| (&self.web.nodes[*node].spot, &witnesses[node][..])).collect();
            let mut points: Vec<_> = fitted_positions(&spots).iter().map(|point| point * 1e3).collect();
            for end in [0, chain.len() - 1] {
                points[end] = *ends.entry(chain[end]).or_insert(points[end]);
            }
            Line { points, widths: chain.iter().map(|node| fused_width(&witnesses[node])).collect() }
        };
        let lines: Vec<_> = chains.iter().map(line).collect();
        let pixel = 1e3 * median(nodes.iter().map(|&node| self.web.nodes[node].spot.pixel_size))?;
        let in_mm = self.site.relative_uncertainty.is_some();
        let figures = Figures::of(&lines, (WINDOW_PX * pixel).max(if in_mm { WINDOW_MM } else { 0.0 }));

        let metres = |point: &Point3<f64>| point.coords.map(|value| rounded(value / 1e3, 6)).into();
        let branch = |line: &Line| Branch {
            points: line.points.iter().map(metres).collect(),
            widths_mm: line
                .widths
                .iter()
                .map(|width| width.filter(|_| in_mm).map(|width| rounded(width.value, 4)))
                .collect(),
        };
        let axis = if figures.axis.z < 0.0 { -figures.axis } else { figures.axis };
        let mut crack = Crack {
            reason: self.doubt(&chains, &witnesses),
            branches: lines.iter().map(branch).collect(),
            centroid: Some(metres(&figures.centroid)),
            direction: Some(axis.map(|value| rounded(value, 4)).into()),
            widest_at: figures.widest.map(|widest| metres(&lines[widest.line].points[widest.point])),
            ..Crack::default()
        };
        if let Some(uncertainty) = self.site.relative_uncertainty {
            crack.set_figures(&figures, pixel, uncertainty);
        }
        crack.note_widths(&figures);
        if self.runs_out_of_sight(&chains, &witnesses) {
            crack.notes.push("runs out of the photos, so it may be longer".into());
        }

        // The best photo shows the widest place, and as much as possible as finely as possible.
        let widest = figures.widest.map_or(&[][..], |widest| &witnesses[&chains[widest.line][widest.point]]);
        let merit = |trace: usize| {
            let each = &self.lifted[trace];
            (
                widest.iter().any(|witness| witness.trace == trace),
                each.seen.figures_px.length / each.coarseness(),
            )
        };
        let mut ranked: Vec<_> = traces.iter().map(|&trace| (merit(trace), trace)).collect();
        ranked.sort_by(|a, b| b.0.0.cmp(&a.0.0).then(b.0.1.total_cmp(&a.0.1)));
        crack.sightings = ranked.iter().map(|&(_, trace)| self.lifted[trace].seen.sighting.clone()).collect();
        Some(crack)
    }

    /// A photo's spot nearest to a node, if that node or a neighbour is also the nearest to the spot.
    fn witness(&self, index: usize, photo: usize) -> Option<Witness> {
        let node = &self.web.nodes[index];
        let (_, (trace, branch, point)) = self.finders[photo].nearest(&node.spot.at)?;
        let spot = self.lifted[trace].spots[branch][point].filter(|spot| spot.is_measurable())?;
        let matched = &self.web.nodes[self.web.matching(&spot, &self.finders[photo])?];
        let slack = 1.2 * node.spacing.max(2.0 * spot.pixel_size / spot.facing);
        let width = self.lifted[trace].seen.lines_px[branch].widths[point].filter(|_| !spot.on_edge);
        ((matched.spot.at - node.spot.at).norm() <= slack).then(|| Witness {
            trace,
            spot,
            width: width.map(|width| width.times(1e3 * spot.size_across)),
            blur_px: self.site.photos[photo].eye.blur_px.map_or(1.0, f64::from),
        })
    }

    /// Without the stubs that merging leaves, and without side branches that the other photos contradict.
    fn pruned_chains(&self, nodes: &[usize], witnesses: &Witnesses) -> Vec<Vec<usize>> {
        let mut dropped = HashSet::new();
        loop {
            let chains = self.web.chains(nodes, &dropped);
            let mut degrees = HashMap::<usize, usize>::new();
            chains
                .iter()
                .flat_map(|chain| [chain[0], chain[chain.len() - 1]])
                .for_each(|end| *degrees.entry(end).or_default() += 1);
            let mut stubs = Vec::new();
            for chain in &chains {
                let ends = [chain[0], chain[chain.len() - 1]];
                let Some(junction) = (0..2)
                    .find(|&end| degrees[&ends[end]] > 2 && degrees[&ends[1 - end]] == 1)
                    .map(|end| ends[end])
                else {
                    continue;
                };
                let spot = |node: usize| &self.web.nodes[node].spot;
                let length: f64 =
                    chain.windows(2).map(|pair| (spot(pair[0]).at - spot(pair[1]).at).norm()).sum();
                let shortest = SHORTEST_BRANCH_PX * spot(junction).pixel_size
                    + self.usual_width(chain, witnesses).unwrap_or(0.0);
                if length < shortest || self.votes(std::slice::from_ref(chain), witnesses).contradict() {
                    stubs.push((length, junction, chain));
                }
            }
            if stubs.is_empty() {
                return chains;
            }
            // The shortest goes first, since the next may then be the crack's own end.
            stubs.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut tidied = HashSet::new();
            for (_, junction, chain) in stubs.into_iter().filter(|stub| tidied.insert(stub.1)) {
                dropped.extend(chain.iter().filter(|&&node| node != junction));
            }
        }
    }

    /// In the model's unit.
    fn usual_width(&self, chain: &[usize], witnesses: &Witnesses) -> Option<f64> {
        median(
            chain
                .iter()
                .filter_map(|node| fused_width(&witnesses[node]))
                .map(|width: Measured| width.value / 1e3),
        )
    }

    fn votes(&self, chains: &[Vec<usize>], witnesses: &Witnesses) -> Votes {
        let (mut seen, mut missed, mut total) = (0.0, 0.0, 0.0);
        for chain in chains {
            let step = chain.len().div_ceil(VOTES_PER_CHAIN);
            for stretch in chain.chunks(step) {
                let (spot, width) =
                    (&self.web.nodes[stretch[stretch.len() / 2]].spot, self.usual_width(stretch, witnesses));
                let showing: HashSet<_> = stretch
                    .iter()
                    .flat_map(|node| &witnesses[node])
                    .map(|witness| self.lifted[witness.trace].photo)
                    .collect();
                let should_show = |photo: &usize| {
                    let eye = &self.site.photos[*photo].eye;
                    let (Some(limit_px), Some(width)) = (eye.detection_limit_px, width) else { return false };
                    eye.glimpse(&spot.at, &spot.normal, self.site.surface).is_some_and(|glimpse| {
                        glimpse.facing >= CLEAR_FACING
                            && glimpse.border_px >= CLEAR_BORDER_PX
                            && width >= CLEARLY * limit_px * glimpse.pixel_size
                    })
                };
                let misses = (0..self.site.photos.len())
                    .filter(|photo| !showing.contains(photo))
                    .filter(should_show)
                    .count();
                let weight = stretch.len() as f64;
                (seen, missed, total) =
                    (seen + weight * showing.len() as f64, missed + weight * misses as f64, total + weight);
            }
        }
        Votes { seen: seen / total, missed: missed / total }
    }

    fn doubt(&self, chains: &[Vec<usize>], witnesses: &Witnesses) -> Option<String> {
        let nodes = || chains.iter().flatten();
        let located =
            nodes().filter(|&node| self.web.nodes[*node].spot.on_mesh || witnesses[node].len() > 1).count();
        if 2 * located < nodes().count() {
            return Some("it lies off the modelled surface, and no second photo confirms it there".into());
        }
        let votes = self.votes(chains, witnesses);
        (self.site.origin == Origin::Network && votes.contradict())
            .then(|| format!("{:.0} photos that could have shown it do not", votes.missed))
    }

    /// Whether some tip lies at the border of every photo that shows it.
    fn runs_out_of_sight(&self, chains: &[Vec<usize>], witnesses: &Witnesses) -> bool {
        let at_border = |witness: &Witness| {
            let glimpse = self.site.photos[self.lifted[witness.trace].photo].eye.glimpse(
                &witness.spot.at,
                &witness.spot.normal,
                self.site.surface,
            );
            glimpse.is_none_or(|glimpse| glimpse.border_px < 6.0)
        };
        let tips = chains
            .iter()
            .flat_map(|chain| [chain[0], chain[chain.len() - 1]])
            .filter(|&end| self.web.nodes[end].links.len() == 1);
        tips.map(|tip| &witnesses[&tip]).any(|seen| !seen.is_empty() && seen.iter().all(at_border))
    }
}
