//! The layers between convolutions, on channels-last rows of `f32` or `u8`: gates, pooling and sums.
//!
//! Channel counts are multiples of 16. Values are taken as stored; callers fold scales into the factors.
#![allow(unsafe_op_in_unsafe_fn)]

use crate::Isa;
use crate::lanes::{Element, Kernel, LANES, Lanes};

/// Defines a function that asserts its conditions and then runs its body on the given lanes `V`.
macro_rules! kernel {
    (
        $(#[$doc:meta])*
        fn $name:ident<$($E:ident)?>($($argument:ident: $kind:ty),*) requires $condition:expr => $body:block
    ) => {
        $(#[$doc])*
        pub fn $name<'a, $($E: Element)?>(isa: Isa, $($argument: $kind),*) {
            struct Arguments<'a, $($E)?>($($kind),*);
            impl<$($E: Element)?> Kernel for Arguments<'_, $($E)?> {
                #[inline(always)]
                unsafe fn run<V: Lanes>(self) {
                    let Arguments($($argument),*) = self;
                    $body
                }
            }
            assert!($condition);
            // SAFETY: the condition just asserted keeps every access of the body within its slice.
            unsafe { isa.dispatch(Arguments($($argument),*)) }
        }
    };
}

fn whole_pixels(elements: usize, channels: usize) -> bool {
    channels.is_multiple_of(LANES) && elements.is_multiple_of(channels)
}

kernel! {
    /// Adds each channel of a run of pixels to `sums`, and raises `peaks` to its largest value.
    fn gather_channels<E>(from: &'a [E], sums: &'a mut [f32], peaks: &'a mut [f32])
    requires whole_pixels(from.len(), sums.len()) && peaks.len() == sums.len() => {
        for c in (0..sums.len()).step_by(LANES) {
            let (mut sum, mut peak) = (V::load(sums.as_ptr().add(c)), V::load(peaks.as_ptr().add(c)));
            for pixel in from.chunks_exact(sums.len()) {
                let value = E::load::<V>(pixel.as_ptr().add(c));
                (sum, peak) = (sum.add(value), peak.max(value));
            }
            sum.store(sums.as_mut_ptr().add(c));
            peak.store(peaks.as_mut_ptr().add(c));
        }
    }
}

kernel! {
    /// For each pixel, the sum and the largest of its channels times their gates.
    fn gather_pixels<E>(from: &'a [E], gates: &'a [f32], sums: &'a mut [f32], peaks: &'a mut [f32])
    requires whole_pixels(from.len(), gates.len()) && !gates.is_empty() => {
        for ((pixel, total), largest) in from.chunks_exact(gates.len()).zip(sums).zip(peaks) {
            let mut sum = E::load::<V>(pixel.as_ptr()).mul(V::load(gates.as_ptr()));
            let (mut peak, mut c) = (sum, LANES);
            while c < gates.len() {
                let value = E::load::<V>(pixel.as_ptr().add(c)).mul(V::load(gates.as_ptr().add(c)));
                (sum, peak, c) = (sum.add(value), peak.max(value), c + LANES);
            }
            (*total, *largest) = sum.sum_and_max(peak);
        }
    }
}

kernel! {
    /// Multiplies each value by its channel's gate and its pixel's.
    fn apply_gates<E>(from: &'a [E], channel_gates: &'a [f32], pixel_gates: &'a [f32], to: &'a mut [E])
    requires whole_pixels(from.len(), channel_gates.len())
        && to.len() == from.len()
        && from.len() == pixel_gates.len() * channel_gates.len() => {
        for c in (0..channel_gates.len()).step_by(LANES) {
            let channel_gate = V::load(channel_gates.as_ptr().add(c));
            for (pixel, &gate) in pixel_gates.iter().enumerate() {
                let at = pixel * channel_gates.len() + c;
                let value = E::load::<V>(from.as_ptr().add(at)).mul(channel_gate).mul(V::splat(gate));
                E::store(value, to.as_mut_ptr().add(at));
            }
        }
    }
}

kernel! {
    /// `to = factors[0] * fine + factors[1] * coarse + factors[2]`, each coarse pixel serving two.
    fn add_upsampled<E>(fine: &'a [E], coarse: &'a [E], channels: usize, factors: [f32; 3], to: &'a mut [E])
    requires whole_pixels(coarse.len(), channels) && fine.len() == 2 * coarse.len() && to.len() == fine.len() => {
        let (of_fine, of_coarse, offset) = (V::splat(factors[0]), V::splat(factors[1]), V::splat(factors[2]));
        for pixel in 0..coarse.len() / channels {
            let mut c = 0;
            while c < channels {
                let shared = E::load::<V>(coarse.as_ptr().add(pixel * channels + c)).mul_add(of_coarse, offset);
                for at in [2 * pixel * channels + c, (2 * pixel + 1) * channels + c] {
                    let value = E::load::<V>(fine.as_ptr().add(at)).mul_add(of_fine, shared);
                    E::store(value, to.as_mut_ptr().add(at));
                }
                c += LANES;
            }
        }
    }
}

kernel! {
    /// `to[x] = bias + Σ weights[r][i] * rows[r][x + i]`, for a multiple of 64 values.
    fn correlate_rows<>(rows: &'a [&'a [f32]], weights: &'a [[f32; 7]], bias: f32, to: &'a mut [f32])
    requires to.len().is_multiple_of(4 * LANES) && rows.iter().all(|row| row.len() >= to.len() + 6) => {
        for x in (0..to.len()).step_by(4 * LANES) {
            let mut sums = [V::splat(bias); 4];
            for (row, weights) in rows.iter().zip(weights) {
                for (i, &weight) in weights.iter().enumerate() {
                    for (part, sum) in sums.iter_mut().enumerate() {
                        *sum = V::load(row.as_ptr().add(x + i + part * LANES)).mul_add(V::splat(weight), *sum);
                    }
                }
            }
            for (part, sum) in sums.into_iter().enumerate() {
                sum.store(to.as_mut_ptr().add(x + part * LANES));
            }
        }
    }
}

/// The largest of each block of 2 by 2 pixels.
pub fn max_pool<E: Element + PartialOrd>(isa: Isa, rows: [&[E]; 2], channels: usize, to: &mut [E]) {
    assert!(whole_pixels(to.len(), channels));
    let blocks = channels / LANES;
    let [above, below] = rows.map(|row| row.as_chunks::<LANES>().0.chunks_exact(2 * blocks));
    let larger = |a: E, b: E| if a > b { a } else { b };
    isa.vectorise(
        #[inline(always)]
        || {
            for ((to, above), below) in
                to.as_chunks_mut::<LANES>().0.chunks_exact_mut(blocks).zip(above).zip(below)
            {
                for (b, to) in to.iter_mut().enumerate() {
                    let (p, q, r, s) = (above[b], above[b + blocks], below[b], below[b + blocks]);
                    *to = std::array::from_fn(|i| larger(larger(p[i], q[i]), larger(r[i], s[i])));
                }
            }
        },
    );
}

/// Replaces each value by `factor / (1 + e^-value)`, within 2e-7 of `factor`.
pub fn sigmoid(isa: Isa, values: &mut [f32], factor: f32) {
    /// Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    isa.vectorise(
        #[inline(always)]
        || {
            for value in values {
                let exponent = (-*value * std::f32::consts::LOG2_E).clamp(-100.0, 100.0);
                let rounded = exponent + ROUNDER;
                let r = (exponent - (rounded - ROUNDER)) * std::f32::consts::LN_2;
                let tail = 1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0));
                let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * tail)));
                let power = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
                *value = factor / (1.0 + series * power);
            }
        },
    );
}
