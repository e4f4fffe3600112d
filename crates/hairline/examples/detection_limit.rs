//! Measures the detection limit by drawing cracks on crack-free photos: `detection_limit IMAGE...`
//!
//! Prints the share found against width for each class of roughness and blur, then the table for
//! `crates/survey/src/limit.rs`. A crack is found if the mask comes within 3 px of 70 % of its centreline.

use hairline::{Detector, ModelChoice};
use hairline_photo::{Photo, Quality, Rgb};
use hairline_survey::{BLUR_COLUMNS_PX, ROUGHNESS_ROWS};
use hairline_synth::{CameraEffects, Crack, CrackSpec, Overlay};
use nalgebra::{Point2, Vector2};
use rayon::prelude::*;

const SIDE: usize = 256;
const WIDTHS_PX: [f64; 10] = [0.2, 0.3, 0.4, 0.6, 0.8, 1.0, 1.5, 2.0, 3.0, 4.0];
const ADDED_BLURS_PX: [f32; 4] = [0.0, 0.9, 1.5, 2.3];
const FEWEST_TRIALS: usize = 10;

fn photographed(background: &Rgb, cracks: &[Crack], added_blur_px: f32) -> anyhow::Result<Rgb> {
    let image = Overlay { added_blur_px, ..Overlay::default() }.draw(background, cracks);
    Ok(Photo::decode(&CameraEffects::default().compress(&image))?.image)
}

fn is_found(
    detector: &Detector,
    background: &Rgb,
    blur_px: f32,
    width_px: f64,
    seed: u64,
) -> anyhow::Result<bool> {
    let (heading_rad, side) = (seed as f64 * 2.4, background.width as f64);
    let start_mm =
        Point2::new(side, side) / 2.0 - Vector2::new(heading_rad.cos(), heading_rad.sin()) * 0.4 * side;
    let spec = CrackSpec {
        start_mm,
        heading_rad,
        length_mm: 0.85 * side,
        width_mm: width_px,
        taper: false,
        grain_mm: 5.0,
        seed,
        ..CrackSpec::default()
    };
    let cracks = [Crack::grow(&spec)];
    let image = photographed(background, &cracks, blur_px)?;
    let mask = detector.mask(&image, &image.grey()).to_grey();
    let covered = |at: &&Point2<f64>| {
        (0..49).any(|i| mask.clamped(at.x as isize + i % 7 - 3, at.y as isize + i / 7 - 3) > 0)
    };
    let points = cracks[0].branches[0].points_mm();
    Ok(points.iter().filter(covered).count() as f64 >= 0.7 * points.len() as f64)
}

fn main() -> anyhow::Result<()> {
    let detector = Detector::load(&ModelChoice::default())?;
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let trials =
        paths.par_iter().enumerate().flat_map(|path| ADDED_BLURS_PX.map(|blur_px| (path, blur_px))).map(
            |((index, path), blur_px)| {
                let image = Photo::decode(&std::fs::read(path)?)?.image;
                let side = SIDE.min(image.width).min(image.height);
                let background = image.crop(0, 0, side, side);
                let quality = Quality::of(&photographed(&background, &[], blur_px)?.grey());
                let row = ROUGHNESS_ROWS.iter().position(|&end| quality.roughness <= end);
                let column =
                    BLUR_COLUMNS_PX.iter().position(|&end| quality.blur_px.is_some_and(|blur| blur <= end));
                let Some(class) = row.zip(column) else { return Ok(None) };
                let found = WIDTHS_PX
                    .iter()
                    .zip(1000 * index as u64..)
                    .map(|(&width, seed)| is_found(&detector, &background, blur_px, width, seed));
                Ok(Some((class, found.collect::<anyhow::Result<Vec<_>>>()?)))
            },
        );
    let trials = trials.collect::<anyhow::Result<Vec<_>>>()?;

    println!("roughness blur trials limit: share found at {WIDTHS_PX:?} px");
    for (row, roughness) in ROUGHNESS_ROWS.iter().enumerate() {
        for (column, blur) in BLUR_COLUMNS_PX.iter().enumerate() {
            let found: Vec<_> = trials
                .iter()
                .flatten()
                .filter(|trial| trial.0 == (row, column))
                .map(|trial| &trial.1)
                .collect();
            let share = |width: usize| {
                found.iter().filter(|found| found[width]).count() as f64 / found.len().max(1) as f64
            };
            let shares: Vec<_> = (0..WIDTHS_PX.len()).map(share).collect();
            let limit = shares
                .iter()
                .position(|&share| share >= 0.9 && found.len() >= FEWEST_TRIALS)
                .map(|width| WIDTHS_PX[width]);
            println!("{roughness} {blur} {} {limit:?}: {shares:.2?}", found.len());
        }
    }
    Ok(())
}
