//! `Timestamp.MRK`, the position log of DJI and Autel drones.

use std::collections::HashMap;
use std::path::Path;

use hairline_control::Fix;
use hairline_geodesy::Geodetic;
use nalgebra::Vector3;

use crate::ReadError;
use crate::text::{MAX_LIST_MIB, lines, quoted, read_text};

/// The camera's position for the photo with this number. The antenna's offset is already applied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MrkEntry {
    pub number: u32,
    pub fix: Fix,
}

/// Lines without a position (0, 0) are left out.
pub fn read_mrk(file: &Path) -> Result<Vec<MrkEntry>, ReadError> {
    let text = read_text(file, MAX_LIST_MIB)?;
    let lines =
        lines(&text).filter(|(_, line)| line.contains(char::is_alphanumeric) && !line.starts_with('#'));
    let entry = |(number, line)| entry(line).map_err(|cause| ReadError::new(file, number, cause));
    let mut entries: Vec<MrkEntry> = lines.map(entry).collect::<Result<_, _>>()?;
    if entries.is_empty() {
        return Err(ReadError::new(file, None, "it is empty"));
    }
    entries.retain(|entry| [entry.fix.position.latitude_deg, entry.fix.position.longitude_deg] != [0.0; 2]);
    Ok(entries)
}

/// Values stand before their labels, whose order the manuals and the files disagree on.
fn entry(line: &str) -> Result<MrkEntry, String> {
    let words: Vec<&str> = line
        .split(|c: char| c.is_whitespace() || ",;\"".contains(c))
        .filter(|word| !word.is_empty())
        .collect();
    let value = |label: &str, back: usize| {
        let at = words
            .iter()
            .position(|word| word.eq_ignore_ascii_case(label))
            .and_then(|at| at.checked_sub(back));
        let word = words[at.ok_or_else(|| format!("it has no value labelled {label}"))?];
        word.parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
            .ok_or_else(|| format!("{} is not a number", quoted(word)))
    };
    let position = Geodetic {
        latitude_deg: value("Lat", 1)?,
        longitude_deg: value("Lon", 1)?,
        height_m: value("Ellh", 1)?,
    };
    // Decimal commas would part every value in two.
    if words.len() != 20 || position.latitude_deg.abs() > 90.0 || position.longitude_deg.abs() > 180.0 {
        return Err("it is not a line as the drone wrote it, with 11 fields and decimal points".into());
    }
    let sigma_m = Vector3::new(value("Q", 3)?, value("Q", 4)?, value("Q", 2)?);
    let rtk_sigma_m = (value("Q", 1)? == f64::from(Fix::RTK_FIXED)).then_some(sigma_m);
    let number = words[0].parse().map_err(|_| format!("{} is not a photo's number", quoted(words[0])))?;
    Ok(MrkEntry { number, fix: Fix { position, has_height: true, rtk_sigma_m } })
}

/// The entry for each of the photos in a log's folder, by the last number of four digits in its file name.
pub fn mrk_fixes<'a>(entries: &[MrkEntry], file_names: impl Iterator<Item = &'a str>) -> Vec<Option<Fix>> {
    let by_number: HashMap<u32, Fix> = entries.iter().map(|entry| (entry.number, entry.fix)).collect();
    let fix = |name: &str| {
        let digits = name.rsplit(|c: char| !c.is_ascii_digit()).find(|digits| digits.len() == 4)?;
        by_number.get(&digits.parse().ok()?).copied()
    };
    file_names.map(fix).collect()
}
