//! The description of a network: nodes in the order in which they can run, and the parameters they read.
//!
//! Every value is a tensor (N, C, H, W), however an executor stores it. Operations mean what PyTorch's do.

/// An index into [`Graph::nodes`].
pub type NodeId = usize;
/// An index into [`Graph::parameters`].
pub type ParameterId = usize;

/// Of [`Op::Standardise`].
pub const STANDARDISE_EPSILON: f32 = 1e-5;
/// Of [`Op::WeightedSum`].
pub const FUSION_EPSILON: f32 = 1e-4;
/// The side of the kernel of [`Op::DeformableSum`].
pub const DEFORMABLE_KERNEL: usize = 3;
/// Of [`BoxCoding::Distances`].
pub const DISTANCE_BINS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// `4 x - 2` of the image, which is sRGB in 0 to 1.
    Input,
    Conv(Conv),
    /// A transposed 2 × 2 convolution with stride 2. Its weight is (inputs, outputs, 2, 2).
    TransposedConv(Affine),
    Activate(Activation),
    /// Padding counts as minus infinity, and sizes round down.
    MaxPool {
        kernel: usize,
        stride: usize,
        padding: usize,
    },
    /// Repeats each pixel `factor` times along both sides.
    Nearest {
        factor: usize,
    },
    /// Without `align_corners`: output `i` samples `(i + 0.5) / factor - 0.5`, clamped to the input.
    Bilinear {
        factor: usize,
    },
    /// Four channels become one of twice the size: channel `2 dy + dx` goes to `(2 y + dy, 2 x + dx)`.
    PixelShuffle,
    /// Joins the inputs' channels.
    Concat,
    /// The node's number of channels, from this one on.
    Slice {
        start: usize,
    },
    /// Of two inputs of one shape.
    Add,
    /// The first input times the second, which is repeated along each of its axes of length 1.
    Multiply,
    /// BiFPN's fusion of inputs of one shape: `Σ relu(w[i]) x[i] / (Σ relu(w) + FUSION_EPSILON)`.
    WeightedSum {
        weights: ParameterId,
    },
    /// Leaves the axes that it averages with length 1.
    Mean(Axes),
    /// Leaves one channel.
    SumChannels,
    /// Over the channels.
    Softmax,
    /// Repeats the first input, of one pixel, to the height and width of the second.
    Spread,
    /// `(x - mean) / sqrt(variance + STANDARDISE_EPSILON) * weight[c] + bias[c]`, with the biased variance.
    /// Over [`Axes::Channels`] it is layer norm, and over [`Axes::Pixels`] instance norm.
    Standardise(Axes, Affine),
    /// Reshapes to (N × groups, C / groups, H, W).
    SplitGroups {
        groups: usize,
    },
    /// Reshapes to (N / groups, C × groups, H, W).
    JoinGroups {
        groups: usize,
    },
    /// The core of DCNv3, on values (C channels), offsets (18 × groups) and logits (9 × groups).
    ///
    /// A group `g` is C / groups consecutive channels. Its output at `(x, y)` sums, over the taps `k` in 0..9,
    /// `softmax(logits[9 g..9 g + 9])[k]` times the values at
    /// `(x + k % 3 - 1 + offsets[2 (9 g + k)], y + k / 3 - 1 + offsets[2 (9 g + k) + 1])`.
    /// Sampling is bilinear, with pixel centres at whole numbers and zeros outside: `grid_sample` without
    /// `align_corners` at `(2 x + 1) / W - 1`.
    DeformableSum {
        groups: usize,
    },
    /// One operation, because it is far faster fused.
    Cbam(Cbam),
}

/// A convolution with zero padding, then any batch norm, then the activation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conv {
    /// (outputs, inputs, kernel, kernel), or (channels, 1, kernel, kernel) if `depthwise`.
    pub weight: ParameterId,
    /// There is a bias or a norm, never both.
    pub bias: Option<ParameterId>,
    pub norm: Option<BatchNorm>,
    pub activation: Option<Activation>,
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    /// On every side. The output's sides are always the input's divided by the stride.
    pub padding: usize,
    pub depthwise: bool,
}

