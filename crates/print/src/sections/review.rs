//! What the engineer has noted, changed and signed.

use hairline_survey::{EditRecord, EditStatus, Role};

use super::Report;
use crate::paper::{
    AMBER, Area, BLUE, BODY, CAPTION, Cell, Flow, GROUND, MUTED, NAVY, RED, RULE, Row, SMALL, Tint,
};
use crate::wording::{joined, moment, note_author, some};

const RULED_LINES: usize = 6;

pub fn write(flow: &mut Flow, report: &Report) {
    let (inspection, review) = (report.inspection, &report.inspection.review);
    let on_cracks = inspection
        .all_cracks()
        .flat_map(|crack| crack.review.notes.iter().map(|note| (Some(&crack.id), note)));
    let notes: Vec<_> = review.notes.iter().map(|note| (None, note)).chain(on_cracks).collect();
    if !notes.is_empty() || inspection.project.notes.is_some() {
        flow.heading("The engineer's notes");
    }
    inspection.project.notes.iter().for_each(|notes| flow.paragraph(notes));
    for (crack, note) in notes {
        flow.need(4.0 * BODY.leading());
        flow.lines(&joined([crack, Some(&note_author(note))], "  ·  "), CAPTION, 0.0, None);
        flow.paragraph(&note.text);
    }
    flow.need(RULED_LINES as f32 * 20.0 + 30.0);
    flow.heading("Notes on site: spalls, rust, leaks, gauge readings");
    for _ in 0..RULED_LINES {
        let strip = flow.take(19.0);
        flow.page().rule(strip.left, strip.bottom(), strip.width, RULE);
    }
    flow.y += 10.0;

    flow.heading("Edits");
    if review.edits.is_empty() {
        return flow.paragraph("Nothing has been edited: the results are the program's own.");
    }
    if let Some(misfits) =
        some(review.misfits(), "edit, in red, no longer fits", "edits, in red, no longer fit")
    {
        flow.notice(RED, &format!("{misfits} the cracks of this run. The results leave such edits out."));
    }
    let grid =
        flow.plain_rows(&[30.0, flow.width - 195.0, 95.0, 70.0], review.edits.iter().map(edit_row).collect());
    flow.place(&grid);
    flow.y += 8.0;
}

fn edit_row(edit: &EditRecord) -> Row {
    let unnamed: Vec<_> =
        edit.cracks.iter().filter(|id| !edit.what.contains(*id)).map(String::as_str).collect();
    let details = [
        ("Cracks", Some(unnamed.join(", ")).filter(|ids| !ids.is_empty())),
        ("Why", edit.why.clone()),
        ("First value", edit.first_value.clone()),
        ("Not applied", edit.problem.clone()),
    ];
    let details = details.into_iter().map(|(name, text)| Some(format!("{name}: {}", text?)));
    let row = Row::new([
        Cell::from(edit.number.to_string()).strong(),
        joined([Some(edit.what.clone())].into_iter().chain(details), "\n").into(),
        format!("{}\n{}", edit.who, moment(&edit.when)).into(),
        Cell::from(edit.status.name()).strong(),
    ]);
    row.tinted(match edit.status {
        EditStatus::Applied => None,
        EditStatus::Undone => Some(Tint { ink: MUTED, ground: GROUND }),
        EditStatus::Pending => Some(AMBER),
        EditStatus::NoLongerFits => Some(RED),
    })
}

pub fn write_signatures(flow: &mut Flow, report: &Report) {
    const GAP: f32 = 16.0;
    let (project, review) = (&report.inspection.project, &report.inspection.review);
    if review.signed_off {
        flow.notice(BLUE, "Signed off. The signatures hold for exactly these results.");
    } else {
        flow.notice(RED, "This is a draft until the inspector, and the checker if one is named, sign it off in “hairline review”.");
    }
    flow.y += 4.0;
    let strip = flow.take(135.0);
    let (width, mut pen) = ((strip.width - GAP) / 2.0, flow.pen());
    let signers = [
        (Role::Inspector, "Inspected by", &project.inspector),
        (Role::Checker, "Checked by", &project.checker),
    ];
    for (index, (role, title, named)) in signers.into_iter().enumerate() {
        let block = Area { left: strip.left + index as f32 * (width + GAP), width, ..strip };
        let signature = review.signatures.iter().rfind(|signature| signature.role == role);
        let (left, start, room) = (block.left + 10.0, block.left + 60.0, width - 70.0);
        pen.page.frame(block, MUTED);
        pen.write([left, block.top + 18.0], 0.0, title, BODY.strong().coloured(NAVY));
        let state = signature
            .map_or("not signed".into(), |signature| format!("signed off {}", moment(&signature.when)));
        pen.write_within([block.right() - 10.0, block.top + 18.0], 1.0, &state, CAPTION, width - 90.0);
        for (name, y) in [("Name", 48.0), ("Signature", 92.0), ("Date", 120.0)] {
            pen.write([left, block.top + y], 0.0, name, SMALL.coloured(MUTED));
            pen.page.rule(start, block.top + y + 3.0, room, MUTED);
        }
        let name = signature.map(|signature| &signature.name).or(named.as_ref()).map_or("", String::as_str);
        pen.write_shrunk([start, block.top + 48.0], name, BODY, room);
    }
    flow.y += 10.0;
}
