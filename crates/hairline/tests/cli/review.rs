//! Edits, through the library and through the server. The browser tests make them by clicking.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use hairline::{Inspection, Review};
use hairline_photo::{Grey, encode_png};
use hairline_survey::{Crack, EditStatus, ScaleSource};
use serde_json::{Value, json};

use crate::folder::{Folder, assert_near};

/// Level bands: left, right, top and width in pixels, and whether the mask has it.
type Band = (usize, usize, usize, usize, bool);

/// By id, C001 to C004. The last is missed.
const BANDS: [Band; 5] = [
    (50, 450, 50, 4, true),
    (50, 200, 150, 6, true),
    (300, 450, 150, 8, true),
    (50, 150, 250, 3, true),
    (100, 400, 350, 5, false),
];

fn add(folder: &Folder, name: &str, bands: &[Band]) {
    let band_at = |x, y| {
        bands.iter().find(|band| (band.0..band.1).contains(&x) && (band.2..band.2 + band.3).contains(&y))
    };
    let photo = Grey::from_fn(500, 400, |x, y| if band_at(x, y).is_some() { 25 } else { 160 });
    let mask = Grey::from_fn(500, 400, |x, y| 255 * u8::from(band_at(x, y).is_some_and(|band| band.4)));
    folder.add_masked(name, encode_png(&photo), &mask);
}

const FLAGS: &str = "--masks masks --gsd 0.1mm --standard aashto-rc";

fn inspected() -> (Folder, Inspection) {
    let folder = Folder::new();
    add(&folder, "a.png", &BANDS);
    let inspection = folder.inspect(FLAGS).inspection;
    (folder, inspection)
}

fn request(mut edit: Value) -> Vec<u8> {
    (edit["who"], edit["photo"]) = (edit["role"].as_str().unwrap_or("Tester").into(), "a.png".into());
    edit.to_string().into_bytes()
}

#[track_caller]
fn edited(folder: &Folder, edits: &[Value]) -> Inspection {
    let mut review = Review::open(&folder.path("out"), &Default::default()).unwrap();
    for edit in edits {
        review.edit(&request(edit.clone())).unwrap_or_else(|error| panic!("{edit}: {error}"));
    }
    review.publish().unwrap();
    review.inspection().clone()
}

#[track_caller]
fn crack<'a>(inspection: &'a Inspection, id: &str) -> &'a Crack {
    inspection.all_cracks().find(|crack| crack.id == id).expect(id)
}

fn statuses(inspection: &Inspection) -> Vec<EditStatus> {
    inspection.review.edits.iter().map(|edit| edit.status).collect()
}

fn on(id: &str, action: &str) -> Value {
    json!({ "action": action, "cracks": [id] })
}

fn draw() -> Value {
    json!({ "action": "draw", "line": [[102, 355], [250, 350], [398, 354]] })
}

#[test]
fn drawn_split_and_merged_cracks_are_measured_like_any_other() {
    let (folder, before) = inspected();
    let split = json!({ "action": "split", "cracks": ["C001"], "at": [150, 55] });
    let after = edited(&folder, &[draw(), split, json!({ "action": "merge", "cracks": ["C002", "C003"] })]);
    let width = |inspection, id| crack(inspection, id).max_width_mm.unwrap();
    let length = |inspection, id| crack(inspection, id).length_mm.unwrap();
    assert_near("drawn length", length(&after, "C005"), 30.0, 0.6);
    assert_near(
        "drawn width",
        width(&after, "C005"),
        (width(&before, "C001") + width(&before, "C002")) / 2.0,
        0.02,
    );
    assert_near("the shorter part", length(&after, "C006"), 10.0, 0.3);
    assert_near("both parts", length(&after, "C001") + length(&after, "C006"), length(&before, "C001"), 0.02);
    assert_near(
        "merged length",
        length(&after, "C002"),
        length(&before, "C002") + length(&before, "C003"),
        0.02,
    );
    assert_near("merged width", width(&after, "C002"), width(&before, "C003"), 0.001);
    assert_near(
        "its interval",
        crack(&after, "C002").width_uncertainty_mm,
        crack(&before, "C003").width_uncertainty_mm.unwrap(),
        0.001,
    );
    assert!(after.all_cracks().all(|crack| crack.id != "C003" && crack.grade.is_some()));

    let undone = edited(&folder, &[3, 2, 1].map(|edit| json!({ "action": "undo", "edit": edit })));
    assert_eq!(undone.cracks, before.cracks);
    // No id is used twice.
    add(&folder, "b.png", &BANDS[3..4]);
    assert_eq!(folder.inspect(FLAGS).crack("b.png").id, "C007");
}

