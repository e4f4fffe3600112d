//! The geometry of two views: the fundamental matrix and the relative pose.

use nalgebra::{Isometry3, Matrix3, Point2, Rotation3, SMatrix, SVector, UnitQuaternion, Vector3, Vector6};

use crate::homography::{conditioner, null_matrix};
use crate::least_squares::minimise;
use crate::ransac::pick;
use crate::{Estimator, five_point};

pub fn essential_matrix(second_from_first: &Isometry3<f64>) -> Matrix3<f64> {
    second_from_first.translation.vector.cross_matrix() * second_from_first.rotation.to_rotation_matrix()
}

/// To first order, the squared distance that a match must move to satisfy `secondᵀ F first = 0`.
pub fn squared_sampson_error(fundamental: &Matrix3<f64>, first: &Point2<f64>, second: &Point2<f64>) -> f64 {
    let (error, squared_slope) = epipolar_error(fundamental, first, second);
    error * error / squared_slope
}

fn epipolar_error(fundamental: &Matrix3<f64>, first: &Point2<f64>, second: &Point2<f64>) -> (f64, f64) {
    let (first, second) = (first.to_homogeneous(), second.to_homogeneous());
    let (in_second, in_first) = (fundamental * first, fundamental.tr_mul(&second));
    (second.dot(&in_second), in_second.xy().norm_squared() + in_first.xy().norm_squared())
}

/// The sum of `(secondᵀ F first)²` as a quadratic form in the rows of F.
pub(crate) fn epipolar_form(matches: impl Iterator<Item = (Point2<f64>, Point2<f64>)>) -> SMatrix<f64, 9, 9> {
    let rows = matches
        .map(|(a, b)| SVector::from([b.x * a.x, b.x * a.y, b.x, b.y * a.x, b.y * a.y, b.y, a.x, a.y, 1.0]));
    rows.map(|row| row * row.transpose()).sum()
}

/// The normalised eight-point fit (Hartley, 1997). `None` when the matches do not fix it.
pub fn fit_fundamental(first: &[Point2<f64>], second: &[Point2<f64>]) -> Option<Matrix3<f64>> {
    let (for_first, for_second) = (conditioner(first)?, conditioner(second)?);
    let matches =
        first.iter().zip(second).map(|(a, b)| (for_first.transform_point(a), for_second.transform_point(b)));
    let mut svd = null_matrix(epipolar_form(matches))?.try_svd(true, true, f64::EPSILON, 200)?;
    svd.singular_values[2] = 0.0;
    Some(for_second.transpose() * svd.recompose().ok()? * for_first)
}

/// Estimates the fundamental matrix from matched pixels.
pub struct Fundamental<'a> {
    pub first: &'a [Point2<f64>],
    pub second: &'a [Point2<f64>],
}

impl Estimator for Fundamental<'_> {
    type Model = Matrix3<f64>;
    const SAMPLE_SIZE: usize = 8;

    fn count(&self) -> usize {
        self.first.len()
    }

    fn solve(&self, sample: &[usize]) -> Vec<Matrix3<f64>> {
        Vec::from_iter(fit_fundamental(&pick(self.first, sample), &pick(self.second, sample)))
    }

    fn squared_error(&self, model: &Matrix3<f64>, index: usize) -> f64 {
        squared_sampson_error(model, &self.first[index], &self.second[index])
    }

    fn refine(&self, _: &Matrix3<f64>, inliers: &[usize]) -> Option<Matrix3<f64>> {
        self.solve(inliers).pop()
    }
}

/// Estimates `second_from_first`, with a baseline of one, from matches on the image planes.
pub struct RelativePose<'a> {
    pub first: &'a [Point2<f64>],
    pub second: &'a [Point2<f64>],
}

impl RelativePose<'_> {
    /// Whether the two rays of a match meet in front of both cameras.
    pub fn in_front(&self, second_from_first: &Isometry3<f64>, index: usize) -> bool {
        let first = second_from_first * self.first[index].to_homogeneous();
        let second = self.second[index].to_homogeneous();
        let (normal, baseline) = (first.cross(&second), second_from_first.translation.vector);
        second.cross(&baseline).dot(&normal) > 0.0 && first.cross(&baseline).dot(&normal) > 0.0
    }
}

impl Estimator for RelativePose<'_> {
    /// The pose with its essential matrix, which every error needs.
    type Model = (Isometry3<f64>, Matrix3<f64>);
    const SAMPLE_SIZE: usize = 5;

    fn count(&self) -> usize {
        self.first.len()
    }

    fn solve(&self, sample: &[usize]) -> Vec<Self::Model> {
        let five = |points: &[Point2<f64>]| std::array::from_fn(|i| points[sample[i]]);
        let poses =
            five_point(five(self.first), five(self.second)).into_iter().filter_map(decompose).flatten();
        let visible = poses.filter(|pose| sample.iter().all(|&i| self.in_front(pose, i)));
        visible.map(|pose| (pose, essential_matrix(&pose))).collect()
    }

    fn squared_error(&self, (pose, essential): &Self::Model, index: usize) -> f64 {
        if !self.in_front(pose, index) {
            return f64::INFINITY;
        }
        squared_sampson_error(essential, &self.first[index], &self.second[index])
    }

    fn refine(&self, (pose, _): &Self::Model, inliers: &[usize]) -> Option<Self::Model> {
        let moved = |pose: &Isometry3<f64>, step: &Vector6<f64>| {
            let baseline = (pose.translation.vector + step.fixed_rows::<3>(3)).normalize();
            Isometry3::from_parts(baseline.into(), UnitQuaternion::new(step.xyz()) * pose.rotation)
        };
        let pose = minimise(*pose, moved, |pose| {
            let essential = essential_matrix(pose);
            let errors = inliers.iter().map(|&i| epipolar_error(&essential, &self.first[i], &self.second[i]));
            errors.map(|(error, squared_slope)| error / squared_slope.sqrt()).collect()
        });
        Some((pose, essential_matrix(&pose)))
    }
}

/// The four poses that share an essential matrix.
fn decompose(essential: Matrix3<f64>) -> Option<[Isometry3<f64>; 4]> {
    let svd = essential.try_svd(true, true, f64::EPSILON, 200)?;
    let (u, v_t) = (svd.u?, svd.v_t?);
    let handedness = (u * v_t).determinant().signum();
    let baseline: Vector3<f64> = u.column(2).into();
    Some([(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)].map(|(turn, side)| {
        let quarter_turn = Matrix3::new(0.0, -turn, 0.0, turn, 0.0, 0.0, 0.0, 0.0, 1.0);
        let rotation = Rotation3::from_matrix_unchecked(u * quarter_turn * v_t * handedness);
        Isometry3::from_parts((baseline * side).into(), rotation.into())
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ransac, testing::TwoViews};

    #[test]
    fn both_estimators_see_through_a_third_of_blunders() {
        for seed in 0..10 {
            let views = TwoViews::new(seed, 300, 1.0).spoilt();
            let (first, second) = (&views.first[..], &views.second[..]);
            let pose = ransac(&RelativePose { first, second }, 5e-4, 500).unwrap();
            assert!(views.pose_error(&pose.model.0) < 0.005, "seed {seed}");
            let inliers = ransac(&Fundamental { first, second }, 5e-4, 500).unwrap().inliers;
            assert_eq!(inliers.iter().filter(|&i| i % 3 != 0).count(), 200, "seed {seed}");
            assert!(inliers.len() < 205, "seed {seed}");
        }
    }
}
