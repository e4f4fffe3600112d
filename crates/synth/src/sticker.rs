//! Flat pictures stuck on a surface, such as tags and survey targets.

use hairline_photo::Rgb;
use nalgebra::{Point2, Rotation2, Vector2, Vector3};

use crate::Bounds;
use crate::tile::Tile;
use crate::tone::srgb_to_linear;

/// The share of light that black ink and white paper reflect.
const INK: f32 = 0.025;
const PAPER: f32 = 0.7;

/// A grid of square cells with sharp borders.
#[derive(Clone, Debug)]
pub struct Sticker {
    /// In sRGB.
    pub cells: Rgb,
    pub cell_mm: f64,
    pub centre_mm: Point2<f64>,
    /// Clockwise, as seen on the surface.
    pub turn_rad: f64,
}

impl Sticker {
    /// A square survey target with two red and two yellow quarters.
    pub fn quadrant_target(centre_mm: Point2<f64>, side_mm: f64, turn_rad: f64) -> Sticker {
        let (red, yellow) = ([205, 35, 35], [245, 215, 40]);
        let cells = Rgb::new(2, 2, vec![red, yellow, yellow, red]);
        Sticker { cells, cell_mm: side_mm / 2.0, centre_mm, turn_rad }
    }

    /// The place on the surface of a point given in cells from the top left corner.
    pub fn point_mm(&self, in_cells: Point2<f64>) -> Point2<f64> {
        self.centre_mm + Rotation2::new(self.turn_rad) * (in_cells.coords - self.size() / 2.0) * self.cell_mm
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::around([&self.centre_mm]).grown(self.size().norm() / 2.0 * self.cell_mm)
    }

    fn size(&self) -> Vector2<f64> {
        Vector2::new(self.cells.width as f64, self.cells.height as f64)
    }

    /// Calls `paint` with each pixel that it touches, the share covered, and the red, green and blue light
    /// of that share.
    pub(crate) fn draw(&self, tile: &Tile, mut paint: impl FnMut(usize, f32, Vector3<f32>)) {
        if !self.bounds().overlaps(&tile.bounds) {
            return;
        }
        let (turn, size) = (Rotation2::new(self.turn_rad), self.size());
        // A box along the cells' axes with the same spread as the pixel.
        let spread =
            [Vector2::x(), Vector2::y()].map(|axis| tile.extents_along(&(turn * axis)).norm() / self.cell_mm);
        let light_of: [f32; 256] =
            std::array::from_fn(|value| INK + (PAPER - INK) * srgb_to_linear(value as f32 / 255.0));
        for (pixel, at_mm) in tile.at_mm.iter().enumerate() {
            let at = turn.inverse() * (at_mm - self.centre_mm) / self.cell_mm + size / 2.0;
            let shares = |axis: usize| {
                let (low, high) = (at[axis] - spread[axis] / 2.0, at[axis] + spread[axis] / 2.0);
                (low as usize..high.ceil().min(size[axis]) as usize).map(move |cell| {
                    (cell, ((high.min(cell as f64 + 1.0) - low.max(cell as f64)) / spread[axis]) as f32)
                })
            };
            let (mut covered, mut light) = (0.0, Vector3::zeros());
            for (y, down) in shares(1) {
                for (x, across) in shares(0) {
                    covered += across * down;
                    light +=
                        Vector3::from(self.cells.row(y)[x].map(|v| light_of[usize::from(v)])) * across * down;
                }
            }
            if covered > 1e-6 {
                paint(pixel, covered, light / covered);
            }
        }
    }
}
