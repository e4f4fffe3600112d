use hairline_photo::{Photo, Rgb};

use crate::bridge::{Bridge, INSPECTED_M, PAINT, SMALL, Size, WALL_M};
use crate::{assert_holds, pages, rendered};

fn is_near(pixel: [u8; 3], colour: [u8; 3]) -> bool {
    pixel.iter().zip(colour).all(|(a, b)| a.abs_diff(b) < 40)
}

/// Left, top, right and bottom of the painted half of the wall.
fn painted(sheet: &Rgb) -> [usize; 4] {
    let mut counts = [vec![0; sheet.width], vec![0; sheet.height]];
    for (at, _) in sheet.pixels.iter().enumerate().filter(|(_, pixel)| is_near(**pixel, PAINT)) {
        counts[0][at % sheet.width] += 1;
        counts[1][at / sheet.width] += 1;
    }
    let [left, top] = counts.each_ref().map(|counts| counts.iter().position(|&count| count > 300).unwrap());
    let [right, bottom] =
        counts.each_ref().map(|counts| counts.iter().rposition(|&count| count > 300).unwrap() + 1);
    [left, top, right, bottom]
}

#[test]
fn the_page_and_the_image_are_at_the_stated_scale_with_cracks_and_gaps_in_place() {
    let mut bridge = Bridge::new(Size { cracks_a_photo: 1, ..SMALL });
    let printed = bridge.print();
    let pages = pages(&printed.pdf);
    let page = pages.iter().position(|page| page.contains("Scale 1:20")).unwrap();
    assert_holds(&pages[page], &["Wall 1, south", "C001", "not inspected", "500 mm"]);
    let points = bridge.cracks()[0].branches[0].points.clone();
    for sheet in [rendered(&printed.pdf, page), Photo::decode(&printed.drawings[0].bytes).unwrap().image] {
        // At 1:20 and 10 px a millimetre, a metre is 500 px.
        let [left, top, right, bottom] = painted(&sheet);
        assert!(
            (right - left).abs_diff(1000) <= 4 && (bottom - top).abs_diff(1000) <= 4,
            "{left} {top} {right} {bottom}"
        );
        let at = |x: f64, z: f64| sheet[(left - 1 + (500.0 * x) as usize, bottom + 1 - (500.0 * z) as usize)];
        let red = points.iter().filter(|point| is_near(at(point[0], point[2]), [240, 34, 46])).count();
        assert!(red * 10 > points.len() * 8, "{red}");
        let hatched = |x: f64| {
            (0..100)
                .map(|step| at(x, 0.05 + f64::from(step) / 500.0))
                .filter(|pixel| pixel[2] > pixel[1].saturating_add(15))
                .count()
        };
        assert!(hatched(INSPECTED_M - 0.05) == 0 && hatched(INSPECTED_M + 0.05) > 80);
    }
}

/// Each entity's kind and groups.
fn entities(dxf: &[u8]) -> Vec<(String, Vec<(u16, String)>)> {
    let lines: Vec<_> = std::str::from_utf8(dxf).unwrap().lines().collect();
    let mut entities: Vec<(String, Vec<_>)> = Vec::new();
    for pair in lines.chunks(2) {
        match pair[0].parse().unwrap() {
            0 => entities.push((pair[1].into(), Vec::new())),
            code => entities.last_mut().unwrap().1.push((code, pair[1].into())),
        }
    }
    entities
}

