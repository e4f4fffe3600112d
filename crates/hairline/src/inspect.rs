//! The main job: from photos to measured cracks and their report.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use hairline_crack::WidthMethod;
use hairline_grade::BriefOptions;
use hairline_photo::Header;
use hairline_review::Marked;
use hairline_survey::{
    CoverageRecord, Crack, GivenScale, Inspection, Origin, PhotoRecord, PhotoScale, ScaleOptions,
    ScaleSource, Settings, Status, Warning, WarningKind, assign_ids, detection_limit_px, quality_warnings,
    single_photo_crack,
};
use rayon::prelude::*;

use crate::detector::{Detector, ModelChoice};
use crate::discover::Photos;
use crate::edits::Briefing;
use crate::job::Job;
use crate::model_files::Models;
use crate::on_model::Inspected;
use crate::output::Output;
use crate::place::{Alongside, PlaceOptions, place};
use crate::progress;
use crate::publish::publish;
use crate::sight::{Finder, Sight, sight};
use crate::source::{Source, Stop};
use crate::stored::{Contents, Stored};
use crate::surface::{SurfaceOptions, SurfaceStage};
use crate::watch::{LIVE_PAGE, is_provisional};
use crate::workers::{for_each_photo, require_any};

#[derive(Clone, Debug, Default)]
pub struct InspectOptions {
    /// For single photos, and for a model that has no better scale.
    pub scale: ScaleOptions,
    pub model: ModelChoice,
    /// A folder of masks to measure along, in place of the network's.
    pub masks: Option<PathBuf>,
    pub width_method: WidthMethod,
    /// Measure each photo on its own, even where they overlap.
    pub no_3d: bool,
    pub place: PlaceOptions,
    pub surface: SurfaceOptions,
    /// The project file and the standard.
    pub brief: BriefOptions,
}

/// Builds a model where photos overlap and measures any other photo on its own, then writes the results.
///
/// Fails only on a bad option or if no photo could be used.
pub fn inspect(job: &Job, options: &InspectOptions) -> Result<Inspection> {
    inspect_photos(job, options, &job.discover(options.masks.as_deref())?, None)
}

