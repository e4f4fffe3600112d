//! The light that reaches each pixel through a perfect lens.

use hairline_photo::Grey;
use nalgebra::{Matrix2, Point2, Vector2, Vector3};
use rayon::prelude::*;

use crate::raycast::{Caster, Hits, SKY};
use crate::skin::{Tint, tint_of};
use crate::stroke::coverage;
use crate::tile::{Layer, PIXELS, SIDE, Tile};
use crate::{Crack, Face, Scene, Shape, View};

const SKY_LIGHT: f32 = 0.62;
const SKY_TINT: [f32; 3] = [0.9, 1.0, 1.15];

/// Linear light and colour, by rows.
pub(crate) struct Exposure {
    pub width: usize,
    pub light: Vec<f32>,
    pub tints: Vec<Tint>,
}

pub(crate) fn render(scene: &Scene, view: &View) -> Exposure {
    let width = view.camera.width as usize;
    let pixels = width * view.camera.height as usize;
    let mut exposure = Exposure { width, light: vec![0.0; pixels], tints: vec![[0; 3]; pixels] };
    let caster = Caster::new(scene, view);
    let bands = exposure.light.par_chunks_mut(width * SIDE).zip(exposure.tints.par_chunks_mut(width * SIDE));
    bands.enumerate().for_each(|(band, (light_band, tint_band))| {
        for_each_face(scene, &caster, width, band, |left, shown, drawing| {
            let (light, tints) = match drawing {
                Some((face, tile)) => lit(face, tile),
                None => ([SKY_LIGHT; PIXELS], [tint_of(SKY_TINT); PIXELS]),
            };
            paste(&light, shown, left, width, light_band);
            paste(&tints, shown, left, width, tint_band);
        });
    });
    exposure
}

impl Scene {
    /// 255 where a crack covers half of a pixel or its centreline passes through, so that a thin crack is
    /// still one piece; 0 elsewhere.
    pub fn crack_mask(&self, view: &View) -> Grey {
        let (width, height) = (view.camera.width as usize, view.camera.height as usize);
        let mut mask = vec![0; width * height];
        let caster = Caster::new(self, view);
        mask.par_chunks_mut(width * SIDE).enumerate().for_each(|(band, rows)| {
            for_each_face(self, &caster, width, band, |left, shown, drawing| {
                if let Some((face, tile)) = drawing {
                    paste(&crack_labels(&face.skin.cracks, tile), shown, left, width, rows);
                }
            });
        });
        Grey::new(width, height, mask)
    }
}

pub(crate) fn crack_labels(cracks: &[Crack], tile: &Tile) -> [u8; PIXELS] {
    let mut labels = [0; PIXELS];
    for crack in cracks {
        let Some(opening) = coverage(&crack.branches, tile) else { continue };
        for (pixel, &share) in opening.iter().enumerate().filter(|(_, share)| **share > 0.0) {
            let on_line = |branch: &crate::Stroke| branch.passes_through(&tile.at_mm[pixel], tile);
            if share >= 0.5 || crack.branches.iter().any(on_line) {
                labels[pixel] = 255;
            }
        }
    }
    labels
}

/// Calls `draw` for each face in each tile of a band of rows, with the tile's left edge, the pixels that
/// show the face (`None` for all), and the face itself (`None` for the sky).
fn for_each_face(
    scene: &Scene,
    caster: &Caster,
    width: usize,
    band: usize,
    mut draw: impl FnMut(usize, Option<&[bool; PIXELS]>, Option<(&Face, &Tile)>),
) {
    let mut hits = Hits { faces: [SKY; PIXELS], at_mm: [Point2::origin(); PIXELS] };
    for left in (0..width).step_by(SIDE) {
        let origin = Point2::new(left as f64, (band * SIDE) as f64);
        caster.cast(&origin, &mut hits);
        let mut draw_face = |sample: usize, shown: Option<&[bool; PIXELS]>, at_mm: &[Point2<f64>; PIXELS]| {
            let Some(face) = scene.faces.get(hits.faces[sample]) else { return draw(left, shown, None) };
            let pixel = origin + Vector2::new((sample % SIDE) as f64 + 0.5, (sample / SIDE) as f64 + 0.5);
            let mm_from_px = caster.mm_from_px(face, &pixel).unwrap_or(Matrix2::identity() * 100.0);
            draw(left, shown, Some((face, &Tile::new(at_mm, mm_from_px))));
        };
        if hits.faces.iter().all(|&face| face == hits.faces[0]) {
            draw_face((PIXELS + SIDE) / 2, None, &hits.at_mm);
            continue;
        }
        let mut faces = hits.faces.to_vec();
        faces.dedup();
        faces.sort_unstable();
        faces.dedup();
        for face in faces {
            let shown = hits.faces.map(|other| other == face);
            let own: Vec<usize> = (0..PIXELS).filter(|&pixel| shown[pixel]).collect();
            let sample = own[own.len() / 2];
            let at_mm = std::array::from_fn(|pixel| hits.at_mm[if shown[pixel] { pixel } else { sample }]);
            draw_face(sample, Some(&shown), &at_mm);
        }
    }
}

/// Copies a tile, or its `shown` pixels, into a band of rows.
pub(crate) fn paste<T: Copy>(
    tile: &[T; PIXELS],
    shown: Option<&[bool; PIXELS]>,
    left: usize,
    width: usize,
    band: &mut [T],
) {
    let columns = SIDE.min(width - left);
    for (y, row) in band.chunks_exact_mut(width).enumerate() {
        let (row, first) = (&mut row[left..left + columns], y * SIDE);
        match shown {
            None => row.copy_from_slice(&tile[first..first + columns]),
            Some(shown) => (0..columns).filter(|x| shown[first + x]).for_each(|x| row[x] = tile[first + x]),
        }
    }
}

/// A face under a hazy sun in the south-east, with enough ambient light to see undersides.
fn lit(face: &Face, tile: &Tile) -> (Layer, [Tint; PIXELS]) {
    let sun = Vector3::new(0.4, -0.6, 0.69);
    let brightness = |at_mm: &Point2<f64>| (0.85 + 0.25 * face.normal(at_mm).dot(&sun)) as f32;
    let (mut light, tints) = face.skin.draw(tile);
    match face.shape {
        Shape::Flat { .. } => {
            let brightness = brightness(&Point2::origin());
            light.iter_mut().for_each(|light| *light *= brightness);
        }
        Shape::Round { .. } => {
            light.iter_mut().zip(tile.at_mm).for_each(|(light, at)| *light *= brightness(at))
        }
    }
    (light, tints)
}
