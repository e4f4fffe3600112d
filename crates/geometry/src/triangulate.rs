//! Where rays meet.

use nalgebra::{Matrix3, Point3, Vector3};

/// An origin and a unit direction.
pub type Ray = (Point3<f64>, Vector3<f64>);

/// The point with the least squared angles to the rays. `None` if they are parallel or meet behind one.
pub fn triangulate(rays: &[Ray]) -> Option<Point3<f64>> {
    let anchor = rays.first()?.0;
    let nearest = |weight: &dyn Fn(&Point3<f64>) -> f64| {
        let (mut normal, mut target) = (Matrix3::zeros(), Vector3::zeros());
        for (origin, direction) in rays {
            let across = (Matrix3::identity() - direction * direction.transpose()) * weight(origin);
            normal += across;
            target += across * (origin - anchor);
        }
        let spread = normal.determinant() > 1e-12 * normal.trace().powi(3);
        normal.try_inverse().filter(|_| spread).map(|inverse| anchor + inverse * target)
    };
    let rough = nearest(&|_| 1.0)?;
    let point = nearest(&|origin| 1.0 / (rough - origin).norm_squared())?;
    rays.iter().all(|(origin, direction)| (point - origin).dot(direction) > 0.0).then_some(point)
}

/// The largest angle at a point between two of the cameras that see it, in radians.
pub fn widest_angle(point: &Point3<f64>, centres: impl Iterator<Item = Point3<f64>>) -> f64 {
    let directions: Vec<_> = centres.map(|centre| (centre - point).normalize()).collect();
    let cosines = directions.iter().enumerate().flat_map(|(i, a)| directions[..i].iter().map(|b| a.dot(b)));
    cosines.fold(1.0, f64::min).max(-1.0).acos()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rays_meet_only_in_front() {
        let point = Point3::new(0.0, 0.0, 1.0);
        let origins = [Point3::new(-1.0, 0.0, 0.0), Point3::new(1.0, 0.0, 0.0)];
        let rays = origins.map(|origin| (origin, (point - origin).normalize()));
        assert!((triangulate(&rays).unwrap() - point).norm() < 1e-12);
        assert!((widest_angle(&point, origins.into_iter()).to_degrees() - 90.0).abs() < 1e-9);
        assert_eq!(triangulate(&rays.map(|(origin, direction)| (origin, -direction))), None);
        assert_eq!(triangulate(&origins.map(|origin| (origin, Vector3::z()))), None);
    }
}
