//! The pixels of a rendered wall agree with its truth.

use hairline_photo::{Grey, Rgb};
use hairline_synth::*;
use nalgebra::Point2;

/// Without texture, so that all missing light is a crack's.
fn plain_wall(options: WallOptions) -> Wall {
    let concrete = Concrete { roughness: 0.0, pores_per_m2: 0.0, albedo: 0.8, tint: [1.0; 3], seed: 0 };
    Wall::new(&WallOptions { width_px: 400, height_px: 400, concrete, clutter: Clutter::NONE, ..options })
}

/// The share of each pixel that the wall's one crack covers, read back from the photo.
fn openings(wall: &Wall) -> Vec<f64> {
    let linear = |value: u8| ((f64::from(value) / 255.0 + 0.055) / 1.055).powf(2.4);
    let grey = wall.photo(&CameraEffects::NONE).grey();
    let (surface, depth) = (linear(grey.pixels[0]), 1.0 - f64::from(wall.cracks()[0].floor));
    grey.pixels.iter().map(|&value| (1.0 - linear(value) / surface) / depth).collect()
}

#[test]
fn the_missing_light_is_the_true_area_at_any_width_and_angle() {
    for (seed, width_px) in [0.3, 0.6, 1.0, 2.5, 12.0, 60.0].into_iter().enumerate() {
        for (heading_rad, wander_rad) in [(0.0, 0.0), (0.785, 0.0), (0.3, 0.2), (1.2, 0.3)] {
            let mut wall = plain_wall(WallOptions::default());
            let (start_mm, width_mm, seed) = (Point2::new(22.1, 22.1), width_px * 0.25, seed as u64);
            let spec =
                CrackSpec { start_mm, heading_rad, wander_rad, width_mm, seed, ..CrackSpec::default() };
            wall.add_crack(&CrackSpec { length_mm: 65.0, ..spec });
            let (crack, widths) = (&wall.cracks()[0], wall.cracks()[0].branches[0].widths_mm());
            let ends_mm2 =
                (widths[0].powi(2) + widths[widths.len() - 1].powi(2)) * std::f64::consts::PI / 8.0;
            let drawn_mm2 = openings(&wall).iter().sum::<f64>() * 0.25 * 0.25 - ends_mm2;
            let ratio = drawn_mm2 / (crack.mean_width_mm() * crack.length_mm());
            // The flanks of a stubby crack's taper add to its area.
            let allowed = if width_px > 50.0 { 0.1 } else { 0.015 };
            assert!((ratio - 1.0).abs() < allowed, "{width_px} px at {heading_rad} rad: {ratio}");
        }
    }
}

#[test]
fn a_slanted_distorted_view_draws_a_crack_where_the_truth_says() {
    let options =
        WallOptions { yaw_deg: 50.0, pitch_deg: 20.0, distortion_k1: -0.15, ..WallOptions::default() };
    let mut wall = plain_wall(options);
    let spec = CrackSpec { start_mm: Point2::new(10.0, 25.0), length_mm: 80.0, ..CrackSpec::default() };
    wall.add_crack(&CrackSpec { wander_rad: 0.0, wobble: 0.0, taper: false, ..spec });
    let (openings, line) = (openings(&wall), wall.crack_pixels(&wall.cracks()[0]).remove(0));
    let mut errors = Vec::new();
    for pair in line[20..line.len() - 20].windows(2).filter(|pair| pair[0].x.round() < pair[1].x.round()) {
        let x = pair[0].x.round() + 0.5;
        let true_y = pair[0].y + (pair[1].y - pair[0].y) * (x - pair[0].x) / (pair[1].x - pair[0].x);
        let column = (0..400).map(|y| (y as f64 + 0.5, openings[y * 400 + x as usize]));
        let (moment, total) = column.fold((0.0, 0.0), |sum, (y, share)| (sum.0 + y * share, sum.1 + share));
        errors.push(moment / total - true_y);
    }
    let bias = errors.iter().sum::<f64>() / errors.len() as f64;
    assert!(errors.len() > 50 && bias.abs() < 0.02, "{bias} px over {} columns", errors.len());
}

fn count_pieces(mut mask: Grey) -> usize {
    let mut pieces = 0;
    while let Some(start) = mask.pixels.iter().position(|&value| value > 0) {
        pieces += 1;
        let mut pending = vec![((start % mask.width) as isize, (start / mask.width) as isize)];
        while let Some((x, y)) = pending.pop() {
            if mask.get(x, y).is_some_and(|value| value > 0) {
                mask[(x as usize, y as usize)] = 0;
                pending.extend((0..9).map(|index| (x + index % 3 - 1, y + index / 3 - 1)));
            }
        }
    }
    pieces
}

