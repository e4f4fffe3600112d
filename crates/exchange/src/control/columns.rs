//! What the columns of a table mean, going by their names.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Column {
    Name,
    East,
    North,
    Height,
    Longitude,
    Latitude,
    /// Coordinates, or pixels in a table of marks alone.
    X,
    Y,
    Accuracy,
    GroundAccuracy,
    HeightAccuracy,
    Role,
    Photo,
    PixelX,
    PixelY,
    From,
    To,
    Length,
}

/// Tried in this order. Each entry's groups must all have a word in the name.
const VOCABULARY: &[(Column, &[&str])] = {
    const ACCURACY: &str = "accuracy acc sigma sd std stdev stddev uncertainty precision rms";
    const PIXEL: &str = "pixel pixels px im img image photo";
    &[
        (Column::GroundAccuracy, &[ACCURACY, "hor horiz horizontal xy x e east easting"]),
        (Column::HeightAccuracy, &[ACCURACY, "ver vert vertical z v height elevation altitude"]),
        (Column::Accuracy, &[ACCURACY]),
        (Column::PixelX, &[PIXEL, "x"]),
        (Column::PixelY, &[PIXEL, "y"]),
        (Column::Longitude, &["longitude lon long lng"]),
        (Column::Latitude, &["latitude lat"]),
        (Column::East, &["easting east e"]),
        (Column::North, &["northing north n"]),
        (Column::Height, &["height elevation elev altitude alt z h"]),
        (Column::X, &["x"]),
        (Column::Y, &["y"]),
        (Column::PixelX, &["px u column col"]),
        (Column::PixelY, &["py v row"]),
        (Column::Photo, &["photo image img file filename imagename camera"]),
        (Column::From, &["from start"]),
        (Column::To, &["to end"]),
        (Column::Length, &["length distance"]),
        (Column::Role, &["role type use"]),
        (Column::Name, &["name id label point gcp marker target pointid pointname"]),
    ]
};

/// A column's meaning, and its unit in metres if its name gives one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Heading {
    pub column: Column,
    pub unit_m: Option<f64>,
}

pub(super) fn unit_m(word: &str) -> Option<f64> {
    match &word.to_ascii_lowercase()[..] {
        "mm" => Some(1e-3),
        "cm" => Some(1e-2),
        "m" | "metres" | "meters" => Some(1.0),
        "in" | "inches" => Some(0.0254),
        "ft" | "feet" => Some(0.3048),
        _ => None,
    }
}

/// In lower case, parted at anything but letters and digits, and within `AccHor`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        if before.is_lowercase() && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    let split = |word: &str| match word {
        "acchor" | "accver" => vec!["acc".into(), word[3..].into()],
        "ellipsoidalheight" => vec!["height".into()],
        _ => vec![word.to_owned()],
    };
    spaced.split_whitespace().flat_map(split).collect()
}

pub(super) fn heading(name: &str) -> Option<Heading> {
    let words = words(name);
    let has_one_of = |group: &&str| group.split(' ').any(|known| words.iter().any(|word| word == known));
    let &(column, _) = VOCABULARY.iter().find(|(_, groups)| groups.iter().all(has_one_of))?;
    Some(Heading { column, unit_m: words.iter().rev().find_map(|word| unit_m(word)) })
}

/// Whether the headings make a table of points, marks or scale bars.
pub(super) fn is_table(headings: &[Option<Heading>]) -> bool {
    use Column::*;
    let has = |column: &Column| headings.iter().flatten().any(|heading| heading.column == *column);
    [[East, North], [Longitude, Latitude], [X, Y], [PixelX, PixelY], [From, To]]
        .iter()
        .any(|pair| pair.iter().all(has))
}
