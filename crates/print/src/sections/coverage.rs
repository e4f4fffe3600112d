//! Which surface was seen, and how finely.

use hairline_geometry::median;
use hairline_survey::units::Shown;
use hairline_survey::{Inspection, Status};

use super::Report;
use crate::drawing::{Drawing, FaceCoverage, MAP_COLOURS, NOT_INSPECTED};
use crate::paper::{AMBER, Area, CAPTION, Cell, Flow, MUTED, Picture, RULE, Row, SMALL, WHITE};
use crate::wording::{CLASSES, WIDTH_PX, class_name, counted, dimensions, fine, percent};

const FIGURES_WIDTH: f32 = 175.0;
const GAP: f32 = 10.0;

/// The area in square metres that was not inspected, and a few words on what it is a part of.
pub fn not_inspected(report: &Report) -> Option<(f64, String)> {
    let total = |areas: &mut dyn Iterator<Item = [f64; 2]>| {
        areas.reduce(|a, b| [a[0] + b[0], a[1] + b[1]]).filter(|[all, _]| *all > 0.0)
    };
    let of_face = |drawing: &Drawing| {
        let all = drawing.face.size_m[0] * drawing.face.size_m[1];
        [all, all * drawing.coverage.as_ref().map_or(1.0, |(figures, _)| 1.0 - figures.shares[0])]
    };
    let known = report.inspection.models.iter().filter_map(|model| model.coverage.as_ref());
    // A model takes in the ground around the bridge, and the faces do not.
    let faces = if report.drawings.iter().all(|drawing| drawing.face.element.is_some()) {
        counted(report.drawings.len(), "drawn face")
    } else {
        "the drawings, with open air".into()
    };
    let on_faces = total(&mut report.drawings.iter().map(of_face)).zip(Some(faces));
    let on_models = total(&mut known.map(|coverage| [coverage.surface_m2, coverage.not_inspected_m2]));
    let ([all, lacking], whole) = on_faces.or(on_models.zip(Some("the model and its ground".into())))?;
    Some((lacking, format!("{} of {whole}", percent(lacking / all, 0))))
}

pub fn typical_limit(inspection: &Inspection) -> Option<String> {
    let in_mm = median(inspection.photos.iter().filter_map(|photo| photo.detection_limit_mm));
    let in_px = || {
        Some(WIDTH_PX.text(median(inspection.photos.iter().filter_map(|photo| photo.detection_limit_px))?))
    };
    in_mm.map(|mm| inspection.project.units.width().text(mm)).or_else(in_px)
}

pub fn write(flow: &mut Flow, report: &Report) {
    flow.paragraph(
        "The detection limit is the narrowest crack that is found nine times in ten. It is a best case, for clean, dark \
         cracks. Surface that is unseen, blurred or too slanted is not inspected, and so is whatever the photos or the \
         model leave out. None of that is known to be sound.",
    );
    areas(flow, report);
    let mapped = report.drawings.iter().filter_map(|drawing| Some((drawing, drawing.coverage.as_ref()?)));
    for (index, (drawing, (figures, maps))) in mapped.enumerate() {
        let page = flow.page_count();
        flow.need(map_height(flow, drawing) + if index == 0 { 100.0 } else { 22.0 });
        if index == 0 {
            flow.heading("Map of each face");
            flow.caption("A side that has no map here must not be taken as inspected. What is not in the model may also be open air.");
        }
        if index == 0 || flow.page_count() > page {
            key(flow, report);
        }
        face(flow, report, drawing, figures, maps);
    }
    single_photos(flow, report);
}

fn areas(flow: &mut Flow, report: &Report) {
    let shown = report.units.surface();
    for model in &report.inspection.models {
        let Some(coverage) = model.coverage.as_ref().filter(|coverage| coverage.surface_m2 > 0.0) else {
            let why = "Knowing it takes a surface, a scale and the default network";
            flow.notice(
                AMBER,
                &format!(
                    "The coverage of model {} is not known, so none of it counts as inspected. {why}.",
                    model.id
                ),
            );
            continue;
        };
        let row = |name: String, colour, area: f64| {
            Row::new([
                Cell::from(name).with_swatch(Some(colour)),
                shown.text(area).into(),
                percent(area / coverage.surface_m2, 1).into(),
            ])
        };
        let classes = (0..CLASSES).filter(|&class| coverage.inspected_m2[class] > 0.0);
        let classes = classes.map(|class| {
            row(class_name(class, report.units), MAP_COLOURS[class], coverage.inspected_m2[class])
        });
        let lacking = row("Not inspected".into(), NOT_INSPECTED, coverage.not_inspected_m2).strong();
        flow.heading(&format!(
            "Model {}: {} of surface, with any ground",
            model.id,
            shown.text(coverage.surface_m2)
        ));
        flow.table(&["Detection limit", ">Area", ">Share"], classes.chain([lacking]));
    }
}

