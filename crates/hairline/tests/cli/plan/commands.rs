use hairline_synth::{Drone, Flight, Positioning, Structures};
use nalgebra::Point3;
use serde_json::Value;

use super::{place, rectangle};
use crate::folder::Folder;

#[test]
fn a_width_and_a_camera_give_the_figures() {
    let folder = Folder::new();
    let (printed, _) = folder.run("plan --crack 0.2mm --camera mavic-3e");
    for expected in ["0.30 mm/px", "1.12 m", "1/1000 s", "0.15 m/s", "too close", "mavic-3e-tele from 5.6 m"]
    {
        assert!(printed.contains(expected), "{expected} in {printed}");
    }
    folder.refuses("plan --crack 0.1mm --camera mavic-3e", "cannot focus");
    folder.refuses("plan --crack 0.2mm --camera phantom", "h20t");
    folder.refuses("plan --camera h20t", "--crack 0.2mm");
}

#[test]
fn a_plan_replaces_all_of_an_earlier_one_and_nothing_else() {
    let folder = Folder::new();
    folder.write("outline.txt", rectangle([-40.0, -10.0], [40.0, 10.0]));
    let plan = format!(
        "plan overview --camera mavic-3e --outline outline.txt --take-off {} --obstacle-height 20m",
        place(0.0, -20.0)
    );
    folder.run(&format!("{plan} --battery 6min -o plan"));
    assert!(folder.path("plan/flight-3.kmz").exists());
    folder.write("plan/notes.txt", "mine");
    let (printed, _) = folder.run(&format!("{plan} --battery 2h -o plan"));
    assert!(printed.contains("above the take-off point") && printed.contains("has been flown"));
    assert!(folder.path("plan/flight-1.kmz").exists() && !folder.path("plan/flight-2.kmz").exists());
    assert_eq!(folder.text("plan/notes.txt"), "mine");
    folder.write("other/photo.jpg", "");
    folder.refuses(&format!("{plan} -o other"), "not empty");
}

#[test]
fn an_outline_that_is_too_large_or_has_a_corner_10_km_away_is_refused() {
    let (folder, take_off) = (Folder::new(), place(0.0, -20.0));
    let plan = format!(
        "plan overview --camera mavic-3e --outline outline.txt --take-off {take_off} --obstacle-height 2m -o plan"
    );
    folder.write(
        "outline.txt",
        [place(0.0, 0.0), place(5.0, 0.0), place(5.0, 1e4), place(0.0, 5.0)].join("\n"),
    );
    folder.refuses(&plan, "the outline is 10.0 km from the take-off point");
    folder.write("outline.txt", rectangle([-1e3, -1e3], [1e3, 1e3]));
    folder.refuses(&plan, "photos; plan one part at a time");
    assert!(!folder.path("plan").exists());
}

#[test]
fn waypoints_near_a_reconstructed_pier_keep_their_margin_from_the_true_one() {
    let (folder, drone) = (Folder::new(), Drone { positioning: Positioning::Rtk, ..Drone::default() });
    let views = Flight::with_drone_camera(560, 420).ring(Point3::new(0.0, 0.0, 1.5), 8.0, 9.0, 14).views;
    drone.write_photos(&Structures::default().square_pier(), &views, &folder.path("photos")).unwrap();
    folder.run("reconstruct photos --detail low -o rough");
    let orbit =
        format!("plan orbit rough --at {} --camera mavic-3e --crack 0.5mm --clearance 0.5m", place(0.5, 0.5));
    let from = |place: &str| format!("{orbit} --take-off {place} --obstacle-height 5.5m");
    let too_close = folder.command(&format!("{} --rtk -o plan", from(&place(0.0, -1.5)))).output().unwrap();
    let refusal = String::from_utf8(too_close.stderr).unwrap();
    let advised = refusal.trim().strip_suffix(" would do").and_then(|start| start.rsplit(' ').next());
    let flown = from(advised.expect(&refusal));
    folder.refuses(&format!("{flown} -o plan"), "--rtk");
    folder.refuses(&format!("{orbit} --by-hand -o rough"), "holds an inspection");
    folder.refuses("plan recapture rough --camera mavic-3e --crack 0.5mm --by-hand -o plan", "no coverage");
    folder.run(&format!("{flown} --rtk -o plan"));

    let plan: Value = serde_json::from_slice(&folder.read("plan/plan.json")).unwrap();
    let waypoints = plan["flights"][0]["waypoints"].as_array().unwrap();
    assert!(waypoints.len() > 30, "{}", waypoints.len());
    for waypoint in waypoints {
        let [latitude_deg, longitude_deg, above_m] = ["latitude_deg", "longitude_deg", "above_take_off_m"]
            .map(|name| waypoint[name].as_f64().unwrap());
        let at = drone.frame().to_local(&hairline_geodesy::Geodetic {
            latitude_deg,
            longitude_deg,
            height_m: 312.0 + above_m,
        });
        let from_pier =
            (at.coords.abs() - nalgebra::Vector3::new(0.75, 0.75, 5.0)).map(|past| past.max(0.0)).norm();
        assert!(from_pier.min(at.z) > 0.5 + 0.32 + 0.3, "{at}");
    }
    assert!(folder.text("plan/index.html").contains("Predicted coverage"));
}
