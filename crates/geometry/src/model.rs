//! Placed photos and the points that tie them together.

use nalgebra::{Isometry3, Point2, Point3, Similarity3};
use serde::{Deserialize, Serialize};

use crate::{Camera, Ray, ShutterMotion, camera_centre, median};

/// One group of overlapping photos in a frame of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub cameras: Vec<Camera>,
    pub views: Vec<View>,
    pub points: Vec<TiePoint>,
}

/// A placed photo.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// Index into the job's photos.
    pub photo: usize,
    /// Index into [`Model::cameras`].
    pub camera: usize,
    pub cam_from_world: Isometry3<f64>,
    pub motion: ShutterMotion,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TiePoint {
    pub position: Point3<f64>,
    pub colour: [u8; 3],
    pub observations: Vec<Observation>,
}

/// Where a point was seen, in sensor pixels with the first one centred on (0.5, 0.5).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    /// Index into [`Model::views`].
    pub view: usize,
    pub pixel: Point2<f64>,
    /// The standard deviation of each coordinate, which weighs it in an adjustment.
    pub sigma_px: f64,
}

impl View {
    /// A photo taken with a global shutter or from a standstill.
    pub fn new(photo: usize, camera: usize, cam_from_world: Isometry3<f64>) -> View {
        View { photo, camera, cam_from_world, motion: ShutterMotion::default() }
    }

    pub fn centre(&self) -> Point3<f64> {
        camera_centre(&self.cam_from_world)
    }
}

impl Model {
    /// The pixel of a point in a view, which may lie outside the photo; `None` if it is out of sight.
    pub fn project(&self, view: usize, point: &Point3<f64>) -> Option<Point2<f64>> {
        let view = &self.views[view];
        view.motion.project(&self.cameras[view.camera], &(view.cam_from_world * point))
    }

    /// The origin and unit direction, in the model's frame, of the ray through an observed pixel.
    pub fn ray(&self, observation: &Observation) -> Ray {
        let view = &self.views[observation.view];
        let (origin, direction) = view.motion.ray(&self.cameras[view.camera], &observation.pixel);
        let world_from_cam = view.cam_from_world.inverse();
        (world_from_cam * origin, world_from_cam * direction.normalize())
    }

    /// Infinite if the point is out of the view's sight.
    pub fn reprojection_error_px(&self, point: &Point3<f64>, observation: &Observation) -> f64 {
        self.project(observation.view, point)
            .map_or(f64::INFINITY, |pixel| (pixel - observation.pixel).norm())
    }

    /// For each view, the median depth of its points; one for a view without any.
    pub fn median_depths(&self) -> Vec<f64> {
        let mut depths = vec![Vec::new(); self.views.len()];
        for point in &self.points {
            for seen in &point.observations {
                depths[seen.view].push((self.views[seen.view].cam_from_world * point.position).z);
            }
        }
        depths.into_iter().map(|depths| median(depths).unwrap_or(1.0)).collect()
    }

    /// Moves the whole model into another frame.
    pub fn transform(&mut self, new_from_old: &Similarity3<f64>) {
        for view in &mut self.views {
            let centre = new_from_old * view.centre();
            let rotation = view.cam_from_world.rotation * new_from_old.isometry.rotation.inverse();
            view.cam_from_world = Isometry3::from_parts((-(rotation * centre.coords)).into(), rotation);
            view.motion.translation *= new_from_old.scaling();
        }
        for point in &mut self.points {
            point.position = new_from_old * point.position;
        }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::Vector3;

    use super::*;

    #[test]
    fn a_change_of_frame_moves_no_pixel() {
        let mut view = View::new(0, 0, Isometry3::new(Vector3::new(0.1, 0.2, 4.0), Vector3::y() * 0.2));
        view.motion.translation = Vector3::x() * 0.05;
        let cameras = vec![Camera::pinhole(4000, 3000, 3000.0)];
        let mut model = Model { cameras, views: vec![view], points: Vec::new() };
        let point = Point3::new(0.5, 1.0, 0.2);
        let before = model.project(0, &point).unwrap();
        let new_from_old = Similarity3::new(Vector3::new(5.0, 6.0, 7.0), Vector3::z(), 3.0);
        model.transform(&new_from_old);
        assert!((model.project(0, &(new_from_old * point)).unwrap() - before).norm() < 1e-8);
    }
}
