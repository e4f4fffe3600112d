//! Rough outlines of dark four-sided shapes.

use hairline_photo::{Grey, Raster};
use nalgebra::{Point2, Vector2};

/// Pixels share a threshold in squares of this side.
const BLOCK: usize = 4;
const MIN_SIDE_PX: f64 = 7.0;

/// Corners, clockwise on the screen.
pub(crate) type Quad = [Point2<f64>; 4];

/// Dark pixels side by side, from `start` up to `end`.
struct Run {
    y: u32,
    start: u32,
    end: u32,
    /// An earlier run of the same shape, or itself.
    parent: usize,
}

pub(crate) fn dark_quads(image: &Grey) -> Vec<Quad> {
    let mut runs = connected_runs(image, &thresholds(image));
    let mut last_rows: Vec<u32> = runs.iter().map(|run| run.y).collect();
    for index in 0..runs.len() {
        runs[index].parent = runs[runs[index].parent].parent;
        last_rows[runs[index].parent] = runs[index].y;
    }
    let is_tall = |run: &&Run| f64::from(last_rows[run.parent] - runs[run.parent].y + 1) >= MIN_SIDE_PX;
    let mut tall: Vec<&Run> = runs.iter().filter(is_tall).collect();
    tall.sort_by_key(|run| run.parent);
    tall.chunk_by(|a, b| a.parent == b.parent).filter_map(fit_quad).collect()
}

/// Between the darkest and brightest pixel around each block, and nearer the brightest since blur eats into
/// black. 0 where these are not as far apart as ink and paper, which spares nearly all work on concrete.
fn thresholds(image: &Grey) -> Grey {
    let (width, height) = (image.width / BLOCK, image.height / BLOCK);
    let around = |pick: fn(u8, u8) -> u8, blocks: Grey| {
        let (mut out, mut column) = (blocks.clone(), vec![0; width]);
        for y in 0..height {
            let rows = blocks.row(y.saturating_sub(1)).iter().zip(blocks.row((y + 1).min(height - 1)));
            for ((out, &middle), (&above, &below)) in column.iter_mut().zip(blocks.row(y)).zip(rows) {
                *out = pick(pick(above, below), middle);
            }
            for (x, out) in out.row_mut(y).iter_mut().enumerate() {
                *out = pick(pick(column[x.saturating_sub(1)], column[(x + 1).min(width - 1)]), column[x]);
            }
        }
        out
    };
    let (low, high) = (around(u8::min, extremes(image, u8::min)), around(u8::max, extremes(image, u8::max)));
    let threshold = |(&low, &high): (&u8, &u8)| {
        if high - low >= 20.max(high / 5 * 2) { high - (high - low) / 5 * 2 } else { 0 }
    };
    Raster::new(width, height, low.pixels.iter().zip(&high.pixels).map(threshold).collect())
}

fn extremes(image: &Grey, pick: impl Fn(u8, u8) -> u8) -> Grey {
    let mut blocks = Grey::filled(image.width / BLOCK, image.height / BLOCK, 0);
    let mut column = vec![0; image.width];
    for y in 0..blocks.height {
        column.copy_from_slice(image.row(y * BLOCK));
        for row in 1..BLOCK {
            column
                .iter_mut()
                .zip(image.row(y * BLOCK + row))
                .for_each(|(out, &value)| *out = pick(*out, value));
        }
        for (out, &[a, b, c, d]) in blocks.row_mut(y).iter_mut().zip(column.as_chunks::<BLOCK>().0) {
            *out = pick(pick(a, b), pick(c, d));
        }
    }
    blocks
}

