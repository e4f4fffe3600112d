//! Renders a wall with known cracks, inspects it, and sets what was found beside the truth.

use std::path::Path;

use anyhow::Result;
use hairline_survey::{Crack, GivenScale, ScaleOptions};
use hairline_synth::{CameraEffects, Scatter, Wall, WallOptions};

use crate::inspect::{InspectOptions, inspect};
use crate::job::Job;
use crate::output::Output;

const MM_PER_PX: f64 = 0.25;
const PHOTO: &str = "photos/demo-wall.jpg";

/// A rendered crack and the one found in its place. Either may be missing.
pub struct Comparison {
    /// Length, mean width and maximum width.
    pub true_mm: Option<[f64; 3]>,
    pub found: Option<Crack>,
}

pub fn demo(out: &Path) -> Result<Vec<Comparison>> {
    let mut wall = Wall::new(&WallOptions {
        width_px: 3000,
        height_px: 2000,
        mm_per_px: MM_PER_PX,
        ..WallOptions::default()
    });
    wall.scatter_cracks(&Scatter { count: 8, length_mm: 150.0..=350.0, ..Scatter::at_resolution(MM_PER_PX) });
    Output::open(out)?.write(PHOTO, &wall.jpeg(&CameraEffects::default()))?;

    let scale = ScaleOptions { given: Some(GivenScale::GsdMm(MM_PER_PX)), ..ScaleOptions::default() };
    let inspection =
        inspect(&Job::new([out.join(PHOTO)], out), &InspectOptions { scale, ..InspectOptions::default() })?;
    let mut found = inspection.cracks.unwrap_or_default();
    let mut rows = Vec::new();
    for truth in wall.cracks() {
        let pixels = wall.crack_pixels(truth).concat();
        let lies_on_it = |crack: &Crack| {
            let points = &crack.sightings[0].branches[0].points;
            let [x, y] = points[points.len() / 2].map(f64::from);
            pixels.iter().any(|pixel| (pixel.x - x).hypot(pixel.y - y) < 10.0)
        };
        let true_mm = Some([truth.length_mm(), truth.mean_width_mm(), truth.max_width_mm(MM_PER_PX)]);
        rows.push(Comparison {
            true_mm,
            found: found.iter().position(lies_on_it).map(|index| found.remove(index)),
        });
    }
    rows.extend(found.into_iter().map(|crack| Comparison { true_mm: None, found: Some(crack) }));
    Ok(rows)
}
