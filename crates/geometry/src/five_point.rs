//! The essential matrices through five matches, by the action matrix of Stewénius, Engels and Nistér (2006).

use std::ops::{Add, Mul, Sub};

use nalgebra::{Matrix3, Point2, SMatrix, SVector};

/// Powers of x, y and z: the ten cubic terms, then the ten that span the quotient ring.
#[rustfmt::skip]
const MONOMIALS: [[usize; 3]; 20] = [
    [3, 0, 0], [2, 1, 0], [2, 0, 1], [1, 2, 0], [1, 1, 1], [1, 0, 2], [0, 3, 0], [0, 2, 1], [0, 1, 2], [0, 0, 3],
    [2, 0, 0], [1, 1, 0], [1, 0, 1], [0, 2, 0], [0, 1, 1], [0, 0, 2], [1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0],
];

/// A polynomial in x, y and z of degree three at most. Powers are base-4 digits of the index.
#[derive(Clone, Copy)]
struct Cubic([f64; 64]);

fn index([x, y, z]: [usize; 3]) -> usize {
    16 * x + 4 * y + z
}

impl Cubic {
    fn linear(coefficients: [f64; 4]) -> Cubic {
        let mut terms = [0.0; 64];
        for (powers, coefficient) in MONOMIALS[16..].iter().zip(coefficients) {
            terms[index(*powers)] = coefficient;
        }
        Cubic(terms)
    }
}

impl Add for Cubic {
    type Output = Cubic;

    fn add(self, other: Cubic) -> Cubic {
        Cubic(std::array::from_fn(|i| self.0[i] + other.0[i]))
    }
}

impl Sub for Cubic {
    type Output = Cubic;

    fn sub(self, other: Cubic) -> Cubic {
        Cubic(std::array::from_fn(|i| self.0[i] - other.0[i]))
    }
}

/// The left factor is at most quadratic and the right one linear.
impl Mul for Cubic {
    type Output = Cubic;

    fn mul(self, linear: Cubic) -> Cubic {
        let mut terms = [0.0; 64];
        for left in MONOMIALS[10..].iter().copied().map(index) {
            for right in MONOMIALS[16..].iter().copied().map(index) {
                terms[left + right] += self.0[left] * linear.0[right];
            }
        }
        Cubic(terms)
    }
}

/// Up to ten matrices E with `second[i]ᵀ E first[i] = 0`, for points on the two image planes.
pub fn five_point(first: [Point2<f64>; 5], second: [Point2<f64>; 5]) -> Vec<Matrix3<f64>> {
    solutions(first, second).unwrap_or_default()
}

fn solutions(first: [Point2<f64>; 5], second: [Point2<f64>; 5]) -> Option<Vec<Matrix3<f64>>> {
    let eigen =
        crate::epipolar::epipolar_form(first.into_iter().zip(second)).try_symmetric_eigen(1e-15, 200)?;
    let mut order: [usize; 9] = std::array::from_fn(|i| i);
    order.sort_by(|&a, &b| eigen.eigenvalues[a].total_cmp(&eigen.eigenvalues[b]));
    let basis: [Matrix3<f64>; 4] = std::array::from_fn(|i| {
        Matrix3::from_row_iterator(eigen.eigenvectors.column(order[i]).iter().copied())
    });

    let equations = constraints(&basis);
    let coefficients = |from: usize| {
        SMatrix::<f64, 10, 10>::from_fn(|row, column| equations[row].0[index(MONOMIALS[from + column])])
    };
    let reduced = coefficients(0).lu().solve(&coefficients(10))?;
    // Multiplying the ring's basis by x gives six cubic terms, which `reduced` rewrites, and x², xy, xz, x.
    let mut action = SMatrix::<f64, 10, 10>::zeros();
    action.fixed_rows_mut::<6>(0).copy_from(&-reduced.fixed_rows::<6>(0));
    for (row, column) in [(6, 0), (7, 1), (8, 2), (9, 6)] {
        action[(row, column)] = 1.0;
    }
    let roots = action.try_schur(1e-14, 500)?.complex_eigenvalues();
    let essentials = roots.iter().filter(|root| root.im.abs() < 1e-9).filter_map(|root| {
        let nearly_singular = action - SMatrix::<f64, 10, 10>::identity() * (root.re * (1.0 + 1e-12));
        let monomials = nearly_singular.lu().solve(&SVector::<f64, 10>::repeat(1.0))?;
        Some((0..4).map(|i| basis[i] * monomials[6 + i]).sum::<Matrix3<f64>>().normalize())
    });
    Some(essentials.filter(|essential| essential.sum().is_finite()).collect())
}

/// `2 E Eᵀ E - trace(E Eᵀ) E = 0` and `det E = 0`, for `E = x B₀ + y B₁ + z B₂ + B₃`.
fn constraints(basis: &[Matrix3<f64>; 4]) -> [Cubic; 10] {
    use std::array::from_fn;
    let sum = |term: &dyn Fn(usize) -> Cubic| term(0) + term(1) + term(2);
    let e: [[Cubic; 3]; 3] = from_fn(|i| from_fn(|j| Cubic::linear(basis.map(|matrix| matrix[(i, j)]))));
    let gram: [[Cubic; 3]; 3] = from_fn(|i| from_fn(|j| sum(&|k| e[i][k] * e[j][k])));
    let trace = sum(&|k| gram[k][k]);
    let minor = |j: usize| e[1][(j + 1) % 3] * e[2][(j + 2) % 3] - e[1][(j + 2) % 3] * e[2][(j + 1) % 3];
    from_fn(|equation| match (equation / 3, equation % 3) {
        (3, _) => sum(&|j| minor(j) * e[0][j]),
        (i, j) => sum(&|k| (gram[i][k] + gram[i][k]) * e[k][j]) - trace * e[i][j],
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{essential_matrix, testing::TwoViews};

    #[test]
    fn the_true_matrix_is_among_the_solutions_on_rough_and_flat_walls() {
        for relief in [1.0, 0.0] {
            let solved = (0..200).filter(|&seed| {
                let views = TwoViews::new(seed, 5, relief);
                let truth = essential_matrix(&views.second_from_first).normalize();
                let found = five_point(views.first.try_into().unwrap(), views.second.try_into().unwrap());
                found
                    .iter()
                    .any(|essential| (essential - truth).norm().min((essential + truth).norm()) < 1e-4)
            });
            let solved = solved.count();
            assert!(solved >= 195, "{solved} of 200 at relief {relief}");
        }
    }
}
