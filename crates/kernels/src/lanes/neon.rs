//! Lanes in four NEON registers.

use std::arch::aarch64::*;
use std::array::from_fn;

use super::Lanes;

#[derive(Clone, Copy)]
pub struct Neon(pub [float32x4_t; 4]);

impl Lanes for Neon {
    #[inline(always)]
    unsafe fn splat(value: f32) -> Self {
        Self([vdupq_n_f32(value); 4])
    }

    #[inline(always)]
    unsafe fn load(from: *const f32) -> Self {
        Self(from_fn(|i| vld1q_f32(from.add(4 * i))))
    }

    #[inline(always)]
    unsafe fn load_bytes(from: *const u8) -> Self {
        let bytes = vld1q_u8(from);
        let (low, high) = (vmovl_u8(vget_low_u8(bytes)), vmovl_high_u8(bytes));
        let words = [
            vmovl_u16(vget_low_u16(low)),
            vmovl_high_u16(low),
            vmovl_u16(vget_low_u16(high)),
            vmovl_high_u16(high),
        ];
        Self(from_fn(|i| vcvtq_f32_u32(words[i])))
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut f32) {
        for i in 0..4 {
            vst1q_f32(to.add(4 * i), self.0[i]);
        }
    }

    #[inline(always)]
    unsafe fn store_bytes(self, to: *mut u8) {
        let [a, b, c, d] = from_fn(|i| vcvtnq_s32_f32(self.0[i]));
        let (low, high) = (vqmovn_high_s32(vqmovn_s32(a), b), vqmovn_high_s32(vqmovn_s32(c), d));
        vst1q_u8(to, vqmovun_high_s16(vqmovun_s16(low), high));
    }

    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        Self(from_fn(|i| vaddq_f32(self.0[i], other.0[i])))
    }

    #[inline(always)]
    unsafe fn mul(self, other: Self) -> Self {
        Self(from_fn(|i| vmulq_f32(self.0[i], other.0[i])))
    }

    #[inline(always)]
    unsafe fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(from_fn(|i| vfmaq_f32(addend.0[i], self.0[i], factor.0[i])))
    }

    #[inline(always)]
    unsafe fn max(self, other: Self) -> Self {
        Self(from_fn(|i| vmaxq_f32(self.0[i], other.0[i])))
    }

    #[inline(always)]
    unsafe fn sum_and_max(self, other: Self) -> (f32, f32) {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
        let sum = vaddq_f32(vaddq_f32(a, c), vaddq_f32(b, d));
        (
            vaddv_f32(vadd_f32(vget_low_f32(sum), vget_high_f32(sum))),
            vmaxvq_f32(vmaxq_f32(vmaxq_f32(e, f), vmaxq_f32(g, h))),
        )
    }
}