#[test]
fn an_edit_that_no_longer_fits_is_shown_and_not_applied() {
    let (folder, _) = inspected();
    let note = |id| json!({ "action": "note", "cracks": [id], "text": "damp" });
    let grade = json!({ "action": "grade", "cracks": ["C001"], "grade": "CS4" });
    edited(&folder, &[on("C002", "reject"), on("C004", "seal"), draw(), note("C005"), grade, note("C001")]);
    // Now the mask joins C002 to C003, lacks C004 and has the drawn crack; the photo has a new name and scale.
    let mask = [BANDS[0], (50, 450, 150, 8, true), (100, 400, 350, 5, true)];
    add(&folder, "other/mask.png", &mask);
    for (from, to) in [("photos/a.png", "photos/renamed.png"), ("masks/other/mask.png", "masks/renamed.png")]
    {
        std::fs::rename(folder.path(from), folder.path(to)).unwrap();
    }
    let results = folder.inspect("--masks masks --gsd 0.2mm --standard dbe-yolo --exclude other");
    let (misfit, applied) = (EditStatus::NoLongerFits, EditStatus::Applied);
    assert_eq!(statuses(&results.inspection), [misfit, misfit, misfit, applied, misfit, applied]);
    assert!(results.stderr.contains("no longer fit, and were not applied: 1, 2, 3, 5"), "{}", results.stderr);
    assert_eq!(
        results.cracks("renamed.png").iter().map(|crack| crack.review.notes.len()).collect::<Vec<_>>(),
        [1, 0, 1]
    );
}

#[test]
fn a_verdict_never_passes_to_a_crack_that_it_was_not_about() {
    let (misfit, applied) = (EditStatus::NoLongerFits, EditStatus::Applied);
    let folder = Folder::new();
    let joint = (20, 400, 50, 4, true);
    add(&folder, "a.png", &[joint, (400, 440, 50, 4, false), (440, 490, 50, 4, true), BANDS[1], BANDS[2]]);
    folder.inspect(FLAGS);
    let (merge, grade) = (
        json!({ "action": "merge", "cracks": ["C003", "C004"] }),
        json!({ "action": "grade", "cracks": ["C003"], "grade": "CS4" }),
    );
    edited(
        &folder,
        &[on("C002", "accept"), on("C001", "reject"), merge, grade, json!({ "action": "undo", "edit": 3 })],
    );
    add(&folder, "a.png", &[(20, 490, 50, 4, true), BANDS[1], BANDS[2]]);
    assert_eq!(
        statuses(&folder.inspect(FLAGS).inspection),
        [applied, misfit, EditStatus::Undone, misfit, applied]
    );
}

#[test]
fn a_drawn_extension_counts_its_overlap_once() {
    let folder = Folder::new();
    add(&folder, "a.png", &[(50, 250, 50, 4, true), (250, 450, 50, 4, false)]);
    folder.inspect(FLAGS);
    let extension = json!({ "action": "draw", "line": [[150, 52], [450, 52]] });
    let after = edited(&folder, &[extension, json!({ "action": "merge", "cracks": ["C001", "C002"] })]);
    assert_near("length", crack(&after, "C001").length_mm, 40.0, 0.8);
    assert_near("path", crack(&after, "C001").longest_path_mm, 40.0, 0.8);
}

