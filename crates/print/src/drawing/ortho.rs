//! A face as it looks from far away and square-on.

use hairline_geometry::median;
use hairline_photo::{Raster, Rgb};
use hairline_survey::{Coverage, Face, Modelled};
use nalgebra::{Vector2, Vector3};

use super::scene::Scene;
use crate::paper::{Colour, WHITE, mixed};
use crate::wording::extent;

pub const HATCH: Colour = [96, 56, 140];
pub const NOT_INSPECTED: Colour = [190, 172, 214];
const UNTEXTURED: Colour = [190; 3];
const NO_TRIANGLE: u32 = u32::MAX;
/// The longer side of a map of the coverage.
const MAP_PX: usize = 360;

/// Row 0 is the face's top.
pub struct Ortho {
    pub photo: Rgb,
    pub m_per_px: f64,
    /// The pixels that are not inspected, and those that are not in the model.
    lacking_px: [usize; 2],
    triangles: Raster<u32>,
    /// Outward from the face's plane.
    depths_m: Raster<f32>,
}

/// `None` where the model has no surface.
pub type CoverageMap = Raster<Option<Coverage>>;

impl Ortho {
    pub fn new(face: &Face, scene: &Scene, m_per_px: f64) -> Ortho {
        // A pixel whose middle lay beyond the face would count as missing from the model.
        let [width, height] = face.size_m.map(|side| ((side / m_per_px).round() as usize).max(1));
        let mut ortho = Ortho {
            photo: Rgb::filled(width, height, WHITE),
            m_per_px,
            lacking_px: [0; 2],
            triangles: Raster::filled(width, height, NO_TRIANGLE),
            depths_m: Raster::filled(width, height, f32::NEG_INFINITY),
        };
        if let Some(model) = scene.model {
            ortho.draw_mesh(face, model, scene);
        }
        let is_lacking = |triangle: u32| {
            let coverage = scene.model.and_then(|model| model.coverage.get(triangle as usize));
            coverage.is_some_and(|coverage| coverage.detection_limit_mm.is_none())
        };
        for y in 0..height {
            for (x, (pixel, &triangle)) in
                ortho.photo.row_mut(y).iter_mut().zip(ortho.triangles.row(y)).enumerate()
            {
                let is_stripe = || (x + y) % 24 < 3;
                if triangle == NO_TRIANGLE {
                    ortho.lacking_px[1] += 1;
                    *pixel = if is_stripe() { NOT_INSPECTED } else { WHITE };
                } else if is_lacking(triangle) {
                    ortho.lacking_px[0] += 1;
                    *pixel = if is_stripe() { HATCH } else { mixed(*pixel, NOT_INSPECTED, 170) };
                }
            }
        }
        ortho
    }

    /// Pixels right and down, and metres outward.
    fn place(&self, local: Vector3<f64>) -> Vector3<f32> {
        Vector3::new(local.x / self.m_per_px, self.photo.height as f64 - local.y / self.m_per_px, local.z)
            .cast()
    }

    fn draw_mesh(&mut self, face: &Face, model: &Modelled, scene: &Scene) {
        let mesh = model.surface.mesh();
        for index in scene.triangles_near(face) {
            let corners = mesh.corners(index).map(|corner| self.place(face.local(&corner)));
            let depth = f64::from(corners[0].z + corners[1].z + corners[2].z) / 3.0;
            if !(face.depth_m[0]..=face.depth_m[1]).contains(&depth) {
                continue;
            }
            let texture = model.texture.patches.get(index).and_then(|patch| {
                let page = scene.pages.get(usize::from(patch.page))?.as_ref()?;
                let texel = |[u, v]: [u16; 2]| {
                    Vector2::new(f32::from(u) * page.width as f32, f32::from(v) * page.height as f32)
                        / 65535.0
                };
                Some((page, patch.corners.map(texel)))
            });
            self.draw_triangle(index as u32, corners, texture);
        }
    }

