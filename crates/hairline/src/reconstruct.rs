//! Only the model: cameras and tie points, with a scale and a position, and the surface.

use std::fs;

use anyhow::{Result, bail};
use hairline_exchange::colmap_text;
use hairline_report::{ASSETS, ModelView, quality_page};
use hairline_surface::files::glb;
use hairline_survey::Inspection;

use crate::discover::PhotoFile;
use crate::job::Job;
use crate::output::Output;
use crate::place::{PlaceOptions, PlacedModel, place};
use crate::surface::{SurfaceOptions, SurfaceStage};
use crate::surface_files::{GLB, model_folder, write_clouds, written_mesh};

/// Writes `colmap/`, `inspection.json`, and the quality page as `index.html`; with `surface`, also
/// `dense.ply`, `dense.las` and `model.glb`.
///
/// The result has no models if no photos could be placed; each photo then has its reason.
pub fn reconstruct(
    job: &Job,
    options: &PlaceOptions,
    surface: Option<&SurfaceOptions>,
) -> Result<Inspection> {
    let stage = surface.map(SurfaceStage::new).transpose()?;
    let photos = job.discover(None)?;
    let output = Output::open(&job.out)?;
    let earlier = output.earlier_inspection()?.unwrap_or_default();
    if earlier.cracks.is_some() {
        bail!("{} holds measured cracks, which this would discard; choose another folder", job.out.display());
    }
    let meshing_bytes = surface.map_or(0, SurfaceOptions::meshing_bytes);
    let placement = place(job, &photos.files, &output, options, &Default::default(), None, meshing_bytes)?;
    let mut inspection = placement.inspection(&photos.files)?;
    let mut surfaces = stage
        .map_or(Ok(Vec::new()), |stage| stage.build(job, &photos.files, &output.cache, &placement.models))?;
    let held = output.hold();
    write_clouds(&output, &placement.models, &mut surfaces)?;
    let mut scripts = Vec::new();
    for ((placed, surface), record) in placement.models.iter().zip(&surfaces).zip(&mut inspection.models) {
        record.warnings.extend(surface.warning());
        let written = written_mesh(&placed.georeference.frame, surface)?;
        output.write(model_folder(record.id - 1).join(GLB), &glb(&written, &surface.texture, &[]))?;
        let (model, mesh, texture) = (&placed.model, surface.caster.mesh(), &surface.texture);
        let script = ModelView { model, mesh, texture, coverage: &[], cracks: &[], legends: &[] }.script();
        output.write(&script.path, &script.bytes)?;
        scripts.push(script.path);
    }

    let clouds = write_colmap(&output, &placement.models, &inspection, &photos.files, &earlier)?;
    output.write_inspection(&inspection)?;
    let title = photos.root.file_name().unwrap_or_default().to_string_lossy();
    output.write("index.html", quality_page(&title, &inspection, &clouds, &scripts).as_bytes())?;
    output.remove_stale(ASSETS, &scripts.into_iter().collect());
    held.commit()?;
    Ok(inspection)
}

/// Gives each model's tie points as they were written.
pub(crate) fn write_colmap(
    output: &Output,
    models: &[PlacedModel],
    inspection: &Inspection,
    files: &[PhotoFile],
    earlier: &Inspection,
) -> Result<Vec<Vec<[f64; 3]>>> {
    let mut clouds = Vec::new();
    for (placed, record) in models.iter().zip(&inspection.models) {
        let written = placed.georeference.frame.written_model(&placed.model)?;
        for (name, text) in colmap_text(&written, |photo| &files[photo].name) {
            output.write(format!("{}/{name}", record.colmap), text.as_bytes())?;
        }
        clouds.push(written.points.iter().map(|point| point.position.into()).collect());
    }
    remove_models_past(output, inspection.models.len(), earlier.models.len());
    Ok(clouds)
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
