//! The loops of a convolution, around a tile of `P` pixels by `B` blocks of outputs held in registers.
#![allow(clippy::needless_range_loop)] // plain indices unroll reliably; iterators do not

use std::marker::PhantomData;

use super::{Filter, GROUP_BYTES, Line};
use crate::lanes::portable::Portable;
use crate::lanes::{Element, LANES, Lanes};

/// Where one group of a tile lies: 16 bytes of each pixel, and four lines of each block.
#[derive(Clone, Copy)]
pub(super) struct Group {
    input: *const u8,
    pixel_bytes: usize,
    lines: *const Line,
    block_lines: usize,
}

impl Group {
    #[inline(always)]
    pub unsafe fn word<T>(self, pixel: usize, k: usize) -> T {
        self.input.add(pixel * self.pixel_bytes + 4 * k).cast::<T>().read_unaligned()
    }

    #[inline(always)]
    pub unsafe fn line<T>(self, block: usize, k: usize) -> *const T {
        self.lines.add(block * self.block_lines + k).cast()
    }
}

/// One way to multiply and accumulate.
pub(super) trait Product {
    type Lanes: Lanes;
    type Sum: Copy;

    unsafe fn zero() -> Self::Sum;
    unsafe fn accumulate<const P: usize, const B: usize>(sums: &mut [[Self::Sum; B]; P], group: Group);
    /// `offsets` are the filter's, for this block.
    unsafe fn finish(sum: Self::Sum, offsets: *const i32) -> Self::Lanes;
}

pub(super) struct Job<'a, Input, Output> {
    pub filter: &'a Filter<Input>,
    pub rows: &'a [&'a [Input]],
    pub to: *mut Output,
    pub pixels: usize,
}

impl<Input, Output: Element> Job<'_, Input, Output> {
    /// With tiles of `P` pixels and at most `MOST` blocks.
    #[inline(always)]
    pub unsafe fn run<M: Product, const P: usize, const MOST: usize>(&self) {
        let blocks = self.filter.shape.outputs / LANES;
        let mut block = 0;
        while block < blocks {
            block += match blocks - block {
                3 | 5.. if MOST >= 3 => self.sweep::<M, P, 3>(block),
                2.. if MOST >= 2 => self.sweep::<M, P, 2>(block),
                _ => self.sweep::<M, P, 1>(block),
            };
        }
    }

    #[inline(always)]
    unsafe fn sweep<M: Product, const P: usize, const B: usize>(&self, block: usize) -> usize {
        if self.pixels >= P {
            // The last tile overlaps the one before it.
            for pixel in (0..self.pixels).step_by(P) {
                self.tile::<M, P, B>(pixel.min(self.pixels - P), block);
            }
        } else {
            for pixel in 0..self.pixels {
                self.tile::<M, 1, B>(pixel, block);
            }
        }
        B
    }

    #[inline(always)]
    unsafe fn tile<M: Product, const P: usize, const B: usize>(&self, pixel: usize, block: usize) {
        let filter = self.filter;
        let groups = filter.shape.run * size_of::<Input>() / GROUP_BYTES;
        let block_lines = 4 * groups * self.rows.len();
        let pixel_bytes = filter.shape.step * size_of::<Input>();
        let mut lines = filter.lines.as_ptr().add(block * block_lines);
        let mut sums = [[M::zero(); B]; P];
        for row in self.rows {
            let mut input = row.as_ptr().cast::<u8>().add(pixel * pixel_bytes);
            for _ in 0..groups {
                M::accumulate(&mut sums, Group { input, pixel_bytes, lines, block_lines });
                input = input.add(GROUP_BYTES);
                lines = lines.add(4);
            }
        }
        let (floor, outputs) = (M::Lanes::splat(filter.floor), filter.shape.outputs);
        for b in 0..B {
            let channel = (block + b) * LANES;
            let scale = M::Lanes::load(filter.scale.as_ptr().add(channel));
            let bias = M::Lanes::load(filter.bias.as_ptr().add(channel));
            let offsets = filter.offsets.as_ptr().wrapping_add(channel);
            for p in 0..P {
                let value = M::finish(sums[p][b], offsets).mul_add(scale, bias).max(floor);
                Output::store(value, self.to.add((pixel + p) * outputs + channel));
            }
        }
    }
}

pub(super) struct Floats<V>(PhantomData<V>);

impl<V: Lanes> Product for Floats<V> {
    type Lanes = V;
    type Sum = V;

    #[inline(always)]
    unsafe fn zero() -> V {
        V::splat(0.0)
    }

    #[inline(always)]
    unsafe fn accumulate<const P: usize, const B: usize>(sums: &mut [[V; B]; P], group: Group) {
        for k in 0..4 {
            for p in 0..P {
                let value = V::splat(group.word(p, k));
                for b in 0..B {
                    sums[p][b] = value.mul_add(V::load(group.line(b, k)), sums[p][b]);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn finish(sum: V, _: *const i32) -> V {
        sum
    }
}

/// Int8 without special instructions.
pub(super) struct PlainBytes;

impl Product for PlainBytes {
    type Lanes = Portable;
    type Sum = [i32; LANES];

    unsafe fn zero() -> Self::Sum {
        [0; LANES]
    }

    unsafe fn accumulate<const P: usize, const B: usize>(sums: &mut [[Self::Sum; B]; P], group: Group) {
        for (p, b, k) in (0..P * B * 4).map(|i| (i / (4 * B), i / 4 % B, i % 4)) {
            let input: [u8; 4] = group.word(p, k);
            for (sum, weights) in sums[p][b].iter_mut().zip(*group.line::<[[i8; 4]; LANES]>(b, k)) {
                *sum += (0..4).map(|i| i32::from(input[i]) * i32::from(weights[i])).sum::<i32>();
            }
        }
    }

    unsafe fn finish(sum: Self::Sum, _: *const i32) -> Portable {
        Portable(sum.map(|value| value as f32))
    }
}
