//! The first page: which bridge it is, and what was found.

use hairline_survey::{Role, Status};

use super::{Report, Verdict, cards, coverage, findings};
use crate::crops::CROP_SHAPE;
use crate::paper::{Area, BODY, CAPTION, Cell, Colour, Flow, GROUND, MARGIN, MUTED, NAVY, RED, WHITE};
use crate::wording::{DRAFT, counted, joined, moment};

const PALE: Colour = [176, 198, 226];
const GREEN: Colour = [24, 134, 76];
const UNNAMED: &str = "This is the name of the photos' folder. A project file can name the bridge.";
const MOST_LISTED: usize = 14;

pub fn write(flow: &mut Flow, report: &Report) {
    flow.section_bookmark("Summary");
    band(flow, report);
    let Verdict { tint, headline, details } = Verdict::new(report.inspection);
    flow.panel(tint, 9.0, &[(&headline, BODY.sized(13.5).strong().coloured(tint.ink)), (&details, BODY)]);
    tiles(flow, figures(report));
    identity(flow, report);
    if !report.findings.is_empty() {
        flow.heading("Worst findings");
        let worst = &report.findings[..MOST_LISTED.min(report.findings.len())];
        let mut table = findings::short_table(flow, report, worst);
        let count = table.cut_to(flow.room() - 12.0);
        flow.place_table(&table);
        let more = report.findings.len().checked_sub(count).filter(|&more| more > 0);
        let inferred = report.findings.iter().take(count).any(|crack| report.finding(crack).is_inferred());
        let notes = [
            more.map(|more| format!("And {more} more, under “All cracks”.")),
            Some("Intervals are 95 %.".into()),
            inferred.then(|| findings::INFERRED.into()),
        ];
        flow.footnote(&joined(notes, " "));
    }
}

fn band(flow: &mut Flow, report: &Report) {
    let (project, width, paper) = (&report.inspection.project, flow.width, flow.paper[0]);
    let styles = [25.0, 18.0, 13.0].map(|size| BODY.sized(size).strong());
    let mut wrapped = |style| flow.typesetter.wrap(report.job.bridge(), style, width);
    let style = styles.into_iter().find(|&style| wrapped(style).len() <= 2).unwrap_or(styles[2]);
    let lines = wrapped(style);
    // The rest of so long a name stands below.
    let lines = &lines[..lines.len().min(4)];
    let height = 96.0 + lines.len() as f32 * 1.2 * style.size;
    let mut pen = flow.pen();
    pen.page.fill(Area::new(0.0, 0.0, paper, height), NAVY);
    pen.write([MARGIN, 48.0], 0.0, "CRACK INSPECTION REPORT", BODY.sized(10.0).strong().coloured(PALE));
    let (state, ground) =
        if report.inspection.review.signed_off { ("SIGNED", GREEN) } else { (DRAFT, RED.ink) };
    pen.badge([MARGIN + width, 48.0], state, 9.0, ground);
    for (index, line) in lines.iter().enumerate() {
        pen.page.text([MARGIN, 53.0 + (index + 1) as f32 * 1.2 * style.size], 0.0, line.clone(), WHITE);
    }
    let below = joined([&project.bridge_id, &project.location, &project.date].map(Option::as_ref), "  ·  ");
    let below = if project.bridge.is_none() && below.is_empty() { UNNAMED } else { &below };
    pen.write_within([MARGIN, height - 22.0], 0.0, below, BODY.sized(10.5).coloured(PALE), width);
    flow.y = height + 16.0;
}

