//! The projective map between two views of a plane.

use nalgebra::{Isometry3, Matrix3, Point2, Rotation3, SMatrix, SVector, Vector3};

use crate::Estimator;
use crate::ransac::pick;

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

/// Estimates the homography that takes `first` to `second`.
pub struct Homography<'a> {
    pub first: &'a [Point2<f64>],
    pub second: &'a [Point2<f64>],
}

impl Estimator for Homography<'_> {
    type Model = Matrix3<f64>;
    const SAMPLE_SIZE: usize = 4;

    fn count(&self) -> usize {
        self.first.len()
    }

    fn solve(&self, sample: &[usize]) -> Vec<Matrix3<f64>> {
        Vec::from_iter(fit_homography(&pick(self.first, sample), &pick(self.second, sample)))
    }

    fn squared_error(&self, model: &Matrix3<f64>, index: usize) -> f64 {
        (apply_homography(model, &self.first[index]) - self.second[index]).norm_squared()
    }

    fn refine(&self, _: &Matrix3<f64>, inliers: &[usize]) -> Option<Matrix3<f64>> {
        self.solve(inliers).pop()
    }
}

/// The four poses `second_from_first`, with a baseline of one, that give a homography between image planes.
///
/// Two of them put the plane behind the cameras; only a third view tells the other two apart. There are
/// none for a pure rotation. After Ma, Soatto, Košecká and Sastry, *An Invitation to 3-D Vision*, 5.3.
pub fn poses_from_homography(homography: &Matrix3<f64>) -> Vec<Isometry3<f64>> {
    let Some(svd) = homography.try_svd(false, true, f64::EPSILON, 200) else { return Vec::new() };
    let Some(v) = svd.v_t.map(|v_t| v_t.transpose()) else { return Vec::new() };
    // Both cameras are on one side of the plane, so the determinant is positive.
    let homography = homography / svd.singular_values[1] * homography.determinant().signum();
    let [largest, smallest] = [0, 2].map(|i| (svd.singular_values[i] / svd.singular_values[1]).powi(2));
    if largest - smallest < 1e-9 {
        return Vec::new();
    }
    let frame = |a: Vector3<f64>, b: Vector3<f64>| Matrix3::from_columns(&[a, b, a.cross(&b)]);
    let poses = [1.0, -1.0].into_iter().flat_map(|sign: f64| {
        // These two directions in the plane keep their length.
        let first: Vector3<f64> = v.column(1).into();
        let second = v.column(0) * (1.0 - smallest).sqrt() + v.column(2) * sign * (largest - 1.0).sqrt();
        let second = second.normalize();
        let rotation = frame(homography * first, homography * second) * frame(first, second).transpose();
        let baseline = ((homography - rotation) * first.cross(&second)).normalize();
        let rotation = Rotation3::from_matrix_unchecked(rotation).into();
        [baseline, -baseline].map(|baseline| Isometry3::from_parts(baseline.into(), rotation))
    });
    poses.collect()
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
    use crate::{ransac, testing::TwoViews};

    #[test]
    fn a_flat_wall_gives_the_true_pose_among_four() {
        for seed in 0..10 {
            let views = TwoViews::new(seed, 300, 0.0).spoilt();
            let plane =
                ransac(&Homography { first: &views.first, second: &views.second }, 5e-4, 500).unwrap();
            assert_eq!(plane.inliers.len(), 200);
            let poses = poses_from_homography(&plane.model);
            assert!(poses.iter().any(|pose| views.pose_error(pose) < 0.01), "seed {seed}");
        }
    }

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
