//! Rings round a pier, which follow its section at the stand-off.

use std::collections::BTreeSet;

use nalgebra::{Point2, Vector2};

use super::{aimed_at, stations};
use crate::extent::{bounds, span};
use crate::ground::Ground;
use crate::site::{Planned, Site};
use crate::spots::{Spot, Spots};
use crate::{Refusal, Vector};

/// A map's picture can be this far off.
const SEARCH_M: f64 = 6.0;
/// The most that the view turns between two photos.
const TURN_DEG: f64 = 10.0;
const DIRECTIONS: usize = 180;

/// The upright surface of the pier nearest to a place, from its foot to where it widens into a cap or a deck.
pub(crate) fn pier_near(spots: &Spots, ground: &Ground, place: &Point2<f64>) -> Result<Vec<Spot>, Refusal> {
    let off = |spot: &Spot| (spot.point.xy() - place).norm();
    let remoteness = |spot: &Spot| off(spot) + 2.0 * ground.height_of(&spot.point);
    let near = spots.all.iter().filter(|spot| off(spot) < SEARCH_M);
    let foot = near.min_by(|a, b| remoteness(a).total_cmp(&remoteness(b)));
    let foot = foot.ok_or(Refusal::NothingThere("no pier within 6 m of that place"))?.point;

    let (step_m, link_m) = (spots.spacing_m, 2.5 * spots.spacing_m);
    let (mut pier, mut below, mut girth_m) = (Vec::new(), vec![foot], f64::INFINITY);
    for level in 0.. {
        let floor = foot.z + step_m * f64::from(2 * level - 1);
        let is_level = |spot: &usize| (floor..floor + 2.0 * step_m).contains(&spots.all[*spot].point.z);
        let (mut section, mut pending) = (BTreeSet::new(), below);
        pending.iter_mut().for_each(|point| point.z = floor + step_m);
        while let Some(point) = pending.pop() {
            let new = spots.near(&point, link_m).filter(is_level).filter(|&spot| section.insert(spot));
            pending.extend(new.map(|spot| spots.all[spot].point));
        }
        below = section.iter().map(|&spot| spots.all[spot].point).collect();
        let [least, most] = bounds(below.iter().copied());
        let across_m = (most - least).xy().norm();
        if below.is_empty() || across_m > 1.4 * girth_m + step_m {
            break;
        }
        // The lowest section may be cut by the ground.
        girth_m = if level == 0 { f64::INFINITY } else { across_m };
        pier.extend(section.into_iter().map(|spot| spots.all[spot]));
    }
    Ok(pier)
}

/// All of the site's spots are on the pier.
pub(crate) fn orbit(site: &Site) -> Result<Vec<Planned>, Refusal> {
    let ([along_m, up_m], spots) = (site.optics.spacing_m, &site.spots.all);
    let mut aims = Vec::new();
    for height in stations(span(spots.iter().map(|spot| spot.point.z)), up_m) {
        let section =
            spots.iter().filter(|spot| (spot.point.z - height).abs() <= up_m.max(site.spots.spacing_m));
        let section: Vec<Vector2<f64>> = section.map(|spot| spot.point.xy().coords).collect();
        let outermost = |index: usize| {
            let (sin, cos) = (std::f64::consts::TAU * index as f64 / DIRECTIONS as f64).sin_cos();
            let normal = Vector::new(cos, sin, 0.0);
            let point = section.iter().max_by(|a, b| a.dot(&normal.xy()).total_cmp(&b.dot(&normal.xy())))?;
            Some(Spot { point: point.push(height).into(), normal, area_m2: 0.0 })
        };
        let hull: Vec<Spot> = (0..=DIRECTIONS).filter_map(outermost).collect();
        // Moving and turning both use up overlap.
        let turn = 360.0 / DIRECTIONS as f64 / TURN_DEG;
        let cost = |pair: &[Spot]| turn + (pair[1].point - pair[0].point).norm() / along_m;
        let total: f64 = hull.windows(2).map(cost).sum();
        let (mut next, step) = (0.0, total / total.ceil());
        for pair in hull.windows(2) {
            while next < cost(pair) - 1e-9 {
                let share = next / cost(pair);
                let normal = pair[0].normal.lerp(&pair[1].normal, share).normalize();
                aims.push(Spot { point: pair[0].point.lerp(&pair[1].point, share), normal, area_m2: 0.0 });
                next += step;
            }
            next -= cost(pair);
        }
    }
    aimed_at(site, &aims)
}
