//! The surfaces that scenes are made of. The world is in metres with z up.

use std::f64::consts::TAU;

use nalgebra::{Point2, Point3, Vector3};

use crate::{Bounds, Skin};

/// A one-sided surface. Places on it are in millimetres, with x right and y down as seen from outside.
#[derive(Clone, Debug)]
pub struct Face {
    pub name: String,
    pub shape: Shape,
    pub bounds_mm: Bounds,
    pub skin: Skin,
    /// Zero except for traffic.
    pub velocity_m_s: Vector3<f64>,
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// `right` and `down` are unit vectors at right angles.
    Flat { origin: Point3<f64>, right: Vector3<f64>, down: Vector3<f64> },
    /// An upright cylinder, on which x starts in the east and runs anticlockwise as seen from above.
    Round { top_centre: Point3<f64>, radius_m: f64 },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ray {
    pub origin: Point3<f64>,
    pub direction: Vector3<f64>,
    pub time_s: f64,
}

impl Face {
    /// A rectangle from its top left corner and its top and left edges.
    pub fn flat(
        name: &str,
        top_left: Point3<f64>,
        top: Vector3<f64>,
        left: Vector3<f64>,
        skin: Skin,
    ) -> Face {
        let shape = Shape::Flat { origin: top_left, right: top.normalize(), down: left.normalize() };
        let bounds_mm = Bounds::of_size(top.norm() * 1e3, left.norm() * 1e3);
        Face { name: name.into(), shape, bounds_mm, skin, velocity_m_s: Vector3::zeros() }
    }

    pub fn round(name: &str, top_centre: Point3<f64>, radius_m: f64, height_m: f64, skin: Skin) -> Face {
        let shape = Shape::Round { top_centre, radius_m };
        let bounds_mm = Bounds::of_size(TAU * radius_m * 1e3, height_m * 1e3);
        Face { name: name.into(), shape, bounds_mm, skin, velocity_m_s: Vector3::zeros() }
    }

    /// Where a place on the face is in the world, at time zero.
    pub fn point(&self, at_mm: &Point2<f64>) -> Point3<f64> {
        let at = at_mm * 1e-3;
        match self.shape {
            Shape::Flat { origin, right, down } => origin + right * at.x + down * at.y,
            Shape::Round { top_centre, radius_m } => {
                top_centre + self.normal(at_mm) * radius_m - Vector3::z() * at.y
            }
        }
    }

    /// The unit vector that points out of the face.
    pub fn normal(&self, at_mm: &Point2<f64>) -> Vector3<f64> {
        match self.shape {
            Shape::Flat { right, down, .. } => down.cross(&right),
            Shape::Round { radius_m, .. } => {
                let (sin, cos) = (at_mm.x * 1e-3 / radius_m).sin_cos();
                Vector3::new(cos, sin, 0.0)
            }
        }
    }

    /// Points whose convex hull holds the face at a given time.
    pub(crate) fn hull(&self, time_s: f64) -> Vec<Point3<f64>> {
        let still: Vec<Point3<f64>> = match self.shape {
            Shape::Flat { .. } => self.bounds_mm.corners().iter().map(|corner| self.point(corner)).collect(),
            Shape::Round { top_centre, radius_m } => {
                let square = Bounds::of_size(0.0, 0.0).grown(radius_m).corners();
                let depths_mm = [self.bounds_mm.min.y, self.bounds_mm.max.y];
                square
                    .iter()
                    .flat_map(|at| depths_mm.map(|mm| top_centre + at.coords.push(-mm * 1e-3)))
                    .collect()
            }
        };
        still.iter().map(|point| point + self.velocity_m_s * time_s).collect()
    }

    /// How far along a ray, and where, it meets the outside of the shape, regardless of the face's bounds.
    pub(crate) fn meet(&self, ray: &Ray) -> Option<(f64, Point2<f64>)> {
        let start = ray.origin - self.velocity_m_s * ray.time_s;
        let (distance, at) = match self.shape {
            Shape::Flat { origin, right, down } => {
                let (normal, start) = (down.cross(&right), start - origin);
                let (height, descent) = (start.dot(&normal), -ray.direction.dot(&normal));
                if height <= 0.0 || descent <= 0.0 {
                    return None;
                }
                let hit = start + ray.direction * (height / descent);
                (height / descent, Point2::new(hit.dot(&right), hit.dot(&down)))
            }
            Shape::Round { top_centre, radius_m } => {
                let (start, level) = (start - top_centre, ray.direction.xy());
                let closest = -start.xy().dot(&level) / level.norm_squared();
                let inside = radius_m * radius_m - (start.xy() + level * closest).norm_squared();
                let distance = closest - (inside / level.norm_squared()).sqrt();
                if distance.is_nan() || distance <= 0.0 {
                    return None;
                }
                let hit = start + ray.direction * distance;
                (distance, Point2::new(hit.y.atan2(hit.x).rem_euclid(TAU) * radius_m, -hit.z))
            }
        };
        Some((distance, at * 1e3))
    }
}
