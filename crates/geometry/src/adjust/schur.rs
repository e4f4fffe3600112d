//! Eliminating the points from the normal equations, and placing them again after a step.

use nalgebra::{Matrix2x3, Matrix3, Point3, Vector2, Vector3};

use super::Problem;
use super::reprojection::{Projector, Slopes};
use super::system::{Normal, Pattern, add_outer};
use super::unknowns::Six;

/// An observation behind its camera costs as much as one this many sigmas off.
const LOST_SIGMAS: f64 = 1e3;

impl Problem<'_> {
    /// The cost and the weight of a squared error.
    fn loss(&self, point: usize, squared: f64) -> (f64, f64) {
        if self.blocks.points[point].is_some() {
            return (squared, 1.0);
        }
        let scale = self.effort.loss_scale.powi(2);
        (scale * (1.0 + squared / scale).ln(), self.weight(squared))
    }

    fn weight(&self, squared: f64) -> f64 {
        1.0 / (1.0 + squared / self.effort.loss_scale.powi(2))
    }

    pub fn point_cost(&self, projectors: &[Projector], point: usize, position: &Point3<f64>) -> f64 {
        let costs = self.model.points[point].observations.iter().map(|seen| {
            let error = projectors[seen.view].error(position, seen);
            self.loss(point, error.map_or(LOST_SIGMAS.powi(2), |error| error.norm_squared())).0
        });
        costs.sum()
    }

    /// Calls `visit` with each observation's error, weight, and derivatives by the point and by the blocks.
    #[inline(always)]
    fn observations(
        &self,
        projectors: &[Projector],
        point: usize,
        position: &Point3<f64>,
        mut visit: impl FnMut(Vector2<f64>, f64, &Matrix2x3<f64>, &[(usize, Slopes)]),
    ) {
        let mut slopes = [(0, [[0.0; 6]; 2]); 5];
        for seen in &self.model.points[point].observations {
            let projector = &projectors[seen.view];
            let Some(linear) = projector.linearise(position, seen) else { continue };
            let mut count = 0;
            for (block, by_block) in projector.blocks.iter().zip(&linear.by_block) {
                if let Some(block) = block {
                    slopes[count] = (*block, *by_block);
                    count += 1;
                }
            }
            let mut weight = self.weight(linear.error.norm_squared());
            if let Some(block) = self.blocks.points[point] {
                let padded = |i| std::array::from_fn(|j| if j < 3 { linear.by_point[(i, j)] } else { 0.0 });
                slopes[count] = (block, [padded(0), padded(1)]);
                (count, weight) = (count + 1, 1.0);
            }
            visit(linear.error, weight, &linear.by_point, &slopes[..count]);
        }
    }

    /// The normal equations that `points` leave for the blocks.
    pub fn eliminate(
        &self,
        pattern: &Pattern,
        projectors: &[Projector],
        points: impl Iterator<Item = (usize, Point3<f64>)>,
        damping: f64,
    ) -> Normal {
        let mut normal = Normal::zeros(pattern);
        let mut couplings: Vec<(usize, [Six; 3])> = Vec::new();
        for (point, position) in points {
            let (mut curvature, mut gradient) = (Matrix3::zeros(), Vector3::zeros());
            couplings.clear();
            self.observations(projectors, point, &position, |error, weight, by_point, slopes| {
                normal.add(pattern, error.into(), weight, slopes);
                let weighted = by_point.transpose() * weight;
                curvature += weighted * by_point;
                gradient += weighted * error;
                for (block, [of_x, of_y]) in slopes {
                    let at = couplings.iter().position(|known| known.0 == *block).unwrap_or_else(|| {
                        couplings.push((*block, [[0.0; 6]; 3]));
                        couplings.len() - 1
                    });
                    for (axis, row) in couplings[at].1.iter_mut().enumerate() {
                        for place in 0..6 {
                            row[place] +=
                                weighted[(axis, 0)] * of_x[place] + weighted[(axis, 1)] * of_y[place];
                        }
                    }
                }
            });
            if self.blocks.points[point].is_some() {
                continue;
            }
            let inverse = damped_inverse(curvature, damping);
            couplings.sort_unstable_by_key(|coupling| coupling.0);
            for (i, (row, coupling)) in couplings.iter().enumerate() {
                let solved: [Six; 3] = std::array::from_fn(|axis| {
                    std::array::from_fn(|place| {
                        -(0..3).map(|k| inverse[(axis, k)] * coupling[k][place]).sum::<f64>()
                    })
                });
                for (place, sum) in normal.gradient[*row].iter_mut().enumerate() {
                    *sum += (0..3).map(|axis| solved[axis][place] * gradient[axis]).sum::<f64>();
                }
                for (column, other) in &couplings[..=i] {
                    add_outer(&mut normal.matrix[pattern.slot(*row, *column)], &solved, other);
                }
            }
        }
        normal
    }

    /// How an eliminated point follows a step of the blocks.
    pub fn point_step(
        &self,
        projectors: &[Projector],
        point: usize,
        position: &Point3<f64>,
        step: &[Six],
        damping: f64,
    ) -> Vector3<f64> {
        let (mut curvature, mut gradient) = (Matrix3::zeros(), Vector3::zeros());
        self.observations(projectors, point, position, |mut error, weight, by_point, slopes| {
            for (block, by_block) in slopes {
                error +=
                    Vector2::from(by_block.map(|six| (0..6).map(|i| six[i] * step[*block][i]).sum::<f64>()));
            }
            curvature += by_point.transpose() * weight * by_point;
            gradient += by_point.transpose() * weight * error;
        });
        -damped_inverse(curvature, damping) * gradient
    }
}

/// Zero, which holds the point still, if it has no observation.
fn damped_inverse(curvature: Matrix3<f64>, damping: f64) -> Matrix3<f64> {
    let ridge = curvature.trace() / 3.0 * damping.max(1e-9);
    (curvature + Matrix3::identity() * ridge).cholesky().map_or(Matrix3::zeros(), |factor| factor.inverse())
}
