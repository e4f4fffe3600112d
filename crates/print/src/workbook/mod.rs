//! `cracks.xlsx`. Figures are numbers in the project's units, and text is never a formula.

mod sheet;

use hairline_survey::units::Shown;
use hairline_survey::{
    Crack, ElementRecord, Inspection, Note, PhotoRecord, RepairLengths, Status, width_class,
};
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook, XlsxError};

use self::sheet::{Field, Sheet, figure, flag, number, text};
use crate::Job;
use crate::sections::Verdict;
use crate::wording::{DRAFT, WIDTH_PX, class_name, fine, scale_source};

const SHARE: Shown = Shown { unit: "%", size: 0.01, decimals: 1 };
const METRES: Shown = Shown { unit: "m", size: 1.0, decimals: 3 };

pub fn workbook(job: &Job) -> Result<Vec<u8>, XlsxError> {
    let (inspection, review, units) = (job.inspection, &job.inspection.review, job.inspection.project.units);
    let cracks =
        inspection.findings().into_iter().map(|crack| (crack_fields(inspection, crack), crack.is_serious()));
    let unconfirmed = inspection.unconfirmed.iter().map(|crack| {
        let mut fields = crack_fields(inspection, crack);
        fields.insert(1, text("Why it is left out", crack.reason.as_ref()));
        (fields, false)
    });
    let zones = inspection.zones.iter().map(|zone| {
        vec![
            text("Zone", Some(&zone.name)),
            text("Element", zone.element.as_ref()),
            text("Face", zone.face.as_ref()),
            text("Photo", zone.photo.as_ref()),
            number("Cracks", Some(zone.cracks.len() as f64), 0),
            figure("Maximum width", units.width(), zone.max_width_mm),
            figure("Length", units.length(), zone.length_mm),
            text("Worst grade", zone.worst_grade.as_ref()),
            text("Ids", Some(zone.cracks.join(", "))),
        ]
    });
    let edits = review.edits.iter().map(|edit| {
        let fields = vec![
            number("Edit", Some(edit.number.into()), 0),
            text("Status", Some(edit.status.name())),
            text("Action", Some(&edit.action)),
            text("Cracks", Some(edit.cracks.join(", "))),
            text("What", Some(&edit.what)),
            text("Who", Some(&edit.who)),
            text("When", Some(&edit.when)),
            text("Why", edit.why.as_ref()),
            text("First value", edit.first_value.as_ref()),
            text("Problem", edit.problem.as_ref()),
        ];
        (fields, edit.status == hairline_survey::EditStatus::NoLongerFits)
    });
    let on_cracks = inspection
        .all_cracks()
        .flat_map(|crack| crack.review.notes.iter().map(|note| note_fields(Some(crack), note)));
    let notes = review.notes.iter().map(|note| note_fields(None, note)).chain(on_cracks);
    let readings = review.gauge.iter().flat_map(|check| &check.readings).map(|reading| {
        vec![
            text("Crack", Some(&reading.crack)),
            figure("Gauge", units.width(), Some(reading.gauge_mm)),
            figure("From the photos", units.width(), reading.measured_mm),
            figure("Error", SHARE, reading.relative_error),
            text("Camera", reading.camera.as_ref()),
        ]
    });
    let photos = inspection.photos.iter().map(|photo| photo_fields(inspection, photo));
    let black = |fields| (fields, false);
    let sheets = [
        Sheet::new("Cracks", cracks, Some(crack_fields(inspection, &Crack::default()))),
        Sheet::new("Quantities", quantities(inspection).into_iter().map(black), None),
        Sheet::new("Zones", zones.map(black), None),
        Sheet::new("Unconfirmed", unconfirmed, None),
        Sheet::new("Edits", edits, None),
        Sheet::new("Notes", notes.map(black), None),
        Sheet::new("Gauge", readings.map(black), None),
        Sheet::new("Photos", photos.map(black), None),
        Sheet::new("Inspection", identity(job).map(black), None),
    ];
    let mut workbook = Workbook::new();
    // The clock would make every run's bytes differ.
    workbook
        .set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    sheets.into_iter().flatten().try_for_each(|sheet| sheet.add_to(&mut workbook))?;
    workbook.save_to_buffer()
}