/// A name, a figure and a note.
type Tile = (&'static str, String, String);

fn figures(report: &Report) -> [Tile; 4] {
    let (inspection, units) = (report.inspection, report.units);
    let totalled: Vec<_> = report.findings.iter().filter(|crack| inspection.is_in_totals(crack)).collect();
    let left_out = [
        (report.findings.len() - totalled.len(), "off the model"),
        (inspection.unconfirmed.len(), "unconfirmed"),
    ];
    let left_out = joined(left_out.map(|(count, what)| (count > 0).then(|| format!("{count} {what}"))), ", ");
    let left_out = if left_out.is_empty() { "none left out".into() } else { format!("and {left_out}") };
    let widest = match report.findings.iter().min_by(|a, b| cards::widest_first(a, b)) {
        Some(crack) => ("Widest", report.finding(crack).max_width(), crack.id.clone()),
        None => ("Widest", "none".into(), String::new()),
    };
    let lengths_m: Vec<f64> = totalled.iter().filter_map(|crack| Some(crack.length_mm? / 1e3)).collect();
    let (length, of) = match lengths_m.len() {
        0 if totalled.is_empty() => ("none".into(), String::new()),
        0 => ("unknown".into(), "there is no scale".into()),
        count => (units.distance().text(lengths_m.iter().sum()), format!("of {}", counted(count, "crack"))),
    };
    let seen = match (coverage::not_inspected(report), coverage::typical_limit(inspection)) {
        (Some((area_m2, share)), _) => ("Not inspected", units.surface().text(area_m2), share),
        (None, Some(limit)) => ("Finds cracks from", limit, "in the median photo".into()),
        (None, None) => ("Finds cracks from", "unknown".into(), "no surface counts as sound".into()),
    };
    [("Cracks", totalled.len().to_string(), left_out), widest, ("Total length", length, of), seen]
}

fn tiles(flow: &mut Flow, tiles: [Tile; 4]) {
    const GAP: f32 = 7.0;
    let strip = flow.take(52.0);
    let (width, mut pen) = ((strip.width - 3.0 * GAP) / 4.0, flow.pen());
    for (index, (name, value, note)) in tiles.iter().enumerate() {
        let tile = Area { left: strip.left + index as f32 * (width + GAP), width, ..strip };
        let (left, room) = (tile.left + 8.0, width - 14.0);
        pen.page.fill(tile, GROUND);
        pen.write([left, tile.top + 13.5], 0.0, name, CAPTION.sized(7.8));
        pen.write_shrunk([left, tile.top + 31.0], value, BODY.sized(14.0).strong().coloured(NAVY), room);
        pen.write_shrunk([left, tile.top + 44.0], note, CAPTION, room);
    }
    flow.y += 14.0;
}

fn identity(flow: &mut Flow, report: &Report) {
    const PICTURE: [f32; 2] = [222.0, 222.0 / CROP_SHAPE];
    let (inspection, project) = (report.inspection, &report.inspection.project);
    let (top, width, mut bottom) = (flow.y, flow.width, flow.y);
    let worst = report.cards.first().and_then(|&crack| Some((crack, report.crops.cards.get(&crack.id[..])?)));
    if let Some((crack, pictures)) = worst {
        let frame = Area::new(flow.left + width - PICTURE[0], top, PICTURE[0], PICTURE[1]);
        cards::overlaid(&mut flow.pen(), report.finding(crack), &pictures.crack, frame);
        let caption = joined([Some(&crack.id), Some(&report.finding(crack).whereabouts())], ", ");
        flow.pen().write_within([frame.left, frame.bottom() + 10.0], 0.0, &caption, CAPTION, frame.width);
        (flow.width, bottom) = (width - PICTURE[0] - 14.0, frame.bottom() + 12.0);
    }
    let given = |text: Option<&String>| {
        text.filter(|text| !text.is_empty()).map_or(Cell::from("not given").coloured(MUTED), Cell::from)
    };
    let person = |role: Role, named: Option<&String>| match inspection
        .review
        .signatures
        .iter()
        .rfind(|signature| signature.role == role)
    {
        Some(signature) => Cell::from(format!("{}, signed {}", signature.name, moment(&signature.when))),
        None => given(named),
    };
    let weather = joined(
        [project.weather.clone(), project.temperature_c.map(|celsius| report.units.temperature(celsius))],
        ", ",
    );
    let used = inspection.photos.iter().filter(|photo| photo.status != Status::Skipped).count();
    let standards = joined(inspection.standards.iter().map(|standard| Some(&standard.title)), "; ");
    let facts = vec![
        ("Bridge", given(project.bridge.as_ref())),
        ("Number", given(project.bridge_id.as_ref())),
        ("Location", given(project.location.as_ref())),
        ("Owner", given(project.owner.as_ref())),
        ("Inspection", given(project.inspection_type.as_ref())),
        ("Date", given(project.date.as_ref())),
        ("Weather", given(Some(&weather))),
        ("Inspector", person(Role::Inspector, project.inspector.as_ref())),
        ("Checker", person(Role::Checker, project.checker.as_ref())),
        ("Standard", given(Some(&standards))),
        ("Photos", format!("{used} used, {} skipped", inspection.photos.len() - used).into()),
    ];
    let grid = flow.facts(facts, 1, 58.0);
    flow.place(&grid);
    (flow.width, flow.y) = (width, if flow.page_count() == 1 { flow.y.max(bottom) } else { flow.y } + 6.0);
}
