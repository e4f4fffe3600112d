//! Only the model: cameras and tie points, with a scale and a position.

use std::fs;

use anyhow::{Result, bail};
use hairline_exchange::colmap_text;
use hairline_report::quality_page;
use hairline_survey::Inspection;

use crate::discover::discover;
use crate::job::Job;
use crate::output::Output;
use crate::place::{PlaceOptions, place};

/// Writes `colmap/`, `inspection.json`, and the quality page as `index.html`.
///
/// The result has no models if no photos could be placed; each photo then has its reason.
pub fn reconstruct_sparse(job: &Job, options: &PlaceOptions) -> Result<Inspection> {
    let photos = discover(&job.photos, &job.exclude, None)?;
    let output = Output::open(&job.out)?;
    let earlier = output.earlier_inspection()?.unwrap_or_default();
    if earlier.cracks.is_some() {
        bail!("{} holds measured cracks, which this would discard; choose another folder", job.out.display());
    }
    let placement = place(job, &photos.files, &output, options)?;
    let inspection = placement.inspection(&photos.files)?;

    let mut clouds = Vec::new();
    for (placed, record) in placement.models.iter().zip(&inspection.models) {
        let written = placed.georeference.frame.written_model(&placed.model)?;
        for (name, text) in colmap_text(&written, |photo| &photos.files[photo].name) {
            output.write(format!("{}/{name}", record.colmap), text.as_bytes())?;
        }
        clouds.push(written.points.iter().map(|point| point.position.into()).collect());
    }
    remove_models_past(&output, inspection.models.len(), earlier.models.len());
    output.write_inspection(&inspection)?;
    let title = photos.root.file_name().unwrap_or_default().to_string_lossy();
    output.write("index.html", quality_page(&title, &inspection, &clouds).as_bytes())?;
    Ok(inspection)
}

/// An earlier run's model must not pass for this one's. Files that others have put beside it stay.
fn remove_models_past(output: &Output, count: usize, earlier_count: usize) {
    for id in (count + 1..=earlier_count).rev() {
        let folder = output.root.join(hairline_survey::ModelRecord::colmap_folder(id));
        for (name, _) in colmap_text(&Default::default(), |_| "") {
            let _ = fs::remove_file(folder.join(name));
        }
        let _ = fs::remove_dir(folder);
    }
}
