//! Convolution on NEON.
#![allow(clippy::needless_range_loop)] // plain indices unroll reliably; iterators do not

use std::arch::aarch64::*;
use std::arch::asm;
use std::array::from_fn;

use super::tile::{Floats, Group, Job, Product};
use crate::lanes::Element;
use crate::lanes::neon::Neon;

pub(super) unsafe fn floats(job: Job<f32, f32>) {
    job.run::<Floats<Neon>, 6, 1>();
}

#[target_feature(enable = "dotprod")]
pub(super) unsafe fn bytes(job: Job<u8, impl Element>) {
    job.run::<Bytes, 5, 1>();
}

/// Adds the dot products with word `K` of `input`. The intrinsic for it is not stable.
#[inline]
#[target_feature(enable = "dotprod")]
unsafe fn dot<const K: usize>(mut sum: int32x4_t, weights: int8x16_t, input: int8x16_t) -> int32x4_t {
    asm!(
        "sdot {sum:v}.4s, {weights:v}.16b, {input:v}.4b[{k}]",
        sum = inout(vreg) sum,
        weights = in(vreg) weights,
        input = in(vreg) input,
        k = const K,
        options(pure, nomem, nostack),
    );
    sum
}

/// The dot product is signed on both sides, so the input is lowered by 128 and the offsets undo that.
struct Bytes;

impl Product for Bytes {
    type Lanes = Neon;
    type Sum = [int32x4_t; 4];

    #[inline(always)]
    unsafe fn zero() -> Self::Sum {
        [vdupq_n_s32(0); 4]
    }

    #[inline(always)]
    unsafe fn accumulate<const P: usize, const B: usize>(sums: &mut [[Self::Sum; B]; P], group: Group) {
        let inputs: [_; P] = from_fn(|p| veorq_s8(group.word(p, 0), vdupq_n_s8(i8::MIN)));
        for i in 0..4 * B {
            let (b, quarter) = (i / 4, i % 4);
            let weights: [int8x16_t; 4] = from_fn(|k| *group.line::<int8x16_t>(b, k).add(quarter));
            for p in 0..P {
                let sum = &mut sums[p][b][quarter];
                *sum = dot::<1>(dot::<0>(*sum, weights[0], inputs[p]), weights[1], inputs[p]);
                *sum = dot::<3>(dot::<2>(*sum, weights[2], inputs[p]), weights[3], inputs[p]);
            }
        }
    }

    #[inline(always)]
    unsafe fn finish(sum: Self::Sum, offsets: *const i32) -> Neon {
        Neon(from_fn(|i| vcvtq_f32_s32(vaddq_s32(sum[i], vld1q_s32(offsets.add(4 * i))))))
    }
}
