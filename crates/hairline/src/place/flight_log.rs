//! Positions from the `Timestamp.MRK` files that lie beside the photos.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hairline_control::{Fix, Shot};
use hairline_exchange::{mrk_fixes, read_mrk};
use hairline_geodesy::LocalFrame;
use hairline_photo::{Geotag, Metadata};
use hairline_survey::{Warning, WarningKind};

use super::describe::Described;
use crate::discover::PhotoFile;

/// A line further than this from the photo's own geotag is from another flight.
const SAME_PLACE_M: f64 = 15.0;

/// Replaces geotags by the logs' lines. A log that cannot be read costs a warning.
pub(super) fn apply(files: &[PhotoFile], photos: &mut [Result<Described, String>]) -> Vec<Warning> {
    let mut folders: BTreeMap<&Path, Vec<usize>> = BTreeMap::new();
    for (index, file) in files.iter().enumerate() {
        folders.entry(file.path.parent().unwrap_or(Path::new("."))).or_default().push(index);
    }
    let mut warnings = Vec::new();
    for (folder, indices) in folders {
        let names = || indices.iter().map(|&index| files[index].name.rsplit('/').next().unwrap_or_default());
        let mut logs = Vec::new();
        for path in logs_in(folder) {
            match read_mrk(&path) {
                Ok(entries) => logs.push(mrk_fixes(&entries, names())),
                Err(error) => warnings
                    .push(WarningKind::Geotags.because(format!("{error}; the photos' own geotags are used"))),
            }
        }
        for (place, &index) in indices.iter().enumerate() {
            if let Ok(photo) = &mut photos[index] {
                replace_geotag(&mut photo.look.metadata, logs.iter().filter_map(|fixes| fixes[place]));
            }
        }
    }
    warnings
}

fn logs_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_hidden =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_log =
        |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mrk"));
    let mut logs: Vec<PathBuf> =
        paths.filter(|path| is_log(path) && !is_hidden(path) && path.is_file()).collect();
    logs.sort();
    logs
}

/// Only if exactly one line can be this photo's, and it is no worse than the photo's own tag.
fn replace_geotag(metadata: &mut Metadata, lines: impl Iterator<Item = Fix>) {
    let own = Shot::new(metadata).fix;
    let mut plausible = lines.filter(|line| {
        own.is_none_or(|own| {
            LocalFrame::at(&own.position).to_local(&line.position).xy().coords.norm() < SAME_PLACE_M
        })
    });
    let Some(Fix { position, rtk_sigma_m, .. }) = plausible.next().filter(|_| plausible.next().is_none())
    else {
        return;
    };
    if rtk_sigma_m.is_some() || own.is_none_or(|own| own.rtk_sigma_m.is_none()) {
        let (latitude_deg, longitude_deg) = (position.latitude_deg, position.longitude_deg);
        metadata.geotag = Some(Geotag { latitude_deg, longitude_deg, altitude_m: Some(position.height_m) });
        metadata.dji.rtk_flag = rtk_sigma_m.map(|_| Fix::RTK_FIXED);
        metadata.dji.rtk_sigma_m = rtk_sigma_m.map(Into::into);
    }
}