#[test]
fn readings_on_hairlines_leave_a_wide_crack_alone_and_one_that_contradicts_a_grade_flags_it() {
    let folder = Folder::new();
    add(
        &folder,
        "a.png",
        &[50, 100, 150]
            .map(|top| (50, 450, top, 2, true))
            .into_iter()
            .chain([(50, 450, 250, 16, true)])
            .collect::<Vec<_>>(),
    );
    let before = folder.inspect(FLAGS).inspection;
    let reading = |id, width| json!({ "action": "gauge", "cracks": [id], "width": width });
    let readings = ["C001", "C002", "C003"].map(|id| reading(id, "0.1 mm"));
    let after = edited(&folder, &[&readings[..], &[json!({ "action": "remove-bias" })]].concat());
    assert_near("corrected", crack(&after, "C001").max_width_mm, 0.1, 0.001);
    assert_eq!(crack(&after, "C004").max_width_mm, crack(&before, "C004").max_width_mm);
    let after = edited(&folder, &[json!({ "action": "undo", "edit": 4 }), reading("C001", "1.5 mm")]);
    assert_eq!(crack(&after, "C001").grade.as_ref().unwrap().range, ["CS1", "CS3"]);
    assert!(after.warnings.iter().any(|warning| warning.message.contains("on C001 contradicts the photos")));
}

#[test]
fn gauge_readings_give_the_bias_and_can_remove_it() {
    let (folder, before) = inspected();
    let ours = |id| crack(&before, id).max_width_mm.unwrap();
    let reading = |id, ratio: f64| json!({ "action": "gauge", "cracks": [id], "width": format!("{} mm", ours(id) / ratio) });
    let mut review = Review::open(&folder.path("out"), &Default::default()).unwrap();
    let remove = json!({ "action": "remove-bias" });
    assert!(review.edit(&request(remove.clone())).unwrap_err().to_string().contains("on 3 measured cracks"));
    drop(review);
    let mut at_a_place = reading("C003", 1.3);
    at_a_place["at"] = json!([400, 153]);
    let after = edited(&folder, &[reading("C001", 1.1), reading("C002", 1.2), at_a_place, remove]);
    let check = after.review.gauge.as_ref().unwrap();
    assert_near("mean", check.mean_relative_error, 0.2, 0.002);
    assert_near("spread", check.spread, 0.1, 0.002);
    let corrected = crack(&after, "C004");
    assert!(corrected.notes.is_empty());
    assert_near("corrected", corrected.max_width_mm, ours("C004") / 1.2, 0.001);
    assert_eq!(corrected.review.measured_width_mm, Some(ours("C004")));
    assert!(corrected.width_uncertainty_mm > crack(&before, "C004").width_uncertainty_mm);
}

#[test]
fn a_signature_holds_only_for_what_was_signed() {
    let (folder, _) = inspected();
    let sign = |role, newest| json!({ "action": "sign", "role": role, "newest": newest });
    assert!(edited(&folder, &[sign("inspector", 0)]).review.signed_off);
    assert!(folder.inspect(FLAGS).inspection.review.signed_off);
    let rescaled = folder.inspect(&FLAGS.replace("0.1mm", "0.11mm"));
    assert!(!rescaled.inspection.review.signed_off);
    assert!(rescaled.stderr.contains("the signature of inspector is void"), "{}", rescaled.stderr);
    folder.inspect(FLAGS);
    assert!(!edited(&folder, &[on("C001", "seal")]).review.signed_off);
    assert!(edited(&folder, &[json!({ "action": "undo", "edit": 2 })]).review.signed_off);
    folder.write("bridge.toml", "inspection.checker = 'Checker'");
    folder.run("review out --project bridge.toml --publish");
    assert!(!edited(&folder, &[sign("inspector", 3)]).review.signed_off);
    std::fs::remove_file(folder.path("bridge.toml")).unwrap();
    assert!(edited(&folder, &[sign("checker", 4)]).review.signed_off);
}

