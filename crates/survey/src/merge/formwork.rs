//! Tells the prints of formwork from cracks.

use std::collections::HashSet;

use hairline_geometry::median;
use nalgebra::Vector3;

use super::jury::{FAINT_PX, Jury, STRETCH, Votes};
use super::lift::Spot;
use super::web::Cut;

/// Only a line this narrow is taken for the print of formwork by its shape alone.
pub(super) const FORM_LINE_PX: f64 = 1.0;
/// A line that stays this close to a ruler over this length is formwork or a joint.
const STRAIGHT_PX: f64 = 0.7;
const STRAIGHT_LENGTH_PX: f64 = 70.0;
const GAP_PX: f64 = 30.0;

impl Jury<'_> {
    /// The links at the ends of each joint, and of each faint line that most photos contradict. A slanted photo takes
    /// a form line for a crack, and would join to it whatever crack it meets.
    pub fn false_links(&self, nodes: &[usize]) -> Vec<([usize; 2], Cut)> {
        let is_suspect = |stretch: &[usize]| {
            let (width, votes) = (self.usual_width(stretch).unwrap_or(0.0), self.votes(stretch));
            let is_faint = width < FAINT_PX * self.spot(stretch[0]).size_across;
            votes.are_for_a_joint() || votes.contradict() && (is_faint || self.is_broad_and_pale(stretch))
        };
        let finest_pixel = nodes.iter().map(|&node| self.spot(node).pixel_size).fold(f64::MAX, f64::min);
        let mut links = Vec::new();
        for chain in self.evidence.web.chains(nodes, &HashSet::new()) {
            let suspect: Vec<bool> = chain.chunks(STRETCH).map(is_suspect).collect();
            let mut start = 0;
            for run in suspect.chunk_by(|a, b| a == b) {
                let end = (start + STRETCH * run.len()).min(chain.len());
                let line = &chain[start..end];
                let ends = [start.max(1), end.min(chain.len() - 1)].map(|at| [chain[at - 1], chain[at]]);
                if run[0] && self.is_ruled(line) {
                    links.extend(ends.map(|link| (link, Cut::Ruled)));
                } else if run[0] && self.is_a_gap(line, finest_pixel) {
                    links.extend(ends.map(|link| (link, Cut::Gap)));
                }
                start = end;
            }
        }
        links
    }

    fn is_ruled(&self, line: &[usize]) -> bool {
        let tolerance_px = 2.0 * STRAIGHT_PX * self.spot(line[0]).size_across / self.spot(line[0]).pixel_size;
        self.length_px(line) >= STRAIGHT_LENGTH_PX
            && (self.is_straight(line, tolerance_px) || self.mostly(line, Votes::are_for_a_joint))
    }

    /// A coarse photo bridges a few of its pixels between two cracks, where a fine one has many.
    fn is_a_gap(&self, line: &[usize], finest_pixel: f64) -> bool {
        let [first, middle, last] =
            [0, line.len() / 2, line.len() - 1].map(|at| &self.evidence.web.nodes[line[at]]);
        first.links.len().min(last.links.len()) > 1
            && middle.spot.pixel_size / middle.spot.facing >= 2.0 * finest_pixel
            && (first.spot.at - last.spot.at).norm() >= GAP_PX * finest_pixel
    }

    /// Faint and straight. The shorter or darker it is, the straighter it must be, or the more often missed.
    pub fn is_form_line(&self, chain: &[usize]) -> bool {
        let (length, mostly) = (self.length_px(chain), |test| self.mostly(chain, test));
        if length < STRAIGHT_LENGTH_PX {
            false
        } else if self.is_narrower(chain, FORM_LINE_PX) {
            self.is_straight(chain, STRAIGHT_PX)
                && (length >= 2.0 * STRAIGHT_LENGTH_PX || mostly(Votes::are_split))
                || self.is_roughly_straight(chain) && mostly(Votes::disagree)
        } else {
            self.is_narrower(chain, FAINT_PX)
                && self.is_straight(chain, STRAIGHT_PX / 2.0)
                && mostly(Votes::disagree)
        }
    }

    fn mostly(&self, chain: &[usize], test: fn(&Votes) -> bool) -> bool {
        let stretches = || chain.chunks(STRETCH).step_by(3);
        2 * stretches().filter(|stretch| test(&self.votes(stretch))).count() > stretches().count()
    }

    pub fn cut(&self, nodes: &[usize]) -> Option<Cut> {
        nodes.iter().filter_map(|&node| self.evidence.web.nodes[node].cut).max()
    }

    /// The length of a chain's tips that are faint and ruler-straight. No photo can say whether a crack that runs
    /// into a form line goes on along it.
    pub fn ruled_ends_px(&self, chain: &[usize]) -> f64 {
        let from_tip = |chain: Vec<usize>| {
            let starts = (2..=chain.len() / STRETCH).map(|stretches| &chain[..stretches * STRETCH]);
            let is_ruled = |start: &&[usize]| {
                self.is_narrower(&start[start.len() - 2 * STRETCH..], FAINT_PX)
                    && self.is_straight(start, STRAIGHT_PX / 2.0)
            };
            let length = starts.take_while(is_ruled).last().map_or(0.0, |start| self.length_px(start));
            if length >= STRAIGHT_LENGTH_PX { length } else { 0.0 }
        };
        let both_ways = [chain.to_vec(), chain.iter().rev().copied().collect()];
        let tips = both_ways.into_iter().filter(|chain| self.evidence.web.nodes[chain[0]].links.len() <= 2);
        tips.map(from_tip).sum::<f64>().min(self.length_px(chain))
    }

    pub fn is_roughly_straight(&self, chain: &[usize]) -> bool {
        self.is_straight(chain, 2.0 * STRAIGHT_PX)
    }

    /// Within the surface, so that a line round a column counts, or in the photo, so that a rough mesh does not matter.
    fn is_straight(&self, chain: &[usize], tolerance_px: f64) -> bool {
        let spots: Vec<_> = chain.iter().map(|&node| self.spot(node)).collect();
        let inner = &spots[spots.len() / 10..spots.len() - spots.len() / 10];
        // A straight line on the surface lies in one plane with the surface's normals along it.
        let on_surface = inner.windows(2).map(|pair| pair[0].normal.cross(&(pair[1].at - pair[0].at))).sum();
        let in_photo = inner.iter().map(|spot| spot.sheet_normal).sum();
        // A slant squeezes a crack's bends too.
        let facing = median(inner.iter().map(|spot| spot.facing)).unwrap_or(0.0);
        lie_level(&spots, on_surface, tolerance_px) || lie_level(&spots, in_photo, tolerance_px * facing)
    }
}

/// Whether three quarters of the spots keep to one line, as measured `across` it.
fn lie_level(spots: &[&Spot], across: Vector3<f64>, tolerance_px: f64) -> bool {
    let Some(across) = across.try_normalize(0.0) else { return false };
    let offsets: Vec<_> =
        spots.iter().map(|spot| across.dot(&(spot.at - spots[0].at)) / spot.pixel_size).collect();
    let half = offsets.len() / 2;
    let slope = median((0..half).map(|i| (offsets[i + half] - offsets[i]) / half as f64)).unwrap_or(0.0);
    let level = || offsets.iter().enumerate().map(|(i, offset)| offset - slope * i as f64);
    let middle = median(level()).unwrap_or(0.0);
    4 * level().filter(|offset| (offset - middle).abs() <= tolerance_px).count() >= 3 * offsets.len()
}
