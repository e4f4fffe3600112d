//! An area on the map.

use hairline_geodesy::Geodetic;
use nalgebra::{Point2, Vector2};

use crate::extent::span;
use crate::{Map, Refusal};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Outline {
    corners: Vec<Point2<f64>>,
}

impl Outline {
    /// `from` says what the map's origin is, for an outline that is far from it.
    pub(crate) fn on(map: &Map, places: &[Geodetic], from: &'static str) -> Result<Outline, Refusal> {
        let corners = places.iter().map(|place| map.locate(place, "outline", from));
        let mut corners = corners.collect::<Result<Vec<_>, _>>()?;
        corners.dedup();
        if corners.first() == corners.last() {
            corners.pop();
        }
        let outline = Outline { corners };
        let side = |[a, b]: [Point2<f64>; 2], point: Point2<f64>| (b - a).perp(&(point - a));
        let parts = |a: [Point2<f64>; 2], b: [Point2<f64>; 2]| side(a, b[0]) * side(a, b[1]) < 0.0;
        if outline.edges().any(|a| outline.edges().any(|b| parts(a, b) && parts(b, a))) {
            return Err(Refusal::Outline("crosses itself; list its corners in order, going round"));
        }
        if outline.edges().map(|[a, b]| a.coords.perp(&b.coords) / 2.0).sum::<f64>().abs() < 0.25 {
            return Err(Refusal::Outline("encloses no area; it needs three corners or more"));
        }
        Ok(outline)
    }

    pub(crate) fn corners(&self) -> &[Point2<f64>] {
        &self.corners
    }

    pub(crate) fn edges(&self) -> impl Iterator<Item = [Point2<f64>; 2]> {
        let next = self.corners.iter().cycle().skip(1);
        self.corners.iter().zip(next).map(|(a, b)| [*a, *b])
    }

    pub(crate) fn contains(&self, point: &Point2<f64>) -> bool {
        let passes_east = |[a, b]: &[Point2<f64>; 2]| {
            (a.y > point.y) != (b.y > point.y) && point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x)
        };
        self.edges().filter(passes_east).count() % 2 == 1
    }

    /// Whether a point is inside, or within a distance of the edge.
    pub(crate) fn is_near(&self, point: &Point2<f64>, distance: f64) -> bool {
        let passes = |[a, b]: [Point2<f64>; 2]| {
            let share = ((point - a).dot(&(b - a)) / (b - a).norm_squared()).clamp(0.0, 1.0);
            (a.lerp(&b, share) - point).norm() <= distance
        };
        self.contains(point) || self.edges().any(passes)
    }

    /// The least and greatest of the corners along a unit vector.
    pub(crate) fn span(&self, axis: &Vector2<f64>) -> [f64; 2] {
        span(self.corners.iter().map(|corner| corner.coords.dot(axis)))
    }

    /// The direction of the edge across which it is narrowest.
    pub(crate) fn lengthwise(&self) -> Vector2<f64> {
        let width = |along: &Vector2<f64>| {
            let [least, most] = self.span(&Vector2::new(-along.y, along.x));
            most - least
        };
        let directions = self.edges().map(|[a, b]| (b - a).normalize());
        let widths = directions.map(|along| (width(&along), along));
        widths.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(Vector2::x(), |(_, along)| along)
    }
}
