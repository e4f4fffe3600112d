//! From the network's logits to the mask of the cracks.

use hairline_photo::{Grey, Raster};

use crate::follow::followed;
use crate::grow::{Contrast, black_floor, grown};
use crate::mask::{Mask, Run};
use crate::part::parted;

/// A logit in sixteenths.
pub type Logit = i8;

/// The network misses cracks wider than about 35 px, so it also sees the photo at these reductions.
pub const REDUCTIONS: [usize; 2] = [4, 8];

/// Evidence is the sum of a piece's logits. A crack of 25 px has about this much.
const CRACK_EVIDENCE: usize = 130;
const PIECE_EVIDENCE: usize = 2;
/// Pieces this close pool their evidence.
const POOLING_PX: f32 = 24.0;
/// Only cracks with this much are continued on the grey levels.
const CERTAIN_EVIDENCE: usize = 500;
/// Thinner parts of a reduced pass would thicken what the full-size pass finds, and add false cracks.
const BROAD_RADIUS: f32 = 3.2;

#[inline(always)]
pub fn logit(value: f32) -> Logit {
    // Adding 1.5 × 2²³ leaves the rounded value in the low bits, which vectorises where a cast does not.
    ((16.0 * value).clamp(-127.0, 127.0) + 12_582_912.0).to_bits() as i8
}

/// `reduced` holds the logits at each of the [`REDUCTIONS`].
pub fn crack_mask(full: &Raster<Logit>, reduced: &[Raster<Logit>; 2], grey: &Grey) -> Mask {
    let mut mask = parted(&confident(full), grey);
    let mut seeds = mask.parts_where(|runs| evidence(runs, full) >= CERTAIN_EVIDENCE);
    for (logits, factor) in reduced.iter().zip(REDUCTIONS) {
        // A crack this wide shows its black inside, which a band of shadow does not.
        let broad = enlarged(&confident(logits).opened(BROAD_RADIUS), factor, &mask);
        let broad =
            broad.parts_where(|runs| Contrast::of(&mask.with_runs(runs.iter().copied()), grey).is_black());
        (seeds, mask) = (seeds.union(&broad), mask.union(&broad));
    }
    // A smooth, open crack can pass for a joint at full size and still show its bends when reduced.
    let missed = enlarged(&confident(&reduced[0]), REDUCTIONS[0], &mask);
    let floors =
        missed.components(true).into_iter().flat_map(|runs| black_floor(&mask.with_runs(runs), &mask, grey));
    let floors = mask.with_runs(floors);
    (seeds, mask) = (seeds.union(&floors), mask.union(&floors));
    let likely = seeds.union(&pooled(&mask, full, CERTAIN_EVIDENCE));
    followed(&grown(&mask, &likely, grey), &likely, &seeds, grey).without_holes(grey)
}

/// Most false alarms are short and weak, while a real crack's weak pieces lie close to its strong ones.
fn confident(logits: &Raster<Logit>) -> Mask {
    let pieces = Mask::above(logits, 0).parts_where(|runs| evidence(runs, logits) >= PIECE_EVIDENCE);
    pooled(&pieces, logits, CRACK_EVIDENCE)
}

/// The pieces that, with those near them, have the `least` evidence.
fn pooled(pieces: &Mask, logits: &Raster<Logit>, least: usize) -> Mask {
    pieces.touching(&pieces.dilated(POOLING_PX / 2.0).parts_where(|runs| evidence(runs, logits) >= least))
}

fn evidence(runs: &[Run], logits: &Raster<Logit>) -> usize {
    runs.iter().flat_map(|run| run.of(logits)).map(|&logit| logit.max(0) as usize).sum::<usize>() / 16
}

fn enlarged(small: &Mask, factor: usize, like: &Mask) -> Mask {
    like.with_runs(small.runs.iter().flat_map(|run| {
        let rows = run.y as usize * factor..((run.y as usize + 1) * factor).min(like.height);
        rows.map(|y| Run::new(y, run.start as usize * factor..(run.end as usize * factor).min(like.width)))
    }))
}
