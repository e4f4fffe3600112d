use hairline_print::MOST_CARDS;
use hairline_survey::*;

use crate::bridge::{Bridge, SMALL, Size};
use crate::{assert_holds, pages, poppler, rendered};

fn text(bridge: &Bridge) -> String {
    pages(&bridge.print().pdf).join(" ")
}

fn cards(text: &str) -> usize {
    text.matches("Mean width").count()
}

pub fn reviewed() -> Bridge {
    let mut bridge = Bridge::new(SMALL);
    let note = |text: &str| Note {
        who: "R. Okafor".into(),
        when: "2026-05-04T09:30:00Z".into(),
        text: text.into(),
        photo: None,
    };
    bridge.cracks()[0].review.notes.push(note("=rust runs from it"));
    bridge.cracks()[5].review =
        CrackReview { sealed: true, notes: vec![note("<b>filled</b> in 2019")], ..CrackReview::default() };
    let mut rejected = bridge.cracks().remove(4);
    (rejected.review.status, rejected.reason) = (Some(Verdict::Rejected), Some("a cobweb".into()));
    let inspection = &mut bridge.inspection;
    inspection.unconfirmed.push(rejected);
    inspection.photos.push(PhotoRecord::skipped("flight/cut.jpg", "it ends early"));
    inspection.warnings.push(WarningKind::Project.because("pier 9 was not seen"));
    inspection.project = ProjectRecord {
        bridge: Some("Mill Lane overbridge".into()),
        inspector: Some("R. Okafor".into()),
        temperature_c: Some(10.0),
        ..ProjectRecord::default()
    };
    inspection.repair.by_width_class_m[5] = 1.524;
    let quantities = Quantities {
        unit: "ft".into(),
        total: 13.0,
        states: vec![("CS1".into(), 6.0), ("CS3".into(), 4.0)],
        not_inspected: 3.0,
    };
    inspection.elements.push(ElementRecord {
        name: "Wall 1".into(),
        model: Some(1),
        quantities: Some(quantities),
        ..ElementRecord::default()
    });
    let edit = |number, what: &str, status| EditRecord {
        number,
        who: "R. Okafor".into(),
        when: "2026-05-04T10:15:59Z".into(),
        what: what.into(),
        status,
        ..EditRecord::default()
    };
    inspection.review = ReviewRecord {
        edits: vec![
            EditRecord {
                why: Some("gauged on site".into()),
                first_value: Some("0.91 mm".into()),
                ..edit(1, "Set the width of C002", EditStatus::Applied)
            },
            EditRecord {
                problem: Some("no crack lies there now".into()),
                ..edit(2, "Merged two cracks", EditStatus::NoLongerFits)
            },
            edit(3, "Accepted C003", EditStatus::Undone),
        ],
        notes: vec![note("spall at the bearing")],
        gauge: Some(GaugeCheck {
            readings: vec![GaugeReading {
                crack: "C001".into(),
                gauge_mm: 1.4,
                measured_mm: Some(1.52),
                relative_error: Some(0.086),
                camera: None,
            }],
            mean_relative_error: Some(0.086),
            spread: Some(0.042),
            corrections: vec![BiasCorrection {
                camera: Some("M3E".into()),
                readings: 5,
                factor: 0.921,
                relative_uncertainty: 0.03,
            }],
            missed_by_width_class: [0, 2, 0, 0, 0, 0, 0],
        }),
        ..ReviewRecord::default()
    };
    bridge
}

#[test]
fn the_report_holds_what_an_engineer_needs_before_signing() {
    let pages = pages(&reviewed().print().pdf);
    assert_holds(
        &pages[0],
        &[
            "Mill Lane overbridge",
            "3 serious cracks need",
            "1 is urgent",
            "1 edit no longer fits",
            "2 warnings must be read",
            "10 °C",
            "2.00 m²",
        ],
    );
    let listed = &pages[0][pages[0].find("Worst findings").unwrap()..];
    let order = ["C001", "C004", "C002"].map(|id| listed.find(id).unwrap());
    assert!(order.is_sorted(), "the urgent crack, and then the widest: {listed}");
    let text = pages.join(" ");
    assert_holds(
        &text,
        &[
            "scale bars, ± 0.20 %",
            "1 check distance, off by 1.4 mm",
            "median 0.31 px",
            "+8.6 %",
            "4.2 %",
            "2 of 0.1 to 0.2 mm",
            "0.921",
        ],
    );
    assert_holds(
        &text,
        &[
            "1.52 ± 0.10 mm",
            "508 ± 6 mm",
            "101.6 mm²",
            "station 1.25 m",
            "defect 1130",
            "the width of crack 3",
            "may be CS2 to CS3",
        ],
    );
    assert_holds(
        &text,
        &[
            "Set the width of C002",
            "gauged on site",
            "0.91 mm",
            "2026-05-04 10:15 UTC",
            "no crack lies there now",
            "undone",
        ],
    );
    assert_holds(
        &text,
        &[
            "=rust runs from it",
            "<b>filled</b> in 2019",
            "spall at the bearing",
            "sealed",
            "rejected",
            "a cobweb",
            "C005",
            "C006",
        ],
    );
    assert_holds(
        &text,
        &[
            "Pier 9 was not seen",
            "flight/cut.jpg",
            "it ends early",
            &format!("{:064x}", 0xabcdef),
            "ruler-straight",
            "efflorescence",
        ],
    );
    assert_holds(&text, &["Quantities by condition state", "Repair lengths in m", "75.0 %", "Inspected by"]);
    assert_eq!(cards(&text), 4);
    for (page, number) in pages.iter().zip(1..) {
        assert_holds(page, &["DRAFT", &format!("Page {number} of {}", pages.len())]);
    }
}

