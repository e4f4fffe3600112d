//! The sheet of one face.

use std::sync::Arc;

use hairline_report::{round_below, width_colour};
use hairline_survey::{Units, rounded};

use super::View;
use super::layout::{FOOT, Strip};
use super::ortho::NOT_INSPECTED;
use crate::Job;
use crate::overlay::{Traced, bar_length, clipped, draw_cracks};
use crate::paper::{ACCENT, Area, BODY, CAPTION, INK, MARGIN, NAVY, Pen, Picture, Point, RED, WHITE};
use crate::wording::{Finding, class_legend, counted, dimensions, joined};

pub const UNKNOWN_COVERAGE: &str = "Coverage is not known, so no part of this face counts as inspected.";
/// A crack may reach a little past its face, whose box is typed from drawings.
const OVERHANG: f32 = 9.0;
/// The orthophoto may end this much before its face does.
const HALF_PIXEL: f32 = 0.3;

pub fn draw(pen: &mut Pen, job: &Job, view: &View) {
    let (units, photo) = (job.inspection.project.units, &view.ortho.photo);
    let mut unnamed = 0;
    for strip in view.layout.place([photo.width, photo.height]) {
        let pixels = photo.crop(strip.first_column, 0, strip.columns, photo.height);
        pen.page.picture(strip.area, &Picture::Pixels(Arc::new(pixels)));
        axes(pen, view, &strip, units);
        zones(pen, job, view, &strip);
        let traced = |&(crack, ref lines): &(_, Vec<Vec<[f64; 2]>>)| {
            let on_strip = |line: &Vec<[f64; 2]>| {
                clipped(line.iter().map(|&point| on_sheet(view, &strip, point)), strip.area.grown(OVERHANG))
            };
            Traced { finding: Finding { crack, units }, lines: lines.iter().flat_map(on_strip).collect() }
        };
        let with_room_above =
            Area { top: strip.area.top - OVERHANG, height: strip.area.height + OVERHANG, ..strip.area };
        unnamed += draw_cracks(pen, &view.cracks.iter().map(traced).collect::<Vec<_>>(), with_room_above);
    }
    title(pen, job, view);
    key(pen, view, units, unnamed);
}

fn on_sheet(view: &View, strip: &Strip, [right_m, up_m]: [f64; 2]) -> Point {
    let (scale, start) =
        (view.layout.points_per_m(), strip.first_column as f32 / view.layout.pixels_per_point());
    [strip.area.left - start + right_m as f32 * scale, strip.area.bottom() - up_m as f32 * scale]
}

fn axes(pen: &mut Pen, view: &View, strip: &Strip, units: Units) {
    let (area, shown) = (strip.area, units.distance());
    let step = round_below(70.0 / f64::from(view.layout.points_per_m()) / shown.size);
    let mut lines = vec![area.outline()];
    for axis in [0, 1] {
        for tick in (0..)
            .map(|count| f64::from(count) * step)
            .take_while(|tick| tick * shown.size <= view.face.size_m[axis])
        {
            let ([x, y], name) =
                (on_sheet(view, strip, [tick * shown.size; 2]), rounded(tick, 6).to_string());
            if axis == 1 {
                lines.push(vec![[area.left - 3.0, y], [area.left, y]]);
                pen.write([area.left - 5.0, y + 2.5], 1.0, &name, CAPTION);
            } else if (area.left - HALF_PIXEL..=area.right() + HALF_PIXEL).contains(&x) {
                lines.push(vec![[x, area.bottom()], [x, area.bottom() + 3.0]]);
                pen.write([x, area.bottom() + 11.0], 0.5, &name, CAPTION);
            }
        }
    }
    pen.page.stroke(lines, INK, 0.5);
}

