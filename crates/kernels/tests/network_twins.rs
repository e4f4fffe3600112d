//! Each network kernel against a plain twin, on every instruction set of this CPU.

use hairline_kernels::pointwise::*;
use hairline_kernels::{Element, Filter, FilterShape, Isa};

/// Seeded values from 0 to 255.
fn bytes(count: usize, seed: usize) -> Vec<u8> {
    let mix = |i: usize| ((i + 7919 * seed) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (0..count).map(|i| ((mix(i) ^ mix(i) >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 56) as u8).collect()
}

fn floats(count: usize, seed: usize) -> Vec<f32> {
    bytes(count, seed).into_iter().map(|byte| f32::from(byte) / 128.0 - 1.0).collect()
}

#[track_caller]
fn assert_close<T: Copy + Into<f32>>(found: &[T], expected: &[f32], tolerance: f32, isa: Isa) {
    assert_eq!(found.len(), expected.len());
    for (i, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        let found = found.into();
        assert!((found - expected).abs() <= tolerance, "{}: [{i}] is {found}, not {expected}", isa.name());
    }
}

fn shapes() -> impl Iterator<Item = (FilterShape, usize)> {
    let cases = [
        (3, 96, 32, 32, 29),
        (3, 16, 8, 16, 64),
        (1, 48, 48, 48, 8),
        (3, 48, 16, 128, 3),
        (1, 16, 16, 80, 13),
    ];
    cases
        .into_iter()
        .map(|(rows, run, step, outputs, pixels)| (FilterShape { rows, run, step, outputs }, pixels))
}

fn plain_products<T: Copy + Into<f32>>(
    shape: FilterShape,
    weights: &[f32],
    rows: &[&[T]],
    pixels: usize,
) -> Vec<f32> {
    let mut sums = Vec::new();
    for pixel in 0..pixels {
        for weights in weights.chunks(shape.rows * shape.run) {
            let inputs = rows.iter().flat_map(|row| &row[pixel * shape.step..][..shape.run]);
            sums.push(inputs.zip(weights).map(|(&input, weight)| input.into() * weight).sum());
        }
    }
    sums
}

#[test]
fn float_convolution() {
    for (isa, (shape, pixels)) in
        Isa::available().into_iter().flat_map(|isa| shapes().map(move |case| (isa, case)))
    {
        let (weights, bias) = (floats(shape.outputs * shape.rows * shape.run, 1), floats(shape.outputs, 2));
        let row_length = (pixels - 1) * shape.step + shape.run;
        let input = floats(shape.rows * row_length, 3);
        let rows: Vec<_> = input.chunks(row_length).collect();
        let products = plain_products(shape, &weights, &rows, pixels);
        let expected: Vec<_> =
            products.iter().zip(bias.iter().cycle()).map(|(sum, bias)| (sum + bias).max(0.0)).collect();
        let mut found = vec![0.0; expected.len()];
        Filter::from_floats(shape, &weights, bias, 0.0).apply(isa, &rows, &mut found);
        assert_close(&found, &expected, 1e-4, isa);
    }
}

#[test]
fn int8_convolution_is_exact_up_to_the_weight_limit() {
    for (isa, (shape, pixels)) in
        Isa::available().into_iter().flat_map(|isa| shapes().map(move |case| (isa, case)))
    {
        let count = shape.outputs * shape.rows * shape.run;
        let row_length = (pixels - 1) * shape.step + shape.run;
        let mixed = floats(count, 4).iter().map(|weight| (15.0 * weight).round()).collect();
        // Each 16-bit sum gets the most that the limit allows, of one sign or the other.
        let extreme =
            (0..count).map(|i| if i % 16 < 4 && i % 2 == 0 { 15.0 } else { 16.0 } * [1.0, -1.0][i / 2 % 2]);
        for (weights, input) in [
            (mixed, bytes(shape.rows * row_length, 5)),
            (extreme.collect::<Vec<f32>>(), vec![255; shape.rows * row_length]),
        ] {
            let rows: Vec<_> = input.chunks(row_length).collect();
            let products = plain_products(shape, &weights, &rows, pixels);
            let expected: Vec<_> = products.iter().map(|sum| sum / 64.0 + 100.0).collect();
            let (scale, bias) = (vec![1.0 / 64.0; shape.outputs], vec![100.0; shape.outputs]);
            let filter = Filter::from_integers(shape, &weights, scale, bias, f32::MIN);
            let (mut as_floats, mut as_bytes) = (vec![0f32; expected.len()], vec![0u8; expected.len()]);
            filter.apply(isa, &rows, &mut as_floats);
            filter.apply(isa, &rows, &mut as_bytes);
            assert_close(&as_floats, &expected, 0.0, isa);
            let rounded: Vec<_> =
                expected.iter().map(|value| value.round_ties_even().clamp(0.0, 255.0)).collect();
            assert_close(&as_bytes, &rounded, 0.0, isa);
        }
    }
}

fn check_pointwise<E: Element + PartialOrd + Default + Into<f32>>(
    values: &[E],
    stored: fn(f32) -> f32,
    tolerance: f32,
) {
    const CHANNELS: usize = 48;
    let (row, other) = values.split_at(10 * CHANNELS);
    let at = |row: &[E], pixel: usize, channel: usize| -> f32 { row[pixel * CHANNELS + channel].into() };
    let table = |pixels: usize, value: &dyn Fn(usize, usize) -> f32| -> Vec<f32> {
        (0..pixels * CHANNELS).map(|i| stored(value(i / CHANNELS, i % CHANNELS))).collect()
    };
    let gates = floats(CHANNELS, 7);
    for isa in Isa::available() {
        let (mut sums, mut peaks) = (vec![1.0; CHANNELS], vec![f32::MIN; CHANNELS]);
        gather_channels(isa, row, &mut sums, &mut peaks);
        let columns = || (0..CHANNELS).map(|c| (0..10).map(move |p| at(row, p, c)));
        assert_close(&sums, &columns().map(|c| 1.0 + c.sum::<f32>()).collect::<Vec<_>>(), 1e-3, isa);
        assert_close(&peaks, &columns().map(|c| c.fold(f32::MIN, f32::max)).collect::<Vec<_>>(), 0.0, isa);

        gather_pixels(isa, row, &gates, &mut sums[..10], &mut peaks[..10]);
        let gated = || (0..10).map(|p| gates.iter().enumerate().map(move |(c, gate)| at(row, p, c) * gate));
        assert_close(&sums[..10], &gated().map(|p| p.sum()).collect::<Vec<_>>(), 1e-3, isa);
        assert_close(
            &peaks[..10],
            &gated().map(|p| p.fold(f32::MIN, f32::max)).collect::<Vec<_>>(),
            0.0,
            isa,
        );

        let mut found = vec![E::default(); row.len()];
        apply_gates(isa, row, &gates, &gates[..10], &mut found);
        assert_close(&found, &table(10, &|p, c| at(row, p, c) * gates[c] * gates[p]), tolerance, isa);

        add_upsampled(isa, row, &other[..5 * CHANNELS], CHANNELS, [1.5, -0.5, 3.0], &mut found);
        assert_close(
            &found,
            &table(10, &|p, c| 1.5 * at(row, p, c) - 0.5 * at(other, p / 2, c) + 3.0),
            tolerance,
            isa,
        );

        max_pool(isa, [row, other], CHANNELS, &mut found[..5 * CHANNELS]);
        let pair = |row, p: usize, c| at(row, 2 * p, c).max(at(row, 2 * p + 1, c));
        assert_close(
            &found[..5 * CHANNELS],
            &table(5, &|p, c| pair(row, p, c).max(pair(other, p, c))),
            0.0,
            isa,
        );
    }
}

#[test]
fn pointwise_layers() {
    check_pointwise(&floats(960, 6), |value| value, 1e-6);
    check_pointwise(&bytes(960, 6), |value| value.round_ties_even().clamp(0.0, 255.0), 0.0);
}

#[test]
fn spatial_gate() {
    let (input, weights) = (floats(3 * 134, 8), floats(21, 9));
    let rows: Vec<_> = input.chunks(134).collect();
    let sum = |x: usize| (0..21).map(|i| 9.0 * weights[i] * rows[i / 7][x + i % 7]).sum::<f32>() + 0.5;
    let scaled: Vec<_> = weights.iter().map(|weight| 9.0 * weight).collect();
    for isa in Isa::available() {
        let mut found = vec![0.0; 128];
        correlate_rows(isa, &rows, scaled.as_chunks().0, 0.5, &mut found);
        assert_close(&found, &(0..128).map(sum).collect::<Vec<_>>(), 1e-4, isa);
        found.extend([-1e9, 1e9]);
        let expected: Vec<_> = found.iter().map(|value| 2.0 / (1.0 + (-value).exp())).collect();
        sigmoid(isa, &mut found, 2.0);
        assert_close(&found, &expected, 1e-6, isa);
    }
}
