//! A grid of pixels, stored by rows.

use std::ops::{Index, IndexMut};

use hairline_kernels::{Isa, prefer_huge_pages};
use rayon::prelude::*;

/// Pixel `(x, y)` covers the square from `(x, y)` to `(x + 1, y + 1)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Raster<T> {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<T>,
}

pub type Rgb = Raster<[u8; 3]>;
pub type Grey = Raster<u8>;

impl<T: Copy> Raster<T> {
    pub fn new(width: usize, height: usize, pixels: Vec<T>) -> Self {
        assert_eq!(pixels.len(), width * height);
        Raster { width, height, pixels }
    }

    pub fn filled(width: usize, height: usize, value: T) -> Self {
        Raster { width, height, pixels: vec![value; width * height] }
    }

    pub fn from_fn(width: usize, height: usize, mut pixel: impl FnMut(usize, usize) -> T) -> Self {
        let mut pixels = Vec::with_capacity(width * height);
        for y in 0..height {
            pixels.extend((0..width).map(|x| pixel(x, y)));
        }
        Raster { width, height, pixels }
    }

    #[inline]
    pub fn row(&self, y: usize) -> &[T] {
        &self.pixels[y * self.width..][..self.width]
    }

    #[inline]
    pub fn row_mut(&mut self, y: usize) -> &mut [T] {
        &mut self.pixels[y * self.width..][..self.width]
    }

    /// The pixel at a place that may lie outside.
    #[inline]
    pub fn get(&self, x: isize, y: isize) -> Option<T> {
        ((x as usize) < self.width && (y as usize) < self.height).then(|| self[(x as usize, y as usize)])
    }

    /// The pixel nearest to a place that may lie outside.
    #[inline]
    pub fn clamped(&self, x: isize, y: isize) -> T {
        self[(x.clamp(0, self.width as isize - 1) as usize, y.clamp(0, self.height as isize - 1) as usize)]
    }

    pub fn map<U>(&self, convert: impl Fn(T) -> U) -> Raster<U> {
        Raster {
            width: self.width,
            height: self.height,
            pixels: self.pixels.iter().map(|&p| convert(p)).collect(),
        }
    }

    pub fn crop(&self, left: usize, top: usize, width: usize, height: usize) -> Self {
        let mut pixels = Vec::with_capacity(width * height);
        for y in top..top + height {
            pixels.extend_from_slice(&self.row(y)[left..left + width]);
        }
        Raster { width, height, pixels }
    }
}

impl<T: bytemuck::Zeroable> Raster<T> {
    /// Zeros, for one whose every pixel is about to be written.
    pub fn to_fill(width: usize, height: usize) -> Self {
        let mut pixels = bytemuck::zeroed_vec(width * height);
        prefer_huge_pages(&mut pixels);
        Raster { width, height, pixels }
    }
}

impl<T> Index<(usize, usize)> for Raster<T> {
    type Output = T;

    #[inline]
    fn index(&self, (x, y): (usize, usize)) -> &T {
        debug_assert!(x < self.width);
        &self.pixels[y * self.width + x]
    }
}

impl<T> IndexMut<(usize, usize)> for Raster<T> {
    #[inline]
    fn index_mut(&mut self, (x, y): (usize, usize)) -> &mut T {
        debug_assert!(x < self.width);
        &mut self.pixels[y * self.width + x]
    }
}

/// Brightness as JPEG defines it.
#[inline(always)]
pub fn luma([r, g, b]: [u8; 3]) -> u8 {
    ((77 * u16::from(r) + 150 * u16::from(g) + 29 * u16::from(b) + 128) >> 8) as u8
}

impl Rgb {
    pub fn grey(&self) -> Grey {
        let mut grey = Grey::to_fill(self.width, self.height);
        let block = 1 << 18;
        grey.pixels.par_chunks_mut(block).zip(self.pixels.par_chunks(block)).for_each(|(to, from)| {
            Isa::best().vectorise(
                #[inline(always)]
                || {
                    for (to, &from) in to.iter_mut().zip(from) {
                        *to = luma(from);
                    }
                },
            );
        });
        grey
    }
}

impl<T: bytemuck::Pod + Send + Sync> Raster<T> {
    /// Averages blocks of `factor` by `factor` pixels, byte by byte; a partial block repeats its edge.
    pub fn reduced(&self, factor: usize) -> Self {
        self.reduced_crop([0, 0, self.width, self.height], factor)
    }

    /// The same for the part with this left, top, width and height.
    pub fn reduced_crop(&self, window @ [_, _, width, height]: [usize; 4], factor: usize) -> Self {
        assert!((1..=256).contains(&factor));
        let (width, height) = (width.div_ceil(factor), height.div_ceil(factor));
        let mut small = Raster::to_fill(width, height);
        let sums = || vec![0u16; width * factor * size_of::<T>()];
        small.pixels.par_chunks_mut(width).enumerate().with_min_len(32).for_each_init(
            sums,
            |sums, (y, to)| {
                let to = bytemuck::cast_slice_mut(to);
                Isa::best().vectorise(
                    #[inline(always)]
                    // Constant factors let the common sizes vectorise.
                    || match factor {
                        2 => self.reduce_row(window, y, 2, sums, to),
                        3 => self.reduce_row(window, y, 3, sums, to),
                        4 => self.reduce_row(window, y, 4, sums, to),
                        _ => self.reduce_row(window, y, factor, sums, to),
                    },
                );
            },
        );
        small
    }

    #[inline(always)]
    fn reduce_row(&self, window: [usize; 4], y: usize, factor: usize, sums: &mut [u16], to: &mut [u8]) {
        let ([left, top, width, height], channels) = (window, size_of::<T>());
        sums.fill(0);
        for row in y * factor..(y + 1) * factor {
            let bytes: &[u8] = bytemuck::cast_slice(&self.row(top + row.min(height - 1))[left..left + width]);
            for (sum, &byte) in sums.iter_mut().zip(bytes) {
                *sum += u16::from(byte);
            }
        }
        for i in width * channels..sums.len() {
            sums[i] = sums[i - channels];
        }
        let count = (factor * factor) as u32;
        for (pixel, block) in to.chunks_exact_mut(channels).zip(sums.chunks_exact(channels * factor)) {
            for (channel, value) in pixel.iter_mut().enumerate() {
                let total: u32 = (0..factor).map(|i| u32::from(block[i * channels + channel])).sum();
                *value = ((total + count / 2) / count) as u8;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reducing_averages_blocks_and_repeats_the_edge() {
        let image = Rgb::from_fn(5, 3, |x, y| [10 * x as u8, 100 * y as u8, 7]);
        let small = image.reduced(2);
        assert_eq!((small.width, small.height), (3, 2));
        assert_eq!(small.row(0), [[5, 50, 7], [25, 50, 7], [40, 50, 7]]);
        assert_eq!(small[(2, 1)], [40, 200, 7]);
        assert_eq!(image.reduced_crop([1, 1, 3, 2], 2), image.crop(1, 1, 3, 2).reduced(2));
        assert_eq!(image.grey().reduced(1)[(0, 0)], luma([0, 0, 7]));
    }
}
