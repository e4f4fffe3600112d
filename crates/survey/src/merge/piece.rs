//! From one connected piece of the web to a crack's record.

use std::collections::{BTreeSet, HashMap};

use hairline_crack::Joint;
use hairline_geometry::{SightCone, median};

use super::fuse::{Witness, fitted_positions, fused_width, is_in_a_joint};
use super::jury::Jury;
use super::verdict::Verdict;
use super::web::{Finder, Web};
use super::{Lifted, Place, Site};
use crate::figures::{Figures, Line, WINDOW_MM, WINDOW_PX};
use crate::sighting::{FOLLOWS_A_JOINT, MEETS_A_JOINT};
use crate::{Crack, rounded};

pub(super) struct Evidence<'a> {
    pub site: &'a Site<'a>,
    pub web: &'a Web,
    pub lifted: &'a [Lifted<'a>],
    /// This and the next are by photo.
    pub finders: &'a [Finder<Place>],
    pub cones: &'a [SightCone],
}

/// Nodes that hang together, and the traces that are sightings of them.
#[derive(Default)]
pub(super) struct Piece {
    pub nodes: Vec<usize>,
    pub traces: BTreeSet<usize>,
    /// Whether one of those goes on where it could not be placed.
    pub is_cut_short: bool,
}

pub(super) type Witnesses = HashMap<usize, Vec<Witness>>;

impl Evidence<'_> {
    pub fn crack(&self, piece @ Piece { nodes, traces, .. }: &Piece, jury: &Jury) -> Option<Crack> {
        let (Verdict { chains, reason, disputed_share, ruled_share }, witnesses) =
            (jury.verdict(nodes), &jury.witnesses);
        if chains.is_empty() || traces.is_empty() {
            return None;
        }

        let is_a_joint = reason.as_deref() == Some(FOLLOWS_A_JOINT);
        // Chains that meet must end on the very same point.
        let mut ends = HashMap::new();
        let line = |chain: &Vec<usize>| {
            let spots: Vec<_> =
                chain.iter().map(|node| (&self.web.nodes[*node].spot, &witnesses[node][..])).collect();
            let mut points: Vec<_> = fitted_positions(&spots).iter().map(|point| point * 1e3).collect();
            for end in [0, chain.len() - 1] {
                points[end] = *ends.entry(chain[end]).or_insert(points[end]);
            }
            let width = |node| {
                fused_width(&witnesses[node]).filter(|_| is_a_joint || !is_in_a_joint(&witnesses[node]))
            };
            Line { points, widths: chain.iter().map(width).collect() }
        };
        let lines: Vec<_> = chains.iter().map(line).collect();
        let pixel = 1e3 * median(nodes.iter().map(|&node| self.web.nodes[node].spot.pixel_size))?;
        let in_mm = self.site.relative_uncertainty.is_some();
        let figures = Figures::of(&lines, (WINDOW_PX * pixel).max(if in_mm { WINDOW_MM } else { 0.0 }));

        let mut crack =
            Crack { reason, ..Crack::along(&lines, &figures, pixel, self.site.relative_uncertainty) };
        crack.length_uncertainty_mm = crack
            .length_uncertainty_mm
            .map(|own| rounded(own.hypot(disputed_share.max(ruled_share) * figures.length), 2));
        if disputed_share > 0.1 {
            crack.notes.push("the photos disagree on where it ends".into());
        }
        if ruled_share > 0.1 {
            crack.notes.push("it ends in a faint, straight line, which may be a form line".into());
        }
        if crack.reason.is_none() && jury.meets_a_joint {
            crack.notes.push(MEETS_A_JOINT.into());
        } else if crack.reason.is_none() && jury.cut(nodes).is_some() {
            crack.notes.push("it meets a line that few photos take for a crack, so it may be longer".into());
        }
        crack.note_widths(&figures);
        if self.runs_out_of_sight(&chains, witnesses) {
            crack.notes.push("runs out of the photos, so it may be longer".into());
        }
        if piece.is_cut_short {
            crack
                .notes
                .push("a photo shows it going on where it could not be placed, so it may be longer".into());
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
        let own = traces
            .iter()
            .filter(|trace| crack.reason.is_some() || self.lifted[**trace].trace.joint != Joint::Follows);
        let mut ranked: Vec<_> = own.map(|&trace| (merit(trace), trace)).collect();
        ranked.sort_by(|a, b| b.0.0.cmp(&a.0.0).then(b.0.1.total_cmp(&a.0.1)));
        crack.sightings = ranked.iter().map(|&(_, trace)| self.lifted[trace].seen.sighting.clone()).collect();
        Some(crack)
    }

    /// A photo's spot nearest to a node, if that node or a neighbour is also the nearest to the spot.
    pub fn witness(&self, index: usize, photo: usize) -> Option<Witness> {
        let node = &self.web.nodes[index];
        let (_, (trace, branch, point)) = self.finders[photo].nearest(&node.spot.at)?;
        let spot = self.lifted[trace].spots[branch][point].filter(|spot| spot.is_measurable())?;
        let matched = &self.web.nodes[self.web.matching(&spot, &self.finders[photo])?];
        let slack = 1.2 * node.spacing.max(2.0 * spot.pixel_size / spot.facing);
        let width = self.lifted[trace].seen.lines_px[branch].widths[point].filter(|_| !spot.on_edge);
        let traced = self.lifted[trace].trace;
        let valley = traced.branches[branch].widths[point];
        ((matched.spot.at - node.spot.at).norm() <= slack).then(|| Witness {
            trace,
            spot,
            width: width.map(|width| width.times(1e3 * spot.size_across)),
            blur_px: self.site.photos[photo].eye.blur_px.map_or(1.0, f64::from),
            span_px: valley.map(|valley| valley.span_px.into()),
            is_on_a_joint: valley.is_some_and(|valley| valley.is_on_a_joint),
            follows_a_joint: traced.joint == Joint::Follows,
        })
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
