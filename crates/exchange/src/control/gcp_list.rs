//! OpenDroneMap's `gcp_list.txt`: a coordinate system, then `x y z px py photo [name]` for each mark.

use std::collections::HashMap;

use super::{Builder, columns, content_lines, crs_in, table};
use crate::ReadError;
use crate::photos::has_extension;
use crate::text::{number, quoted};

/// White space parts the fields, or what a spreadsheet has put in its place.
fn words(line: &str) -> Vec<&str> {
    let by = |is_separator: fn(char) -> bool| -> Vec<&str> {
        line.split(is_separator)
            .map(|word| word.trim_matches(|c: char| c.is_whitespace() || c == '"'))
            .filter(|word| !word.is_empty())
            .collect()
    };
    let ways: [fn(char) -> bool; 3] =
        [|c| "\t;|".contains(c), |c| c.is_ascii_whitespace() || ";|".contains(c), |c| c == ','];
    let starts_right =
        |words: &Vec<&str>| words.len() > 5 && [0, 1, 3, 4].iter().all(|&at| number(words[at]).is_some());
    ways.into_iter().map(by).find(starts_right).unwrap_or_else(|| by(char::is_whitespace))
}

fn is_mark(line: &str) -> bool {
    words(line).iter().take(2).filter_map(|word| number(word)).count() == 2
}

/// Marks come without a row of column names above them.
pub(super) fn looks_like(text: &str) -> bool {
    let is_header = |line: &str| {
        crs_in(line).is_none() && table::header(line).is_some_and(|header| columns::is_table(&header.1))
    };
    let mut lines = content_lines(text).take_while(|(_, line)| !is_header(line));
    lines.find(|(_, line)| is_mark(line)).is_some_and(|(_, line)| words(line).len() > 4)
}

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), ReadError> {
    let (mut has_crs, mut by_position) = (builder.control.crs.is_some(), HashMap::new());
    for (number_of_line, line) in content_lines(text) {
        if let Some(crs) = crs_in(line).filter(|_| !is_mark(line)) {
            builder.set_crs(number_of_line, crs.map_err(|cause| builder.error(number_of_line, cause))?)?;
            has_crs = true;
        } else if has_crs && (is_mark(line) || !by_position.is_empty() || words(line).len() > 5) {
            read_mark(number_of_line, &words(line), builder, &mut by_position)?;
        } else if is_mark(line) {
            let cause =
                "the first line must name the coordinate system, such as EPSG:32633, WGS84 UTM 33N or local";
            return Err(builder.error(number_of_line, cause));
        }
    }
    Ok(())
}

fn read_mark(
    line: usize,
    words: &[&str],
    builder: &mut Builder,
    by_position: &mut HashMap<[u64; 3], usize>,
) -> Result<(), ReadError> {
    if words.len() < 6 {
        return Err(builder
            .error(line, format!("a mark needs x y z px py photo, but there are {} fields", words.len())));
    }
    let field = |at: usize| match number(words[at]) {
        None if at == 2 && words[at].eq_ignore_ascii_case("nan") => Ok(f64::NAN),
        value => value.ok_or_else(|| builder.error(line, format!("{} is not a number", quoted(words[at])))),
    };
    let (position, pixel) = ([field(0)?, field(1)?, field(2)?], [field(3)?, field(4)?]);

    // A photo's name may hold blanks, so it ends where a known one does, or else at its extension.
    let rest: Vec<&str> = words[5..].iter().flat_map(|word| word.split_ascii_whitespace()).take(40).collect();
    let known =
        (1..=rest.len()).rev().find(|&count| builder.photos.find(&rest[..count].join(" ")) != Ok(None));
    let count = known.or(rest.iter().position(|word| has_extension(word)).map(|at| at + 1)).unwrap_or(1);
    let (photo, name) = (rest[..count].join(" "), rest[count..].join(" "));

    let key = position.map(f64::to_bits);
    let point = match by_position.get(&key) {
        Some(&point) => point,
        None => {
            let name =
                if name.is_empty() { format!("point {}", builder.control.points.len() + 1) } else { name };
            // Coordinates, not names, make a point, so that one name may stand for two.
            let named = builder.point(line, &name)?;
            let is_taken = builder.control.points[named].position.is_some();
            let point = if is_taken { builder.point(line, &format!("{name} (line {line})"))? } else { named };
            builder.set_position(line, point, position)?;
            *by_position.entry(key).or_insert(point)
        }
    };
    // Its first pixel is centred on (0, 0), whatever the Exif orientation.
    builder.add_mark(line, point, &photo, |_| pixel.map(|px| px + 0.5))
}
