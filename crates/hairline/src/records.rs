//! What an inspection says of its photos and its options.

use std::collections::BTreeMap;

use hairline_review::Marked;
use hairline_survey::{
    GivenScale, Inspection, PhotoRecord, PhotoScale, ScaleOptions, ScaleSource, Settings, Status, Warning,
    WarningKind, detection_limit_px, quality_warnings,
};

use crate::detector::Detector;
use crate::inspect::InspectOptions;
use crate::sight::Sight;

/// A known length that was marked in a photo outranks any other scale of it but a tag's, which knows the slant.
pub(crate) fn scale_by_bar(photo: &mut PhotoRecord, marked: &Marked) -> Option<PhotoScale> {
    let has_tag = photo.scale.is_some_and(|scale| scale.source == ScaleSource::Tag);
    let (length_mm, length_px) = marked.bar_in(photo).filter(|_| !has_tag)?;
    let (scale, warning) = PhotoScale::from_bar(length_mm, length_px)?;
    photo.set_scale(Some(scale.record));
    photo.warnings.push(warning);
    Some(scale)
}

/// Options that found nothing to work on.
pub(crate) fn idle_options(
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
pub(crate) fn with_records(mut placed: Inspection, records: Vec<PhotoRecord>) -> Inspection {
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

pub(crate) fn settings(options: &InspectOptions, detector: Option<&Detector>) -> Settings {
    let (gsd_mm, distance_m) = match options.scale.given {
        Some(GivenScale::GsdMm(gsd_mm)) => (Some(gsd_mm), None),
        Some(GivenScale::DistanceM(distance_m)) => (None, Some(distance_m)),
        None => (None, None),
    };
    let (width_method, tag_size_mm) = (options.width_method, options.scale.tag_size_mm);
    Settings { network: detector.map(Detector::record), width_method, gsd_mm, distance_m, tag_size_mm }
}

pub(crate) fn record_alone(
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
pub(crate) fn mixed_cameras(records: &[PhotoRecord], sights: &[Result<Sight, String>]) -> Option<Warning> {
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
