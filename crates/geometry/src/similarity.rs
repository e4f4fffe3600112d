//! The scale, rotation and shift between two sets of points.

use nalgebra::{Matrix3, Point3, Rotation3, Similarity3, Vector3};

/// The similarity that takes `from` to `to` with the least squared error (Umeyama, 1991).
///
/// `None` when either set is a single spot. Points on a line leave the roll about that line arbitrary.
pub fn fit_similarity(from: &[Point3<f64>], to: &[Point3<f64>]) -> Option<Similarity3<f64>> {
    if from.len() < 2 || from.len() != to.len() {
        return None;
    }
    let mean = |points: &[Point3<f64>]| {
        points.iter().map(|point| point.coords).sum::<Vector3<f64>>() / points.len() as f64
    };
    let (from_mean, to_mean) = (mean(from), mean(to));
    let (mut covariance, mut variance) = (Matrix3::zeros(), 0.0);
    for (a, b) in from.iter().zip(to) {
        let (a, b) = (a.coords - from_mean, b.coords - to_mean);
        covariance += b * a.transpose();
        variance += a.norm_squared();
    }
    let rotation = nearest_rotation(&covariance)?;
    let scale = rotation.matrix().dot(&covariance) / variance;
    let shift = to_mean - rotation * from_mean * scale;
    (scale > 0.0 && scale.is_finite()).then(|| Similarity3::from_parts(shift.into(), rotation.into(), scale))
}

/// The rotation closest to a matrix in the Frobenius norm.
pub fn nearest_rotation(matrix: &Matrix3<f64>) -> Option<Rotation3<f64>> {
    let svd = matrix.try_svd(true, true, f64::EPSILON, 200)?;
    let (u, v_t) = (svd.u?, svd.v_t?);
    let flip = Matrix3::from_diagonal(&Vector3::new(1.0, 1.0, (u * v_t).determinant().signum()));
    Some(Rotation3::from_matrix_unchecked(u * flip * v_t))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_points_give_the_similarity_and_not_its_mirror() {
        let truth = Similarity3::new(Vector3::new(431.0, -52.0, 3.0), Vector3::new(2.0, -0.4, 1.1), 7.5);
        let from = [[0.0, 0.0, 0.0], [1.0, 0.2, 0.0], [0.3, 2.0, 0.0]].map(Point3::from);
        let fitted = fit_similarity(&from, &from.map(|point| truth * point)).unwrap();
        let probe = Point3::new(1.0, 1.0, 5.0);
        assert!((fitted * probe - truth * probe).norm() < 1e-9);
        assert_eq!(fit_similarity(&[probe; 3], &from), None);
    }
}
