//! From photos to models with a scale and a position.

mod describe;
mod flight_log;
mod mapping;
mod memory;
mod record;

use std::path::PathBuf;

use anyhow::{Context, Result};
use hairline_control::{Cameras, Georeference, Mark, Role, Shot, georeference};
use hairline_exchange::{
    ControlFiles, ImportedModel, PhotoEntry, Photos, point_key, read_cameras, read_control,
};
use hairline_geodesy::Crs;
use hairline_photo::Header;
use hairline_review::Marked;
use hairline_sfm::{Doubt, Model};
use hairline_survey::{Warning, WarningKind};

pub(crate) use self::describe::{Described, describe};
pub(crate) use self::mapping::cached_matches;
use self::mapping::{Mapped, map_photos};
use self::memory::Load;
use crate::discover::PhotoFile;
use crate::job::Job;
use crate::output::Output;
use crate::progress::{stage, warn};
use crate::source::{Source, Stop, read_header};
use crate::workers::{for_each_photo, require_any};

/// Finding features holds a pyramid of blurred copies, of a size that does not grow with the photo's.
const FEATURE_BYTES: usize = 96 << 20;

#[derive(Clone, Debug, Default)]
pub struct PlaceOptions {
    /// Control points, marks and scale bars, in any mix of files.
    pub control: Vec<PathBuf>,
    /// For control files that name no coordinate system.
    pub crs: Option<Crs>,
    /// Cameras from COLMAP, Metashape or OpenSfM, in place of placing the photos.
    pub cameras: Option<PathBuf>,
}

/// A photo is known by its index among the job's files.
pub(crate) struct Placement {
    /// Or why the photo was skipped.
    photos: Vec<Result<Described, String>>,
    /// The largest first.
    pub models: Vec<PlacedModel>,
    unplaced: Vec<(usize, String)>,
    doubts: Vec<(usize, Doubt)>,
    warnings: Vec<Warning>,
}

pub(crate) struct PlacedModel {
    /// In true metres east, north and up, if it has a scale. Measure in this one.
    pub model: Model,
    pub georeference: Georeference,
}

/// More work to do on each photo while it is decoded, with the memory that it needs.
pub(crate) struct Alongside<'a> {
    pub work: &'a (dyn Fn(&Source) -> Result<(), Stop> + Sync),
    pub working_bytes: &'a (dyn Fn(&Header) -> usize + Sync),
}

/// Whether the control files leave it to us to find their targets in the photos.
pub(crate) fn needs_targets(options: &PlaceOptions, files: &[PhotoFile]) -> Result<bool> {
    Ok(!options.control.is_empty()
        && read_control(&options.control, options.crs.as_ref(), &by_headers(files))?.control.needs_targets())
}

/// What [`describe`] needs beyond the file and its pixels.
pub(crate) fn describing_bytes(header: &Header) -> usize {
    FEATURE_BYTES + 5 * header.width * header.height
}

