//! Where rays meet a mesh.

use std::time::Duration;

use glam::Vec3A;
use nalgebra::{Point3, Vector3};
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::bvh2::{Bvh2, builder::build_bvh2};
use obvhs::ray::{Ray, RayHit};

use crate::Mesh;

/// Triangles overlap by this share of their size, so that no ray slips through an edge.
const OVERLAP: f64 = 1e-7;

/// Owns a mesh and finds its triangles along rays, from any number of threads.
pub struct RayCaster {
    mesh: Mesh,
    tree: Bvh2,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// From the ray's origin, in the model's units.
    pub distance: f64,
    /// Index into [`Mesh::triangles`].
    pub triangle: usize,
    /// The triangle's outward unit normal. It points along the ray if that met the back.
    pub normal: Vector3<f64>,
}

impl RayCaster {
    pub fn new(mesh: Mesh) -> RayCaster {
        let bounds = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| Vec3A::from(mesh.vertices[vertex as usize]));
            let (min, max) = (a.min(b).min(c), a.max(b).max(c));
            // The tree is walked in f32, with rays rounded to match.
            let margin = 1e-5 * min.abs().max(max.abs()).max_element();
            Aabb::new(min - margin, max + margin)
        };
        let boxes: Vec<Aabb> = mesh.triangles.iter().map(bounds).collect();
        let tree = build_bvh2(&boxes, BvhBuildParams::fastest_build(), &mut Duration::default());
        RayCaster { mesh, tree }
    }

    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    pub fn into_mesh(self) -> Mesh {
        self.mesh
    }

    /// The first triangle that a ray meets, from either side. The direction may have any length.
    pub fn cast(&self, origin: &Point3<f64>, direction: &Vector3<f64>) -> Option<Hit> {
        let direction = direction.try_normalize(0.0)?;
        let ray = self.ray(origin, &direction, f64::from(f32::MAX))?;
        let mut nearest: Option<(f64, usize)> = None;
        self.tree.ray_traverse(ray, &mut RayHit::none(), |_, leaf| {
            let triangle = self.tree.primitive_indices[leaf] as usize;
            let Some(distance) = self.meet(triangle, origin, &direction) else { return f32::INFINITY };
            if nearest.is_none_or(|best| (distance, triangle) < best) {
                nearest = Some((distance, triangle));
            }
            distance as f32
        });
        nearest.map(|(distance, triangle)| Hit { distance, triangle, normal: self.mesh.normal(triangle) })
    }

    /// Whether the mesh lies between an eye and a point, more than `margin` in front of the point.
    pub fn hides(&self, eye: &Point3<f64>, point: &Point3<f64>, margin: f64) -> bool {
        let Some(direction) = (point - eye).try_normalize(0.0) else { return false };
        let reach = (point - eye).norm() - margin;
        self.ray(eye, &direction, reach).is_some_and(|ray| {
            !self.tree.ray_traverse_miss(ray, |_, leaf| {
                let distance = self.meet(self.tree.primitive_indices[leaf] as usize, eye, &direction);
                if distance.is_some_and(|distance| distance < reach) { 0.0 } else { f32::INFINITY }
            })
        })
    }

    fn ray(&self, origin: &Point3<f64>, direction: &Vector3<f64>, reach: f64) -> Option<Ray> {
        let [origin, direction] =
            [origin.coords, *direction].map(|vector| Vec3A::from_array(vector.cast().into()));
        let is_usable = origin.is_finite() && direction.is_finite() && reach > 0.0;
        (is_usable && !self.mesh.triangles.is_empty()).then(|| Ray::new(origin, direction, 0.0, reach as f32))
    }

    /// After Möller and Trumbore.
    fn meet(&self, triangle: usize, origin: &Point3<f64>, direction: &Vector3<f64>) -> Option<f64> {
        let [a, b, c] = self.mesh.corners(triangle);
        let (to_b, to_c, start) = (b - a, c - a, origin - a);
        let (across_c, across_b) = (direction.cross(&to_c), start.cross(&to_b));
        let scale = to_b.dot(&across_c).recip();
        let (u, v) = (start.dot(&across_c) * scale, direction.dot(&across_b) * scale);
        let distance = to_c.dot(&across_b) * scale;
        (u >= -OVERLAP && v >= -OVERLAP && u + v <= 1.0 + OVERLAP && distance > 0.0).then_some(distance)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two unit squares facing up, at heights 0 and 1.
    fn shelves() -> RayCaster {
        let square = |z: f32| [[0.0, 0.0, z], [1.0, 0.0, z], [1.0, 1.0, z], [0.0, 1.0, z]];
        let triangles = vec![[0, 1, 2], [0, 2, 3], [4, 5, 6], [4, 6, 7]];
        RayCaster::new(Mesh { vertices: [square(0.0), square(1.0)].concat(), triangles })
    }

    #[test]
    fn a_ray_stops_at_the_nearest_triangle_even_on_an_edge() {
        let hit = shelves().cast(&Point3::new(0.7, 0.2, 3.0), &(Vector3::z() * -5.0)).unwrap();
        assert_eq!(hit, Hit { distance: 2.0, triangle: 2, normal: Vector3::z() });
        assert_eq!(shelves().cast(&Point3::new(0.3, 0.3, 0.5), &-Vector3::z()).unwrap().distance, 0.5);
        assert_eq!(shelves().cast(&Point3::new(1.1, 0.3, 3.0), &-Vector3::z()), None);
        assert_eq!(RayCaster::new(Mesh::default()).cast(&Point3::origin(), &Vector3::z()), None);
    }

    #[test]
    fn a_point_is_hidden_by_other_surfaces_but_not_by_its_own() {
        let eye = Point3::new(0.4, 0.5, 3.0);
        assert!(shelves().hides(&eye, &Point3::new(0.5, 0.2, 0.0), 0.01));
        assert!(!shelves().hides(&eye, &Point3::new(0.5, 0.2, 0.995), 0.01));
    }
}
