//! Moves a skeleton's edge onto the valley in the grey levels, and finds where the valley ends.

use hairline_photo::Grey;

use crate::graph::Edge;
use crate::line::{Point, heading, normals, resampled, smoothed};
use crate::median;
use crate::profile::{Valley, usual_half_width, valleys};
use crate::strip::Strip;

/// A smooth sub-pixel line with evenly spaced points.
#[derive(Clone, Debug)]
pub(crate) struct Centreline {
    pub points: Vec<Point>,
    pub spacing: f32,
    /// Of the valley or, if the photo shows none, of the mask.
    pub half_width: f32,
}

impl Centreline {
    pub fn normals(&self) -> Vec<Point> {
        normals(&self.points, ((1.5 + 0.5 * self.half_width) / self.spacing).round().max(1.0) as usize)
    }

    fn shift(&mut self, offsets: &[f32], sigma_px: f32) {
        let moved: Vec<_> =
            self.points.iter().zip(self.normals()).zip(offsets).map(|((p, n), &o)| p + n * o).collect();
        self.points = resampled(&smoothed(&moved, sigma_px / self.spacing), self.spacing);
    }
}

/// `tips` says which ends are free. Without `grey`, or where it shows no valley, the line follows the mask.
pub(crate) fn centreline(edge: &Edge, tips: [bool; 2], size: Point, grey: Option<&Grey>) -> Centreline {
    let radius = median(edge.radii.iter().copied()).unwrap_or(0.5);
    let points = resampled(&smoothed(&edge.points, (0.6 * radius).max(1.3)), 1.0);
    let slack = radius + 1.5;
    let valley =
        grey.and_then(|grey| Some((grey, usual_half_width(grey, &points, &normals(&points, 3), slack)?)));
    let half_width = valley.map_or(radius, |(_, half_width)| half_width);
    let spacing = (half_width / 5.0).max(1.0);
    let mut line = Centreline { points: resampled(&points, spacing), spacing, half_width };

    // Thinning shortens a line by about its radius. A valley shows its own end, so overshoot for that.
    let overshoot = |end: usize| edge.end_radius(end).max(radius) + half_width + 5.0;
    for end in [1, 0] {
        if tips[end] {
            let by = if valley.is_some() { overshoot(end) } else { 0.5 * edge.end_radius(end) };
            extend(&mut line, by, size);
        }
        line.points.reverse();
    }
    line.points = resampled(&line.points, spacing);
    let Some((grey, _)) = valley else { return line };

    line.shift(&darkest_path(grey, &line, slack + 0.3 * half_width), 1.2 + 0.4 * half_width);
    let mut found = valleys(grey, (&line.points, &line.normals()), half_width, 1, 0..line.points.len());
    for end in [1, 0] {
        if tips[end] {
            let kept = valley_end(&found, ((overshoot(end) + radius + 8.0) / spacing) as usize, spacing);
            line.points.truncate(kept);
            found.truncate(kept);
        }
        line.points.reverse();
        found.reverse();
    }
    // A pore beside the crack pulls a few points aside; the median of five ignores it.
    let offset = |i: usize| {
        let near = &found[i.saturating_sub(2)..(i + 3).min(found.len())];
        let usual = median(near.iter().flatten().map(|valley| valley.centre_px)).unwrap_or(0.0);
        let own = found[i].map_or(usual, |valley| valley.centre_px);
        own.clamp(usual - 0.3, usual + 0.3).clamp(-1.0 - half_width, 1.0 + half_width)
    };
    line.shift(&(0..found.len()).map(offset).collect::<Vec<_>>(), 0.8 + 0.25 * half_width);
    line
}

/// Continues the line straight on from its last point, at most to the photo's border.
fn extend(line: &mut Centreline, by_px: f32, size: Point) {
    let (end, way) =
        (line.points[line.points.len() - 1], heading(line.points.iter().rev(), 8.0 + 2.0 * line.half_width));
    let room = |axis: usize| {
        (if way[axis] > 0.0 { size[axis] - end[axis] } else { end[axis] }) / way[axis].abs().max(1e-6)
    };
    line.points.push(end + way * by_px.min(room(0)).min(room(1)).max(0.0));
}