fn crack_fields(inspection: &Inspection, crack: &Crack) -> Vec<Field> {
    let (units, place, grade, seen) =
        (inspection.project.units, &crack.place, crack.grade.as_ref(), crack.sightings.first());
    let centroid = |name, axis: usize| {
        figure(name, METRES, crack.centroid.filter(|_| crack.length_mm.is_some()).map(|at| at[axis]))
    };
    let notes: Vec<_> = crack.review.notes.iter().map(|note| &note.text[..]).collect();
    vec![
        text("Id", Some(&crack.id)),
        text("Span", place.span.as_ref()),
        text("Element", place.element.as_ref()),
        text("Face", place.face.as_ref()),
        text("Zone", place.zone.as_ref()),
        figure("Station", units.distance(), place.station_m),
        figure("Height", units.distance(), place.height_m),
        text("Direction", place.direction.map(|direction| direction.name())),
        figure("Maximum width", units.width(), crack.max_width_mm),
        figure("Width uncertainty", units.width(), crack.width_uncertainty_mm),
        flag("Below resolution", crack.width_inferred),
        text("Width class", crack.max_width_mm.map(|mm| class_name(width_class(mm), units))),
        figure("Mean width", units.width(), crack.mean_width_mm),
        figure("Length", units.length(), crack.length_mm),
        figure("Length uncertainty", units.length(), crack.length_uncertainty_mm),
        figure("Longest path", units.length(), crack.longest_path_mm),
        figure("Area", units.crack_area(), crack.area_mm2),
        figure("Spacing", units.length(), place.spacing_mm),
        text("Grade", grade.map(|grade| &grade.label)),
        text("Doubtful", grade.filter(|grade| grade.doubtful).map(|grade| grade.range.join(" to "))),
        text("Urgent", crack.urgent.as_ref()),
        text("Deciding value", grade.map(|grade| &grade.deciding_value)),
        text("Rule", grade.map(|grade| &grade.rule)),
        text("Why it has no grade", crack.ungraded.as_ref()),
        text("Review", Some(crack.review.summary())),
        figure("First measured width", units.width(), crack.review.measured_width_mm),
        text("Engineer's notes", Some(notes.join("; "))),
        text("Remarks", Some(crack.notes.join("; "))),
        flag("In the totals", crack.reason.is_none() && inspection.is_in_totals(crack)),
        number("Model", crack.model.map(|id| id as f64), 0),
        centroid("x", 0),
        centroid("y", 1),
        centroid("z", 2),
        text("Photo", seen.map(|seen| &seen.photo)),
        figure("Maximum width", WIDTH_PX, seen.and_then(|seen| seen.max_width_px)),
        figure("Length", WIDTH_PX, seen.map(|seen| seen.length_px)),
    ]
}

/// One amount a row, for pivot tables.
fn quantities(inspection: &Inspection) -> Vec<Vec<Field>> {
    let (units, mut rows) = (inspection.project.units, Vec::new());
    let row =
        |element: Option<&ElementRecord>, measure: &str, class: &str, amount: f64, unit: &str, total: f64| {
            vec![
                text("Element", Some(element.map_or("All cracks", |element| &element.name))),
                text("Span", element.and_then(|element| element.span.as_ref())),
                text("Kind", element.map(|element| &element.kind)),
                text("Number", element.and_then(|element| element.number.as_ref())),
                text("Material", element.and_then(|element| element.material.as_ref())),
                text("Measure", Some(measure)),
                text("Class", Some(class)),
                number("Quantity", Some(amount), 2),
                text("Unit", Some(unit)),
                number("Out of", Some(total), 2),
            ]
        };
    for (element, quantities) in
        inspection.elements.iter().filter_map(|element| Some((element, element.quantities.as_ref()?)))
    {
        let states = quantities.states.iter().map(|(label, amount)| (&label[..], *amount));
        for (label, amount) in states.chain([("not inspected", quantities.not_inspected)]) {
            rows.push(row(
                Some(element),
                "condition state",
                label,
                amount,
                &quantities.unit,
                quantities.total,
            ));
        }
    }
    let repairs = inspection.elements.iter().map(|element| (Some(element), &element.repair));
    for (element, RepairLengths { by_width_class_m, unmeasured_m }) in
        repairs.chain([(None, &inspection.repair)])
    {
        let (shown, total) = (units.distance(), by_width_class_m.iter().sum::<f64>() + unmeasured_m);
        let classes =
            by_width_class_m.iter().enumerate().map(|(class, metres)| (class_name(class, units), metres));
        for (class, metres) in classes.chain([("width not measured".into(), unmeasured_m)]) {
            rows.push(row(
                element,
                "repair length",
                &class,
                metres / shown.size,
                shown.unit,
                total / shown.size,
            ));
        }
    }
    rows
}

