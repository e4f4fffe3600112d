//! Two ways to spare a dilated 3 × 3 convolution most of its products.

use hairline_kernels::Isa;
use hairline_kernels::learn::Convolution;

use super::filter::Part;
use super::tensor::{Tensor, copy_pixels};

impl Tensor {
    /// Pixels that are `step` apart become an image of their own, in which the convolution is not dilated, and
    /// can take Winograd's shortcut.
    pub(super) fn unwoven(&self, step: usize) -> Tensor {
        let [images, height, width, channels] = self.dims;
        let rows = height / step;
        Tensor::from_rows([images * step * step, rows, width / step, channels], |row, to| {
            let (down, across) = (row / rows / step, row / rows % step);
            let from = self.row(down / step * height + row % rows * step + down % step);
            copy_pixels(&from[across * channels..], step * channels, to, channels, channels);
        })
    }

    /// Undoes [`Tensor::unwoven`].
    pub(super) fn woven(&self, step: usize) -> Tensor {
        let [images, rows, columns, channels] = self.dims;
        let height = rows * step;
        Tensor::from_rows([images / (step * step), height, columns * step, channels], |row, to| {
            for across in 0..step {
                let image = (row / height * step + row % step) * step + across;
                let from = self.row(image * rows + row % height / step);
                copy_pixels(from, channels, &mut to[across * channels..], step * channels, channels);
            }
        })
    }
}

impl Part {
    /// For one image. Each tap is a 1 × 1 convolution of only the pixels that it reaches, and at ASPP's rates
    /// those are few.
    pub fn tap_by_tap(&self, isa: Isa, x: &Tensor, dilation: usize) -> Tensor {
        let ([images, height, width, inputs], outputs) = (x.dims, self.bias.len());
        assert_eq!(images, 1);
        let mut sums = Tensor { dims: x.with_channels(outputs), values: self.bias.repeat(height * width) };
        for (tap, weights) in self.weights.chunks(inputs * outputs).enumerate() {
            // Along each axis: where it starts to read, where it starts to write, and for how long.
            let [(left, to_left, columns), (top, to_top, rows)] =
                [(tap % 3, width), (tap / 3, height)].map(|(place, side)| match place {
                    0 => (0, dilation, side.saturating_sub(dilation)),
                    1 => (0, 0, side),
                    _ => (dilation, 0, side.saturating_sub(dilation)),
                });
            if rows * columns == 0 {
                continue;
            }
            let reached = Tensor::from_rows([1, rows, columns, inputs], |row, to| {
                to.copy_from_slice(&x.row(top + row)[left * inputs..][..to.len()]);
            });
            let shape =
                Convolution { input: reached.dims, outputs, kernel: 1, stride: 1, dilation: 1, padding: 0 };
            for (row, terms) in
                shape.forward(isa, &reached.values, weights, None).chunks(columns * outputs).enumerate()
            {
                let sums = &mut sums.values[((to_top + row) * width + to_left) * outputs..];
                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            }
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::super::filter::Filter;
    use super::*;
    use crate::graph::Conv;
    use crate::network::Folded;

    #[test]
    fn both_ways_match_the_plain_convolution() {
        let numbers = |count: usize| Vec::from_iter((0..count).map(|i| (i * i % 89) as f32 / 89.0 - 0.5));
        let x = Tensor { dims: [1, 16, 32, 16], values: numbers(16 * 32 * 16) };
        let filter =
            Filter::new(Folded { weights: numbers(32 * 16 * 9), bias: numbers(32), inputs: 16, kernel: 3 });
        let (isa, Part { weights, bias }) = (Isa::best(), filter.whole());
        for dilation in [2, 4, 6, 18, 40] {
            let (kernel, stride, padding) = (3, 1, dilation);
            let plain = Convolution { input: x.dims, outputs: 32, kernel, stride, dilation, padding };
            let conv = Conv::plain(0, kernel, stride, dilation);
            let (found, wanted) =
                (filter.convolve(isa, &x, &conv), plain.forward(isa, &x.values, weights, Some(bias)));
            assert_eq!(found.dims, plain.output());
            assert!(
                found.values.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-4),
                "dilation {dilation}"
            );
        }
    }
}
