//! The quality page: which photos were placed, and how well cameras, control and scale agree.

mod plot;

use std::collections::HashSet;

use hairline_survey::{
    ControlPointRecord, ControlStatus, Inspection, ModelRecord, PhotoRecord, Status, WarningKind,
};

use crate::html::{document, facts, fixed, table, warnings};
use crate::model_views_html;

/// A whole page. `clouds` holds each model's tie points, and `scripts` the paths of their 3D views, if any.
pub fn quality_page(
    title: &str,
    inspection: &Inspection,
    clouds: &[Vec<[f64; 3]>],
    scripts: &[String],
) -> String {
    let has_doubt = |photo: &&PhotoRecord| {
        photo.warnings.iter().any(|warning| warning.kind == WarningKind::DoubtfulPosition)
    };
    let doubtful: HashSet<&str> =
        inspection.photos.iter().filter(has_doubt).map(|photo| photo.file.as_str()).collect();
    let section = |(model, cloud): (&ModelRecord, &Vec<[f64; 3]>)| {
        let plots = plot::plots(model, cloud, &|photo| doubtful.contains(photo));
        let cautions = warnings(model.warnings.iter().map(|warning| warning.message.as_str()));
        let (id, summary, tables) = (model.id, summary(model), tables(model));
        format!("<section>\n<h2>Model {id}</h2>\n{summary}{cautions}{plots}{tables}</section>\n")
    };
    let models: String = inspection.models.iter().zip(clouds).map(section).collect();
    let count = |status| inspection.photos.iter().filter(|photo| photo.status == status).count();
    let headline = format!("{} of {} photos placed", count(Status::Placed), inspection.photos.len());
    let headline = match inspection.models.len() {
        0 | 1 => headline,
        models => format!("{headline}, in {models} separate models"),
    };
    let cautions = warnings(inspection.warnings.iter().map(|warning| warning.message.as_str()));
    document(
        &format!("{title}: model quality"),
        include_str!("../../assets/quality.css"),
        &format!("<span>{headline}</span>"),
        &[cautions, model_views_html(scripts), models, photo_notes(inspection)].concat(),
        None,
    )
}

fn summary(model: &ModelRecord) -> String {
    let (scale, source) = match &model.scale {
        Some(scale) if scale.gives_millimetres => (
            format!("± {:.2} %", 100.0 * scale.relative_uncertainty),
            format!("from {}, at 95 %", scale.source),
        ),
        Some(scale) => (
            "too uncertain".into(),
            format!("± {:.0} % from {}", 100.0 * scale.relative_uncertainty, scale.source),
        ),
        None => ("none".into(), "arbitrary units".into()),
    };
    let (error, tail) = model.reprojection_px.map_or(("–".into(), String::new()), |[median, tail]| {
        (format!("{median:.2} px"), format!("median; 95 % within {tail:.2} px"))
    });
    let ([x, y, z], crs) = (model.frame.origin.map(|value| fixed(value, 0)), model.frame.crs.as_deref());
    let (frame, definition) = match crs {
        Some(crs) if crs.starts_with('+') => ("PROJ", format!("{crs}; ")),
        _ => (crs.unwrap_or("local"), String::new()),
    };
    let vertical = model.tilt_uncertainty_deg.map_or("unknown".into(), |tilt| format!("± {tilt:.2}°"));
    facts(&[
        ("Photos", model.views.len().to_string(), format!("{} tie points", model.tie_points)),
        ("Reprojection error", error, tail),
        ("Scale", scale, source),
        (
            "Vertical",
            vertical,
            if model.tilt_uncertainty_deg.is_some() { "at 95 %" } else { "guessed from the cameras" }.into(),
        ),
        ("Frame", frame.into(), format!("{definition}origin {x}, {y}, {z}")),
    ])
}

pub fn control_role(status: ControlStatus) -> String {
    match status {
        ControlStatus::Control => "control",
        ControlStatus::Check => "check (held out)",
        ControlStatus::Blunder => "blunder (left out)",
        ControlStatus::TooFewMarks => "unused: under two marks",
        ControlStatus::MarksDisagree => "unused: marks disagree",
    }
    .into()
}

fn millimetres(metres: impl Into<Option<f64>>) -> String {
    fixed(metres.into().map(|metres| metres * 1e3), 1)
}

