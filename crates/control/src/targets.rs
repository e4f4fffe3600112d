//! Red and yellow targets carry no names, so they are told apart by where they lie.

use hairline_geometry::{Model, Observation, fit_similarity};
use nalgebra::{Point3, Similarity3};

use crate::Shot;
use crate::fit::{Fit, Pair, scatter};
use crate::locate::{MARKER_SIGMA_PX, Spot, meet};

const AGREEMENT_PX: f64 = 3.0;
/// Two sightings of different things can meet by chance; three hardly do.
const LEAST_SIGHTINGS: usize = 3;
/// The search tries every ordered triple of this many points.
const MAX_POINTS: usize = 60;

/// The targets that several photos agree on, the most seen first.
pub(crate) fn locate_targets(model: &Model, shots: &[Shot]) -> Vec<Spot> {
    let sightings = model.views.iter().enumerate().flat_map(|(view, placed)| {
        shots[placed.photo].targets.iter().map(move |&pixel| Observation {
            view,
            pixel,
            sigma_px: MARKER_SIGMA_PX,
        })
    });
    let (mut open, mut spots): (Vec<Observation>, Vec<Spot>) = (sightings.collect(), Vec::new());
    while let Some(seed) = open.pop() {
        let agrees =
            |at: &Point3<f64>, seen: &Observation| model.reprojection_error_px(at, seen) < AGREEMENT_PX;
        let meetings = open.iter().filter_map(|&other| {
            meet(model, &[seed, other]).filter(|at| agrees(at, &seed) && agrees(at, &other))
        });
        let support = |at: Point3<f64>| -> Vec<Observation> {
            open.iter().copied().filter(|seen| agrees(&at, seen)).chain([seed]).collect()
        };
        let best =
            meetings.take(20).map(support).max_by_key(Vec::len).filter(|best| best.len() >= LEAST_SIGHTINGS);
        if let Some((spot, _)) = best.and_then(|best| Spot::find(model, &best).ok()) {
            open.retain(|seen| !agrees(&spot.position, seen));
            spots.push(spot);
        }
    }
    spots.sort_by_key(|spot| std::cmp::Reverse(spot.observations.len()));
    spots
}

/// For each surveyed point its target, or `None` unless one way to pair them is clearly the best.
///
/// `rough` is the model's placement by other means, with how far off it may be in metres.
pub(crate) fn match_targets(
    targets: &[Spot],
    points: &[Point3<f64>],
    rough: Option<(&Fit, f64)>,
) -> Option<Vec<Option<usize>>> {
    let pairing = |world_from_model: &Similarity3<f64>, within_m: f64| -> Vec<Option<usize>> {
        let only_near = |point: &Point3<f64>| {
            let is_near = |target: &usize| {
                (world_from_model * targets[*target].position - point).xy().norm() < within_m
            };
            let mut near = (0..targets.len()).filter(is_near);
            near.next().filter(|_| near.next().is_none())
        };
        let found: Vec<Option<usize>> = points.iter().map(only_near).collect();
        found
            .iter()
            .map(|&target| target.filter(|_| found.iter().filter(|other| **other == target).count() == 1))
            .collect()
    };
    let matches = |pairing: &[Option<usize>]| pairing.iter().flatten().count();
    if let Some((fit, slack_m)) = rough {
        let nearest = pairing(&fit.world_from_model, slack_m);
        if matches(&nearest) == points.len().min(targets.len()) && matches(&nearest) > 0 {
            return Some(nearest);
        }
    }
    let within_m = 0.03 * scatter(points.iter().copied()).trace().sqrt();
    let mut pairings: Vec<Vec<Option<usize>>> = Vec::new();
    for from in triples(targets.len().min(5)).filter(|[a, b, c]| a < b && b < c) {
        let from = from.map(|target| targets[target].position);
        for to in triples(points.len().min(MAX_POINTS)) {
            let to = to.map(|point| points[point]);
            let placement = similar_triangles(&from, &to, within_m).filter(|placement| {
                rough.is_none_or(|(fit, slack_m)| is_like(placement, &fit.world_from_model, &from, slack_m))
            });
            pairings.extend(placement.map(|placement| pairing(&placement, within_m)));
        }
    }
    pairings.sort_by(|a, b| matches(b).cmp(&matches(a)).then(a.cmp(b)));
    pairings.dedup();
    let (best, runner_up) =
        (matches(pairings.first()?), pairings.get(1).map_or(0, |pairing| matches(pairing)));
    // Any three points fit some triangle tolerably.
    (best >= if rough.is_some() { 3 } else { 4 } && best > runner_up).then(|| pairings.swap_remove(0))
}

fn triples(count: usize) -> impl Iterator<Item = [usize; 3]> {
    let all =
        (0..count.pow(3)).map(move |index| [index % count, index / count % count, index / count / count]);
    all.filter(|[a, b, c]| a != b && b != c && a != c)
}

fn similar_triangles(
    from: &[Point3<f64>; 3],
    to: &[Point3<f64>; 3],
    within_m: f64,
) -> Option<Similarity3<f64>> {
    let [from_sides, to_sides] =
        [from, to].map(|[a, b, c]| nalgebra::Vector3::new((a - b).norm(), (b - c).norm(), (c - a).norm()));
    let is_similar = (from_sides * to_sides.sum() / from_sides.sum() - to_sides).amax() < within_m;
    is_similar.then(|| fit_similarity(from, to)).flatten()
}

fn is_like(
    placement: &Similarity3<f64>,
    rough: &Similarity3<f64>,
    points: &[Point3<f64>],
    slack_m: f64,
) -> bool {
    let is_near = |&in_model: &Point3<f64>| {
        let pair = Pair {
            in_model,
            in_world: rough * in_model,
            sigma_m: nalgebra::Vector3::new(1.0, 1.0, f64::INFINITY),
        };
        pair.error_m(placement).norm() < 2.0 * slack_m
    };
    placement.isometry.rotation.angle_to(&rough.isometry.rotation) < 30f64.to_radians()
        && points.iter().all(is_near)
}
