//! How a camera moved while its rolling shutter read the rows.

use nalgebra::{Point2, Point3, Vector3};
use serde::{Deserialize, Serialize};

use crate::Camera;

/// The apparent motion of the scene in the camera's frame, from the first sensor row to the last.
///
/// A photo's pose is that of its middle row. Zero, the default, is a global shutter or a still camera.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShutterMotion {
    /// Axis times angle, in radians.
    pub rotation: Vector3<f64>,
    /// In the model's units.
    pub translation: Vector3<f64>,
}

impl ShutterMotion {
    /// When a row was read: -0.5 for the top of the sensor, 0.5 for the bottom.
    pub fn time_of_row(camera: &Camera, row: f64) -> f64 {
        row / f64::from(camera.height) - 0.5
    }

    /// Where a point, given in the frame of the middle row, is at another time.
    pub fn moved(&self, point_in_cam: &Point3<f64>, time: f64) -> Point3<f64> {
        point_in_cam + (self.rotation.cross(&point_in_cam.coords) + self.translation) * time
    }

    /// [`Camera::project`] with the motion, for a point in the frame of the middle row.
    pub fn project(&self, camera: &Camera, point_in_cam: &Point3<f64>) -> Option<Point2<f64>> {
        let mut pixel = camera.project(point_in_cam)?;
        if *self != ShutterMotion::default() {
            for _ in 0..3 {
                let time = Self::time_of_row(camera, pixel.y).clamp(-0.6, 0.6);
                pixel = camera.project(&self.moved(point_in_cam, time))?;
            }
        }
        Some(pixel)
    }

    /// The origin and direction of a pixel's ray, in the frame of the middle row.
    pub fn ray(&self, camera: &Camera, pixel: &Point2<f64>) -> (Point3<f64>, Vector3<f64>) {
        let time = Self::time_of_row(camera, pixel.y);
        let direction = camera.unproject(pixel);
        ((-self.translation * time).into(), direction - self.rotation.cross(&direction) * time)
    }
}
