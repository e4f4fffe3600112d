//! Lines to and fro in front of a face, or under a soffit.

use std::collections::BTreeMap;

use super::{aimed_at, stations};
use crate::extent::span;
use crate::site::{Planned, SQUARE_ON_DEG, Site};
use crate::spots::Spot;
use crate::{Refusal, Shot, Vector};

/// One line of photos serves the surfaces that lie within this share of the stand-off behind each other.
const LAYER: f64 = 0.1;

pub(crate) fn faces(spot: &Spot, way: &Vector) -> bool {
    spot.normal.dot(way) >= SQUARE_ON_DEG.to_radians().cos()
}

/// The way that most of the surface faces, of that which faces within 45° of a rough direction.
pub(crate) fn main_normal(spots: &[Spot], roughly: &Vector) -> Option<Vector> {
    [45.0_f64, 30.0, 15.0, 15.0].into_iter().try_fold(*roughly, |way, within_deg| {
        let near = spots.iter().filter(|spot| spot.normal.dot(&way) >= within_deg.to_radians().cos());
        let sum: Vector = near.map(|spot| spot.normal * spot.area_m2).sum();
        sum.try_normalize(1e-9).or((way != *roughly).then_some(way))
    })
}

/// All of the site's spots face about along `normal`.
pub(crate) fn sweep(site: &Site, normal: &Vector) -> Result<Vec<Planned>, Refusal> {
    let cam_from_world = Shot::of(&Default::default(), normal, 0.0, site.heading_deg).cam_from_world();
    let in_cam: Vec<_> = site.spots.all.iter().map(|spot| cam_from_world * spot.point).collect();
    let [columns, rows] =
        [0, 1].map(|axis| stations(span(in_cam.iter().map(|at| at[axis])), site.optics.spacing_m[axis]));
    let nearest = |stations: &[f64], at: f64| {
        let step = stations.get(1).map_or(f64::INFINITY, |second| second - stations[0]);
        ((at - stations[0]) / step).round() as usize
    };
    let mut cells: BTreeMap<[usize; 2], Vec<usize>> = BTreeMap::new();
    for (spot, at) in in_cam.iter().enumerate() {
        cells.entry([nearest(&rows, at.y), nearest(&columns, at.x)]).or_default().push(spot);
    }
    let mut aims = Vec::new();
    for ([row, column], mut members) in cells {
        members.sort_by(|&a, &b| in_cam[b].z.total_cmp(&in_cam[a].z));
        let mut served = f64::INFINITY;
        for depth in members.into_iter().map(|spot| in_cam[spot].z) {
            if depth < served {
                served = depth - LAYER * site.optics.stand_off_m;
                // Just in front of the layer, or its own bumps would hide the aim.
                let in_front = served.max(depth - site.spots.spacing_m / 2.0);
                let point =
                    cam_from_world.inverse_transform_point(&[columns[column], rows[row], in_front].into());
                let place = [row, if row % 2 == 0 { column } else { columns.len() - column }];
                aims.push((place, Spot { point, normal: *normal, area_m2: 0.0 }));
            }
        }
    }
    aims.sort_by_key(|(place, _)| *place);
    aimed_at(site, &aims.into_iter().map(|(_, aim)| aim).collect::<Vec<_>>())
}
