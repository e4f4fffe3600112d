//! Compares a window of 8 by 8 pixels with its image in another photo.
//!
//! The loops run over whole windows, so that they vectorise; everything is inlined into the caller's
//! [`hairline_kernels::Isa::vectorise`].

use std::array::from_fn;

use glam::{Mat2, Vec2};
use hairline_photo::{Grey, Raster};

use super::CELL;

const SIDE: usize = 8;
const AREA: usize = SIDE * SIDE;
/// Pixels this many grey levels from the middle's probably show another surface, and do not count.
const OTHER_SURFACE: f32 = 90.0;
/// The variance that rounding and noise give to a blank window.
const NOISE_VARIANCE: f32 = 0.15;

type Values = [f32; AREA];

/// Each pixel holds the four that a bilinear sample needs, so that a sample is one load. Zero is outside.
pub(super) struct Quads(Raster<u32>);

impl Quads {
    #[inline(always)]
    pub fn new(image: &Grey) -> Quads {
        let mut quads = Raster::filled(image.width, image.height, 0);
        for y in 1..image.height {
            let (top, bottom) = (image.row(y - 1), image.row(y));
            let corners = top.iter().zip(&top[1..]).zip(bottom.iter().zip(&bottom[1..]));
            for (quad, ((&a, &b), (&c, &d))) in quads.row_mut(y - 1).iter_mut().zip(corners) {
                let packed = u32::from(a) | u32::from(b) << 8 | u32::from(c) << 16 | u32::from(d) << 24;
                *quad = if a.min(b).min(c).min(d) == 0 { 0 } else { packed };
            }
        }
        Quads(quads)
    }
}

/// The window around a cell of the reference photo. Sums are weighted, and values have their mean removed.
pub(super) struct Window {
    weights: Values,
    values: Values,
    slopes: [Values; 2],
    pub mean: f32,
    pub variance: f32,
    /// Of the cell's own pixels.
    pub inner_variance: f32,
    /// The covariance of the slopes.
    pub structure: Mat2,
    slope_by_value: Vec2,
}

pub(super) struct Likeness {
    /// Normalised cross-correlation.
    pub correlation: f32,
    /// The structure times the shift by which the other photo's window is off, in reference pixels.
    pub pull: Vec2,
}

