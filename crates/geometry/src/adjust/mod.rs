//! Sparse bundle adjustment: Levenberg-Marquardt on the Schur complement, with a robust loss.

mod inputs;
mod priors;
mod reprojection;
mod schur;
mod system;
#[cfg(test)]
mod tests;
mod unknowns;

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

pub use inputs::*;
use priors::Equation;
use reprojection::Projector;
use system::{Normal, Pattern, Solver};
use unknowns::{Blocks, State};

use crate::Model;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Adjusted {
    /// The sum of squared errors in sigmas, after the robust loss, priors included.
    pub cost: f64,
    pub iterations: usize,
    /// What the position priors read too much, all together.
    pub shared_offset: Vector3<f64>,
}

/// Past this many sigmas, a sensor's reading pulls no harder.
const HUBER_SIGMAS: f64 = 3.0;
const LEAST_DAMPING: f64 = 1e-13;

/// Moves the points, and whatever `freedom` allows, to fit the observations and the `constraints`.
///
/// It finds the nearest minimum, so bring the model into the constraints' frame first. Without
/// constraints the frame stays roughly where it was. The result does not depend on the number of threads.
pub fn adjust(model: &mut Model, freedom: &Freedom, constraints: &Constraints, effort: Effort) -> Adjusted {
    let (state, adjusted) = Problem::new(model, freedom, constraints, effort).solve();
    (model.cameras, model.views) = (state.cameras, state.views);
    for (point, position) in model.points.iter_mut().zip(state.points) {
        point.position = position;
    }
    adjusted
}

struct Problem<'a> {
    model: &'a Model,
    freedom: &'a Freedom,
    constraints: &'a Constraints,
    effort: Effort,
    blocks: Blocks,
    /// Each view's median depth, when motion is estimated.
    depths: Vec<f64>,
}

impl<'a> Problem<'a> {
    fn new(model: &'a Model, freedom: &'a Freedom, constraints: &'a Constraints, effort: Effort) -> Self {
        let depths = freedom.motion.map_or(Vec::new(), |_| model.median_depths());
        Problem {
            model,
            freedom,
            constraints,
            effort,
            blocks: Blocks::new(model, freedom, constraints),
            depths,
        }
    }

    fn solve(&self) -> (State, Adjusted) {
        let mut state = State::of(self.model);
        let pattern = self.pattern(&state);
        let solver = (!self.blocks.free.is_empty()).then(|| Solver::new(&pattern)).flatten();
        let (mut cost, mut damping, mut iterations) = (self.cost(&state), 1e-7, 0);
        while iterations < self.effort.max_iterations && damping < 1e3 {
            iterations += 1;
            let step = match &solver {
                Some(solver) => {
                    solver.step(&pattern, self.normal(&pattern, &state, damping), &self.blocks.free, damping)
                }
                None => Some(vec![[0.0; 6]; self.blocks.free.len()]),
            };
            let trial = step.map(|step| self.advanced(&state, &step, damping));
            let trial_cost = trial.as_ref().map_or(f64::INFINITY, |trial| self.cost(trial));
            let settled = (cost - trial_cost).abs() <= self.effort.tolerance * cost;
            match trial {
                Some(trial) if trial_cost < cost => {
                    (state, cost, damping) = (trial, trial_cost, (damping / 10.0).max(LEAST_DAMPING));
                }
                _ => damping *= 50.0,
            }
            if settled {
                break;
            }
        }
        let shared_offset = state.shared_offset;
        (state, Adjusted { cost, iterations, shared_offset })
    }

    fn pattern(&self, state: &State) -> Pattern {
        let projectors = Projector::all(state, &self.blocks);
        Pattern::new(self.blocks.free.len(), |connect| {
            let mut group = Vec::new();
            for (point, own_block) in self.model.points.iter().zip(&self.blocks.points) {
                group.clear();
                group.extend(
                    point.observations.iter().flat_map(|seen| projectors[seen.view].blocks).flatten(),
                );
                group.extend(own_block);
                group.sort_unstable();
                group.dedup();
                connect(&group);
            }
            for equation in self.equations(state) {
                connect(&equation.slopes.iter().map(|slope| slope.0).collect::<Vec<_>>());
            }
        })
    }

    /// Work is split by the size of the problem alone, so that sums are always taken in one order.
    fn chunk_size(&self) -> usize {
        self.model.points.len().div_ceil(8).max(500)
    }

    fn cost(&self, state: &State) -> f64 {
        let projectors = Projector::all(state, &self.blocks);
        let points = state.points.par_iter().enumerate().with_min_len(500);
        let costs: Vec<f64> = points.map(|(i, position)| self.point_cost(&projectors, i, position)).collect();
        costs.iter().sum::<f64>() + self.equations(state).iter().map(|equation| loss(equation).0).sum::<f64>()
    }

    fn normal(&self, pattern: &Pattern, state: &State, damping: f64) -> Normal {
        let projectors = Projector::all(state, &self.blocks);
        let size = self.chunk_size();
        let part = |(chunk, positions): &(usize, &[Point3<f64>])| {
            self.eliminate(pattern, &projectors, (chunk * size..).zip(positions.iter().copied()), damping)
        };
        // Each part is as large as the whole, so only those that are being worked on exist.
        let chunks = Vec::from_iter(state.points.chunks(size).enumerate());
        let waves = chunks.chunks(rayon::current_num_threads());
        let parts = waves.flat_map(|wave| wave.par_iter().map(part).collect::<Vec<_>>());
        let mut normal = parts.reduce(Normal::merged).unwrap_or_else(|| Normal::zeros(pattern));
        for equation in self.equations(state) {
            let slopes: Vec<_> = equation.slopes.iter().map(|&(block, six)| (block, [six])).collect();
            normal.add(pattern, [equation.error], loss(&equation).1, &slopes);
        }
        normal
    }

    fn advanced(&self, state: &State, step: &[unknowns::Six], damping: f64) -> State {
        let projectors = Projector::all(state, &self.blocks);
        let mut advanced = state.stepped(&self.blocks, step);
        advanced.points.par_iter_mut().enumerate().with_min_len(500).for_each(|(i, position)| {
            if self.blocks.points[i].is_none() {
                *position += self.point_step(&projectors, i, position, step, damping);
            }
        });
        advanced
    }
}

/// The cost and the weight of an equation.
fn loss(equation: &Equation) -> (f64, f64) {
    let size = equation.error.abs();
    if equation.fallible && size > HUBER_SIGMAS {
        (HUBER_SIGMAS * (2.0 * size - HUBER_SIGMAS), HUBER_SIGMAS / size)
    } else {
        (size * size, 1.0)
    }
}
