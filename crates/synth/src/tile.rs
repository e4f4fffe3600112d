//! A small square of pixels laid on a surface: the unit in which everything is drawn.

use nalgebra::{Matrix2, Point2, Vector2};

use crate::Bounds;

pub(crate) const SIDE: usize = 32;
pub(crate) const PIXELS: usize = SIDE * SIDE;

/// One value for each pixel of a tile, by rows.
pub(crate) type Layer = [f32; PIXELS];

pub(crate) struct Tile<'a> {
    /// Where the middle of each pixel falls.
    pub at_mm: &'a [Point2<f64>; PIXELS],
    /// Its columns are the steps on the surface to the next pixel across and the next one down.
    pub mm_from_px: Matrix2<f64>,
    /// Holds every pixel whole.
    pub bounds: Bounds,
}

impl Tile<'_> {
    pub fn new(at_mm: &[Point2<f64>; PIXELS], mm_from_px: Matrix2<f64>) -> Tile<'_> {
        Tile { at_mm, mm_from_px, bounds: Bounds::around(at_mm).grown(mm_from_px.norm()) }
    }

    /// No part of a pixel is farther than this from its middle.
    pub fn reach_mm(&self) -> f64 {
        self.mm_from_px.norm()
    }

    /// The side of a square as large as a pixel's footprint.
    pub fn pixel_mm(&self) -> f64 {
        self.mm_from_px.determinant().abs().sqrt()
    }

    /// How far a pixel's two sides extend along a unit direction.
    pub fn extents_along(&self, direction: &Vector2<f64>) -> Vector2<f64> {
        self.mm_from_px.tr_mul(direction).abs()
    }
}
