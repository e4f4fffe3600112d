//! Plans for the demo's bridge, renders the planned photos, inspects them, and scores that against the truth.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hairline_flight::{CloseUp, Concrete, Map, Outlook, Pattern, Rig, Scan};
use hairline_geodesy::Crs;
use hairline_geometry::Camera;
use hairline_surface::files::textured_glb;
use hairline_surface::{Mesh, RayCaster};
use hairline_survey::Inspection;
use hairline_synth::{Drone, Positioning, Scene, Shape, Structures, View};
use nalgebra::{Point3, Vector3};
use rayon::prelude::*;
use serde_json::Value;

use super::{place, rectangle};

const CRACK_MM: f64 = 0.85;
/// A small aircraft, as the bridge is 1.7 m high.
const AIRCRAFT: &str = "--rtk --span 0.2m --clearance 0.2m --gimbal -90,35 --obstacle-height 2.2m";

struct Site {
    root: PathBuf,
    scene: Scene,
    drone: Drone,
}

impl Site {
    fn new() -> Site {
        let scene = Structures::cracked_small_bridge(CRACK_MM..=1.1 * CRACK_MM, 1.3);
        // It is kept, to look at and to spare a second run the work.
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("closed-loop");
        fs::create_dir_all(root.join("rendered")).unwrap();
        Site { root, scene, drone: Drone { positioning: Positioning::Rtk, ..Drone::default() } }
    }

    fn run(&self, arguments: &str) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hairline"));
        println!("$ hairline {arguments}");
        assert!(
            command.current_dir(&self.root).args(arguments.split_whitespace()).status().unwrap().success()
        );
    }

    fn json<T: serde::de::DeserializeOwned>(&self, path: &str) -> T {
        serde_json::from_slice(&fs::read(self.root.join(path)).unwrap()).unwrap()
    }

    fn in_scene(&self, map: &Map, point: &Point3<f64>) -> Point3<f64> {
        self.drone.frame().to_local(&map.geodetic(point).unwrap())
    }

    /// Plans with a sample photo's camera, and takes the photos a few centimetres and a degree off.
    fn fly(&self, name: &str, flags: &str, camera: Camera, folder: &str) -> Vec<(PathBuf, View)> {
        let sample = View::looking_at(camera, Point3::new(0.0, -3.0, 1.0), Point3::new(0.0, 0.0, 1.0));
        fs::write(self.root.join(format!("{name}.jpg")), self.drone.jpeg(&self.scene, &sample)).unwrap();
        self.run(&format!(
            "plan {flags} --camera {name}.jpg --take-off {} {AIRCRAFT} -o {name}",
            place(0.0, -2.6)
        ));
        let plan: Value = self.json(&format!("{name}/plan.json"));
        let point = |value: &Value| serde_json::from_value::<Point3<f64>>(value.clone()).unwrap();
        let crs: Crs = plan["frame"]["crs"].as_str().unwrap().parse().unwrap();
        let map = Map { crs, origin: point(&plan["frame"]["origin"]) };
        // The aircraft counts its height from the true ground.
        let lift = Vector3::z() * -self.in_scene(&map, &point(&plan["take_off"]["position"])).z;
        let mut flight = hairline_synth::Flight::new(camera);
        for shot in plan["shots"].as_array().unwrap() {
            let eye = point(&shot["position"]);
            let [eye, target] =
                [eye, eye + point(&shot["direction"]).coords].map(|at| self.in_scene(&map, &at) + lift);
            flight = flight.shot(eye, target);
        }
        let _ = fs::remove_dir_all(self.root.join(folder));
        fs::create_dir_all(self.root.join(folder)).unwrap();
        let take = |(index, view): (usize, View)| {
            let kept =
                self.root.join("rendered").join(blake3::hash(format!("{view:?}").as_bytes()).to_string());
            if !kept.exists() {
                fs::write(&kept, self.drone.jpeg(&self.scene, &view)).unwrap();
            }
            let path = self.root.join(folder).join(Drone::file_name(index));
            fs::copy(kept, &path).unwrap();
            (path, view)
        };
        flight.unsteady(0.03, 0.7, 1).views.into_par_iter().enumerate().map(take).collect()
    }

    /// Small triangles of the true bridge that some photo within the margin could show finely.
    fn reachable(&self, rig: Rig, margin_m: f64) -> Vec<[Point3<f64>; 3]> {
        let mut mesh = Mesh {
            vertices: vec![[-9.0, -9.0, 0.0], [9.0, -9.0, 0.0], [0.0, 15.0, 0.0]],
            triangles: vec![[0, 1, 2]],
        };
        for face in &self.scene.faces[1..] {
            let (strips, bounds) =
                (if matches!(face.shape, Shape::Round { .. }) { 72 } else { 1 }, face.bounds_mm);
            for strip in 0..strips {
                let first = mesh.vertices.len() as u32;
                for (x, y) in [(0, 0.0), (0, 1.0), (1, 1.0), (1, 0.0)] {
                    let share = nalgebra::Vector2::new(f64::from(strip + x) / f64::from(strips), y);
                    mesh.vertices
                        .push(face.point(&(bounds.min + bounds.size().component_mul(&share))).cast().into());
                }
                mesh.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
            }
        }
        let (surface, model) = (RayCaster::new(mesh), Default::default());
        let truth = Scan {
            surface,
            model,
            detection_limits_px: Vec::new(),
            map: None,
            uncertainty_m: None,
            doubts: Vec::new(),
        };
        let by_hand = CloseUp {
            pattern: Pattern::Cover,
            rig,
            crack_mm: CRACK_MM,
            concrete: Concrete::Ordinary,
            shutter_s: None,
            clearance_m: margin_m,
            outline: None,
            has_traffic: false,
            launch: None,
        };
        let pieces = by_hand.plan(&truth).unwrap().forecast.pieces.into_iter();
        pieces.filter(|(_, outlook)| *outlook != Outlook::OutOfReach).map(|(corners, _)| corners).collect()
    }

    /// The share of the reachable surface that the inspection models and covers, and the cracks that it misses.
    fn inspect(&self, reachable: &[[Point3<f64>; 3]]) -> (f64, usize) {
        self.run("inspect photos --detail low -o out");
        let inspection: Inspection = self.json("out/inspection.json");
        let frame = inspection.frame.as_ref().unwrap();
        let map = Map { crs: frame.crs.as_ref().unwrap().parse().unwrap(), origin: frame.origin.into() };
        let read = |name: &str| fs::read(self.root.join("out").join(name)).unwrap();
        let (mut mesh, _) = textured_glb(&read("model.glb")).unwrap();
        let coverage = hairline_report::read_coverage_ply(&read("coverage.ply"), &mesh).unwrap();
        mesh.vertices
            .iter_mut()
            .for_each(|at| *at = self.in_scene(&map, &at.map(f64::from).into()).cast().into());
        let (surface, mut areas) = (RayCaster::new(mesh), [0.0; 3]);
        for [a, b, c] in reachable {
            let (middle, across) =
                (Point3::from((a.coords + b.coords + c.coords) / 3.0), (b - a).cross(&(c - a)));
            let hit = surface
                .cast(&(middle + across.normalize() * 0.03), &-across)
                .filter(|hit| hit.distance < 0.06);
            let is_fine = |triangle: usize| {
                coverage[triangle].detection_limit_mm.is_some_and(|mm| f64::from(mm) <= CRACK_MM)
            };
            let class = hit.map_or(2, |hit| usize::from(!is_fine(hit.triangle)));
            areas[class] += across.norm() / 2.0;
        }
        let points = |crack: &hairline_survey::Crack| {
            let points = crack.branches.iter().flat_map(|branch| &branch.points).step_by(3);
            points.map(|&point| self.in_scene(&map, &point.into())).collect::<Vec<_>>()
        };
        let found: Vec<Point3<f64>> = inspection.cracks.iter().flatten().flat_map(points).collect();
        let is_missed = |(face, crack): &(&hairline_synth::Face, &hairline_synth::Crack)| {
            let line: Vec<_> = crack
                .branches
                .iter()
                .flat_map(|branch| branch.points_mm())
                .map(|at| face.point(at))
                .collect();
            2 * line.iter().filter(|point| found.iter().any(|other| (other - *point).norm() < 0.03)).count()
                < line.len()
        };
        let (missed, total) = (self.scene.cracks().filter(is_missed).count(), areas.iter().sum::<f64>());
        println!(
            "{} photos: {:.1} % of {total:.2} m² covered, {:.2} m² too coarse, {:.2} m² not modelled; {missed} of {} cracks missed",
            inspection.photos.len(),
            100.0 * areas[0] / total,
            areas[1],
            areas[2],
            self.scene.cracks().count()
        );
        (areas[0] / total, missed)
    }
}

