//! The full-size job: for each 30 m of viaduct, 616 geotagged photos, 150 cracks and 12 control points.

use std::path::Path;

use anyhow::Result;
use hairline_synth::{CameraEffects, Drone, Flight, Place, Scatter, Scene, Structures, View};
use nalgebra::{Point2, Point3};
use rayon::prelude::*;

use crate::truth::{Truth, control_file};

/// The photos are from about this far, so 4,056 px give 0.72 mm a pixel.
const DISTANCE_MM: f64 = 2200.0;

pub struct Viaduct {
    scene: Scene,
    views: Vec<View>,
    drone: Drone,
    pub mm_per_px: f64,
}

impl Viaduct {
    /// The concrete has every kind of clutter, and the camera is a random one.
    pub fn new(seed: u64, sections: usize, width_px: u32) -> Viaduct {
        let mut structures = Structures::default();
        structures.concrete.seed = seed;
        let flight = Flight::with_drone_camera(width_px, width_px * 3040 / 4056);
        let mm_per_px = DISTANCE_MM / flight.camera.focal_px();
        let views = (0..sections).fold(flight, Flight::viaduct_section).unsteady(0.04, 1.5, seed).views;
        let mut scene = structures.viaduct(sections);
        scene.faces.par_iter_mut().enumerate().for_each(|(index, face)| {
            let count = match &face.name[..] {
                "girder top" | "girder bottom" => 42,
                "girder south" | "girder north" => 20,
                "pier" => 10,
                name => 4 * usize::from(name.starts_with("pier")),
            };
            let scatter = Scatter {
                count,
                seed: 1000 * seed + index as u64,
                width_mm: 0.6 * mm_per_px..=8.0 * mm_per_px,
                length_mm: 300.0..=1200.0,
                gap_mm: 60.0,
                ..Scatter::at_resolution(mm_per_px)
            };
            let is_hidden =
                |at: &Point2<f64>| face.name == "girder bottom" && is_over_a_pier(&face.point(at));
            face.skin.cracks = scatter.place(&face.bounds_mm, &[], |at| !is_hidden(at));
        });
        Viaduct {
            scene,
            views,
            drone: Drone { effects: CameraEffects::random(seed), ..Drone::default() },
            mm_per_px,
        }
    }

    pub fn truth(&self) -> Truth {
        Truth::of(&self.scene, &self.drone, self.mm_per_px)
    }

    /// Writes `photos/` and `gcp_list.txt`, and says how well the photos cover the structure.
    pub fn write(&self, folder: &Path) -> Result<()> {
        println!(
            "{:.1} % of the girder and piers are in five or more close photos",
            100.0 * self.covered_share()
        );
        self.drone.write_photos(&self.scene, &self.views, &folder.join("photos"))?;
        let girders = self.scene.faces.iter().enumerate().filter(|(_, face)| face.name.starts_with("girder"));
        let places = girders
            .flat_map(|(face, _)| [2e3, 15e3, 28e3].map(|x| Place { face, at_mm: Point2::new(x, 600.0) }));
        Ok(std::fs::write(
            folder.join("gcp_list.txt"),
            control_file(&self.scene, &self.drone, &self.views, places),
        )?)
    }

    /// Of the first section. A photo counts if it is within 70° of square-on, and its pixel is at most 0.8 mm in
    /// 4,056 px.
    fn covered_share(&self) -> f64 {
        const STEP_MM: usize = 200;
        let steps = |side_mm: f64| (STEP_MM / 2..side_mm as usize).step_by(STEP_MM).map(|mm| mm as f64);
        let mut places = Vec::new();
        for (face, size) in (1..10).map(|face| (face, self.scene.faces[face].bounds_mm.size())) {
            let grid = steps(size.x).flat_map(|x| steps(size.y).map(move |y| Point2::new(x, y)));
            places.extend(grid.map(|at_mm| Place { face, at_mm }));
        }
        let is_bottom = |place: &Place| self.scene.faces[place.face].name == "girder bottom";
        places.retain(|place| !(is_bottom(place) && is_over_a_pier(&self.scene.point(place))));
        let is_covered = |place: &&Place| {
            let (point, normal) =
                (self.scene.point(place), self.scene.faces[place.face].normal(&place.at_mm));
            let shows = |view: &&View| {
                (view.cam_from_world * point).z <= 0.8e-3 * 0.75 * 4056.0
                    && (view.centre() - point).angle(&normal) <= 70f64.to_radians()
                    && self.scene.pixel_of(view, place).is_some()
            };
            self.views.iter().filter(shows).nth(4).is_some()
        };
        places.par_iter().filter(is_covered).count() as f64 / places.len() as f64
    }
}

fn is_over_a_pier(point: &Point3<f64>) -> bool {
    point.y.abs() < 0.55 && (point.x.rem_euclid(15.0) - 7.5).abs() < 0.55
}
