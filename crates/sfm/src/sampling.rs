//! Resampling a small square of an image through an affine map.

use hairline_photo::Raster;
use nalgebra::{Matrix2, Vector2};

/// `N` by `N` bilinear samples around `centre`, in pixel indices, with the columns of `axes` as their steps.
///
/// The image's edge repeats outward. It is at least two pixels each way.
#[inline(always)]
pub fn sample_square<const N: usize, T: Copy + Into<f32>>(
    image: &Raster<T>,
    centre: Vector2<f32>,
    axes: &Matrix2<f32>,
) -> [[f32; N]; N] {
    /// Adding this leaves a small number's nearest integer in the low bits, without a checked cast.
    const ROUNDER: f32 = 12_582_912.0;
    let split = |value: f32, size: usize| {
        let value = value.clamp(0.01, size as f32 - 1.01);
        let shifted = value - 0.5 + ROUNDER;
        (shifted.to_bits() & 0x1f_ffff, value - (shifted - ROUNDER))
    };
    let half = (N - 1) as f32 / 2.0;
    let mut samples = [[0.0; N]; N];
    for (row, samples) in samples.iter_mut().enumerate() {
        let start = centre + axes * Vector2::new(-half, row as f32 - half);
        let (mut offsets, mut across, mut down) = ([0; N], [0.0; N], [0.0; N]);
        for i in 0..N {
            let (x, y);
            (x, across[i]) = split(start.x + i as f32 * axes.m11, image.width);
            (y, down[i]) = split(start.y + i as f32 * axes.m21, image.height);
            offsets[i] = y * image.width as u32 + x;
        }
        let (mut above, mut below) = ([[image.pixels[0]; 2]; N], [[image.pixels[0]; 2]; N]);
        for i in 0..N {
            let both_rows = &image.pixels[offsets[i] as usize..][..image.width + 2];
            above[i].copy_from_slice(&both_rows[..2]);
            below[i].copy_from_slice(&both_rows[image.width..]);
        }
        for i in 0..N {
            let mix = |[left, right]: [T; 2]| left.into() + across[i] * (right.into() - left.into());
            let (above, below) = (mix(above[i]), mix(below[i]));
            samples[i] = above + down[i] * (below - above);
        }
    }
    samples
}
