//! For each tie point: which way its surface faces, and in which views to look for it.

use hairline_geometry::{Ball, Model, SightCone, TiePoint};
use nalgebra::{Matrix3, Point3, Vector3};
use rayon::prelude::*;

use crate::neighbours::Neighbours;

/// More views of one point cost much time in the adjustment, and add little.
const MAX_VIEWS: usize = 10;
/// The cosine of the steepest slant at which a patch is still recognised.
const LEAST_FACING: f64 = 0.25;

pub struct Plan {
    pub normal: Vector3<f64>,
    /// The mean direction to the cameras that saw it.
    pub towards_cameras: Vector3<f64>,
    /// Sorted. Those that saw it, and others that should.
    pub views: Vec<usize>,
}

pub fn plans(model: &Model) -> Vec<Plan> {
    let mut seen_by = vec![Vec::new(); model.views.len()];
    for point in &model.points {
        point.observations.iter().for_each(|seen| seen_by[seen.view].push((seen.pixel, point.position)));
    }
    let centres: Vec<_> = model.views.iter().map(|view| view.centre()).collect();
    let in_sight = |view: usize, point: &Point3<f64>| {
        model
            .project(view, point)
            .is_some_and(|pixel| model.cameras[model.views[view].camera].contains(&pixel))
    };
    let cones: Vec<_> = (0..model.views.len()).map(|view| SightCone::of(model, view)).collect();
    let surroundings = seen_by.par_iter().map(|seen| {
        let some = seen.iter().step_by(seen.len().div_ceil(40).max(1));
        let ball = Ball::around(some.clone().map(|seen| seen.1));
        let overlapping = (0..model.views.len())
            .filter(|&view| cones[view].may_see(&ball) && some.clone().any(|seen| in_sight(view, &seen.1)));
        (Neighbours::new(seen.iter().map(|seen| seen.0)), overlapping.collect::<Vec<_>>())
    });
    let surroundings: Vec<_> = surroundings.collect();

    let plan = |point: &TiePoint| {
        let towards = |view: usize| (centres[view] - point.position).normalize();
        let towards_cameras =
            point.observations.iter().map(|seen| towards(seen.view)).sum::<Vector3<f64>>().normalize();
        let first = point.observations[0];
        let (neighbours, overlapping) = &surroundings[first.view];
        let around = neighbours.nearest::<16>(&first.pixel).map(|i| seen_by[first.view][i].1).collect();
        let normal = surface_normal(&point.position, around)
            .map(|normal| normal * normal.dot(&towards_cameras).signum());
        let faces_all = |normal: &Vector3<f64>| {
            point.observations.iter().all(|seen| normal.dot(&towards(seen.view)) > 0.15)
        };
        let normal = normal.filter(faces_all).unwrap_or(towards_cameras);

        let mut views: Vec<usize> = point.observations.iter().map(|seen| seen.view).collect();
        let footprint = footprint(model, first.view, &point.position);
        let others = overlapping.iter().copied().filter(|&view| {
            !views.contains(&view)
                && towards(view).dot(&normal) > LEAST_FACING
                && towards(view).dot(&towards_cameras) > 0.5
                && (0.4..2.0).contains(&(self::footprint(model, view, &point.position) / footprint))
                && in_sight(view, &point.position)
        });
        let (others, room): (Vec<_>, _) = (others.collect(), MAX_VIEWS.saturating_sub(views.len()));
        let count = others.len().min(room);
        // Each point starts elsewhere in the list, so that all views get their share.
        let shift = first.pixel.x as usize;
        views.extend((0..count).map(|i| others[(shift + i * others.len() / count) % others.len()]));
        views.sort_unstable();
        Plan { normal, towards_cameras, views }
    };
    model.points.par_iter().map(plan).collect()
}

/// The size of one of a view's pixels at a point.
pub fn footprint(model: &Model, view: usize, point: &Point3<f64>) -> f64 {
    let view = &model.views[view];
    (view.cam_from_world * point).z / model.cameras[view.camera].focal_px()
}

/// Of the plane through the nearer of the points `around`, if they are flat.
fn surface_normal(point: &Point3<f64>, mut around: Vec<Point3<f64>>) -> Option<Vector3<f64>> {
    around.sort_by(|a, b| (a - point).norm_squared().total_cmp(&(b - point).norm_squared()));
    let near = around.get(..10)?;
    let mean = near.iter().map(|point| point.coords).sum::<Vector3<f64>>() / near.len() as f64;
    let scatter: Matrix3<f64> =
        near.iter().map(|point| point.coords - mean).map(|offset| offset * offset.transpose()).sum();
    let eigen = scatter.try_symmetric_eigen(1e-9, 50)?;
    let (least, most) = (eigen.eigenvalues.min(), eigen.eigenvalues.max());
    (least < 0.3 * (eigen.eigenvalues.sum() - least - most))
        .then(|| eigen.eigenvectors.column(eigen.eigenvalues.imin()).into())
}
