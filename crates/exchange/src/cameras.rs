//! Cameras that another program has placed.

use std::collections::HashMap;
use std::path::Path;

use hairline_geodesy::LocalFrame;
use hairline_geometry::{Camera, Model, View};
use nalgebra::Isometry3;

use crate::text::quoted;
use crate::{Photos, ReadError, colmap, metashape, opensfm};

/// Poses and calibrations. Tie points are not read: they are found anew.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImportedModel {
    pub lenses: Vec<Camera>,
    /// Each photo's name, its index into `lenses`, and its `cam_from_world`.
    pub shots: Vec<(String, usize, Isometry3<f64>)>,
    /// Where the world lies on Earth, if the file says.
    pub frame: Option<LocalFrame>,
}

/// Reads a COLMAP folder or a file in it, a Metashape `.xml` or an OpenSfM `.json`: one entry for each model.
pub fn read_cameras(path: &Path) -> Result<Vec<ImportedModel>, ReadError> {
    std::fs::metadata(path).map_err(|error| ReadError::new(path, None, error))?;
    let extension =
        path.extension().filter(|_| !path.is_dir()).map(|extension| extension.to_ascii_lowercase());
    let mut models = match extension.as_ref().and_then(|extension| extension.to_str()) {
        Some("xml") => metashape::read(path)?,
        Some("json") => opensfm::read(path)?,
        _ if path.join("reconstruction.json").is_file() => opensfm::read(&path.join("reconstruction.json"))?,
        _ => colmap::read(path)?,
    };
    models.retain(|model| !model.shots.is_empty());
    if models.is_empty() {
        return Err(ReadError::new(path, None, "it holds no placed cameras"));
    }
    let is_sound = |lens: &Camera| lens.width > 0 && lens.height > 0 && lens.fx > 0.0 && lens.fy > 0.0;
    for (model, (name, lens, pose)) in
        models.iter().flat_map(|model| model.shots.iter().map(move |shot| (model, shot)))
    {
        if !is_sound(&model.lenses[*lens]) || !pose.to_matrix().sum().is_finite() {
            return Err(ReadError::new(
                path,
                None,
                format!("{} has no valid pose or calibration", quoted(name)),
            ));
        }
    }
    Ok(models)
}

impl ImportedModel {
    /// The views of those photos that are in the job, with calibrations scaled to their size.
    pub fn for_photos(&self, photos: &Photos) -> Result<Model, String> {
        let (mut model, mut scaled, mut names) = (Model::default(), HashMap::new(), HashMap::new());
        for (name, lens, cam_from_world) in &self.shots {
            let Some(photo) = photos.find(name)? else { continue };
            let entry = &photos.entries[photo];
            if let Some(other) = names.insert(photo, name) {
                return Err(format!(
                    "{} may be {} or {}; give the folder above it",
                    entry.name,
                    quoted(other),
                    quoted(name)
                ));
            }
            let camera = resized(&self.lenses[*lens], entry.size).ok_or_else(|| {
                let (Camera { width, height, .. }, [w, h]) = (self.lenses[*lens], entry.size);
                format!("{} was placed as {width} × {height} px, but is stored as {w} × {h} px", entry.name)
            })?;
            let index = *scaled.entry((*lens, entry.size)).or_insert_with(|| {
                model.cameras.push(camera);
                model.cameras.len() - 1
            });
            model.views.push(View::new(photo, index, *cam_from_world));
        }
        model.views.sort_by_key(|view| view.photo);
        Ok(model)
    }
}

/// `None` for another shape, which a crop or a quarter turn leaves.
fn resized(lens: &Camera, size: [usize; 2]) -> Option<Camera> {
    let (x, y) = (size[0] as f64 / f64::from(lens.width), size[1] as f64 / f64::from(lens.height));
    let (width, height) = (size[0] as u32, size[1] as u32);
    let camera =
        Camera { width, height, fx: lens.fx * x, fy: lens.fy * y, cx: lens.cx * x, cy: lens.cy * y, ..*lens };
    ((x - y).abs() * f64::from(lens.height) <= x.max(1.0)).then_some(camera)
}
