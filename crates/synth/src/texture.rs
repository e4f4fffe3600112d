//! The mottling and pores of concrete: endless, never repeating, and the same from every distance.
//!
//! Mottling is a pyramid of white noise. For each tile only the texels under it are made, from metre-sized
//! ones down to the size of its pixels, so that a pixel costs one look-up however many scales it holds.

use nalgebra::Point2;

use crate::Stroke;
use crate::random::{SPECKLE, hash};
use crate::stroke::coverage;
use crate::tile::{Layer, PIXELS, SIDE, Tile};

/// Texels of level `n` are 2ⁿ mm wide.
const COARSEST_LEVEL: i32 = 10;
/// At most one pore lies in each square of this side.
const PORE_CELL_MM: f64 = 25.0;

#[derive(Clone, Copy, Debug)]
pub struct Concrete {
    /// Equal seeds give equal surfaces.
    pub seed: u64,
    /// Relative spread of the light at each scale: 0.03 is smooth, 0.2 is exposed aggregate.
    pub roughness: f32,
    /// Up to 1,600.
    pub pores_per_m2: f64,
    /// Share of the light that it reflects.
    pub albedo: f32,
    /// Red, green and blue relative to grey.
    pub tint: [f32; 3],
}

impl Default for Concrete {
    fn default() -> Concrete {
        Concrete { seed: 0, roughness: 0.06, pores_per_m2: 250.0, albedo: 0.28, tint: [1.02, 1.0, 0.95] }
    }
}

/// A window on one level of the pyramid.
struct Texels {
    first: [i64; 2],
    width: usize,
    values: Vec<f32>,
}

impl Concrete {
    /// The logarithm of each pixel's light relative to the albedo.
    pub(crate) fn log_light(&self, tile: &Tile) -> Layer {
        let mut layer = self.mottling(tile);
        if let Some(pores) = coverage(&self.pores(tile), tile) {
            layer.iter_mut().zip(*pores).for_each(|(value, share)| *value -= 0.8 * share);
        }
        layer
    }

    fn mottling(&self, tile: &Tile) -> Layer {
        // Towards the horizon a tile covers far more than its pixel size suggests.
        let pixel_mm = tile.pixel_mm().max(tile.bounds.size().max() / (3 * SIDE) as f64);
        let finest = (2.0 * pixel_mm).log2().floor() as i32;
        if finest > COARSEST_LEVEL {
            return [0.0; PIXELS];
        }
        let texel_mm = 2f64.powi(finest);
        let [first, last] =
            [tile.bounds.min, tile.bounds.max].map(|at| at.map(|mm| (mm / texel_mm - 0.5).floor() as i64));
        // Fading the finest level in hides the step from one level to the next.
        let fade = (texel_mm / pixel_mm - 1.0) as f32;
        let texels = self.texels(finest, first.into(), [last.x + 1, last.y + 1], fade);
        let origin = first.map(|index| (index as f64 + 0.5) * texel_mm);
        let steps_per_mm = 256.0 / texel_mm;
        let mut layer = [0.0; PIXELS];
        for (value, at_mm) in layer.iter_mut().zip(tile.at_mm) {
            // In 1/256 of a texel.
            let [x, y] = [0, 1].map(|axis| ((at_mm[axis] - origin[axis]) * steps_per_mm) as i32 as usize);
            let [right, down] = [x, y].map(|steps| (f32::from(steps as u8) + 0.5) / 256.0);
            let near = &texels.values[y / 256 * texels.width + x / 256..][..texels.width + 2];
            let [upper, lower] = [0, texels.width].map(|row| near[row] + (near[row + 1] - near[row]) * right);
            *value = upper + (lower - upper) * down;
        }
        layer
    }

    /// The sum of this level and all coarser ones, over at least the texels from `first` to `last`.
    fn texels(&self, level: i32, first: [i64; 2], last: [i64; 2], fade: f32) -> Texels {
        let mut texels = if level == COARSEST_LEVEL {
            let [width, height] = [0, 1].map(|axis| (last[axis] - first[axis] + 1) as usize);
            Texels { first, width, values: vec![0.0; width * height] }
        } else {
            self.texels(level + 1, first.map(|at| (at - 1) >> 1), last.map(|at| (at + 1) >> 1), 1.0).doubled()
        };
        let seed = hash(self.seed, level.into(), 0);
        let strength = self.roughness * fade * if level > 5 { 0.7 } else { 1.0 };
        for (row, y) in texels.values.chunks_exact_mut(texels.width).zip(texels.first[1]..) {
            SPECKLE.add_to_row(seed, texels.first[0], y, strength, row);
        }
        texels.cropped(first, last)
    }

    fn pores(&self, tile: &Tile) -> Vec<Stroke> {
        if tile.bounds.size().max() > 6.0 * PORE_CELL_MM {
            return Vec::new();
        }
        let [first, last] =
            [tile.bounds.min, tile.bounds.max].map(|at| at.map(|mm| (mm / PORE_CELL_MM).floor()));
        let chance = self.pores_per_m2 * PORE_CELL_MM * PORE_CELL_MM * 1e-6;
        let pore_in = |x: i64, y: i64| {
            let bits = hash(!self.seed, x, y);
            let [luck, right, down, size] =
                [0, 16, 32, 48].map(|shift| f64::from((bits >> shift) as u16) / 65536.0);
            let centre =
                Point2::new(x as f64 + 0.1 + 0.8 * right, y as f64 + 0.1 + 0.8 * down) * PORE_CELL_MM;
            (luck < chance).then(|| Stroke::dot(centre, 0.5 + 3.5 * size.powi(4)))
        };
        (first.y as i64..=last.y as i64)
            .flat_map(|y| (first.x as i64..=last.x as i64).filter_map(move |x| pore_in(x, y)))
            .collect()
    }
}

impl Texels {
    /// The next finer level, by quadratic B-spline subdivision, which shifts nothing.
    fn doubled(&self) -> Texels {
        let split = |a: f32, b: f32| [0.75 * a + 0.25 * b, 0.25 * a + 0.75 * b];
        let width = 2 * (self.width - 1);
        let mut wide = vec![0.0; self.values.len() / self.width * width];
        for (out, row) in wide.chunks_exact_mut(width).zip(self.values.chunks_exact(self.width)) {
            for ((pair, &a), &b) in out.as_chunks_mut::<2>().0.iter_mut().zip(row).zip(&row[1..]) {
                *pair = split(a, b);
            }
        }
        let mut values = vec![0.0; 2 * (wide.len() - width)];
        for (out, y) in values.chunks_exact_mut(2 * width).zip(0..) {
            let (upper, lower) = out.split_at_mut(width);
            let sources = wide[y * width..].iter().zip(&wide[(y + 1) * width..]);
            for ((upper, lower), (&a, &b)) in upper.iter_mut().zip(lower).zip(sources) {
                [*upper, *lower] = split(a, b);
            }
        }
        Texels { first: self.first.map(|at| 2 * at + 1), width, values }
    }

    fn cropped(mut self, first: [i64; 2], last: [i64; 2]) -> Texels {
        let [left, top] = [0, 1].map(|axis| (first[axis] - self.first[axis]) as usize);
        let [width, height] = [0, 1].map(|axis| (last[axis] - first[axis] + 1) as usize);
        for y in 0..height {
            let from = (top + y) * self.width + left;
            self.values.copy_within(from..from + width, y * width);
        }
        self.values.truncate(width * height);
        Texels { first, width, values: self.values }
    }
}
