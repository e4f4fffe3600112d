//! Rendered photos with their true cameras, and the whole pipeline run on them.

use hairline_geometry::{fit_similarity, median};
use hairline_photo::{Metadata, Photo, Rgb};
use hairline_sfm::{
    Capture, Features, Group, Mapping, MatchedPair, Priors, find_features, map, match_pair, refine,
    select_pairs,
};
use hairline_synth::{Concrete, Drone, Face, Flight, Positioning, Scene, Skin, View};
use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

pub fn flight() -> Flight {
    Flight::with_drone_camera(800, 600)
}

pub fn at(x: f64, y: f64, z: f64) -> Point3<f64> {
    Point3::new(x, y, z)
}

/// Bare concrete in the plane y = 0, facing south, with nothing else in sight.
pub fn flat_wall(seed: u64) -> Scene {
    let skin = Skin::of(Concrete { seed, ..Concrete::default() });
    Scene {
        faces: vec![Face::flat(
            "wall",
            at(-30.0, 0.0, 20.0),
            Vector3::x() * 60.0,
            Vector3::z() * -40.0,
            skin,
        )],
    }
}

/// Photos of the flat wall from 2 m, with three quarters in common.
pub fn along_wall(flight: Flight, count: usize) -> Vec<View> {
    let end = at(0.6 * (count - 1) as f64, -2.0, 0.0);
    flight.line(at(0.0, -2.0, 0.0), end, Vector3::y(), count).unsteady(0.05, 3.0, 1).views
}

#[derive(Clone)]
pub struct Shot {
    pub image: Rgb,
    pub capture: Capture,
    pub truth: View,
}

/// Photos with a focal length and a time, and positions if asked.
pub fn shoot(scene: &Scene, views: &[View], positioning: Positioning) -> Vec<Shot> {
    shoot_with(&Drone { positioning, ..Drone::default() }, scene, views)
}

pub fn shoot_with(drone: &Drone, scene: &Scene, views: &[View]) -> Vec<Shot> {
    let shots = views.par_iter().enumerate().map(|(index, &truth)| {
        let Photo { image, metadata } = Photo::decode(&drone.jpeg(scene, &truth)).unwrap();
        let capture = Capture { name: Drone::file_name(index), size: [image.width, image.height], metadata };
        Shot { image, capture, truth }
    });
    shots.collect()
}

pub fn without_exif(scene: &Scene, views: &[View]) -> Vec<Shot> {
    let mut shots = shoot(scene, views, Positioning::None);
    shots.iter_mut().for_each(|shot| shot.capture.metadata = Metadata::default());
    shots
}

pub fn matched(shots: &[Shot]) -> (Priors, Vec<Features>, Vec<MatchedPair>) {
    let priors = Priors::new(&shots.iter().map(|shot| shot.capture.clone()).collect::<Vec<_>>());
    let features: Vec<_> = shots.par_iter().map(|shot| find_features(&shot.image)).collect();
    let pairs = select_pairs(&priors, &features).into_par_iter().filter_map(|photos| {
        Some(MatchedPair { photos, matches: match_pair(&features[photos[0]], &features[photos[1]])? })
    });
    let pairs = pairs.collect();
    (priors, features, pairs)
}

pub fn run(shots: &[Shot]) -> Mapping {
    let (priors, features, pairs) = matched(shots);
    let mut mapping = map(&priors, &features, &pairs);
    for group in &mut mapping.groups {
        refine(group, |photo| Some(shots[photo].image.grey()));
    }
    mapping
}

pub fn photos_of(group: &Group) -> Vec<usize> {
    group.model.views.iter().map(|view| view.photo).collect()
}

/// After a similarity fit.
pub fn worst_error_mm(group: &Group, shots: &[Shot]) -> f64 {
    let centres = group.model.views.iter().map(|view| (view.centre(), shots[view.photo].truth.centre()));
    errors_mm(centres).into_iter().fold(0.0, f64::max)
}

fn errors_mm(found_and_true: impl Iterator<Item = (Point3<f64>, Point3<f64>)>) -> Vec<f64> {
    let (found, truth): (Vec<_>, Vec<_>) = found_and_true.unzip();
    let fit = fit_similarity(&found, &truth).unwrap();
    found.iter().zip(truth).map(|(found, truth)| (fit * found - truth).norm() * 1e3).collect()
}

/// The one model, which must hold every photo to within `tolerance_mm`.
#[track_caller]
pub fn all_placed(shots: &[Shot], tolerance_mm: f64) -> Mapping {
    let mapping = run(shots);
    let groups: Vec<_> = mapping.groups.iter().map(photos_of).collect();
    assert_eq!(groups, [Vec::from_iter(0..shots.len())], "{:?}", mapping.unplaced);
    let error_mm = worst_error_mm(&mapping.groups[0], shots);
    assert!(error_mm < tolerance_mm, "a camera is {error_mm:.1} mm off");
    mapping
}

/// The median distance of the tie points from their places on the flat wall, after a similarity fit.
pub fn wall_error_mm(group: &Group, shots: &[Shot]) -> f64 {
    let wall = flat_wall(0);
    let points = group.model.points.iter().map(|point| {
        let seen = point.observations[0];
        let place = wall.place_at(&shots[group.model.views[seen.view].photo].truth, &seen.pixel).unwrap();
        (point.position, wall.point(&place))
    });
    median(errors_mm(points)).unwrap()
}

/// Square-on views of a plane leave the focal length, and with it the cameras' distance, loose by a few
/// per cent. The wall's own shape does not suffer, and is what cracks are measured on.
#[track_caller]
pub fn wall_is_true(shots: &[Shot]) -> Group {
    let group = all_placed(shots, 60.0).groups.remove(0);
    let error_mm = wall_error_mm(&group, shots);
    let pixels_mm = shots.iter().map(|shot| -1e3 * shot.truth.centre().y / shot.truth.camera.fx);
    assert!(error_mm < pixels_mm.fold(0.0, f64::max), "the wall is {error_mm:.1} mm out of shape");
    group
}
