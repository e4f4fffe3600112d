//! Where the cracks lie: the drawing of each face, and single photos with their cracks.

use std::collections::HashSet;

use hairline_survey::{Crack, Inspection, PhotoRecord, Status};

use super::Report;
use crate::overlay::{SCALE_BAR_ROOM, Traced, clipped, draw_cracks, scale_bar};
use crate::paper::{Area, Cell, Flow, Row};
use crate::wording::{class_legend, counted, dimensions, joined};

const MOST_PHOTOS: usize = 12;

/// Two photos share a page, unless they have many cracks.
fn photo_height(report: &Report, photo: &PhotoRecord) -> f32 {
    let is_here = |crack: &&&Crack| crack.sightings.iter().any(|seen| seen.photo == photo.file);
    if report.findings.iter().filter(is_here).count() > 8 { 560.0 } else { 270.0 }
}

/// The photos of cracks that are on no face, the worst first, and then other single ones.
pub fn chosen_photos<'a>(inspection: &'a Inspection, findings: &[&'a Crack]) -> Vec<&'a PhotoRecord> {
    let faceless = findings.iter().filter(|crack| crack.place.face.is_none());
    let cracked = faceless.filter_map(|crack| Some(&crack.sightings.first()?.photo));
    let singles =
        inspection.photos.iter().filter(|photo| photo.status == Status::Single).map(|photo| &photo.file);
    let mut taken = HashSet::new();
    let names = cracked.chain(singles).filter(|name| taken.insert(*name)).take(MOST_PHOTOS);
    names.filter_map(|name| inspection.photos.iter().find(|photo| &photo.file == name)).collect()
}

pub fn needs(report: &Report) -> f32 {
    let first = chosen_photos(report.inspection, &report.findings).first().copied();
    first.filter(|_| report.drawings.is_empty()).map_or(100.0, |photo| photo_height(report, photo) + 62.0)
}

pub fn write(flow: &mut Flow, report: &Report) {
    let anchor = |face: &str| format!("face {face}");
    if !report.drawings.is_empty() {
        flow.paragraph(
            "Each face is also in the folder “drawings”, as an image and as a DXF. The scales hold when the pages are \
             printed at full size. Each face is seen from outside, so its element's stations may run from right to left.",
        );
        let rows = report.drawings.iter().map(|drawing| {
            let name = &drawing.face.name;
            Row::new([
                Cell::from(name).strong().linked(&anchor(name)),
                dimensions(report.units, drawing.face.size_m).into(),
                drawing.cracks.to_string().into(),
                format!("1:{}", drawing.scale).into(),
                Cell::page_of(&anchor(name)),
            ])
        });
        flow.table(&["Face", ">Size", ">Cracks", ">Scale", ">Page"], rows);
    }
    for drawing in &report.drawings {
        flow.new_page();
        flow.anchor(&anchor(&drawing.face.name));
        flow.insert(drawing.page.clone(), &drawing.face.name);
    }
    photos(flow, report);
}

fn photos(flow: &mut Flow, report: &Report) {
    let chosen = chosen_photos(report.inspection, &report.findings);
    for photo in &chosen {
        let Some(crop) = report.crops.whole.get(&photo.file[..]) else { continue };
        let fitted = crop.area_in(Area::new(flow.left, 0.0, flow.width, photo_height(report, photo)));
        flow.need(fitted.height + 60.0);
        flow.bookmark(&photo.file);
        flow.heading(&photo.file);
        let area = Area { top: flow.take(fitted.height + 4.0).top, left: flow.left, ..fitted };
        let traced = |crack| {
            let finding = report.finding(crack);
            let here = finding.crack.sightings.iter().filter(|seen| seen.photo == photo.file);
            let branches = here.flat_map(|seen| &seen.branches);
            let lines = branches
                .flat_map(|branch| clipped(branch.points.iter().map(|&at| crop.on_page(area, at)), area));
            Some(Traced { finding, lines: lines.collect() }).filter(|traced| !traced.lines.is_empty())
        };
        let cracks: Vec<_> = report.findings.iter().copied().filter_map(traced).collect();
        let (at, width, mut pen) = ([flow.left, flow.y + 7.0], flow.width, flow.pen());
        pen.page.picture(area, &crop.picture);
        let unnamed = draw_cracks(&mut pen, &cracks, Area { height: area.height - SCALE_BAR_ROOM, ..area });
        let per_point =
            f64::from(crop.window.width / area.width) * photo.scale.map_or(1.0, |scale| scale.mm_per_px);
        scale_bar(&mut pen, area, per_point, photo.scale.map(|_| report.units));
        if photo.scale.is_some() && !cracks.is_empty() {
            flow.y = pen.legend(at, width, &class_legend(report.units)) + 4.0;
        }
        let notes = [
            Some(format!("{} in this photo.", counted(cracks.len(), "confirmed crack"))),
            (unnamed > 0).then(|| format!("No room for {}.", counted(unnamed, "id"))),
        ];
        flow.caption(&joined(notes, " "));
    }
    if chosen.len() == MOST_PHOTOS {
        flow.caption(&format!(
            "At most {MOST_PHOTOS} single photos are shown, the worst first. index.html shows them all."
        ));
    }
}
