//! What goes to stderr: skipped photos by name, and each warning once with the photos that it concerns.

use std::collections::BTreeMap;

use hairline_survey::{Inspection, Status, Warning};

pub fn skipped(photo: &str, reason: &str) {
    eprintln!("skipped {}: {}", printable(photo), printable(reason));
}

pub fn warnings<'a>(by_photo: impl Iterator<Item = (&'a str, &'a [Warning])>) {
    let mut photos: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (photo, warnings) in by_photo {
        warnings.iter().for_each(|warning| photos.entry(&warning.message).or_default().push(photo));
    }
    for (message, photos) in photos {
        let others = if photos.len() > 1 { format!(" and {} more", photos.len() - 1) } else { String::new() };
        eprintln!("warning: {}{others}: {message}", printable(photos[0]));
    }
}

pub fn of_inspection(inspection: &Inspection) {
    for photo in inspection.photos.iter().filter(|photo| photo.status == Status::Skipped) {
        skipped(&photo.file, photo.reason.as_deref().unwrap_or_default());
    }
    warnings(inspection.photos.iter().map(|photo| (photo.file.as_str(), &photo.warnings[..])));
    inspection.warnings.iter().for_each(|warning| eprintln!("warning: {}", printable(&warning.message)));
}

pub fn of_models(inspection: &Inspection) {
    let unplaced = inspection.photos.iter().filter(|photo| photo.status == Status::Single);
    for (photo, reason) in unplaced.filter_map(|photo| Some((&photo.file, photo.reason.as_ref()?))) {
        eprintln!("not placed {}: {reason}", printable(photo));
    }
    for model in &inspection.models {
        let which = if inspection.models.len() > 1 { format!("model {}: ", model.id) } else { String::new() };
        model
            .warnings
            .iter()
            .for_each(|warning| eprintln!("warning: {which}{}", printable(&warning.message)));
    }
}

/// A file's name must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "?")
}
