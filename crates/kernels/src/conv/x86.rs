//! Convolution on AVX2 and AVX-512.
#![allow(clippy::needless_range_loop)] // plain indices unroll reliably; iterators do not

use std::arch::x86_64::*;

use super::tile::{Floats, Group, Job, Product};
use crate::lanes::Element;
use crate::lanes::x86::{Avx2, Avx512};

#[target_feature(enable = "avx2,fma")]
pub(super) unsafe fn floats_avx2(job: Job<f32, f32>) {
    job.run::<Floats<Avx2>, 6, 1>();
}

#[target_feature(enable = "avx2,fma,avx512f,avx512bw,avx512vl,avx512dq")]
pub(super) unsafe fn floats_avx512(job: Job<f32, f32>) {
    job.run::<Floats<Avx512>, 8, 3>();
}

#[target_feature(enable = "avx2,fma")]
pub(super) unsafe fn bytes_avx2(job: Job<u8, impl Element>) {
    job.run::<Bytes256<false>, 4, 1>();
}

#[target_feature(enable = "avx2,fma,avxvnni")]
pub(super) unsafe fn bytes_avx_vnni(job: Job<u8, impl Element>) {
    job.run::<Bytes256<true>, 6, 1>();
}

#[target_feature(enable = "avx2,fma,avx512f,avx512bw,avx512vl,avx512dq,avx512vnni")]
pub(super) unsafe fn bytes_avx512_vnni(job: Job<u8, impl Element>) {
    job.run::<Bytes512, 8, 3>();
}

struct Bytes256<const VNNI: bool>;

impl<const VNNI: bool> Product for Bytes256<VNNI> {
    type Lanes = Avx2;
    type Sum = [__m256i; 2];

    #[inline(always)]
    unsafe fn zero() -> Self::Sum {
        [_mm256_setzero_si256(); 2]
    }

    #[inline(always)]
    unsafe fn accumulate<const P: usize, const B: usize>(sums: &mut [[Self::Sum; B]; P], group: Group) {
        for b in 0..B {
            if VNNI {
                for k in 0..4 {
                    for p in 0..P {
                        let (input, sum) = (_mm256_set1_epi32(group.word(p, k)), &mut sums[p][b]);
                        let [low, high] = *group.line::<[__m256i; 2]>(b, k);
                        *sum = [
                            _mm256_dpbusd_avx_epi32(sum[0], input, low),
                            _mm256_dpbusd_avx_epi32(sum[1], input, high),
                        ];
                    }
                }
                continue;
            }
            // The group's weights stay in registers, and its products are summed in 16 bits, then widened.
            let (weights, ones) = (*group.line::<[[__m256i; 2]; 4]>(b, 0), _mm256_set1_epi16(1));
            for p in 0..P {
                let mut narrow = Self::zero();
                for k in 0..4 {
                    let input = _mm256_set1_epi32(group.word(p, k));
                    for half in 0..2 {
                        narrow[half] =
                            _mm256_add_epi16(narrow[half], _mm256_maddubs_epi16(input, weights[k][half]));
                    }
                }
                for half in 0..2 {
                    sums[p][b][half] =
                        _mm256_add_epi32(sums[p][b][half], _mm256_madd_epi16(narrow[half], ones));
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn finish(sum: Self::Sum, _: *const i32) -> Avx2 {
        Avx2([_mm256_cvtepi32_ps(sum[0]), _mm256_cvtepi32_ps(sum[1])])
    }
}

struct Bytes512;

impl Product for Bytes512 {
    type Lanes = Avx512;
    type Sum = __m512i;

    #[inline(always)]
    unsafe fn zero() -> __m512i {
        _mm512_setzero_si512()
    }

    #[inline(always)]
    unsafe fn accumulate<const P: usize, const B: usize>(sums: &mut [[__m512i; B]; P], group: Group) {
        for k in 0..4 {
            for p in 0..P {
                let input = _mm512_set1_epi32(group.word(p, k));
                for b in 0..B {
                    sums[p][b] = _mm512_dpbusd_epi32(sums[p][b], input, *group.line(b, k));
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn finish(sum: __m512i, _: *const i32) -> Avx512 {
        Avx512(_mm512_cvtepi32_ps(sum))
    }
}