#[test]
fn a_bar_marked_in_a_single_photo_gives_it_a_scale_on_the_next_run() {
    let folder = Folder::new();
    add(&folder, "a.png", &BANDS);
    let ungraded = folder.inspect("--masks masks --standard aashto-rc").inspection;
    assert!(
        ungraded
            .all_cracks()
            .all(|crack| crack.grade.is_none() && crack.ungraded.as_deref() == Some("it has no scale"))
    );
    let mark = |name, x| json!({ "action": "mark", "name": name, "at": [x, 20] });
    let bar = json!({ "action": "scale-bar", "from": "A", "to": "B", "length": "8 cm", "check": false });
    let marked = edited(&folder, &[mark("A", 50), mark("B", 450), bar, on("C002", "reject")]);
    assert_eq!(statuses(&marked)[..3], [EditStatus::Pending; 3]);
    let results = folder.inspect("--masks masks");
    assert_eq!(statuses(&results.inspection), [EditStatus::Applied; 4]);
    assert_eq!(results.photo("a.png").scale.map(|scale| scale.source), Some(ScaleSource::ScaleBar));
    assert_near("length", crack(&results.inspection, "C001").length_mm, 80.0, 0.8);
}

#[test]
fn reviewed_photos_export_as_labels_that_eval_reads() {
    let (folder, _) = inspected();
    edited(&folder, &[draw(), on("C001", "accept"), on("C002", "accept"), on("C003", "accept")]);
    folder.refuses("review out --export-labels labels", "no photo has had all its cracks reviewed");
    edited(&folder, &[on("C004", "reject")]);
    folder.refuses("review out --export-labels photos", "hairline did not make it");
    folder.run("review out --export-labels labels");
    assert_eq!(folder.read("labels/images/a.png"), folder.read("photos/a.png"));
    add(&folder, "truth/a.png", &[BANDS[0], BANDS[1], BANDS[2], (100, 400, 350, 5, true)]);
    let scores: Value =
        serde_json::from_str(&folder.run("eval labels --masks masks/truth --json").0).unwrap();
    assert!(scores["centreline_iou"].as_f64().unwrap() > 0.99, "{scores}");
}

struct Server(Child, String);

impl Server {
    fn start(folder: &Folder) -> Server {
        let mut child =
            folder.command("review out").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        Server(child, line.split('/').nth(2).expect("an address").into())
    }

