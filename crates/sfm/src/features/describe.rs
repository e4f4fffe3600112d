//! A blob's direction and its RootSIFT descriptor, both from a resampled square around it.
//!
//! A gradient is shared between direction bins by a cosine lobe, which needs no arctangent and no scatter.

use std::array::from_fn;
use std::f32::consts::TAU;

use hairline_kernels::Descriptor;
use nalgebra::{Matrix2, Vector2};

use super::scale_space::Plane;
use crate::sampling::sample_square;

/// The length of every descriptor, to within rounding.
pub const DESCRIPTOR_LENGTH: f32 = 175.0;

const DIRECTION_SIDE: usize = 16;
const DIRECTION_STEP_SIGMAS: f32 = 0.7;
const DIRECTION_BINS: usize = 32;
const SIDE: usize = 24;
const STEP_SIGMAS: f32 = 0.7;
const CELL_SIGMAS: f32 = 3.2;

/// Unit vectors around the circle, and the cosine of the angle past which a gradient counts for nothing.
struct Bins<const N: usize> {
    cos: [f32; N],
    sin: [f32; N],
    cutoff: f32,
}

impl<const N: usize> Bins<N> {
    fn new(reach_deg: f32) -> Self {
        let angles: [f32; N] = from_fn(|i| TAU * i as f32 / N as f32);
        Bins { cos: angles.map(f32::cos), sin: angles.map(f32::sin), cutoff: reach_deg.to_radians().cos() }
    }

    #[inline(always)]
    fn share(&self, bin: usize, x: f32, y: f32, size: f32) -> f32 {
        let share = x * self.cos[bin] + y * self.sin[bin] - size * self.cutoff;
        if share > 0.0 { share } else { 0.0 }
    }
}

/// The gradient's x, y and size along a row that is not the first or last. The row's ends stay zero.
#[inline(always)]
fn gradients<const N: usize>(square: &[[f32; N]; N], row: usize) -> [[f32; N]; 3] {
    let (mut x, mut y, mut size) = ([0.0; N], [0.0; N], [0.0; N]);
    for i in 1..N - 1 {
        x[i] = square[row][i + 1] - square[row][i - 1];
        y[i] = square[row + 1][i] - square[row - 1][i];
        size[i] = (x[i] * x[i] + y[i] * y[i]).sqrt();
    }
    [x, y, size]
}

pub struct Describer {
    direction_bins: Bins<DIRECTION_BINS>,
    direction_window: [f32; DIRECTION_SIDE],
    bins: Bins<8>,
    /// How much each row or column of samples counts towards each row or column of cells.
    pooling: [[f32; 4]; SIDE],
}

impl Describer {
    pub fn new() -> Describer {
        let from_middle = |i: usize, side: usize| i as f32 - (side - 1) as f32 / 2.0;
        let bell = |distance: f32, sigma: f32| (-0.5 * (distance / sigma).powi(2)).exp();
        let pooling = from_fn(|i| {
            let in_cells = from_middle(i, SIDE) * STEP_SIGMAS / CELL_SIGMAS;
            from_fn(|cell| (1.0 - (in_cells - from_middle(cell, 4)).abs()).max(0.0) * bell(in_cells, 2.0))
        });
        let direction_window = from_fn(|i| bell(from_middle(i, DIRECTION_SIDE) * DIRECTION_STEP_SIGMAS, 1.8));
        Describer { direction_bins: Bins::new(30.0), direction_window, bins: Bins::new(50.0), pooling }
    }

    /// The commonest direction of the gradients, in radians from x towards y.
    #[inline(always)]
    pub fn direction(&self, plane: &Plane, centre: Vector2<f32>, sigma: f32) -> f32 {
        let axes = Matrix2::identity() * (sigma * DIRECTION_STEP_SIGMAS);
        let square = sample_square::<DIRECTION_SIDE, _>(plane, centre, &axes);
        let mut votes = [0.0; DIRECTION_BINS];
        for row in 1..DIRECTION_SIDE - 1 {
            let [x, y, size] = gradients(&square, row);
            for i in 1..DIRECTION_SIDE - 1 {
                let weight = self.direction_window[row] * self.direction_window[i];
                for (bin, votes) in votes.iter_mut().enumerate() {
                    *votes += weight * self.direction_bins.share(bin, x[i], y[i], size[i]);
                }
            }
        }
        let peak = (0..DIRECTION_BINS).fold(0, |peak, bin| if votes[bin] > votes[peak] { bin } else { peak });
        let [before, at, after] =
            [DIRECTION_BINS - 1, 0, 1].map(|step| votes[(peak + step) % DIRECTION_BINS]);
        let offset = 0.5 * (after - before) / (2.0 * at - before - after).max(f32::MIN_POSITIVE);
        (peak as f32 + offset) * TAU / DIRECTION_BINS as f32
    }

    #[inline(always)]
    pub fn descriptor(&self, plane: &Plane, centre: Vector2<f32>, sigma: f32, direction: f32) -> Descriptor {
        let (sin, cos) = direction.sin_cos();
        let square = sample_square::<SIDE, _>(
            plane,
            centre,
            &(Matrix2::new(cos, -sin, sin, cos) * (sigma * STEP_SIGMAS)),
        );
        let mut cells = [[0.0f32; 32]; 4];
        for row in 1..SIDE - 1 {
            let [x, y, size] = gradients(&square, row);
            let mut shares = [[0.0; 8]; SIDE];
            for (i, shares) in shares.iter_mut().enumerate() {
                for (bin, share) in shares.iter_mut().enumerate() {
                    *share = self.bins.share(bin, x[i], y[i], size[i]);
                }
            }
            let mut pooled = [[0.0; 8]; 4];
            for (shares, weights) in shares.iter().zip(&self.pooling) {
                for (pooled, weight) in pooled.iter_mut().zip(weights) {
                    pooled.iter_mut().zip(shares).for_each(|(sum, share)| *sum += weight * share);
                }
            }
            for (cells, weight) in cells.iter_mut().zip(self.pooling[row]) {
                cells.iter_mut().zip(pooled.as_flattened()).for_each(|(sum, share)| *sum += weight * share);
            }
        }
        // Capping the largest entries keeps one strong edge from deciding a match.
        let cells = cells.as_flattened();
        let cap = 0.2 * cells.iter().map(|value| value * value).sum::<f32>().sqrt();
        let total = cells.iter().map(|value| value.min(cap)).sum::<f32>().max(f32::MIN_POSITIVE);
        from_fn(|i| ((cells[i].min(cap) / total).sqrt() * DESCRIPTOR_LENGTH + 0.5).min(127.0) as u8)
    }
}
