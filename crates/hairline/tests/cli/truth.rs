//! The cracks that a scene really has, and how an inspection compares with them.

use hairline::Inspection;
use hairline_geodesy::{Crs, LocalFrame};
use hairline_survey::Crack;
use hairline_synth::{Drone, Place, Scene, View};
use nalgebra::{Point3, Vector3};

/// The tolerances hold up to this size of pixel, and grow with a larger one.
const COARSEST_MM_PER_PX: f64 = 0.8;

pub struct Truth {
    frame: LocalFrame,
    /// A factor on the tolerances.
    slack: f64,
    cracks: Vec<TrueCrack>,
}

#[derive(Default)]
struct TrueCrack {
    points: Vec<Point3<f64>>,
    length_mm: f64,
    area_mm2: f64,
    max_width_mm: f64,
}

#[derive(Debug)]
pub struct Score {
    #[allow(dead_code)] // only the example reads it
    pub true_width_mm: f64,
    /// The ids of the reported cracks that lie on this one. The rest is about the first of them.
    pub reported: Vec<String>,
    /// The lesser of the shares of each line that lie within 2 mm of the other.
    pub within_2_mm: f64,
    pub length_error: f64,
    pub length_inside: bool,
    /// In units of 0.12 mm or 4 %, whichever is more.
    pub mean_width_error: f64,
    pub max_width_inside: bool,
}

impl Truth {
    /// Two cracks that start at the same point, on either side of a corner, are one.
    pub fn of(scene: &Scene, drone: &Drone, mm_per_px: f64) -> Truth {
        let mut cracks: Vec<TrueCrack> = Vec::new();
        for (face, crack) in scene.cracks() {
            let pairs = crack.branches.iter().flat_map(|branch| branch.points_mm().windows(2));
            let halves = pairs.flat_map(|pair| [pair[0], pair[0].lerp(&pair[1], 0.5)]);
            let points: Vec<_> = halves.map(|at| face.point(&at)).collect();
            let same_start = cracks.iter().position(|other| (other.points[0] - points[0]).norm() < 1e-6);
            let index = same_start.unwrap_or(cracks.len());
            cracks.extend(same_start.is_none().then(TrueCrack::default));
            let whole = &mut cracks[index];
            whole.points.extend(points);
            whole.length_mm += crack.length_mm();
            whole.area_mm2 += crack.length_mm() * crack.mean_width_mm();
            whole.max_width_mm = whole.max_width_mm.max(crack.max_width_mm(mm_per_px));
        }
        Truth { frame: drone.frame(), slack: (mm_per_px / COARSEST_MM_PER_PX).max(1.0), cracks }
    }

    /// A score for each true crack, and the ids of the reported cracks that lie on none.
    pub fn score(&self, inspection: &Inspection) -> (Vec<Score>, Vec<String>) {
        let (origin, crs) = (Point3::from(inspection.frame.as_ref().unwrap().origin), utm());
        let in_scene = |point: &[f64; 3]| {
            self.frame.to_local(&crs.to_geodetic(&(origin + Vector3::from(*point))).unwrap())
        };
        let line = |crack: &Crack| {
            crack.branches.iter().flat_map(|branch| &branch.points).map(in_scene).collect::<Vec<_>>()
        };
        let found: Vec<_> = inspection.cracks.iter().flatten().map(|crack| (crack, line(crack))).collect();
        let share = |of: &[Point3<f64>], near: &[Point3<f64>], mm: f64| {
            let is_near = |point: &&Point3<f64>| {
                near.iter().any(|other| (other - *point).norm() <= self.slack * mm / 1e3)
            };
            of.iter().filter(is_near).count() as f64 / of.len() as f64
        };
        let lies_on = |line: &[Point3<f64>], truth: &TrueCrack| {
            line.first().is_some_and(|start| 1e3 * (start - truth.points[0]).norm() < 3.0 * truth.length_mm)
                && share(line, &truth.points, 3.0) > 0.4
        };
        let score = |truth: &TrueCrack| {
            let own: Vec<_> = found.iter().filter(|(_, line)| lies_on(line, truth)).collect();
            let missing = Crack::default();
            let (crack, line) = own.first().map_or((&missing, &[][..]), |(crack, line)| (crack, line));
            let (mm, mean_width) =
                (|value: Option<f64>| value.unwrap_or(f64::NAN), truth.area_mm2 / truth.length_mm);
            Score {
                true_width_mm: mean_width,
                reported: own.iter().map(|(crack, _)| crack.id.clone()).collect(),
                within_2_mm: share(&truth.points, line, 2.0).min(share(line, &truth.points, 2.0)),
                length_error: mm(crack.length_mm) / truth.length_mm - 1.0,
                length_inside: (mm(crack.length_mm) - truth.length_mm).abs()
                    <= mm(crack.length_uncertainty_mm),
                mean_width_error: (mm(crack.mean_width_mm) - mean_width)
                    / (0.04 * mean_width).max(0.12 * self.slack),
                max_width_inside: (mm(crack.max_width_mm) - truth.max_width_mm).abs()
                    <= mm(crack.width_uncertainty_mm),
            }
        };
        let invented = found.iter().filter(|(_, line)| !self.cracks.iter().any(|truth| lies_on(line, truth)));
        (self.cracks.iter().map(score).collect(), invented.map(|(crack, _)| crack.id.clone()).collect())
    }
}

/// An exact `gcp_list.txt`, with each place marked in every photo that shows it.
pub fn control_file(
    scene: &Scene,
    drone: &Drone,
    views: &[View],
    places: impl Iterator<Item = Place>,
) -> String {
    let mut text = String::from("EPSG:32633\n");
    for (point, place) in places.enumerate() {
        let at = utm().coordinates_of(&drone.frame().to_geodetic(&scene.point(&place))).unwrap();
        for (index, view) in views.iter().enumerate() {
            let Some(pixel) = scene.pixel_of(view, &place) else { continue };
            let (x, y, file) = (pixel.x - 0.5, pixel.y - 0.5, Drone::file_name(index));
            text += &format!("{} {} {} {x} {y} {file} P{point}\n", at.x, at.y, at.z);
        }
    }
    text
}

fn utm() -> Crs {
    Crs::from_epsg(32633).unwrap()
}
