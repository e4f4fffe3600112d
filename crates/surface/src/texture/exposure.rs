//! Evens out the photos' exposure and colour: first photo by photo, then along each seam.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3A};
use hairline_photo::{Raster, Rgb};
use rustc_hash::FxHashMap;

use super::charts::Chart;

/// The side of the squares, in texels, on which a seam's correction is spread.
const STEP: usize = 8;
/// The most that a seam's two sides are moved towards each other, in the logarithm of their colours.
const MAX_CORRECTION: f32 = 0.35;

/// The logarithm of a colour, so that gains add.
pub(super) fn logarithm(colour: [u8; 3]) -> Vec3A {
    Vec3A::from_array(colour.map(|value| (f32::from(value) + 4.0).ln()))
}

/// The logarithm of each view's gain. `shared` lists two views and what they show of one place.
pub(super) fn gains(views: usize, shared: impl Iterator<Item = [(u32, [u8; 3]); 2]>) -> Vec<Vec3A> {
    let is_exposed = |colour: &[u8; 3]| colour.iter().all(|value| (8..250).contains(value));
    let mut differences: BTreeMap<[u32; 2], Vec<Vec3A>> = BTreeMap::new();
    for mut pair in shared.filter(|pair| pair.iter().all(|(_, colour)| is_exposed(colour))) {
        pair.sort();
        differences
            .entry([pair[0].0, pair[1].0])
            .or_default()
            .push(logarithm(pair[0].1) - logarithm(pair[1].1));
    }
    let mut links = vec![Vec::new(); views];
    for ([first, second], mut differences) in differences {
        let middle = differences.len() / 2;
        let median = Vec3A::from_array(
            [0, 1, 2]
                .map(|at| differences.select_nth_unstable_by(middle, |a, b| a[at].total_cmp(&b[at])).1[at]),
        );
        let weight = (differences.len() as f32).sqrt();
        links[first as usize].push((second as usize, -median, weight));
        links[second as usize].push((first as usize, median, weight));
    }
    let mut gains = vec![Vec3A::ZERO; views];
    for _ in 0..300 {
        for (view, links) in links.iter().enumerate().filter(|(_, links)| !links.is_empty()) {
            let sum: Vec3A = links.iter().map(|&(other, step, weight)| (gains[other] + step) * weight).sum();
            // A pull towards no change fixes the level. It also stops the drift along a flight line that
            // comes from the ground looking brighter away from the sun.
            gains[view] = sum / (1.06 * links.iter().map(|link| link.2).sum::<f32>());
        }
    }
    gains
}

/// What a chart shows at one of the mesh's vertices.
pub(super) struct Touch {
    pub vertex: u32,
    /// In texels from the chart's corner.
    pub at: Vec2,
    pub colour: [u8; 3],
}

/// For each chart, the corrections that make it meet the others at the vertices that they share.
pub(super) fn seam_corrections(
    charts: &[Chart],
    touches: &[Vec<Touch>],
    gains: &[Vec3A],
) -> Vec<Vec<(Vec2, Vec3A)>> {
    let evened = |chart: &Chart, touch: &Touch| logarithm(touch.colour) + gains[chart.view as usize];
    let mut means: FxHashMap<u32, (Vec3A, f32)> = FxHashMap::default();
    for (chart, touches) in charts.iter().zip(touches) {
        // A small chart gives way to a large one.
        let weight = (chart.triangles.len() as f32).sqrt();
        for touch in touches {
            let (sum, total) = means.entry(touch.vertex).or_default();
            (*sum, *total) = (*sum + evened(chart, touch) * weight, *total + weight);
        }
    }
    let corrections = |(chart, touches): (&Chart, &Vec<Touch>)| {
        let correction = |touch: &Touch| {
            let (sum, total) = means[&touch.vertex];
            (touch.at, (sum / total - evened(chart, touch)).clamp_length_max(MAX_CORRECTION))
        };
        touches.iter().map(correction).collect()
    };
    charts.iter().zip(touches).map(corrections).collect()
}

/// Applies a gain, and corrections that are interpolated between the places where they are given.
pub(super) fn correct(cutting: &mut Rgb, gain: Vec3A, corrections: &[(Vec2, Vec3A)]) {
    let mut given = Raster::filled(cutting.width / STEP + 2, cutting.height / STEP + 2, (Vec3A::ZERO, 0.0));
    for &(at, correction) in corrections {
        let node = (at / STEP as f32).round().as_uvec2();
        let node = ((node.x as usize).min(given.width - 1), (node.y as usize).min(given.height - 1));
        given[node] = (given[node].0 + correction, given[node].1 + 1.0);
    }
    let factors = spread(&given, 4).map(|correction| (gain + correction).exp());
    for y in 0..cutting.height {
        let down = |x: usize| {
            factors[(x, y / STEP)].lerp(factors[(x, y / STEP + 1)], (y % STEP) as f32 / STEP as f32)
        };
        for (x, run) in cutting.row_mut(y).chunks_mut(STEP).enumerate() {
            let (mut factor, step) = (down(x), (down(x + 1) - down(x)) / STEP as f32);
            for texel in run {
                let colour = (Vec3A::from_array(texel.map(f32::from)) + 4.0) * factor - 3.5;
                *texel =
                    colour.clamp(Vec3A::ZERO, Vec3A::splat(255.0)).to_array().map(|value| value as i32 as u8);
                factor += step;
            }
        }
    }
}

/// Fills the gaps between weighted sums from ever coarser averages. Past `levels` it fades to zero.
fn spread(given: &Raster<(Vec3A, f32)>, levels: usize) -> Raster<Vec3A> {
    let block = |x: usize, y: usize| {
        let parts = [(0, 0), (1, 0), (0, 1), (1, 1)]
            .map(|(dx, dy)| given.get((2 * x + dx) as isize, (2 * y + dy) as isize));
        parts
            .into_iter()
            .flatten()
            .fold((Vec3A::ZERO, 0.0), |(sum, total), (part, weight)| (sum + part, total + weight))
    };
    let coarser = (levels > 0).then(|| {
        spread(&Raster::from_fn(given.width.div_ceil(2), given.height.div_ceil(2), block), levels - 1)
    });
    Raster::from_fn(given.width, given.height, |x, y| {
        let around = coarser.as_ref().map_or(Vec3A::ZERO, |coarser| {
            let at = |dx: isize, dy: isize| coarser.clamped((x as isize + dx) >> 1, (y as isize + dy) >> 1);
            let (dx, dy) = (x as isize % 2 * 2 - 1, y as isize % 2 * 2 - 1);
            (9.0 * at(0, 0) + 3.0 * (at(dx, 0) + at(0, dy)) + at(dx, dy)) / 16.0
        });
        let (sum, weight) = given[(x, y)];
        (sum + around) / (weight + 1.0)
    })
}
