//! Least-squares matching of a small patch under an affine map (Gruen, 1985), in the inverse compositional form.

use std::array::from_fn;

use hairline_photo::Grey;
use nalgebra::{Matrix2, SMatrix, SVector, Vector2};

use crate::sampling::sample_square;

pub const SIDE: usize = 16;
const AREA: usize = SIDE * SIDE;
const MAX_STEPS: usize = 10;

/// A patch with a rim of one pixel for its gradients.
pub type Pixels = [[f32; SIDE + 2]; SIDE + 2];

/// Where a patch lies in an image: its middle in pixel indices, and its two steps as columns.
#[derive(Clone, Copy)]
pub struct Placement {
    pub centre: Vector2<f32>,
    pub axes: Matrix2<f32>,
}

pub struct Fit {
    pub placement: Placement,
    pub correlation: f32,
    /// Of the centre in its least certain direction, in the patch's pixels.
    pub sigma: f32,
}

impl Placement {
    /// With a pixel to spare.
    pub fn is_inside(&self, image: &Grey) -> bool {
        let reach = self.axes.abs().column_sum() * (SIDE + 1) as f32 / 2.0;
        let (low, high) = (self.centre - reach, self.centre + reach);
        low.min() >= 0.0 && high.x <= (image.width - 1) as f32 && high.y <= (image.height - 1) as f32
    }
}

pub struct Template {
    /// How the patch changes with each unknown: shift (2), axes (4), contrast and brightness.
    changes: [[f32; AREA]; 8],
    inverse: SMatrix<f32, 8, 8>,
}

#[inline(always)]
fn dot(a: &[f32; AREA], b: &[f32; AREA]) -> f32 {
    let mut sums = [0.0; 16];
    for (a, b) in a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0) {
        for i in 0..16 {
            sums[i] += a[i] * b[i];
        }
    }
    (0..4).map(|i| (sums[i] + sums[i + 4]) + (sums[i + 8] + sums[i + 12])).sum()
}

/// Brings values to a mean of zero and a length of one, and returns the factor that it took.
#[inline(always)]
fn normalise(values: &mut [f32; AREA]) -> f32 {
    let mean = dot(values, &[1.0 / AREA as f32; AREA]);
    values.iter_mut().for_each(|value| *value -= mean);
    let factor = 1.0 / dot(values, values).sqrt().max(1.0);
    values.iter_mut().for_each(|value| *value *= factor);
    factor
}

impl Template {
    /// `None` for a patch without texture.
    #[inline(always)]
    pub fn new(pixels: &Pixels) -> Option<Template> {
        let mut changes = [[1.0 / SIDE as f32; AREA]; 8];
        for row in 0..SIDE {
            changes[6][row * SIDE..][..SIDE].copy_from_slice(&pixels[row + 1][1..=SIDE]);
        }
        let factor = normalise(&mut changes[6]) / 2.0;
        let from_middle: [f32; SIDE] = from_fn(|i| i as f32 - (SIDE - 1) as f32 / 2.0);
        for (row, &y) in from_middle.iter().enumerate() {
            for (column, &x) in from_middle.iter().enumerate() {
                let along = (pixels[row + 1][column + 2] - pixels[row + 1][column]) * factor;
                let down = (pixels[row + 2][column + 1] - pixels[row][column + 1]) * factor;
                for (change, value) in
                    changes.iter_mut().zip([along, down, along * x, along * y, down * x, down * y])
                {
                    change[row * SIDE + column] = value;
                }
            }
        }
        let mut normal = SMatrix::<f32, 8, 8>::zeros();
        for i in 0..8 {
            for j in 0..=i {
                normal[(i, j)] = dot(&changes[i], &changes[j]);
            }
        }
        // A lone round blob says nothing of its turn.
        let ridge = 0.2 * (normal[(0, 0)] + normal[(1, 1)]);
        (2..6).for_each(|i| normal[(i, i)] += ridge);
        Some(Template { changes, inverse: normal.cholesky()?.inverse() })
    }

    /// `None` if the patch leaves the image or does not come to rest.
    #[inline(always)]
    pub fn align(&self, image: &Grey, mut placement: Placement) -> Option<Fit> {
        for _ in 0..MAX_STEPS {
            if !placement.is_inside(image) {
                return None;
            }
            let mut seen = [0.0; AREA];
            seen.copy_from_slice(
                sample_square::<SIDE, _>(image, placement.centre, &placement.axes).as_flattened(),
            );
            normalise(&mut seen);
            let correlation = dot(&seen, &self.changes[6]);
            if correlation < 0.2 {
                return None;
            }
            seen.iter_mut().zip(&self.changes[6]).for_each(|(seen, own)| *seen -= own);
            let mut gradient = SVector::<f32, 8>::zeros();
            for (sum, change) in gradient.iter_mut().zip(&self.changes) {
                *sum = dot(change, &seen);
            }
            let step = self.inverse * gradient;
            placement.axes *= Matrix2::new(1.0 + step[2], step[3], step[4], 1.0 + step[5]).try_inverse()?;
            placement.centre -= placement.axes * step.xy();
            if step.xy().norm() < 0.015 && step.fixed_rows::<4>(2).norm() < 0.01 {
                let (xx, yy, xy) = (self.inverse[(0, 0)], self.inverse[(1, 1)], self.inverse[(0, 1)]);
                let widest = (xx + yy) / 2.0 + ((xx - yy).powi(2) / 4.0 + xy * xy).sqrt();
                return Some(Fit {
                    placement,
                    correlation,
                    sigma: (dot(&seen, &seen) / AREA as f32 * widest).sqrt(),
                });
            }
        }
        None
    }
}
