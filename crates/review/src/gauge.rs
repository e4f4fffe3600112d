//! Our widths beside a crack gauge's, and the removal of a camera's bias.

use std::collections::{BTreeMap, BTreeSet};

use hairline_survey::{
    BiasCorrection, Crack, GaugeCheck, GaugeReading, Inspection, Warning, WarningKind, rounded, width_class,
};

const LEAST_CRACKS: usize = 3;
/// Of a reading in steps of 0.05 mm.
const GAUGE_SIGMA_MM: f64 = 0.015;
/// A correction holds for widths up to this factor beyond those that were gauged.
const REACH: f64 = 2.0;
/// A camera's bias is never larger; a wrong unit or a wrong scale is.
const MOST_FACTOR: f64 = 2.0;
const OUTSIDE: &str =
    "a gauge reading lay outside its interval, which now covers it; overrule the width if the gauge is right";

fn camera_of(crack: &Crack, inspection: &Inspection) -> Option<String> {
    inspection.photos.iter().find(|photo| photo.file == crack.sightings[0].photo)?.camera.clone()
}

/// The mean, and with two values the standard deviation.
fn moments(values: &[f64]) -> Option<(f64, Option<f64>)> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    (count > 0.0).then_some((mean, (count > 1.0).then(|| variance.sqrt())))
}

pub(crate) fn add_reading(
    check: &mut GaugeCheck,
    crack: &Crack,
    gauge_mm: f64,
    measured_mm: Option<f64>,
    inspection: &Inspection,
) {
    if crack.review.drawn && check.readings.iter().all(|reading| reading.crack != crack.id) {
        check.missed_by_width_class[width_class(gauge_mm)] += 1;
    }
    check.readings.push(GaugeReading {
        crack: crack.id.clone(),
        gauge_mm,
        measured_mm: measured_mm.map(|width| rounded(width, 4)),
        relative_error: measured_mm.map(|width| rounded(width / gauge_mm - 1.0, 4)),
        camera: camera_of(crack, inspection),
    });
    let moments =
        moments(&Vec::from_iter(check.readings.iter().filter_map(|reading| reading.relative_error)));
    check.mean_relative_error = moments.map(|(mean, _)| rounded(mean, 4));
    check.spread = moments.and_then(|(_, spread)| spread).map(|spread| rounded(spread, 4));
}

/// One for each camera that has readings on cracks enough.
pub(crate) fn corrections(check: &GaugeCheck) -> Result<Vec<BiasCorrection>, String> {
    let mut by_camera = BTreeMap::<_, Vec<&GaugeReading>>::new();
    for reading in check.readings.iter().filter(|reading| reading.relative_error.is_some()) {
        by_camera.entry(&reading.camera).or_default().push(reading);
    }
    let correction = |(camera, readings): (&Option<String>, Vec<&GaugeReading>)| {
        // Readings on one crack share its darkness and its rims, so they count as one.
        let cracks = BTreeSet::from_iter(readings.iter().map(|reading| &reading.crack)).len();
        let errors: Vec<_> = readings.iter().filter_map(|reading| reading.relative_error).collect();
        let (mean, spread) = moments(&errors).filter(|_| cracks >= LEAST_CRACKS)?;
        let (usual_mm, _) = moments(&Vec::from_iter(readings.iter().map(|reading| reading.gauge_mm)))?;
        // Student's t at 95 %, to within 3 %.
        let freedom = cracks as f64 - 1.0;
        let t = 1.96 + 2.4 / freedom + 4.5 / freedom.powi(2);
        let spread = (spread? / (1.0 + mean)).max(GAUGE_SIGMA_MM / usual_mm);
        Some(BiasCorrection {
            camera: camera.clone(),
            readings: readings.len(),
            factor: rounded(1.0 / (1.0 + mean), 4),
            relative_uncertainty: rounded(t * spread / (cracks as f64).sqrt(), 4),
        })
    };
    let corrections: Vec<_> = by_camera.into_iter().filter_map(correction).collect();
    if corrections.is_empty() {
        return Err(format!("it takes gauge readings on {LEAST_CRACKS} measured cracks of one camera"));
    }
    if corrections.iter().any(|each| !(1.0 / MOST_FACTOR..=MOST_FACTOR).contains(&each.factor)) {
        return Err(
            "the readings are over twice or under half our widths; check their unit and the scale".into()
        );
    }
    Ok(corrections)
}

