//! Windows of 8 by 8 pixels, as stereo compares them. Every instruction set gives the same bits.
//!
//! These are meant to be inlined into [`Isa::vectorise`].
#![cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]

use crate::Isa;

pub const SIDE: usize = 8;
pub type Values = [f32; SIDE * SIDE];

/// Where a window's pixels lie in an image, as x and y with 16 bits after the point.
#[derive(Clone, Copy, Debug)]
pub struct Lattice {
    pub first: [i32; 2],
    pub across: [i32; 2],
    pub down: [i32; 2],
}

/// Bilinear samples; `None` if a corner of the window falls on a zero.
///
/// Each of `quads` holds a pixel and those to its right, below it, and both, from the low byte up.
/// A place outside the image reads some other pixel.
#[inline(always)]
pub fn sample(isa: Isa, quads: &[u32], width: i32, lattice: Lattice) -> Option<Values> {
    let last = i32::try_from(quads.len().checked_sub(1)?).ok()?;
    #[cfg(target_arch = "x86_64")]
    if isa.0 != crate::isa::Level::Portable {
        // SAFETY: every other level of x86-64 was detected together with AVX2, and `last` is in `quads`.
        return unsafe { avx2::sample(quads, last, width, lattice) };
    }
    let (mut found, mut right, mut below) = ([0; SIDE * SIDE], [0.0; SIDE * SIDE], [0.0; SIDE * SIDE]);
    for i in 0..SIDE * SIDE {
        let [x, y] = [0, 1].map(|axis| {
            let across = lattice.across[axis].wrapping_mul((i % SIDE) as i32);
            lattice.first[axis]
                .wrapping_add(across)
                .wrapping_add(lattice.down[axis].wrapping_mul((i / SIDE) as i32))
        });
        found[i] =
            quads[((y >> 16).wrapping_mul(width).wrapping_add(x >> 16) as u32).min(last as u32) as usize];
        (right[i], below[i]) = ((x & 0xffff) as f32 / 65536.0, (y & 0xffff) as f32 / 65536.0);
    }
    let mut values = [0.0; SIDE * SIDE];
    for i in 0..SIDE * SIDE {
        let [a, b, c, d] = found[i].to_le_bytes().map(f32::from);
        let (top, bottom) = (a + (b - a) * right[i], c + (d - c) * right[i]);
        values[i] = top + (bottom - top) * below[i];
    }
    [0, SIDE - 1, SIDE * (SIDE - 1), SIDE * SIDE - 1]
        .iter()
        .all(|&corner| found[corner] != 0)
        .then_some(values)
}