#[test]
fn the_dxf_is_flat_and_at_full_size() {
    let mut bridge = Bridge::new(Size { walls: 2, cracks_a_photo: 1, ..SMALL });
    bridge.inspection.project.bridge = Some("桥\n0\nEOF".into());
    let entities = entities(&bridge.print().drawings[3].bytes);
    let on_layer = |kind: &'static str, layer: &'static str, code: u16| -> Vec<String> {
        let own = entities.iter().filter(|(own, groups)| own == kind && groups[0].1 == layer);
        own.map(|(_, groups)| groups.iter().find(|group| group.0 == code).unwrap().1.clone()).collect()
    };
    let numbers = |kind, layer, code| -> Vec<f64> {
        on_layer(kind, layer, code).iter().map(|text| text.parse().unwrap()).collect()
    };
    let [across, up] = [10, 20].map(|code| numbers("VERTEX", "CRACKS_1_TO_5_MM", code));
    let points = &bridge.cracks()[1].branches[0].points;
    assert_eq!(across.len(), points.len());
    assert!(
        points
            .iter()
            .zip(across.iter().zip(up))
            .all(|(at, (x, y))| (at[0] - 5.0 - x).hypot(at[2] - y) < 1e-4)
    );
    assert_eq!(on_layer("TEXT", "CRACK_IDS", 1), ["C002"]);
    assert_eq!(on_layer("TEXT", "NOTES", 1)[1], "\\U+6865 0 EOF");
    let gap = [10, 20, 13, 23].map(|code| numbers("SOLID", "NOT_INSPECTED", code)).concat();
    let expected = [INSPECTED_M, 0.0, WALL_M[0], WALL_M[1]];
    assert!(gap.len() == 4 && gap.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.015), "{gap:?}");
}

#[test]
fn any_face_gets_files_of_its_own() {
    let mut bridge = Bridge::new(Size { walls: 3, cracks_a_photo: 1, ..SMALL });
    for (face, name) in
        bridge.inspection.faces.iter_mut().zip(["../Pier 1: north", "pier 1/North", "Face 桥墩"])
    {
        face.name = name.into();
    }
    bridge.inspection.faces[2].size_m = [0.0; 2];
    bridge.models[0].coverage.clear();
    let printed = bridge.print();
    let names: Vec<_> = printed.drawings.iter().map(|file| &file.name[..]).step_by(2).collect();
    assert_eq!(names, ["face-pier-1-north.jpg", "face-pier-1-north-2.jpg", "face-桥墩.jpg"]);
    assert_holds(&pages(&printed.pdf).join(" "), &["no part of this face counts as inspected"]);
}

#[test]
fn a_crack_shows_on_every_face_that_it_runs_over() {
    let mut bridge = Bridge::new(Size { walls: 2, cracks_a_photo: 1, ..SMALL });
    let along = |y: f64| (0..=400).map(move |step| [3.0 + f64::from(step) / 100.0, y, 1.0]).collect();
    // Both belong to the first wall and run on to the second, but one lies behind it.
    for (crack, y) in bridge.cracks().iter_mut().zip([0.0, 0.08]) {
        (crack.place.face, crack.branches[0].points) = (Some("Wall 1, south".into()), along(y));
    }
    // The second face may see its wall aslant, as it does the flank of a round pier.
    for slant_deg in [0f64, 60.0] {
        let ((sin, cos), face) = (slant_deg.to_radians().sin_cos(), &mut bridge.inspection.faces[1]);
        (face.right, face.depth_m[1]) = ([cos, sin, 0.0], WALL_M[0]);
        let drawings = bridge.print().drawings;
        let holds = |dxf: usize| {
            ["C001", "C002"].map(|id| String::from_utf8_lossy(&drawings[dxf].bytes).contains(id))
        };
        assert_eq!([holds(1), holds(3)], [[true, true], [true, false]], "{slant_deg}");
    }
}

#[test]
fn a_face_that_ends_within_a_pixel_lacks_nothing_for_that() {
    let mut bridge = Bridge::new(Size { cracks_a_photo: 1, ..SMALL });
    // The top 10.25 px of the wall.
    let face = &mut bridge.inspection.faces[0];
    (face.origin[2], face.size_m[1]) = (WALL_M[1] - 0.0205, 0.0205);
    assert_holds(&pages(&bridge.print().pdf)[0], &["25 % of 1 drawn face"]);
}
