//! Length, widths, area, centroid and direction of a branched line, in any unit, flat or in 3D.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use nalgebra::{Matrix3, Point3, Vector3};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Measured {
    pub value: f64,
    /// 95 %, either way.
    pub uncertainty: f64,
    pub inferred: bool,
}

impl Measured {
    pub fn times(self, factor: f64) -> Measured {
        Measured { value: self.value * factor, uncertainty: self.uncertainty * factor, ..self }
    }
}

/// Branches that meet share an end point exactly.
#[derive(Clone, Debug, Default)]
pub(crate) struct Line {
    pub points: Vec<Point3<f64>>,
    pub widths: Vec<Option<Measured>>,
}

impl Line {
    /// The distance along the line to each point.
    pub fn stations(&self) -> Vec<f64> {
        let steps = self.points.windows(2).map(|pair| (pair[1] - pair[0]).norm());
        let sums = steps.scan(0.0, |sum, step| {
            *sum += step;
            Some(*sum)
        });
        [0.0].into_iter().chain(sums).collect()
    }
}

pub(crate) struct Figures {
    pub length: f64,
    pub longest_path: f64,
    /// Over the points that have a width.
    pub mean_width: Option<f64>,
    pub widest: Option<Widest>,
    /// The share of the length that has a width.
    pub measured_share: f64,
    pub centroid: Point3<f64>,
    /// The unit direction along which the line spreads most.
    pub axis: Vector3<f64>,
    pub tips: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Widest {
    pub width: Measured,
    pub line: usize,
    pub point: usize,
}

/// The maximum width is the largest running median over this many millimetres or pixels, whichever is longer.
pub(crate) const WINDOW_MM: f64 = 10.0;
pub(crate) const WINDOW_PX: f64 = 15.0;

impl Figures {
    pub fn of(lines: &[Line], window: f64) -> Figures {
        let stations: Vec<_> = lines.iter().map(Line::stations).collect();
        // Each point stands for half the way to either neighbour.
        let points = || {
            lines.iter().zip(&stations).flat_map(|(line, stations)| {
                let share = |i: usize| {
                    (stations[(i + 1).min(stations.len() - 1)] - stations[i.saturating_sub(1)]) / 2.0
                };
                (0..stations.len())
                    .map(move |i| (line.points[i], share(i), line.widths[i].map(|width| width.value)))
            })
        };
        let length: f64 = points().map(|(_, share, _)| share).sum();
        let measured: f64 = points().filter_map(|(_, share, width)| width.map(|_| share)).sum();
        let area: f64 = points().filter_map(|(_, share, width)| Some(share * width?)).sum();
        let widest = widest(lines, &stations, window);
        // On a short crack, one pore can lift the mean above every median.
        let mean_width =
            widest.filter(|_| measured > 0.0).map(|widest| widest.width.value.min(area / measured));

        let origin = lines[0].points[0];
        let weighted = || {
            points()
                .map(|(point, share, width)| (point - origin, share * width.or(mean_width).unwrap_or(1.0)))
        };
        let total: f64 = weighted().map(|(_, weight)| weight).sum();
        let middle = weighted().map(|(offset, weight)| offset * weight).sum::<Vector3<f64>>()
            / total.max(f64::MIN_POSITIVE);
        let outer = |offset: Vector3<f64>| offset * offset.transpose();
        let spread = points()
            .map(|(point, share, _)| outer(point - origin - middle) * share)
            .sum::<Matrix3<f64>>()
            .symmetric_eigen();

        let lengths: Vec<_> = stations.iter().map(|stations| stations[stations.len() - 1]).collect();
        let ends = Ends::of(lines, &lengths);
        Figures {
            length,
            longest_path: ends
                .farthest(ends.farthest(0).0)
                .1
                .max(lengths.iter().copied().fold(0.0, f64::max)),
            mean_width,
            widest,
            measured_share: measured / length.max(f64::MIN_POSITIVE),
            centroid: origin + middle,
            axis: spread.eigenvectors.column(spread.eigenvalues.imax()).into(),
            tips: ends.0.iter().filter(|links| links.len() == 1).count(),
        }
    }

    pub fn area(&self) -> Option<f64> {
        self.mean_width.map(|width| width * self.length)
    }

