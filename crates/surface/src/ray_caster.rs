//! Where rays meet a mesh.

use glam::Vec3A;
use nalgebra::{Point3, Vector3};

use crate::Mesh;
use crate::box_tree::BoxTree;
use crate::pinhole::single;

/// Triangles overlap by this share of their size, so that no ray slips through an edge.
const OVERLAP: f64 = 1e-7;

/// Owns a mesh and finds its triangles along rays, from any number of threads.
pub struct RayCaster {
    mesh: Mesh,
    tree: BoxTree,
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
            [min - margin, max + margin]
        };
        let tree = BoxTree::new(mesh.triangles.iter().map(bounds).collect());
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
        let mut nearest: Option<(f64, usize)> = None;
        self.tree.along(single(origin), single(&direction.into()), f32::MAX, |triangle| {
            let distance = self.meet(triangle, origin, &direction)?;
            if nearest.is_none_or(|best| (distance, triangle) < best) {
                nearest = Some((distance, triangle));
            }
            Some(distance as f32)
        });
        nearest.map(|(distance, triangle)| Hit { distance, triangle, normal: self.mesh.normal(triangle) })
    }

    /// Whether the mesh lies between an eye and a point, more than `margin` in front of the point.
    pub fn hides(&self, eye: &Point3<f64>, point: &Point3<f64>, margin: f64) -> bool {
        let Some(direction) = (point - eye).try_normalize(0.0) else { return false };
        let (reach, mut is_hidden) = ((point - eye).norm() - margin, false);
        self.tree.along(single(eye), single(&direction.into()), reach as f32, |triangle| {
            is_hidden |= self.meet(triangle, eye, &direction)? < reach;
            is_hidden.then_some(-1.0)
        });
        is_hidden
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
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::pinhole::double;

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
    fn the_tree_finds_what_trying_every_triangle_finds() {
        let mut random = rand_pcg::Pcg32::seed_from_u64(1);
        let mut point = |size: f32| Vec3A::from_array([0; 3].map(|_| random.random_range(-size..size)));
        let corners = |_| {
            let middle = point(5.0);
            [0; 3].map(|_| (middle + point(0.7)).to_array())
        };
        let vertices = (0..777).flat_map(corners).collect();
        let caster = RayCaster::new(Mesh {
            vertices,
            triangles: (0..777).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]).collect(),
        });
        let mut hits = 0;
        for _ in 0..500 {
            let (origin, direction) = (double(point(5.0)), double(point(1.0)).coords.normalize());
            let all =
                (0..777).filter_map(|triangle| Some((caster.meet(triangle, &origin, &direction)?, triangle)));
            let nearest = all.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, triangle)| triangle);
            assert_eq!(caster.cast(&origin, &direction).map(|hit| hit.triangle), nearest);
            hits += usize::from(nearest.is_some());
        }
        assert!(hits > 100);
    }

    #[test]
    fn a_point_is_hidden_by_other_surfaces_but_not_by_its_own() {
        let eye = Point3::new(0.4, 0.5, 3.0);
        assert!(shelves().hides(&eye, &Point3::new(0.5, 0.2, 0.0), 0.01));
        assert!(!shelves().hides(&eye, &Point3::new(0.5, 0.2, 0.995), 0.01));
    }
}
