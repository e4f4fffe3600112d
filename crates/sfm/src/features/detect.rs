//! Blobs: the extrema of differences of Gaussians over position and scale (Lowe, 2004).

use hairline_kernels::Isa;
use nalgebra::{Matrix3, Vector3};

use super::scale_space::{Octave, STEPS_PER_OCTAVE};

const BORDER: usize = 5;
const DIFFERENCES: usize = STEPS_PER_OCTAVE + 2;
/// A blob that is this much more curved one way than the other is an edge, and slides along it.
const MAX_ELONGATION: f32 = 10.0;

/// In the octave's pixel indices and levels.
#[derive(Clone, Copy)]
pub struct Blob {
    pub x: f32,
    pub y: f32,
    pub level: f32,
    pub contrast: f32,
    pub bright: bool,
}

/// Three rows of every difference, indexed by `[y % 3][level]`.
type Rows = [[Vec<i16>; DIFFERENCES]; 3];

pub fn blobs(octave: &Octave, least_contrast: i16) -> Vec<Blob> {
    let (width, height) = (octave[0].width, octave[0].height);
    let mut rows: Rows = std::array::from_fn(|_| std::array::from_fn(|_| vec![0; width]));
    let (mut highest, mut lowest) = (vec![0; width], vec![0; width]);
    let mut is_extreme = vec![0u8; width.next_multiple_of(8)];
    let mut blobs = Vec::new();
    Isa::best().vectorise(
        #[inline(always)]
        || {
            for newest in BORDER - 1..=height - BORDER {
                for (level, row) in rows[newest % 3].iter_mut().enumerate() {
                    let (sharper, softer) = (octave[level].row(newest), octave[level + 1].row(newest));
                    for ((difference, a), b) in row.iter_mut().zip(sharper).zip(softer) {
                        *difference = a.wrapping_sub(*b) as i16;
                    }
                }
                let y = newest - 1;
                for level in (1..=STEPS_PER_OCTAVE).filter(|_| y >= BORDER) {
                    column_extremes(&rows, level, &mut highest, &mut lowest);
                    mark(&rows[y % 3][level], &highest, &lowest, least_contrast, &mut is_extreme);
                    for (chunk, marks) in is_extreme.as_chunks::<8>().0.iter().enumerate() {
                        let mut marks = u64::from_le_bytes(*marks);
                        while marks != 0 {
                            blobs.extend(located(
                                &rows,
                                8 * chunk + marks.trailing_zeros() as usize / 8,
                                y,
                                level,
                            ));
                            marks &= marks - 1;
                        }
                    }
                }
            }
        },
    );
    blobs
}

/// For each column, the extremes over three rows and three levels.
#[inline(always)]
fn column_extremes(rows: &Rows, level: usize, highest: &mut [i16], lowest: &mut [i16]) {
    let width = highest.len();
    let lowest = &mut lowest[..width];
    highest.fill(i16::MIN);
    lowest.fill(i16::MAX);
    for row in rows {
        let (a, b, c) = (&row[level - 1][..width], &row[level][..width], &row[level + 1][..width]);
        for x in 0..width {
            highest[x] = highest[x].max(a[x]).max(b[x]).max(c[x]);
            lowest[x] = lowest[x].min(a[x]).min(b[x]).min(c[x]);
        }
    }
}

#[inline(always)]
fn mark(values: &[i16], highest: &[i16], lowest: &[i16], least_contrast: i16, is_extreme: &mut [u8]) {
    let count = values.len() - 2 * BORDER;
    let (values, is_extreme) = (&values[BORDER..][..count], &mut is_extreme[BORDER..][..count]);
    let (highest, lowest) = (&highest[BORDER - 1..][..count + 2], &lowest[BORDER - 1..][..count + 2]);
    for x in 0..count {
        let top = highest[x].max(highest[x + 1]).max(highest[x + 2]).max(least_contrast);
        let bottom = lowest[x].min(lowest[x + 1]).min(lowest[x + 2]).min(-least_contrast);
        is_extreme[x] = u8::from((values[x] >= top) | (values[x] <= bottom));
    }
}

/// The peak of a quadratic through the neighbours of an extremum.
fn located(rows: &Rows, x: usize, y: usize, level: usize) -> Option<Blob> {
    let mut cube = [0.0f32; 27];
    for (i, values) in cube.as_chunks_mut::<3>().0.iter_mut().enumerate() {
        let row = &rows[(y + i % 3 - 1) % 3][level + i / 3 - 1][x - 1..x + 2];
        *values = [row[0], row[1], row[2]].map(f32::from);
    }
    let (middle, strides) = (13, [1, 3, 9]);
    // Of equal neighbours only the first counts.
    if cube[..middle].contains(&cube[middle]) {
        return None;
    }
    let slope = Vector3::from(strides.map(|step| (cube[middle + step] - cube[middle - step]) / 2.0));
    let bend = |a: usize| cube[middle + a] + cube[middle - a] - 2.0 * cube[middle];
    let twist = |a: usize, b: usize| {
        (cube[middle + a + b] - cube[middle + a - b] - cube[middle - a + b] + cube[middle - a - b]) / 4.0
    };
    let (xx, yy, xy) = (bend(1), bend(3), twist(1, 3));
    if (xx + yy).powi(2) * MAX_ELONGATION >= (MAX_ELONGATION + 1.0).powi(2) * (xx * yy - xy * xy) {
        return None;
    }
    let (xs, ys) = (twist(1, 9), twist(3, 9));
    let offset = -Matrix3::new(xx, xy, xs, xy, yy, ys, xs, ys, bend(9)).try_inverse()? * slope;
    (offset.amax() < 1.0).then(|| Blob {
        x: x as f32 + offset.x,
        y: y as f32 + offset.y,
        level: level as f32 + offset.z,
        bright: cube[middle] > 0.0,
        contrast: (cube[middle] + slope.dot(&offset) / 2.0).abs(),
    })
}
