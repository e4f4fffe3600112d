//! Writes every file that shows cracks, and so changes with an edit.

use anyhow::Result;
use hairline_geodesy::Crs;
use hairline_report::{ASSETS, Page, coloured_lines, cracks_csv, cracks_dxf, cracks_geojson};
use hairline_surface::files::glb;
use hairline_survey::{Crack, Frame, Inspection};
use nalgebra::{Point3, Vector3};

use crate::deliver::deliver;
use crate::output::Output;
use crate::stored::Stored;
use crate::surface_files::{DXF, GEOJSON, GLB, model_folder};

impl Stored {
    pub fn page(&self, inspection: &Inspection) -> Page {
        Page::new(&self.contents.title, inspection, &self.contents.pictures, &self.contents.model_scripts)
    }
}

/// `inspection` is the stored one, edited and graded.
pub(crate) fn publish(output: &Output, stored: &Stored, inspection: &Inspection) -> Result<()> {
    for ((index, model), record) in stored.models.iter().enumerate().zip(&inspection.models) {
        let on_model = inspection.cracks.iter().flatten().filter(|crack| crack.model == Some(record.id));
        let (folder, cracks) = (model_folder(index), Vec::from_iter(on_model));
        let lines: Vec<_> = cracks.iter().copied().map(coloured_lines).collect();
        output.write(folder.join(GLB), &glb(model.surface.mesh(), &model.texture, &lines))?;
        output.write(folder.join(DXF), &cracks_dxf(&cracks))?;
        output.write(folder.join(GEOJSON), &geojson(&cracks, &record.frame)?)?;
    }
    output.write_inspection(inspection)?;
    output.write("cracks.csv", &cracks_csv(inspection)?)?;
    let page = stored.page(inspection);
    // A page never names a file that is not there yet.
    page.scripts.iter().try_for_each(|file| output.write(&file.path, &file.bytes))?;
    output.write("index.html", page.html().as_bytes())?;
    let jpegs = stored.contents.pictures.values().flat_map(|layout| layout.files());
    let scripts = page.scripts.into_iter().map(|file| file.path).chain(stored.contents.model_scripts.clone());
    output.remove_stale(ASSETS, &jpegs.map(|file| format!("{ASSETS}/{file}")).chain(scripts).collect());
    // Nobody should sign what counts a crack once for each photo.
    if inspection.is_provisional() { Ok(()) } else { deliver(output, stored, inspection) }
}

fn geojson(cracks: &[&Crack], frame: &Frame) -> Result<Vec<u8>> {
    let origin = Point3::from(frame.origin);
    let Some(crs) = frame.crs.as_deref().map(str::parse::<Crs>).transpose()? else {
        let description = "Local coordinates, not longitude and latitude: the model has no place on Earth";
        return Ok(cracks_geojson(cracks, description, |offset| {
            Some((origin + Vector3::from(offset)).into())
        }));
    };
    Ok(cracks_geojson(cracks, "WGS 84 longitude and latitude; heights in metres, as surveyed", |offset| {
        let position = crs.to_geodetic(&(origin + Vector3::from(offset) / crs.unit_m())).ok()?;
        Some([position.longitude_deg, position.latitude_deg, position.height_m])
    }))
}
