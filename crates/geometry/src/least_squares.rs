//! Levenberg-Marquardt for a handful of unknowns, where numerical derivatives are quick enough.

use nalgebra::{SMatrix, SVector};

/// Minimises the squared `residuals` of a state that `moved` changes by a step of order one.
pub fn minimise<State, const N: usize>(
    mut state: State,
    moved: impl Fn(&State, &SVector<f64, N>) -> State,
    residuals: impl Fn(&State) -> Vec<f64>,
) -> State {
    const NUDGE: f64 = 1e-7;
    let cost = |residuals: &[f64]| residuals.iter().map(|r| r * r).sum::<f64>();
    let mut current = residuals(&state);
    let mut damping = 1e-6;
    for _ in 0..15 {
        let nudged: [Vec<f64>; N] = std::array::from_fn(|unknown| {
            residuals(&moved(&state, &SVector::from_fn(|i, _| if i == unknown { NUDGE } else { 0.0 })))
        });
        let (mut normal, mut gradient) = (SMatrix::<f64, N, N>::zeros(), SVector::<f64, N>::zeros());
        for (i, residual) in current.iter().enumerate() {
            let row = SVector::<f64, N>::from_fn(|unknown, _| (nudged[unknown][i] - residual) / NUDGE);
            normal += row * row.transpose();
            gradient += row * *residual;
        }
        (0..N).for_each(|i| normal[(i, i)] += damping * normal[(i, i)] + 1e-12);
        let Some(factor) = normal.cholesky() else { break };
        let trial = moved(&state, &-factor.solve(&gradient));
        let after = residuals(&trial);
        let gain = 1.0 - cost(&after) / cost(&current);
        if gain > 0.0 {
            (state, current, damping) = (trial, after, damping / 10.0);
        } else {
            damping *= 100.0;
        }
        if gain.abs() < 1e-4 {
            break;
        }
    }
    state
}
