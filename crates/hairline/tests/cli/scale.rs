//! Where millimetres come from, and when there are none.

use exif::{Tag, Value};
use hairline_markers::{printed_ids, tag_cells};
use hairline_survey::{Crack, ScaleSource, WarningKind};
use hairline_synth::{CameraEffects, Sticker, Wall, WallOptions};

use crate::folder::{Folder, assert_near};
use crate::pictures::*;

/// 3:2 at 50 mm, so the focal length is 500 px and the camera is 0.5 m away.
fn wall() -> Wall {
    let mut wall = Wall::new(&plain(360, 240));
    wall.add_crack(&crack([60.0, 80.0], 0.3, 240.0, 4.0));
    wall
}

fn lens(focal_35mm: u16, [width, height]: [u16; 2]) -> Vec<(Tag, Value)> {
    let values = [
        (Tag::FocalLengthIn35mmFilm, focal_35mm),
        (Tag::PixelXDimension, width),
        (Tag::PixelYDimension, height),
    ];
    values.map(|(tag, value)| (tag, short(value))).into()
}

fn add(folder: &Folder, name: &str, exif: &[(Tag, Value)], xmp: Option<&str>) {
    let wall = wall();
    folder.add_masked(name, tagged_jpeg(&wall.photo(&CameraEffects::default()), exif, xmp), &wall.mask());
}

/// Both within the targets for rendered cracks, and the truth inside the intervals.
#[track_caller]
fn assert_measures(found: &Crack, wall: &Wall, mm_per_px: f64) {
    let truth = &wall.cracks()[0];
    assert_near("length", found.length_mm, truth.length_mm(), 0.02 * truth.length_mm());
    assert_near(
        "length's interval",
        found.length_mm,
        truth.length_mm(),
        found.length_uncertainty_mm.unwrap(),
    );
    assert_near("mean width", found.mean_width_mm, truth.mean_width_mm(), 0.3 * mm_per_px);
    let interval = found.width_uncertainty_mm.unwrap();
    assert_near("width's interval", found.max_width_mm, truth.max_width_mm(mm_per_px), interval);
}

#[test]
fn without_a_scale_there_are_pixels_and_advice() {
    let (folder, mut wall) = (Folder::new(), Wall::new(&plain(544, 384)));
    wall.add_crack(&crack([60.0, 80.0], 0.4, 400.0, 3.0));
    folder.write("photos/a.jpg", wall.jpeg(&CameraEffects::default()));
    let results = folder.inspect("--standard aashto-rc");
    assert_near("length", results.seen("a.jpg").length_px, wall.cracks()[0].length_mm(), 8.0);
    assert!(
        results.crack("a.jpg").grade.is_none()
            && results.stderr.contains("no grade, because it has no scale")
    );
    assert!(results.stderr.contains("--gsd") && !results.stdout.contains(" mm"));

    let json: serde_json::Value = serde_json::from_slice(&folder.read("out/inspection.json")).unwrap();
    for key in ["length_mm", "mean_width_mm", "max_width_mm", "width_uncertainty_mm", "length_uncertainty_mm"]
    {
        assert!(json["cracks"][0].get(key).unwrap().is_null(), "{key}");
    }
    let mut table = csv::Reader::from_path(folder.path("out/cracks.csv")).unwrap();
    let (headers, row) = (table.headers().unwrap().clone(), table.records().next().unwrap().unwrap());
    for (header, cell) in headers.iter().zip(&row).filter(|(_, cell)| cell.parse::<f64>().is_ok()) {
        let in_pixels = ["_px", "_px2", "_deg"].iter().any(|unit| header.ends_with(unit));
        assert!(in_pixels && !header.contains("mm") || header == "photos", "{header} is {cell}");
    }
}

#[test]
fn a_given_pixel_size_or_distance_gives_millimetres() {
    let folder = Folder::new();
    add(&folder, "a.jpg", &lens(50, [360, 240]), None);
    let [gsd, distance] =
        ["--gsd 1mm", "--distance 50cm"].map(|flag| folder.inspect(&format!("--masks masks {flag}")));
    assert_measures(gsd.crack("a.jpg"), &wall(), 1.0);
    assert_measures(distance.crack("a.jpg"), &wall(), 1.0);
    assert_eq!(gsd.warnings("a.jpg"), []);
    assert_eq!(distance.warnings("a.jpg"), [WarningKind::AssumedSquareOn]);
    assert!(distance.crack("a.jpg").length_uncertainty_mm > gsd.crack("a.jpg").length_uncertainty_mm);

    folder.refuses("inspect photos -o out --gsd 0.25", "with its unit");
    folder.refuses("inspect photos -o out --gsd 1mm --distance 2m", "cannot be used with");
}

