//! Scores the surface of a rendered structure: `accuracy SCENE FOLDER [SEED] [WIDTH_PX]`.
//!
//! The cameras are exact and the tie points come from the photos. Both are kept in `FOLDER` for the next run.

#[path = "../tests/truth/mod.rs"]
mod truth;

use std::error::Error;
use std::path::Path;

use hairline_geometry::Model;
use hairline_photo::Photo;
use hairline_sfm::{
    Capture, MatchedPair, Priors, find_features, match_pair, select_pairs, triangulate_with_cameras,
};
use hairline_surface::{Detail, RayCaster};
use hairline_synth::{CameraEffects, Concrete, Drone, Flight, Scene, Structures, View};
use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

const USAGE: &str = "usage: accuracy pier|smooth-pier|round|corner|underside FOLDER [SEED] [WIDTH_PX]";

fn survey(name: &str, seed: u64, width: u32) -> Option<(Scene, Vec<View>)> {
    let usual = Structures::default();
    let roughness = if name == "smooth-pier" { 0.03 } else { usual.concrete.roughness };
    let build = Structures { concrete: Concrete { seed, roughness, ..usual.concrete }, ..usual };
    let (flight, at) = (Flight::with_drone_camera(width, width * 3 / 4), Point3::new);
    let ring = |flight: Flight| flight.ring(at(0.0, 0.0, 1.0), 2.6, 0.3, 18);
    let (scene, flight) = match name {
        "pier" | "smooth-pier" => (build.square_pier(), ring(flight)),
        "round" => (build.round_pier(), ring(flight)),
        "corner" => {
            let ends = [at(-0.5, -2.5, 2.6), at(2.5, 0.5, 2.6)];
            (build.corner(), flight.sweep(ends, Vector3::z() * 0.7, Vector3::new(-1.0, 1.0, 0.0), [2, 6]))
        }
        "underside" => {
            let ends = [at(-10.0, -5.5, 3.5), at(-4.0, -5.5, 3.5)];
            (build.bridge(), flight.sweep(ends, Vector3::y() * -0.8, Vector3::new(0.0, 1.0, 0.6), [2, 9]))
        }
        _ => return None,
    };
    Some((scene, flight.unsteady(0.05, 0.5, seed).views))
}

fn tied(known: &Model, photo: impl Fn(usize) -> Photo + Sync) -> Model {
    let describe = |index: usize| {
        let Photo { image, metadata } = photo(index);
        (
            Capture { name: Drone::file_name(index), size: [image.width, image.height], metadata },
            find_features(&image),
        )
    };
    let (captures, features): (Vec<_>, Vec<_>) =
        (0..known.views.len()).into_par_iter().map(describe).collect();
    let matched = |photos: [usize; 2]| {
        Some(MatchedPair { photos, matches: match_pair(&features[photos[0]], &features[photos[1]])? })
    };
    let pairs: Vec<_> =
        select_pairs(&Priors::new(&captures), &features).into_par_iter().filter_map(matched).collect();
    triangulate_with_cameras(known, &features, &pairs)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, folder, numbers @ ..] = &arguments[..] else { return Err(USAGE.into()) };
    let number = |index: usize, default: u32| numbers.get(index).map_or(Ok(default), |text| text.parse());
    let (seed, width) = (u64::from(number(0, 1)?), number(1, 4000)?);
    let (scene, views) = survey(name, seed, width).ok_or(USAGE)?;

    let folder = Path::new(folder).join(format!("{name}-{seed}-{width}"));
    let (images, saved) = (folder.join("images"), folder.with_extension("json"));
    let photo = |index: usize| {
        let bytes = std::fs::read(images.join(Drone::file_name(index))).expect("the photo was written");
        Photo::decode(&bytes).expect("the photo is whole")
    };
    if !saved.exists() {
        Drone { effects: CameraEffects::random(seed), ..Drone::default() }
            .write_photos(&scene, &views, &images)?;
        std::fs::write(&saved, serde_json::to_vec(&tied(&truth::cameras(&views), photo))?)?;
    }
    let model: Model = serde_json::from_slice(&std::fs::read(&saved)?)?;

    let mesh = truth::depths(&model, Detail::Normal, |view| photo(model.views[view].photo).image)
        .mesh(Detail::Normal);
    let invented = truth::invented_share(&scene, &views, &mesh, 20.0);
    let errors = truth::errors_px(&scene, &views, &RayCaster::new(mesh), 400_000);

    let within = |limit_px: f64| {
        100.0 * errors.iter().filter(|(_, error)| *error <= limit_px).count() as f64 / errors.len() as f64
    };
    let median = hairline_geometry::median(errors.iter().map(|(_, error)| *error)).unwrap_or(f64::NAN);
    println!(
        "{name}: {:.1} % within 2 px, {:.1} % within 20 px, median {median:.2} px; {:.2} % of the mesh is over 20 px off",
        within(2.0),
        within(20.0),
        100.0 * invented
    );
    Ok(())
}
