//! Compares a window of 8 by 8 pixels with its image in another photo.
//!
//! The loops run over whole windows, so that they vectorise; everything is inlined into the caller's
//! [`Isa::vectorise`].

use glam::{Mat2, Vec2};
use hairline_kernels::Isa;
use hairline_kernels::window::{Lattice, SIDE, Values, dot, sample};
use hairline_photo::{Grey, Raster};

use super::CELL;

const AREA: usize = SIDE * SIDE;
/// Pixels this many grey levels from the middle's probably show another surface, and do not count.
const OTHER_SURFACE: f32 = 90.0;
/// The variance that rounding and noise give to a blank window.
const NOISE_VARIANCE: f32 = 0.15;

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
    isa: Isa,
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
fn each(value: impl Fn(usize) -> f32) -> Values {
    let mut values = [0.0; AREA];
    for (index, to) in values.iter_mut().enumerate() {
        *to = value(index);
    }
    values
}

/// Averages the cell's own pixels.
const IN_CELL: Values = {
    let (mut weights, mut index, margin) = ([0.0; AREA], 0, (SIDE - CELL) / 2);
    while index < CELL * CELL {
        weights[(margin + index / CELL) * SIDE + margin + index % CELL] = 1.0 / (CELL * CELL) as f32;
        index += 1;
    }
    weights
};

impl Window {
    /// `None` where it reaches past the photo.
    #[inline(always)]
    pub fn around(isa: Isa, image: &Grey, cell_x: usize, cell_y: usize) -> Option<Window> {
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
        let middle = dot(isa, &IN_CELL, &values);
        let off = each(|i| (values[i] - middle) * (values[i] - middle));
        let weights = each(|i| {
            let near = 1.0 - off[i] * (OTHER_SURFACE * OTHER_SURFACE).recip();
            if near > 0.01 { near * near } else { 1e-4 }
        });
        let scale = dot(isa, &weights, &[1.0; AREA]).recip();
        let weights = each(|i| weights[i] * scale);
        let mean = dot(isa, &weights, &values);
        let values = each(|i| values[i] - mean);
        let across = each(|i| (at(2, i) - at(1, i)) as f32 * 0.5);
        let down = each(|i| (at(4, i) - at(3, i)) as f32 * 0.5);
        let (mean_across, mean_down) = (dot(isa, &weights, &across), dot(isa, &weights, &down));
        let slopes =
            [each(|i| weights[i] * (across[i] - mean_across)), each(|i| weights[i] * (down[i] - mean_down))];
        let (weighted, mixed) = (each(|i| weights[i] * values[i]), dot(isa, &slopes[0], &down));
        Some(Window {
            isa,
            mean,
            variance: dot(isa, &weighted, &values),
            inner_variance: dot(isa, &IN_CELL, &off),
            structure: Mat2::from_cols_array(&[
                dot(isa, &slopes[0], &across),
                mixed,
                mixed,
                dot(isa, &slopes[1], &down),
            ]),
            slope_by_value: Vec2::new(dot(isa, &slopes[0], &values), dot(isa, &slopes[1], &values)),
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
        let fixed = |value: Vec2| (value * 65536.0).as_ivec2().to_array();
        let first = fixed(centre - steps * Vec2::splat(half));
        let lattice = Lattice { first, across: fixed(steps.x_axis), down: fixed(steps.y_axis) };
        let samples = sample(self.isa, &other.pixels, other.width as i32, lattice)?;
        let samples = each(|i| samples[i] - self.mean);
        let mean = dot(self.isa, &self.weights, &samples);
        let variance = dot(self.isa, &each(|i| self.weights[i] * samples[i]), &samples) - mean * mean;
        let (ours, theirs) = (self.variance + NOISE_VARIANCE, variance.max(0.0) + NOISE_VARIANCE);
        let scale = (ours * theirs).sqrt().recip();
        let slopes =
            Vec2::new(dot(self.isa, &self.slopes[0], &samples), dot(self.isa, &self.slopes[1], &samples));
        let correlation = dot(self.isa, &self.values, &samples) * scale;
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
        let window = Window::around(Isa::best(), &waves(Vec2::ZERO, 1.0), 3, 3).unwrap();
        let other = Quads::new(&waves(shift, 0.7));
        assert!(window.compare(&other, centre + shift, Mat2::IDENTITY).unwrap().correlation > 0.99);
        let pull = window.compare(&other, centre, Mat2::IDENTITY).unwrap().pull;
        let off = window.structure.inverse() * pull;
        assert!((off + shift).length() < 0.06, "{off}");
        assert!(window.compare(&other, Vec2::new(29.0, 14.0), Mat2::IDENTITY).is_none());
    }
}