#[test]
fn a_signed_report_in_inches_is_on_letter_paper_and_no_draft() {
    let mut bridge = reviewed();
    bridge.inspection.project.units = Units::Inches;
    bridge.inspection.review.signed_off = true;
    bridge.inspection.review.signatures.push(Signature {
        role: Role::Checker,
        name: "L. Moreau".into(),
        when: "2026-05-06T08:00:00Z".into(),
    });
    let pdf = bridge.print().pdf;
    let text = pages(&pdf).join(" ");
    assert_holds(
        &text,
        &[
            "0.060 ± 0.004 in",
            "20.0 ± 0.3 in",
            "50 °F",
            "21.5 ft²",
            "Repair lengths in ft",
            "L. Moreau",
            "signed off 2026-05-06",
        ],
    );
    assert_holds(&pages(&pdf)[0], &["SIGNED", "L. Moreau, signed", "stand as detected"]);
    assert!(!text.to_lowercase().contains("draft"));
    assert_holds(&String::from_utf8(poppler("pdfinfo PDF", &pdf)).unwrap(), &["612 x 792"]);
}

#[test]
fn without_a_scale_there_are_pixels_and_advice() {
    let mut bridge = Bridge::new(SMALL).without_faces();
    for crack in bridge.cracks() {
        *crack = Crack { id: crack.id.clone(), sightings: crack.sightings.clone(), ..Crack::default() };
    }
    let inspection = &mut bridge.inspection;
    (inspection.photos[0].status, inspection.photos[0].scale) = (Status::Single, None);
    (inspection.models, inspection.standards) = Default::default();
    let text = text(&bridge);
    assert_holds(
        &text,
        &[
            "6 cracks found, with no scale",
            "3.1 px",
            "1016 px",
            "--gsd",
            "The 4 widest",
            "unknown: not inspected",
        ],
    );
    assert!(!text.contains("1.52") && !text.contains("50 mm") && !text.contains("CS3"));
}

#[test]
fn nothing_found_is_not_called_sound_and_lost_photos_cost_only_pictures() {
    let mut bridge = Bridge::new(SMALL).without_faces();
    bridge.photo = None;
    assert_holds(&text(&bridge), &["Its photo could not be read", "1.52 ± 0.10 mm"]);
    bridge.cracks().clear();
    assert_holds(&pages(&bridge.print().pdf)[0], &["No crack found", "not known to be sound"]);
}

#[test]
fn the_summary_hides_neither_watched_cracks_nor_a_model_without_a_surface() {
    let mut bridge = Bridge::new(Size { cracks_a_photo: 2, ..SMALL }).without_faces();
    let [ungraded, watched] = &mut bridge.cracks()[..] else { unreachable!() };
    (ungraded.urgent, ungraded.grade) = (None, None);
    watched.grade.as_mut().unwrap().tone = Tone::Watch;
    bridge.inspection.models[0].warnings.push(WarningKind::NoSurface.because("it has no surface"));
    assert_holds(
        &text(&bridge),
        &["1 could not be graded", "1 more is to be watched", "measured on its own"],
    );
}

#[test]
fn names_in_any_script_can_be_found_and_a_letter_without_a_font_is_named() {
    let mut bridge = Bridge::new(SMALL).without_faces();
    let names = [
        "南京长江大桥",
        "明石海峡おおはし",
        "인천대교",
        "Мост",
        "Łódź",
        "גשר",
        "جسر",
        "สะพาน",
        "सेतु",
        "a\u{10FFFD}b",
    ];
    let note = |name: &&str| Note { text: name.to_string(), ..Note::default() };
    bridge.inspection.review.notes = names.iter().map(note).collect();
    let text = text(&bridge);
    assert_holds(&text, &names);
    assert_holds(&text, &["No font on this computer has U+10FFFD."]);
}

