//! Ways to choose the photos of a surface.

pub(crate) mod cover;
pub(crate) mod holes;
pub(crate) mod orbit;
pub(crate) mod reshoot;
pub(crate) mod sweep;
mod ties;

use rayon::prelude::*;

use crate::Refusal;
use crate::plan::MAX_PHOTOS;
use crate::site::{Planned, Site};
use crate::spots::Spot;

/// A photo of each aim in turn, from the stand-off, where one is possible and shows something.
fn aimed_at(site: &Site, aims: &[Spot]) -> Result<Vec<Planned>, Refusal> {
    if aims.len() > MAX_PHOTOS {
        return Err(Refusal::TooLarge);
    }
    let shots = aims.par_iter().filter_map(|aim| site.best_shot(aim, &[1.0]));
    Ok(shots.map(|shot| site.planned(shot)).filter(|planned| !planned.glimpses.is_empty()).collect())
}

/// Evenly from end to end, no more than `step` apart; only the middle of a span that is shorter than half that.
pub(crate) fn stations([from, to]: [f64; 2], step: f64) -> Vec<f64> {
    if to - from < step / 2.0 {
        return vec![(from + to) / 2.0];
    }
    let gaps = ((to - from) / step).ceil() as usize;
    (0..=gaps).map(|index| from + (to - from) * index as f64 / gaps as f64).collect()
}
