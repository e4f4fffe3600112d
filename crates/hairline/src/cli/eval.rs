use std::path::PathBuf;

use clap::Args;
use hairline::EvalOptions;
use hairline_labels::ReadOptions;

use super::{ModelFlags, notices, printable};

/// Score the network on labelled images
#[derive(Args)]
#[command(after_help = "Examples:
  hairline eval labelled/ --split test
  hairline eval labelled/ --model my-bridge.safetensors --gallery errors.html
  hairline eval coco/ --results predictions.json --json")]
pub struct Eval {
    /// A folder of images with masks, or with Labelme, COCO or YOLO-seg labels; without any, those in
    /// DATA/images are taken to be free of cracks
    data: PathBuf,
    /// Only this split, from DATA/split.tsv or the folders' names; if the data gives none, it is split 8:1:1
    #[arg(long, value_name = "NAME")]
    split: Option<String>,
    /// Of the 8:1:1 split
    #[arg(long, default_value_t = 0, requires = "split")]
    seed: u64,
    /// A class of the labels that counts as cracks; may be repeated [default: those named as cracks]
    #[arg(long = "class", value_name = "NAME")]
    classes: Vec<String>,
    /// Score these masks instead of the network's
    #[arg(long, value_name = "DIR", conflicts_with_all = ["model", "precision"])]
    masks: Option<PathBuf>,
    /// Score these instances, in COCO's format for results, instead of the network's
    #[arg(long, value_name = "FILE", conflicts_with_all = ["model", "precision", "masks"])]
    results: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlags,
    /// Write a page with the scores and the images with the worst errors
    #[arg(long, value_name = "FILE.html")]
    gallery: Option<PathBuf>,
    /// Replace the page if it exists
    #[arg(long, requires = "gallery")]
    force: bool,
    /// Print the scores as JSON
    #[arg(long)]
    json: bool,
}

impl Eval {
    pub fn run(self) -> anyhow::Result<String> {
        let options = EvalOptions {
            model: self.model.into(),
            predictions: self.masks,
            results: self.results,
            split: self.split,
            labels: ReadOptions { classes: self.classes, seed: self.seed },
            gallery: self.gallery.is_some(),
        };
        let evaluation = hairline::eval(&self.data, &options)?;
        evaluation.skipped.iter().for_each(|(photo, reason)| notices::skipped(photo, reason));
        evaluation.warnings.iter().for_each(|warning| eprintln!("warning: {}", printable(warning)));
        if let Some((path, page)) = self.gallery.zip(evaluation.gallery) {
            super::write_new(&path, page.as_bytes(), self.force)?;
        }
        let figures = evaluation.scores.figures();
        if self.json {
            let object: serde_json::Map<_, _> =
                figures.iter().map(|figure| (figure.key.into(), figure.value.into())).collect();
            return Ok(format!("{:#}\n", serde_json::Value::from(object)));
        }
        Ok(figures.iter().map(|figure| format!("{:24}{:>10}\n", figure.label, figure.text())).collect())
    }
}