#[test]
fn scattered_cracks_are_one_piece_each_and_do_not_touch() {
    for seed in 0..4 {
        let mut wall = Wall::new(&WallOptions { yaw_deg: 10.0 * seed as f64, ..WallOptions::default() });
        wall.scatter_cracks(&Scatter { seed, width_mm: 0.075..=3.0, ..Scatter::at_resolution(0.25) });
        assert_eq!(wall.cracks().len(), 6);
        assert_eq!(count_pieces(wall.mask()), 6, "seed {seed}");
    }
}

#[test]
fn a_resolved_crack_is_about_a_tenth_as_bright_as_the_surface() {
    let floor_of = |seed: u64| {
        let options =
            WallOptions { width_px: 64, height_px: 64, clutter: Clutter::NONE, ..Default::default() };
        let mut wall = Wall::new(&options);
        let spec =
            CrackSpec { start_mm: Point2::new(-40.0, 8.0), width_mm: 3.0, seed, ..CrackSpec::default() };
        wall.add_crack(&CrackSpec { wander_rad: 0.0, wobble: 0.0, ..spec });
        let grey = wall.photo(&CameraEffects::random(seed)).grey();
        let total = |y: usize| grey.row(y).iter().map(|&value| f64::from(value)).sum::<f64>();
        total(32) / total(12)
    };
    let mean = (0..20).map(floor_of).sum::<f64>() / 20.0;
    assert!((0.07..0.15).contains(&mean), "{mean}");
}

fn correlation(a: &Grey, b: &Grey) -> f64 {
    let centred = |image: &Grey| {
        let values =
            nalgebra::DVector::from_iterator(image.pixels.len(), image.pixels.iter().map(|&v| f64::from(v)));
        values.add_scalar(-values.mean()).normalize()
    };
    centred(a).dot(&centred(b))
}

#[test]
fn concrete_looks_the_same_from_near_and_far_and_differs_by_seed() {
    let photo = |side_px: u32, seed: u64| {
        let (mm_per_px, concrete) = (128.0 / f64::from(side_px), Concrete { seed, ..Concrete::default() });
        let options = WallOptions { width_px: side_px, height_px: side_px, mm_per_px, ..Default::default() };
        Wall::new(&WallOptions { concrete, clutter: Clutter::NONE, ..options })
            .photo(&CameraEffects::NONE)
            .grey()
    };
    // The far view lacks the grain under its own pixels, so compare blocks of them.
    let alike = correlation(&photo(600, 1).reduced(12), &photo(200, 1).reduced(4));
    assert!(alike > 0.97, "{alike}");
    assert!(correlation(&photo(200, 2), &photo(200, 1)).abs() < 0.3);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let mut wall = Wall::new(&WallOptions { width_px: 500, height_px: 333, ..WallOptions::default() });
    wall.add_crack(&CrackSpec { start_mm: Point2::new(10.0, 40.0), branches: 2, ..CrackSpec::default() });
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| wall.jpeg(&CameraEffects::random(3)))
    });
    assert_eq!(one, three);
}

#[test]
fn an_overlay_changes_only_the_crack_until_it_is_blurred() {
    let background = Rgb::from_fn(150, 70, |x, y| [(100 + (x * 37 + y * 91) % 100) as u8; 3]);
    let spec = CrackSpec { start_mm: Point2::new(20.0, 35.5), width_mm: 5.0, ..CrackSpec::default() };
    let cracks = [Crack::grow(&CrackSpec { wander_rad: 0.0, ..spec })];
    let sharp = Overlay::default().draw(&background, &cracks);
    assert_eq!(sharp.row(10), background.row(10));
    assert!(sharp[(70, 35)][0] < background[(70, 35)][0] / 3);
    assert_eq!(Overlay::default().mask(150, 70, &cracks)[(70, 35)], 255);
    let soft = Overlay { added_blur_px: 2.0, ..Overlay::default() }.draw(&background, &cracks);
    assert!(soft.row(10)[10..140].iter().all(|pixel| (140..165).contains(&pixel[0])));
    assert!(soft[(70, 35)][0] > sharp[(70, 35)][0] + 15);
}