#[test]
fn text_longer_than_a_page_runs_on_and_loses_no_word() {
    let mut bridge = Bridge::new(SMALL).without_faces();
    let words = |stem: &str| (0..1500).map(|number| format!("{stem}{number}x")).collect::<Vec<_>>();
    let (owner, why) = (words("owner"), words("why"));
    bridge.inspection.project.owner = Some(owner.join(" "));
    bridge.inspection.review.edits.push(EditRecord {
        why: Some(why.join("\r\n")),
        what: "\0\u{1b}\t".into(),
        ..EditRecord::default()
    });
    assert_holds(&text(&bridge), &owner.iter().chain(&why).map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn the_overlay_lies_where_the_unaltered_crop_shows_the_crack() {
    let mut bridge = Bridge::new(Size { cracks_a_photo: 1, photo_px: [3300, 2400], ..SMALL }).without_faces();
    bridge.cracks()[0].max_width_mm = Some(6.0);
    for has_original in [true, false] {
        if !has_original {
            bridge.photo.as_mut().unwrap().0.clear();
        }
        let pdf = bridge.print().pdf;
        let page = rendered(&pdf, pages(&pdf).iter().position(|page| page.contains("As traced")).unwrap());
        let is_traced = |[red, green, blue]: [u8; 3]| red > 180 && green < 70 && blue > 180;
        // The frames are 65 mm wide and 1.8 mm apart, and the second ends 148 mm from the page's edge.
        let in_row = |y: usize| Vec::from_iter((830..1480).map(|x| (x, y)).filter(|&at| is_traced(page[at])));
        // Bars and swatches are broader than the line.
        let traced: Vec<_> = (0..page.height).map(in_row).filter(|row| row.len() < 12).flatten().collect();
        let on_crack = traced.iter().filter(|&&(x, y)| page[(x - 668, y)][1] < 110).count();
        assert!(traced.len() > 1000 && on_crack * 10 > traced.len() * 7, "{on_crack} of {}", traced.len());
    }
}

#[test]
fn the_bytes_are_the_same_on_any_number_of_threads() {
    let bridge = reviewed();
    let [one, three] = [1, 3].map(|threads| {
        let printed =
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| bridge.print());
        (printed.pdf, printed.xlsx, printed.drawings.into_iter().map(|file| file.bytes).collect::<Vec<_>>())
    });
    assert!(one == three);
}

#[test]
fn the_cap_on_cards_is_stated_and_every_crack_is_still_listed() {
    let mut bridge = Bridge::new(Size { cracks_a_photo: 1, ..SMALL }).without_faces();
    bridge.photo = None;
    let model =
        Crack { urgent: None, branches: Vec::new(), sightings: Vec::new(), ..bridge.cracks()[0].clone() };
    *bridge.cracks() =
        (0..=MOST_CARDS).map(|index| Crack { id: format!("C{index}x"), ..model.clone() }).collect();
    let text = text(&bridge);
    assert_holds(
        &text,
        &[&format!("Only the worst {MOST_CARDS} of the {}", MOST_CARDS + 1), &format!("C{MOST_CARDS}x")],
    );
    assert_eq!(cards(&text), MOST_CARDS);
}

/// `docs/deliverables.md` quotes it. `WALLS` sets the size, and `OUT` a folder for the PDF.
#[test]
#[ignore = "a benchmark"]
fn two_thousand_cracks() {
    let walls = std::env::var("WALLS").map_or(20, |walls| walls.parse().unwrap());
    let mut bridge = Bridge::new(Size {
        walls,
        photos_a_wall: 10,
        cracks_a_photo: 10,
        photo_px: [5472, 3648],
        cells: 100,
    });
    bridge
        .cracks()
        .iter_mut()
        .filter_map(|crack| crack.grade.as_mut())
        .for_each(|grade| grade.tone = Tone::Serious);
    let start = std::time::Instant::now();
    let pdf = bridge.print().pdf;
    println!(
        "{} cracks: {:.1?}, a PDF of {} MB",
        bridge.cracks().len(),
        start.elapsed(),
        pdf.len() / 1_000_000
    );
    if let Ok(folder) = std::env::var("OUT") {
        std::fs::write(std::path::Path::new(&folder).join("report.pdf"), &pdf).unwrap();
    }
    assert!(pdf.starts_with(b"%PDF"));
}
