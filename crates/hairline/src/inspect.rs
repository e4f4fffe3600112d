//! The main job: from photos to measured cracks and their report.

use std::path::PathBuf;

use anyhow::Result;
use hairline_crack::WidthMethod;
use hairline_grade::BriefOptions;
use hairline_photo::Header;
use hairline_review::{Log, Marked};
use hairline_survey::{
    CoverageRecord, Crack, Inspection, Origin, PhotoRecord, ScaleOptions, Warning, WarningKind, assign_ids,
    single_photo_crack,
};
use rayon::prelude::*;

use crate::detector::ModelChoice;
use crate::discover::{PhotoFile, Photos};
use crate::edits::Briefing;
use crate::job::Job;
use crate::model_files::Models;
use crate::on_model::Inspected;
use crate::output::Output;
use crate::place::{Alongside, PlaceOptions, Placement, place};
use crate::progress;
use crate::publish::publish;
use crate::records::{idle_options, mixed_cameras, record_alone, scale_by_bar, settings, with_records};
use crate::sight::{Finder, Sight, sight};
use crate::source::{Source, Stop};
use crate::stored::{Contents, Stored};
use crate::surface::{SurfaceOptions, SurfaceStage};
use crate::watch::LIVE_PAGE;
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
    let log = output.log()?;
    let is_provisional = watch_warnings.iter().any(|warning| warning.kind == WarningKind::Provisional);
    let (earlier, was_briefed) = last_run(output, &log, is_provisional)?;
    let marked = Marked::of(&log);

    let (mut placement, sights) = look_and_place(job, options, files, &finder, output, &marked)?;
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
        let inspected =
            Inspected { files, sights: &sights, records: &inspection.photos, origin, cache: &output.cache };
        let (found, covered) = match surface.warning() {
            None => inspected.measure_on(placed, surface, limit_known)?,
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
    drop(writing);
    let _stage = progress::stage("Writing reports");
    let mut inspection = stored.reviewed(output, &log, &brief).inspection;
    if was_briefed && options.brief.project.is_none() && options.brief.standard.is_none() {
        let message = "the last report had a --project or a --standard, and this one has neither; `hairline review` also takes them";
        inspection.warnings.push(WarningKind::Grading.because(message));
    }
    publish(output, &stored, &inspection)?;
    held.commit()?;
    Ok(inspection)
}

/// What each photo shows, or why it was skipped.
type Sights = Vec<Result<Sight, String>>;

/// Places the photos only if a model is wanted.
fn look_and_place(
    job: &Job,
    options: &InspectOptions,
    files: &[PhotoFile],
    finder: &Finder,
    output: &Output,
    marked: &Marked,
) -> Result<(Option<Placement>, Sights)> {
    let working_bytes = |header: &Header| finder.working_bytes(header);
    let look_at = |source: &Source| sight(source, finder, options.width_method, output);
    // This fills the cache while placing has the photo decoded; a photo without a mask is still placed.
    let work = |source: &Source| match look_at(source) {
        Err(Stop::Fatal(error)) => Err(Stop::Fatal(error)),
        _ => Ok(()),
    };
    let alongside = Alongside { work: &work, working_bytes: &working_bytes };
    let wants_model = !options.no_3d
        && (files.len() > 1 || !options.place.control.is_empty() || options.place.cameras.is_some());
    let meshing_bytes = options.surface.meshing_bytes();
    let placement = wants_model
        .then(|| place(job, files, output, &options.place, marked, Some(alongside), meshing_bytes))
        .transpose()?;
    let sights =
        for_each_photo("Finding cracks", files, job.memory, working_bytes, |_, source| look_at(source))?;
    require_any(files, &sights)?;
    Ok((placement, sights))
}

/// The last run's measurements, whose ids this one keeps, and whether that run had a project or a standard.
fn last_run(output: &Output, log: &Log, is_provisional: bool) -> Result<(Inspection, bool)> {
    let mut published = output.earlier_inspection()?.unwrap_or_default();
    // The order in which photos arrived must not show in the ids, unless someone has already worked with them.
    if published.is_provisional() && !is_provisional && log.is_empty() {
        published = Inspection::default();
    }
    let was_briefed = !published.standards.is_empty() || published.project.bridge.is_some();
    let last_id = published.last_id.max(log.last_id());
    let mut earlier = output.measured()?.unwrap_or(published);
    earlier.last_id = earlier.last_id.max(last_id);
    Ok((earlier, was_briefed))
}
