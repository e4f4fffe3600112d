//! Sixteen `f32` lanes on every instruction set, so that a kernel is written once.
#![allow(unsafe_op_in_unsafe_fn)]

#[cfg(target_arch = "aarch64")]
pub(crate) mod neon;
pub(crate) mod portable;
#[cfg(target_arch = "x86_64")]
pub(crate) mod x86;

use crate::isa::{Isa, Level};

/// Channel counts are multiples of this.
pub const LANES: usize = 16;

/// # Safety
/// Every method needs the implementing type's instruction set, and pointers valid for 16 elements.
pub trait Lanes: Copy {
    unsafe fn splat(value: f32) -> Self;
    unsafe fn load(from: *const f32) -> Self;
    unsafe fn load_bytes(from: *const u8) -> Self;
    unsafe fn store(self, to: *mut f32);
    /// Rounds to even and saturates. The magnitude must be under 2³¹.
    unsafe fn store_bytes(self, to: *mut u8);
    unsafe fn add(self, other: Self) -> Self;
    unsafe fn mul(self, other: Self) -> Self;
    unsafe fn mul_add(self, factor: Self, addend: Self) -> Self;
    unsafe fn max(self, other: Self) -> Self;
    /// The sum of `self`'s lanes and the largest of `other`'s, both by folding halves.
    unsafe fn sum_and_max(self, other: Self) -> (f32, f32);
}

/// How an activation is stored: as `f32`, or quantised to `u8`.
pub trait Element: Copy + Send + Sync + 'static {
    /// # Safety
    /// As for [`Lanes`].
    #[doc(hidden)]
    unsafe fn load<V: Lanes>(from: *const Self) -> V;
    /// # Safety
    /// As for [`Lanes`].
    #[doc(hidden)]
    unsafe fn store<V: Lanes>(value: V, to: *mut Self);
}

impl Element for f32 {
    #[inline(always)]
    unsafe fn load<V: Lanes>(from: *const f32) -> V {
        V::load(from)
    }

    #[inline(always)]
    unsafe fn store<V: Lanes>(value: V, to: *mut f32) {
        value.store(to);
    }
}

impl Element for u8 {
    #[inline(always)]
    unsafe fn load<V: Lanes>(from: *const u8) -> V {
        V::load_bytes(from)
    }

    #[inline(always)]
    unsafe fn store<V: Lanes>(value: V, to: *mut u8) {
        value.store_bytes(to);
    }
}

/// Work that is generic over the lanes. `run` must be `#[inline(always)]`.
pub(crate) trait Kernel {
    unsafe fn run<V: Lanes>(self);
}

impl Isa {
    /// # Safety
    /// The kernel's own conditions on its slices must hold.
    pub(crate) unsafe fn dispatch(self, kernel: impl Kernel) {
        match self.0 {
            Level::Portable => kernel.run::<portable::Portable>(),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 | Level::AvxVnni => x86::run_avx2(kernel),
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 | Level::Avx512Vnni => x86::run_avx512(kernel),
            #[cfg(target_arch = "aarch64")]
            Level::Neon | Level::NeonDot => kernel.run::<neon::Neon>(),
        }
    }
}
