//! Crack networks. A network is described once, as a [`Graph`]; the CPU executor, the ONNX writer and
//! training read it.

mod calibrate;
mod confidence;
mod executor;
mod graph;
mod network;
mod networks;
mod onnx;
mod source;
mod streamed;
mod tiled;
mod weights;

pub use executor::{Executor, Finding, Precision};
pub use graph::*;
pub use network::{Network, Ranges};
pub use networks::{Additions, Architecture, Size, UnknownArchitecture};
pub use source::{SourceError, built_in_weights, weights_bytes};
pub use tiled::{CONFIDENT, Instance, Proposal, Tensor, box_iou};
pub use weights::{LARGEST_TILE, TensorFault, WeightsError, with_activation_ranges};

/// The weights that the program carries, by name. The first is the default.
pub const BUILT_IN: [(&str, &[u8]); 2] = [
    ("lean-base", include_bytes!("../weights/lean-base.safetensors")),
    ("lean-small", include_bytes!("../weights/lean-small.safetensors")),
];

/// Where place `at` falls in a line that is mirrored past its end, as images are in training.
fn mirrored(at: usize, length: usize) -> usize {
    (at % (2 * length)).min(2 * length - 1 - at % (2 * length))
}
