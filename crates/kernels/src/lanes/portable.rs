//! Lanes as an array, for CPUs without a tuned set.

use std::array::from_fn;

use super::{LANES, Lanes};

#[derive(Clone, Copy)]
pub struct Portable(pub [f32; LANES]);

#[inline(always)]
fn fold(mut lanes: [f32; LANES], combine: impl Fn(f32, f32) -> f32) -> f32 {
    for half in [8, 4, 2, 1] {
        for i in 0..half {
            lanes[i] = combine(lanes[i], lanes[i + half]);
        }
    }
    lanes[0]
}

impl Lanes for Portable {
    #[inline(always)]
    unsafe fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    unsafe fn load(from: *const f32) -> Self {
        Self(from.cast::<[f32; LANES]>().read())
    }

    #[inline(always)]
    unsafe fn load_bytes(from: *const u8) -> Self {
        Self(from.cast::<[u8; LANES]>().read().map(f32::from))
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut f32) {
        to.cast::<[f32; LANES]>().write(self.0);
    }

    #[inline(always)]
    unsafe fn store_bytes(self, to: *mut u8) {
        to.cast::<[u8; LANES]>().write(self.0.map(|value| value.round_ties_even() as u8));
    }

    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        Self(from_fn(|i| self.0[i] + other.0[i]))
    }

    #[inline(always)]
    unsafe fn mul(self, other: Self) -> Self {
        Self(from_fn(|i| self.0[i] * other.0[i]))
    }

    #[inline(always)]
    unsafe fn mul_add(self, factor: Self, addend: Self) -> Self {
        // A fused multiply-add would be a library call on these CPUs.
        self.mul(factor).add(addend)
    }

    #[inline(always)]
    unsafe fn max(self, other: Self) -> Self {
        Self(from_fn(|i| self.0[i].max(other.0[i])))
    }

    #[inline(always)]
    unsafe fn sum_and_max(self, other: Self) -> (f32, f32) {
        (fold(self.0, |a, b| a + b), fold(other.0, f32::max))
    }
}
