//! How the photos vote on each stretch of a piece: those that show it, and those that should have.

use std::collections::{BTreeSet, HashMap};

use hairline_crack::Joint;
use hairline_geometry::{Ball, median};

use super::fuse::{Witness, fused_width};
use super::lift::Spot;
use super::piece::{Evidence, Piece, Witnesses};
use crate::eye::Glimpse;

/// Photos vote on this many nodes at a time.
pub(super) const STRETCH: usize = 6;
/// A photo could have resolved a width that is this much over its detection limit,
const CLEARLY: f64 = 1.5;
/// if it is within 60° of square-on and this far from its border.
pub(super) const CLEAR_FACING: f64 = 0.5;
const CLEAR_BORDER_PX: f64 = 30.0;
/// A photo whose blur on the surface is at most this much larger than another's is as good a witness.
const AS_GOOD: f64 = 1.3;
pub(super) const FAINT_PX: f64 = 2.0;

/// The photos of one stretch.
pub(super) struct Votes {
    pub showing: usize,
    /// Those that lack it although they could have resolved its width, or are `better`.
    against: usize,
    /// Those that lack it although they see the place more finely than any that shows it.
    pub better: usize,
    /// Those that lack it although they are as good as the best that shows it.
    peers: usize,
    /// Those that show it as a part of a joint or a form line. They lack it too.
    ruled: usize,
}

impl Votes {
    pub fn are_for_a_joint(&self) -> bool {
        self.ruled > 0 && 2 * self.ruled >= self.showing
    }

    pub fn contradict(&self) -> bool {
        self.against >= 2 && self.against > self.showing
    }

    pub fn disagree(&self) -> bool {
        self.against > 0 && 2 * self.against >= self.showing
    }

    pub fn are_split(&self) -> bool {
        self.peers > 0 && 4 * self.peers >= self.showing
    }

    /// For a line so faint that no photo was bound to resolve it.
    pub fn outnumber(&self) -> bool {
        self.peers >= 2 && self.peers > self.showing
    }

    /// A fading tip is expected to show only in the best photos.
    pub fn contradict_a_tip(&self) -> bool {
        self.better > 0 && self.against >= self.showing
    }
}

pub(super) struct Jury<'a> {
    pub evidence: &'a Evidence<'a>,
    pub witnesses: Witnesses,
    /// Whether many of its traces end at a joint or a form line.
    pub meets_a_joint: bool,
    /// Whether all of them lie on one.
    pub is_a_joint: bool,
    /// The photos that may have the piece in view.
    near: Vec<usize>,
}

impl<'a> Jury<'a> {
    pub fn new(evidence: &'a Evidence<'a>, piece: &Piece) -> Jury<'a> {
        let photos: BTreeSet<_> = piece.traces.iter().map(|&trace| evidence.lifted[trace].photo).collect();
        let seen = |&node: &usize| {
            (node, photos.iter().filter_map(|&photo| evidence.witness(node, photo)).collect())
        };
        let ball = Ball::around(piece.nodes.iter().map(|&node| evidence.web.nodes[node].spot.at));
        let near = (0..evidence.cones.len()).filter(|&photo| evidence.cones[photo].may_see(&ball)).collect();
        let joints = || piece.traces.iter().map(|&trace| evidence.lifted[trace].trace.joint);
        Jury {
            evidence,
            witnesses: piece.nodes.iter().map(seen).collect(),
            meets_a_joint: 4 * joints().filter(|&joint| joint == Joint::Meets).count() > piece.traces.len(),
            is_a_joint: joints().all(|joint| joint == Joint::Follows),
            near,
        }
    }

    pub fn spot(&self, node: usize) -> &Spot {
        &self.evidence.web.nodes[node].spot
    }

    pub fn length_px(&self, chain: &[usize]) -> f64 {
        chain
            .windows(2)
            .map(|pair| {
                (self.spot(pair[0]).at - self.spot(pair[1]).at).norm() / self.spot(pair[0]).pixel_size
            })
            .sum()
    }

    /// In the model's unit.
    pub fn usual_width(&self, chain: &[usize]) -> Option<f64> {
        median(
            chain.iter().filter_map(|node| fused_width(&self.witnesses[node])).map(|width| width.value / 1e3),
        )
    }

    pub fn is_narrower(&self, chain: &[usize], px: f64) -> bool {
        self.usual_width(chain).is_none_or(|width| width < px * self.spot(chain[0]).pixel_size)
    }

    /// In each place's best photo, the valley is mostly far broader than its darkness and the photo's blur explain.
    pub fn is_broad_and_pale(&self, nodes: &[usize]) -> bool {
        let excess = |node: &usize| {
            let best = self.witnesses[node].iter().max_by(|a, b| a.weight().total_cmp(&b.weight()))?;
            let width_px = best.width?.value / 1e3 / best.spot.size_across;
            Some(best.span_px? - (2.0 * width_px).max(width_px + 3.0 * best.blur_px.max(1.0)))
        };
        median(nodes.iter().filter_map(excess)).is_some_and(|excess_px| excess_px > 0.0)
    }

    pub fn votes(&self, stretch: &[usize]) -> Votes {
        let (site, witnesses) =
            (self.evidence.site, || stretch.iter().flat_map(|node| &self.witnesses[node]));
        let blur = |seen: &Witness| seen.spot.pixel_size / seen.spot.facing * seen.blur_px;
        let finest = witnesses().filter(|seen| !seen.follows_a_joint).map(blur).fold(f64::MAX, f64::min);
        let photos = |test: &dyn Fn(&Witness) -> bool| {
            let mut counts = HashMap::<usize, usize>::new();
            for witness in witnesses().filter(|witness| test(witness)) {
                *counts.entry(self.evidence.lifted[witness.trace].photo).or_default() += 1;
            }
            counts.retain(|_, count| 2 * *count >= stretch.len());
            counts
        };
        let counts = photos(&|seen| !seen.follows_a_joint);
        // A coarse photo cannot tell a joint from a crack beside it.
        let ruled = photos(&|seen| seen.follows_a_joint && blur(seen) / AS_GOOD <= finest).len();
        let (spot, width) = (self.spot(stretch[stretch.len() / 2]), self.usual_width(stretch).unwrap_or(0.0));
        let mut votes = Votes { showing: counts.len(), against: 0, better: 0, peers: 0, ruled };
        for photo in
            self.near.iter().filter(|photo| !counts.contains_key(photo)).map(|&photo| &site.photos[photo])
        {
            let clear =
                |glimpse: &Glimpse| glimpse.facing >= CLEAR_FACING && glimpse.border_px >= CLEAR_BORDER_PX;
            let Some(Glimpse { pixel_size, .. }) =
                photo.eye.glimpse(&spot.at, &spot.normal, site.surface).filter(clear)
            else {
                continue;
            };
            let resolves =
                photo.eye.detection_limit_px.is_some_and(|limit| width >= CLEARLY * limit * pixel_size);
            let blur = photo.eye.blur_px.map_or(f64::INFINITY, |blur| pixel_size * f64::from(blur));
            let is_better = blur <= finest;
            votes.against += usize::from(resolves || is_better);
            votes.peers += usize::from(blur / AS_GOOD <= finest);
            votes.better += usize::from(is_better);
        }
        votes
    }
}
