//! Which parts of a piece are crack, by the photos that show them and those that should have.

use std::collections::{HashMap, HashSet};

use hairline_geometry::median;
use nalgebra::Vector3;

use super::fuse::fused_width;
use super::lift::Spot;
use super::piece::{Evidence, Witnesses};
use crate::Origin;
use crate::eye::Glimpse;

/// A side branch must be this long, plus the crack's width.
const SHORTEST_BRANCH_PX: f64 = 14.0;
/// What is left of a crack after its contradicted ends are gone must be this long.
const SHORTEST_CRACK_PX: f64 = 40.0;
const SHORTEST_LONE_PX: f64 = 120.0;
/// Photos vote on this many nodes at a time.
const STRETCH: usize = 6;
const MOST_OVERRUN_PAIRS: usize = 12;
const MOST_VOTES: usize = 100;
/// A photo could have resolved a width that is this much over its detection limit,
const CLEARLY: f64 = 1.5;
/// if it is within 60° of square-on and this far from its border.
const CLEAR_FACING: f64 = 0.5;
const CLEAR_BORDER_PX: f64 = 30.0;
const FAINT_PX: f64 = 2.0;
/// Only a line this narrow is taken for the print of formwork.
const FORM_LINE_PX: f64 = 1.0;
/// A line that stays this close to a ruler over this length is formwork or a joint.
const STRAIGHT_PX: f64 = 0.7;
const STRAIGHT_LENGTH_PX: f64 = 70.0;

type Chain = Vec<usize>;

pub(super) struct Verdict {
    /// Those that stand.
    pub chains: Vec<Chain>,
    /// Why the crack is unconfirmed.
    pub reason: Option<String>,
    /// How much longer or shorter it would be if the photos that disagree were right.
    pub disputed_share: f64,
}

/// The photos of one stretch.
struct Votes {
    showing: usize,
    /// Those that lack it although they could have resolved its width, or are `better`.
    against: usize,
    /// Those that lack it although they see the place more finely than any that shows it.
    better: usize,
}

impl Votes {
    fn contradict(&self) -> bool {
        self.against >= 2 && self.against > self.showing
    }

    fn disagree(&self) -> bool {
        self.against > 0 && 2 * self.against >= self.showing
    }

    /// A fading tip is expected to show only in the best photos.
    fn contradict_a_tip(&self) -> bool {
        self.better > 0 && self.against >= self.showing
    }
}

pub(super) struct Jury<'a> {
    pub evidence: &'a Evidence<'a>,
    pub witnesses: &'a Witnesses,
    /// The photos that may have the piece in view.
    pub near: Vec<usize>,
}

