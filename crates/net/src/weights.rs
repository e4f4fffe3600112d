//! Weights files: safetensors with PyTorch's names, and the int8 ranges in the metadata.

use std::collections::{BTreeMap, HashMap};

use half::slice::HalfFloatSliceExt;
use rayon::prelude::*;
use safetensors::{Dtype, SafeTensors};

use crate::graph::{Graph, Node, Op};

const RANGES_KEY: &str = "activation_ranges";
const NORM_EPSILON: f32 = 1e-5;

/// The lowest and highest value that int8 keeps of each node's output, by node name.
pub(crate) type Ranges = BTreeMap<String, [f32; 2]>;

#[derive(Debug, thiserror::Error)]
pub enum WeightsError {
    #[error("not a safetensors file ({0})")]
    Format(#[from] safetensors::SafeTensorError),
    #[error("it holds neither lean-base nor lean-small")]
    UnknownNetwork,
    #[error("tensor {0} is missing, has the wrong shape or type, or holds values that are not finite")]
    Tensor(String),
    #[error("its activation ranges are incomplete or not valid")]
    Ranges,
}

/// A convolution with any batch norm folded in. `weights` is indexed by output, input, row and column.
#[derive(Clone, Debug)]
pub(crate) struct Conv {
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
    pub inputs: usize,
    pub kernel: usize,
}

/// A graph with its weights.
pub struct Network {
    pub graph: Graph,
    /// For each node: its one convolution, or an attention's squeeze, excite and spatial ones.
    pub(crate) convs: Vec<Vec<Conv>>,
    pub(crate) ranges: Option<Ranges>,
    /// Of the file, in hexadecimal.
    pub hash: String,
}

impl Network {
    pub fn read(bytes: &[u8]) -> Result<Network, WeightsError> {
        let file = Tensors(SafeTensors::deserialize(bytes)?);
        let graph = crate::lean::graphs()
            .into_iter()
            .find(|graph| file.fits(graph))
            .ok_or(WeightsError::UnknownNetwork)?;
        let convs = graph.nodes.par_iter().map(|node| file.convs(&graph, node)).collect::<Result<_, _>>()?;
        let ranges = metadata(bytes)?.get(RANGES_KEY).map(|json| read_ranges(json, &graph)).transpose()?;
        Ok(Network { graph, convs, ranges, hash: blake3::hash(bytes).to_string() })
    }
}

/// The same file, with ranges from [`Network::activation_ranges`] that let it run in int8.
pub fn with_activation_ranges(bytes: &[u8], ranges: &Ranges) -> Result<Vec<u8>, WeightsError> {
    let mut metadata = metadata(bytes)?;
    metadata.insert(RANGES_KEY.into(), serde_json::to_string(ranges).map_err(|_| WeightsError::Ranges)?);
    Ok(safetensors::serialize(SafeTensors::deserialize(bytes)?.tensors(), Some(metadata))?)
}

fn metadata(bytes: &[u8]) -> Result<HashMap<String, String>, WeightsError> {
    Ok(SafeTensors::read_metadata(bytes)?.1.metadata().clone().unwrap_or_default())
}

fn read_ranges(json: &str, graph: &Graph) -> Result<Ranges, WeightsError> {
    let ranges: Ranges = serde_json::from_str(json).map_err(|_| WeightsError::Ranges)?;
    let valid = |node: &Node| ranges.get(&node.name).is_some_and(|&[low, high]| low <= 0.0 && high > 0.0);
    graph
        .nodes
        .iter()
        .filter(|node| node.op.has_own_range())
        .all(valid)
        .then_some(ranges)
        .ok_or(WeightsError::Ranges)
}

impl Op {
    pub(crate) fn has_own_range(&self) -> bool {
        !matches!(self, Op::Input | Op::MaxPool | Op::ShuffledHead)
    }
}

struct Tensors<'a>(SafeTensors<'a>);

impl Tensors<'_> {
    fn fits(&self, graph: &Graph) -> bool {
        let first = &graph.nodes[1];
        self.0
            .tensor(&format!("{}.conv.weight", first.name))
            .is_ok_and(|t| t.shape() == [first.channels, 3, 3, 3])
    }

    fn convs(&self, graph: &Graph, node: &Node) -> Result<Vec<Conv>, WeightsError> {
        let Some(&input) = node.inputs.first() else { return Ok(Vec::new()) };
        let (name, inputs, outputs) = (&node.name, graph.nodes[input].channels, node.channels);
        Ok(match node.op {
            Op::Unit { .. } => vec![self.unit(name, inputs, outputs)?],
            Op::Projection => vec![self.conv(name, inputs, outputs, 1)?],
            Op::ShuffledHead => vec![self.conv(name, inputs, 4, 1)?],
            Op::Cbam { .. } => {
                let hidden = (inputs / 8).max(4);
                vec![
                    self.conv(&format!("{name}.squeeze"), inputs, hidden, 1)?,
                    self.conv(&format!("{name}.excite"), hidden, inputs, 1)?,
                    self.conv(&format!("{name}.spatial"), 2, 1, 7)?,
                ]
            }
            Op::Input | Op::MaxPool | Op::AddUpsampled => Vec::new(),
        })
    }

    fn conv(&self, name: &str, inputs: usize, outputs: usize, kernel: usize) -> Result<Conv, WeightsError> {
        let weights = self.floats(format!("{name}.weight"), &[outputs, inputs, kernel, kernel])?;
        Ok(Conv { weights, bias: self.floats(format!("{name}.bias"), &[outputs])?, inputs, kernel })
    }

    fn unit(&self, name: &str, inputs: usize, outputs: usize) -> Result<Conv, WeightsError> {
        let mut weights = self.floats(format!("{name}.conv.weight"), &[outputs, inputs, 3, 3])?;
        let norm = |part: &str| self.floats(format!("{name}.norm.{part}"), &[outputs]);
        let (gain, mean, variance, mut bias) =
            (norm("weight")?, norm("running_mean")?, norm("running_var")?, norm("bias")?);
        for (output, weights) in weights.chunks_mut(9 * inputs).enumerate() {
            let factor = gain[output] / (variance[output].max(0.0) + NORM_EPSILON).sqrt();
            weights.iter_mut().for_each(|weight| *weight *= factor);
            bias[output] -= mean[output] * factor;
        }
        Ok(Conv { weights, bias, inputs, kernel: 3 })
    }

    fn floats(&self, name: String, shape: &[usize]) -> Result<Vec<f32>, WeightsError> {
        let tensor = self.0.tensor(&name).ok().filter(|tensor| tensor.shape() == shape);
        let values = tensor.and_then(|tensor| {
            let halves = || tensor.data().as_chunks().0.iter().copied();
            match tensor.dtype() {
                Dtype::F32 => {
                    Some(tensor.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
                }
                Dtype::F16 => Some(halves().map(half::f16::from_le_bytes).collect::<Vec<_>>().to_f32_vec()),
                Dtype::BF16 => {
                    Some(halves().map(|bytes| half::bf16::from_le_bytes(bytes).to_f32()).collect())
                }
                _ => None,
            }
        });
        let finite = |values: &Vec<f32>| values.iter().fold(true, |all, value| all & value.is_finite());
        values.filter(finite).ok_or(WeightsError::Tensor(name))
    }
}