fn connected_runs(image: &Grey, thresholds: &Grey) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    let (mut above, mut limits, mut dark) = (0, Vec::new(), Vec::new());
    for y in 0..thresholds.height * BLOCK {
        if y % BLOCK == 0 {
            limits.clear();
            limits.extend(thresholds.row(y / BLOCK).iter().flat_map(|&limit| [limit; BLOCK]));
        }
        dark.clear();
        dark.extend(image.row(y).iter().zip(&limits).map(|(value, limit)| u8::from(value < limit)));
        let first = runs.len();
        for_each_run(&mut dark, |start, end| {
            let index = runs.len();
            runs.push(Run { y: y as u32, start, end, parent: index });
            while above < first && runs[above].end <= start {
                above += 1;
            }
            for other in above..first {
                if runs[other].start >= end {
                    break;
                }
                let (a, b) = (root(&mut runs, other), root(&mut runs, index));
                runs[a.max(b)].parent = a.min(b);
            }
        });
        above = first;
    }
    runs
}

/// Calls `found` with the start and end of each run of ones, skipping eight equal values at a time.
fn for_each_run(values: &mut Vec<u8>, mut found: impl FnMut(u32, u32)) {
    values.resize((values.len() + 1).next_multiple_of(8), 0);
    let (mut before, mut start) = (0, 0);
    for (bytes, left) in values.as_chunks::<8>().0.iter().zip((0..).step_by(8)) {
        let word = u64::from_le_bytes(*bytes);
        let mut changes = word ^ (word << 8 | before);
        before = word >> 56;
        while changes != 0 {
            let bit = changes.trailing_zeros();
            if word >> bit & 1 == 1 {
                start = left + bit / 8;
            } else {
                found(start, left + bit / 8);
            }
            changes &= changes - 1;
        }
    }
}

fn root(runs: &mut [Run], mut index: usize) -> usize {
    while runs[index].parent != index {
        runs[index].parent = runs[runs[index].parent].parent;
        index = runs[index].parent;
    }
    index
}

/// The corners of a shape whose left and right rims both follow a quadrilateral.
fn fit_quad(runs: &[&Run]) -> Option<Quad> {
    let rim: Vec<Point2<f64>> = (runs.chunk_by(|a, b| a.y == b.y))
        .flat_map(|row| {
            [row[0].start, row[row.len() - 1].end].map(|x| Point2::new(x.into(), f64::from(row[0].y) + 0.5))
        })
        .collect();
    let farthest = |score: &dyn Fn(&Point2<f64>) -> f64| {
        rim.iter().map(|point| (score(point), point)).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| *best.1)
    };
    let middle: Point2<f64> =
        (rim.iter().map(|point| point.coords).sum::<Vector2<f64>>() / rim.len() as f64).into();
    let first = farthest(&|point| (point - middle).norm_squared())?;
    let opposite = farthest(&|point| (point - first).norm_squared())?;
    let outside = |from: Point2<f64>, to: Point2<f64>, point: &Point2<f64>| (point - from).perp(&(to - from));
    let third = farthest(&|point| outside(first, opposite, point).abs())?;
    let [a, b, c] = if outside(first, opposite, &third) > 0.0 {
        [first, third, opposite]
    } else {
        [first, opposite, third]
    };
    // In steep perspective the first two corners can share a side, so the last may lie beyond any edge.
    let completed = [[a, b, c], [b, c, a], [c, a, b]].into_iter().filter_map(|[a, b, c]| {
        let last = farthest(&|point| outside(c, a, point))?;
        Some((outside(c, a, &last), [a, b, c, last]))
    });
    let (_, quad) = completed.max_by(|a, b| a.0.total_cmp(&b.0))?;

    let sides = [0, 1, 2, 3].map(|side| quad[(side + 1) % 4] - quad[side]);
    let lengths = sides.map(|side| side.norm());
    let longest = lengths.into_iter().fold(0.0, f64::max);
    let is_thick = |side: usize| {
        sides[side].perp(&sides[(side + 1) % 4]) > lengths[side] * MIN_SIDE_PX.max(longest / 6.0)
    };
    let on_a_side = |point: &&Point2<f64>| {
        let inside = (0..4).map(|side| sides[side].perp(&(*point - quad[side])) / lengths[side]);
        inside.fold(f64::INFINITY, f64::min).abs() < 1.2 + 0.03 * longest
    };
    ((0..4).all(is_thick) && rim.iter().filter(on_a_side).count() * 10 >= rim.len() * 9).then_some(quad)
}