impl Conv {
    /// With nothing after it.
    pub(crate) fn plain(weight: ParameterId, kernel: usize, stride: usize, dilation: usize) -> Conv {
        let padding = dilation * (kernel - 1) / 2;
        Conv {
            weight,
            bias: None,
            norm: None,
            activation: None,
            kernel,
            stride,
            dilation,
            padding,
            depthwise: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BatchNorm {
    pub weight: ParameterId,
    pub bias: ParameterId,
    pub running_mean: ParameterId,
    pub running_var: ParameterId,
    pub epsilon: f32,
    /// A batch's share in the running statistics.
    pub momentum: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine {
    pub weight: ParameterId,
    pub bias: ParameterId,
}

/// Channel attention, then spatial attention. With `mlp(v) = excite(relu(squeeze(v)))`:
///
/// ```text
/// y = x * sigmoid(mlp(mean of x's cell) + mlp(max of x's cell))
/// output = y * sigmoid(spatial([mean of y's channels, max of y's channels]))
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cbam {
    /// The side of the square cells, in this node's pixels. Without one, the cell is the whole input.
    pub cell: Option<usize>,
    /// 1 × 1 convolutions.
    pub squeeze: Affine,
    pub excite: Affine,
    /// A 7 × 7 convolution from two channels to one, padded by 3.
    pub spatial: Affine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    Relu,
    Silu,
    Sigmoid,
    /// With the error function, not its `tanh` approximation.
    Gelu,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axes {
    Channels,
    Height,
    Width,
    Pixels,
}

impl Axes {
    /// Their places in (N, C, H, W).
    pub fn indices(self) -> &'static [usize] {
        match self {
            Axes::Channels => &[1],
            Axes::Height => &[2],
            Axes::Width => &[3],
            Axes::Pixels => &[2, 3],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    /// The prefix of this node's parameters and the key of its int8 range; else empty.
    pub name: String,
    pub op: Op,
    pub inputs: Vec<NodeId>,
    pub channels: usize,
    /// Photo pixels along the side of one of this node's, on axes that were not averaged away.
    pub reduction: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// Its name in a weights file.
    pub name: String,
    pub shape: Vec<usize>,
    pub role: Role,
    pub initial: Initial,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Trained: a convolution's weight, which weight decay applies to.
    Kernel,
    /// Trained: a bias, a norm's gain, or fusion weights.
    Vector,
    /// Not trained: a batch norm's running mean or variance.
    Statistic,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Initial {
    Constant(f32),
    /// Between minus this and this.
    Uniform(f32),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outputs {
    /// One crack logit for each pixel of the image.
    Logits(NodeId),
    /// Each pixel of each level proposes an instance. The logits of its mask are its coefficients times the
    /// prototypes, enlarged as by [`Op::Bilinear`] and cut to its box.
    Instances { levels: Vec<Level>, prototypes: NodeId },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    /// The pixel `(x, y)` has its centre at `(x + 0.5, y + 0.5) * stride` in the image.
    pub stride: usize,
    pub coding: BoxCoding,
    pub boxes: NodeId,
    /// One channel: the logit of the instance's confidence.
    pub scores: NodeId,
    /// One channel for each prototype.
    pub coefficients: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BoxCoding {
    /// YOLOv8: [`DISTANCE_BINS`] logits for each of the left, top, right and bottom sides in turn. The side's
    /// distance from the pixel's centre, in strides, is the mean bin under their softmax.
    Distances,
    /// YOLOv5: with `s` the sigmoid of four channels, the box's centre lies `2 s[0..2] - 1` strides from the
    /// pixel's, and its size is `(2 s[2..4])²` times this width and height, in the image's pixels.
    Anchor([f32; 2]),
}

/// The first node is the input.
#[derive(Clone, Debug)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub parameters: Vec<Parameter>,
    pub outputs: Outputs,
    /// The input's sides are multiples of this.
    pub grid: usize,
}

impl Graph {
    pub const INPUT: NodeId = 0;

    /// The number of trained values.
    pub fn parameter_count(&self) -> usize {
        self.parameters
            .iter()
            .filter(|parameter| parameter.role != Role::Statistic)
            .map(Parameter::size)
            .sum()
    }

    /// The logits; or the boxes, scores and coefficients of each level in turn, and then the prototypes.
    pub fn output_nodes(&self) -> Vec<NodeId> {
        match &self.outputs {
            Outputs::Logits(logits) => vec![*logits],
            Outputs::Instances { levels, prototypes } => {
                let maps = levels.iter().flat_map(|level| [level.boxes, level.scores, level.coefficients]);
                maps.chain([*prototypes]).collect()
            }
        }
    }

    /// For each node, the last one that reads it. Outputs have `usize::MAX`.
    pub fn last_readers(&self) -> Vec<NodeId> {
        let mut readers = vec![0; self.nodes.len()];
        for (reader, node) in self.nodes.iter().enumerate() {
            node.inputs.iter().for_each(|&input| readers[input] = reader);
        }
        self.output_nodes().into_iter().for_each(|output| readers[output] = usize::MAX);
        readers
    }
}

impl Parameter {
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }
}
