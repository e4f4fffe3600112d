//! Names that try to be more than text. The `print` crate reads such text back from the PDF and the spreadsheet.

use hairline_exchange::read_cameras;
use serde_json::Value;

use crate::folder::Folder;
use crate::reruns::files;
use crate::sweep::{FLAGS, Sweep};

/// It becomes the title.
const FOLDER: &str = "=<mark x=\"1\">&'桥 جسر 😀 %20 #\x1b[2J\n";
const PHOTOS: [&str; 3] =
    ["=SUM(1,2) <mark>.jpg", "+桥 جسر 😀 %41 #<mark>.jpg", "@a \"b\";\n\x1b[2J<mark>.jpg"];
const BROKEN: &str = "-<!--<script>\x1b[2J<mark>.jpg";

#[track_caller]
fn assert_names_no_formula(table: &[u8], column: &str) {
    let mut table = csv::Reader::from_reader(table);
    let column = table.headers().unwrap().iter().position(|heading| heading == column).unwrap();
    let cells = Vec::from_iter(table.records().map(|row| row.unwrap()[column].to_owned()));
    let is_quoted = |cell: &String| cell.strip_prefix('\'').is_some_and(|name| PHOTOS.contains(&name));
    assert!(!cells.is_empty() && cells.iter().all(is_quoted), "{cells:?}");
}

#[test]
fn hostile_names_stay_text_in_every_output() {
    let (folder, sweep, photos) = (Folder::new(), Sweep::new(), format!("{FOLDER}/images/{FOLDER}"));
    for (name, x_m) in PHOTOS.into_iter().zip([0.0, 0.2, 0.4]) {
        folder.write(&format!("{photos}/{name}"), sweep.photo(x_m, 0.7));
    }
    folder.write(&format!("{photos}/{BROKEN}"), "");
    let masks = format!("all/masks/{FOLDER}");
    for arguments in [&format!("inspect -o all/out {FLAGS}"), "detect --model lean-small -o all/found"] {
        let (stdout, stderr) = folder.run_on(arguments, &[&photos]);
        assert!(!(stdout + &stderr).contains('\x1b') && stderr.contains("?[2J<mark>.jpg: the file is empty"));
    }
    for name in PHOTOS.map(|name| name.replace(".jpg", ".png")) {
        folder.write(&format!("{masks}/{name}"), folder.read(&format!("all/found/masks/{name}")));
    }
    let (_, stderr) = folder.run_on("eval --masks all/masks --gallery all/errors.html", &[FOLDER]);
    assert!(!stderr.contains('\x1b'));
    folder.run("compare all/out all/out -o all/changes");

    for path in files(&folder, "all") {
        let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        let is_sound = match path.extension().and_then(|kind| kind.to_str()) {
            Some("html" | "js") => !text.contains("<mark") && !text.contains("<!--<script"),
            // Every other line is a group's code.
            Some("dxf") => text.is_ascii() && text.lines().step_by(2).all(|code| code.parse::<u16>().is_ok()),
            _ => true,
        };
        assert!(is_sound, "{path:?}");
    }
    assert!(folder.text("all/out/index.html").contains("+桥 جسر 😀 %41 #\\u003cmark>.jpg"));
    for page in ["out/quality.html", "changes/index.html", "errors.html"] {
        assert!(folder.text(&format!("all/{page}")).contains("=&lt;mark x=&quot;1&quot;&gt;&amp;"), "{page}");
    }
    assert_names_no_formula(&folder.read("all/out/cracks.csv"), "photo");
    assert_names_no_formula(&folder.read("all/changes/changes.csv"), "later_photo");
    let map: Value = serde_json::from_slice(&folder.read("all/out/cracks.geojson")).unwrap();
    assert!(PHOTOS.contains(&map["features"][0]["properties"]["photo"].as_str().unwrap()));
    let shots = read_cameras(&folder.path("all/out/colmap")).unwrap().remove(0).shots;
    let names = Vec::from_iter(shots.into_iter().map(|(name, ..)| name));
    assert_eq!(names, [1, 0, 2].map(|photo| PHOTOS[photo].replace('\n', " ")));
}

#[test]
fn a_name_in_an_error_does_not_steer_the_terminal() {
    let folder = Folder::new();
    folder.write("photos/\x1b[2J.jpg", "");
    folder.refuses("inspect photos -o out", "?[2J.jpg: the file is empty");
    folder.write("photos/\x1b[2J.jpg", crate::pictures::small_wall().jpeg(&Default::default()));
    folder.write("photos/\x1b[2J.png", folder.read("photos/\x1b[2J.jpg"));
    assert!(folder.run("detect photos -o found").1.contains("that of ?[2J.jpg"));
}
