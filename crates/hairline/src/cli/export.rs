use std::path::PathBuf;

use clap::Args;
use hairline::{Detector, ModelChoice};

/// Write a network as ONNX
#[derive(Args)]
#[command(after_help = "Example: hairline export -o lean-base.onnx")]
pub struct Export {
    /// [default: the network's name with .onnx]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// A weights file, or the built-in lean-base (the default) or lean-small
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Export {
    pub fn run(self) -> anyhow::Result<String> {
        let network = Detector::load(&ModelChoice { weights: self.model, ..ModelChoice::default() })?.network;
        let path = self.out.unwrap_or_else(|| format!("{}.onnx", network.graph.name).into());
        super::write_new(&path, &network.to_onnx(), self.force)?;
        let grid = network.graph.grid;
        Ok(format!(
            "{}: `image` is N×3×H×W sRGB in 0 to 1, H and W multiples of {grid}; `logits` is N×1×H×W\n",
            path.display()
        ))
    }
}
