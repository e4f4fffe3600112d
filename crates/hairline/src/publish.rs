//! Writes an inspection's report and tables.

use std::path::Path;

use anyhow::Result;
use hairline_report::{ASSETS, PictureLayout, cracks_csv, report_files};
use hairline_survey::Inspection;

use crate::output::Output;

/// The report is titled after the photos' folder.
pub(crate) fn publish(
    output: &Output,
    photo_root: &Path,
    inspection: &Inspection,
    pictures: &[Option<PictureLayout>],
) -> Result<()> {
    output.write_inspection(inspection)?;
    output.write("cracks.csv", &cracks_csv(inspection)?)?;
    let files =
        report_files(&photo_root.file_name().unwrap_or_default().to_string_lossy(), inspection, pictures);
    for file in &files {
        output.write(&file.path, &file.bytes)?;
    }
    let jpegs =
        pictures.iter().flatten().flat_map(|layout| layout.files()).map(|file| format!("{ASSETS}/{file}"));
    output.remove_stale(ASSETS, &jpegs.chain(files.into_iter().map(|file| file.path)).collect());
    Ok(())
}