impl Jury<'_> {
    pub fn verdict(&self, nodes: &[usize]) -> Verdict {
        let whole = self.pruned(nodes, false);
        let doubted =
            |chains, reason: &str| Verdict { chains, reason: Some(reason.into()), disputed_share: 0.0 };
        let located = |node: &&usize| self.spot(**node).on_mesh || self.witnesses[*node].len() > 1;
        if 2 * nodes.iter().filter(located).count() < nodes.len() {
            return doubted(whole, "it lies off the modelled surface, and no second photo confirms it there");
        }
        if self.evidence.site.origin != Origin::Network {
            return Verdict { chains: whole, reason: None, disputed_share: 0.0 };
        }
        let kept = self.pruned(nodes, true);
        let stretches: Vec<_> = kept.iter().flat_map(|chain| chain.chunks(STRETCH)).collect();
        let votes: Vec<_> = stretches
            .iter()
            .step_by(stretches.len() / MOST_VOTES + 1)
            .map(|stretch| self.votes(stretch))
            .collect();
        let share = |test: fn(&Votes) -> bool| {
            votes.iter().filter(|votes| test(votes)).count() as f64 / votes.len().max(1) as f64
        };
        let [kept_px, whole_px] =
            [&kept, &whole].map(|chains| chains.iter().map(|chain| self.length_px(chain)).sum::<f64>());
        if kept_px < SHORTEST_CRACK_PX.min(0.6 * whole_px).max(0.2 * whole_px)
            || share(Votes::contradict) > 0.75
        {
            return doubted(whole, "other photos that could have shown it do not");
        }
        let is_lone = votes.iter().all(|votes| votes.showing <= 1)
            && kept.iter().all(|chain| self.is_narrower(chain, FAINT_PX));
        if is_lone && kept_px < SHORTEST_LONE_PX {
            return doubted(kept, "it is short and faint, and only one photo shows it");
        }
        if kept.iter().all(|chain| self.is_form_line(chain)) {
            return doubted(kept, "it is as straight as a ruler, like a form line or a joint");
        }
        // What was trimmed is in doubt too, unless it is as faint as a form line.
        let standing: HashSet<_> = kept.iter().flatten().collect();
        let trimmed = whole
            .iter()
            .flat_map(|chain| chain.chunks(STRETCH))
            .filter(|stretch| !standing.contains(&stretch[stretch.len() / 2]));
        let doubtful = trimmed.filter(|stretch| !self.is_narrower(stretch, FORM_LINE_PX)).count() as f64
            / stretches.len() as f64;
        let disputed_share = share(Votes::disagree).max(doubtful);
        Verdict { chains: kept, reason: None, disputed_share }
    }

    fn spot(&self, node: usize) -> &Spot {
        &self.evidence.web.nodes[node].spot
    }

    fn length_px(&self, chain: &[usize]) -> f64 {
        chain
            .windows(2)
            .map(|pair| {
                (self.spot(pair[0]).at - self.spot(pair[1]).at).norm() / self.spot(pair[0]).pixel_size
            })
            .sum()
    }

    /// In the model's unit.
    fn usual_width(&self, chain: &[usize]) -> Option<f64> {
        median(
            chain.iter().filter_map(|node| fused_width(&self.witnesses[node])).map(|width| width.value / 1e3),
        )
    }

    /// Without the stubs that merging leaves and, if `strict`, without the ends that other photos contradict.
    fn pruned(&self, nodes: &[usize], strict: bool) -> Vec<Chain> {
        let mut dropped = HashSet::new();
        loop {
            let (chains, before) = (self.evidence.web.chains(nodes, &dropped), dropped.len());
            let mut degrees = HashMap::<usize, usize>::new();
            for end in chains.iter().flat_map(|chain| [chain[0], chain[chain.len() - 1]]) {
                *degrees.entry(end).or_default() += 1;
            }
            let both_ways =
                chains.iter().flat_map(|chain| [chain.clone(), chain.iter().rev().copied().collect()]);
            let mut from_tips: Vec<Chain> = both_ways.filter(|chain| degrees[&chain[0]] == 1).collect();
            // The shortest at a junction goes first, since the next may then be the crack's own end.
            from_tips.sort_by_key(Vec::len);
            let mut tidied = HashSet::new();
            for chain in &from_tips {
                let (&root, free) = chain.split_last().expect("a chain has two ends");
                let width_px = self.usual_width(chain).unwrap_or(0.0) / self.spot(root).pixel_size;
                // Over a corner that the mesh has rounded off, one face's line overshoots.
                let overshoot =
                    free.iter().filter(|&&node| self.spot(node).on_edge || !self.spot(node).on_mesh).count()
                        * 2
                        > free.len();
                let shortest = SHORTEST_BRANCH_PX * if overshoot { 3.0 } else { 1.0 } + width_px;
                let is_stub = self.length_px(chain) < shortest || strict && self.is_form_line(chain);
                if degrees[&root] > 2 && is_stub && tidied.insert(root) {
                    dropped.extend(free);
                } else if strict {
                    dropped.extend(self.contradicted_start(free));
                }
            }
            if dropped.len() == before {
                return chains;
            }
        }
    }

    fn is_narrower(&self, chain: &[usize], px: f64) -> bool {
        self.usual_width(chain).is_none_or(|width| width < px * self.spot(chain[0]).pixel_size)
    }

    /// The longest start of a chain over which the stretches are mostly faint and contradicted, as the last one is.
    /// An open gap that continues a crack stays, however many photos lose it.
    fn contradicted_start<'c>(&self, chain: &'c [usize]) -> &'c [usize] {
        let (mut lead, mut most, mut end) = (0, 0, 0);
        for (index, stretch) in chain.chunks(STRETCH).enumerate() {
            lead += if self.is_narrower(stretch, FAINT_PX) && self.votes(stretch).contradict_a_tip() {
                1
            } else {
                -1
            };
            if lead > most {
                (most, end) = (lead, index * STRETCH + stretch.len());
            } else if lead < most - 6 {
                break;
            }
        }
        // Where a crack ends is for the best photo to say, if the others add only a little.
        let overrun = chain
            .chunks(2)
            .take(MOST_OVERRUN_PAIRS + 1)
            .take_while(|pair| self.votes(pair).better > 0)
            .count();
        &chain[..if overrun <= MOST_OVERRUN_PAIRS { end.max(2 * overrun).min(chain.len()) } else { end }]
    }

    fn votes(&self, stretch: &[usize]) -> Votes {
        let (site, witnesses) =
            (self.evidence.site, || stretch.iter().flat_map(|node| &self.witnesses[node]));
        let mut counts = HashMap::<usize, usize>::new();
        witnesses()
            .for_each(|witness| *counts.entry(self.evidence.lifted[witness.trace].photo).or_default() += 1);
        counts.retain(|_, count| 2 * *count >= stretch.len());
        let finest = witnesses()
            .map(|seen| seen.spot.pixel_size / seen.spot.facing * seen.blur_px)
            .fold(f64::MAX, f64::min);
        let (spot, width) = (self.spot(stretch[stretch.len() / 2]), self.usual_width(stretch).unwrap_or(0.0));
        let mut votes = Votes { showing: counts.len(), against: 0, better: 0 };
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
            let is_better = photo.eye.blur_px.is_some_and(|blur| pixel_size * f64::from(blur) <= finest);
            votes.against += usize::from(resolves || is_better);
            votes.better += usize::from(is_better);
        }
        votes
    }

    /// Faint and straight: exactly so, or roughly and missed by some photos.
    fn is_form_line(&self, chain: &[usize]) -> bool {
        let (stretches, length) = (|| chain.chunks(STRETCH).step_by(3), self.length_px(chain));
        let often_missed =
            || 2 * stretches().filter(|stretch| self.votes(stretch).disagree()).count() > stretches().count();
        length >= STRAIGHT_LENGTH_PX
            && self.is_narrower(chain, FORM_LINE_PX)
            && (length >= 2.0 * STRAIGHT_LENGTH_PX && self.is_straight(chain, STRAIGHT_PX)
                || self.is_straight(chain, 2.0 * STRAIGHT_PX) && often_missed())
    }

    /// Within the surface, so that a line round a column counts.
    fn is_straight(&self, chain: &[usize], tolerance_px: f64) -> bool {
        // A straight line on the surface lies in one plane with the surface's normals along it.
        let spots: Vec<_> = chain.iter().map(|&node| self.spot(node)).collect();
        let sideways = |pair: &[&Spot]| pair[0].normal.cross(&(pair[1].at - pair[0].at));
        let inner = &spots[spots.len() / 10..spots.len() - spots.len() / 10];
        let Some(across) = inner.windows(2).map(sideways).sum::<Vector3<f64>>().try_normalize(0.0) else {
            return false;
        };
        let offsets: Vec<_> =
            spots.iter().map(|spot| across.dot(&(spot.at - spots[0].at)) / spot.pixel_size).collect();
        let half = offsets.len() / 2;
        let slope = median((0..half).map(|i| (offsets[i + half] - offsets[i]) / half as f64)).unwrap_or(0.0);
        let level = || offsets.iter().enumerate().map(|(i, offset)| offset - slope * i as f64);
        let middle = median(level()).unwrap_or(0.0);
        4 * level().filter(|offset| (offset - middle).abs() <= tolerance_px).count() >= 3 * offsets.len()
    }
}
