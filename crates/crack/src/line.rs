//! Polylines.

use nalgebra::Vector2;

pub(crate) type Point = Vector2<f32>;

pub(crate) fn pixel_centre((x, y): (usize, usize)) -> Point {
    Point::new(x as f32 + 0.5, y as f32 + 0.5)
}

pub(crate) fn length(line: &[Point]) -> f32 {
    line.windows(2).map(|pair| (pair[1] - pair[0]).norm()).sum()
}

/// A Gaussian along the line, `sigma` in points. Its ends stay in place.
pub(crate) fn smoothed(line: &[Point], sigma: f32) -> Vec<Point> {
    let last = line.len() as isize - 1;
    let reach = ((2.5 * sigma).ceil() as isize).min(last);
    let weights: Vec<_> = (-reach..=reach).map(|i| (-0.5 * (i as f32 / sigma).powi(2)).exp()).collect();
    let total: f32 = weights.iter().sum();
    let reflected = |i: isize| {
        let end = i.clamp(0, last);
        if i == end { line[i as usize] } else { 2.0 * line[end as usize] - line[(2 * end - i) as usize] }
    };
    // Summing offsets keeps the precision far from the origin.
    let shift = |i: isize| {
        (i - reach..).zip(&weights).map(|(j, &w)| (reflected(j) - line[i as usize]) * w).sum::<Point>()
    };
    (0..=last).map(|i| line[i as usize] + shift(i) / total).collect()
}

/// Evenly spaced points, about `spacing` apart, with both ends: at least two.
pub(crate) fn resampled(line: &[Point], spacing: f32) -> Vec<Point> {
    let total = length(line);
    let steps = (total / spacing).round().max(1.0) as usize;
    let step = total / steps as f32;
    let (mut points, mut ahead) = (vec![line[0]], step);
    for pair in line.windows(2) {
        let span = (pair[1] - pair[0]).norm();
        while ahead < span && points.len() < steps {
            points.push(pair[0].lerp(&pair[1], ahead / span));
            ahead += step;
        }
        ahead -= span;
    }
    points.push(line[line.len() - 1]);
    points
}

pub(crate) fn direction(from: Point, to: Point) -> Point {
    (to - from).try_normalize(1e-6).unwrap_or(Point::x())
}

/// Unit normals, from the points `reach` before and after each.
pub(crate) fn normals(line: &[Point], reach: usize) -> Vec<Point> {
    let normal = |i: usize| {
        let along = direction(line[i.saturating_sub(reach)], line[(i + reach).min(line.len() - 1)]);
        Point::new(-along.y, along.x)
    };
    (0..line.len()).map(normal).collect()
}

/// The direction in which the line leaves through its last point, judged over `span` pixels.
pub(crate) fn heading<'a>(from_the_end: impl IntoIterator<Item = &'a Point>, span: f32) -> Point {
    let mut points = from_the_end.into_iter().copied();
    let end = points.next().unwrap_or_default();
    let mut back = end;
    for point in points {
        back = point;
        if (end - back).norm() >= span {
            break;
        }
    }
    direction(back, end)
}

/// The pixels under a segment, connected by their sides.
pub(crate) fn pixels_under(from: Point, to: Point) -> impl Iterator<Item = (usize, usize)> {
    let steps = (2.0 * (to - from).norm()).ceil().max(1.0);
    let at = move |step: usize| from.lerp(&to, step as f32 / steps).map(|value| value as usize);
    (0..steps as usize).flat_map(move |step| {
        let (a, b) = (at(step), at(step + 1));
        [(a.x, a.y), (b.x, a.y), (b.x, b.y)]
    })
}
