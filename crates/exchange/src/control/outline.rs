//! An area on the map, as KML, KMZ, GeoJSON or a list of its corners.

use std::io::{Cursor, Read};
use std::path::Path;

use hairline_geodesy::Geodetic;
use serde_json::Value;

use super::columns::Column;
use super::table::{cells, header};
use crate::ReadError;
use crate::text::{MAX_LIST_MIB, lines, number, quoted, read_bytes};
use crate::xml::{Xml, elements};

const MAX_CORNERS: usize = 2000;
const EXAMPLE: &str = "a latitude and a longitude in decimal degrees, as in 48.86512,14.06307";

/// The corners in their order, with heights of zero.
pub fn read_outline(file: &Path) -> Result<Vec<Geodetic>, ReadError> {
    let failed = |cause: String| ReadError::new(file, None, cause);
    let mut bytes = read_bytes(file, MAX_LIST_MIB)?;
    if bytes.starts_with(b"PK\x03\x04") {
        bytes = kml_in(&bytes)
            .ok_or_else(|| failed("it is a ZIP archive, but no KMZ that can be read".into()))?;
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let corners = match text.trim_start().chars().next() {
        Some('<') => kml(file, &text)?,
        Some('{') => geojson(&text).map_err(failed)?,
        _ => list(file, &text)?,
    };
    match corners.len() {
        0..3 => Err(failed(format!("an outline needs three corners or more, each {EXAMPLE}"))),
        3..=MAX_CORNERS => Ok(corners),
        count => Err(failed(format!("it has {count} corners, and the most is {MAX_CORNERS}; simplify it"))),
    }
}

/// Latitude and then longitude, as a map gives them to copy.
pub fn parse_place(text: &str) -> Result<Geodetic, String> {
    // Whichever separator gives two coordinates, perhaps after a name and before a height.
    let ways = b"\t;|, ".iter().map(|&separator| cells(text.trim_matches(['(', ')', ' ']), separator));
    let mut places = ways.filter_map(|cells| {
        let cells: Vec<&str> = cells.iter().map(String::as_str).filter(|cell| !cell.is_empty()).collect();
        let is_name = |cell: &str| cell.starts_with(char::is_alphabetic) && degrees(cell, "NS").is_none();
        match cells[usize::from(cells.first().is_some_and(|cell| is_name(cell)))..] {
            [latitude, longitude] => Some((latitude, longitude)),
            [latitude, longitude, height] if number(height).is_some() => Some((latitude, longitude)),
            _ => None,
        }
        // Whole degrees are no place, but what is left of a decimal comma.
        .filter(|(latitude, longitude)| latitude.contains(['.', ',']) && longitude.contains(['.', ',']))
        .and_then(|(latitude, longitude)| degrees(latitude, "NS").zip(degrees(longitude, "EW")))
    });
    let (latitude_deg, longitude_deg) = places.next().ok_or(format!("{} is not {EXAMPLE}", quoted(text)))?;
    place(latitude_deg, longitude_deg)
}

/// With a sign, or one of two letters of which the second is the negative.
fn degrees(text: &str, letters: &str) -> Option<f64> {
    let text = text.to_uppercase();
    let digits = text.trim_matches(|c: char| letters.contains(c) || c == '°' || c == ' ');
    let value = number(digits).filter(|_| !digits.contains([' ', '\'']))?;
    Some(if text.contains(&letters[1..]) { -value.abs() } else { value })
}

fn place(latitude_deg: f64, longitude_deg: f64) -> Result<Geodetic, String> {
    if latitude_deg.abs() > 90.0 || longitude_deg.abs() > 180.0 {
        return Err(format!(
            "latitude {latitude_deg} and longitude {longitude_deg} are no place on Earth; give WGS84 degrees"
        ));
    }
    Ok(Geodetic { latitude_deg, longitude_deg, height_m: 0.0 })
}

/// A spreadsheet's `#N/A` is none.
fn is_remark(line: &str) -> bool {
    line.strip_prefix('#').is_some_and(|rest| !rest.starts_with(char::is_uppercase))
}

fn list(file: &Path, text: &str) -> Result<Vec<Geodetic>, ReadError> {
    let (mut corners, mut columns) = (Vec::new(), None);
    for (at, line) in lines(text).filter(|(_, line)| line.contains(char::is_alphanumeric) && !is_remark(line))
    {
        if let Some((separator, headings)) = header(line) {
            let find = |wanted: [Column; 3]| {
                let place = |column| {
                    headings.iter().position(|heading| heading.is_some_and(|it| it.column == column))
                };
                wanted.into_iter().find_map(place)
            };
            let latitude = find([Column::Latitude, Column::North, Column::Y]);
            columns = latitude.zip(find([Column::Longitude, Column::East, Column::X])).zip(Some(separator));
            continue;
        }
        let corner = match columns {
            None => parse_place(line),
            Some(((latitude, longitude), separator)) => {
                let cells = cells(line, separator);
                let angle = |column: usize, letters| degrees(cells.get(column)?, letters);
                let angles = angle(latitude, "NS").zip(angle(longitude, "EW"));
                let is_split = separator == b',' && !cells.iter().any(|cell| cell.contains(['.', ',']));
                let angles = angles.filter(|_| !is_split).ok_or(format!("{} lacks {EXAMPLE}", quoted(line)));
                angles.and_then(|(latitude, longitude)| place(latitude, longitude))
            }
        };
        // A title or a remark holds nothing like a coordinate.
        let has_decimals = |five: &[u8]| {
            b".,".contains(&five[1]) && [0, 2, 3, 4].iter().all(|&at| five[at].is_ascii_digit())
        };
        match corner {
            Ok(corner) => corners.push(corner),
            Err(_)
                if line.contains(char::is_alphabetic)
                    && corners.is_empty()
                    && !line.as_bytes().windows(5).any(has_decimals) => {}
            Err(cause) => return Err(ReadError::new(file, at, cause)),
        }
    }
    Ok(corners)
}

fn kml_in(archive: &[u8]) -> Option<Vec<u8>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(archive)).ok()?;
    (0..archive.len()).find_map(|index| {
        let (entry, mut bytes) = (archive.by_index(index).ok()?, Vec::new());
        entry.enclosed_name()?.extension().filter(|ending| ending.eq_ignore_ascii_case("kml"))?;
        entry.take(MAX_LIST_MIB << 20).read_to_end(&mut bytes).ok().map(|_| bytes)
    })
}

