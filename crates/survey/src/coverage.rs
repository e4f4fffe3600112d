//! How well each triangle of a surface was photographed.

use hairline_geometry::{SightCone, map_with_near_cones};
use hairline_surface::RayCaster;
use serde::{Deserialize, Serialize};

use crate::{Eye, WIDTH_BREAKS_MM, rounded, width_class};

/// Sizes are in thousandths of the model's unit, which are millimetres if it has a scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    /// Those that saw it within 70° of square-on.
    pub photos: u16,
    pub best_mm_per_px: Option<f32>,
    /// The narrowest crack that would be found nine times in ten. `None` means not inspected.
    pub detection_limit_mm: Option<f32>,
}

/// Of the modelled surface only: what no two photos saw is not in the model, and was not inspected either.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct CoverageRecord {
    pub surface_m2: f64,
    /// Unseen, blurred or too slanted.
    pub not_inspected_m2: f64,
    /// By the class of its detection limit; the classes break at 0.1, 0.2, 0.3, 0.5, 1 and 5 mm.
    pub inspected_m2: [f64; WIDTH_BREAKS_MM.len() + 1],
}

pub fn coverage(surface: &RayCaster, eyes: &[Eye]) -> Vec<Coverage> {
    let mesh = surface.mesh();
    let of_triangle = |triangle: usize, near: &[usize]| {
        let (point, normal) = (mesh.centroid(triangle), mesh.normal(triangle));
        let least = |so_far: Option<f32>, other: Option<f64>| {
            so_far.into_iter().chain(other.map(|size| 1e3 * size as f32)).reduce(f32::min)
        };
        near.iter().map(|&index| &eyes[index]).fold(Coverage::default(), |so_far, eye| {
            eye.glimpse(&point, &normal, surface).map_or(so_far, |glimpse| Coverage {
                photos: so_far.photos.saturating_add(1),
                best_mm_per_px: least(so_far.best_mm_per_px, Some(glimpse.pixel_size)),
                detection_limit_mm: least(
                    so_far.detection_limit_mm,
                    eye.detection_limit_px.map(|px| px * glimpse.pixel_size),
                ),
            })
        })
    };
    let cones: Vec<_> = eyes.iter().map(|eye| SightCone::of(eye.model, eye.view)).collect();
    map_with_near_cones(mesh.triangles.len(), &cones, |triangle| [mesh.centroid(triangle)], of_triangle)
}

impl CoverageRecord {
    /// For a surface in metres.
    pub fn new(surface: &RayCaster, coverage: &[Coverage]) -> CoverageRecord {
        let (mut not_inspected, mut inspected) = (0.0, [0.0; WIDTH_BREAKS_MM.len() + 1]);
        for (triangle, coverage) in coverage.iter().enumerate() {
            let class = coverage.detection_limit_mm.map(|limit| width_class(limit.into()));
            *class.map_or(&mut not_inspected, |class| &mut inspected[class]) += surface.mesh().area(triangle);
        }
        CoverageRecord {
            surface_m2: rounded(not_inspected + inspected.iter().sum::<f64>(), 3),
            not_inspected_m2: rounded(not_inspected, 3),
            inspected_m2: inspected.map(|area| rounded(area, 3)),
        }
    }
}
