//! Builds the surface of a rendered scene, and scores it against the true faces.

use hairline_geometry::{Model, View};
use hairline_photo::Rgb;
use hairline_surface::{Depths, Detail, Mesh, Plate, RayCaster, StereoPlan};
use hairline_synth::{Face, Place, Scene, Shape};
use nalgebra::{Point2, Point3};
use rayon::prelude::*;

/// A photo sees a place if it looks at it from no further than this off its normal, as for widths.
const MAX_SLANT_DEG: f64 = 70.0;

/// The exact cameras, without tie points.
pub fn cameras(views: &[hairline_synth::View]) -> Model {
    let view = |(photo, view): (usize, &hairline_synth::View)| View {
        motion: view.motion,
        ..View::new(photo, 0, view.cam_from_world)
    };
    Model {
        cameras: vec![views[0].camera],
        views: views.iter().enumerate().map(view).collect(),
        points: Vec::new(),
    }
}

pub fn depths(model: &Model, detail: Detail, photo: impl Fn(usize) -> Rgb + Sync) -> Depths {
    let plan = StereoPlan::new(model, detail);
    let plates: Vec<Plate> =
        (0..model.views.len()).into_par_iter().map(|view| plan.plate(view, &photo(view))).collect();
    Depths::new(
        plan.tasks.par_iter().filter_map(|task| plan.depth_map(task, |view| plates.get(view))).collect(),
    )
}

/// The size of a pixel at a point, square to the line of sight.
fn pixel_size(view: &hairline_synth::View, point: &Point3<f64>) -> f64 {
    (point - view.centre()).norm() / view.camera.focal_px()
}

/// For about `count` places spread evenly over all faces but the ground, those that three photos saw: how
/// far the mesh lies along the normal, in pixels of the closest of them. Infinite where it is missing.
pub fn errors_px(
    scene: &Scene,
    views: &[hairline_synth::View],
    caster: &RayCaster,
    count: usize,
) -> Vec<(Place, f64)> {
    let faces = || scene.faces.iter().enumerate().filter(|(_, face)| face.name != "ground");
    let total: f64 = faces().map(|(_, face)| face.bounds_mm.size().product()).sum();
    let places = faces().flat_map(|(number, face)| {
        let bounds = face.bounds_mm;
        (1..=(count as f64 * bounds.size().product() / total) as usize).map(move |index| {
            // A sequence that fills a square evenly.
            let share =
                Point2::new(0.754_877_666_2, 0.569_840_291).map(|step: f64| (step * index as f64).fract());
            Place { face: number, at_mm: bounds.min + bounds.size().component_mul(&share.coords) }
        })
    });
    let error = |place: Place| {
        let (point, normal) = (scene.point(&place), scene.faces[place.face].normal(&place.at_mm));
        let sees = |view: &&hairline_synth::View| {
            (view.centre() - point).angle(&normal) < MAX_SLANT_DEG.to_radians()
                && scene.pixel_of(view, &place).is_some()
        };
        let sizes: Vec<f64> = views.iter().filter(sees).map(|view| pixel_size(view, &point)).collect();
        let pixel = sizes.iter().copied().reduce(f64::min).filter(|_| sizes.len() >= 3)?;
        let hits = [normal, -normal]
            .map(|direction| caster.cast(&point, &direction).map_or(f64::INFINITY, |hit| hit.distance));
        Some((place, hits[0].min(hits[1]) / pixel))
    };
    places.collect::<Vec<_>>().into_par_iter().filter_map(error).collect()
}

fn distance_to(face: &Face, point: &Point3<f64>) -> f64 {
    let at_m = match face.shape {
        Shape::Flat { origin, right, down } => {
            Point2::new((point - origin).dot(&right), (point - origin).dot(&down))
        }
        Shape::Round { top_centre, radius_m } => {
            let offset = point - top_centre;
            Point2::new(offset.y.atan2(offset.x).rem_euclid(std::f64::consts::TAU) * radius_m, -offset.z)
        }
    };
    (face.point(&(at_m * 1e3).sup(&face.bounds_mm.min).inf(&face.bounds_mm.max)) - point).norm()
}

/// The share of the mesh that lies more than `limit_px` from every true face. Areas and distances are in
/// pixels of the nearest photo.
pub fn invented_share(scene: &Scene, views: &[hairline_synth::View], mesh: &Mesh, limit_px: f64) -> f64 {
    let areas = (0..mesh.triangles.len()).into_par_iter().map(|triangle| {
        let point = mesh.centroid(triangle);
        let pixel = views.iter().map(|view| pixel_size(view, &point)).fold(f64::INFINITY, f64::min);
        let is_real = scene.faces.iter().any(|face| distance_to(face, &point) < limit_px * pixel);
        (mesh.area(triangle) / pixel.powi(2), is_real)
    });
    let areas: Vec<(f64, bool)> = areas.collect();
    areas.iter().filter(|(_, is_real)| !is_real).map(|(area, _)| area).sum::<f64>()
        / areas.iter().map(|(area, _)| area).sum::<f64>()
}
