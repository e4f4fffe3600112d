//! Found instances against labelled ones, and average precision, by COCO's rules.

use std::collections::BTreeMap;

pub use hairline_net::Instance as Found;

use crate::item::Instance;

/// IoU of 0.5 to 0.95.
pub(crate) const THRESHOLDS: usize = 10;
/// Only so many instances of a photo count towards average precision.
pub(crate) const MOST_RANKED: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    Right,
    Wrong,
    /// It lies on a crowd.
    Ignored,
}

/// For each found instance, the labelled ones that it meets, in order, with their IoU.
pub(crate) type Overlaps = Vec<Vec<(usize, f64)>>;

/// Against a crowd, only the found instance's own area counts.
fn iou(shared: usize, found: usize, labelled: usize, is_crowd: bool) -> f64 {
    shared as f64 / if is_crowd { found } else { found + labelled - shared } as f64
}

pub(crate) fn mask_overlaps(found: &[&Found], truth: &[Instance]) -> Overlaps {
    let spans = |(owner, instance): (usize, &Instance)| {
        Vec::from_iter(instance.mask.spans().map(|(y, span)| (y, span.start, span.end, owner)))
    };
    let mut runs: Vec<_> = truth.iter().enumerate().flat_map(spans).collect();
    runs.sort_unstable();
    // Labels may overlap, so runs that start in order need not end in order.
    let reach: Vec<(usize, usize)> = (runs.iter())
        .scan((0, 0), |farthest, run| {
            *farthest = (run.0, run.2).max(*farthest);
            Some(*farthest)
        })
        .collect();
    let areas = Vec::from_iter(truth.iter().map(|instance| instance.mask.area()));
    let overlaps = |found: &&Found| {
        let (mut shared, area) = (BTreeMap::new(), found.mask.area());
        for (y, span) in found.mask.spans() {
            let first = reach.partition_point(|&end| end <= (y, span.start));
            for &(_, start, end, owner) in
                runs[first..].iter().take_while(|run| (run.0, run.1) < (y, span.end))
            {
                *shared.entry(owner).or_insert(0) += end.min(span.end).saturating_sub(start.max(span.start));
            }
        }
        shared
            .into_iter()
            .map(|(owner, px)| (owner, iou(px, area, areas[owner], truth[owner].is_crowd)))
            .collect()
    };
    found.iter().map(overlaps).collect()
}

pub(crate) fn box_overlaps(found: &[&Found], truth: &[Instance]) -> Overlaps {
    let area =
        |[left, top, right, bottom]: [usize; 4]| right.saturating_sub(left) * bottom.saturating_sub(top);
    let boxes = Vec::from_iter(truth.iter().map(|instance| instance.mask.bounds().unwrap_or_default()));
    let overlaps = |found: &&Found| {
        let own = found.mask.bounds().unwrap_or_default();
        let meeting = boxes.iter().enumerate().filter_map(|(owner, other)| {
            let shared = area([
                own[0].max(other[0]),
                own[1].max(other[1]),
                own[2].min(other[2]),
                own[3].min(other[3]),
            ]);
            (shared > 0).then(|| (owner, iou(shared, area(own), area(*other), truth[owner].is_crowd)))
        });
        meeting.collect()
    };
    found.iter().map(overlaps).collect()
}

/// Each found instance in turn takes the best free label that it overlaps enough.
pub(crate) fn verdicts(overlaps: &Overlaps, truth: &[Instance]) -> Vec<[Verdict; THRESHOLDS]> {
    let mut taken = vec![[false; THRESHOLDS]; truth.len()];
    let judge = |meets: &Vec<(usize, f64)>| {
        std::array::from_fn(|step| {
            // Rounded as NumPy's `linspace` rounds, since an IoU may equal a threshold.
            let threshold = if step == 9 { 0.95 } else { 0.5 + step as f64 * ((0.95 - 0.5) / 9.0) };
            let mut enough = meets.iter().filter(|(_, iou)| *iou >= threshold);
            let free = enough.clone().filter(|(owner, _)| !truth[*owner].is_crowd && !taken[*owner][step]);
            if let Some(&(owner, _)) = free.max_by(|a, b| a.1.total_cmp(&b.1)) {
                taken[owner][step] = true;
                return Verdict::Right;
            }
            if enough.any(|(owner, _)| truth[*owner].is_crowd) { Verdict::Ignored } else { Verdict::Wrong }
        })
    };
    overlaps.iter().map(judge).collect()
}

/// The mean, at 101 recalls, of the best precision at that recall or more. The verdicts fall by score.
pub(crate) fn average_precision(ranked: impl Iterator<Item = Verdict>, labelled: usize) -> f64 {
    let counted = ranked.filter(|verdict| *verdict != Verdict::Ignored).zip(1u32..);
    let ranks = counted.filter(|(verdict, _)| *verdict == Verdict::Right).map(|(_, rank)| rank);
    let mut curve: Vec<[f64; 2]> = ranks
        .zip(1u32..)
        .map(|(rank, right)| [labelled as f64, rank.into()].map(|all| f64::from(right) / all))
        .collect();
    for index in (1..curve.len()).rev() {
        curve[index - 1][1] = curve[index - 1][1].max(curve[index][1]);
    }
    let precision_at = |recall: f64| {
        curve.get(curve.partition_point(|point| point[0] < recall)).map_or(0.0, |point| point[1])
    };
    (0..=100).map(|percent| precision_at(f64::from(percent) * 0.01)).sum::<f64>() / 101.0
}
