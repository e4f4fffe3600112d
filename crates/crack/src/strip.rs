//! Grey levels across a line, straightened into one profile per point.

use hairline_kernels::Isa;
use hairline_photo::Grey;

use crate::line::Point;

pub(crate) struct Strip {
    /// Pixels between the samples of a profile.
    pub step: f32,
    /// Samples on either side of the middle one.
    pub half: usize,
    values: Vec<f32>,
}

impl Strip {
    /// Reaches `reach` pixels to either side, in steps of `finest` or, for a wide reach, coarser ones.
    pub fn new(grey: &Grey, line: &[Point], normals: &[Point], reach: f32, finest: f32) -> Strip {
        let step = finest.max(reach / 48.0);
        let half = (reach / step).ceil() as usize;
        let mut values = vec![0.0; line.len() * (2 * half + 1)];
        Isa::best().vectorise(
            #[inline(always)]
            || {
                for ((point, normal), row) in
                    line.iter().zip(normals).zip(values.chunks_exact_mut(2 * half + 1))
                {
                    for (offset, value) in (-(half as i32)..).zip(row) {
                        *value = cubic(grey, point + normal * (offset as f32 * step));
                    }
                }
            },
        );
        Strip { step, half, values }
    }

    /// The mean of the profiles up to `along` points before and after `index`.
    pub fn profile(&self, index: usize, along: usize, profile: &mut Vec<f32>) {
        let size = 2 * self.half + 1;
        let rows = index.saturating_sub(along)..(index + along + 1).min(self.values.len() / size);
        let share = 1.0 / rows.len() as f32;
        profile.clear();
        profile.resize(size, 0.0);
        for row in self.values[rows.start * size..rows.end * size].chunks_exact(size) {
            profile.iter_mut().zip(row).for_each(|(sum, value)| *sum += share * value);
        }
    }

    /// Pixels from the line to a place in a profile.
    pub fn offset(&self, sample: f32) -> f32 {
        (sample - self.half as f32) * self.step
    }
}

/// Catmull-Rom interpolation; the border repeats outwards.
#[inline(always)]
fn cubic(grey: &Grey, at: Point) -> f32 {
    let ((left, across), (top, down)) = (taps(at.x), taps(at.y));
    let mut rows = [[0; 4]; 4];
    if left >= 0 && top >= 0 && left + 4 <= grey.width as isize && top + 4 <= grey.height as isize {
        let block = &grey.pixels[top as usize * grey.width + left as usize..];
        for (y, row) in rows.iter_mut().enumerate() {
            row.copy_from_slice(&block[y * grey.width..][..4]);
        }
    } else {
        for (i, level) in (0..).zip(rows.as_flattened_mut()) {
            *level = grey.clamped(left + i % 4, top + i / 4);
        }
    }
    let mut columns = [0.0; 4];
    for (row, weight) in rows.iter().zip(down) {
        for (column, &level) in columns.iter_mut().zip(row) {
            *column += weight * f32::from(level);
        }
    }
    columns.iter().zip(across).map(|(column, weight)| column * weight).sum()
}

/// The first of the four pixels around a coordinate, and their weights.
#[inline(always)]
fn taps(at: f32) -> (isize, [f32; 4]) {
    // The bias makes truncation round down.
    const BIAS: i32 = 4096;
    const POWERS: [[f32; 4]; 4] =
        [[-0.5, 1.5, -1.5, 0.5], [1.0, -2.5, 2.0, -0.5], [-0.5, 0.0, 0.5, 0.0], [0.0, 1.0, 0.0, 0.0]];
    let whole = (at + (BIAS as f32 - 0.5)) as i32 - BIAS;
    let (fraction, mut weights) = (at - 0.5 - whole as f32, POWERS[0]);
    for factors in &POWERS[1..] {
        for (weight, factor) in weights.iter_mut().zip(factors) {
            *weight = *weight * fraction + factor;
        }
    }
    (whole as isize - 1, weights)
}
