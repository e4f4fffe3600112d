//! A graph with values for its parameters.

use std::collections::BTreeMap;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::graph::{Affine, Conv, FUSION_EPSILON, Graph, Initial, Node, Op, Parameter, ParameterId, Role};
use crate::networks::{Architecture, LOGITS_HEAD};

/// The lowest and highest value that int8 keeps of each node's output, by node name.
pub type Ranges = BTreeMap<String, [f32; 2]>;

#[derive(Clone, Debug)]
pub struct Network {
    pub architecture: Architecture,
    pub graph: Graph,
    /// For each of the graph's parameters, in row-major order.
    pub values: Vec<Vec<f32>>,
    /// The side of the tiles that it was trained on, and runs in unless it is lean.
    pub tile: usize,
    /// From [`Network::activation_ranges`]; they hold only for the values that they were measured with.
    pub ranges: Option<Ranges>,
    /// The rest of its file's metadata, such as how it was trained.
    pub notes: BTreeMap<String, String>,
}

/// A convolution with any batch norm folded in. `weights` is indexed by output, input, row and column.
#[derive(Clone, Debug)]
pub(crate) struct Folded {
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
    pub inputs: usize,
    pub kernel: usize,
}

impl Network {
    /// Untrained, with the default tile.
    pub fn seeded(architecture: Architecture, seed: u64) -> Network {
        Network::drawn(architecture, seed, |parameter| match parameter.initial {
            Initial::Constant(value) => [value, 0.0],
            Initial::Uniform(bound) => [0.0, bound],
        })
    }

    /// For comparing executors: every parameter is random, and scaled so that the image still shows in the
    /// outputs. In a [`Network::seeded`] one it fades out, and the deformable offsets are zero.
    pub fn scrambled(architecture: Architecture, seed: u64) -> Network {
        // A gain of 6 keeps the variance through a ReLU, but residual blocks add to it.
        let gain = match architecture {
            Architecture::Fcn | Architecture::DeepLabV3Plus => 4.0,
            _ => 6.0,
        };
        Network::drawn(architecture, seed, |parameter| match (parameter.role, parameter.initial) {
            (Role::Kernel, _) => [0.0, (gain * parameter.shape[0] as f32 / parameter.size() as f32).sqrt()],
            (_, Initial::Constant(1.0)) => [1.0, 0.3],
            _ => [0.0, 0.3],
        })
    }

    /// `spread` gives the middle of a parameter's values, and how far from it they reach.
    fn drawn(architecture: Architecture, seed: u64, spread: impl Fn(&Parameter) -> [f32; 2]) -> Network {
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let graph = architecture.graph();
        let values = graph.parameters.iter().map(|parameter| {
            let [middle, reach] = spread(parameter);
            (0..parameter.size()).map(|_| middle + reach * (2.0 * random.random::<f32>() - 1.0)).collect()
        });
        let (values, tile) = (values.collect(), architecture.default_tile());
        Network { architecture, graph, values, tile, ranges: None, notes: BTreeMap::new() }
    }

    pub(crate) fn folded(&self, conv: &Conv) -> Folded {
        let mut folded = self.with_bias(conv.weight, conv.bias);
        let Some(norm) = conv.norm else { return folded };
        let [gain, bias, mean, variance] =
            [norm.weight, norm.bias, norm.running_mean, norm.running_var].map(|part| &self.values[part]);
        for (output, weights) in folded.weights.chunks_mut(folded.inputs * conv.kernel.pow(2)).enumerate() {
            let factor = gain[output] / (variance[output].max(0.0) + norm.epsilon).sqrt();
            weights.iter_mut().for_each(|weight| *weight *= factor);
            folded.bias[output] = bias[output] - mean[output] * factor;
        }
        folded
    }

    pub(crate) fn plain(&self, conv: Affine) -> Folded {
        self.with_bias(conv.weight, Some(conv.bias))
    }

    fn with_bias(&self, weight: ParameterId, bias: Option<ParameterId>) -> Folded {
        let shape = &self.graph.parameters[weight].shape;
        let bias = bias.map_or(vec![0.0; shape[0]], |bias| self.values[bias].clone());
        Folded { weights: self.values[weight].clone(), bias, inputs: shape[1], kernel: shape[2] }
    }

    /// What an [`Op::WeightedSum`] multiplies each input by.
    pub(crate) fn fusion_factors(&self, weights: ParameterId) -> Vec<f32> {
        let positive = self.values[weights].iter().map(|weight| weight.max(0.0));
        let total = positive.clone().sum::<f32>() + FUSION_EPSILON;
        positive.map(|weight| weight / total).collect()
    }
}

impl Node {
    /// Whether this node of a lean network has an int8 range of its own.
    pub(crate) fn has_own_range(&self) -> bool {
        matches!(self.op, Op::Conv(_) | Op::Cbam(_) | Op::Add) && self.name != LOGITS_HEAD
    }
}
