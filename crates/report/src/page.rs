//! `index.html`, which holds the figures, and one script for each photo, which holds its cracks' lines.
//!
//! A page opened from disk may load scripts and pictures, but not JSON.

use std::collections::HashMap;

use hairline_survey::{Crack, Inspection, ModelRecord, Sighting};
use serde::Serialize;
use serde_json::json;

use crate::palette::{UNMEASURED, WIDTH_COLOURS};
use crate::{ASSETS, MODEL_VIEW_SCRIPT, MODEL_VIEW_STYLE, PictureLayout, STYLE};

const SCRIPTS: [&str; 9] = [
    MODEL_VIEW_SCRIPT,
    include_str!("../assets/common.js"),
    include_str!("../assets/photo-view.js"),
    include_str!("../assets/width-plot.js"),
    include_str!("../assets/crack-table.js"),
    include_str!("../assets/crack-detail.js"),
    include_str!("../assets/photos.js"),
    include_str!("../assets/models.js"),
    include_str!("../assets/report.js"),
];

pub struct ReportFile {
    /// Relative to the output folder.
    pub path: String,
    pub bytes: Vec<u8>,
}

/// JSON in which no text can end or nest the script element around it.
fn script_safe_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data serialises").replace('<', "\\u003c")
}

/// `pictures` runs beside `inspection.photos`, and `model_scripts` beside its models.
/// The page comes last, so that it is written after what it loads.
pub fn report_files(
    title: &str,
    inspection: &Inspection,
    pictures: &[Option<PictureLayout>],
    model_scripts: &[String],
) -> Vec<ReportFile> {
    let mut lines: HashMap<&str, Vec<_>> = HashMap::new();
    for crack in inspection.all_cracks() {
        for sighting in &crack.sightings {
            lines.entry(&sighting.photo).or_default().push((&crack.id, &sighting.branches));
        }
    }
    let (mut files, mut line_files) = (Vec::new(), Vec::new());
    for (index, photo) in inspection.photos.iter().enumerate() {
        line_files.push(lines.get(photo.file.as_str()).map(|lines| {
            let script = format!("receiveLines({index}, {});\n", script_safe_json(lines));
            // Named by content, so that an older page never shows a newer run's lines.
            let path = format!("{ASSETS}/{}.js", &blake3::hash(script.as_bytes()).to_hex()[..32]);
            files.push(ReportFile { path: path.clone(), bytes: script.into_bytes() });
            path
        }));
    }
    let without_lines = |crack: &Crack| Crack {
        branches: Vec::new(),
        sightings: crack
            .sightings
            .iter()
            .map(|seen| Sighting { branches: Vec::new(), ..seen.clone() })
            .collect(),
        ..crack.clone()
    };
    let model = |(model, script): (&ModelRecord, _)| {
        let ModelRecord { id, frame, scale, coverage, warnings, views, .. } = model;
        json!({ "id": id, "frame": frame, "scale": scale, "coverage": coverage, "warnings": warnings, "photos": views.len(), "script": script })
    };
    let models: Vec<_> = inspection.models.iter().zip(model_scripts).map(model).collect();
    let data = json!({
        "title": title,
        "version": inspection.version,
        "settings": inspection.settings,
        "warnings": inspection.warnings,
        "photos": inspection.photos,
        "pictures": pictures,
        "models": models,
        "widthBreaks": hairline_survey::WIDTH_BREAKS_MM,
        "colours": { "widths": WIDTH_COLOURS, "unmeasured": UNMEASURED },
        "lineFiles": line_files,
        "cracks": inspection.all_cracks().map(without_lines).collect::<Vec<_>>(),
    });
    let scripts =
        format!("\"use strict\";\nconst DATA = {};\n{}", script_safe_json(&data), SCRIPTS.join("\n"));
    let page = include_str!("../assets/index.html")
        .replace("/* style */", &[STYLE, MODEL_VIEW_STYLE].concat())
        .replacen("/* scripts */", &scripts, 1);
    files.push(ReportFile { path: "index.html".into(), bytes: page.into_bytes() });
    files
}