/// `watch` has the output folder already, and warnings of its own.
pub(crate) fn inspect_photos(
    job: &Job,
    options: &InspectOptions,
    photos: &Photos,
    watched: Option<(&Output, Vec<Warning>)>,
) -> Result<Inspection> {
    let finder = Finder::new(options, &photos.files)?;
    let detector = finder.detector();
    let (origin, limit_known) =
        detector.map_or((Origin::GivenMask, false), |detector| (Origin::Network, detector.is_default()));
    let (files, stage) = (&photos.files[..], SurfaceStage::new(&options.surface)?);
    let (briefing, brief) = Briefing::default().load(&options.brief)?;
    let (is_watched, opened) = (watched.is_some(), &mut None);
    let (output, watch_warnings) = match watched {
        Some(watched) => watched,
        None => (&*opened.insert(Output::open(&job.out)?), Vec::new()),
    };
    let (mut published, log) = (output.earlier_inspection()?.unwrap_or_default(), output.log()?);
    // The order in which photos arrived must not show in the ids, unless someone has already worked with them.
    if is_provisional(&published.warnings) && !is_provisional(&watch_warnings) && log.is_empty() {
        published = Inspection::default();
    }
    let was_briefed = !published.standards.is_empty() || published.project.bridge.is_some();
    let last_id = published.last_id.max(log.last_id());
    let mut earlier = output.measured()?.unwrap_or(published);
    earlier.last_id = earlier.last_id.max(last_id);
    let marked = Marked::of(&log);

    let working_bytes = |header: &Header| finder.working_bytes(header);
    let look_at = |source: &Source| sight(source, &finder, options.width_method, output);
    // This fills the cache while placing has the photo decoded; a photo without a mask is still placed.
    let work = |source: &Source| match look_at(source) {
        Err(Stop::Fatal(error)) => Err(Stop::Fatal(error)),
        _ => Ok(()),
    };
    let alongside = Alongside { work: &work, working_bytes: &working_bytes };
    let wants_model = !options.no_3d
        && (files.len() > 1 || !options.place.control.is_empty() || options.place.cameras.is_some());
    let mut placement = wants_model
        .then(|| place(job, files, output, &options.place, &marked, Some(alongside)))
        .transpose()?;
    let sights =
        for_each_photo("Finding cracks", files, job.memory, working_bytes, |_, source| look_at(source))?;
    require_any(files, &sights)?;

    let (records, mut scales): (Vec<_>, Vec<_>) = (files.iter().zip(&sights))
        .map(|(file, sight)| match sight {
            Ok(sight) => record_alone(&file.name, sight, &options.scale, limit_known),
            Err(reason) => (PhotoRecord::skipped(&file.name, reason), None),
        })
        .unzip();
    let models = placement.iter_mut().flat_map(|placement| &mut placement.models);
    let scale_warnings: Vec<_> = models.filter_map(|placed| placed.adopt_photo_scale(&records)).collect();
    let mut inspection = match &placement {
        Some(placement) => with_records(placement.inspection(files)?, records),
        None => Inspection::new(records),
    };
    inspection.warnings.extend(watch_warnings.into_iter().chain(scale_warnings));
    inspection.warnings.extend(mixed_cameras(&inspection.photos, &sights));
    inspection.warnings.extend(placement.as_ref().and_then(|placement| placement.overlap_warning()));
    inspection.warnings.extend(idle_options(options, &inspection, &sights));
    let models = placement.map_or(Vec::new(), |placement| placement.models);
    let surfaces = stage.build(job, files, &output.cache, &models)?;

    let measuring = progress::stage("Measuring");
    let (mut cracks, mut coverage, mut is_measured) = (Vec::new(), Vec::new(), vec![false; files.len()]);
    for ((placed, surface), record) in models.iter().zip(&surfaces).zip(&mut inspection.models) {
        let inspected = Inspected { files, sights: &sights, records: &inspection.photos, origin };
        let (found, covered) = match surface.warning() {
            None => inspected.measure_on(placed, surface, limit_known),
            Some(_) => Default::default(),
        };
        record.warnings.extend(surface.warning());
        record.coverage = (!covered.is_empty()).then(|| CoverageRecord::new(&surface.caster, &covered));
        let on_model = |crack: Crack| Crack { model: crack.centroid.map(|_| record.id), ..crack };
        cracks.extend(found.into_iter().map(on_model));
        coverage.push(covered);
        if surface.warning().is_none() {
            placed.lend_scale(&mut inspection.photos);
            placed.model.views.iter().for_each(|view| is_measured[view.photo] = true);
        }
    }
    for photo in (0..files.len()).filter(|&photo| !is_measured[photo]) {
        scales[photo] = scale_by_bar(&mut inspection.photos[photo], &marked).or(scales[photo].take());
    }
    let alone =
        (0..files.len()).into_par_iter().filter(|&photo| !is_measured[photo]).flat_map_iter(|photo| {
            let (name, scale) = (&files[photo].name, scales[photo].as_ref());
            sights[photo].iter().flat_map(move |sight| {
                sight
                    .traces
                    .iter()
                    .map(move |trace| single_photo_crack(name, sight.look.size, trace, scale, origin))
            })
        });
    cracks.par_extend(alone);

    let (cracks, unconfirmed) = cracks.into_iter().partition(|crack| crack.reason.is_none());
    (inspection.cracks, inspection.unconfirmed) = (Some(cracks), unconfirmed);
    inspection.settings = Some(settings(options, detector));

    assign_ids(&mut inspection, Some(&earlier));
    let title = photos.root.file_name().unwrap_or_default().to_string_lossy().into_owned();
    drop(measuring);
    let writing = progress::stage("Writing models");
    let held = output.hold();
    if !is_watched {
        output.remove(LIVE_PAGE);
    }
    let models = Models { placed: models, surfaces, coverage };
    let (models, model_scripts) = models.write(output, (&title, files), &mut inspection, &earlier)?;
    let names = || files.iter().map(|file| file.name.clone());
    let own_scales = scales.into_iter().zip(is_measured).map(|(scale, on_model)| scale.filter(|_| !on_model));
    let contents = Contents {
        title,
        photo_folder: photos.root.clone(),
        pictures: names()
            .zip(sights)
            .filter_map(|(name, sight)| Some((name, sight.ok()?.pictures)))
            .collect(),
        scales: names().zip(own_scales).filter_map(|(name, scale)| Some((name, scale?))).collect(),
        model_scripts,
        briefing,
        edits_placed: log.newest(),
    };
    let stored = Stored { root: output.root.clone(), inspection, contents, models };
    output.set_measured((!log.is_empty()).then_some(&stored.inspection))?;
    stored.write_contents(output)?;
    let mut inspection = stored.reviewed(output, &log, &brief).inspection;
    if was_briefed && options.brief.project.is_none() && options.brief.standard.is_none() {
        let message = "the last report had a --project or a --standard, and this one has neither; `hairline review` also takes them";
        inspection.warnings.push(WarningKind::Grading.because(message));
    }
    drop(writing);
    let _stage = progress::stage("Writing reports");
    publish(output, &stored, &inspection)?;
    held.commit()?;
    Ok(inspection)
}