fn zones(pen: &mut Pen, job: &Job, view: &View, strip: &Strip) {
    for zone in job.inspection.zones.iter().filter(|zone| zone.face.as_ref() == Some(&view.face.name)) {
        let Some([left, bottom, right, top]) = zone.bounds_m.filter(|_| zone.cracks.len() > 1) else {
            continue;
        };
        let ([x, y], [end_x, end_y]) =
            (on_sheet(view, strip, [left, top]), on_sheet(view, strip, [right, bottom]));
        let area = Area::new(x, y, end_x - x, end_y - y).grown(3.0);
        pen.page.stroke(clipped(area.outline(), strip.area.grown(3.5)), ACCENT, 0.6);
        let label = pen.typesetter.line(&zone.name, CAPTION.sized(6.5).strong(), 40.0);
        let plate = Area::new(
            area.left.max(strip.area.left),
            area.top.max(strip.area.top - 3.0) - 9.0,
            label.width + 4.0,
            9.0,
        );
        if area.overlaps(strip.area) {
            pen.page.fill(plate, ACCENT);
            pen.page.text([plate.left + 2.0, plate.top + 6.9], 0.0, label, WHITE);
        }
    }
}

fn scale_name(view: &View, units: Units) -> String {
    match (units, view.layout.scale) {
        (Units::Inches, scale) if scale.is_multiple_of(12) => {
            format!("Scale 1:{scale} (1 in = {} ft)", scale / 12)
        }
        (_, scale) => format!("Scale 1:{scale}"),
    }
}

fn title(pen: &mut Pen, job: &Job, view: &View) {
    let (face, units, right) = (view.face, job.inspection.project.units, view.layout.paper[0] - MARGIN);
    let scale_width = pen.write([right, 64.0], 1.0, &scale_name(view, units), BODY.sized(11.0).strong());
    let paper = if units == Units::Inches { "on Letter paper" } else { "on A4 paper" };
    pen.write([right, 76.0], 1.0, paper, CAPTION);
    let room = right - MARGIN - scale_width - 15.0;
    pen.write_within([MARGIN, 64.0], 0.0, &face.name, BODY.sized(14.0).strong().coloured(NAVY), room);
    let distance = units.distance();
    let facts = [
        face.element.clone(),
        Some(dimensions(units, face.size_m)),
        Some(counted(view.cracks.len(), "crack")),
        Some(format!("seen from outside; axes in {} from the lower left corner", distance.unit)),
    ];
    pen.write_within([MARGIN, 76.0], 0.0, &joined(facts, "  ·  "), CAPTION, room);
}

fn key(pen: &mut Pen, view: &View, units: Units, unnamed: usize) {
    let ([width, height], mm_per_point) = (view.layout.paper, 1e3 / f64::from(view.layout.points_per_m()));
    let (top, right) = (height - FOOT + 12.0, width - MARGIN);
    let (length_mm, name) = bar_length(100.0 * mm_per_point, Some(units));
    let bar = (length_mm / mm_per_point) as f32;
    for part in [0.0, 2.0] {
        pen.page.fill(Area::new(right - bar + part * bar / 4.0, top + 4.0, bar / 4.0, 4.0), INK);
    }
    pen.page.frame(Area::new(right - bar, top + 4.0, bar, 4.0), INK);
    pen.write([right - bar, top + 18.0], 0.5, "0", CAPTION.coloured(INK));
    pen.write([right, top + 18.0], 1.0, &name, CAPTION.coloured(INK));

    let mut entries = class_legend(units);
    entries.push((width_colour(None), "width not measured".into()));
    entries.push((NOT_INSPECTED, "hatched: not inspected".into()));
    pen.write([MARGIN, top], 0.0, "Cracks by maximum width", CAPTION.strong().coloured(INK));
    let end = pen.legend([MARGIN, top + 12.0], right - MARGIN - 112.0, &entries);
    let notes = [
        Some(
            "Red ids are serious cracks, and blue boxes are zones. Hatching on white is unseen, or open air."
                .into(),
        ),
        (unnamed > 0).then(|| format!("No room for {}: see the DXF.", counted(unnamed, "id"))),
    ];
    pen.write([MARGIN, end + 12.0], 0.0, &joined(notes, " "), CAPTION);
    if !view.has_coverage {
        pen.write([MARGIN + 115.0, top], 0.0, UNKNOWN_COVERAGE, CAPTION.coloured(RED.ink));
    }
}
