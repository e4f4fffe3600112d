//! A camera at one moment.

use hairline_geometry::{Camera, ShutterMotion, camera_centre};
use nalgebra::{Isometry3, Point2, Point3, UnitQuaternion, Vector3};

use crate::face::Ray;

#[derive(Clone, Copy, Debug)]
pub struct View {
    pub camera: Camera,
    /// Of the middle row.
    pub cam_from_world: Isometry3<f64>,
    pub motion: ShutterMotion,
    /// Traffic moves with time.
    pub time_s: f64,
}

impl View {
    /// A view with a level horizon. Looking straight up or down, the image's top or bottom is north.
    pub fn looking_at(camera: Camera, eye: Point3<f64>, target: Point3<f64>) -> View {
        let forward = (target - eye).normalize();
        let right = forward.cross(&Vector3::z()).try_normalize(1e-9).unwrap_or(Vector3::x());
        let rotation = UnitQuaternion::from_basis_unchecked(&[right, forward.cross(&right), forward]);
        let cam_from_world = Isometry3::from_parts(eye.coords.into(), rotation).inverse();
        View { camera, cam_from_world, motion: ShutterMotion::default(), time_s: 0.0 }
    }

    pub fn centre(&self) -> Point3<f64> {
        camera_centre(&self.cam_from_world)
    }

    /// The pixel of a point, which may be hidden or lie outside the image; `None` behind the camera.
    pub fn project(&self, point: &Point3<f64>) -> Option<Point2<f64>> {
        self.motion.project(&self.camera, &(self.cam_from_world * point))
    }

    pub(crate) fn ray(&self, pixel: &Point2<f64>) -> Ray {
        let (origin, direction) = self.motion.ray(&self.camera, pixel);
        Ray {
            origin: self.cam_from_world.inverse_transform_point(&origin),
            direction: self.cam_from_world.inverse_transform_vector(&direction),
            time_s: self.time_s,
        }
    }
}