/// A known length that was marked in a photo outranks any other scale of it but a tag's, which knows the slant.
fn scale_by_bar(photo: &mut PhotoRecord, marked: &Marked) -> Option<PhotoScale> {
    let has_tag = photo.scale.is_some_and(|scale| scale.source == ScaleSource::Tag);
    let (length_mm, length_px) = marked.bar_in(photo).filter(|_| !has_tag)?;
    let (scale, warning) = PhotoScale::from_bar(length_mm, length_px)?;
    photo.scale = Some(scale.record);
    photo.detection_limit_mm = photo.detection_limit_px.map(|px| px * scale.record.mm_per_px);
    photo
        .warnings
        .retain(|warning| !matches!(warning.kind, WarningKind::NoScale | WarningKind::AssumedSquareOn));
    photo.warnings.push(warning);
    Some(scale)
}

/// Options that found nothing to work on.
fn idle_options(
    options: &InspectOptions,
    inspection: &Inspection,
    sights: &[Result<Sight, String>],
) -> Vec<Warning> {
    let for_model =
        !options.place.control.is_empty() || options.place.crs.is_some() || options.surface.mesh.is_some();
    let no_tag = options.scale.tag_size_mm.is_some()
        && sights.iter().flatten().all(|sight| sight.look.tags.is_empty());
    let idle = [
        (
            for_model && inspection.models.is_empty(),
            "the photos form no model, so control points, scale bars and meshes were not used",
        ),
        (no_tag, "no AprilTag (36h11) was found in any photo, so --tag-size was not used"),
    ];
    idle.into_iter()
        .filter(|&(is_idle, _)| is_idle)
        .map(|(_, message)| WarningKind::UnusedOption.because(message))
        .collect()
}

/// Adds what placing found out to each photo's own record.
fn with_records(mut placed: Inspection, records: Vec<PhotoRecord>) -> Inspection {
    for (photo, mut own) in placed.photos.iter_mut().zip(records) {
        if own.status != Status::Skipped {
            own.warnings.extend(
                photo.warnings.drain(..).filter(|warning| warning.kind == WarningKind::DoubtfulPosition),
            );
            (own.model, own.reason) = (photo.model, photo.reason.take());
            own.status = if own.model.is_some() { Status::Placed } else { Status::Single };
        }
        *photo = own;
    }
    placed
}

fn settings(options: &InspectOptions, detector: Option<&Detector>) -> Settings {
    let (gsd_mm, distance_m) = match options.scale.given {
        Some(GivenScale::GsdMm(gsd_mm)) => (Some(gsd_mm), None),
        Some(GivenScale::DistanceM(distance_m)) => (None, Some(distance_m)),
        None => (None, None),
    };
    let (width_method, tag_size_mm) = (options.width_method, options.scale.tag_size_mm);
    Settings { network: detector.map(Detector::record), width_method, gsd_mm, distance_m, tag_size_mm }
}

fn record_alone(
    name: &str,
    sight: &Sight,
    options: &ScaleOptions,
    limit_known: bool,
) -> (PhotoRecord, Option<PhotoScale>) {
    let (look, quality) = (&sight.look, sight.look.quality);
    let (scale, scale_warnings) = PhotoScale::find(options, &look.metadata, look.size, &look.tags);
    let limit_px = detection_limit_px(&quality).filter(|_| limit_known);
    let record = PhotoRecord {
        file: name.into(),
        blake3: Some(sight.hash.clone()),
        size_px: Some(look.size),
        orientation: look.metadata.orientation,
        camera: look.metadata.model.clone(),
        taken: look.metadata.taken.clone(),
        scale: scale.as_ref().map(|scale| scale.record),
        quality: Some(quality),
        detection_limit_px: limit_px,
        detection_limit_mm: limit_px.zip(scale.as_ref()).map(|(px, scale)| px * scale.record.mm_per_px),
        warnings: [quality_warnings(&quality), scale_warnings].concat(),
        ..PhotoRecord::default()
    };
    (record, scale)
}

/// One `--gsd` is unlikely to hold for photos of different sizes or focal lengths.
fn mixed_cameras(records: &[PhotoRecord], sights: &[Result<Sight, String>]) -> Option<Warning> {
    let mut kinds = BTreeMap::new();
    for (record, sight) in records.iter().zip(sights) {
        if let (Some(ScaleSource::Gsd), Ok(Sight { look, .. })) =
            (record.scale.map(|scale| scale.source), sight)
        {
            let ([width, height], metadata) = (look.size, &look.metadata);
            let lens = metadata
                .focal_35mm
                .or(metadata.focal_mm)
                .map(|mm| format!(" at {:.1} mm", mm * metadata.digital_zoom.unwrap_or(1.0)));
            let kind =
                format!("{} × {} px{}", width.max(height), width.min(height), lens.unwrap_or_default());
            kinds.entry(kind).or_insert(&record.file);
        }
    }
    let examples: Vec<_> = kinds.iter().take(4).map(|(kind, file)| format!("{kind} ({file})")).collect();
    (kinds.len() > 1).then(|| {
        WarningKind::MixedCameras.because(format!(
            "one --gsd covers {} different photo sizes or lenses, so it is probably wrong for some: {}",
            kinds.len(),
            examples.join(", ")
        ))
    })
}
