//! Fits the width model to gauge readings and rendered cracks together, and scores it: `fit_widths widths.csv`
//!
//! The file has the columns `site`, `width_mm`, `mm_per_px` and `profile` (grey levels one pixel apart).

use std::collections::BTreeSet;
use std::error::Error;

use hairline_crack::{Valley, WidthModel};
use hairline_photo::Photo;
use hairline_synth::{CameraEffects, Clutter, CrackSpec, Wall, WallOptions};
use nalgebra::{Matrix5, Point2, Vector5};

/// How much the rendered cracks count beside the real ones, which are mostly narrow and from one bridge.
const RENDERED_WEIGHT: f64 = 0.35;
const RENDERED_CRACKS: u64 = 600;
/// The unit of a real crack's error.
const GOAL_MM: f64 = 0.027;

#[derive(serde::Deserialize)]
struct Row {
    site: String,
    width_mm: f64,
    mm_per_px: f64,
    profile: String,
}

struct Sample {
    /// `None` for a rendered crack.
    site: Option<String>,
    width_mm: f64,
    mm_per_px: f64,
    valley: Option<Valley>,
}

impl Sample {
    /// The width and its uncertainty; a missing valley counts as a width of zero.
    fn measured_mm(&self, model: &WidthModel) -> [f64; 2] {
        let (width, scale) = (self.valley.map(|valley| model.width(&valley)), Some(self.mm_per_px as f32));
        width.map_or([0.0; 2], |width| {
            [width.px(scale), width.uncertainty_px(scale)].map(|px| f64::from(px) * self.mm_per_px)
        })
    }

    fn error_mm(&self, model: &WidthModel) -> f64 {
        self.measured_mm(model)[0] - self.width_mm
    }

    fn tolerance_mm(&self) -> f64 {
        if self.site.is_some() { GOAL_MM } else { (0.3 * self.mm_per_px).max(0.04 * self.width_mm) }
    }
}

fn rendered(seed: u64) -> Result<Sample, Box<dyn Error>> {
    let spread = |step: f64| (seed as f64 * step).fract();
    let (width_px, mm_per_px) = (0.6 * 20f64.powf(spread(0.618_034)), 0.15 * 4f64.powf(spread(0.414_214)));
    let mut options = WallOptions {
        width_px: 48,
        height_px: 16,
        mm_per_px,
        clutter: Clutter::NONE,
        ..WallOptions::default()
    };
    options.concrete.seed = seed;
    let mut wall = Wall::new(&options);
    let (start_mm, width_mm) =
        (Point2::new(23.5 + spread(0.732_051), -20.0) * mm_per_px, width_px * mm_per_px);
    let straight = CrackSpec {
        heading_rad: 90f64.to_radians(),
        taper: false,
        wander_rad: 0.0,
        wobble: 0.0,
        ..CrackSpec::default()
    };
    wall.add_crack(&CrackSpec { start_mm, width_mm, length_mm: 60.0 * mm_per_px, seed, ..straight });
    let grey = Photo::decode(&wall.jpeg(&CameraEffects::random(1000 + seed)))?.image.grey();
    let levels: Vec<_> =
        (0..48).map(|x| (((6..11).map(|y| u32::from(grey[(x, y)])).sum::<u32>() + 2) / 5) as u8).collect();
    Ok(Sample { site: None, width_mm, mm_per_px, valley: Valley::of_levels(&levels) })
}

fn model(constants: Vector5<f64>) -> WidthModel {
    let [edge_px, edge_share, blur_share, bright_px, rim_mm] = constants.cast().into();
    WidthModel { edge_px, edge_share, blur_share, bright_px, rim_mm }
}

/// Least absolute error on real cracks and least squares on rendered ones, by reweighting.
fn fit(samples: &[&Sample]) -> WidthModel {
    let real = samples.iter().filter(|sample| sample.site.is_some()).count() as f64;
    let mut constants = Vector5::zeros();
    for _ in 0..40 {
        let (mut normal, mut pull) = (Matrix5::zeros(), Vector5::zeros());
        for sample in samples {
            let error = |constants| sample.error_mm(&model(constants)) / sample.tolerance_mm();
            let slope =
                Vector5::from_fn(|i, _| (error(constants + Vector5::ith(i, 0.01)) - error(constants)) / 0.01);
            let weight = match sample.site {
                Some(_) => 1.0 / (real * error(constants).abs().max(0.1)),
                None => 2.0 * RENDERED_WEIGHT / RENDERED_CRACKS as f64,
            };
            normal += weight * slope * slope.transpose();
            pull += weight * slope * error(constants);
        }
        constants -= normal.try_inverse().unwrap_or_default() * pull;
    }
    model(constants)
}

fn print_scores(title: &str, scored: &[(&Sample, WidthModel)]) {
    let count = scored.len() as f64;
    let mean_error = scored.iter().map(|(sample, model)| sample.error_mm(model).abs()).sum::<f64>() / count;
    let inside = scored
        .iter()
        .filter(|(sample, model)| sample.error_mm(model).abs() <= sample.measured_mm(model)[1])
        .count();
    let mut intervals: Vec<_> = scored.iter().map(|(sample, model)| sample.measured_mm(model)[1]).collect();
    intervals.sort_by(f64::total_cmp);
    let (share, median) = (100.0 * inside as f64 / count, intervals[intervals.len() / 2]);
    println!(
        "{title}: {count} profiles, mean error {mean_error:.4} mm, {share:.1} % inside intervals of median ± {median:.3} mm"
    );
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut samples = (0..RENDERED_CRACKS).map(rendered).collect::<Result<Vec<_>, _>>()?;
    for row in csv::Reader::from_path(std::env::args_os().nth(1).ok_or("usage: fit_widths widths.csv")?)?
        .deserialize()
    {
        let Row { site, width_mm, mm_per_px, profile } = row?;
        let levels =
            profile.split_whitespace().map(|level| level.parse().map(|level: f32| level.round() as u8));
        let valley = Valley::of_levels(&levels.collect::<Result<Vec<_>, _>>()?);
        samples.push(Sample { site: Some(site), width_mm, mm_per_px, valley });
    }
    println!("fitted to everything: {:.3?}", fit(&Vec::from_iter(&samples)));
    let mut held_out = Vec::new();
    for site in samples.iter().flat_map(|sample| &sample.site).collect::<BTreeSet<_>>() {
        let (own, others): (Vec<_>, Vec<_>) =
            samples.iter().partition(|sample| sample.site.as_ref() == Some(site));
        let model = fit(&others);
        held_out.extend(own.into_iter().map(|sample| (sample, model)));
    }
    print_scores("leaving one site out", &held_out);
    let shipped = samples.iter().map(|sample| (sample, WidthModel::FITTED));
    let (real, drawn): (Vec<_>, Vec<_>) = shipped.partition(|(sample, _)| sample.site.is_some());
    print_scores("shipped constants, real", &real);
    print_scores("shipped constants, rendered", &drawn);
    Ok(())
}
