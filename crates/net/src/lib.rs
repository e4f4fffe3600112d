//! Crack networks. A network is described once, as a [`Graph`]; the CPU executor and the ONNX writer read it.

mod calibrate;
mod executor;
mod graph;
mod lean;
mod onnx;
mod weights;

pub use executor::{Executor, Precision};
pub use graph::{Graph, Node, Op};
pub use weights::{Network, WeightsError, with_activation_ranges};

/// The weights that the program carries, by name. The first is the default.
pub const BUILT_IN: [(&str, &[u8]); 2] = [
    ("lean-base", include_bytes!("../weights/lean-base.safetensors")),
    ("lean-small", include_bytes!("../weights/lean-small.safetensors")),
];