#[test]
fn a_laser_range_is_a_distance_and_an_altitude_is_not() {
    let (folder, exif) = (Folder::new(), lens(50, [360, 240]));
    let attributes = "drone-dji:RelativeAltitude='+9.1' drone-dji:LRFStatus='Normal' drone-dji:LRFTargetDistance='+0.500'/>";
    let elements = ">\n <drone-dji:LRFStatus>Normal</drone-dji:LRFStatus>\n \
        <drone-dji:LRFTargetDistance> 0.5 </drone-dji:LRFTargetDistance>\n</rdf:Description>";
    add(&folder, "attributes.jpg", &exif, Some(attributes));
    add(&folder, "elements.jpg", &exif, Some(elements));
    add(&folder, "no-echo.jpg", &exif, Some(&attributes.replace("Normal", "TooFar")));
    add(&folder, "altitude.jpg", &exif, Some("drone-dji:RelativeAltitude='+0.5'/>"));
    let results = folder.inspect("--masks masks");
    for name in ["attributes.jpg", "elements.jpg"] {
        assert_eq!(results.photo(name).scale.unwrap().source, ScaleSource::LaserRange);
        assert_measures(results.crack(name), &wall(), 1.0);
    }
    for name in ["no-echo.jpg", "altitude.jpg"] {
        assert_eq!(results.crack(name).length_mm, None);
        assert!(results.photo(name).warnings[0].message.contains("altitude is not its distance"));
    }
}

#[test]
fn a_distance_is_checked_against_the_real_pixels_and_digital_zoom() {
    let folder = Folder::new();
    let zoom = (Tag::DigitalZoomRatio, Value::Rational(vec![(2, 1).into()]));
    add(&folder, "resized.jpg", &lens(50, [3600, 2400]), None);
    add(&folder, "cropped.jpg", &lens(50, [400, 400]), None);
    add(&folder, "zoomed.jpg", &[lens(25, [360, 240]), vec![zoom]].concat(), None);
    add(&folder, "bare.jpg", &[], None);
    let results = folder.inspect("--masks masks --distance 0.5m");
    assert_measures(results.crack("resized.jpg"), &wall(), 1.0);
    assert!(results.warnings("resized.jpg").contains(&WarningKind::Resized));
    for (name, why) in
        [("cropped.jpg", "cropped"), ("zoomed.jpg", "digital zoom"), ("bare.jpg", "focal length")]
    {
        assert_eq!(results.crack(name).max_width_mm, None);
        assert!(results.photo(name).warnings[0].message.contains(why), "{:?}", results.photo(name));
    }
}

#[test]
fn one_pixel_size_for_two_lenses_is_a_warning() {
    let folder = Folder::new();
    let warned =
        || folder.inspect("--masks masks --gsd 1mm").stderr.contains("different photo sizes or lenses");
    add(&folder, "1_WIDE.jpg", &lens(24, [360, 240]), None);
    add(&folder, "2_WIDE.jpg", &lens(24, [360, 240]), None);
    assert!(!warned());
    add(&folder, "2_ZOOM.jpg", &lens(162, [360, 240]), None);
    assert!(warned());
}

fn slanted_wall_with_tag(folder: &Folder, id: u16) -> Wall {
    let mut wall =
        Wall::new(&WallOptions { mm_per_px: 0.5, yaw_deg: 35.0, pitch_deg: 15.0, ..plain(640, 480) });
    let cells = tag_cells(id).map(|value| [value; 3]);
    let sticker = Sticker { cells, cell_mm: 100.0 / 8.0, centre_mm: [150.0, 85.0].into(), turn_rad: 0.1 };
    wall.skin_mut().stickers.push(sticker);
    wall.add_crack(&hairline_synth::CrackSpec { grain_mm: 4.0, ..crack([50.0, 175.0], 0.1, 200.0, 2.0) });
    folder.write("photos/a.jpg", wall.jpeg(&CameraEffects::default()));
    wall
}

#[test]
fn our_tag_gives_the_scale_and_removes_perspective() {
    let folder = Folder::new();
    let wall = slanted_wall_with_tag(&folder, printed_ids(100.0).unwrap().start);
    let results = folder.inspect("");
    assert_eq!(results.photo("a.jpg").scale.unwrap().source, ScaleSource::Tag);
    assert_measures(results.crack("a.jpg"), &wall, 0.5);
    assert_eq!(folder.inspect("--gsd 1mm").warnings("a.jpg"), [WarningKind::ScalesDisagree]);
}

#[test]
fn another_tag_needs_its_size() {
    let folder = Folder::new();
    let wall = slanted_wall_with_tag(&folder, 0);
    let results = folder.inspect("");
    assert!(results.crack("a.jpg").length_mm.is_none() && results.stderr.contains("--tag-size"));
    assert_measures(folder.inspect("--tag-size 10cm").crack("a.jpg"), &wall, 0.5);
}
