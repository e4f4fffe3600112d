//! Upright rectangles on a surface.

use nalgebra::{Point2, Vector2};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Point2<f64>,
    pub max: Point2<f64>,
}

impl Bounds {
    /// A rectangle with one corner at the origin.
    pub fn of_size(width: f64, height: f64) -> Bounds {
        Bounds { min: Point2::origin(), max: Point2::new(width, height) }
    }

    pub fn around<'a>(points: impl IntoIterator<Item = &'a Point2<f64>>) -> Bounds {
        let far = Point2::new(f64::INFINITY, f64::INFINITY);
        // Comparisons vectorise, where `f64::min` with its care for NaN does not.
        points.into_iter().fold(Bounds { min: far, max: -far }, |bounds, point| Bounds {
            min: bounds.min.coords.zip_map(&point.coords, |a, b| if b < a { b } else { a }).into(),
            max: bounds.max.coords.zip_map(&point.coords, |a, b| if b > a { b } else { a }).into(),
        })
    }

    pub fn size(&self) -> Vector2<f64> {
        self.max - self.min
    }

    pub fn centre(&self) -> Point2<f64> {
        nalgebra::center(&self.min, &self.max)
    }

    pub fn grown(&self, margin: f64) -> Bounds {
        Bounds { min: self.min - Vector2::repeat(margin), max: self.max + Vector2::repeat(margin) }
    }

    pub fn contains(&self, point: &Point2<f64>) -> bool {
        self.overlaps(&Bounds { min: *point, max: *point })
    }

    pub fn overlaps(&self, other: &Bounds) -> bool {
        self.min.x <= other.max.x
            && other.min.x <= self.max.x
            && self.min.y <= other.max.y
            && other.min.y <= self.max.y
    }

    pub fn corners(&self) -> [Point2<f64>; 4] {
        [self.min, Point2::new(self.max.x, self.min.y), self.max, Point2::new(self.min.x, self.max.y)]
    }

    pub(crate) fn random_point(&self, dice: &mut crate::random::Dice) -> Point2<f64> {
        Point2::new(dice.between(self.min.x, self.max.x), dice.between(self.min.y, self.max.y))
    }
}
