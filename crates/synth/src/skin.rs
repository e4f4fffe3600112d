//! Everything that is drawn on one surface.

use nalgebra::{Point2, Vector3};

use crate::stroke::{coverage, share_along};
use crate::tile::{Layer, PIXELS, Tile};
use crate::{Bounds, Concrete, Crack, Sticker, Stroke};

/// A surface's looks, in millimetres with x right and y down as seen from outside.
#[derive(Clone, Debug, Default)]
pub struct Skin {
    pub concrete: Concrete,
    pub marks: Vec<Mark>,
    pub blots: Vec<Blot>,
    pub cracks: Vec<Crack>,
    pub stickers: Vec<Sticker>,
}

/// A sharp line or dot that is no crack: a joint, a form line, a tie hole.
#[derive(Clone, Debug)]
pub struct Mark {
    pub stroke: Stroke,
    /// Its light as a share of the surface's.
    pub light: f32,
}

/// A soft patch around a straight line.
#[derive(Clone, Debug)]
pub struct Blot {
    pub kind: BlotKind,
    pub from_mm: Point2<f64>,
    pub to_mm: Point2<f64>,
    pub radius_mm: f64,
    /// It fades out over this distance inside its rim.
    pub soft_mm: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BlotKind {
    /// Leaves this share of the light, with a rim that follows the mottling.
    Stain(f32),
    /// Leaves this share of the light.
    Shadow(f32),
    /// Has no mottling and no pores, like paint.
    Blank,
}

/// Red, green and blue relative to grey, in steps of 1/64.
pub(crate) type Tint = [u8; 3];
pub(crate) const TINT_UNIT: f32 = 64.0;

pub(crate) fn tint_of(relative: [f32; 3]) -> Tint {
    relative.map(|value| (value * TINT_UNIT + 0.5) as u8)
}

impl Blot {
    /// How deep each pixel lies in the blot, in units of its soft rim; `None` if all are outside.
    fn depths(&self, tile: &Tile) -> Option<Box<Layer>> {
        if !Bounds::around([&self.from_mm, &self.to_mm]).grown(self.radius_mm).overlaps(&tile.bounds) {
            return None;
        }
        let depth = |at: &Point2<f64>| {
            let nearest = self.from_mm.lerp(&self.to_mm, share_along(&self.from_mm, &self.to_mm, at));
            ((self.radius_mm - (at - nearest).norm()) / self.soft_mm) as f32
        };
        let (middle, spread) =
            (depth(&tile.bounds.centre()), (tile.bounds.size().norm() / self.soft_mm) as f32 / 2.0);
        if middle + spread < 0.0 {
            None
        } else if middle - spread > 4.0 {
            Some(Box::new([4.0; PIXELS]))
        } else {
            let mut depths = Box::new([0.0; PIXELS]);
            depths.iter_mut().zip(tile.at_mm).for_each(|(value, at)| *value = depth(at));
            Some(depths)
        }
    }
}

fn smooth_step(layer: &mut Layer) -> &Layer {
    for value in layer.iter_mut() {
        let share = value.clamp(0.0, 1.0);
        *value = share * share * (3.0 - 2.0 * share);
    }
    layer
}

/// Where `coverage` is full, leaves the share `left` of the light.
fn darken(light: &mut Layer, coverage: &Layer, left: f32) {
    light.iter_mut().zip(coverage).for_each(|(light, share)| *light *= 1.0 - (1.0 - left) * share);
}

/// Takes from each pixel the light that falls into cracks.
pub(crate) fn draw_cracks(cracks: &[Crack], tile: &Tile, light: &mut Layer) {
    for crack in cracks {
        if let Some(opening) = coverage(&crack.branches, tile) {
            darken(light, &opening, crack.floor);
        }
    }
}

impl Skin {
    pub fn of(concrete: Concrete) -> Skin {
        Skin { concrete, ..Skin::default() }
    }

    pub(crate) fn has_sticker_at(&self, at_mm: &Point2<f64>) -> bool {
        self.stickers.iter().any(|sticker| sticker.bounds().contains(at_mm))
    }

    /// The share of light that each pixel reflects, and its colour.
    pub(crate) fn draw(&self, tile: &Tile) -> (Layer, [Tint; PIXELS]) {
        let mut texture = self.concrete.log_light(tile);
        let mut light = [self.concrete.albedo; PIXELS];
        let mut shadows = Vec::new();
        for blot in &self.blots {
            let Some(mut depths) = blot.depths(tile) else { continue };
            match blot.kind {
                BlotKind::Blank => darken(&mut texture, smooth_step(&mut depths), 0.0),
                BlotKind::Shadow(left) => shadows.push((depths, left)),
                BlotKind::Stain(left) => {
                    for (depth, log) in depths.iter_mut().zip(&texture) {
                        *depth *= (1.0 - 2.5 * log).clamp(0.25, 4.0);
                    }
                    darken(&mut light, smooth_step(&mut depths), left);
                }
            }
        }
        // Close enough to the exponential, and many times quicker.
        light.iter_mut().zip(texture).for_each(|(light, log)| *light *= (1.0 + log / 4.0).powi(4));
        for mark in &self.marks {
            if let Some(covered) = coverage(std::slice::from_ref(&mark.stroke), tile) {
                darken(&mut light, &covered, mark.light);
            }
        }
        draw_cracks(&self.cracks, tile, &mut light);
        let mut tints = [tint_of(self.concrete.tint); PIXELS];
        for sticker in &self.stickers {
            sticker.draw(tile, |pixel, share, colour| {
                let colour = colour.lerp(&(Vector3::from(self.concrete.tint) * light[pixel]), 1.0 - share);
                light[pixel] = colour.dot(&Vector3::new(0.299, 0.587, 0.114));
                tints[pixel] = tint_of(colour.map(|value| (value / light[pixel]).sqrt()).into());
            });
        }
        for (shade, left) in &mut shadows {
            darken(&mut light, smooth_step(shade), *left);
        }
        (light, tints)
    }
}
