use std::path::PathBuf;

use clap::Args;
use hairline::EvalOptions;

use super::{ModelFlags, notices};

/// Score the network on labelled images
#[derive(Args)]
#[command(after_help = "Example: hairline eval labelled/ --split test")]
pub struct Eval {
    /// A folder with images/ and masks/; without masks/, the images are taken to be free of cracks
    data: PathBuf,
    /// Only the images that DATA/split.tsv puts in this split
    #[arg(long, value_name = "NAME")]
    split: Option<String>,
    /// Score these masks instead of the network's
    #[arg(long, value_name = "DIR", conflicts_with_all = ["model", "precision"])]
    masks: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlags,
    /// Print the scores as JSON
    #[arg(long)]
    json: bool,
}

impl Eval {
    pub fn run(self) -> anyhow::Result<String> {
        let options = EvalOptions { model: self.model.into(), predictions: self.masks, split: self.split };
        let evaluation = hairline::eval(&self.data, &options)?;
        evaluation.skipped.iter().for_each(|(photo, reason)| notices::skipped(photo, reason));
        if evaluation.crack_free {
            eprintln!("warning: there are no masks, so every image counts as free of cracks");
        }
        let counts = evaluation.counts;
        let scores = [
            ("images", "Images", Some(evaluation.images as f64), 0),
            ("precision", "Precision", counts.precision(), 4),
            ("recall", "Recall", counts.recall(), 4),
            ("f1", "F1", counts.f1(), 4),
            ("iou", "IoU", counts.iou(), 4),
            ("pixel_accuracy", "Pixel accuracy", counts.pixel_accuracy(), 4),
            ("centreline_iou", "Centreline IoU", counts.centreline_iou(), 4),
            ("false_px_per_mp", "False centreline, px/MP", counts.false_px_per_mp(), 1),
            ("found_px", "Crack found, px", Some(counts.found_px() as f64), 0),
        ];
        if self.json {
            let object: serde_json::Map<_, _> =
                scores.iter().map(|&(key, _, value, _)| (key.into(), value.into())).collect();
            return Ok(format!("{:#}\n", serde_json::Value::from(object)));
        }
        let row = |&(_, label, value, decimals): &(&str, &str, Option<f64>, usize)| {
            format!("{label:24}{:>10}\n", value.map_or("none".into(), |value| format!("{value:.decimals$}")))
        };
        Ok(scores.iter().map(row).collect())
    }
}
