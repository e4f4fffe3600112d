//! Chooses the photo that each triangle takes its colours from.

use glam::Vec3A;
use hairline_geometry::{Model, map_with_near_cones};
use nalgebra::Point3;
use rayon::prelude::*;

use crate::RayCaster;
use crate::pinhole::{Pinhole, double};

pub(super) const MAX_CHOICES: usize = 5;
/// What a seam along one edge costs, in the logarithm of pixels per area.
const SEAM_COST: f32 = 0.5;
/// Rounds in which each triangle's preferences are blended with its neighbours'.
const ROUNDS: usize = 12;

/// A view that shows all of a triangle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    pub view: u32,
    /// The logarithm of its pixels per area, less a little towards the photo's rim.
    merit: f32,
}

/// Best first.
pub(super) type Choices = [Option<Choice>; MAX_CHOICES];

pub(super) fn choices(model: &Model, views: &[usize], caster: &RayCaster) -> Vec<Choices> {
    let mesh = caster.mesh();
    let cameras = Vec::from_iter(views.iter().map(|&view| Pinhole::covering(model, view, 1, 1)));
    let cones = Vec::from_iter(cameras.iter().map(Pinhole::cone));
    let choose = |triangle: usize, near: &[usize]| {
        let corners @ [a, b, c] =
            mesh.triangles[triangle].map(|vertex| Vec3A::from(mesh.vertices[vertex as usize]));
        let (middle, normal) = ((a + b + c) / 3.0, (b - a).cross(c - a).normalize_or_zero());
        let size = a.distance(b).max(a.distance(c));
        let mut ranked = Vec::with_capacity(near.len());
        ranked.extend(near.iter().filter_map(|&index| {
            Some((merit(&cameras[index], middle, normal)?, views[index], cameras[index].eye))
        }));
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let seeing = ranked.into_iter().filter(|&(_, view, eye)| {
            let margin = size.max(0.004 * eye.distance(middle));
            corners.iter().all(|&corner| is_in_photo(model, view, &double(corner)))
                && !caster.hides(&double(eye), &double(middle), f64::from(margin))
        });
        let mut choices = [None; MAX_CHOICES];
        for (choice, (merit, view, _)) in choices.iter_mut().zip(seeing) {
            *choice = Some(Choice { view: view as u32, merit });
        }
        choices
    };
    map_with_near_cones(mesh.triangles.len(), &cones, |triangle| [mesh.centroid(triangle)], choose)
}

fn merit(camera: &Pinhole, point: Vec3A, normal: Vec3A) -> Option<f32> {
    let in_camera = camera.to_camera(point);
    let (x, y) = camera.pixel_of(in_camera)?;
    let facing = normal.dot(camera.eye - point) / in_camera.length();
    let rim = |at: usize, side: usize| (2.0 * at as f32 / side as f32 - 1.0).powi(4);
    let off_centre = rim(x, camera.width).max(rim(y, camera.height));
    // A small triangle that faces slightly away is a wrinkle, and looks best in its neighbours' photo.
    (facing > -0.3).then(|| {
        ((facing.max(0.0) + 0.1) * camera.focal.powi(2) / in_camera.length_squared()).ln() - 0.5 * off_centre
    })
}

fn is_in_photo(model: &Model, view: usize, point: &Point3<f64>) -> bool {
    model.project(view, point).is_some_and(|pixel| model.cameras[model.views[view].camera].contains(&pixel))
}

/// A good view for each triangle, with few seams; `None` for those that no photo shows.
pub(super) fn labels(choices: &[Choices], neighbours: &[[u32; 3]]) -> Vec<Option<u32>> {
    // How far each choice falls behind the triangle's best; a view that it lacks is far behind.
    const LACKING: f32 = 3.0 * SEAM_COST;
    let own = |choices: &Choices| {
        choices.map(|choice| {
            choice.zip(choices[0]).map_or(f32::INFINITY, |(choice, best)| best.merit - choice.merit)
        })
    };
    let mut costs: Vec<[f32; MAX_CHOICES]> = choices.iter().map(own).collect();
    for _ in 0..ROUNDS {
        let blended = |(triangle, around): (usize, &[u32; 3])| {
            let mut total = own(&choices[triangle]);
            for (total, choice) in total.iter_mut().zip(choices[triangle].iter().flatten()) {
                for &other in around {
                    let same =
                        |theirs: &Option<Choice>| theirs.is_some_and(|theirs| theirs.view == choice.view);
                    let cost = choices[other as usize]
                        .iter()
                        .position(same)
                        .map_or(LACKING, |at| costs[other as usize][at]);
                    *total += 0.6 * cost.min(LACKING);
                }
            }
            let least = total.into_iter().fold(f32::MAX, f32::min);
            total.map(|cost| cost - least)
        };
        costs = neighbours.par_iter().enumerate().map(blended).collect();
    }
    let cheapest = |(choices, costs): (&Choices, &[f32; MAX_CHOICES])| {
        choices.iter().flatten().zip(costs).min_by(|a, b| a.1.total_cmp(b.1)).map(|(choice, _)| choice.view)
    };
    choices.iter().zip(&costs).map(cheapest).collect()
}
