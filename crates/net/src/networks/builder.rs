//! Adds layers to a graph, with their parameters under PyTorch's names and default initial values.

use super::LOGITS_HEAD;
use crate::graph::{
    Activation, Affine, Axes, BatchNorm, Cbam, Conv, Graph, Initial, Node, NodeId, Op, Outputs, Parameter,
    ParameterId, Role,
};

/// What follows the convolution in each of a network's units.
#[derive(Clone, Copy)]
pub(super) struct Style {
    pub activation: Activation,
    pub epsilon: f32,
    pub momentum: f32,
}

impl Style {
    pub const RELU: Style = Style { activation: Activation::Relu, epsilon: 1e-5, momentum: 0.1 };
}

/// A convolution's reach.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
}

pub(super) const ONE: Window = Window { kernel: 1, stride: 1, dilation: 1 };
pub(super) const THREE: Window = Window { kernel: 3, ..ONE };
pub(super) const HALVING: Window = Window { stride: 2, ..THREE };

/// Cracks are rare, so training starts from a probability of 2 %.
const CRACK_PRIOR_LOGIT: f32 = -4.0;

pub(super) struct Builder {
    nodes: Vec<Node>,
    parameters: Vec<Parameter>,
    style: Style,
}

impl Builder {
    pub fn new(style: Style) -> Builder {
        let input =
            Node { name: "image".into(), op: Op::Input, inputs: Vec::new(), channels: 3, reduction: 1 };
        Builder { nodes: vec![input], parameters: Vec::new(), style }
    }

    pub fn finish(self, outputs: Outputs, grid: usize) -> Graph {
        Graph { nodes: self.nodes, parameters: self.parameters, outputs, grid }
    }

    pub fn channels(&self, x: NodeId) -> usize {
        self.nodes[x].channels
    }

    pub fn reduction(&self, x: NodeId) -> usize {
        self.nodes[x].reduction
    }

    pub fn named(&mut self, name: &str, op: Op, inputs: &[NodeId], channels: usize) -> NodeId {
        let before = self.reduction(inputs[0]);
        let reduction = match op {
            Op::Conv(Conv { stride, .. }) | Op::MaxPool { stride, .. } => before * stride,
            Op::Nearest { factor } | Op::Bilinear { factor } => before / factor,
            Op::TransposedConv(_) | Op::PixelShuffle => before / 2,
            _ => before,
        };
        self.nodes.push(Node { name: name.into(), op, inputs: inputs.to_vec(), channels, reduction });
        self.nodes.len() - 1
    }

    /// An operation without parameters.
    pub fn op(&mut self, op: Op, inputs: &[NodeId]) -> NodeId {
        let first = self.channels(inputs[0]);
        let channels = match op {
            Op::Concat => inputs.iter().map(|&input| self.channels(input)).sum(),
            Op::PixelShuffle | Op::SumChannels | Op::Mean(Axes::Channels) => 1,
            Op::SplitGroups { groups } => first / groups,
            Op::JoinGroups { groups } => first * groups,
            _ => first,
        };
        self.named("", op, inputs, channels)
    }

    pub fn slice(&mut self, x: NodeId, start: usize, channels: usize) -> NodeId {
        self.named("", Op::Slice { start }, &[x], channels)
    }

    /// Convolution, batch norm and the network's activation.
    pub fn unit(&mut self, name: &str, x: NodeId, outputs: usize, window: Window) -> NodeId {
        self.normed(name, x, outputs, window, Some(self.style.activation))
    }

    pub fn normed(
        &mut self,
        name: &str,
        x: NodeId,
        outputs: usize,
        window: Window,
        activation: Option<Activation>,
    ) -> NodeId {
        let shape = [outputs, self.channels(x), window.kernel, window.kernel];
        let weight = self.parameter(format!("{name}.conv.weight"), &shape, Role::Kernel, by_fan_in(shape));
        let Affine { weight: gain, bias } = self.gain_and_bias(&format!("{name}.norm"), outputs);
        let [running_mean, running_var] =
            [("running_mean", 0.0), ("running_var", 1.0)].map(|(part, value)| {
                self.parameter(
                    format!("{name}.norm.{part}"),
                    &[outputs],
                    Role::Statistic,
                    Initial::Constant(value),
                )
            });
        let Style { epsilon, momentum, .. } = self.style;
        let norm = Some(BatchNorm { weight: gain, bias, running_mean, running_var, epsilon, momentum });
        self.named(name, Op::Conv(Conv { norm, activation, ..plain_conv(weight, window) }), &[x], outputs)
    }

    /// A convolution with a bias and nothing after it.
    pub fn linear(&mut self, name: &str, x: NodeId, outputs: usize, window: Window) -> NodeId {
        let affine = self.kernel_and_bias(name, [outputs, self.channels(x), window.kernel, window.kernel]);
        let conv = Conv { bias: Some(affine.bias), ..plain_conv(affine.weight, window) };
        self.named(name, Op::Conv(conv), &[x], outputs)
    }

