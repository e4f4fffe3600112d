//! A photo made ready for matching: small, grey and free of distortion.

use glam::{IVec2, Vec2};
use hairline_geometry::Model;
use hairline_photo::{Grey, Raster, Rgb};
use nalgebra::Point3;

use super::CELL;
use crate::pinhole::{Pinhole, RIM};

/// The lens model is evaluated on a grid of this step, and interpolated in between.
const WARP_STEP: usize = 16;

/// A reduced and rectified photo.
pub struct Plate {
    pub(crate) camera: Pinhole,
    /// Zero marks what lies outside the photo.
    pub(crate) grey: Grey,
    /// One for each cell of a depth map.
    pub(crate) colours: Rgb,
}

impl Plate {
    /// A rolling shutter is undone for a scene at `depth`.
    pub(crate) fn new(
        model: &Model,
        view: usize,
        photo: &Rgb,
        reduction: usize,
        camera: Pinhole,
        depth: f64,
    ) -> Plate {
        let view = &model.views[view];
        let lens = &model.cameras[view.camera];
        // Where each node of the grid lies in the full photo, as an index of its pixels.
        let nodes = Raster::from_fn(camera.width / WARP_STEP + 1, camera.height / WARP_STEP + 1, |x, y| {
            let ray = camera.ray_of_pixel(x * WARP_STEP, y * WARP_STEP);
            let pixel = view.motion.project(lens, &(Point3::from(ray.to_array()).cast() * depth));
            pixel.map_or(Vec2::NAN, |pixel| Vec2::new(pixel.x as f32, pixel.y as f32))
        });
        let down = |column: usize, y: usize| {
            let share = (y % WARP_STEP) as f32 / WARP_STEP as f32;
            nodes[(column, y / WARP_STEP)].lerp(nodes[(column, y / WARP_STEP + 1)], share)
        };
        let small = photo.grey().reduced(reduction);
        let mut grey = Grey::filled(camera.width, camera.height, 0);
        for y in 0..camera.height {
            for (column, run) in grey.row_mut(y).chunks_exact_mut(WARP_STEP).enumerate() {
                let [from, to] = [column, column + 1].map(|column| down(column, y) / reduction as f32 - 0.5);
                resample(&small, from, (to - from) / WARP_STEP as f32, run);
            }
        }
        let colours = Raster::from_fn(camera.width / CELL, camera.height / CELL, |x, y| {
            let (x, y) = (x * CELL + CELL / 2, y * CELL + CELL / 2);
            let share = (x % WARP_STEP) as f32 / WARP_STEP as f32;
            let at = down(x / WARP_STEP, y).lerp(down(x / WARP_STEP + 1, y), share);
            let around = [(0, 0), (-1, 0), (0, -1), (-1, -1)].map(|(x, y)| {
                photo.clamped(
                    at.x as i32 as isize + x * reduction as isize,
                    at.y as i32 as isize + y * reduction as isize,
                )
            });
            [0, 1, 2]
                .map(|channel| (around.iter().map(|pixel| u16::from(pixel[channel])).sum::<u16>() / 4) as u8)
        });
        Plate { camera, grey, colours }
    }

    pub(crate) fn bytes(camera: &Pinhole) -> usize {
        camera.width * camera.height * (CELL * CELL + 3) / (CELL * CELL)
    }

    /// The grey image at full size and at each further half, `levels` in all.
    pub(super) fn pyramid(&self, levels: usize) -> Vec<Grey> {
        let halved = |image: &Grey| {
            let mut half = Grey::filled(image.width / 2, image.height / 2, 0);
            for y in 0..half.height {
                let pairs = |y: usize| image.row(y).as_chunks::<2>().0;
                for ((to, &[a, b]), &[c, d]) in
                    half.row_mut(y).iter_mut().zip(pairs(2 * y)).zip(pairs(2 * y + 1))
                {
                    let sum = u16::from(a) + u16::from(b) + u16::from(c) + u16::from(d);
                    *to = if a.min(b).min(c).min(d) == 0 { 0 } else { ((sum + 2) / 4) as u8 };
                }
            }
            Some(half)
        };
        std::iter::successors(Some(self.grey.clone()), halved).take(levels).collect()
    }
}

/// Bilinear samples along a line, in 16-bit fixed point. Those beyond the image and its rim are left alone.
fn resample(image: &Grey, from: Vec2, step: Vec2, run: &mut [u8]) {
    if !(image.width.min(image.height) > 1
        && from.is_finite()
        && step.is_finite()
        && from.abs().max_element() < 3e4
        && step.abs().max_element() < 16.0)
    {
        return;
    }
    let (mut at, step) = ((from * 65536.0).as_ivec2(), (step * 65536.0).as_ivec2());
    let last = (IVec2::new(image.width as i32, image.height as i32) - 1) * 65536 - 1;
    for value in run {
        let inside = at.min(last).max(IVec2::ZERO);
        if (at - inside).abs().max_element() < (RIM * 65536.0) as i32 {
            let (x, y) = ((inside.x >> 16) as usize, (inside.y >> 16) as usize);
            let (right, down) = (inside.x >> 8 & 255, inside.y >> 8 & 255);
            let block = &image.pixels[y * image.width + x..][..image.width + 2];
            let across = |at: usize| i32::from(block[at]) * (256 - right) + i32::from(block[at + 1]) * right;
            *value =
                (((across(0) * (256 - down) + across(image.width) * down + (1 << 15)) >> 16) as u8).max(1);
        }
        at += step;
    }
}
