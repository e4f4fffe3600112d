//! A card for each serious crack: its photo, its place, its figures and its grade.

use std::cmp::Ordering;
use std::collections::HashMap;

use hairline_survey::{Crack, Note, Sighting, rounded};
use nalgebra::Point3;

use super::Report;
use crate::crops::{CROP_SHAPE, CardPictures, Crop, DETAIL_SHAPE, FINE_CARDS, shown_sighting};
use crate::drawing::Drawing;
use crate::overlay::{clipped, edged, ring, scale_bar};
use crate::paper::{AMBER, Area, BODY, CAPTION, Cell, Flow, GROUND, MUTED, NAVY, Pen, RED, WHITE};
use crate::wording::{Finding, joined, note_author, some};

/// Further serious cracks are in the tables only.
pub const MOST_CARDS: usize = 2500;
const LEAST_CARDS: usize = 4;
pub const APART: &str = "measured in one photo off the model, and left out of the totals";
const HEAD: f32 = 20.0;
const GAP: f32 = 5.0;
const NAME_WIDTH: f32 = 72.0;

pub fn widest_first(a: &Crack, b: &Crack) -> Ordering {
    let width =
        |crack: &Crack| (crack.max_width_mm, crack.sightings.first().and_then(|seen| seen.max_width_px));
    width(b).partial_cmp(&width(a)).unwrap_or(Ordering::Equal)
}

/// The serious cracks and, if they are few, the widest of the rest.
pub fn chosen<'a>(findings: &[&'a Crack]) -> Vec<&'a Crack> {
    let (mut cards, mut rest): (Vec<&Crack>, Vec<_>) =
        findings.iter().copied().partition(|crack| crack.is_serious());
    rest.sort_by(|a, b| widest_first(a, b));
    rest.truncate(LEAST_CARDS.saturating_sub(cards.len()));
    cards.truncate(MOST_CARDS);
    cards.extend(rest);
    cards
}

pub fn write(flow: &mut Flow, report: &Report) {
    let serious = report.findings.iter().filter(|crack| crack.is_serious()).count();
    if serious > MOST_CARDS {
        flow.notice(
            RED,
            &format!(
                "Only the worst {MOST_CARDS} of the {serious} serious cracks have cards. See “All cracks”."
            ),
        );
    }
    let which = match (serious, report.cards.len().saturating_sub(serious)) {
        _ if report.cards.len() == report.findings.len() => "Every crack has a card.".into(),
        (0, widest) => format!("The {widest} widest cracks have cards."),
        (_, 0) => "The serious cracks, the worst first.".into(),
        (_, _) => "The serious cracks, the worst first, and then the widest of the rest.".into(),
    };
    let smaller = (report.cards.len() > FINE_CARDS)
        .then(|| format!("After the first {FINE_CARDS}, pictures are coarser, to keep this file small."));
    let reading =
        "A ring marks the widest place in that photo, and the scale bars hold across the crack there.";
    flow.caption(&joined([Some(which), Some(reading.into()), smaller], " "));
    let faces: HashMap<_, _> = report.drawings.iter().map(|drawing| (&drawing.face.name, drawing)).collect();
    for crack in &report.cards {
        card(flow, report, crack, crack.place.face.as_ref().and_then(|name| faces.get(name).copied()));
    }
}

