//! One locally optimised RANSAC loop for every estimator.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

/// A kind of model, together with the data that it is fitted to.
pub trait Estimator {
    type Model;
    const SAMPLE_SIZE: usize;

    fn count(&self) -> usize;
    /// Every model through a minimal sample.
    fn solve(&self, sample: &[usize]) -> Vec<Self::Model>;
    fn squared_error(&self, model: &Self::Model, index: usize) -> f64;
    /// A least-squares fit to `inliers`.
    fn refine(&self, model: &Self::Model, inliers: &[usize]) -> Option<Self::Model>;

    fn inliers(&self, model: &Self::Model, threshold: f64) -> Vec<usize> {
        (0..self.count()).filter(|&i| self.squared_error(model, i) < threshold * threshold).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Consensus<Model> {
    pub model: Model,
    pub inliers: Vec<usize>,
}

const MIN_TRIALS: usize = 16;
const CHANCE_OF_MISSING: f64 = 1e-3;
/// More inliers than this add time to a refinement, and no accuracy that matters before the adjustment.
const MAX_REFINED: usize = 400;

/// The model with the least truncated squared error. The seed is fixed, so a run repeats.
pub fn ransac<E: Estimator>(estimator: &E, threshold: f64, max_trials: usize) -> Option<Consensus<E::Model>> {
    let count = estimator.count();
    if count < E::SAMPLE_SIZE {
        return None;
    }
    let cost = |model: &E::Model| -> f64 {
        (0..count).map(|i| estimator.squared_error(model, i).min(threshold * threshold)).sum()
    };
    let mut rng = Pcg32::seed_from_u64(0);
    let mut order: Vec<usize> = (0..count).collect();
    let mut best = None;
    let (mut best_cost, mut best_sampled_cost) = (f64::INFINITY, f64::INFINITY);
    let (mut trials, mut needed) = (0, max_trials);
    while trials < needed {
        trials += 1;
        for i in 0..E::SAMPLE_SIZE {
            order.swap(i, rng.random_range(i..count));
        }
        for mut model in estimator.solve(&order[..E::SAMPLE_SIZE]) {
            let mut model_cost = cost(&model);
            if model_cost >= best_sampled_cost {
                continue;
            }
            best_sampled_cost = model_cost;
            for widening in [2.0, 1.5, 1.0, 1.0] {
                let near = estimator.inliers(&model, widening * threshold);
                if near.len() <= E::SAMPLE_SIZE {
                    break;
                }
                let spread: Vec<_> = near.iter().copied().step_by(near.len().div_ceil(MAX_REFINED)).collect();
                let Some(refined) = estimator.refine(&model, &spread) else { break };
                let refined_cost = cost(&refined);
                if refined_cost < model_cost {
                    (model, model_cost) = (refined, refined_cost);
                }
            }
            if model_cost < best_cost {
                let inliers = estimator.inliers(&model, threshold);
                let clean_sample = (inliers.len() as f64 / count as f64).powi(E::SAMPLE_SIZE as i32);
                let enough = CHANCE_OF_MISSING.ln() / (-clean_sample.max(1e-12)).ln_1p();
                needed = (enough.ceil() as usize).max(MIN_TRIALS).min(max_trials);
                (best, best_cost) = (Some(Consensus { model, inliers }), model_cost);
            }
        }
    }
    best
}

pub(crate) fn pick<T: Copy>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&i| items[i]).collect()
}
