//! How sharp and how well exposed a photo is, and how rough the surface that it shows.

use serde::{Deserialize, Serialize};

use crate::Grey;

const TILE: usize = 96;
const MOST_TILES_ACROSS: usize = 7;
/// The long difference spans this many steps either way; the short one, one.
const LONG: usize = 5;
/// Tiles whose strongest features span fewer grey levels say nothing about sharpness.
const LEAST_CONTRAST: f32 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quality {
    /// The Gaussian σ of the sharpest features, in the most blurred direction. `None` for a blank photo.
    pub blur_px: Option<f32>,
    /// The usual difference between pixels four apart, as a share of the brightness.
    pub roughness: f32,
    /// The median, out of 255.
    pub brightness: u8,
    /// The share of pixels that are pure white.
    pub clipped: f32,
}

impl Quality {
    pub fn of(grey: &Grey) -> Quality {
        let mut histogram = [0usize; 256];
        let step = (grey.pixels.len() / 100_000) | 1;
        grey.pixels.iter().step_by(step).for_each(|&value| histogram[usize::from(value)] += 1);
        let count: usize = histogram.iter().sum();
        let starts = |side: usize| {
            let tiles = (side / TILE).clamp(1, MOST_TILES_ACROSS);
            (0..tiles).map(move |i| (2 * i + 1) * side.saturating_sub(TILE) / (2 * tiles))
        };
        let corners = starts(grey.height).flat_map(|top| starts(grey.width).map(move |left| (left, top)));
        let tiles: Vec<_> =
            corners.map(|(x, y)| grey.crop(x, y, TILE.min(grey.width), TILE.min(grey.height))).collect();
        let blur = |way| quantile(tiles.iter().filter_map(|tile| blur_along(tile, way)).collect(), 0.25);
        Quality {
            blur_px: [(1, 0), (0, 1), (1, 1), (1, -1)].into_iter().filter_map(blur).reduce(f32::max),
            roughness: quantile(tiles.iter().map(roughness).collect(), 0.5).unwrap_or(0.0),
            brightness: rank(&histogram, count / 2) as u8,
            clipped: histogram[253..].iter().sum::<usize>() as f32 / count as f32,
        }
    }
}

fn quantile(mut values: Vec<f32>, share: f32) -> Option<f32> {
    values.sort_by(f32::total_cmp);
    values.get((values.len() as f32 * share) as usize).copied()
}

/// The value with `below` counts under it.
fn rank(histogram: &[usize], below: usize) -> usize {
    let mut seen = 0;
    let reached = histogram.iter().position(|count| {
        seen += count;
        seen > below
    });
    reached.unwrap_or(0)
}

fn roughness(tile: &Grey) -> f32 {
    const APART: usize = 4;
    let differences =
        |a: &[u8], b: &[u8]| a.iter().zip(b).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>();
    let rows = (APART..tile.height).map(|y| {
        let row = tile.row(y);
        differences(row, tile.row(y - APART)) + differences(row, row.get(APART..).unwrap_or_default())
    });
    let brightness: u32 = tile.pixels.iter().map(|&value| u32::from(value)).sum();
    rows.sum::<u32>() as f32 / (2 * brightness).max(1) as f32
}

/// A blurred feature's short difference is a small part of its long one, whatever its contrast.
fn blur_along(tile: &Grey, (dx, dy): (isize, isize)) -> Option<f32> {
    let (step, across) = (dy * tile.width as isize + dx, (dx * tile.width as isize - dy).unsigned_abs());
    let (step, margin) = (step.unsigned_abs(), LONG + 1);
    // Summing three pixels along the feature lowers the noise.
    let shifted = |by: usize| tile.pixels.get(by..).unwrap_or_default().iter().map(|&value| u16::from(value));
    let sums: Vec<_> =
        shifted(0).zip(shifted(across)).zip(shifted(2 * across)).map(|((a, b), c)| a + b + c).collect();
    let strongest = |reach: usize| {
        let mut histogram = [0usize; 766];
        for y in (margin..tile.height.saturating_sub(margin)).step_by(2) {
            for x in margin..tile.width.saturating_sub(margin) {
                let at = y * tile.width + x - across;
                histogram[usize::from(sums[at + reach * step].abs_diff(sums[at - reach * step]))] += 1;
            }
        }
        let count: usize = histogram.iter().sum();
        rank(&histogram, count - count.div_ceil(400 / reach)) as f32 / 3.0
    };
    let (short, long) = (strongest(1), strongest(LONG));
    // For a step blurred by σ the ratio is erf(1 / σ√2) / erf(5 / σ√2), which this inverts within 10 %.
    let sigma = 0.8 * (long / short.max(0.1)).min(LONG as f32);
    (long >= LEAST_CONTRAST)
        .then(|| (sigma * sigma - 0.35).max(0.0).sqrt() * (dx as f32).hypot(dy as f32).sqrt())
}
