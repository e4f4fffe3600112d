//! Which parts of a piece are crack, by the photos that show them and those that should have.

use std::collections::{HashMap, HashSet};

use hairline_geometry::median;

use super::formwork::FORM_LINE_PX;
use super::jury::{CLEAR_FACING, FAINT_PX, Jury, STRETCH, Votes};
use super::web::Cut;
use crate::Origin;
use crate::sighting::FOLLOWS_A_JOINT;

/// A side branch must be this long, plus the crack's width.
const SHORTEST_BRANCH_PX: f64 = 14.0;
/// What is left of a crack after its contradicted ends are gone must be this long.
const SHORTEST_CRACK_PX: f64 = 40.0;
/// A shorter crack needs more photos on its side.
const SHORT_PX: f64 = 120.0;
/// However many pixels it has, in a photo that happens to pass very close.
const SHORT_M: f64 = 0.05;
/// The trace of a line this narrow wobbles, so that a form line does not look ruled.
const BARELY_PX: f64 = 0.5;
/// Length over width.
const LEAST_SLENDERNESS: f64 = 4.0;
const MOST_OVERRUN_PAIRS: usize = 12;
const MOST_VOTES: usize = 100;

type Chain = Vec<usize>;

#[derive(Default)]
pub(super) struct Verdict {
    /// Those that stand.
    pub chains: Vec<Chain>,
    /// Why the crack is unconfirmed.
    pub reason: Option<String>,
    /// How much longer or shorter it would be if the photos that disagree were right.
    pub disputed_share: f64,
    /// How much of it is at its ends, and looks like a form line.
    pub ruled_share: f64,
}

impl Jury<'_> {
    pub fn verdict(&self, nodes: &[usize]) -> Verdict {
        let whole = self.pruned(nodes, false);
        let doubted =
            |chains, reason: &str| Verdict { chains, reason: Some(reason.into()), ..Verdict::default() };
        let located = |node: &&usize| self.spot(**node).on_mesh || self.witnesses[*node].len() > 1;
        if 2 * nodes.iter().filter(located).count() < nodes.len() {
            return doubted(whole, "it lies off the modelled surface, and no second photo confirms it there");
        }
        if self.evidence.site.origin != Origin::Network {
            return Verdict { chains: whole, ..Verdict::default() };
        }
        if self.is_a_joint {
            return doubted(whole, FOLLOWS_A_JOINT);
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
        let is_narrower = |px| kept.iter().all(|chain| self.is_narrower(chain, px));
        if kept_px < SHORTEST_CRACK_PX.min(0.6 * whole_px).max(0.2 * whole_px)
            || share(Votes::contradict) > if kept_px < SHORT_PX { 0.5 } else { 0.75 }
            || share(Votes::outnumber) > 0.5 && (kept_px < SHORT_PX || is_narrower(FORM_LINE_PX))
        {
            return doubted(whole, "other photos that could have shown it do not");
        }
        let widths =
            kept.iter().filter_map(|chain| Some(self.usual_width(chain)? / self.spot(chain[0]).pixel_size));
        if widths.reduce(f64::min).is_some_and(|width_px| kept_px < LEAST_SLENDERNESS * width_px) {
            return doubted(kept, "it is hardly longer than it is wide, like a hole");
        }
        if kept_px < SHORTEST_CRACK_PX && votes.iter().all(|votes| votes.showing <= 2) {
            return doubted(kept, "it is very short, and few photos show it");
        }
        if votes.iter().all(|votes| votes.showing <= 1)
            && let Some(reason) = self.doubt_of_one_photo(nodes, kept_px)
        {
            return doubted(kept, reason);
        }
        let is_disputed = share(|votes| votes.disagree() || votes.are_split()) > 1.0 / 3.0;
        if is_disputed && self.is_broad_and_pale(&kept.concat()) {
            return doubted(
                kept,
                "it is broad and pale, like a streak of stain, and other photos do not show it",
            );
        }
        let ruled_share = kept.iter().map(|chain| self.ruled_ends_px(chain)).sum::<f64>() / kept_px;
        let is_remnant = (self.cut(nodes) == Some(Cut::Ruled) || self.meets_a_joint) && is_narrower(FAINT_PX);
        if share(Votes::are_for_a_joint) > 0.5
            || is_disputed && ruled_share > 0.5
            || kept
                .iter()
                .all(|chain| self.is_form_line(chain) || is_remnant && self.is_roughly_straight(chain))
        {
            return doubted(kept, FOLLOWS_A_JOINT);
        }
        if is_remnant && kept_px < SHORT_PX
            || is_narrower(BARELY_PX)
                && (is_remnant || kept.iter().all(|chain| self.is_roughly_straight(chain)))
        {
            return doubted(kept, "it is faint, and follows or meets what looks like a form line");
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
        Verdict { chains: kept, reason: None, disputed_share, ruled_share }
    }

    fn doubt_of_one_photo(&self, nodes: &[usize], length_px: f64) -> Option<&'static str> {
        let witnesses = || nodes.iter().flat_map(|node| &self.witnesses[node]);
        let traced_px = witnesses().map(|seen| self.evidence.lifted[seen.trace].seen.figures_px.length);
        let length = length_px * median(nodes.iter().map(|&node| self.spot(node).pixel_size))?;
        if length_px < SHORT_PX || self.evidence.site.relative_uncertainty.is_some() && length < SHORT_M {
            Some("it is short, and only one photo shows it")
        } else if median(witnesses().map(|seen| seen.spot.facing))? < CLEAR_FACING {
            Some("only one photo shows it, and at a slant")
        } else if 2.0 * length_px < median(traced_px)? {
            Some("it is a stray part of a longer line in one photo")
        } else {
            None
        }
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

    /// The longest start of a chain over which the stretches are mostly faint or pale, and contradicted, as the last one is.
    /// An open gap that continues a crack stays, however many photos lose it.
    fn contradicted_start<'c>(&self, chain: &'c [usize]) -> &'c [usize] {
        let (mut lead, mut most, mut end) = (0, 0, 0);
        for (index, stretch) in chain.chunks(STRETCH).enumerate() {
            let votes = self.votes(stretch);
            let is_lost = votes.contradict_a_tip()
                && (self.is_narrower(stretch, FAINT_PX) || self.is_broad_and_pale(stretch));
            lead += if is_lost || votes.are_for_a_joint() { 1 } else { -1 };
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
}
