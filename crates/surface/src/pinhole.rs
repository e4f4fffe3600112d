//! The ideal camera of a rectified photo or a depth map.

use glam::{Mat3A, Vec2, Vec3A};
use hairline_geometry::{Model, SightCone};
use nalgebra::{Point2, Point3};
use serde::{Deserialize, Serialize};

/// Undoing barrel distortion widens a photo, by at most this factor.
const MAX_GROWTH: f64 = 1.35;

/// Pixels around a photo that repeat its edge, so that windows reach that edge.
pub(crate) const RIM: f32 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pinhole {
    pub width: usize,
    pub height: usize,
    pub focal: f32,
    pub principal: Vec2,
    pub cam_from_world: Mat3A,
    pub eye: Vec3A,
}

pub(crate) fn single(point: &Point3<f64>) -> Vec3A {
    Vec3A::from_array(point.coords.cast().into())
}

pub(crate) fn double(point: Vec3A) -> Point3<f64> {
    Point3::from(point.to_array()).cast()
}

impl Pinhole {
    /// Holds all of a view at `1 / reduction` of its resolution, with sides that are multiples of `step`.
    pub fn covering(model: &Model, view: usize, reduction: usize, step: usize) -> Pinhole {
        let view = &model.views[view];
        let camera = &model.cameras[view.camera];
        let (width, height) = (f64::from(camera.width), f64::from(camera.height));
        let (mut min, mut max) = (Vec2::INFINITY, Vec2::NEG_INFINITY);
        for (x, y) in [0.0, 0.5, 1.0].into_iter().flat_map(|x| [0.0, 0.5, 1.0].map(|y| (x, y))) {
            let ray = camera.unproject(&Point2::new(x * width, y * height));
            let limit = |ideal: f64, side: f64, middle: f64, focal: f64| {
                ideal.clamp(-MAX_GROWTH * middle.abs() / focal, MAX_GROWTH * (side - middle).abs() / focal)
            };
            let at = Vec2::new(
                limit(ray.x, width, camera.cx, camera.fx) as f32,
                limit(ray.y, height, camera.cy, camera.fy) as f32,
            );
            (min, max) = (min.min(at), max.max(at));
        }
        let focal = (camera.focal_px() / reduction as f64) as f32;
        let (min, max) = (min - RIM / focal, max + RIM / focal);
        let [width, height] = ((max - min) * focal).to_array().map(|side| (side as usize).max(1));
        let rotation = view.cam_from_world.rotation.to_rotation_matrix().into_inner().cast::<f32>();
        Pinhole {
            width: width.next_multiple_of(step),
            height: height.next_multiple_of(step),
            focal,
            principal: -min * focal,
            cam_from_world: Mat3A::from_cols_slice(rotation.as_slice()),
            eye: single(&view.centre()),
        }
    }

    pub fn reduced(&self, factor: usize) -> Pinhole {
        Pinhole {
            width: self.width / factor,
            height: self.height / factor,
            focal: self.focal / factor as f32,
            principal: self.principal / factor as f32,
            ..*self
        }
    }

    /// The ray through a place in the image, in the camera's frame, with a z of one.
    #[inline(always)]
    pub fn ray(&self, at: Vec2) -> Vec3A {
        let ideal = (at - self.principal) / self.focal;
        Vec3A::new(ideal.x, ideal.y, 1.0)
    }

    #[inline(always)]
    pub fn ray_of_pixel(&self, x: usize, y: usize) -> Vec3A {
        self.ray(Vec2::new(x as i32 as f32 + 0.5, y as i32 as f32 + 0.5))
    }

    #[inline(always)]
    pub fn to_camera(self, point: Vec3A) -> Vec3A {
        self.cam_from_world * (point - self.eye)
    }

    #[inline(always)]
    pub fn to_world(self, in_camera: Vec3A) -> Vec3A {
        self.cam_from_world.transpose_mul_vec3a(in_camera) + self.eye
    }

    /// The pixel that shows a point of the camera's frame.
    #[inline(always)]
    pub fn pixel_of(&self, in_camera: Vec3A) -> Option<(usize, usize)> {
        let at = in_camera.truncate() * (self.focal / in_camera.z) + self.principal;
        let (x, y) = (at.x as i32 as usize, at.y as i32 as usize);
        (in_camera.z > 0.0 && at.min_element() >= 0.0 && x < self.width && y < self.height).then_some((x, y))
    }

    pub fn cone(&self) -> SightCone {
        let size = Vec2::new(self.width as f32, self.height as f32);
        let farthest_corner = self.ray(Vec2::ZERO).abs().max(self.ray(size).abs()).truncate();
        let axis = double(self.cam_from_world.row(2)).coords;
        SightCone::new(double(self.eye), axis, f64::from(farthest_corner.length()).atan())
    }
}
