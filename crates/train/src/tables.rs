//! The papers' comparison and ablation tables, on any data set.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hairline_labels::{DataSet, Page, Scores, Split};
use hairline_net::{Additions, Architecture, Network, Size};

use crate::files::{write, write_page};
use crate::fit::{Event, Job, fit};
use crate::page::cells;
use crate::recipe::{Preset, Settings};
use crate::start::Start;

/// Marks a folder that we made.
const MARKER: &str = ".hairline-train";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Paper {
    CbamUnet,
    DbeYolo,
}

#[derive(Clone, Copy, Debug)]
pub struct Table {
    pub paper: Paper,
    pub is_ablation: bool,
    /// Of the YOLO networks.
    pub size: Size,
}

impl Table {
    pub fn networks(&self) -> Vec<Architecture> {
        use Architecture::*;
        let size = self.size;
        match (self.paper, self.is_ablation) {
            // That paper's one table is both: the network without and with its attention.
            (Paper::CbamUnet, _) => vec![Unet, CbamUnet],
            (Paper::DbeYolo, true) => Architecture::ablation(size).into(),
            (Paper::DbeYolo, false) => {
                vec![
                    Unet,
                    Fcn,
                    DeepLabV3Plus,
                    YoloV5(size),
                    YoloV8(size, Additions::NONE),
                    YoloV8(size, Additions::ALL),
                ]
            }
        }
    }

    /// The paper's own, and then the centreline's.
    fn figures(&self) -> &'static [&'static str] {
        match (self.paper, self.is_ablation) {
            (Paper::CbamUnet, _) => {
                &["pixel_accuracy", "class_pixel_accuracy", "recall", "iou", "centreline_iou"]
            }
            (Paper::DbeYolo, false) => &["precision", "recall", "f1", "centreline_iou"],
            (Paper::DbeYolo, true) => {
                &["instance_precision", "instance_recall", "ap50", "ap50_95", "f1", "centreline_iou"]
            }
        }
    }
}

/// Trains each network as `job` says into the folder `job.output`, and gives the table's rows, headings first.
/// Rows that an earlier run finished in the same way are not trained again.
pub fn tabulate(
    table: Table,
    job: &Job,
    report: &mut dyn FnMut(Event) -> Result<()>,
) -> Result<Vec<Vec<String>>> {
    let own = if table.paper == Paper::CbamUnet { Preset::CbamUnet } else { Preset::DbeYolo };
    let preset = job.settings.preset.unwrap_or(own);
    let row_job = |network: Architecture| Job {
        output: job.output.join(format!("{network}.safetensors")),
        start: Start { network: Some(network), ..job.start.clone() },
        settings: Settings { preset: Some(preset), ..job.settings.clone() },
        ..job.clone()
    };
    let jobs = Vec::from_iter(table.networks().into_iter().map(row_job));
    jobs.iter().try_for_each(|job| job.plan().map(drop))?;
    let data = job.open_data()?;
    ensure!(
        data.labelled(Split::Val).chain(data.labelled(Split::Test)).next().is_some(),
        "{} has no labelled test photos to score",
        job.data.display()
    );
    claim(&job.output)?;

    let headings = cells(&Scores::default(), table.figures()).0;
    let mut page = Page {
        title: format!(
            "{} of the {} paper",
            if table.is_ablation { "Ablation" } else { "Comparison" },
            own.name()
        ),
        facts: vec![("Data".into(), job.data.display().to_string()), ("Recipe".into(), preset.name())],
        table: vec![[vec!["Network".into(), "Parameters".into(), "Steps".into()], headings].concat()],
        ..Page::default()
    };
    for row in &jobs {
        page.table.push(row_of(table, row, &data, report)?);
        let mut csv = csv::Writer::from_writer(Vec::new());
        page.table.iter().try_for_each(|row| csv.write_record(row))?;
        write(&job.output.join("table.csv"), &csv.into_inner()?)?;
        write_page(&job.output.join("index.html"), &page)?;
    }
    Ok(page.table)
}

fn row_of(
    table: Table,
    job: &Job,
    data: &DataSet,
    report: &mut dyn FnMut(Event) -> Result<()>,
) -> Result<Vec<String>> {
    let ((start, recipe), record) = (job.plan()?, job.output.with_extension("json"));
    let key = format!("{table:?} {:?} {}", recipe.budget, job.fingerprint(&recipe, data, &start)?);
    let earlier = fs::read(&record).ok().and_then(|bytes| serde_json::from_slice::<(String, _)>(&bytes).ok());
    if let Some((_, row)) = earlier.filter(|(own, _)| *own == key && job.output.exists()) {
        return Ok(row);
    }
    let fitted = fit(job, report)?;
    let Network { architecture, graph, .. } = &fitted.network;
    let scores = fitted.scores.into_values().map(|set| set.after).sum();
    let first = vec![architecture.to_string(), graph.parameter_count().to_string(), fitted.steps.to_string()];
    let row = [first, cells(&scores, table.figures()).1].concat();
    write(&record, &serde_json::to_vec(&(key, &row))?)?;
    Ok(row)
}

fn claim(folder: &Path) -> Result<()> {
    let (marker, shown) = (folder.join(MARKER), folder.display());
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {shown}"))?;
    ensure!(
        marker.exists() || fs::read_dir(folder)?.next().is_none(),
        "{shown} is not empty and hairline-train did not make it; choose a new or empty folder"
    );
    write(&marker, b"")
}
