//! COLMAP's sparse models, whose conventions are hairline's own.

mod binary;
mod text;
mod write;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hairline_geometry::Camera;
use nalgebra::{Isometry3, Quaternion, UnitQuaternion};
pub use text::read_tie_points;
pub use write::{colmap_name, colmap_text};

use crate::{ImportedModel, ReadError};

/// The id, name and number of parameters of the camera models that are Brown's or simpler.
const MODELS: [(u32, &str, usize); 6] = [
    (0, "SIMPLE_PINHOLE", 3),
    (1, "PINHOLE", 4),
    (2, "SIMPLE_RADIAL", 4),
    (3, "RADIAL", 5),
    (4, "OPENCV", 8),
    (6, "FULL_OPENCV", 12),
];

/// A folder with one model, or a project with `sparse/0`, `sparse/1` and so on.
pub(crate) fn read(path: &Path) -> Result<Vec<ImportedModel>, ReadError> {
    let is_part =
        ["cameras", "images", "points3D"].iter().any(|stem| path.file_stem() == Some(stem.as_ref()));
    let folder = path.parent().filter(|_| is_part && path.is_file()).unwrap_or(path);
    let has = |folder: &Path, extension: &str| {
        ["cameras", "images"].iter().all(|stem| folder.join(stem).with_extension(extension).is_file())
    };
    let has_model = |folder: &PathBuf| has(folder, "bin") || has(folder, "txt");
    let models_in = |root: PathBuf| -> Vec<PathBuf> {
        let numbered = (0..).map(|number: u32| root.join(number.to_string())).take_while(has_model);
        if has_model(&root) { vec![root.clone()] } else { numbered.collect() }
    };
    let folders = [folder.into(), folder.join("sparse"), folder.join("colmap")].map(models_in);
    let Some(folders) = folders.iter().find(|folders| !folders.is_empty()) else {
        let cause = "it is no COLMAP folder (with cameras and images as .txt or .bin), Metashape .xml or OpenSfM .json";
        return Err(ReadError::new(path, None, cause));
    };
    folders
        .iter()
        .map(|folder| if has(folder, "bin") { binary::read(folder) } else { text::read(folder) })
        .collect()
}

#[derive(Default)]
struct Reading {
    model: ImportedModel,
    lens_of_id: HashMap<u32, usize>,
}

fn unsupported(model: impl std::fmt::Display) -> String {
    format!(
        "the camera model {model} is not supported; use one of {}",
        MODELS.map(|model| model.1).join(", ")
    )
}

impl Reading {
    fn add_camera(
        &mut self,
        id: u32,
        model: u32,
        [width, height]: [u32; 2],
        parameters: &[f64],
    ) -> Result<(), String> {
        let mut terms = parameters.to_vec();
        if matches!(model, 0 | 2 | 3) {
            terms.insert(0, terms[0]);
        }
        terms.resize(12, 0.0);
        let [fx, fy, cx, cy, k1, k2, p1, p2, k3, ref rational @ ..] = terms[..] else {
            unreachable!("just resized")
        };
        if rational.iter().any(|&term| term != 0.0) || !terms.iter().all(|term| term.is_finite()) {
            return Err("a calibration needs finite terms, with k4, k5 and k6 at zero".into());
        }
        if self.lens_of_id.insert(id, self.model.lenses.len()).is_some() {
            return Err(format!("camera {id} is listed twice"));
        }
        self.model.lenses.push(Camera { width, height, fx, fy, cx, cy, k1, k2, k3, p1, p2 });
        Ok(())
    }

    fn add_image(&mut self, name: &str, camera: u32, [w, i, j, k, x, y, z]: [f64; 7]) -> Result<(), String> {
        let lens = *self
            .lens_of_id
            .get(&camera)
            .ok_or_else(|| format!("camera {camera} is not among the cameras"))?;
        let rotation = Quaternion::new(w, i, j, k);
        if (rotation.norm() - 1.0).abs() > 0.01 {
            return Err("the rotation is not a unit quaternion".into());
        }
        self.model.shots.push((
            name.into(),
            lens,
            Isometry3::from_parts([x, y, z].into(), UnitQuaternion::from_quaternion(rotation)),
        ));
        Ok(())
    }
}
