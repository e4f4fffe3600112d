//! Weights files: safetensors with PyTorch's names. The metadata names the network and holds the side of its
//! training tiles and any int8 ranges.

use std::collections::BTreeMap;

use half::slice::HalfFloatSliceExt;
use rayon::prelude::*;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::graph::{Graph, Node, Parameter};
use crate::network::{Network, Ranges};
use crate::networks::{Architecture, UnknownArchitecture};

const NETWORK_KEY: &str = "network";
const TILE_KEY: &str = "tile";
const RANGES_KEY: &str = "activation_ranges";
/// The networks that are known by their tensors alone, as a PyTorch `state_dict` has them.
const RECOGNISED: [Architecture; 4] =
    [Architecture::LeanBase, Architecture::LeanSmall, Architecture::CbamUnet, Architecture::Unet];

/// The largest [`Network::tile`].
pub const LARGEST_TILE: usize = 2048;
const LARGEST_VALUE: f32 = 1e15;
/// The kernel before a batch norm, and the variance after it.
const NEVER_BLANK: [&str; 2] = [".conv.weight", ".running_var"];

type Metadata = BTreeMap<String, String>;

#[derive(Debug, thiserror::Error)]
pub enum WeightsError {
    #[error("it is cut short, damaged or not a safetensors file ({0})")]
    Format(safetensors::SafeTensorError),
    #[error("it is a zip archive, as PyTorch's .pt and .pth files are; save the state_dict as safetensors")]
    Archive,
    #[error("its metadata names no network, and its tensors are not those of {names}",
        names = RECOGNISED.map(|known| known.to_string()).join(", "))]
    UnknownNetwork,
    #[error(transparent)]
    UnknownName(#[from] UnknownArchitecture),
    #[error("tensor {name} of {architecture} {fault}")]
    Tensor { architecture: Architecture, name: String, fault: TensorFault },
    #[error("its tile is {found:?}, not a multiple of {grid} up to {LARGEST_TILE}")]
    Tile { found: String, grid: usize },
    #[error("its activation ranges are incomplete or not valid")]
    Ranges,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TensorFault {
    #[error("is missing")]
    Missing,
    #[error("has the shape {found:?}, not {wanted:?}")]
    Shape { found: Vec<usize>, wanted: Vec<usize> },
    #[error("is {0}, not F32, F16 or BF16")]
    Type(String),
    #[error("holds values that are not finite, or far larger than training gives")]
    OutOfRange,
    #[error("is all zeros, as in a file that was not copied to its end")]
    Blank,
}

impl Network {
    pub fn read(bytes: &[u8]) -> Result<Network, WeightsError> {
        let (file, mut notes) = open(bytes)?;
        let architecture = match notes.remove(NETWORK_KEY) {
            Some(name) => name.parse()?,
            None => recognise(&file).ok_or(WeightsError::UnknownNetwork)?,
        };
        let graph = architecture.graph();
        let tile = match notes.remove(TILE_KEY) {
            Some(text) => read_tile(&text, architecture, &graph)?,
            None => architecture.default_tile(),
        };
        let ranges = notes.remove(RANGES_KEY).filter(|_| architecture.is_lean());
        let ranges = ranges.map(|json| read_ranges(&json, &graph)).transpose()?;
        let values: Vec<_> = graph.parameters.par_iter().map(|parameter| floats(&file, parameter)).collect();
        let values = values.into_iter().zip(&graph.parameters).map(|(values, parameter)| {
            values.map_err(|fault| WeightsError::Tensor { architecture, name: parameter.name.clone(), fault })
        });
        let values = values.collect::<Result<_, _>>()?;
        Ok(Network { architecture, graph, values, tile, ranges, notes })
    }

    /// A weights file in `f32`. The same network gives the same bytes.
    pub fn to_safetensors(&self) -> Vec<u8> {
        let tensors = self.graph.parameters.iter().zip(&self.values).map(|(parameter, values)| {
            let view = TensorView::new(Dtype::F32, parameter.shape.clone(), bytemuck::cast_slice(values));
            (&parameter.name, view.expect("values fit their parameter"))
        });
        let mut metadata = self.notes.clone();
        metadata.insert(NETWORK_KEY.into(), self.architecture.to_string());
        metadata.insert(TILE_KEY.into(), self.tile.to_string());
        metadata.extend(self.ranges.as_ref().map(ranges_entry));
        with_metadata(&safetensors::serialize(tensors, None).expect("the tensors are valid"), &metadata)
    }
}

/// The same file, with ranges from [`Network::activation_ranges`] that let it run in int8.
pub fn with_activation_ranges(bytes: &[u8], ranges: &Ranges) -> Result<Vec<u8>, WeightsError> {
    let (_, mut metadata) = open(bytes)?;
    metadata.extend([ranges_entry(ranges)]);
    Ok(with_metadata(bytes, &metadata))
}

fn open(bytes: &[u8]) -> Result<(SafeTensors<'_>, Metadata), WeightsError> {
    let unreadable = |error| {
        if bytes.starts_with(b"PK\x03\x04") { WeightsError::Archive } else { WeightsError::Format(error) }
    };
    let file = SafeTensors::deserialize(bytes).map_err(unreadable)?;
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
    Ok((file, header.metadata().clone().into_iter().flatten().collect()))
}

/// Of a valid file. The `safetensors` crate would write the metadata in a random order.
fn with_metadata(file: &[u8], metadata: &Metadata) -> Vec<u8> {
    let (length, rest) = file.split_first_chunk::<8>().expect("the file is valid");
    let (header, data) = rest.split_at(u64::from_le_bytes(*length) as usize);
    let mut header: serde_json::Value = serde_json::from_slice(header).expect("the file is valid");
    header["__metadata__"] = serde_json::json!(metadata);
    let mut header = header.to_string().into_bytes();
    header.resize(header.len().next_multiple_of(8), b' ');
    [&(header.len() as u64).to_le_bytes(), &header[..], data].concat()
}

fn ranges_entry(ranges: &Ranges) -> (String, String) {
    (RANGES_KEY.into(), serde_json::to_string(ranges).expect("its keys are strings"))
}

/// The network with the same first layer that the most tensors fit; of two such, the later and plainer one.
fn recognise(file: &SafeTensors) -> Option<Architecture> {
    let fits =
        |wanted: &&Parameter| file.tensor(&wanted.name).is_ok_and(|found| found.shape() == wanted.shape);
    let candidates = RECOGNISED.into_iter().filter_map(|architecture| {
        let parameters = architecture.graph().parameters;
        fits(&&parameters[0]).then(|| (architecture, parameters.iter().filter(fits).count()))
    });
    candidates.max_by_key(|&(_, fitting)| fitting).map(|(architecture, _)| architecture)
}

fn read_tile(text: &str, architecture: Architecture, graph: &Graph) -> Result<usize, WeightsError> {
    let runs = |tile: &usize| (1..=LARGEST_TILE).contains(tile) && tile.is_multiple_of(graph.grid);
    let tile = text.trim().parse().ok().filter(runs);
    // A lean network does not run in tiles, so it does not depend on this.
    tile.or(architecture.is_lean().then(|| architecture.default_tile()))
        .ok_or_else(|| WeightsError::Tile { found: text.chars().take(20).collect(), grid: graph.grid })
}

fn read_ranges(json: &str, graph: &Graph) -> Result<Ranges, WeightsError> {
    let ranges: Ranges = serde_json::from_str(json).map_err(|_| WeightsError::Ranges)?;
    let is_sound = |&[low, high]: &[f32; 2]| low <= 0.0 && high > 0.0 && high - low < LARGEST_VALUE;
    let valid = |node: &Node| ranges.get(&node.name).is_some_and(is_sound);
    let complete = graph.nodes.iter().filter(|node| node.has_own_range()).all(valid);
    complete.then_some(ranges).ok_or(WeightsError::Ranges)
}

fn floats(file: &SafeTensors, parameter: &Parameter) -> Result<Vec<f32>, TensorFault> {
    let tensor = file.tensor(&parameter.name).map_err(|_| TensorFault::Missing)?;
    if tensor.shape() != parameter.shape {
        return Err(TensorFault::Shape { found: tensor.shape().to_vec(), wanted: parameter.shape.clone() });
    }
    let halves = || tensor.data().as_chunks().0.iter().copied();
    let values: Vec<f32> = match tensor.dtype() {
        Dtype::F32 => tensor.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
        Dtype::F16 => halves().map(half::f16::from_le_bytes).collect::<Vec<_>>().to_f32_vec(),
        Dtype::BF16 => halves().map(|bytes| half::bf16::from_le_bytes(bytes).to_f32()).collect(),
        other => return Err(TensorFault::Type(format!("{other:?}"))),
    };
    // Either fault would let the network run, and find no cracks.
    if !values.iter().fold(true, |all, value| all & (value.abs() < LARGEST_VALUE)) {
        return Err(TensorFault::OutOfRange);
    }
    if NEVER_BLANK.iter().any(|ending| parameter.name.ends_with(ending))
        && values.iter().all(|&value| value == 0.0)
    {
        return Err(TensorFault::Blank);
    }
    Ok(values)
}