fn control_table(model: &ModelRecord) -> String {
    let row = |point: &ControlPointRecord| {
        let [x, y, z] = point.error_m.map(millimetres);
        [
            point.name.clone(),
            control_role(point.status),
            point.marks.to_string(),
            fixed(point.worst_mark_px, 2),
            x,
            y,
            z,
        ]
    };
    let rms = |status: ControlStatus| {
        let points = model.control_points.iter().filter(move |point| point.status == status);
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let squares: Vec<f64> =
                points.clone().filter_map(|point| Some(point.error_m[axis]?.powi(2))).collect();
            millimetres(
                (!squares.is_empty()).then(|| (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()),
            )
        });
        (points.count() > 1)
            .then(|| ["Root mean square".into(), control_role(status), String::new(), String::new(), x, y, z])
    };
    let [x, y] = if model.frame.crs.is_some() { ["East (mm)", "North (mm)"] } else { ["x (mm)", "y (mm)"] };
    let rows = model
        .control_points
        .iter()
        .map(row)
        .chain([ControlStatus::Control, ControlStatus::Check].into_iter().filter_map(rms));
    table(
        "Control and check points: the photos less the survey",
        ["Point", "Use", "Marks used", "Worst mark (px)", x, y, "Up (mm)"],
        2,
        rows,
    )
}

fn tables(model: &ModelRecord) -> String {
    let bars = model.scale_bars.iter().map(|bar| {
        let share = fixed(bar.error_m.map(|error_m| 100.0 * error_m / bar.length_m), 3);
        [
            bar.name.clone(),
            control_role(bar.status),
            millimetres(bar.length_m),
            millimetres(bar.error_m),
            share,
        ]
    });
    let geotags = model.geotags.map(|tags| {
        let ([ground, height], kind) =
            (tags.rms_m.map(|rms| fixed(rms, 3)), if tags.rtk { "RTK" } else { "plain GPS" });
        let [east, north, up] = [0, 1, 2].map(|axis| fixed(tags.offset_m.map(|offset| offset[axis]), 3));
        [kind.into(), tags.count.to_string(), ground, height, east, north, up]
    });
    let cameras = model.cameras.iter().enumerate().filter_map(|(index, camera)| {
        let count = model.views.iter().filter(|view| view.camera == index).count();
        let [fx, fy, cx, cy] = [camera.fx, camera.fy, camera.cx, camera.cy].map(|px| fixed(px, 1));
        let [k1, k2, k3, p1, p2] =
            [camera.k1, camera.k2, camera.k3, camera.p1, camera.p2].map(|term| fixed(term, 4));
        let (number, size) = ((index + 1).to_string(), format!("{} × {}", camera.width, camera.height));
        (count > 0).then(|| [number, size, count.to_string(), fx, fy, cx, cy, k1, k2, k3, p1, p2])
    });
    let views = model.views.iter().map(|view| {
        let [x, y, z] = view.position.map(|value| fixed(value, 3));
        [
            view.photo.clone(),
            (view.camera + 1).to_string(),
            view.tie_points.to_string(),
            fixed(view.reprojection_px, 2),
            x,
            y,
            z,
        ]
    });
    let calibration = if model.rolling_shutter {
        "Calibration, in pixels, with a rolling shutter"
    } else {
        "Calibration, in pixels"
    };
    let unit = if model.scale.is_some() { "metres" } else { "arbitrary units" };
    let geotag_headings = [
        "Kind",
        "Used",
        "RMS along the ground (m)",
        "RMS in height (m)",
        "Offset from control, east (m)",
        "North (m)",
        "Up (m)",
    ];
    [
        control_table(model),
        table(
            "Scale bars: the photos less the given length",
            ["Ends", "Use", "Length (mm)", "Error (mm)", "Error (%)"],
            2,
            bars,
        ),
        table("Geotags", geotag_headings, 1, geotags),
        table(
            calibration,
            ["Camera", "Size", "Photos", "fx", "fy", "cx", "cy", "k1", "k2", "k3", "p1", "p2"],
            2,
            cameras,
        ),
        table(
            &format!("Placed photos, in {unit} from the origin"),
            ["Photo", "Camera", "Tie points", "Median error (px)", "x", "y", "z"],
            1,
            views,
        ),
    ]
    .concat()
}

fn photo_notes(inspection: &Inspection) -> String {
    let left_out = inspection.photos.iter().filter(|photo| photo.status != Status::Placed).map(|photo| {
        let status = if photo.status == Status::Skipped { "skipped" } else { "not placed" };
        [photo.file.clone(), status.into(), photo.reason.clone().unwrap_or_default()]
    });
    let warned = inspection
        .photos
        .iter()
        .flat_map(|photo| photo.warnings.iter().map(|warning| [photo.file.clone(), warning.message.clone()]));
    let tables = table("Not in a model", ["Photo", "Status", "Reason"], 3, left_out)
        + &table("Warnings", ["Photo", "Warning"], 2, warned);
    if tables.is_empty() {
        tables
    } else {
        format!("<section>\n<h2>Photos to look at</h2>\n{tables}</section>\n")
    }
}