fn card(flow: &mut Flow, report: &Report, crack: &Crack, face: Option<&Drawing>) {
    let finding = report.finding(crack);
    let (figures, remarks) =
        (flow.facts(figures(finding), 2, NAME_WIDTH), flow.facts(remarks(report, finding), 1, NAME_WIDTH));
    let (width, pictures) = (0.365 * flow.width, report.crops.cards.get(&crack.id[..]));
    let height = if pictures.is_some() { width / CROP_SHAPE + 12.0 } else { 20.0 };
    flow.need((HEAD + GAP + height + figures.height() + remarks.height()).min(500.0));
    flow.anchor(&crack.id);
    flow.bookmark(&joined([Some(&crack.id), Some(&finding.max_width()), Some(&finding.standing())], ", "));

    let (head, ground) = (flow.take(HEAD), if crack.is_serious() { RED.ink } else { NAVY });
    let (baseline, white, mut pen) = (head.top + 13.8, BODY.coloured(WHITE), flow.pen());
    pen.page.fill(head, ground);
    let start = 16.0
        + pen.write_within([head.left + 6.0, baseline], 0.0, &crack.id, white.sized(11.0).strong(), 90.0);
    let standing = joined([Some(finding.max_width()), Some(finding.standing())], "  ·  ");
    let end = 16.0
        + pen.write_within([head.right() - 6.0, baseline], 1.0, &standing, white.strong(), 0.55 * head.width);
    pen.write_shrunk([head.left + start, baseline], &finding.whereabouts(), white, head.width - start - end);
    flow.y += GAP;

    let (strip, mut pen) = (flow.take(height), flow.pen());
    if let Some(pictures) = pictures {
        show(
            &mut pen,
            finding,
            pictures,
            face,
            Area { width, height: height - 12.0, ..strip },
            strip.right(),
        );
    } else {
        pen.write(
            [strip.left + 4.0, strip.top + 10.0],
            0.0,
            "Its photo could not be read.",
            BODY.coloured(AMBER.ink),
        );
    }
    flow.place(&figures);
    flow.place(&remarks);
    flow.y += 11.0;
}

fn plain(pen: &mut Pen, finding: Finding, crop: &Crop, frame: Area) {
    with_scale_bar(pen, finding, crop, frame, |_, _| {});
}

/// `overlay` is told where the crop lies, and draws between it and the bar.
fn with_scale_bar(
    pen: &mut Pen,
    finding: Finding,
    crop: &Crop,
    frame: Area,
    overlay: impl FnOnce(&mut Pen, Area),
) {
    let area = crop.area_in(frame);
    pen.page.fill(frame, GROUND);
    pen.page.picture(area, &crop.picture);
    overlay(pen, area);
    let mm_per_px =
        shown_sighting(finding.crack).and_then(|seen| seen.mm_per_px).filter(|_| finding.has_scale());
    let per_point = f64::from(crop.window.width / area.width) * mm_per_px.unwrap_or(1.0);
    scale_bar(pen, frame, per_point, mm_per_px.map(|_| finding.units));
}

/// A crop with the crack drawn on it.
pub fn overlaid(pen: &mut Pen, finding: Finding, crop: &Crop, frame: Area) {
    with_scale_bar(pen, finding, crop, frame, |pen, area| {
        let Some(Sighting { branches, widest_at_px, .. }) = shown_sighting(finding.crack) else { return };
        let lines = branches
            .iter()
            .flat_map(|branch| clipped(branch.points.iter().map(|&point| crop.on_page(area, point)), area));
        edged(pen.page, lines.collect(), finding.colour(), 1.0);
        if let Some(at) = widest_at_px {
            ring(pen.page, crop.on_page(area, at.map(|at| at as f32)), 6.0, WHITE);
        }
    });
}

