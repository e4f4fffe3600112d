//! Lanes in two AVX2 registers or one of AVX-512.

use std::arch::x86_64::*;

use super::{Kernel, Lanes};

#[target_feature(enable = "avx2,fma")]
pub(crate) unsafe fn run_avx2(kernel: impl Kernel) {
    kernel.run::<Avx2>();
}

#[target_feature(enable = "avx2,fma,avx512f,avx512bw,avx512vl,avx512dq")]
pub(crate) unsafe fn run_avx512(kernel: impl Kernel) {
    kernel.run::<Avx512>();
}

#[derive(Clone, Copy)]
pub struct Avx2(pub [__m256; 2]);

#[derive(Clone, Copy)]
pub struct Avx512(pub __m512);

impl Lanes for Avx2 {
    #[inline(always)]
    unsafe fn splat(value: f32) -> Self {
        Self([_mm256_set1_ps(value); 2])
    }

    #[inline(always)]
    unsafe fn load(from: *const f32) -> Self {
        Self([_mm256_loadu_ps(from), _mm256_loadu_ps(from.add(8))])
    }

    #[inline(always)]
    unsafe fn load_bytes(from: *const u8) -> Self {
        let low = _mm256_cvtepu8_epi32(_mm_loadl_epi64(from.cast()));
        let high = _mm256_cvtepu8_epi32(_mm_loadl_epi64(from.add(8).cast()));
        Self([_mm256_cvtepi32_ps(low), _mm256_cvtepi32_ps(high)])
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut f32) {
        _mm256_storeu_ps(to, self.0[0]);
        _mm256_storeu_ps(to.add(8), self.0[1]);
    }

    #[inline(always)]
    unsafe fn store_bytes(self, to: *mut u8) {
        let words = _mm256_packs_epi32(_mm256_cvtps_epi32(self.0[0]), _mm256_cvtps_epi32(self.0[1]));
        let bytes = _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256::<1>(words));
        // Packing works within halves, which exchanges the middle quarters.
        _mm_storeu_si128(to.cast(), _mm_shuffle_epi32::<0b11_01_10_00>(bytes));
    }

    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        Self([_mm256_add_ps(self.0[0], other.0[0]), _mm256_add_ps(self.0[1], other.0[1])])
    }

    #[inline(always)]
    unsafe fn mul(self, other: Self) -> Self {
        Self([_mm256_mul_ps(self.0[0], other.0[0]), _mm256_mul_ps(self.0[1], other.0[1])])
    }

    #[inline(always)]
    unsafe fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self([
            _mm256_fmadd_ps(self.0[0], factor.0[0], addend.0[0]),
            _mm256_fmadd_ps(self.0[1], factor.0[1], addend.0[1]),
        ])
    }

    #[inline(always)]
    unsafe fn max(self, other: Self) -> Self {
        Self([_mm256_max_ps(self.0[0], other.0[0]), _mm256_max_ps(self.0[1], other.0[1])])
    }

    #[inline(always)]
    unsafe fn sum_and_max(self, other: Self) -> (f32, f32) {
        let (sum, max) = (_mm256_add_ps(self.0[0], self.0[1]), _mm256_max_ps(other.0[0], other.0[1]));
        let sum = _mm_add_ps(_mm256_castps256_ps128(sum), _mm256_extractf128_ps::<1>(sum));
        let max = _mm_max_ps(_mm256_castps256_ps128(max), _mm256_extractf128_ps::<1>(max));
        let (sum, max) = (_mm_add_ps(sum, _mm_movehl_ps(sum, sum)), _mm_max_ps(max, _mm_movehl_ps(max, max)));
        let (sum, max) = (_mm_add_ss(sum, _mm_movehdup_ps(sum)), _mm_max_ss(max, _mm_movehdup_ps(max)));
        (_mm_cvtss_f32(sum), _mm_cvtss_f32(max))
    }
}

impl Avx512 {
    #[inline(always)]
    unsafe fn halves(self) -> Avx2 {
        Avx2([_mm512_castps512_ps256(self.0), _mm512_extractf32x8_ps::<1>(self.0)])
    }
}

impl Lanes for Avx512 {
    #[inline(always)]
    unsafe fn splat(value: f32) -> Self {
        Self(_mm512_set1_ps(value))
    }

    #[inline(always)]
    unsafe fn load(from: *const f32) -> Self {
        Self(_mm512_loadu_ps(from))
    }

    #[inline(always)]
    unsafe fn load_bytes(from: *const u8) -> Self {
        Self(_mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128(from.cast()))))
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut f32) {
        _mm512_storeu_ps(to, self.0);
    }

    #[inline(always)]
    unsafe fn store_bytes(self, to: *mut u8) {
        let positive = _mm512_max_epi32(_mm512_cvtps_epi32(self.0), _mm512_setzero_si512());
        _mm_storeu_si128(to.cast(), _mm512_cvtusepi32_epi8(positive));
    }

    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        Self(_mm512_add_ps(self.0, other.0))
    }

    #[inline(always)]
    unsafe fn mul(self, other: Self) -> Self {
        Self(_mm512_mul_ps(self.0, other.0))
    }

    #[inline(always)]
    unsafe fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(_mm512_fmadd_ps(self.0, factor.0, addend.0))
    }

    #[inline(always)]
    unsafe fn max(self, other: Self) -> Self {
        Self(_mm512_max_ps(self.0, other.0))
    }

    #[inline(always)]
    unsafe fn sum_and_max(self, other: Self) -> (f32, f32) {
        self.halves().sum_and_max(other.halves())
    }
}