/// For each point, the offset in pixels of the darkest smooth path within `slack_px` of the line.
fn darkest_path(grey: &Grey, line: &Centreline, slack_px: f32) -> Vec<f32> {
    let blur_px = 0.6 * line.half_width;
    let strip = Strip::new(
        grey,
        &line.points,
        &line.normals(),
        slack_px + blur_px,
        (line.half_width / 4.0).max(0.75),
    );
    let blur = ((blur_px / strip.step) as usize).min(strip.half - 1);
    let count = 2 * (strip.half - blur) + 1;
    let (mut levels, mut profile) = (Vec::with_capacity(count * line.points.len()), Vec::new());
    for index in 0..line.points.len() {
        strip.profile(index, 1, &mut profile);
        levels.extend(profile.windows(2 * blur + 1).map(|window| window.iter().sum::<f32>()));
    }
    let range =
        |row: &[f32]| row.iter().fold(0f32, |a, &b| a.max(b)) - row.iter().fold(f32::MAX, |a, &b| a.min(b));
    let contrast = median(levels.chunks(count).map(range)).unwrap_or(0.0).max(1.0);

    // Dynamic programming, in which a sideways step and straying from the mask's middle both cost a little.
    let (step_cost, stray_cost) = (0.25 * contrast, 0.15 * contrast);
    let mut totals = levels;
    let best_before = |before: &[f32], i: usize| {
        let cost = |j: usize| before[j] + step_cost * (i.abs_diff(j) as f32).powi(2);
        (i.saturating_sub(2)..(i + 3).min(count))
            .map(|j| (cost(j), j))
            .fold((f32::MAX, i), |a, b| if b.0 < a.0 { b } else { a })
    };
    for row in 0..line.points.len() {
        let (before, here) = totals.split_at_mut(row * count);
        let before = &before[row.saturating_sub(1) * count..];
        let lowest = before.iter().fold(f32::MAX, |a, &b| a.min(b));
        for (i, total) in here[..count].iter_mut().enumerate() {
            *total += stray_cost * (strip.offset((i + blur) as f32) / slack_px).powi(2);
            *total += if row > 0 { best_before(before, i).0 - lowest } else { 0.0 };
        }
    }
    let mut rows = totals.chunks(count).rev();
    let last = rows.next().unwrap_or_default();
    let mut path = vec![(0..count).min_by(|&a, &b| last[a].total_cmp(&last[b])).unwrap_or(0)];
    for row in rows {
        path.push(best_before(row, path[path.len() - 1]).1);
    }
    path.iter().rev().map(|&i| strip.offset((i + blur) as f32)).collect()
}

/// How many points to keep so that the line ends with the valley, dropping at most `most`.
fn valley_end(found: &[Option<Valley>], most: usize, spacing: f32) -> usize {
    let missing = |valley: &Option<Valley>| valley.map_or(0.0, |valley| valley.depth * valley.span_px);
    let shortest = found.len().saturating_sub(most).max(found.len().div_ceil(2)).max(2).min(found.len());
    let inner = &found[shortest.saturating_sub(12)..shortest];
    let usual = median(inner.iter().map(missing)).unwrap_or(0.0);
    let usual_depth = median(inner.iter().flatten().map(|valley| valley.depth)).unwrap_or(0.0);
    let dark = |valley: &Option<Valley>| {
        missing(valley) >= 0.25 * usual && valley.is_some_and(|v| v.depth >= 0.45 * usual_depth)
    };
    let end = (shortest..=found.len())
        .rfind(|&end| found[end.saturating_sub(4)..end].iter().all(dark))
        .unwrap_or(shortest);
    // A blunt end's centreline stops short of its outline.
    let blunt_px = found[end.saturating_sub(3)].map_or(0.0, |valley| 0.25 * valley.span_px);
    (end - ((blunt_px / spacing) as usize).min(end - shortest)).max(shortest)
}
