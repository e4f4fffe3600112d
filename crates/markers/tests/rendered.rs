//! Markers on rendered walls, through random cameras.

use hairline_markers::{find_quadrant_targets, find_tags, tag_cells};
use hairline_photo::{Photo, Rgb};
use hairline_synth::{CameraEffects, Concrete, Scatter, Sticker, Wall, WallOptions};
use nalgebra::Point2;

/// A pixel is a millimetre.
fn wall(seed: u64, side_px: u32, yaw_deg: f64) -> Wall {
    let concrete = Concrete { seed, roughness: 0.12, ..Concrete::default() };
    let square =
        WallOptions { width_px: side_px, height_px: side_px, mm_per_px: 1.0, ..WallOptions::default() };
    Wall::new(&WallOptions { yaw_deg, concrete, ..square })
}

fn photograph(wall: &Wall, effects: &CameraEffects) -> Rgb {
    Photo::decode(&wall.jpeg(effects)).unwrap().image
}

/// The worst corner's error in pixels, and the error of the size as a share.
fn tag_errors(seed: u64, size_px: f64, yaw_deg: f64, effects: &CameraEffects) -> (f64, f64) {
    let (id, side_px) = ((seed * 97 % 587) as u16, 2.2 * size_px + 60.0);
    let mut wall = wall(seed, side_px as u32, yaw_deg);
    let (cells, centre_mm) =
        (tag_cells(id).map(|value| [value; 3]), Point2::new(side_px / 2.0 + 0.3, side_px / 2.0));
    let sticker = Sticker { cells, cell_mm: size_px / 8.0, centre_mm, turn_rad: 0.9 * seed as f64 };
    let truth = [(1.0, 1.0), (9.0, 1.0), (9.0, 9.0), (1.0, 9.0)]
        .map(|(x, y)| wall.pixel(&sticker.point_mm(Point2::new(x, y))));
    wall.skin_mut().stickers.push(sticker);
    let tags = find_tags(&photograph(&wall, effects).grey());
    assert_eq!(
        tags.iter().map(|tag| tag.id).collect::<Vec<_>>(),
        [id],
        "seed {seed}, {size_px} px, {yaw_deg}°"
    );
    let worst =
        tags[0].corners.iter().zip(truth).map(|(found, truth)| (found - truth).norm()).fold(0.0, f64::max);
    (worst, tags[0].side_px() / hairline_markers::Tag { corners: truth, ..tags[0] }.side_px() - 1.0)
}

#[test]
fn tags_are_found_at_any_turn_with_corners_to_a_fraction_of_a_pixel() {
    for (size_px, yaw_deg) in
        [(32.0, 0.0), (60.0, 0.0), (60.0, 45.0), (200.0, 0.0), (200.0, 65.0), (500.0, 20.0)]
    {
        let errors = (0..12).map(|seed| tag_errors(seed, size_px, yaw_deg, &CameraEffects::random(seed)));
        let (corner_px, size) =
            errors.fold((0.0, 0.0), |a: (f64, f64), b| (a.0.max(b.0), a.1.max(b.1.abs())));
        println!(
            "{size_px} px at {yaw_deg}°: corners within {corner_px:.3} px, size within {:.3} %",
            100.0 * size
        );
        assert!(corner_px < 0.3 && size * size_px < 0.25);
    }
}

#[test]
fn blur_and_bad_exposure_do_not_change_a_tags_size() {
    for (blur_px, exposure) in [(3.0, 1.0), (6.0, 1.0), (1.0, 0.08), (1.5, 2.5)] {
        let (corner_px, size) =
            tag_errors(3, 240.0, 15.0, &CameraEffects { blur_px, exposure, ..Default::default() });
        assert!(
            corner_px < 0.6 && size.abs() < 0.002,
            "blur {blur_px}, exposure {exposure}: {corner_px} px, {size}"
        );
    }
}

#[test]
fn quadrant_targets_are_centred_to_a_fraction_of_a_pixel() {
    for seed in 0..12 {
        let (side_mm, yaw_deg) = [(26.0, 0.0), (60.0, 50.0), (200.0, 30.0)][seed as usize % 3];
        let (mut wall, centre_mm) = (wall(seed, 320, yaw_deg), Point2::new(150.3, 170.8));
        wall.skin_mut().stickers.push(Sticker::quadrant_target(centre_mm, side_mm, 0.4 * seed as f64));
        let found = find_quadrant_targets(&photograph(&wall, &CameraEffects::random(seed)));
        assert_eq!(found.len(), 1, "seed {seed}");
        assert!(
            (found[0] - wall.pixel(&centre_mm)).norm() < 0.25,
            "seed {seed}: {}",
            found[0] - wall.pixel(&centre_mm)
        );
    }
}

#[test]
fn a_wall_with_cracks_stripes_and_a_plain_black_square_has_no_markers() {
    let mut wall = wall(1, 1200, 10.0);
    let (red, yellow) = ([205, 35, 35], [245, 215, 40]);
    let stripes = Rgb::from_fn(8, 8, |x, _| if x % 2 == 0 { red } else { yellow });
    let square = Rgb::from_fn(10, 10, |x, y| if x % 9 == 0 || y % 9 == 0 { [255; 3] } else { [0; 3] });
    for (cells, x) in [(stripes, 300.0), (square, 800.0)] {
        wall.skin_mut().stickers.push(Sticker {
            cells,
            cell_mm: 9.0,
            centre_mm: Point2::new(x, 300.0),
            turn_rad: 0.3,
        });
    }
    wall.scatter_cracks(&Scatter::at_resolution(1.0));
    let photo = photograph(&wall, &CameraEffects::default());
    assert_eq!((find_tags(&photo.grey()), find_quadrant_targets(&photo)), (vec![], vec![]));
    assert_eq!(find_tags(&photo.crop(0, 0, 33, 35).grey()), []);
}
