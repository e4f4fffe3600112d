//! The projective map between two views of a plane.

use nalgebra::{Matrix3, Point2, SMatrix, SVector};

/// The homography that takes `from` to `to` with the least algebraic error (Hartley's normalised DLT).
///
/// `None` for fewer than four pairs, or when they do not fix it, as when they lie on a line.
pub fn fit_homography(from: &[Point2<f64>], to: &[Point2<f64>]) -> Option<Matrix3<f64>> {
    if from.len() < 4 || from.len() != to.len() {
        return None;
    }
    let (condition_from, condition_to) = (conditioner(from)?, conditioner(to)?);
    let mut normal = SMatrix::<f64, 9, 9>::zeros();
    for (a, b) in from.iter().zip(to) {
        let (a, b) = (condition_from.transform_point(a), condition_to.transform_point(b));
        for row in [
            [a.x, a.y, 1.0, 0.0, 0.0, 0.0, -b.x * a.x, -b.x * a.y, -b.x],
            [0.0, 0.0, 0.0, a.x, a.y, 1.0, -b.y * a.x, -b.y * a.y, -b.y],
        ] {
            let row = SVector::from(row);
            normal += row * row.transpose();
        }
    }
    Some(condition_to.try_inverse()? * null_matrix(normal)? * condition_from)
}

pub fn apply_homography(homography: &Matrix3<f64>, point: &Point2<f64>) -> Point2<f64> {
    let mapped = homography * point.to_homogeneous();
    (mapped.xy() / mapped.z).into()
}

/// The similarity that centres points and brings them to unit spread.
pub(crate) fn conditioner(points: &[Point2<f64>]) -> Option<Matrix3<f64>> {
    let count = points.len() as f64;
    let mean = points.iter().map(|point| point.coords).sum::<nalgebra::Vector2<f64>>() / count;
    let spread =
        (points.iter().map(|point| (point.coords - mean).norm_squared()).sum::<f64>() / count).sqrt();
    (spread > 0.0).then(|| Matrix3::new(1.0, 0.0, -mean.x, 0.0, 1.0, -mean.y, 0.0, 0.0, spread) / spread)
}

/// The 3×3 matrix, read by rows, that minimises a quadratic form, if only one does.
pub(crate) fn null_matrix(normal: SMatrix<f64, 9, 9>) -> Option<Matrix3<f64>> {
    let eigen = normal.try_symmetric_eigen(1e-14, 200)?;
    let negligible = eigen.eigenvalues.max() * 1e-12;
    let unique = eigen.eigenvalues.iter().filter(|&&value| value > negligible).count() >= 8;
    let least = eigen.eigenvectors.column(eigen.eigenvalues.imin());
    unique.then(|| Matrix3::from_row_iterator(least.iter().copied()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn four_corners_fix_the_map_and_a_line_does_not() {
        let truth = Matrix3::new(900.0, 40.0, 1200.0, -30.0, 850.0, 700.0, 0.1, -0.05, 1.0);
        let mapped = |points: [Point2<f64>; 4]| points.map(|point| apply_homography(&truth, &point));
        let square = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(Point2::from);
        let fitted = fit_homography(&square, &mapped(square)).unwrap();
        let probe = Point2::new(0.3, 0.8);
        assert!((apply_homography(&fitted, &probe) - apply_homography(&truth, &probe)).norm() < 1e-6);

        let line = [0.0, 1.0, 2.0, 3.0].map(|x| Point2::new(x, x));
        assert_eq!(fit_homography(&line, &mapped(line)), None);
    }
}