/// The one polygon, or else the one line.
fn only<T>(polygons: Vec<T>, paths: Vec<T>) -> Result<T, String> {
    let mut shapes = if polygons.is_empty() { paths } else { polygons };
    match shapes.len() {
        0 => Err("it holds no polygon".into()),
        1 => Ok(shapes.remove(0)),
        count => Err(format!("it holds {count} shapes; keep only the outline")),
    }
}

fn kml(file: &Path, text: &str) -> Result<Vec<Geodetic>, ReadError> {
    let xml = Xml::parse(file, text)?;
    let shapes =
        |name| elements(xml.root(), name).filter_map(|shape| elements(shape, "coordinates").next()).collect();
    let shape = only(shapes("outerBoundaryIs"), shapes("LineString"));
    let shape = shape.map_err(|cause| ReadError::new(file, None, cause))?;
    let corner = |tuple: &str| match tuple.split(',').map(number).collect::<Vec<_>>()[..] {
        [Some(longitude), Some(latitude)] | [Some(longitude), Some(latitude), Some(_)] => {
            place(latitude, longitude)
        }
        _ => Err(format!("{} is not longitude,latitude", quoted(tuple))),
    };
    let text: String =
        shape.children().filter(|node| node.is_text()).filter_map(|node| node.text()).collect();
    let tight = text.split(',').map(str::trim).collect::<Vec<_>>().join(",");
    let corners = tight.split_whitespace().map(corner).collect::<Result<_, _>>();
    corners.map_err(|cause| xml.error(shape, cause))
}