#[test]
#[ignore = "takes several minutes"]
fn the_planned_photos_cover_the_bridge_and_a_recapture_restores_that() {
    let (site, long_lens) = (Site::new(), Camera::pinhole(768, 576, 1560.0));
    fs::write(site.root.join("site.txt"), rectangle([-1.8, -0.8], [1.8, 0.8])).unwrap();
    site.fly(
        "overview",
        "overview --outline site.txt --height 7m",
        Camera::pinhole(800, 600, 700.0),
        "from-above",
    );
    site.run("reconstruct from-above -o rough");

    let _ = fs::remove_dir_all(site.root.join("photos"));
    let near = format!("--crack {CRACK_MM}mm --outline site.txt --no-traffic");
    let mut photos = site.fly("cover", &format!("cover rough {near}"), long_lens, "photos/first");
    let plan: Value = site.json("cover/plan.json");
    let margin_m = plan["margin"].as_object().unwrap().values().map(|part| part.as_f64().unwrap()).sum();
    let rig = hairline::rig_of_photo(&site.root.join("cover.jpg")).unwrap();
    let reachable = site.reachable(Rig { gimbal_deg: [-90.0, 35.0], ..rig }, margin_m);
    let first = site.inspect(&reachable);

    let removed = photos.len() / 5;
    for (patch, middle) in [[-1.0, -0.4, 1.2], [0.9, 0.4, 0.6], [0.3, 0.0, 1.7]].into_iter().enumerate() {
        let off = |view: &View| {
            (view.cam_from_world.inverse_transform_point(&Point3::new(0.0, 0.0, 2.0)) - Point3::from(middle))
                .norm()
        };
        photos.sort_by(|a, b| off(&a.1).total_cmp(&off(&b.1)));
        photos.drain(..(removed + patch) / 3).for_each(|(path, _)| fs::remove_file(path).unwrap());
    }
    let holed = site.inspect(&reachable);
    let added =
        site.fly("recapture", &format!("recapture out rough {near}"), long_lens, "photos/again").len();
    println!("{removed} photos removed, {added} added");
    let restored = site.inspect(&reachable);
    assert!(first.0 >= 0.98 && holed.0 < 0.95 && restored.0 >= 0.98, "{first:?}, {holed:?}, {restored:?}");
    assert!(first.1 == 0 && restored.1 == 0 && 2 * added <= 3 * removed);
}
