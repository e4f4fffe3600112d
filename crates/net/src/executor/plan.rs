//! Turns a graph into stages that each compute one row at a time.

use hairline_kernels::Isa;
use rayon::prelude::*;

use super::number::{Coding, Laid, Number};
use super::stage::{Kind, Stage};
use crate::graph::{Node, Op};
use crate::weights::{Conv, Network};

pub(crate) struct Plan<E> {
    pub(super) stages: Vec<Stage<E>>,
    pub(super) grid: usize,
    pub(super) isa: Isa,
}

impl<E: Number> Plan<E> {
    pub fn new(network: &Network, isa: Isa) -> Plan<E> {
        let nodes = &network.graph.nodes;
        let mut codings: Vec<Coding> = Vec::new();
        for node in nodes {
            codings.push(match node.op {
                Op::Input => E::INPUT,
                Op::MaxPool => codings[node.inputs[0]],
                Op::ShuffledHead => Coding::PLAIN,
                _ => E::coding(network.ranges.as_ref().map(|ranges| ranges[&node.name])),
            });
        }
        let kinds: Vec<_> = (0..nodes.len())
            .into_par_iter()
            .map(|i| kinds(nodes, &nodes[i], &network.convs[i], &codings, codings[i]))
            .collect();

        let (mut stages, mut stage_of_node) = (Vec::new(), Vec::new());
        for (index, (node, kinds)) in nodes.iter().zip(kinds).enumerate() {
            // A node's later stages also read its earlier ones.
            let mut inputs: Vec<usize> = node.inputs.iter().map(|&input| stage_of_node[input]).collect();
            for kind in kinds {
                let sized_like = if node.op == Op::ShuffledHead { &nodes[node.inputs[0]] } else { node };
                stages.push(Stage {
                    kind,
                    node: index,
                    inputs: inputs.clone(),
                    channels: stored_channels(sized_like),
                    reduction: sized_like.reduction,
                    zero: E::from_stored(codings[index].zero),
                });
                inputs.push(stages.len() - 1);
            }
            stage_of_node.push(stages.len() - 1);
        }
        Plan { stages, grid: network.graph.grid, isa }
    }
}

/// Colour is stored with a fourth, unused channel, which aligns its pixels.
fn stored_channels(node: &Node) -> usize {
    node.channels.next_multiple_of(4)
}

fn kinds<E: Number>(
    nodes: &[Node],
    node: &Node,
    convs: &[Conv],
    codings: &[Coding],
    output: Coding,
) -> Vec<Kind<E>> {
    let input = |slot: usize| codings[node.inputs[slot]];
    let filter = |stride, floor| {
        let laid = Laid::new::<E>(&convs[0], stored_channels(&nodes[node.inputs[0]]), stride);
        E::filter(laid, input(0), output, floor)
    };
    match node.op {
        Op::Input => vec![Kind::Input],
        Op::Unit { stride } => vec![Kind::Conv { filter: filter(stride, output.zero), stride }],
        Op::Projection => vec![Kind::Conv { filter: filter(1, f32::MIN), stride: 1 }],
        Op::ShuffledHead => vec![Kind::Logits { filter: filter(1, f32::MIN) }],
        Op::MaxPool => vec![Kind::MaxPool],
        Op::AddUpsampled => {
            let [fine, coarse] = [0, 1].map(|slot| input(slot).scale / output.scale);
            let offset = output.zero - fine * input(0).zero - coarse * input(1).zero;
            vec![Kind::AddUpsampled { factors: [fine, coarse, offset] }]
        }
        Op::Cbam { cell } => {
            // Attention follows a ReLU, so its input's zero is 0. Sums become means in the weights.
            let scale = input(0).scale;
            let mut weights: [[f32; 7]; 14] =
                bytemuck::pod_read_unaligned(bytemuck::cast_slice(&convs[2].weights));
            for (row, weights) in weights.iter_mut().enumerate() {
                let factor = if row < 7 { scale / node.channels as f32 } else { scale };
                weights.iter_mut().for_each(|weight| *weight *= factor);
            }
            vec![
                Kind::ChannelGates { cell, scale, squeeze: convs[0].clone(), excite: convs[1].clone() },
                Kind::PixelSummary { cell },
                Kind::Gated {
                    cell,
                    weights: Box::new(weights),
                    bias: convs[2].bias[0],
                    rescale: scale / output.scale,
                },
            ]
        }
    }
}
