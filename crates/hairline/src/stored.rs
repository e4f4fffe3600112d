//! An output folder, read back.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hairline_exchange::{colmap_name, read_cameras};
use hairline_geometry::{Model, View};
use hairline_photo::{MAX_SIDE, Photo, Rgb};
use hairline_report::{ASSETS, PictureLayout, read_coverage_ply};
use hairline_surface::RayCaster;
use hairline_surface::files::textured_glb;
use hairline_survey::{FORMAT, Inspection, ModelRecord, Modelled, PhotoRecord, PhotoScale};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::edits::Briefing;
use crate::output::Output;
use crate::surface_files::{COVERAGE, GLB, model_folder};

pub(crate) const INSPECTION: &str = "inspection.json";
pub(crate) const CONTENTS: &str = ".contents.json";

/// What later commands need of a run, and users do not.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Contents {
    pub title: String,
    /// The photos' names are relative to it. They may have been moved since.
    #[serde(serialize_with = "as_text")]
    pub photo_folder: PathBuf,
    /// This and the next are by the photo's name.
    pub pictures: BTreeMap<String, PictureLayout>,
    /// Of the photos that were measured on their own.
    pub scales: BTreeMap<String, PhotoScale>,
    /// The 3D view's, one for each model.
    pub model_scripts: Vec<String>,
    pub briefing: Briefing,
    /// The newest edit that the log had when the photos were placed.
    pub edits_placed: u32,
}

/// JSON cannot hold every path.
fn as_text<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

pub(crate) struct Stored {
    pub root: PathBuf,
    pub inspection: Inspection,
    /// Empty for a folder of `reconstruct`, or one that has lost the file.
    pub contents: Contents,
    /// One for each of the inspection's models.
    pub models: Vec<Modelled>,
}

/// The report's copies of one photo, decoded.
pub(crate) struct Picture<'a> {
    pub layout: &'a PictureLayout,
    /// All of the upright photo, reduced.
    pub preview: Rgb,
    pub sheet: Option<Rgb>,
}

impl Picture<'_> {
    /// Left, top, width and height in the upright photo. It is at full size, and sharp along the cracks.
    pub fn crop(&self, window: [usize; 4]) -> Rgb {
        self.layout.crop(&self.preview, self.sheet.as_ref(), window)
    }
}

/// `None` if there is no such file.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
    let damaged = || format!("{} is damaged or from a newer hairline", path.display());
    path.exists().then(|| read().with_context(damaged)).transpose()
}

pub(crate) fn read_inspection(path: &Path) -> Result<Option<Inspection>> {
    let inspection: Option<Inspection> = read_json(path)?;
    if inspection.as_ref().is_some_and(|inspection| inspection.format > FORMAT) {
        bail!("{} is from a newer hairline; upgrade to open it", path.display());
    }
    inspection.iter().try_for_each(check_values).with_context(|| format!("{} is damaged", path.display()))?;
    Ok(inspection)
}

/// Refuses what no hairline writes, and the later stages rely on.
fn check_values(inspection: &Inspection) -> Result<()> {
    for photo in &inspection.photos {
        let has_sides = photo.size_px.iter().flatten().all(|side| (1..=MAX_SIDE).contains(side));
        ensure!(has_sides, "{} has an impossible size", photo.file);
    }
    for crack in inspection.all_cracks() {
        let (id, models) = (&crack.id, 1..=inspection.models.len());
        ensure!(crack.model.is_none_or(|model| models.contains(&model)), "{id} is on a missing model");
        let best = crack.sightings.first().with_context(|| format!("{id} has no sighting"))?;
        let has_points = crack.branches.iter().all(|branch| !branch.points.is_empty())
            && best.branches.iter().all(|branch| !branch.points.is_empty());
        ensure!(has_points, "{id} has a branch without points");
        let places = crack.branches.iter().flat_map(|branch| branch.points.as_flattened());
        let mut sizes = places.chain(&crack.length_mm).chain(&best.mm_per_px);
        ensure!(sizes.all(|size| size.abs() < 1e12), "{id} has an impossible size");
    }
    Ok(())
}

impl Stored {
    /// Takes the folder or its `inspection.json`, and changes nothing.
    pub fn open(path: &Path) -> Result<Stored> {
        let root = path.parent().filter(|_| path.ends_with(INSPECTION)).unwrap_or(path);
        let inspection = read_inspection(&root.join(INSPECTION))?.with_context(|| {
            format!("{} holds no {INSPECTION}; give a folder that hairline has written", root.display())
        })?;
        let contents = read_json(&root.join(CONTENTS))?.unwrap_or_default();
        let model = |(index, record)| read_model(root, index, record, &inspection.photos);
        let models = inspection.models.iter().enumerate().map(model).collect::<Result<_>>()?;
        Ok(Stored { root: root.into(), inspection, contents, models })
    }

    pub fn write_contents(&self, output: &Output) -> Result<()> {
        output.write(CONTENTS, &serde_json::to_vec(&self.contents)?)
    }

    /// `None` if the report's files for this photo are missing.
    pub fn picture(&self, photo: &str) -> Option<Picture<'_>> {
        let layout = self.contents.pictures.get(photo)?;
        let decode =
            |file| Some(Photo::decode(&fs::read(self.root.join(ASSETS).join(file)).ok()?).ok()?.image);
        let mut images = layout.files().skip(1).map(decode);
        Some(Picture { layout, preview: images.next()??, sheet: images.next().flatten() })
    }

    /// The photo's own file, if it is still there and unchanged.
    pub fn photo_bytes(&self, photo: &PhotoRecord) -> Result<Vec<u8>> {
        let path = self.contents.photo_folder.join(&photo.file);
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        if Some(blake3::hash(&bytes).to_string()) != photo.blake3 {
            bail!("{} has changed since it was inspected", path.display());
        }
        Ok(bytes)
    }
}

fn read_model(root: &Path, index: usize, record: &ModelRecord, photos: &[PhotoRecord]) -> Result<Modelled> {
    let cameras = root.join(ModelRecord::colmap_folder(index + 1));
    let imported = read_cameras(&cameras)?.swap_remove(0);
    let as_written = |photo: &PhotoRecord| colmap_name(&photo.file).trim().to_owned();
    let numbers: HashMap<String, usize> = photos.iter().map(as_written).zip(0..).collect();
    let view =
        |(name, lens, pose): &(String, usize, _)| Some(View::new(*numbers.get(&name[..])?, *lens, *pose));
    let views = imported.shots.iter().filter_map(view).collect();
    let model = Model { cameras: imported.lenses, views, points: Vec::new() };

    let [glb, ply] = [GLB, COVERAGE].map(|name| root.join(model_folder(index)).join(name));
    let read_glb = || anyhow::Ok(textured_glb(&fs::read(&glb)?)?);
    let surface = glb.exists().then(|| read_glb().with_context(|| format!("cannot read {}", glb.display())));
    let (mesh, texture) = surface.transpose()?.unwrap_or_default();
    let read_ply = || read_coverage_ply(&fs::read(&ply).ok()?, &mesh);
    let damaged = || format!("{} is missing or damaged; run `hairline inspect` again", ply.display());
    let coverage = record.coverage.as_ref().map(|_| read_ply().with_context(damaged)).transpose()?;
    Ok(Modelled { model, surface: RayCaster::new(mesh), texture, coverage: coverage.unwrap_or_default() })
}
