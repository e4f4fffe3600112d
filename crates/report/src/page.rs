//! `index.html`, which holds the figures, and the scripts that hold the cracks' lines in each photo and model.
//!
//! A page opened from disk may load scripts and pictures, but not JSON.

use std::collections::{BTreeMap, HashMap};

use hairline_surface::files::Lines;
use hairline_survey::{Crack, ElementRecord, Inspection, ModelRecord, Sighting};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use crate::model_view::{MODEL_VIEW_SCRIPT, MODEL_VIEW_STYLE, segments};
use crate::palette::{UNMEASURED, WIDTH_COLOURS};
use crate::{ASSETS, PictureLayout, STYLE, coloured_lines};

const SCRIPTS: [&str; 11] = [
    MODEL_VIEW_SCRIPT,
    include_str!("../assets/common.js"),
    include_str!("../assets/photo-view.js"),
    include_str!("../assets/width-plot.js"),
    include_str!("../assets/crack-table.js"),
    include_str!("../assets/crack-detail.js"),
    include_str!("../assets/photos.js"),
    include_str!("../assets/models.js"),
    include_str!("../assets/findings.js"),
    include_str!("../assets/record.js"),
    include_str!("../assets/report.js"),
];
const REVIEW_SCRIPTS: [&str; 4] = [
    include_str!("../assets/review-forms.js"),
    include_str!("../assets/review-crack.js"),
    include_str!("../assets/review-structure.js"),
    include_str!("../assets/review.js"),
];
const ELEMENT_COLOUR: [u8; 3] = [235; 3];

pub struct ReportFile {
    /// Relative to the output folder.
    pub path: String,
    pub bytes: Vec<u8>,
}

impl ReportFile {
    /// Named by its content, so that an older page never loads a newer run's.
    pub fn asset(extension: &str, bytes: Vec<u8>) -> ReportFile {
        ReportFile { path: format!("{ASSETS}/{}.{extension}", &blake3::hash(&bytes).to_hex()[..32]), bytes }
    }
}

pub struct Page {
    /// The figures, as JSON.
    pub data: String,
    /// What it loads on demand, apart from pictures and the models' surfaces.
    pub scripts: Vec<ReportFile>,
}

/// JSON in which no text can end or nest the script element around it.
fn script_safe_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data serialises").replace('<', "\\u003c")
}

fn lines_script(lines: &impl Serialize) -> ReportFile {
    ReportFile::asset("js", format!("receiveLines({});\n", script_safe_json(lines)).into_bytes())
}

/// The twelve edges of its box.
fn outline(element: &ElementRecord) -> Option<Lines> {
    let corners = element.corners?.map(|corner| (corner.map(|value| value as f32), ELEMENT_COLOUR));
    let edges =
        (0..8).flat_map(|from| [1, 2, 4].map(|bit| (from, from | bit))).filter(|(from, to)| from != to);
    Some(Lines {
        name: String::new(),
        branches: edges.map(|(from, to)| vec![corners[from], corners[to]]).collect(),
    })
}

fn without_lines(crack: &Crack) -> Crack {
    let bare = |seen: &Sighting| Sighting { branches: Vec::new(), photo: seen.photo.clone(), ..*seen };
    Crack { branches: Vec::new(), sightings: crack.sightings.iter().map(bare).collect(), ..crack.clone() }
}

impl Page {
    /// `pictures` is by the photo's name, and `model_scripts` runs beside the inspection's models.
    pub fn new(
        title: &str,
        inspection: &Inspection,
        pictures: &BTreeMap<String, PictureLayout>,
        model_scripts: &[String],
    ) -> Page {
        let mut lines: HashMap<&str, Vec<_>> = HashMap::new();
        for crack in inspection.all_cracks() {
            for sighting in &crack.sightings {
                lines.entry(&sighting.photo).or_default().push((&crack.id, &sighting.branches));
            }
        }
        let in_photos: Vec<_> =
            inspection.photos.par_iter().map(|photo| lines.get(&photo.file[..]).map(lines_script)).collect();
        let on_model = |model: &ModelRecord| {
            let cracks = inspection.cracks.iter().flatten().filter(|crack| crack.model == Some(model.id));
            let boxes = inspection.elements.iter().filter(|element| element.model == Some(model.id));
            lines_script(&segments(&Vec::from_iter(
                cracks.map(coloured_lines).chain(boxes.filter_map(outline)),
            )))
        };
        let on_models: Vec<_> = inspection.models.iter().map(on_model).collect();
        let model = |((model, script), lines): ((&ModelRecord, &String), &ReportFile)| {
            let ModelRecord {
                id, frame, scale, coverage, warnings, views, control_points, scale_bars, ..
            } = model;
            json!({
                "id": id, "frame": frame, "scale": scale, "coverage": coverage, "warnings": warnings,
                "controlPoints": control_points, "scaleBars": scale_bars,
                "photos": views.len(), "script": script, "lines": lines.path,
            })
        };
        let worst_first = inspection.findings().into_iter().chain(&inspection.unconfirmed);
        let data = json!({
            "title": title,
            "version": inspection.version,
            "settings": inspection.settings,
            "warnings": inspection.warnings,
            "photos": inspection.photos,
            "pictures": Vec::from_iter(inspection.photos.iter().map(|photo| pictures.get(&photo.file))),
            "models": Vec::from_iter(inspection.models.iter().zip(model_scripts).zip(&on_models).map(model)),
            "widthBreaks": hairline_survey::WIDTH_BREAKS_MM,
            "colours": { "widths": WIDTH_COLOURS, "unmeasured": UNMEASURED },
            "lineFiles": Vec::from_iter(in_photos.iter().map(|file| file.as_ref().map(|file| &file.path))),
            "cracks": Vec::from_iter(worst_first.map(without_lines)),
            "project": inspection.project,
            "standards": inspection.standards,
            "elements": inspection.elements,
            "zones": inspection.zones,
            "repair": inspection.repair,
            "review": inspection.review,
        });
        Page {
            data: script_safe_json(&data),
            scripts: in_photos.into_iter().flatten().chain(on_models).collect(),
        }
    }

    pub fn html(&self) -> String {
        self.with_scripts("")
    }

    /// With the tools for editing, which need the server. `assets/review.js` describes `settings`.
    pub fn review_html(&self, settings: &Value) -> String {
        self.with_scripts(&format!(
            "const SETTINGS = {};\n{}",
            script_safe_json(settings),
            REVIEW_SCRIPTS.join("\n")
        ))
    }

    fn with_scripts(&self, more: &str) -> String {
        let scripts = format!("\"use strict\";\nconst DATA = {};\n{}\n{more}", self.data, SCRIPTS.join("\n"));
        include_str!("../assets/index.html")
            .replace("/* style */", &[STYLE, MODEL_VIEW_STYLE].concat())
            .replacen("/* scripts */", &scripts, 1)
    }
}
