//! The nearest others of each point in an image.

use nalgebra::Point2;

/// Points sorted by x, so that a search can stop once x alone is too far.
pub struct Neighbours {
    sorted: Vec<(Point2<f32>, usize)>,
}

impl Neighbours {
    pub fn new(points: impl Iterator<Item = Point2<f64>>) -> Neighbours {
        let mut sorted: Vec<_> = points.map(|point| point.cast::<f32>()).zip(0..).collect();
        sorted.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
        Neighbours { sorted }
    }

    /// The indices of up to `N` points, the nearest first. A point at `place` itself is among them.
    pub fn nearest<const N: usize>(&self, place: &Point2<f64>) -> impl Iterator<Item = usize> + use<N> {
        let place = place.cast::<f32>();
        let (left, right) = self.sorted.split_at(self.sorted.partition_point(|entry| entry.0.x < place.x));
        let mut best = [(f32::INFINITY, 0); N];
        for step in 0.. {
            let mut in_reach = false;
            for (point, index) in [left.iter().nth_back(step), right.get(step)].into_iter().flatten() {
                in_reach |= (point.x - place.x).powi(2) < best[N - 1].0;
                keep_least(&mut best, ((point - place).norm_squared(), *index));
            }
            if !in_reach {
                break;
            }
        }
        best.into_iter().filter(|entry| entry.0.is_finite()).map(|entry| entry.1)
    }
}

/// Puts an entry into a list sorted by its keys, if it beats the last one.
#[inline(always)]
pub fn keep_least<Key: PartialOrd + Copy, const N: usize>(best: &mut [(Key, usize); N], entry: (Key, usize)) {
    if entry.0 < best[N - 1].0 {
        let mut at = N - 1;
        while at > 0 && entry.0 < best[at - 1].0 {
            best[at] = best[at - 1];
            at -= 1;
        }
        best[at] = entry;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_agrees_with_sorting_by_distance() {
        let points: Vec<_> =
            (0..200).map(|i| Point2::new(f64::from(i).sin(), f64::from(i * i).cos())).collect();
        let neighbours = Neighbours::new(points.iter().copied());
        for place in &points {
            let mut sorted: Vec<usize> = (0..points.len()).collect();
            sorted.sort_by(|&a, &b| (points[a] - place).norm().total_cmp(&(points[b] - place).norm()));
            assert_eq!(neighbours.nearest::<5>(place).collect::<Vec<_>>(), sorted[..5]);
        }
        assert_eq!(Neighbours::new(points[..2].iter().copied()).nearest::<5>(&points[0]).count(), 2);
    }
}