fn key(flow: &mut Flow, report: &Report) {
    let mut entries =
        Vec::from_iter((0..CLASSES).map(|class| (MAP_COLOURS[class], class_name(class, report.units))));
    entries.extend([
        (NOT_INSPECTED, "not inspected".into()),
        (WHITE, "not in the model, so not inspected".into()),
    ]);
    let (at, width) = ([flow.left, flow.y + 8.0], flow.width);
    flow.y = flow.pen().legend(at, width, &entries) + 8.0;
}

fn map_width(flow: &Flow) -> f32 {
    (flow.width - FIGURES_WIDTH) / 2.0 - GAP
}

fn map_height(flow: &Flow, drawing: &Drawing) -> f32 {
    let [width, height] = drawing.size();
    (map_width(flow) * height / width).clamp(56.0, 72.0)
}

fn face(flow: &mut Flow, report: &Report, drawing: &Drawing, figures: &FaceCoverage, maps: &[Picture; 2]) {
    let (width, height) = (map_width(flow), map_height(flow, drawing));
    let (strip, units) = (flow.take(height + 22.0), report.units);
    let mut pen = flow.pen();
    pen.page.rule(strip.left, strip.top, strip.width, RULE);
    pen.write_shrunk([strip.left, strip.top + 13.0], &drawing.face.name, SMALL.strong(), FIGURES_WIDTH);
    let typical = |shown: Shown, sizes: Option<[f64; 2]>| {
        sizes.map_or("unknown".into(), |[median, worst]| {
            format!("{}, worst {}", shown.text(median), shown.number(worst))
        })
    };
    let [inspected, lacking, missing] = figures.shares.map(|share| percent(share, 1));
    let lines = [
        ("Inspected", inspected),
        ("Not inspected", lacking),
        ("Not in the model", missing),
        ("Median limit", typical(units.width(), figures.limit_mm)),
        ("Median pixel", typical(fine(units), figures.pixel_mm)),
    ];
    for (index, (name, value)) in lines.iter().enumerate() {
        let baseline = strip.top + 26.0 + index as f32 * 11.0;
        pen.write([strip.left, baseline], 0.0, name, SMALL.coloured(MUTED));
        pen.write([strip.left + 70.0, baseline], 0.0, value, SMALL);
    }
    for (index, (map, name)) in maps.iter().zip(["Detection limit", "Pixel size"]).enumerate() {
        let (left, top) = (strip.left + FIGURES_WIDTH + GAP + index as f32 * (width + GAP), strip.top + 16.0);
        let area = Area { left, top, ..Area { left, top, width, height }.fitting(drawing.size()) };
        pen.write([left, strip.top + 12.0], 0.0, name, CAPTION);
        pen.page.picture(area, map);
        pen.page.frame(area, MUTED);
    }
}

fn single_photos(flow: &mut Flow, report: &Report) {
    let units = report.units;
    let mut photos =
        report.inspection.photos.iter().filter(|photo| photo.status == Status::Single).peekable();
    if photos.peek().is_none() {
        return;
    }
    flow.heading("Single photos");
    let rows = photos.map(|photo| {
        let limit = photo
            .detection_limit_mm
            .map(|mm| units.width().text(mm))
            .or(photo.detection_limit_px.map(|px| WIDTH_PX.text(px)));
        let covered = photo
            .scale
            .zip(photo.size_px)
            .map(|(scale, size)| dimensions(units, size.map(|side| side as f64 * scale.mm_per_px / 1e3)));
        let cells = [
            photo.file.clone(),
            covered.unwrap_or_default(),
            photo.scale.map_or("no scale".into(), |scale| fine(units).text(scale.mm_per_px)),
            photo
                .quality
                .and_then(|quality| quality.blur_px)
                .map(|px| WIDTH_PX.text(px.into()))
                .unwrap_or_default(),
            limit.clone().unwrap_or("unknown: not inspected".into()),
        ];
        Row::new(cells).tinted(limit.is_none().then_some(AMBER))
    });
    flow.table(&["Photo", ">Shows", ">Pixel size", ">Blur", ">Detection limit"], rows);
}
