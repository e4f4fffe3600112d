//! The description of a network: nodes in the order in which they can run.

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// sRGB in 0 to 1, mapped to -2 to 2.
    Input,
    /// A 3 × 3 convolution, batch norm and ReLU.
    Unit {
        stride: usize,
    },
    /// A 1 × 1 convolution with a bias.
    Projection,
    /// Channel attention, pooled over square cells of this side, then spatial attention.
    Cbam {
        cell: usize,
    },
    MaxPool,
    /// The first input plus the second at twice its size.
    AddUpsampled,
    /// A 1 × 1 convolution to four logits, spread over 2 × 2 pixels.
    ShuffledHead,
}

#[derive(Clone, Debug)]
pub struct Node {
    /// The prefix of this node's tensors in a weights file.
    pub name: String,
    pub op: Op,
    pub inputs: Vec<usize>,
    pub channels: usize,
    /// Photo pixels along the side of one of this node's.
    pub reduction: usize,
}

/// The first node is the input and the last gives one crack logit per pixel.
#[derive(Clone, Debug)]
pub struct Graph {
    pub name: &'static str,
    pub nodes: Vec<Node>,
    /// The input's sides are multiples of this.
    pub grid: usize,
}

impl Graph {
    pub const INPUT: usize = 0;

    pub(crate) fn new(name: &'static str, grid: usize) -> Graph {
        let input =
            Node { name: "image".into(), op: Op::Input, inputs: Vec::new(), channels: 3, reduction: 1 };
        Graph { name, nodes: vec![input], grid }
    }

    pub(crate) fn add(&mut self, name: String, op: Op, inputs: &[usize], channels: usize) -> usize {
        let before = self.nodes[inputs[0]].reduction;
        let reduction = match op {
            Op::Unit { stride } => before * stride,
            Op::MaxPool => before * 2,
            Op::ShuffledHead => before / 2,
            _ => before,
        };
        self.nodes.push(Node { name, op, inputs: inputs.to_vec(), channels, reduction });
        self.nodes.len() - 1
    }
}