fn note_fields(crack: Option<&Crack>, note: &Note) -> Vec<Field> {
    vec![
        text("Crack", crack.map(|crack| &crack.id)),
        text("Note", Some(&note.text)),
        text("Who", Some(&note.who)),
        text("When", Some(&note.when)),
        text("Photo", note.photo.as_ref()),
    ]
}

fn photo_fields(inspection: &Inspection, photo: &PhotoRecord) -> Vec<Field> {
    let units = inspection.project.units;
    let status = match photo.status {
        Status::Placed => "placed",
        Status::Single => "single",
        Status::Skipped => "skipped",
    };
    let warnings: Vec<_> = photo
        .reason
        .iter()
        .chain(photo.warnings.iter().map(|warning| &warning.message))
        .map(String::as_str)
        .collect();
    vec![
        text("File", Some(&photo.file)),
        text("Status", Some(status)),
        number("Model", photo.model.map(|id| id as f64), 0),
        text("Taken", photo.taken.as_ref()),
        text("Camera", photo.camera.as_ref()),
        text("Scale from", photo.scale.map(|scale| scale_source(scale.source))),
        figure("Pixel size", fine(units), photo.scale.map(|scale| scale.mm_per_px)),
        figure("Detection limit", units.width(), photo.detection_limit_mm),
        figure("Blur", WIDTH_PX, photo.quality.and_then(|quality| quality.blur_px).map(f64::from)),
        text("Warnings", Some(warnings.join("; "))),
        text("BLAKE3", photo.blake3.as_ref()),
    ]
}

fn identity(job: &Job) -> impl Iterator<Item = Vec<Field>> {
    let (inspection, project) = (job.inspection, &job.inspection.project);
    let Verdict { headline, details, .. } = Verdict::new(inspection);
    let standards: Vec<_> = inspection
        .standards
        .iter()
        .map(|standard| format!("{} ({})", standard.title, standard.edition))
        .collect();
    let facts = [
        text("Bridge", Some(job.bridge())),
        text("Number", project.bridge_id.as_ref()),
        text("Location", project.location.as_ref()),
        text("Owner", project.owner.as_ref()),
        text("Inspection", project.inspection_type.as_ref()),
        text("Date", project.date.as_ref()),
        text("Weather", project.weather.as_ref()),
        text("Temperature", project.temperature_c.map(|celsius| project.units.temperature(celsius))),
        text("Inspector", project.inspector.as_ref()),
        text("Checker", project.checker.as_ref()),
        text("Notes", project.notes.as_ref()),
        text("Standard", Some(standards.join("; "))),
        text("Status", Some(if inspection.review.signed_off { "signed off" } else { DRAFT })),
        text("Verdict", Some(format!("{headline}. {details}"))),
        text("Uncertainties", Some("95 %, either way")),
        text("Program", Some(format!("hairline {}", inspection.version))),
    ];
    facts.into_iter().map(|(name, value)| vec![text("Item", Some(name)), ("Value".into(), value)])
}
