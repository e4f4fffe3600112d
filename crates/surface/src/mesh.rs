//! Triangles that share their corners.

use nalgebra::{Point3, Vector3};
use serde::{Deserialize, Serialize};

/// Triangles run anticlockwise as seen from outside.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mesh {
    pub vertices: Vec<[f32; 3]>,
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    pub fn corners(&self, triangle: usize) -> [Point3<f64>; 3] {
        self.triangles[triangle].map(|vertex| Point3::from(self.vertices[vertex as usize]).cast())
    }

    pub fn centroid(&self, triangle: usize) -> Point3<f64> {
        let [a, b, c] = self.corners(triangle);
        ((a.coords + b.coords + c.coords) / 3.0).into()
    }

    /// The outward unit normal; zero for a triangle without area.
    pub fn normal(&self, triangle: usize) -> Vector3<f64> {
        self.area_vector(triangle).try_normalize(0.0).unwrap_or_default()
    }

    pub fn area(&self, triangle: usize) -> f64 {
        self.area_vector(triangle).norm()
    }

    pub(crate) fn area_vector(&self, triangle: usize) -> Vector3<f64> {
        let [a, b, c] = self.corners(triangle);
        (b - a).cross(&(c - a)) / 2.0
    }
}
