//! Lifts a trace through the lens onto the surface.

use std::f64::consts::TAU;

use hairline_crack::{Branch, Trace};
use hairline_geometry::Ray;
use hairline_surface::RayCaster;
use nalgebra::{Point2, Point3, Vector2, Vector3};

use crate::Eye;
use crate::eye::LEAST_FACING;
use crate::sighting::{pixel, tangent};

/// The surface is also probed this far to either side of a crack, at every few points.
const SIDE_PX: f64 = 6.0;
const PROBE_EVERY: usize = 4;
/// A side that lies this far off the crack's plane is another surface.
const STEP_PX: f64 = 12.0;
/// The cosine of the fold between the two sides that makes an edge.
const FOLD: f64 = 0.7;
/// Where a ray misses the mesh, the nearest surface within these distances is taken to continue.
const SEARCH_PX: [f64; 6] = [8.0, 20.0, 50.0, 120.0, 280.0, 600.0];

/// A point of a trace, on the surface.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spot {
    pub at: Point3<f64>,
    pub normal: Vector3<f64>,
    /// Of the plane through the camera that holds the crack here.
    pub sheet_normal: Vector3<f64>,
    /// The side of a pixel if the surface were square-on, and its true size across the crack.
    pub pixel_size: f64,
    pub size_across: f64,
    pub facing: f64,
    pub on_mesh: bool,
    pub on_edge: bool,
}

impl Spot {
    pub fn is_measurable(&self) -> bool {
        self.facing >= LEAST_FACING
    }
}

#[derive(Clone, Copy)]
struct Plane {
    point: Point3<f64>,
    normal: Vector3<f64>,
}

impl Plane {
    fn meet(&self, (origin, direction): Ray) -> Option<Point3<f64>> {
        let facing = -direction.dot(&self.normal);
        (facing > 0.02).then(|| origin + direction * ((origin - self.point).dot(&self.normal) / facing))
    }
}

/// For each point of each branch; `None` where there is no surface near it.
pub(super) fn lift(trace: &Trace, eye: &Eye, surface: &RayCaster) -> Vec<Vec<Option<Spot>>> {
    trace.branches.iter().map(|branch| lift_branch(branch, eye, surface)).collect()
}

fn lift_branch(branch: &Branch, eye: &Eye, surface: &RayCaster) -> Vec<Option<Spot>> {
    // Through a hole, a ray meets the back of the far side.
    let hit = |at: &Point2<f64>| {
        let (origin, direction) = eye.ray(at);
        let hit = surface.cast(&origin, &direction).filter(|hit| hit.normal.dot(&direction) < 0.0)?;
        Some(Plane { point: origin + direction * hit.distance, normal: hit.normal })
    };
    let nearby = |at: &Point2<f64>| {
        SEARCH_PX.iter().find_map(|radius| {
            let ring = (0..8).map(|i| {
                at + Vector2::new((TAU * f64::from(i) / 8.0).cos(), (TAU * f64::from(i) / 8.0).sin())
                    * *radius
            });
            ring.filter_map(|at| hit(&at))
                .min_by(|a, b| eye.pixel_size(&a.point).total_cmp(&eye.pixel_size(&b.point)))
        })
    };
    let (mut sides, mut assumed) = ([None; 2], None);
    let spot = |index: usize| {
        let (at, along) = (pixel(branch.points[index]), tangent(branch, index));
        let (across, own) = (Vector2::new(-along.y, along.x), hit(&at));
        if index.is_multiple_of(PROBE_EVERY) {
            let reach = SIDE_PX + branch.widths[index].map_or(0.0, |width| f64::from(width.px(None)));
            sides = [reach, -reach].map(|reach| hit(&(at + across * reach)));
            assumed = None;
        }
        let plane = own.or_else(|| *assumed.get_or_insert_with(|| nearby(&at)))?;
        let ray = eye.ray(&at);
        let point = plane.meet(ray)?;
        let pixel_size = eye.pixel_size(&point);
        let steps = |side: &Plane| (side.point - point).dot(&plane.normal).abs() > STEP_PX * pixel_size;
        let on_edge = own.is_some()
            && match sides {
                [Some(left), Some(right)] => {
                    steps(&left) || steps(&right) || left.normal.dot(&right.normal) < FOLD
                }
                [left, right] => left.is_some() != right.is_some(),
            };
        // The crack itself may dent the mesh, so its sides say more about the slant.
        let flanks =
            sides.iter().flatten().filter(|_| !on_edge).map(|side| side.normal).sum::<Vector3<f64>>();
        let plane = Plane { point, normal: (flanks + 0.5 * plane.normal).normalize() };
        let [forwards, sideways] =
            [along, across].map(|way| plane.meet(eye.ray(&(at + way))).map(|next| next - point));
        let along = forwards?.try_normalize(0.0)?;
        Some(Spot {
            at: point,
            normal: plane.normal,
            sheet_normal: ray.1.cross(&along).try_normalize(0.0)?,
            pixel_size,
            size_across: along.cross(&sideways?).norm(),
            facing: -ray.1.dot(&plane.normal),
            on_mesh: own.is_some(),
            on_edge,
        })
    };
    (0..branch.points.len()).map(spot).map(|spot| spot.filter(|spot| spot.pixel_size > 0.0)).collect()
}