/// Removes the camera's bias, if that is asked for, and widens an interval that a reading lies outside of.
/// A width that an engineer has set stays.
pub(crate) fn heed(crack: &mut Crack, check: &GaugeCheck, inspection: &Inspection) {
    let Some(width) = crack.max_width_mm.filter(|_| !crack.review.width_overruled) else { return };
    let camera = check.corrections.first().and_then(|_| camera_of(crack, inspection));
    let gauged = || {
        check
            .readings
            .iter()
            .filter(|reading| reading.camera == camera)
            .filter_map(|reading| reading.measured_mm)
    };
    let is_in_reach =
        gauged().any(|other| other <= REACH * width) && gauged().any(|other| width <= REACH * other);
    let correction = check.corrections.iter().find(|each| each.camera == camera);
    match correction {
        Some(correction) if is_in_reach => correct(crack, width, correction),
        Some(_) => {
            crack.notes.push("its width is not corrected, since no crack about as wide was gauged".into())
        }
        None => {}
    }
    let maximum = crack.max_width_mm.unwrap_or(width);
    let miss = |reading: &GaugeReading| {
        reading
            .measured_mm
            .map_or(reading.gauge_mm - maximum, |ours| (reading.gauge_mm - ours * maximum / width).abs())
    };
    let worst =
        check.readings.iter().filter(|reading| reading.crack == crack.id).map(miss).fold(0.0, f64::max);
    if let Some(uncertainty) = crack.width_uncertainty_mm.as_mut().filter(|uncertainty| **uncertainty < worst)
    {
        *uncertainty = rounded(worst, 4);
        crack.notes.push(OUTSIDE.into());
    }
}

/// For a heeded and graded crack whose readings lay outside its interval, or may mean a worse grade.
pub(crate) fn contradiction(crack: &Crack, inspection: &Inspection) -> Option<Warning> {
    let width = crack.max_width_mm.filter(|_| !crack.review.width_overruled)?;
    let readings =
        inspection.review.gauge.as_ref()?.readings.iter().filter(|reading| reading.crack == crack.id);
    let widest = readings.map(|reading| reading.gauge_mm).reduce(f64::max)?;
    let may_be_worse =
        crack.grade.as_ref().is_some_and(|grade| grade.doubtful && grade.range.last() != Some(&grade.label));
    let finding = if crack.notes.iter().any(|note| note == OUTSIDE) {
        "contradicts the photos"
    } else if widest > width && may_be_worse {
        "may mean a worse grade"
    } else {
        return None;
    };
    let [read, measured] = [widest, width].map(|mm| inspection.project.units.width().text(mm));
    Some(WarningKind::Review.because(format!(
        "a gauge reading on {} {finding}: the gauge read up to {read}, and the report goes by a maximum of {measured}; \
         if the gauge is right, overrule the width in `hairline review`",
        crack.id
    )))
}

fn correct(
    crack: &mut Crack,
    width: f64,
    &BiasCorrection { factor, relative_uncertainty, .. }: &BiasCorrection,
) {
    crack.review.measured_width_mm = Some(width);
    // The interval never narrows, since the camera's bias was only one of its parts, and it keeps the first value.
    let widened = |own: f64| {
        (own * factor.max(1.0)).hypot(relative_uncertainty * factor * width).max((1.0 - factor).abs() * width)
    };
    crack.width_uncertainty_mm = crack.width_uncertainty_mm.map(|own| rounded(widened(own), 4));
    let along = crack.branches.iter_mut().flat_map(|branch| &mut branch.widths_mm);
    for value in
        along.chain([&mut crack.max_width_mm, &mut crack.mean_width_mm, &mut crack.area_mm2]).flatten()
    {
        *value = rounded(*value * factor, 4);
    }
    let in_photos = crack
        .sightings
        .iter_mut()
        .flat_map(|seen| &mut seen.branches)
        .flat_map(|branch| &mut branch.widths_mm);
    in_photos.flatten().for_each(|value| *value = rounded(f64::from(*value) * factor, 4) as f32);
}