/// `first` is the frame of the first picture, and the others follow up to `right`.
fn show(
    pen: &mut Pen,
    finding: Finding,
    pictures: &CardPictures,
    face: Option<&Drawing>,
    first: Area,
    right: f32,
) {
    let caption = |pen: &mut Pen, frame: Area, text: &str| {
        pen.write_shrunk([frame.left, frame.bottom() + 8.0], text, CAPTION.sized(6.6), frame.width);
    };
    let size = |crop: &Crop| {
        if crop.reduction == 1 { "full size".into() } else { format!("reduced 1:{}", crop.reduction) }
    };
    let second = Area { left: first.right() + GAP, ..first };
    plain(pen, finding, &pictures.crack, first);
    caption(pen, first, &format!("Photo, unaltered, {}", size(&pictures.crack)));
    overlaid(pen, finding, &pictures.crack, second);
    let seen_mm = shown_sighting(finding.crack).and_then(|seen| Some(seen.length_px * seen.mm_per_px?));
    let is_part = seen_mm.zip(finding.crack.length_mm).is_some_and(|(seen, whole)| seen < 0.75 * whole);
    caption(pen, second, if is_part { "As traced; it may go on outside this photo" } else { "As traced" });

    let width = right - second.right() - GAP;
    let mut third = Area { left: right - width, width, ..first };
    if let Some(detail) = &pictures.detail {
        let frame = Area { height: width / DETAIL_SHAPE, ..third };
        plain(pen, finding, detail, frame);
        caption(pen, frame, &format!("Widest place, {}", size(detail)));
        third = Area { top: frame.bottom() + 13.0, height: first.height - frame.height - 13.0, ..third };
    }
    if let Some(drawing) = face {
        locate_on_face(pen, finding.crack, drawing, third);
        caption(pen, third, "On its face");
    } else if let Some(photo) = &pictures.photo {
        let (area, window) = (photo.area_in(third), pictures.crack.window);
        let corners = window.outline().into_iter().map(|corner| photo.on_page(area, corner));
        pen.page.fill(third, GROUND);
        pen.page.picture(area, &photo.picture);
        pen.page.stroke(clipped(corners, area.grown(1.0)), RED.ink, 0.9);
        caption(pen, third, "In the whole photo");
    }
}

fn locate_on_face(pen: &mut Pen, crack: &Crack, drawing: &Drawing, frame: Area) {
    let area = frame.fitting(drawing.size());
    let on_page = |point: &[f64; 3]| {
        let local = drawing.face.local(&Point3::from(*point)).cast::<f32>() * area.width / drawing.size()[0];
        [area.left + local.x, area.bottom() - local.y]
    };
    pen.page.fill(frame, GROUND);
    pen.page.picture(area, &drawing.thumbnail);
    pen.page.frame(area, MUTED);
    let lines = crack.branches.iter().flat_map(|branch| clipped(branch.points.iter().map(on_page), area));
    pen.page.stroke(lines.collect(), RED.ink, 1.0);
    if let Some(at) =
        crack.widest_at.or(crack.centroid).map(|at| on_page(&at)).filter(|&at| frame.contains(at))
    {
        ring(pen.page, at, 3.5, WHITE);
    }
}

fn figures(finding: Finding) -> Vec<(&'static str, Cell)> {
    let (crack, place, units) = (finding.crack, &finding.crack.place, finding.units);
    let distance = |name: &str, metres: Option<f64>| {
        metres.map(|metres| format!("{name} {}", units.distance().text(metres)))
    };
    let seen = shown_sighting(crack);
    let position =
        match joined([distance("station", place.station_m), distance("height", place.height_m)], ", ") {
            none if none.is_empty() => {
                seen.map(|seen| format!("pixel {:.0}, {:.0}", seen.centroid_px[0], seen.centroid_px[1]))
            }
            position => Some(position),
        };
    let in_photo = || seen.map(|seen| format!("{:.0}° from the photo's horizontal", seen.direction_deg));
    let alone = || finding.has_scale().then(|| "no crack found beside it".into());
    let named = |kind: &str, name: &Option<String>| name.as_ref().map(|name| format!("{kind} {name}"));
    let member = [named("span", &place.span), place.element.clone(), named("zone", &place.zone)];
    // Adding zero makes a negative zero an ordinary one.
    let coordinates =
        crack.centroid.filter(|_| finding.has_scale()).map(|at| at.map(|metres| rounded(metres, 2) + 0.0));
    let others = some(crack.sightings.len().saturating_sub(1), "other view", "other views");
    let figures = [
        ("Mean width", Some(finding.mean_width())),
        ("Length", Some(finding.length())),
        ("Area", Some(finding.area())),
        ("Direction", place.direction.map(|direction| direction.name().into()).or_else(in_photo)),
        ("Spacing", place.spacing_mm.map(|mm| units.length().text(mm)).or_else(alone)),
        ("Part of", Some(joined(member, ", "))),
        ("Position", position),
        ("Photo", Some(joined([seen.map(|seen| seen.photo.clone()), others], " and "))),
        ("Coordinates", coordinates.map(|[x, y, z]| format!("{x:.2}, {y:.2}, {z:.2} m from the origin"))),
    ];
    let others = figures.into_iter().map(|(name, text)| (name, Cell::optional(text)));
    [("Maximum width", Cell::from(finding.max_width()).strong())].into_iter().chain(others).collect()
}

