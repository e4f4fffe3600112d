//! Completes open cracks. The network drops stretches that happen to be straight and smooth, but a band
//! as black as a crack's floor that leaves it and soon ends is part of it. Joints and shadows run on.

use std::collections::HashSet;

use hairline_photo::Grey;
use rayon::prelude::*;

use crate::mask::{Mask, Run};
use crate::{median, quantile};

/// An open crack's floor is darker than this share of the surface.
const BLACK: f32 = 0.33;
/// What only a reduced pass finds must be blacker still.
const PITCH_BLACK: f32 = 0.2;
/// A band is no paler than this share of the way from the floor to the surface; holes and joints mostly are.
const BAND_LEVEL: f32 = 0.17;
/// The longest band that is added, in pixels plus widths of the crack.
const REACH_PX: f32 = 250.0;
const REACH_WIDTHS: f32 = 6.0;
const SPECK_PX: usize = 150;

/// Grows the parts of `mask` that touch `likely`.
pub(crate) fn grown(mask: &Mask, likely: &Mask, grey: &Grey) -> Mask {
    let cracks = mask.touching(likely).components(true);
    // Specks cannot grow, so they must not stop a band either.
    let large =
        mask.parts_where(|runs| runs.iter().map(|run| run.columns().len()).sum::<usize>() >= SPECK_PX);
    let added: Vec<Run> =
        cracks.into_par_iter().flat_map_iter(|runs| bands(&mask.with_runs(runs), &large, grey)).collect();
    mask.union(&mask.with_runs(added))
}

/// The grey levels in and around one connected mask.
pub(crate) struct Contrast {
    floor: f32,
    surface: f32,
    width: f32,
}

impl Contrast {
    pub fn of(crack: &Mask, grey: &Grey) -> Contrast {
        let level = |mask: &Mask, share| {
            let sample = mask.pixels().step_by(mask.area() / 2000 + 1).map(|pixel| f32::from(grey[pixel]));
            quantile(&mut sample.collect::<Vec<_>>(), share).unwrap_or(0.0)
        };
        let width = 2.0 * crack.area() as f32 / (crack.dilated(1.5).area() - crack.area()).max(1) as f32;
        Contrast {
            floor: level(crack, 0.25),
            surface: level(&crack.dilated(6.0 + 0.5 * width.min(80.0)), 0.85),
            width,
        }
    }

    pub fn is_black(&self) -> bool {
        self.floor < BLACK * self.surface
    }
}

/// The dark pixels of a coarse mask that `fine` mostly lacks, if they are far blacker than shadows are.
pub(crate) fn black_floor(coarse: &Mask, fine: &Mask, grey: &Grey) -> Vec<Run> {
    let Contrast { floor, surface, .. } = Contrast::of(coarse, grey);
    if floor >= PITCH_BLACK * surface {
        return Vec::new();
    }
    let dark = |&pixel: &(usize, usize)| f32::from(grey[pixel]) < floor + BAND_LEVEL * (surface - floor);
    let dark = coarse.with_pixels(coarse.pixels().filter(dark));
    let known = dark.pixels().filter(|&pixel| fine.contains(pixel)).count();
    if 2 * known < dark.area() { dark.runs } else { Vec::new() }
}

fn bands(crack: &Mask, all: &Mask, grey: &Grey) -> Vec<Run> {
    let contrast = Contrast::of(crack, grey);
    // A hairline is blurred grey, so whatever is as dark as it is need not be crack.
    if !contrast.is_black() || contrast.width < 3.0 {
        return Vec::new();
    }
    let (Contrast { floor, surface, width }, near) = (contrast, crack.dilated(1.5));
    let dark = |pixel: (usize, usize)| f32::from(grey[pixel]) < floor + BAND_LEVEL * (surface - floor);
    let reach = REACH_PX + REACH_WIDTHS * width;
    let (mut endless, mut seen, mut added) = (HashSet::new(), HashSet::new(), Vec::new());
    for start in crack.dilated(2.5).pixels().filter(|&pixel| dark(pixel) && !near.contains(pixel)) {
        if !seen.insert(start) {
            continue;
        }
        let (mut band, mut next, mut ends) = (vec![start], 0, true);
        while ends && let Some(&(x, y)) = band.get(next) {
            next += 1;
            let inside = x > 0 && y > 0 && x + 1 < grey.width && y + 1 < grey.height;
            ends = inside && (x.abs_diff(start.0) as f32).hypot(y.abs_diff(start.1) as f32) < reach;
            ends &= (band.len() as f32) < reach * (2.0 * width + 4.0);
            for pixel in [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)] {
                if ends && dark(pixel) && !near.contains(pixel) {
                    ends = !endless.contains(&pixel);
                    // The band stops where it reaches another piece of the mask.
                    if seen.insert(pixel) && !all.contains(pixel) {
                        band.push(pixel);
                    }
                }
            }
        }
        if !ends {
            endless.extend(band);
        } else if band.len() >= 30 {
            let band = crack.with_pixels(band);
            // What a large disk fits into is a hole or a spall.
            let rim = band.dilated(4.0).without(&band.dilated(2.0));
            let rim =
                median(rim.pixels().filter(|&pixel| !near.contains(pixel)).map(|pixel| grey[pixel].into()));
            // A band with a dark rim is merely the darkest part of one.
            if rim > Some(floor + 0.45 * (surface - floor)) && band.opened(1.5 * width + 4.0).area() == 0 {
                added.extend(crack.with_pixels(band.dilated(2.0).pixels().filter(|&pixel| dark(pixel))).runs);
            }
        }
    }
    added
}
