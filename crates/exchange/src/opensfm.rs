//! OpenSfM's and OpenDroneMap's `reconstruction.json`.

use std::collections::BTreeMap;
use std::path::Path;

use hairline_geodesy::{Geodetic, LocalFrame};
use hairline_geometry::Camera;
use nalgebra::Isometry3;
use serde::Deserialize;

use crate::text::{MAX_MODEL_MIB, quoted, read_text};
use crate::{ImportedModel, ReadError};

#[derive(Deserialize)]
#[serde(expecting = "an OpenSfM reconstruction")]
struct Reconstruction {
    cameras: BTreeMap<String, Lens>,
    shots: BTreeMap<String, Shot>,
    reference_lla: Option<Reference>,
}

/// Lengths are shares of the image's longer side, and the centre is counted from the image's middle.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Lens {
    projection_type: Option<String>,
    width: u32,
    height: u32,
    focal: f64,
    focal_x: Option<f64>,
    focal_y: Option<f64>,
    c_x: f64,
    c_y: f64,
    k1: f64,
    k2: f64,
    k3: f64,
    p1: f64,
    p2: f64,
}

#[derive(Deserialize)]
struct Shot {
    camera: String,
    rotation: [f64; 3],
    translation: [f64; 3],
}

#[derive(Deserialize)]
struct Reference {
    latitude: f64,
    longitude: f64,
    altitude: f64,
}

pub(crate) fn read(file: &Path) -> Result<Vec<ImportedModel>, ReadError> {
    let reconstructions: Vec<Reconstruction> = serde_json::from_str(&read_text(file, MAX_MODEL_MIB)?)
        .map_err(|error| {
            ReadError::new(file, None, format!("it is not a list of OpenSfM reconstructions: {error}"))
        })?;
    reconstructions.iter().map(|one| one.model().map_err(|cause| ReadError::new(file, None, cause))).collect()
}

impl Reconstruction {
    fn model(&self) -> Result<ImportedModel, String> {
        let lenses = self.cameras.values().map(Lens::camera).collect::<Result<_, _>>()?;
        let lens_of: BTreeMap<&String, usize> = self.cameras.keys().zip(0..).collect();
        let shot = |(name, shot): (&String, &Shot)| {
            let lens = lens_of
                .get(&shot.camera)
                .ok_or_else(|| format!("the camera of {} is not listed", quoted(name)))?;
            Ok((name.clone(), *lens, Isometry3::new(shot.translation.into(), shot.rotation.into())))
        };
        // Without GPS the reference is zero.
        let reference = self.reference_lla.as_ref().filter(|at| [at.latitude, at.longitude] != [0.0; 2]);
        let origin = reference.map(|at| Geodetic {
            latitude_deg: at.latitude,
            longitude_deg: at.longitude,
            height_m: at.altitude,
        });
        let shots = self.shots.iter().map(shot).collect::<Result<_, String>>()?;
        Ok(ImportedModel { lenses, shots, frame: origin.as_ref().map(LocalFrame::at) })
    }
}

impl Lens {
    fn camera(&self) -> Result<Camera, String> {
        let is_brown = |kind: &&str| ["perspective", "brown", "radial", "simple_radial"].contains(kind);
        if let Some(kind) = self.projection_type.as_deref().filter(|kind| !is_brown(kind)) {
            return Err(format!(
                "the projection {} is not supported; use perspective or brown",
                quoted(kind)
            ));
        }
        let &Lens { width, height, k1, k2, k3, p1, p2, .. } = self;
        let (side, middle) = (f64::from(width.max(height)), Camera::pinhole(width, height, 0.0));
        let [fx, fy] = [self.focal_x, self.focal_y].map(|focal| side * focal.unwrap_or(self.focal));
        Ok(Camera {
            width,
            height,
            fx,
            fy,
            cx: middle.cx + side * self.c_x,
            cy: middle.cy + side * self.c_y,
            k1,
            k2,
            k3,
            p1,
            p2,
        })
    }
}
