//! The main job: from photos to measured cracks and their report.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use hairline_crack::WidthMethod;
use hairline_photo::Header;
use hairline_survey::{
    Crack, GivenScale, Inspection, Origin, PhotoRecord, PhotoScale, ScaleOptions, ScaleSource, Settings,
    Warning, WarningKind, assign_ids, detection_limit_px, quality_warnings, single_photo_crack,
};
use rayon::prelude::*;

use crate::detector::{Detector, ModelChoice};
use crate::discover::discover;
use crate::job::Job;
use crate::output::Output;
use crate::publish::publish;
use crate::sight::{Finder, Sight, sight};
use crate::workers::{for_each_photo, require_any};

#[derive(Clone, Debug, Default)]
pub struct InspectOptions {
    pub scale: ScaleOptions,
    pub model: ModelChoice,
    /// A folder of masks to measure along, in place of the network's.
    pub masks: Option<PathBuf>,
    pub width_method: WidthMethod,
}

/// Writes `index.html`, `cracks.csv` and `inspection.json`. Fails only if no photo could be used.
pub fn inspect(job: &Job, options: &InspectOptions) -> Result<Inspection> {
    let photos = discover(&job.photos, &job.exclude, options.masks.as_deref())?;
    let finder = match &options.masks {
        Some(folder) => Finder::Masks(folder),
        None => Finder::Network(Detector::load(&options.model)?),
    };
    let detector = if let Finder::Network(detector) = &finder { Some(detector) } else { None };
    let output = Output::open(&job.out)?;
    let earlier = output.earlier_inspection()?;

    let working_bytes = |header: &Header| {
        detector.map_or(8 * header.width * header.height, |detector| detector.working_bytes(header))
    };
    let sights = for_each_photo("Finding cracks", &photos.files, job.memory, working_bytes, |_, source| {
        sight(source, &finder, options.width_method, &output)
    })?;
    require_any(&photos.files, &sights)?;

    let (origin, limit_known) =
        detector.map_or((Origin::GivenMask, false), |detector| (Origin::Network, detector.is_default()));
    let (records, cracks): (Vec<_>, Vec<_>) = (photos.files.par_iter().zip(&sights))
        .map(|(photo, sight)| match sight {
            Ok(sight) => measure_alone(&photo.name, sight, &options.scale, origin, limit_known),
            Err(reason) => (PhotoRecord::skipped(&photo.name, reason), Vec::new()),
        })
        .unzip();
    let (cracks, unconfirmed) = cracks.into_iter().flatten().partition(|crack| crack.reason.is_none());
    let mut inspection = Inspection {
        settings: Some(settings(options, detector)),
        warnings: Vec::from_iter(mixed_cameras(&records, &sights)),
        cracks: Some(cracks),
        unconfirmed,
        ..Inspection::new(records)
    };
    assign_ids(&mut inspection, earlier.as_ref());
    let pictures: Vec<_> = sights.into_iter().map(|sight| sight.ok().map(|sight| sight.pictures)).collect();
    publish(&output, &photos.root, &inspection, &pictures)?;
    Ok(inspection)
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

fn measure_alone(
    name: &str,
    sight: &Sight,
    options: &ScaleOptions,
    origin: Origin,
    limit_known: bool,
) -> (PhotoRecord, Vec<Crack>) {
    let (look, quality) = (&sight.look, sight.look.quality);
    let (scale, scale_warnings) = PhotoScale::find(options, &look.metadata, look.size, &look.tags);
    let limit_px = detection_limit_px(&quality).filter(|_| limit_known);
    let record = PhotoRecord {
        file: name.into(),
        blake3: Some(sight.hash.clone()),
        size_px: Some(look.size),
        camera: look.metadata.model.clone(),
        taken: look.metadata.taken.clone(),
        scale: scale.as_ref().map(|scale| scale.record),
        quality: Some(quality),
        detection_limit_px: limit_px,
        detection_limit_mm: limit_px.zip(scale.as_ref()).map(|(px, scale)| px * scale.record.mm_per_px),
        warnings: [quality_warnings(&quality), scale_warnings].concat(),
        ..PhotoRecord::default()
    };
    (
        record,
        sight
            .traces
            .iter()
            .map(|trace| single_photo_crack(name, look.size, trace, scale.as_ref(), origin))
            .collect(),
    )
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