    fn edit(&self, edit: Value) -> Option<u16> {
        send(
            &self.1,
            "POST /edits",
            &[&format!("Host: {}", self.1), "Content-Type: application/json"],
            &request(edit),
        )
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// The status, if there is an answer.
fn send(address: &str, start: &str, headers: &[&str], body: &[u8]) -> Option<u16> {
    let mut stream = TcpStream::connect(address).ok()?;
    let head =
        format!("{start} HTTP/1.1\r\n{}\r\nContent-Length: {}\r\n\r\n", headers.join("\r\n"), body.len());
    stream.write_all(&[head.as_bytes(), body].concat()).ok()?;
    let mut answer = [0; 12];
    stream.read_exact(&mut answer).ok()?;
    std::str::from_utf8(&answer[9..]).ok()?.parse().ok()
}

#[test]
fn the_server_answers_only_its_own_page_and_serves_only_the_results() {
    let (folder, _) = inspected();
    let server = Server::start(&folder);
    let (own, json) = (&format!("Host: {}", server.1)[..], "Content-Type: application/json");
    assert!(server.1.starts_with("127.0.0.1:"));
    let cases: [(&str, &[&str], u16); 11] = [
        ("GET /", &[own], 200),
        ("GET /cracks.csv", &[own], 200),
        ("GET /", &["Host: example.org"], 403),
        ("GET /", &["Accept: */*"], 403),
        ("GET /inspection.json", &[own, "Sec-Fetch-Site: cross-site"], 403),
        ("POST /edits", &[own, json, "Origin: http://example.org"], 403),
        ("POST /edits", &[own, json, "Origin: http://127.0.0.1:1"], 403),
        ("POST /edits", &[own, "Content-Type: text/plain"], 403),
        ("GET /../photos/a.png", &[own], 404),
        ("GET /.contents.json", &[own], 404),
        ("GET /report", &[own], 404),
    ];
    for (start, headers, status) in cases {
        assert_eq!(
            send(&server.1, start, headers, &request(on("C001", "reject"))),
            Some(status),
            "{start} {headers:?}"
        );
    }
    let width = |text| json!({ "action": "width", "cracks": ["C001"], "width": text });
    for refused in [
        width("0.3"),
        width("3 m"),
        on("C999", "accept"),
        on("C001", "merge"),
        json!({ "action": "undo", "edit": 1 }),
    ] {
        assert_eq!(server.edit(refused.clone()), Some(422), "{refused}");
    }
    assert!(!folder.path("out/edits.jsonl").exists());
    folder.refuses("inspect photos -o out", "another hairline");
}

#[test]
fn killing_the_server_loses_no_confirmed_edit() {
    let (folder, _) = inspected();
    let mut confirmed = Vec::new();
    for round in 0..8 {
        let mut server = Server::start(&folder);
        let (address, (saved, first_saved)) = (server.1.clone(), std::sync::mpsc::channel());
        let writer = std::thread::spawn(move || {
            let headers = [&format!("Host: {address}")[..], "Content-Type: application/json"];
            let is_saved = |text: &String| {
                let edit = json!({ "action": "note", "text": text, "why": "x".repeat(20_000) });
                send(&address, "POST /edits", &headers, &request(edit))
                    .is_some_and(|status| status == 200 && saved.send(()).is_ok())
            };
            (0..).map(|index| format!("{round}.{index}")).take_while(is_saved).collect::<Vec<_>>()
        });
        first_saved.recv().unwrap();
        std::thread::sleep(std::time::Duration::from_micros(1300 * round));
        server.0.kill().unwrap();
        confirmed.extend(writer.join().unwrap());
        drop(server);
        // A kill rarely lands inside the write, so every other round also leaves what that would.
        if round % 2 == 0 {
            folder.write("out/edits.jsonl", folder.text("out/edits.jsonl") + "{\"format\":1,\"numb");
        }
    }
    let review = edited(&folder, &[]).review;
    assert!(
        confirmed.len() >= 8
            && confirmed.iter().all(|text| review.notes.iter().any(|note| note.text == *text))
    );
    assert!(review.edits.iter().filter(|edit| edit.action == "unreadable").count() >= 4);
}

/// Format 1, with every kind of edit. One is undone, and the last four are read but do not fit this job.
#[test]
fn a_stored_log_still_opens() {
    let (folder, _) = inspected();
    let hash = blake3::hash(&folder.read("photos/a.png")).to_string();
    folder.write("out/edits.jsonl", include_str!("edits-format-1.jsonl").replace("HASH", &hash));
    let inspection = folder.inspect(FLAGS).inspection;
    let unapplied = inspection.review.edits.iter().filter(|edit| edit.status != EditStatus::Applied);
    assert_eq!(
        Vec::from_iter(unapplied.map(|edit| &edit.action[..])),
        ["seal", "assign", "remove-bias", "element", "sign"]
    );
    assert_near("redrawn to where it was clicked", crack(&inspection, "C005").length_mm, 19.8, 0.4);
    assert_eq!(crack(&inspection, "C001").review.summary(), "accepted, width overruled, grade overruled");
}