/// `meshing_bytes` is what the surface will need later, so that one warning covers the run.
pub(crate) fn place(
    job: &Job,
    files: &[PhotoFile],
    output: &Output,
    options: &PlaceOptions,
    marked: &Marked,
    alongside: Option<Alongside>,
    meshing_bytes: usize,
) -> Result<Placement> {
    let limit = hairline_sfm::MAX_PHOTOS;
    anyhow::ensure!(
        files.len() <= limit,
        "a model takes at most {limit} photos; split the job, or inspect with --no-3d"
    );
    // A mistake in a file should show before the long work, when only the photos' headers are known.
    let imported = options.cameras.as_deref().map(read_cameras).transpose()?;
    let needs_targets = needs_targets(options, files)?;

    let working_bytes = |header: &Header| {
        let other = alongside.as_ref().map_or(0, |other| (other.working_bytes)(header));
        other.max(describing_bytes(header))
    };
    let label = if alongside.is_some() { "Finding cracks" } else { "Reading photos" };
    let mut photos = for_each_photo(label, files, job.memory, working_bytes, |_, source| {
        alongside.as_ref().map_or(Ok(()), |other| (other.work)(source))?;
        describe(source, &output.cache, needs_targets)
    })?;
    require_any(files, &photos)?;
    let mut warnings = flight_log::apply(files, &mut photos);

    let names = by_contents(files, &photos);
    let mut read = read_control(&options.control, options.crs.as_ref(), &names)?;
    add_marked(&mut read, marked, files, &photos);
    if let [first, others @ ..] = &read.unknown_photos[..] {
        let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let message = format!("Marks on {first}{others} were left out: no such photo is in the job");
        warnings.push(WarningKind::Control.because(message));
    }
    let known =
        options.cameras.as_ref().zip(imported).map(|(path, imported)| {
            known_cameras(&imported, &names).with_context(|| path.display().to_string())
        });
    let (known, described) = (known.transpose()?, photos.iter().flatten());
    let pixels = described.clone().map(|photo| photo.sensor_size().iter().product::<usize>()).sum();
    let load = Load {
        features: described.map(|photo| photo.feature_count).sum(),
        refined_pixels: known.is_none().then_some(pixels),
        meshing_bytes,
    };
    if let Some(message) = load.warning(job.memory) {
        warn(&message);
    }
    let mapped = map_photos(job, files, &photos, &output.cache, known)?;

    let _stage = stage("Scaling");
    let shots: Vec<Shot> =
        photos.iter().map(|photo| photo.as_ref().map(Described::shot).unwrap_or_default()).collect();
    let mut models = Vec::new();
    for Mapped { mut model, freedom, frame } in mapped.models {
        let cameras = freedom.as_ref().map_or(Cameras::Imported(frame.as_ref()), Cameras::Own);
        let georeference = georeference(&mut model, cameras, &shots, &read.control)?;
        models.push(PlacedModel { model, georeference });
    }
    Ok(Placement { photos, models, unplaced: mapped.unplaced, doubts: mapped.doubts, warnings })
}

/// A bar that is marked in one photo only is for that photo, if it is measured alone.
fn add_marked(
    read: &mut ControlFiles,
    marked: &Marked,
    files: &[PhotoFile],
    photos: &[Result<Described, String>],
) {
    let hashes = photos.iter().map(|photo| photo.as_ref().ok().map(|photo| &photo.hash[..]));
    let marks = marked.marks(&Vec::from_iter(files.iter().map(|file| &file.name[..]).zip(hashes)));
    let is_marked_once =
        |end: &String| marks.iter().filter(|(name, ..)| point_key(name) == point_key(end)).count() == 1;
    for bar in marked.bars.iter().filter(|bar| !bar.ends.iter().any(is_marked_once)) {
        let role = if bar.is_check { Role::Check } else { Role::Control };
        read.add_bar(bar.ends.each_ref().map(String::as_str), bar.length_mm / 1e3, role);
    }
    for (name, photo, at) in marks {
        let Ok(described) = &photos[photo] else { continue };
        let pixel = described
            .look
            .metadata
            .orientation
            .sensor_from_upright(at.map(f64::from), described.sensor_size());
        read.set_mark(name, Mark { photo, pixel: pixel.into() });
    }
}

fn known_cameras(imported: &[ImportedModel], names: &Photos) -> Result<Vec<Mapped>> {
    let known =
        |one: &ImportedModel| Ok(Mapped { model: one.for_photos(names)?, freedom: None, frame: one.frame });
    let models: Vec<Mapped> =
        imported.iter().map(known).collect::<Result<_, String>>().map_err(anyhow::Error::msg)?;
    if models.iter().all(|known| known.model.views.is_empty()) {
        anyhow::bail!("none of its photos, such as {}, is among those given", imported[0].shots[0].0);
    }
    Ok(models)
}

/// Square, since a header does not say which way up a photo is.
fn by_headers(files: &[PhotoFile]) -> Photos {
    let entry = |file: &PhotoFile| {
        let side = read_header(&file.path).map_or(usize::MAX, |header| header.width.max(header.height));
        PhotoEntry { name: file.name.clone(), size: [side; 2], orientation: Default::default() }
    };
    Photos::new(files.iter().map(entry).collect())
}

/// A skipped photo keeps its index, but no name finds it.
fn by_contents(files: &[PhotoFile], photos: &[Result<Described, String>]) -> Photos {
    let entry = |(file, photo): (&PhotoFile, &Result<Described, String>)| match photo {
        Ok(photo) => PhotoEntry {
            name: file.name.clone(),
            size: photo.sensor_size(),
            orientation: photo.look.metadata.orientation,
        },
        Err(_) => PhotoEntry { name: "\0".into(), size: [0; 2], orientation: Default::default() },
    };
    Photos::new(files.iter().zip(photos).map(entry).collect())
}