    /// 95 %, either way: how far wiggles are smoothed away, where each tip fades, and the scale.
    pub fn length_uncertainty(&self, of_a_tip: f64, relative_scale: f64) -> f64 {
        (self.length * relative_scale.hypot(0.02)).hypot(of_a_tip * (self.tips as f64).sqrt())
    }
}

/// Windows count if they are mostly measured and their branch is at least half as long;
/// failing those, the one with the most widths does.
fn widest(lines: &[Line], stations: &[Vec<f64>], window: f64) -> Option<Widest> {
    let (mut best, mut widths) = (None::<((usize, f64), Widest)>, Vec::new());
    for (index, (line, stations)) in lines.iter().zip(stations).enumerate() {
        let length = stations[stations.len() - 1];
        for (start, &from) in
            stations.iter().enumerate().take_while(|&(i, &from)| i == 0 || from + window <= length)
        {
            let end = stations.partition_point(|&station| station <= from + window);
            widths.clear();
            widths.extend(line.widths[start..end].iter().flatten());
            let (count, whole) = (widths.len(), length >= window / 2.0 && 2 * widths.len() >= end - start);
            if count > 0 {
                let width = *widths
                    .select_nth_unstable_by((count - 1) / 2, |a: &Measured, b| a.value.total_cmp(&b.value))
                    .1;
                let rank = (if whole { usize::MAX } else { count }, width.value);
                if best.is_none_or(|(best, _)| rank > best) {
                    best = Some((rank, Widest { width, line: index, point: (start + end - 1) / 2 }));
                }
            }
        }
    }
    best.map(|(_, widest)| widest)
}

/// For each distinct end point, the ones that a branch leads to, with its length.
struct Ends(Vec<Vec<(usize, f64)>>);

impl Ends {
    fn of(lines: &[Line], lengths: &[f64]) -> Ends {
        let (mut numbers, mut links) = (HashMap::new(), Vec::new());
        for (line, &length) in lines.iter().zip(lengths) {
            let [a, b] = [line.points[0], line.points[line.points.len() - 1]].map(|end| {
                let count = numbers.len();
                *numbers.entry([end.x, end.y, end.z].map(f64::to_bits)).or_insert(count)
            });
            links.resize(numbers.len(), Vec::new());
            links[a].push((b, length));
            links[b].push((a, length));
        }
        Ends(links)
    }

    /// The end that is farthest along the branches, and how far.
    fn farthest(&self, from: usize) -> (usize, f64) {
        let (mut done, mut last) = (vec![false; self.0.len()], (from, 0.0));
        // The bits of distances sort as the distances do.
        let mut queue = BinaryHeap::from([Reverse((0, from))]);
        while let Some(Reverse((bits, end))) = queue.pop() {
            if !std::mem::replace(&mut done[end], true) {
                last = (end, f64::from_bits(bits));
                queue.extend(
                    self.0[end].iter().map(|&(next, length)| Reverse(((last.1 + length).to_bits(), next))),
                );
            }
        }
        last
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(from: [f64; 2], to: [f64; 2], width: impl Fn(usize) -> Option<f64>) -> Line {
        let [from, to] = [from, to].map(|[x, y]| Point3::new(x, y, 0.0));
        let measured = |value| Measured { value, uncertainty: 0.1, inferred: false };
        Line {
            points: (0..=100).map(|i| from + (to - from) * (i as f64 / 100.0)).collect(),
            widths: (0..=100).map(|i| width(i).map(measured)).collect(),
        }
    }

    #[test]
    fn a_branched_crack_sums_its_branches_and_gives_its_longest_path() {
        let lines =
            [[0.0, 30.0], [100.0, 0.0], [-200.0, 0.0]].map(|tip| line([0.0, 0.0], tip, |_| Some(2.0)));
        let figures = Figures::of(&lines, 15.0);
        assert!((figures.length - 330.0).abs() < 1e-9 && (figures.longest_path - 300.0).abs() < 1e-9);
        assert!((figures.area().unwrap() - 660.0).abs() < 1e-9 && figures.axis.x.abs() > 0.99);
        assert!((figures.centroid.x - (100.0 * 50.0 - 200.0 * 100.0) / 330.0).abs() < 1e-9);
        assert_eq!(figures.tips, 3);
    }

    #[test]
    fn the_maximum_ignores_a_pore_but_not_a_wide_stretch() {
        let width = |i| match i {
            10..=14 => Some(9.0),
            20..=40 => None,
            60..=80 => Some(3.0),
            _ => Some(1.0),
        };
        let widest = Figures::of(&[line([0.0, 0.0], [100.0, 0.0], width)], 15.0).widest.unwrap();
        assert_eq!(widest.width.value, 3.0);
        assert!((60..=80).contains(&widest.point));
        assert!(Figures::of(&[line([0.0, 0.0], [100.0, 0.0], |_| None)], 15.0).widest.is_none());
    }
}
