//! `hairline reconstruct` with a surface, on a rendered corner, through the command line.

use std::fs;

use hairline_geodesy::Crs;
use hairline_surface::files::ForeignMesh;
use hairline_survey::Inspection;
use hairline_synth::{Drone, Flight, Positioning, Structures};
use nalgebra::{Point3, Vector3};

use crate::folder::Folder;

#[test]
fn a_wall_is_built_in_utm_or_taken_from_a_mesh_that_lies_on_it() {
    let (folder, drone) = (Folder::new(), Drone { positioning: Positioning::Rtk, ..Drone::default() });
    let (ends, gaze) =
        ([Point3::new(-0.5, -3.5, 1.5), Point3::new(3.5, 0.5, 1.5)], Vector3::new(-1.0, 1.0, 0.0));
    let views = Flight::with_drone_camera(800, 600)
        .sweep(ends, Vector3::z() * 1.5, gaze, [2, 4])
        .unsteady(0.2, 3.0, 1)
        .views;
    drone.write_photos(&Structures::default().corner(), &views, &folder.path("photos")).unwrap();
    let (read, utm) = (|name: &str| folder.read(name), Crs::from_epsg(32633).unwrap());
    // The vertices of `model.glb` in the scene's own frame.
    let vertices = || {
        let inspection: Inspection = serde_json::from_slice(&read("out/inspection.json")).unwrap();
        let origin = Vector3::from(inspection.frame.unwrap().origin);
        let in_scene = |at: &Point3<f64>| drone.frame().to_local(&utm.to_geodetic(&(at + origin)).unwrap());
        ForeignMesh::read(&read("out/model.glb")).unwrap().vertices.iter().map(in_scene).collect::<Vec<_>>()
    };

    folder.run("reconstruct photos -o out");
    let (built, files) = (vertices(), ["out/model.glb", "out/dense.ply", "out/dense.las"].map(read));
    let is_on_a_face = |at: &&Point3<f64>| at.x.abs().min(at.y.abs()).min(at.z.abs()) < 0.15;
    assert!(built.len() > 500 && built.iter().filter(is_on_a_face).count() > built.len() * 9 / 10);
    fs::remove_dir_all(folder.path("out/.cache/mesh")).unwrap();
    let (_, stderr) = folder.run("reconstruct photos -o out --memory 100MiB");
    assert_eq!(stderr.matches("more than --memory").count(), 1, "{stderr}");
    assert!(files == ["out/model.glb", "out/dense.ply", "out/dense.las"].map(read));

    let write_south_face = |y: f64| {
        let corners = [[-6.0, y, 0.0], [0.0, y, 0.0], [0.0, y, 4.0], [-6.0, y, 4.0]].map(|corner| {
            let at = utm.coordinates_of(&drone.frame().to_geodetic(&corner.into())).unwrap();
            format!("v {} {} {}\n", at.x, at.y, at.z)
        });
        fs::write(folder.path("wall.obj"), corners.concat() + "f 1 2 3 4\n").unwrap();
    };
    write_south_face(0.0);
    folder.run("reconstruct photos -o out --mesh wall.obj");
    assert!(vertices().len() > 100 && vertices().iter().all(|at| at.y.abs() < 1e-4));
    write_south_face(-0.5);
    folder.refuses("reconstruct photos -o out --mesh wall.obj", "wall.obj does not lie where");

    folder.run("reconstruct photos -o out --sparse");
    assert!(!folder.path("out/model.glb").exists());
}
