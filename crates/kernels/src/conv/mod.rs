//! Direct convolution of channels-last rows, in `f32` or int8, with scale, bias and ReLU fused.
//!
//! One kernel row of one output pixel reads a contiguous run of its input row, in groups of 16 bytes.
//! Weights are laid out the same way for every instruction set: for each block of 16 outputs, one
//! 64-byte line for every 4 bytes of input.
#![allow(unsafe_op_in_unsafe_fn)]

#[cfg(target_arch = "aarch64")]
mod neon;
mod tile;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::marker::PhantomData;

use crate::isa::{Isa, Level};
use crate::lanes::portable::Portable;
use crate::lanes::{Element, LANES};
use tile::{Floats, Job, PlainBytes};

const GROUP_BYTES: usize = 16;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([[u8; 4]; LANES]);

/// What a filter reads and writes for one output pixel.
#[derive(Clone, Copy, Debug)]
pub struct FilterShape {
    /// Input rows.
    pub rows: usize,
    /// Contiguous elements of each input row: kernel width times channels, up to whole 16 bytes.
    pub run: usize,
    /// Elements from one output pixel's run to the next.
    pub step: usize,
    /// A multiple of 16.
    pub outputs: usize,
}

/// Computes `max(floor, scale * (weights · input) + bias)` for each output channel.
pub struct Filter<Input> {
    shape: FilterShape,
    lines: Vec<Line>,
    /// 128 times each output's sum of int8 weights, for instructions that need signed input.
    offsets: Vec<i32>,
    scale: Vec<f32>,
    bias: Vec<f32>,
    floor: f32,
    input: PhantomData<Input>,
}

/// The largest sum of one sign among weights whose products share a 16-bit accumulator.
///
/// AVX2 has no 32-bit dot product. Up to [`SHARED_WEIGHT_LIMIT`], its 16-bit sums cannot overflow,
/// so every CPU gets the same exact result.
pub fn shared_weight_sum(weights: &[f32]) -> f32 {
    let mut largest = 0f32;
    for group in weights.as_chunks::<GROUP_BYTES>().0 {
        let [mut positive, mut negative] = [[0f32; 4]; 2];
        for quad in group.as_chunks::<4>().0 {
            for i in 0..4 {
                positive[i] += quad[i].max(0.0);
                negative[i] -= quad[i].min(0.0);
            }
        }
        for sums in [positive, negative] {
            largest = largest.max(sums[0] + sums[1]).max(sums[2] + sums[3]);
        }
    }
    largest
}

pub const SHARED_WEIGHT_LIMIT: f32 = 127.0;

impl<Input: Element> Filter<Input> {
    fn pack(shape: FilterShape, words: &[[u8; 4]], scale: Vec<f32>, bias: Vec<f32>, floor: f32) -> Self {
        let run_bytes = shape.run * size_of::<Input>();
        let depth = shape.rows * run_bytes / 4;
        assert!(run_bytes.is_multiple_of(GROUP_BYTES) && shape.outputs.is_multiple_of(LANES));
        assert!(words.len() == depth * shape.outputs && [scale.len(), bias.len()] == [shape.outputs; 2]);
        let mut lines = Vec::with_capacity(words.len() / LANES);
        for block in words.chunks(depth * LANES) {
            lines.extend((0..depth).map(|k| Line(std::array::from_fn(|lane| block[lane * depth + k]))));
        }
        let sum = |words: &[[u8; 4]]| words.as_flattened().iter().map(|&w| i32::from(w as i8)).sum::<i32>();
        let offsets = match size_of::<Input>() {
            1 => words.chunks(depth).map(|words| 128 * sum(words)).collect(),
            _ => Vec::new(),
        };
        Filter { shape, lines, offsets, scale, bias, floor, input: PhantomData }
    }

    pub fn shape(&self) -> FilterShape {
        self.shape
    }

    /// Checks everything that the kernels rely on.
    fn job<'a, Output>(&'a self, rows: &'a [&'a [Input]], to: &'a mut [Output]) -> Job<'a, Input, Output> {
        let pixels = to.len() / self.shape.outputs;
        let reach = pixels.saturating_sub(1) * self.shape.step + self.shape.run;
        assert!(to.len().is_multiple_of(self.shape.outputs) && rows.len() == self.shape.rows);
        assert!(rows.iter().all(|row| row.len() >= reach));
        Job { filter: self, rows, to: to.as_mut_ptr(), pixels }
    }
}

impl Filter<f32> {
    /// `weights` is indexed by output, row and place in the run.
    pub fn from_floats(shape: FilterShape, weights: &[f32], bias: Vec<f32>, floor: f32) -> Self {
        let words: Vec<_> = weights.iter().map(|weight| weight.to_ne_bytes()).collect();
        Self::pack(shape, &words, vec![1.0; shape.outputs], bias, floor)
    }

    /// Fills `to` with whole pixels; the first one's runs start where the `rows` do.
    pub fn apply(&self, isa: Isa, rows: &[&[f32]], to: &mut [f32]) {
        let job = self.job(rows, to);
        // SAFETY: `job` checked the bounds, and an `Isa` exists only for detected features.
        unsafe {
            match isa.0 {
                Level::Portable => job.run::<Floats<Portable>, 2, 1>(),
                #[cfg(target_arch = "x86_64")]
                Level::Avx2 | Level::AvxVnni => x86::floats_avx2(job),
                #[cfg(target_arch = "x86_64")]
                Level::Avx512 | Level::Avx512Vnni => x86::floats_avx512(job),
                #[cfg(target_arch = "aarch64")]
                Level::Neon | Level::NeonDot => neon::floats(job),
            }
        }
    }
}

impl Filter<u8> {
    /// `weights` are whole numbers within [`SHARED_WEIGHT_LIMIT`], indexed as for floats.
    pub fn from_integers(
        shape: FilterShape,
        weights: &[f32],
        scale: Vec<f32>,
        bias: Vec<f32>,
        floor: f32,
    ) -> Self {
        assert!(shared_weight_sum(weights) <= SHARED_WEIGHT_LIMIT);
        let words: Vec<_> =
            weights.as_chunks::<4>().0.iter().map(|quad| quad.map(|w| w as i8 as u8)).collect();
        Self::pack(shape, &words, scale, bias, floor)
    }

    /// As for floats. Slow unless [`Isa::has_int8`].
    pub fn apply<Output: Element>(&self, isa: Isa, rows: &[&[u8]], to: &mut [Output]) {
        let job = self.job(rows, to);
        // SAFETY: `job` checked the bounds, and an `Isa` exists only for detected features.
        unsafe {
            match isa.0 {
                Level::Portable => job.run::<PlainBytes, 1, 1>(),
                #[cfg(target_arch = "x86_64")]
                Level::Avx2 | Level::Avx512 => x86::bytes_avx2(job),
                #[cfg(target_arch = "x86_64")]
                Level::AvxVnni => x86::bytes_avx_vnni(job),
                #[cfg(target_arch = "x86_64")]
                Level::Avx512Vnni => x86::bytes_avx512_vnni(job),
                #[cfg(target_arch = "aarch64")]
                Level::Neon => job.run::<PlainBytes, 1, 1>(),
                #[cfg(target_arch = "aarch64")]
                Level::NeonDot => neon::bytes(job),
            }
        }
    }
}

impl Isa {
    /// Whether int8 convolution is faster than `f32`.
    pub fn has_int8(self) -> bool {
        match self.0 {
            Level::Portable => false,
            #[cfg(target_arch = "aarch64")]
            Level::Neon => false,
            _ => true,
        }
    }
}
