//! Where an aircraft may be.
//!
//! It flies by itself only where the whole column of air above it is known to be empty. So it always has sky
//! for its satellites, and from anywhere it can climb straight up and go home.

mod cells;
mod margin;
mod obstacles;
mod sight;
mod take_off;

use hairline_surface::RayCaster;
use rayon::prelude::*;

use self::cells::Cells;
pub use self::margin::Margin;
pub(crate) use self::obstacles::{Obstacles, Probe};
pub(crate) use self::sight::{Sight, Sights};
pub(crate) use self::take_off::TakeOff;
use crate::ground::Ground;
use crate::{Point, Scan, Vector};

/// Every tested place keeps this much more than the margin, so that the way between two of them keeps it too.
pub(crate) const SPARE_M: f64 = 0.02;
/// What may drive on anything that faces up.
const TRAFFIC_HEIGHT_M: f64 = 5.0;
/// A tie point this far from the mesh, in three photos, is on something that the mesh leaves out.
const STRAY_M: f64 = 0.3;

/// How a place can be reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    Waypoint,
    /// Under or right beside something overhead, where GNSS fails.
    Overhung,
    /// In, under or near air that no earlier photo saw through.
    Unseen,
    /// No waypoints were asked for.
    ByHand,
}

/// What the model shows.
pub(crate) struct Solids<'a> {
    pub surface: &'a RayCaster,
    pub obstacles: Obstacles,
    pub ground: Ground,
    top_m: f64,
    pub has_traffic: bool,
}

impl Solids<'_> {
    pub fn new(surface: &RayCaster, has_traffic: bool) -> Solids<'_> {
        let mesh = surface.mesh();
        let top_m = mesh.vertices.iter().map(|vertex| vertex[2]).fold(f32::MIN, f32::max).into();
        Solids { surface, obstacles: Obstacles::of(mesh), ground: Ground::of(mesh), top_m, has_traffic }
    }

    pub fn carries_traffic(&self, point: &Point, normal: &Vector) -> bool {
        self.has_traffic && normal.z > 0.7 && !self.ground.holds(point, normal.z)
    }
}

/// What is known of the air around the surface that is to be photographed.
struct Known {
    cells: Cells,
    /// Unknown cells next to empty ones, and tie points off the mesh.
    doubts: Obstacles,
    /// How far each of them may reach.
    doubt_m: f64,
    /// The roofs of the traffic.
    roofs: Obstacles,
    /// Above this box is nothing, and beside it anything.
    bounds: [Point; 2],
    /// Of the doubts and the roofs.
    top_m: f64,
}

pub(crate) struct Airspace<'a> {
    pub solids: &'a Solids<'a>,
    pub margin: Margin,
    known: Option<Known>,
}

impl<'a> Airspace<'a> {
    pub fn by_hand(solids: &'a Solids, margin: Margin) -> Airspace<'a> {
        Airspace { solids, margin, known: None }
    }

    /// The top of `bounds` is the obstacle height.
    pub fn new(
        solids: &'a Solids,
        margin: Margin,
        scan: &Scan,
        sights: &Sights,
        bounds: [Point; 2],
    ) -> Airspace<'a> {
        let cells = Cells::new(bounds, (margin.total_m() / 8.0).min(0.25), sights);
        let strays = scan.model.points.par_iter().filter(|tie| {
            tie.observations.len() >= 3
                && tie.position.z < bounds[1].z
                && solids.ground.height_of(&tie.position) > 0.0
                && solids.obstacles.is_clear(&Probe::Point(tie.position), STRAY_M)
        });
        let mut doubts: Vec<Point> = strays.map(|tie| tie.position).collect();
        doubts.extend(cells.frontier(solids.surface));
        let mesh = solids.surface.mesh();
        let roads = (0..mesh.triangles.len())
            .filter(|&triangle| solids.carries_traffic(&mesh.centroid(triangle), &mesh.normal(triangle)));
        let roads = roads.filter(|&triangle| mesh.centroid(triangle).z <= bounds[1].z);
        let roof = |triangle| mesh.corners(triangle).map(|corner| corner + Vector::z() * TRAFFIC_HEIGHT_M);
        let roofs: Vec<[Point; 3]> = roads.map(roof).collect();
        // The stated obstacle height may have left the traffic out.
        let doubt_m = cells.side_m + sights.blur_m;
        let top_m = roofs.iter().flatten().map(|corner| corner.z).fold(bounds[1].z + doubt_m, f64::max);
        let (roofs, doubts) =
            (Obstacles::new(roofs.into_iter()), Obstacles::new(doubts.into_iter().map(|at| [at; 3])));
        Airspace { solids, margin, known: Some(Known { cells, doubts, doubt_m, roofs, bounds, top_m }) }
    }

    /// The height at which the aircraft comes and goes; `None` if it is flown by hand.
    pub fn ceiling_m(&self) -> Option<f64> {
        Some(self.known.as_ref()?.top_m + self.margin.total_m() + 2.0 * SPARE_M)
    }

    /// `None` where the aircraft must not be at all.
    pub fn access(&self, point: &Point) -> Option<Access> {
        let (solids, least) = (self.solids, self.margin.total_m() + SPARE_M);
        let is_on_road = || {
            solids.surface.cast(point, &-Vector::z()).is_some_and(|below| {
                below.distance < TRAFFIC_HEIGHT_M + least
                    && solids.carries_traffic(&(point - Vector::z() * below.distance), &below.normal)
            })
        };
        if solids.ground.height_of(point) < least
            || !solids.obstacles.is_clear(&Probe::Point(*point), least)
            || is_on_road()
        {
            return None;
        }
        let Some(known) = &self.known else { return Some(Access::ByHand) };
        let column = Probe::Column(*point);
        Some(if !solids.obstacles.is_clear(&column, least) || !known.roofs.is_clear(&column, least) {
            Access::Overhung
        } else if known.room(point, least, least) < least {
            Access::Unseen
        } else {
            Access::Waypoint
        })
    }

    /// Whether the aircraft may fly a straight leg by itself.
    pub fn allows(&self, from: &Point, to: &Point) -> bool {
        let Some(known) = &self.known else { return false };
        let (margin, length) = (self.margin.total_m(), (to - from).norm());
        let (least, most) = (margin + SPARE_M, 1.25 * margin + 2.0 * SPARE_M);
        let room_at = |point: Point| {
            let column = Probe::Column(point);
            let room = self.solids.obstacles.distance(&column, least, most);
            known.room(&point, least, known.roofs.distance(&column, least, room))
        };
        // No step is longer than the room to spare at its two ends together.
        let mut along = 0.0;
        while along < length {
            let room = room_at(from.lerp(to, along / length));
            if room < least {
                return false;
            }
            along += room - margin + SPARE_M;
        }
        room_at(*to) >= least
    }
}

impl Known {
    /// From the column above a point to unknown air, within the limits of [`Obstacles::distance`].
    fn room(&self, point: &Point, least: f64, most: f64) -> f64 {
        let [low, high] = self.bounds;
        if point.z <= high.z && !self.cells.is_empty_at(point) {
            return 0.0;
        }
        let inside = (point - low).min().min((high - point).xy().min()).max(0.0);
        let to_outside = inside.hypot((point.z - high.z).max(0.0));
        let reach = self.doubt_m;
        let to_doubt =
            self.doubts.distance(&Probe::Column(*point), least + reach, most + reach + 1e-9) - reach;
        to_outside.min(to_doubt).min(most)
    }
}