fn remarks(report: &Report, finding: Finding) -> Vec<(&'static str, Cell)> {
    let (crack, review, grade) = (finding.crack, &finding.crack.review, finding.crack.grade.as_ref());
    let graded =
        grade.map(|grade| format!("{}: {}\nRule: {}", grade.label, grade.deciding_value, grade.rule));
    let doubt = grade.filter(|grade| grade.doubtful).map(|grade| {
        format!("the uncertainty spans a threshold: it may be {} to {}", grade.range[0], grade.range[1])
    });
    let measured = review.measured_width_mm.filter(|&mm| Some(mm) != crack.max_width_mm);
    let measured = measured.map(|mm| format!("first measured as {}", finding.units.width().text(mm)));
    let cautions = [
        finding
            .is_inferred()
            .then_some("* below resolution: under 2 px, so the width is inferred from its darkness"),
        (!report.inspection.is_in_totals(crack)).then_some(APART),
    ];
    let remarks = [
        ("Urgent", Cell::optional(crack.urgent.as_ref()).strong().coloured(RED.ink)),
        (
            "Grade",
            Cell::optional(graded.or(crack.ungraded.as_ref().map(|why| format!("none, because {why}")))),
        ),
        ("Doubtful", Cell::optional(doubt).coloured(AMBER.ink)),
        ("Review", joined([Some(review.summary()), measured], "; ").into()),
        (
            "Remarks",
            joined(cautions.into_iter().chain(crack.notes.iter().map(|note| Some(&note[..]))), "; ").into(),
        ),
    ];
    let note = |note: &Note| {
        ("Note", joined([Some(&note.text), Some(&format!("({})", note_author(note)))], " ").into())
    };
    remarks.into_iter().chain(review.notes.iter().map(note)).collect()
}

#[cfg(test)]
mod tests {
    use hairline_photo::Rgb;
    use hairline_survey::{SightingBranch, Units};

    use super::*;
    use crate::paper::{Page, Picture, Typesetter, rasterise};

    #[test]
    fn the_overlay_leaves_the_scale_bar_readable() {
        let branch = SightingBranch { points: vec![[0.0, 92.0], [100.0, 92.0]], ..Default::default() };
        let sightings = vec![Sighting { branches: vec![branch], ..Default::default() }];
        let (crack, frame) = (Crack { sightings, ..Default::default() }, Area::new(0.0, 0.0, 100.0, 100.0));
        let picture = Picture::Pixels(Rgb::filled(100, 100, [128; 3]).into());
        let (crop, mut typesetter) = (Crop { picture, window: frame, reduction: 1 }, Typesetter::new());
        let [without, with] = [plain, overlaid].map(|draw| {
            let (mut page, finding) =
                (Page::new([100.0; 2]), Finding { crack: &crack, units: Units::Millimetres });
            draw(&mut Pen { page: &mut page, typesetter: &mut typesetter }, finding, &crop, frame);
            rasterise(&page, 1.0)
        });
        let is_same = |left: usize| without.crop(left, 87, 40, 9).pixels == with.crop(left, 87, 40, 9).pixels;
        assert_eq!([is_same(4), is_same(60)], [true, false]);
    }
}