#[inline(always)]
pub fn dot(isa: Isa, a: &Values, b: &Values) -> f32 {
    #[cfg(target_arch = "x86_64")]
    if isa.0 != crate::isa::Level::Portable {
        // SAFETY: every other level of x86-64 was detected together with AVX2.
        return unsafe { avx2::dot(a, b) };
    }
    let mut sums = [0.0; SIDE * SIDE];
    for i in 0..SIDE * SIDE {
        sums[i] = a[i] * b[i];
    }
    for half in [32, 16, 8, 4, 2, 1] {
        for i in 0..half {
            sums[i] += sums[i + half];
        }
    }
    sums[0]
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{Lattice, SIDE, Values};

    /// # Safety
    /// `last` must be an index of `quads`.
    #[target_feature(enable = "avx2")]
    #[inline]
    pub unsafe fn sample(quads: &[u32], last: i32, width: i32, lattice: Lattice) -> Option<Values> {
        let (splat, lanes) = (_mm256_set1_epi32, _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
        let start = |axis: usize| {
            _mm256_add_epi32(
                splat(lattice.first[axis]),
                _mm256_mullo_epi32(lanes, splat(lattice.across[axis])),
            )
        };
        let (mut x, mut y, mut rows, mut zeros) = (start(0), start(1), [_mm256_setzero_ps(); SIDE], 0);
        for (number, row) in rows.iter_mut().enumerate() {
            let place = _mm256_add_epi32(
                _mm256_mullo_epi32(_mm256_srai_epi32::<16>(y), splat(width)),
                _mm256_srai_epi32::<16>(x),
            );
            // SAFETY: every index is at most `last`.
            let found = unsafe {
                _mm256_i32gather_epi32::<4>(quads.as_ptr().cast(), _mm256_min_epu32(place, splat(last)))
            };
            if number == 0 || number == SIDE - 1 {
                zeros |= _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(found, splat(0))));
            }
            let low = |bits: __m256i, mask: i32| _mm256_cvtepi32_ps(_mm256_and_si256(bits, splat(mask)));
            let between = |from: __m256, to: __m256, at: __m256i| {
                let share = _mm256_mul_ps(low(at, 0xffff), _mm256_set1_ps(1.0 / 65536.0));
                _mm256_add_ps(from, _mm256_mul_ps(_mm256_sub_ps(to, from), share))
            };
            let top = between(low(found, 255), low(_mm256_srli_epi32::<8>(found), 255), x);
            let bottom = between(
                low(_mm256_srli_epi32::<16>(found), 255),
                low(_mm256_srli_epi32::<24>(found), 255),
                x,
            );
            *row = between(top, bottom, y);
            (x, y) =
                (_mm256_add_epi32(x, splat(lattice.down[0])), _mm256_add_epi32(y, splat(lattice.down[1])));
        }
        // SAFETY: both types are 64 floats.
        (zeros & 0b1000_0001 == 0).then(|| unsafe { transmute::<[__m256; SIDE], Values>(rows) })
    }

    #[target_feature(enable = "avx2")]
    #[inline]
    pub fn dot(a: &Values, b: &Values) -> f32 {
        // SAFETY: each of the eight rows holds eight floats.
        let row = |row: usize| unsafe {
            _mm256_mul_ps(
                _mm256_loadu_ps(a.as_ptr().add(SIDE * row)),
                _mm256_loadu_ps(b.as_ptr().add(SIDE * row)),
            )
        };
        let pair = |first: usize| _mm256_add_ps(row(first), row(first + 4));
        let eight = _mm256_add_ps(_mm256_add_ps(pair(0), pair(2)), _mm256_add_ps(pair(1), pair(3)));
        let four = _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight));
        let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
        _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_samples_a_ramp_alike_and_stays_inside_it() {
        let ramp = |x: u32, y: u32| 1 + 3 * x + 5 * y;
        let quad =
            |(x, y)| ramp(x, y) | ramp(x + 1, y) << 8 | ramp(x, y + 1) << 16 | ramp(x + 1, y + 1) << 24;
        let mut quads: Vec<u32> = (0..400).map(|index| quad((index % 20, index / 20))).collect();
        quads[399] = 0;
        let lattice = Lattice { first: [200_000, 300_001], across: [70_000, -9_000], down: [5_000, 61_000] };
        let portable = Isa::available()[0];
        let plain = sample(portable, &quads, 20, lattice).unwrap();
        for (index, value) in plain.iter().enumerate() {
            let at = |axis: usize| {
                lattice.first[axis]
                    + index as i32 % 8 * lattice.across[axis]
                    + index as i32 / 8 * lattice.down[axis]
            };
            assert!((value - 1.0 - (3 * at(0) + 5 * at(1)) as f32 / 65536.0).abs() < 1e-4);
        }
        let squares: f32 = plain.iter().map(|value| value * value).sum();
        assert!((dot(portable, &plain, &plain) / squares - 1.0).abs() < 1e-6);
        for isa in Isa::available() {
            assert_eq!(sample(isa, &quads, 20, lattice), Some(plain), "{}", isa.name());
            assert_eq!(dot(isa, &plain, &plain), dot(portable, &plain, &plain), "{}", isa.name());
            assert_eq!(sample(isa, &quads, 20, Lattice { down: [0, i32::MIN / 9], ..lattice }), None);
        }
    }
}
