//! Renders a small bridge with known cracks, inspects it, and sets what was found beside the truth.

use std::f64::consts::TAU;
use std::path::Path;

use anyhow::{Context, Result};
use hairline_geodesy::Crs;
use hairline_grade::BriefOptions;
use hairline_survey::{Crack, Inspection};
use hairline_synth::{Drone, Flight, Positioning, Scene, Structures};
use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use crate::inspect::{InspectOptions, inspect};
use crate::job::Job;
use crate::output::Output;
use crate::progress::counted_stage;

const MM_PER_PX: f64 = 0.9;

const PROJECT: &str = "bridge.toml";
/// The name, kind, ends of the axis, width and depth.
type Member = (&'static str, &'static str, [[f64; 3]; 2], [f64; 2]);
const ELEMENTS: [Member; 4] = [
    ("Deck", "deck", [[-1.6, 0.0, 1.6], [1.6, 0.0, 1.6]], [1.0, 0.2]),
    ("Beam", "girder", [[-1.5, 0.0, 1.275], [1.5, 0.0, 1.275]], [0.7, 0.45]),
    ("Pier 1", "pier", [[-0.9, 0.0, 0.0], [-0.9, 0.0, 1.05]], [0.6, 0.6]),
    ("Pier 2", "pier", [[0.9, 0.0, 0.0], [0.9, 0.0, 1.05]], [0.6, 0.6]),
];

/// A rendered crack and the one found in its place. Either may be missing.
pub struct Comparison {
    /// Length, mean width and maximum width.
    pub true_mm: Option<[f64; 3]>,
    pub found: Option<Crack>,
}

pub fn demo(out: &Path) -> Result<Vec<Comparison>> {
    let (scene, views) = (Structures::cracked_small_bridge(0.7..=3.5, MM_PER_PX), survey().views);
    let drone = Drone { positioning: Positioning::Rtk, ..Drone::default() };
    let (output, bar) = (Output::open(out)?, counted_stage("Rendering", views.len()));
    let render = |(index, view)| {
        let name = format!("photos/demo-{:02}.jpg", index + 1);
        output.write(&name, &drone.jpeg(&scene, view))?;
        bar.inc(1);
        Ok(out.join(name))
    };
    let photos: Vec<_> = views.par_iter().enumerate().map(render).collect::<Result<_>>()?;
    bar.finish_and_clear();
    let project = out.join(PROJECT);
    if !project.exists() {
        output.write(PROJECT, project_file(&drone)?.as_bytes())?;
    }
    drop(output);
    let options = InspectOptions {
        brief: BriefOptions { project: Some(project), ..Default::default() },
        ..Default::default()
    };
    compare(&scene, &drone, inspect(&Job::new(photos, out), &options)?)
}

fn project_file(drone: &Drone) -> Result<String> {
    let site = drone.frame();
    let crs = Crs::utm_at(&site.to_geodetic(&Point3::origin()));
    let mut text = String::from(
        "[bridge]\nname = \"The demo's footbridge\"\n\n[inspection]\ntype = \"rendered\"\n\n\
         [grading]\nstandard = \"aashto-rc\"\nmaterial = \"reinforced\"\n",
    );
    for (name, kind, ends, [width, depth]) in ELEMENTS {
        let [from, to] =
            ends.map(|end| crs.coordinates_of(&site.to_geodetic(&end.into())).map(|at| at.coords.data.0[0]));
        text += &format!(
            "\n[[element]]\nname = \"{name}\"\nkind = \"{kind}\"\nfrom = {:.3?}\nto = {:.3?}\nwidth = \"{width} m\"\ndepth = \"{depth} m\"\n",
            from?, to?
        );
    }
    Ok(text)
}

/// Two rounds of the bridge, level with the piers and with the deck, then a line above it.
fn survey() -> Flight {
    let round = |flight: Flight, count: usize, height: f64, aim: f64| {
        (0..count).fold(flight, |flight, index| {
            let (sin, cos) = (TAU * (index as f64 + height) / count as f64).sin_cos();
            flight.shot(
                Point3::new(2.9 * sin, -1.85 * cos.signum() * cos.abs().powf(0.7), height),
                Point3::new(1.25 * sin, 0.0, aim),
            )
        })
    };
    let above = [-1.3, 1.3].map(|x| Point3::new(x, 0.0, 3.2));
    let rounds = round(round(Flight::with_drone_camera(2240, 1680), 24, 0.8, 0.85), 14, 2.1, 1.35);
    rounds.line(above[0], above[1], Vector3::new(0.0, 0.1, -1.0), 6).unsteady(0.02, 1.0, 1)
}

fn compare(scene: &Scene, drone: &Drone, inspection: Inspection) -> Result<Vec<Comparison>> {
    let frame = inspection.frame.context("the demo's photos could not be placed")?;
    let crs: Crs = frame.crs.context("the demo's model has no position")?.parse()?;
    let mut found = Vec::new();
    for crack in inspection.cracks.unwrap_or_default() {
        let points = crack.branches.iter().flat_map(|branch| &branch.points).step_by(5);
        let in_scene = |point: &[f64; 3]| {
            Ok(drone
                .frame()
                .to_local(&crs.to_geodetic(&(Point3::from(frame.origin) + Vector3::from(*point)))?))
        };
        found.push((points.map(in_scene).collect::<Result<Vec<_>>>()?, crack));
    }
    let mut rows = Vec::new();
    for (face, truth) in scene.cracks() {
        let line: Vec<_> =
            truth.branches.iter().flat_map(|branch| branch.points_mm()).map(|at| face.point(at)).collect();
        // RTK places the model to a centimetre or two.
        let near = |point: &&Point3<f64>| line.iter().any(|other| (other - *point).norm() < 0.03);
        let index =
            found.iter().position(|(points, _)| 2 * points.iter().filter(near).count() > points.len());
        let true_mm = Some([truth.length_mm(), truth.mean_width_mm(), truth.max_width_mm(MM_PER_PX)]);
        rows.push(Comparison { true_mm, found: index.map(|index| found.remove(index).1) });
    }
    rows.extend(found.into_iter().map(|(_, crack)| Comparison { true_mm: None, found: Some(crack) }));
    Ok(rows)
}