fn geojson(text: &str) -> Result<Vec<Geodetic>, String> {
    let root: Value = serde_json::from_str(text).map_err(|error| format!("it is not valid JSON: {error}"))?;
    let (mut pending, mut polygons, mut paths) = (vec![&root], Vec::new(), Vec::new());
    while let Some(value) = pending.pop() {
        let (kind, coordinates) = (value["type"].as_str().unwrap_or_default(), &value["coordinates"]);
        match &kind.to_lowercase()[..] {
            "polygon" => polygons.push(&coordinates[0]),
            "multipolygon" => polygons.extend(items(coordinates).iter().map(|polygon| &polygon[0])),
            "linestring" => paths.push(coordinates),
            "feature" => pending.push(&value["geometry"]),
            _ => pending.extend(items(&value["features"]).iter().chain(items(&value["geometries"]))),
        }
    }
    let corner = |position: &Value| match [&position[0], &position[1]].map(Value::as_f64) {
        [Some(longitude), Some(latitude)] => place(latitude, longitude),
        _ => Err(format!("{} is not two numbers, longitude and latitude", quoted(&position.to_string()))),
    };
    items(only(polygons, paths)?).iter().map(corner).collect()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<[f64; 2]>, ReadError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        Ok(read_outline(file.path())?.iter().map(|at| [at.latitude_deg, at.longitude_deg]).collect())
    }

    #[test]
    fn every_form_gives_the_same_corners() {
        let kml = "<kml xmlns='http://www.opengis.net/kml/2.2'><Placemark><Polygon><outerBoundaryIs><LinearRing>\
                   <coordinates>-14.063,48.865,0 -14.064, 48.865,0\n-14.064,48.866,0</coordinates></LinearRing>\
                   </outerBoundaryIs></Polygon></Placemark></kml>";
        let mut kmz = zip::ZipWriter::new(Cursor::new(Vec::new()));
        kmz.start_file("doc.kml", zip::write::SimpleFileOptions::default()).unwrap();
        kmz.write_all(kml.as_bytes()).unwrap();
        let texts = [
            kml,
            r#"{"type": "FeatureCollection", "features": [{"type": "Feature", "geometry": {"type": "Polygon",
                "coordinates": [[[-14.063, 48.865], [-14.064, 48.865], [-14.064, 48.866]]]}}]}"#,
            "48.865, -14.063\n48.865, -14.064\n48.866, -14.064",
            "\u{feff}Bridge 7\r\n\r\n48,865;-14,063\r\n48,865;-14,064\r\n48,866;-14,064\r\n",
            "A 48.865°N 14.063°W 312\nB 48.865°N 14.064°W 312\nC 48.866°N 14.064°W 313",
            "name,Longitude,Latitude\nA,-14.063,48.865\nB,\"-14,064\",\"48,865\"\nC,-14.064,48.866",
        ];
        for bytes in texts.map(Vec::from).into_iter().chain([kmz.finish().unwrap().into_inner()]) {
            let expected = vec![[48.865, -14.063], [48.865, -14.064], [48.866, -14.064]];
            assert_eq!(read(&bytes), Ok(expected), "{}", String::from_utf8_lossy(&bytes));
        }
    }

    #[test]
    fn a_corner_that_cannot_be_read_is_never_skipped() {
        let rest = "\n48.865,14.064\n48.866,14.064\n48.866,14.063";
        for first in ["48.865,14.o63", "48,865,14,063", "48.865", "#N/A,14.063", "5412870.0,431250.0"] {
            assert_eq!(read(format!("{first}{rest}")).unwrap_err().line, Some(1), "{first}");
        }
        assert!(read("{\"type\": \"Point\"}").unwrap_err().cause.contains("no polygon"));
    }
}