    fn draw_triangle(
        &mut self,
        index: u32,
        corners: [Vector3<f32>; 3],
        texture: Option<(&Rgb, [Vector2<f32>; 3])>,
    ) {
        let [a, b, c] = corners.map(|corner| corner.xy());
        // With y down, one that faces us runs clockwise.
        let area = (b - a).perp(&(c - a));
        if area >= 0.0 {
            return;
        }
        let span = |axis: usize, side: usize| {
            let (low, high) = (a[axis].min(b[axis]).min(c[axis]), a[axis].max(b[axis]).max(c[axis]));
            (low - 0.5).ceil() as usize..((high + 0.5) as usize).min(side)
        };
        let columns = span(0, self.photo.width);
        for y in span(1, self.photo.height) {
            for x in columns.clone() {
                let offset = Vector2::new(x as f32 + 0.5, y as f32 + 0.5) - a;
                let (to_b, to_c) = (offset.perp(&(c - a)) / area, (b - a).perp(&offset) / area);
                let to_a = 1.0 - to_b - to_c;
                let depth = to_a * corners[0].z + to_b * corners[1].z + to_c * corners[2].z;
                if to_a.min(to_b).min(to_c) >= -1e-4 && depth > self.depths_m[(x, y)] {
                    (self.depths_m[(x, y)], self.triangles[(x, y)]) = (depth, index);
                    self.photo[(x, y)] = texture
                        .map_or(UNTEXTURED, |(page, [u, v, w])| sample(page, u * to_a + v * to_b + w * to_c));
                }
            }
        }
    }

    /// Whether a point, in the face's coordinates, lies on the surface that is shown.
    pub fn shows(&self, local: Vector3<f64>) -> bool {
        let at = self.place(local);
        let depth = self.depths_m.get(at.x.floor() as isize, at.y.floor() as isize);
        depth.is_some_and(|depth| (depth - at.z).abs() < 0.02)
    }

    /// Coarser than the photo, by the factor that comes with it.
    pub fn coverage_map(&self, coverage: &[Coverage]) -> (CoverageMap, usize) {
        let Raster { width, height, .. } = self.triangles;
        let step = width.max(height).div_ceil(MAP_PX);
        let at = |x: usize, y: usize| {
            let triangle =
                self.triangles.clamped((x * step + step / 2) as isize, (y * step + step / 2) as isize);
            (triangle != NO_TRIANGLE).then(|| coverage.get(triangle as usize).copied().unwrap_or_default())
        };
        (Raster::from_fn(width.div_ceil(step), height.div_ceil(step), at), step)
    }
}

/// Bilinear.
fn sample(page: &Rgb, at: Vector2<f32>) -> Colour {
    // In 256ths of a texel.
    let [x, y] = [at.x, at.y].map(|length| ((length - 0.5) * 256.0) as isize);
    let row = |y: isize| mixed(page.clamped(x >> 8, y), page.clamped((x >> 8) + 1, y), x as u8);
    mixed(row(y >> 8), row((y >> 8) + 1), y as u8)
}

/// How well a face was photographed.
pub struct FaceCoverage {
    /// Of its rectangle: inspected, not inspected, and not in the model.
    pub shares: [f64; 3],
    /// This and the next are the median and the worst.
    pub pixel_mm: Option<[f64; 2]>,
    pub limit_mm: Option<[f64; 2]>,
}

impl FaceCoverage {
    pub fn new(ortho: &Ortho, map: &CoverageMap) -> FaceCoverage {
        let sizes =
            |size: fn(&Coverage) -> Option<f32>| map.pixels.iter().flatten().filter_map(size).map(f64::from);
        let typical = |size| Some([median(sizes(size))?, extent(sizes(size))?[1]]);
        let [unseen, missing] = ortho.lacking_px.map(|count| count as f64 / ortho.photo.pixels.len() as f64);
        FaceCoverage {
            shares: [(1.0 - unseen - missing).max(0.0), unseen, missing],
            pixel_mm: typical(|at| at.best_mm_per_px),
            limit_mm: typical(|at| at.detection_limit_mm),
        }
    }
}
