//! How the figures were got, and how far they can be trusted.

use std::collections::BTreeMap;

use hairline_crack::WidthMethod;
use hairline_report::control_role;
use hairline_survey::units::Shown;
use hairline_survey::{
    ControlStatus, Crack, GaugeCheck, ModelRecord, PhotoRecord, StandardRecord, Status, Units,
};

use super::Report;
use crate::paper::{AMBER, Cell, Flow, Row};
use crate::wording::{class_name, counted, extent, fine, joined, percent, range, scale_source};

const NO_SCALE: &str = "Without a scale, sizes are in pixels and there is no grade. To get one, give the size of a \
    pixel (--gsd 0.25mm) or the camera's distance (--distance 2m), photograph printed tags (hairline targets), or \
    give a model control points (--gcp) or scale bars (--scale-bars).";
/// The held-out row of the table of widths in `docs/measuring.md`.
const VALIDATION: &str = "On 489 profiles of real cracks, 0.05 to 0.85 mm wide by gauge, this method is off by \
    0.027 mm on average, and 95 % of the readings lie inside its interval. Each of the four sites was measured \
    with constants fitted to the other three. Another camera can read narrow or wide, so check a few cracks on site.";

pub fn write(flow: &mut Flow, report: &Report) {
    let (inspection, units) = (report.inspection, report.units);
    let settings = inspection.settings.clone().unwrap_or_default();
    let found = match settings.network {
        Some(_) => "A neural network marks the cracks in each photo.",
        None => "Cracks were traced along masks that were given with the photos.",
    };
    let widths = match settings.width_method {
        WidthMethod::Profile => "Widths come from the grey levels across each crack.",
        _ => "Widths are chords of the mask, which read fine cracks far too wide.",
    };
    // A crack off the model counts only if no model has a surface to measure on.
    let merged = if inspection.is_in_totals(&Crack::default()) {
        "Each photo was measured on its own, so a crack that shows in two photos is listed twice."
    } else {
        "Overlapping photos were joined into a 3D model, on which each crack is listed once."
    };
    flow.paragraph(&format!(
        "{found} {widths} {merged} The maximum width is the largest running median over 10 mm or 15 px, whichever is \
         longer, so that no single pixel decides it. The length sums all branches, and the mean width is area over \
         length. Intervals are 95 %, either way, and include the scale's uncertainty."
    ));
    for model in &inspection.models {
        model_scale(flow, model, units);
        control(flow, model, units);
    }
    single_scales(flow, &inspection.photos, units);
    let lacks_scale = |photo: &PhotoRecord| photo.status != Status::Skipped && photo.scale.is_none();
    if inspection.photos.iter().any(lacks_scale) {
        flow.notice(AMBER, NO_SCALE);
    }

    flow.heading("Check against a crack gauge");
    match inspection.review.gauge.as_ref().filter(|check| !check.readings.is_empty()) {
        Some(check) => gauge(flow, check, units),
        None => {
            let validation = (settings.width_method == WidthMethod::Profile).then_some(VALIDATION);
            flow.paragraph(&joined(
                [Some("No gauge readings were entered for this inspection."), validation],
                " ",
            ));
        }
    }
    inspection.standards.iter().for_each(|standard| grading(flow, standard));
}

fn residual(units: Units) -> Shown {
    Shown { decimals: units.width().decimals - 1, ..units.width() }
}

fn model_scale(flow: &mut Flow, model: &ModelRecord, units: Units) {
    flow.heading(&format!("Scale of model {}", model.id));
    let scale = model.scale.as_ref().map_or("none".into(), |scale| {
        let use_of = if scale.gives_millimetres { "" } else { "; too uncertain to measure with" };
        format!("{}, ± {}{use_of}", scale.source, percent(scale.relative_uncertainty, 2))
    });
    let bars = model
        .scale_bars
        .iter()
        .filter(|bar| bar.status == ControlStatus::Check)
        .filter_map(|bar| bar.error_m);
    let points = model.control_points.iter().filter(|point| point.status == ControlStatus::Check);
    let points = points.filter_map(|point| point.error_m.into_iter().flatten().reduce(f64::hypot));
    let worst = |errors: Vec<f64>, what| {
        let [_, most] = extent(errors.iter().map(|error| error.abs()))?;
        Some(format!("{}, off by {} at most", counted(errors.len(), what), residual(units).text(1e3 * most)))
    };
    let checks =
        match joined([worst(bars.collect(), "check distance"), worst(points.collect(), "check point")], "; ")
        {
            none if none.is_empty() => {
                Cell::from("none: no distance or point was held out of the fit").coloured(AMBER.ink)
            }
            checks => checks.into(),
        };
    let [x, y, z] = model.frame.origin;
    let mut facts = vec![
        ("Source of scale", scale.into()),
        ("Independent check", checks),
        ("Photos", format!("{}, with {} tie points", model.views.len(), model.tie_points).into()),
        (
            "Coordinates",
            format!("{}, origin {x}, {y}, {z}", model.frame.crs.as_deref().unwrap_or("local frame")).into(),
        ),
    ];
    facts.extend(model.reprojection_px.map(|[median, tail]| {
        ("Calibration residual", format!("median {median:.2} px; 95 % within {tail:.2} px").into())
    }));
    facts.extend(model.geotags.map(|tags| {
        let [ground, height] = tags.rms_m.map(|rms| units.length().text(1e3 * rms));
        let positions = counted(tags.count, if tags.rtk { "RTK position" } else { "GPS position" });
        ("Geotag residual", format!("{positions}: RMS {ground} along the ground, {height} in height").into())
    }));
    flow.list_facts(facts);
}

