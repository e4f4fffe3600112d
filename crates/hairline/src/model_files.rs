//! Writes what an inspection's models hold apart from cracks, and moves all of it into the written coordinates.

use anyhow::Result;
use hairline_control::Frame;
use hairline_report::{ModelView, coverage_colour, coverage_ply, legends, quality_page};
use hairline_surface::RayCaster;
use hairline_survey::{Coverage, Crack, Inspection, Modelled};
use nalgebra::{Point3, Vector3};

use crate::discover::PhotoFile;
use crate::output::Output;
use crate::place::PlacedModel;
use crate::reconstruct::write_colmap;
use crate::surface::Surface;
use crate::surface_files::{COVERAGE, model_folder, write_clouds, written_mesh};

const QUALITY_PAGE: &str = "quality.html";

/// Each list runs beside the inspection's models.
pub(crate) struct Models {
    pub placed: Vec<PlacedModel>,
    pub surfaces: Vec<Surface>,
    pub coverage: Vec<Vec<Coverage>>,
}

impl Models {
    /// The cracks come in their models' frames, and leave in the written ones. Gives each model with the path
    /// of its 3D view's script.
    pub fn write(
        mut self,
        output: &Output,
        (title, files): (&str, &[PhotoFile]),
        inspection: &mut Inspection,
        earlier: &Inspection,
    ) -> Result<(Vec<Modelled>, Vec<String>)> {
        write_clouds(output, &self.placed, &mut self.surfaces)?;
        let clouds = write_colmap(output, &self.placed, inspection, files, earlier)?;
        if self.placed.is_empty() {
            output.remove(QUALITY_PAGE);
        } else {
            output.write(QUALITY_PAGE, quality_page(title, inspection, &clouds, &[]).as_bytes())?;
        }
        for crack in inspection.cracks.iter_mut().flatten().chain(&mut inspection.unconfirmed) {
            crack.model.map(|id| to_written(crack, &self.placed[id - 1].georeference.frame)).transpose()?;
        }
        let write =
            |(index, ((placed, surface), coverage)): (usize, ((&PlacedModel, Surface), Vec<Coverage>))| {
                let (frame, path) = (&placed.georeference.frame, model_folder(index).join(COVERAGE));
                let (mut model, mesh) = (frame.written_model(&placed.model)?, written_mesh(frame, &surface)?);
                if coverage.is_empty() {
                    output.remove(path);
                } else {
                    output.write(path, &coverage_ply(&mesh, &coverage))?;
                }
                let (texture, colours) =
                    (surface.texture, Vec::from_iter(coverage.iter().map(coverage_colour)));
                let legends =
                    Vec::from_iter(placed.relative_uncertainty().map(|_| legends()).into_iter().flatten());
                let view = ModelView {
                    model: &model,
                    mesh: &mesh,
                    texture: &texture,
                    coverage: &colours,
                    cracks: &[],
                    legends: &legends,
                };
                let script = view.script();
                output.write(&script.path, &script.bytes)?;
                model.points = Vec::new();
                Ok((Modelled { model, surface: RayCaster::new(mesh), texture, coverage }, script.path))
            };
        self.placed.iter().zip(self.surfaces).zip(self.coverage).enumerate().map(write).collect()
    }
}

fn to_written(crack: &mut Crack, frame: &Frame) -> Result<()> {
    if let (Some(centroid), Some(direction)) = (crack.centroid.map(Point3::from), &mut crack.direction) {
        let turned = frame.written(&(centroid + Vector3::from(*direction)))? - frame.written(&centroid)?;
        *direction = turned.normalize().map(|value| (value * 1e4).round() / 1e4).into();
    }
    let points = crack.branches.iter_mut().flat_map(|branch| &mut branch.points);
    for point in points.chain(&mut crack.centroid).chain(&mut crack.widest_at) {
        *point = frame.written(&Point3::from(*point))?.map(|value| (value * 1e6).round() / 1e6).into();
    }
    Ok(())
}
