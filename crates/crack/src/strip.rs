//! Grey levels across a line, straightened into one profile per point.

use hairline_kernels::{Isa, LANES};
use hairline_photo::Grey;

use crate::line::Point;

type Lanes = [f32; LANES];

pub(crate) struct Strip {
    /// Pixels between the samples of a profile.
    pub step: f32,
    /// Samples on either side of the middle one.
    pub half: usize,
    values: Vec<f32>,
}

impl Strip {
    /// Reaches `reach` pixels to either side, in steps of `finest` or, for a wide reach, coarser ones.
    pub fn new(grey: &Grey, line: &[Point], normals: &[Point], reach: f32, finest: f32) -> Strip {
        let step = finest.max(reach / 48.0);
        let half = (reach / step).ceil() as usize;
        let mut values = vec![0.0; line.len() * (2 * half + 1)];
        Isa::best().vectorise(
            #[inline(always)]
            || {
                for ((point, normal), row) in
                    line.iter().zip(normals).zip(values.chunks_exact_mut(2 * half + 1))
                {
                    for (first, values) in (-(half as i32)..).step_by(LANES).zip(row.chunks_mut(LANES)) {
                        let (mut xs, mut ys) = ([0.0; LANES], [0.0; LANES]);
                        for lane in 0..LANES {
                            let offset = (first + lane as i32) as f32 * step;
                            (xs[lane], ys[lane]) = (point.x + normal.x * offset, point.y + normal.y * offset);
                        }
                        values.copy_from_slice(&cubic(grey, xs, ys)[..values.len()]);
                    }
                }
            },
        );
        Strip { step, half, values }
    }

    /// The mean of the profiles up to `along` points before and after `index`.
    pub fn profile(&self, index: usize, along: usize, profile: &mut Vec<f32>) {
        let size = 2 * self.half + 1;
        let rows = index.saturating_sub(along)..(index + along + 1).min(self.values.len() / size);
        let share = 1.0 / rows.len() as f32;
        profile.clear();
        profile.resize(size, 0.0);
        for row in self.values[rows.start * size..rows.end * size].chunks_exact(size) {
            profile.iter_mut().zip(row).for_each(|(sum, value)| *sum += share * value);
        }
    }

    /// Pixels from the line to a place in a profile.
    pub fn offset(&self, sample: f32) -> f32 {
        (sample - self.half as f32) * self.step
    }
}

/// Catmull-Rom interpolation at `LANES` places; the border repeats outwards. Each step is a loop that vectorises.
#[inline(always)]
fn cubic(grey: &Grey, xs: Lanes, ys: Lanes) -> Lanes {
    let ((lefts, across), (tops, down)) = (taps(xs), taps(ys));
    let mut words = [[0u32; LANES]; 4];
    for lane in 0..LANES {
        let (left, top) = (lefts[lane] as isize, tops[lane] as isize);
        if left >= 0 && top >= 0 && left + 4 <= grey.width as isize && top + 4 <= grey.height as isize {
            let block = &grey.pixels[top as usize * grey.width + left as usize..];
            for (y, words) in words.iter_mut().enumerate() {
                words[lane] = block[y * grey.width..].first_chunk().map_or(0, |&row| u32::from_le_bytes(row));
            }
        } else {
            for (y, words) in (top..).zip(&mut words) {
                words[lane] = u32::from_le_bytes([0, 1, 2, 3].map(|x| grey.clamped(left + x, y)));
            }
        }
    }
    let mut levels = [0.0; LANES];
    for (x, across) in across.iter().enumerate() {
        let mut column = [0.0; LANES];
        for (words, down) in words.iter().zip(&down) {
            for lane in 0..LANES {
                column[lane] += down[lane] * (words[lane] >> (8 * x) & 255) as i32 as f32;
            }
        }
        for lane in 0..LANES {
            levels[lane] += column[lane] * across[lane];
        }
    }
    levels
}

/// The first of the four pixels around each coordinate, and their weights.
#[inline(always)]
fn taps(places: Lanes) -> ([i32; LANES], [Lanes; 4]) {
    /// Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    const CUBICS: [[f32; 4]; 4] =
        [[-0.5, 1.0, -0.5, 0.0], [1.5, -2.5, 0.0, 1.0], [-1.5, 2.0, 0.5, 0.0], [0.5, -0.5, 0.0, 0.0]];
    let (mut firsts, mut weights) = ([0; LANES], [[0.0; LANES]; 4]);
    for lane in 0..LANES {
        let rounded = places[lane] - 1.0 + ROUNDER;
        firsts[lane] = rounded.to_bits().wrapping_sub(ROUNDER.to_bits() + 1) as i32;
        let t = places[lane] - 0.5 - (rounded - ROUNDER);
        for (weights, [a, b, c, d]) in weights.iter_mut().zip(CUBICS) {
            weights[lane] = ((a * t + b) * t + c) * t + d;
        }
    }
    (firsts, weights)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ramp_is_read_exactly_and_the_border_repeats() {
        let grey = Grey::from_fn(30, 20, |x, y| (5 * x + 3 * y) as u8);
        let (normals, mut profile) = ([Point::new(0.6, 0.8)], Vec::new());
        Strip::new(&grey, &[Point::new(15.3, 10.5)], &normals, 8.0, 0.5).profile(0, 0, &mut profile);
        assert_eq!(profile.len(), 33);
        assert!((-16..).zip(&profile).all(|(i, level)| (level - 104.0 - 2.7 * i as f32).abs() < 1e-3));
        Strip::new(&grey, &[Point::new(-9.0, 40.0)], &normals, 2.0, 0.5).profile(0, 0, &mut profile);
        assert!(profile.iter().all(|level| (level - 57.0).abs() < 1e-3));
    }
}
