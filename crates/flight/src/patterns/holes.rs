//! Surface that is probably there, although the model lacks it.

use std::collections::HashMap;

use hairline_surface::Mesh;
use rayon::prelude::*;

use crate::air::{Probe, Sights, Solids};
use crate::{Point, Vector};

/// Carries the mesh on past its rims, flat, until it meets the model again or air that was seen through.
pub(crate) fn beyond_rims(solids: &Solids, sights: &Sights, step_m: f64, reach_m: f64) -> Vec<[Point; 3]> {
    let (surface, mesh) = (solids.surface, solids.surface.mesh());
    let strip = |([from, to], triangle): ([Point; 2], usize)| {
        let (middle, mut triangles) = (from.lerp(&to, 0.5), Vec::new());
        let (rough, along) = (mesh.normal(triangle), (to - from).normalize());
        if solids.ground.holds(&middle, rough.z) {
            return triangles;
        }
        // A rim is often curled or frayed, so the plane is that of the surface a step behind it.
        let behind = [1.0, 2.0].map(|steps| {
            let above = middle + (rough.cross(&along) * steps + rough) * step_m;
            surface.cast(&above, &-rough).filter(|hit| (hit.distance - step_m).abs() < step_m / 3.0)
        });
        let normal = match behind {
            [Some(near), Some(far)] if near.normal.dot(&far.normal) > 0.95 => far.normal,
            _ => return triangles,
        };
        let outward = along.cross(&normal).try_normalize(0.5).unwrap_or(Vector::zeros()) * step_m;
        let sights = sights.around(&middle, reach_m + 2.0 * step_m);
        for steps in (1..=(reach_m / step_m) as u32).map(f64::from) {
            let end = middle + outward * steps;
            if !solids.obstacles.is_clear(&Probe::Point(end), 0.6 * step_m)
                || sights.saw_through(&(end - normal * step_m / 2.0))
            {
                break;
            }
            let [near, far] = [steps - 1.0, steps].map(|steps| [from, to].map(|end| end + outward * steps));
            triangles.extend([[near[1], near[0], far[0]], [near[1], far[0], far[1]]]);
        }
        triangles
    };
    rims(mesh).into_par_iter().flat_map_iter(strip).collect()
}

/// The edges that belong to one triangle only, each running as its triangle does, with that triangle.
fn rims(mesh: &Mesh) -> Vec<([Point; 2], usize)> {
    let key = |vertex: u32| mesh.vertices[vertex as usize].map(|at| (f64::from(at) * 1e4).round() as i64);
    let edges = || {
        let of_triangle = |(triangle, &[a, b, c]): (usize, &[u32; 3])| {
            [[a, b], [b, c], [c, a]].map(|ends| (ends, triangle))
        };
        mesh.triangles.iter().enumerate().flat_map(of_triangle)
    };
    let mut numbers = HashMap::new();
    let welded: Vec<u32> =
        (0..mesh.vertices.len() as u32).map(|at| *numbers.entry(key(at)).or_insert(at)).collect();
    let mut known: Vec<[u32; 2]> = edges().map(|(ends, _)| ends.map(|end| welded[end as usize])).collect();
    known.sort_unstable();
    let is_alone = |([from, to], _): &([u32; 2], usize)| {
        known.binary_search(&[welded[*to as usize], welded[*from as usize]]).is_err()
    };
    let point = |vertex: u32| Point::from(mesh.vertices[vertex as usize].map(f64::from));
    edges().filter(is_alone).map(|(ends, triangle)| (ends.map(point), triangle)).collect()
}