    /// A 1 × 1 convolution whose bias starts at `prior`.
    pub fn predictor(&mut self, name: &str, x: NodeId, outputs: usize, prior: f32) -> NodeId {
        let node = self.linear(name, x, outputs, ONE);
        self.start_last_at(1, prior);
        node
    }

    pub fn crack_logits(&mut self, x: NodeId, outputs: usize) -> NodeId {
        self.predictor(LOGITS_HEAD, x, outputs, CRACK_PRIOR_LOGIT)
    }

    /// A 1 × 1 convolution that gives zeros until it is trained.
    pub fn zeroed(&mut self, name: &str, x: NodeId, outputs: usize) -> NodeId {
        let node = self.linear(name, x, outputs, ONE);
        self.start_last_at(2, 0.0);
        node
    }

    pub fn depthwise(&mut self, name: &str, x: NodeId) -> NodeId {
        let affine = self.kernel_and_bias(name, [self.channels(x), 1, 3, 3]);
        let conv = Conv { bias: Some(affine.bias), depthwise: true, ..plain_conv(affine.weight, THREE) };
        self.named(name, Op::Conv(conv), &[x], self.channels(x))
    }

    /// The convolution of the node `like` on another input, with the same parameters.
    pub fn shared(&mut self, like: NodeId, x: NodeId) -> NodeId {
        self.named("", self.nodes[like].op.clone(), &[x], self.channels(like))
    }

    pub fn transposed(&mut self, name: &str, x: NodeId, outputs: usize) -> NodeId {
        let shape = [self.channels(x), outputs, 2, 2];
        let weight = self.parameter(format!("{name}.weight"), &shape, Role::Kernel, by_fan_in(shape));
        let bias = self.parameter(format!("{name}.bias"), &[outputs], Role::Vector, by_fan_in(shape));
        self.named(name, Op::TransposedConv(Affine { weight, bias }), &[x], outputs)
    }

    pub fn standardised(&mut self, name: &str, x: NodeId, over: Axes) -> NodeId {
        let affine = self.gain_and_bias(name, self.channels(x));
        self.named(name, Op::Standardise(over, affine), &[x], self.channels(x))
    }

    pub fn weighted_sum(&mut self, name: &str, inputs: &[NodeId]) -> NodeId {
        let weights =
            self.parameter(format!("{name}.weight"), &[inputs.len()], Role::Vector, Initial::Constant(1.0));
        self.named(name, Op::WeightedSum { weights }, inputs, self.channels(inputs[0]))
    }

    pub fn cbam(&mut self, name: &str, x: NodeId, cell: Option<usize>) -> NodeId {
        let channels = self.channels(x);
        let hidden = (channels / 8).max(4);
        let cbam = Cbam {
            cell,
            squeeze: self.kernel_and_bias(&format!("{name}.squeeze"), [hidden, channels, 1, 1]),
            excite: self.kernel_and_bias(&format!("{name}.excite"), [channels, hidden, 1, 1]),
            spatial: self.kernel_and_bias(&format!("{name}.spatial"), [1, 2, 7, 7]),
        };
        self.named(name, Op::Cbam(cbam), &[x], channels)
    }

    fn parameter(&mut self, name: String, shape: &[usize], role: Role, initial: Initial) -> ParameterId {
        self.parameters.push(Parameter { name, shape: shape.to_vec(), role, initial });
        self.parameters.len() - 1
    }

    fn start_last_at(&mut self, count: usize, value: f32) {
        self.parameters.iter_mut().rev().take(count).for_each(|last| last.initial = Initial::Constant(value));
    }

    fn kernel_and_bias(&mut self, name: &str, shape: [usize; 4]) -> Affine {
        Affine {
            weight: self.parameter(format!("{name}.weight"), &shape, Role::Kernel, by_fan_in(shape)),
            bias: self.parameter(format!("{name}.bias"), &shape[..1], Role::Vector, by_fan_in(shape)),
        }
    }

    fn gain_and_bias(&mut self, name: &str, channels: usize) -> Affine {
        let [weight, bias] = [("weight", 1.0), ("bias", 0.0)].map(|(part, value)| {
            self.parameter(format!("{name}.{part}"), &[channels], Role::Vector, Initial::Constant(value))
        });
        Affine { weight, bias }
    }
}

fn by_fan_in(shape: [usize; 4]) -> Initial {
    Initial::Uniform((shape[1..].iter().product::<usize>() as f32).sqrt().recip())
}

fn plain_conv(weight: ParameterId, Window { kernel, stride, dilation }: Window) -> Conv {
    Conv::plain(weight, kernel, stride, dilation)
}