fn control(flow: &mut Flow, model: &ModelRecord, units: Units) {
    let error =
        |metres: Option<f64>| metres.map(|metres| signed(residual(units), 1e3 * metres)).unwrap_or_default();
    let tint = |status| (!matches!(status, ControlStatus::Control | ControlStatus::Check)).then_some(AMBER);
    let bars = model.scale_bars.iter().map(|bar| {
        let share = bar.error_m.map(|error| percent(error / bar.length_m, 3)).unwrap_or_default();
        let given = residual(units).text(1e3 * bar.length_m);
        Row::new([bar.name.clone(), control_role(bar.status), given, error(bar.error_m), share])
            .tinted(tint(bar.status))
    });
    flow.table(&["Distance", "Use", ">Given", ">Error", ">Relative error"], bars);
    let points = model.control_points.iter().map(|point| {
        let ([x, y, z], mark) =
            (point.error_m.map(error), point.worst_mark_px.map(|px| format!("{px:.2} px")));
        Row::new([
            point.name.clone(),
            control_role(point.status),
            point.marks.to_string(),
            mark.unwrap_or_default(),
            x,
            y,
            z,
        ])
        .tinted(tint(point.status))
    });
    flow.table(
        &["Point", "Use", ">Marks", ">Worst mark", ">Error in x", ">Error in y", ">Error in z"],
        points,
    );
}

fn signed(shown: Shown, value: f64) -> String {
    let sign = if value < 0.0 { "-" } else { "+" };
    let is_zero = shown.number(value.abs()) == shown.number(0.0);
    format!("{}{}", if is_zero { "" } else { sign }, shown.text(value.abs()))
}

fn signed_percent(share: f64) -> String {
    signed(Shown { unit: "%", size: 0.01, decimals: 1 }, share)
}

fn single_scales(flow: &mut Flow, photos: &[PhotoRecord], units: Units) {
    let mut sources: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for photo in photos.iter().filter(|photo| photo.status == Status::Single) {
        sources
            .entry(photo.scale.map_or("none", |scale| scale_source(scale.source)))
            .or_default()
            .push(photo.scale);
    }
    if sources.is_empty() {
        return;
    }
    flow.heading("Scale of single photos");
    let rows = sources.iter().map(|(source, scales)| {
        let sizes = extent(scales.iter().flatten().map(|scale| scale.mm_per_px));
        let uncertainty = extent(scales.iter().flatten().map(|scale| scale.relative_uncertainty));
        Row::new([
            source.to_string(),
            scales.len().to_string(),
            sizes.map(|sizes| range(fine(units), sizes)).unwrap_or_default(),
            uncertainty.map(|[_, most]| format!("± {}", percent(most, 1))).unwrap_or_default(),
            sizes.map(|_| "none".into()).unwrap_or_default(),
        ])
    });
    flow.table(&["Source of scale", ">Photos", ">Pixel size", ">Uncertainty", ">Independent check"], rows);
}

fn gauge(flow: &mut Flow, check: &GaugeCheck, units: Units) {
    let misses = check.missed_by_width_class.iter().enumerate().filter(|(_, count)| **count > 0);
    let misses =
        joined(misses.map(|(class, count)| Some(format!("{count} of {}", class_name(class, units)))), ", ");
    let bias = |error| {
        format!("{} (mean relative error against the gauge, before any correction)", signed_percent(error))
    };
    let spread = |spread| format!("{} (standard deviation)", percent(spread, 1));
    let mut facts = vec![
        ("Readings", check.readings.len().to_string().into()),
        ("Bias", check.mean_relative_error.map_or("unknown".into(), bias).into()),
        ("Spread", check.spread.map_or("unknown".into(), spread).into()),
        (
            "Missed, and drawn by hand",
            if misses.is_empty() { "none of the gauged cracks".into() } else { misses.into() },
        ),
    ];
    for correction in &check.corrections {
        let text = format!(
            "widths from {} were multiplied by {:.3} (from {}), and ± {} was added to their intervals",
            correction.camera.as_deref().unwrap_or("the unnamed camera"),
            correction.factor,
            counted(correction.readings, "reading"),
            percent(correction.relative_uncertainty, 1)
        );
        facts.push(("Correction", Cell::from(text).strong()));
    }
    facts.extend(check.corrections.is_empty().then(|| ("Correction", "none was applied".into())));
    flow.list_facts(facts);
    let rows = check.readings.iter().map(|reading| {
        Row::new([
            Cell::from(&reading.crack).strong().linked(&reading.crack),
            Cell::optional(reading.camera.as_ref()),
            units.width().text(reading.gauge_mm).into(),
            reading.measured_mm.map_or("not measured".into(), |mm| units.width().text(mm)).into(),
            Cell::optional(reading.relative_error.map(signed_percent)),
        ])
    });
    flow.table(&["Crack", "Camera", ">Gauge", ">From the photos", ">Error"], rows);
}

fn grading(flow: &mut Flow, standard: &StandardRecord) {
    flow.heading(&format!("Grading by {}", standard.name));
    let levels =
        standard.levels.iter().map(|level| Some(joined([Some(&level.label), Some(&level.meaning)], ": ")));
    let facts = [
        ("Standard", standard.title.clone()),
        ("Edition", standard.edition.clone()),
        ("Grades", joined(levels, "; ")),
        ("Thresholds checked", standard.verified.clone()),
        ("Cautions", standard.cautions.join("\n")),
    ];
    flow.list_facts(facts.into_iter().map(|(name, text)| (name, text.into())).collect());
}
