//! How far values and points reach.

use crate::{Point, Vector};

/// The least and the greatest.
pub(crate) fn span(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::INFINITY, f64::NEG_INFINITY], |[least, most], at| [least.min(at), most.max(at)])
}

/// The lowest and highest corner.
pub(crate) fn bounds(points: impl Iterator<Item = Point>) -> [Point; 2] {
    let none = [f64::INFINITY, f64::NEG_INFINITY].map(|value| Point::from(Vector::repeat(value)));
    points.fold(none, |[least, most], point| [least.inf(&point), most.sup(&point)])
}
