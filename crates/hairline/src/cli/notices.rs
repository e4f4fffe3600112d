//! What goes to stderr: skipped photos by name, and each warning once with the photos that it concerns.

use std::collections::BTreeMap;

use hairline_survey::{Inspection, Status, Warning, listed};

const MOST_NAMED: usize = 3;

pub fn skipped(photo: &str, reason: &str) {
    eprintln!("skipped {}: {}", printable(photo), printable(reason));
}

pub fn warnings<'a>(by_photo: impl Iterator<Item = (&'a str, &'a [Warning])>) {
    grouped(by_photo).iter().for_each(|line| eprintln!("warning: {}", printable(line)));
}

/// Warnings that differ only in their figures share a line. One kind may have several causes, each with its remedy.
fn grouped<'a>(by_photo: impl Iterator<Item = (&'a str, &'a [Warning])>) -> Vec<String> {
    let mut groups = BTreeMap::<String, (Vec<&str>, Vec<&str>)>::new();
    for (photo, warnings) in by_photo {
        for Warning { message, .. } in warnings {
            let (photos, messages) = groups.entry(message.replace(char::is_numeric, "")).or_default();
            photos.push(photo);
            messages.push(message);
        }
    }
    let line = |(photos, messages): (Vec<&str>, Vec<&str>)| {
        let (names, first) = (listed(&photos, MOST_NAMED), messages[0]);
        match photos.len() {
            1 => format!("{names}: {first}"),
            count if messages.iter().all(|&message| message == first) => {
                format!("{count} photos ({names}): {first}")
            }
            count => format!("{count} photos ({names}), such as the first: {first}"),
        }
    };
    groups.into_values().map(line).collect()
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

#[cfg(test)]
mod tests {
    use hairline_survey::WarningKind;

    use super::*;

    #[test]
    fn warnings_that_differ_in_their_figures_share_a_line() {
        let blurred = |px: f32| vec![WarningKind::Blurred.because(format!("blurred ({px:.1} px)"))];
        let mut warnings = [1.7, 1.8, 12.0, 1.7].map(blurred);
        warnings[3].push(WarningKind::Underexposed.because("dark"));
        assert_eq!(
            grouped(["a", "b", "c", "d"].into_iter().zip(warnings.iter().map(Vec::as_slice))),
            ["4 photos (a, b, c and 1 more), such as the first: blurred (1.7 px)", "d: dark"]
        );
    }
}