#[inline(always)]
fn dot(a: &Values, b: &Values) -> f32 {
    let mut sums = [0.0; SIDE];
    for (a, b) in a.as_chunks::<SIDE>().0.iter().zip(b.as_chunks::<SIDE>().0) {
        for lane in 0..SIDE {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let half: [f32; 4] = from_fn(|lane| sums[lane] + sums[lane + 4]);
    (half[0] + half[2]) + (half[1] + half[3])
}

#[inline(always)]
fn each(value: impl Fn(usize) -> f32) -> Values {
    let mut values = [0.0; AREA];
    for (index, to) in values.iter_mut().enumerate() {
        *to = value(index);
    }
    values
}

const fn table(kind: usize) -> [i32; AREA] {
    let (mut table, mut index) = ([0; AREA], 0);
    while index < AREA {
        let (x, y) = ((index % SIDE) as i32, (index / SIDE) as i32);
        table[index] = [x, y, (x >= 2 && x < 6 && y >= 2 && y < 6) as i32][kind];
        index += 1;
    }
    table
}

const COLUMNS: [i32; AREA] = table(0);
const ROWS: [i32; AREA] = table(1);
const IN_CELL: [i32; AREA] = table(2);

impl Window {
    /// `None` where it reaches past the photo.
    #[inline(always)]
    pub fn around(image: &Grey, cell_x: usize, cell_y: usize) -> Option<Window> {
        let margin = (SIDE - CELL) / 2 + 1;
        let (left, top) = ((cell_x * CELL).checked_sub(margin)?, (cell_y * CELL).checked_sub(margin)?);
        let (right, bottom) = (left + SIDE + 1, top + SIDE + 1);
        let corners = [(left, top), (right, top), (left, bottom), (right, bottom)];
        if right >= image.width || bottom >= image.height || corners.iter().any(|&at| image[at] == 0) {
            return None;
        }
        let mut shifted = [[[0u8; SIDE]; SIDE]; 5];
        for (block, (x, y)) in shifted.iter_mut().zip([(1, 1), (0, 1), (2, 1), (1, 0), (1, 2)]) {
            for (row, to) in block.iter_mut().enumerate() {
                to.copy_from_slice(&image.pixels[(top + y + row) * image.width + left + x..][..SIDE]);
            }
        }
        let at = |block: usize, index: usize| i32::from(shifted[block].as_flattened()[index]);
        let values = each(|i| at(0, i) as f32);
        let inner = each(|i| IN_CELL[i] as f32 / (CELL * CELL) as f32);
        let middle = dot(&inner, &values);
        let off = each(|i| (values[i] - middle) * (values[i] - middle));
        let weights = each(|i| {
            let near = 1.0 - off[i] * (OTHER_SURFACE * OTHER_SURFACE).recip();
            if near > 0.01 { near * near } else { 1e-4 }
        });
        let scale = dot(&weights, &[1.0; AREA]).recip();
        let weights = each(|i| weights[i] * scale);
        let mean = dot(&weights, &values);
        let values = each(|i| values[i] - mean);
        let across = each(|i| (at(2, i) - at(1, i)) as f32 * 0.5);
        let down = each(|i| (at(4, i) - at(3, i)) as f32 * 0.5);
        let (mean_across, mean_down) = (dot(&weights, &across), dot(&weights, &down));
        let slopes =
            [each(|i| weights[i] * (across[i] - mean_across)), each(|i| weights[i] * (down[i] - mean_down))];
        let (weighted, mixed) = (each(|i| weights[i] * values[i]), dot(&slopes[0], &down));
        Some(Window {
            mean,
            variance: dot(&weighted, &values),
            inner_variance: dot(&inner, &off),
            structure: Mat2::from_cols_array(&[
                dot(&slopes[0], &across),
                mixed,
                mixed,
                dot(&slopes[1], &down),
            ]),
            slope_by_value: Vec2::new(dot(&slopes[0], &values), dot(&slopes[1], &values)),
            weights,
            values: weighted,
            slopes,
        })
    }

    /// Against the window whose middle is at `centre` and whose pixels are `steps` apart; `None` if that
    /// reaches past its photo.
    #[inline(always)]
    pub fn compare(&self, Quads(other): &Quads, centre: Vec2, steps: Mat2) -> Option<Likeness> {
        let half = (SIDE - 1) as f32 / 2.0;
        let (centre, reach) = (centre - 0.5, (steps.x_axis.abs() + steps.y_axis.abs()) * half + 0.01);
        let size = Vec2::new(other.width as i32 as f32, other.height as i32 as f32);
        if !((centre - reach).cmpgt(Vec2::ZERO) & (centre + reach).cmplt(size)).all() {
            return None;
        }
        let fixed = |value: Vec2| (value * 65536.0).as_ivec2();
        let (first, across, down) =
            (fixed(centre - steps * Vec2::splat(half)), fixed(steps.x_axis), fixed(steps.y_axis));
        let (mut places, mut right, mut below) = ([0u32; AREA], [0.0; AREA], [0.0; AREA]);
        let last = other.pixels.len().checked_sub(1)?;
        for i in 0..AREA {
            let x = first.x + COLUMNS[i] * across.x + ROWS[i] * down.x;
            let y = first.y + COLUMNS[i] * across.y + ROWS[i] * down.y;
            places[i] = ((y >> 16) * other.width as i32 + (x >> 16)) as u32;
            (right[i], below[i]) = ((x & 0xffff) as f32 / 65536.0, (y & 0xffff) as f32 / 65536.0);
        }
        let mut quads = [0u32; AREA];
        for i in 0..AREA {
            quads[i] = other.pixels[(places[i] as usize).min(last)];
        }
        if [0, SIDE - 1, AREA - SIDE, AREA - 1].iter().any(|&corner| quads[corner] == 0) {
            return None;
        }
        let samples = each(|i| {
            let corner = |shift: u32| (quads[i] >> shift & 255) as i32 as f32;
            let top = corner(0) + (corner(8) - corner(0)) * right[i];
            let bottom = corner(16) + (corner(24) - corner(16)) * right[i];
            top + (bottom - top) * below[i] - self.mean
        });
        let mean = dot(&self.weights, &samples);
        let variance = dot(&each(|i| self.weights[i] * samples[i]), &samples) - mean * mean;
        let (ours, theirs) = (self.variance + NOISE_VARIANCE, variance.max(0.0) + NOISE_VARIANCE);
        let scale = (ours * theirs).sqrt().recip();
        let slopes = Vec2::new(dot(&self.slopes[0], &samples), dot(&self.slopes[1], &samples));
        let correlation = dot(&self.values, &samples) * scale;
        Some(Likeness { correlation, pull: slopes * (ours * scale) - self.slope_by_value * correlation })
    }

    /// The variance of what two windows of this correlation do not share.
    #[inline(always)]
    pub fn residual_variance(&self, correlation: f32) -> f32 {
        2.0 * (self.variance + NOISE_VARIANCE) * (1.01 - correlation)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waves(shift: Vec2, gain: f32) -> Grey {
        Grey::from_fn(32, 32, |x, y| {
            let at = Vec2::new(x as f32, y as f32) - shift;
            (gain * (120.0 + 20.0 * (0.7 * at.x + 0.2 * at.y).sin() + 20.0 * (0.8 * at.y).cos())).round()
                as u8
        })
    }

    #[test]
    fn a_comparison_ignores_exposure_and_tells_the_shift() {
        let (shift, centre) = (Vec2::new(0.3, -0.2), Vec2::splat(14.0));
        let window = Window::around(&waves(Vec2::ZERO, 1.0), 3, 3).unwrap();
        let other = Quads::new(&waves(shift, 0.7));
        assert!(window.compare(&other, centre + shift, Mat2::IDENTITY).unwrap().correlation > 0.99);
        let pull = window.compare(&other, centre, Mat2::IDENTITY).unwrap().pull;
        let off = window.structure.inverse() * pull;
        assert!((off + shift).length() < 0.06, "{off}");
        assert!(window.compare(&other, Vec2::new(29.0, 14.0), Mat2::IDENTITY).is_none());
    }
}
