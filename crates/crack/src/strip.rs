//! Grey levels across a line, straightened into one profile per point.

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
        let mut values = Vec::with_capacity(line.len() * (2 * half + 1));
        for (point, normal) in line.iter().zip(normals) {
            values.extend(
                (0..=2 * half).map(|i| cubic(grey, point + normal * ((i as f32 - half as f32) * step))),
            );
        }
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
#[inline]
fn cubic(grey: &Grey, at: Point) -> f32 {
    // The bias makes truncation round down.
    const BIAS: i32 = 4096;
    let split = |value: f32| {
        let whole = (value + (BIAS as f32 - 0.5)) as i32 - BIAS;
        let t = value - 0.5 - whole as f32;
        let weights =
            [[-0.5, 1.0, -0.5, 0.0], [1.5, -2.5, 0.0, 1.0], [-1.5, 2.0, 0.5, 0.0], [0.5, -0.5, 0.0, 0.0]];
        (whole as isize - 1, weights.map(|[a, b, c, d]: [f32; 4]| ((a * t + b) * t + c) * t + d))
    };
    let ((left, across), (top, down)) = (split(at.x), split(at.y));
    let inside = left >= 0 && top >= 0 && left + 4 <= grey.width as isize && top + 4 <= grey.height as isize;
    let mut columns = [0.0; 4];
    for (y, weight) in (top..).zip(down) {
        let row: [u8; 4] = match grey
            .pixels
            .get((y * grey.width as isize + left) as usize..)
            .and_then(<[u8]>::first_chunk)
        {
            Some(row) if inside => *row,
            _ => std::array::from_fn(|i| grey.clamped(left + i as isize, y)),
        };
        columns = std::array::from_fn(|i| columns[i] + weight * f32::from(row[i]));
    }
    columns.iter().zip(across).map(|(column, weight)| column * weight).sum()
}
