//! What changed between two output folders, neither of which is touched.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hairline_compare::{Changes, Day, FIGURES, Picture, changes_csv, page_files};
use hairline_report::PictureLayout;
use serde::Deserialize;

use crate::output::{CACHE, Output};
use crate::progress::stage;
use crate::stored::{INSPECTION, Stored};

/// Writes `changes.csv`, `changes.json` and the report into `out`. Fails if the two cannot be aligned.
pub fn compare(earlier: &Path, later: &Path, out: &Path) -> Result<Changes> {
    ensure!(
        !out.join(INSPECTION).exists() && !out.join(CACHE).exists(),
        "{} holds an inspection, whose report this would replace; choose a new or empty folder",
        out.display()
    );
    // A folder that cannot be used should say so before the work, and a refusal should leave none behind.
    let existing = out.exists().then(|| Output::open(out)).transpose()?;
    let days = [open(earlier)?, open(later)?];
    let pictures = days.each_ref().map(|stored| {
        move |photo: usize| {
            let record = &stored.inspection.photos[photo];
            let picture = stored.picture(&record.file)?;
            Picture::new(record.size_px?, picture.layout, picture.preview, picture.sheet)
        }
    });
    let [before, after] = [0, 1].map(|day| Day {
        inspection: &days[day].inspection,
        models: &days[day].models,
        picture: &pictures[day],
    });
    let bar = stage("Comparing");
    let comparison = hairline_compare::compare(before, after);
    bar.finish_and_clear();
    let comparison = comparison
        .with_context(|| format!("cannot compare {} with {}", earlier.display(), later.display()))?;

    let output = existing.map_or_else(|| Output::open(out), Ok)?;
    let held = output.hold();
    output.write("changes.csv", &changes_csv(&comparison.changes)?)?;
    output.write("changes.json", &serde_json::to_vec(&comparison.changes)?)?;
    let names = [earlier, later].map(|path| path.display().to_string());
    let project = &after.inspection.project;
    let title = project
        .bridge
        .as_ref()
        .or(before.inspection.project.bridge.as_ref())
        .unwrap_or(&days[1].contents.title);
    let files = page_files(title, names.each_ref().map(String::as_str), project.units, &comparison);
    for file in &files {
        output.write(&file.path, &file.bytes)?;
    }
    output.remove_stale(FIGURES, &files.into_iter().map(|file| file.path).collect());
    held.commit()?;
    Ok(comparison.changes)
}

/// The last inspection may be years old. Where nothing else lists its pictures, its page does.
fn open(path: &Path) -> Result<Stored> {
    #[derive(Deserialize)]
    struct PageData {
        pictures: Vec<Option<PictureLayout>>,
    }
    let mut stored = Stored::open(path)?;
    anyhow::ensure!(
        !stored.inspection.is_provisional(),
        "{} holds the provisional results of `watch`; finish them with `hairline inspect`",
        path.display()
    );
    if stored.contents.pictures.is_empty() {
        stored.contents.title = path.display().to_string();
        let page = fs::read_to_string(stored.root.join("index.html")).unwrap_or_default();
        let data = page.split_once("const DATA = ").map_or("", |(_, data)| data);
        if let Some(Ok(PageData { pictures })) = serde_json::Deserializer::from_str(data).into_iter().next() {
            let named = stored.inspection.photos.iter().zip(pictures);
            stored.contents.pictures =
                named.filter_map(|(photo, layout)| Some((photo.file.clone(), layout?))).collect();
        }
    }
    Ok(stored)
}
