use hairline_photo::{Orientation, Rgb};
use hairline_sfm::{Model, Unplaced, View, refine, triangulate_with_cameras};
use hairline_synth::{CameraEffects, Concrete, Drone, Positioning, Structures};
use nalgebra::Vector3;

use crate::job::*;

#[test]
fn six_views_of_one_plane_all_register() {
    let slanted = flight().line(at(-1.5, -2.0, 0.0), at(1.0, -2.0, 0.3), Vector3::new(0.6, 1.0, 0.0), 6);
    let approaching = flight().line(at(0.0, -3.5, 0.0), at(0.5, -2.0, 0.2), Vector3::y(), 6);
    for views in [
        along_wall(flight(), 6),
        slanted.unsteady(0.05, 3.0, 2).views,
        approaching.unsteady(0.05, 3.0, 3).views,
    ] {
        wall_is_true(&shoot(&flat_wall(1), &views, Positioning::None));
        wall_is_true(&without_exif(&flat_wall(1), &views));
    }
}

#[test]
fn six_views_from_one_spot_are_refused_as_rotation_only() {
    let eye = at(1.0, -4.0, 1.5);
    let panorama =
        (0..6).fold(flight(), |flight, i| flight.shot(eye, at(-3.0 + 0.7 * f64::from(i), 0.0, 1.5)));
    let hand_held = panorama.clone().unsteady(0.03, 1.0, 1);
    for shots in [
        shoot(&Structures::default().corner(), &panorama.views, Positioning::Gps),
        without_exif(&flat_wall(1), &panorama.views),
        without_exif(&flat_wall(1), &hand_held.views),
    ] {
        let mapping = run(&shots);
        assert_eq!(mapping.unplaced, Vec::from_iter((0..6).map(|photo| (photo, Unplaced::RotationOnly))));
    }
}

#[test]
fn panoramas_from_three_spots_make_one_model() {
    let spots_and_turns = (0..12).map(|i| (f64::from(i / 4), f64::from(i % 4)));
    let panoramas = spots_and_turns.fold(flight(), |flight, (spot, turn)| {
        flight.shot(at(1.2 * spot - 1.0, -4.0, 1.5), at(1.2 * turn - 4.0, 0.0, 1.5))
    });
    all_placed(&without_exif(&Structures::default().corner(), &panoramas.views), 8.0);
}

#[test]
fn separate_groups_become_models_and_every_other_photo_gets_a_reason() {
    let wall = |seed, count| without_exif(&flat_wall(seed), &along_wall(flight(), count));
    let mut shots = [wall(1, 4), wall(2, 5), wall(3, 2), wall(4, 2), wall(5, 2)].concat();
    shots[11].image = Rgb::filled(800, 600, [128; 3]);
    shots[13].image = Rgb::filled(800, 600, [0; 3]);
    (shots[14].image, shots[14].capture.size) = (Rgb::filled(1, 3, [9; 3]), [1, 3]);
    let mapping = run(&shots);
    assert_eq!(
        mapping.groups.iter().map(photos_of).collect::<Vec<_>>(),
        [vec![4, 5, 6, 7, 8], vec![0, 1, 2, 3]]
    );
    use Unplaced::*;
    let reasons =
        [OnlyOnePartner, OnlyOnePartner, TooLittleTexture, NoOverlap, TooLittleTexture, TooLittleTexture];
    assert_eq!(mapping.unplaced, Vec::from_iter((9..).zip(reasons)));
    assert_eq!(run(&[]), Default::default());
}

#[test]
fn photos_held_three_ways_share_one_calibration() {
    let mut views = flight().ring(at(0.0, 0.0, 2.0), 5.0, 0.8, 18).views[..6].to_vec();
    let held = [(1, 0.0), (6, -90.0), (8, 90.0_f64)];
    for (view, (_, roll_deg)) in views.iter_mut().zip(held.iter().cycle()) {
        view.cam_from_world =
            nalgebra::Isometry3::rotation(Vector3::z() * roll_deg.to_radians()) * view.cam_from_world;
    }
    let mut shots = shoot(&Structures::default().square_pier(), &views, Positioning::None);
    for (shot, &(tag, _)) in shots.iter_mut().zip(held.iter().cycle()) {
        shot.capture.metadata.orientation = Orientation::from_exif(tag);
    }
    let mapping = all_placed(&shots, 8.0);
    let [camera] = mapping.groups[0].model.cameras[..] else { panic!("several calibrations") };
    assert_eq!((camera.width, camera.height), (800, 600));
    assert!((camera.fx - 600.0).abs() < 1.0 && (camera.cx - views[0].camera.cx).abs() < 1.0, "{camera:?}");
}

#[test]
fn an_overview_from_15_m_joins_close_ups_from_2_m() {
    let mut flight = hairline_synth::Flight::with_drone_camera(1600, 1200);
    flight = flight.line(at(-3.0, -15.0, 0.0), at(6.0, -15.0, 1.0), Vector3::y(), 4);
    // A pixel of the overview covers 12 mm.
    all_placed(&shoot(&flat_wall(6), &along_wall(flight, 6), Positioning::None), 25.0);
}

#[test]
fn smooth_concrete_and_photos_three_stops_too_dark_are_placed() {
    for (roughness, exposure) in [(0.03, 1.0), (0.06, 0.125)] {
        let mut wall = flat_wall(7);
        wall.faces[0].skin.concrete = Concrete { roughness, ..wall.faces[0].skin.concrete };
        let effects = CameraEffects { exposure, ..CameraEffects::default() };
        wall_is_true(&shoot_with(&Drone { effects, ..Drone::default() }, &wall, &along_wall(flight(), 6)));
    }
}

#[test]
fn traffic_does_not_drag_the_cameras() {
    let ends = [at(-10.0, -2.0, 22.0), at(10.0, -2.0, 22.0)];
    let views = flight().sweep(ends, Vector3::y() * 4.0, -Vector3::z(), [2, 6]).unsteady(0.2, 2.0, 4).views;
    all_placed(&shoot(&Structures::default().bridge_with_traffic(30.0), &views, Positioning::Gps), 25.0);
}

#[test]
fn a_rolling_shutter_is_noticed_and_a_global_one_is_not() {
    let ring = flight().ring(at(0.0, 0.0, 2.0), 5.0, 0.8, 14).unsteady(0.1, 1.0, 5);
    for (readout_s, rolls) in [(0.0, false), (0.06, true)] {
        let views = ring.clone().rolling_shutter(readout_s).views;
        let mapping =
            all_placed(&shoot(&Structures::default().square_pier(), &views, Positioning::None), 8.0);
        assert_eq!(mapping.groups[0].freedom.motion.is_some(), rolls);
    }
}

#[test]
fn a_shaking_hand_is_not_taken_for_a_second_camera() {
    let mut views = flight().ring(at(0.0, 0.0, 2.0), 5.0, 0.8, 14).unsteady(0.1, 1.0, 5).views;
    for (view, i) in views.iter_mut().zip((0..).map(f64::from)) {
        view.motion.rotation = Vector3::new((7.1 * i).sin(), (3.3 * i).cos(), (i * i).sin()) * 0.02;
    }
    let mapping = all_placed(&without_exif(&Structures::default().square_pier(), &views), 8.0);
    assert_eq!(mapping.groups[0].model.cameras.len(), 1);
}

#[test]
fn a_copied_photo_lands_on_its_original() {
    let mut shots = without_exif(&flat_wall(8), &along_wall(flight(), 4));
    shots.push(shots[1].clone());
    let views = &wall_is_true(&shots).model.views;
    assert!(
        (views[4].centre() - views[1].centre()).norm()
            < 1e-3 * (views[0].centre() - views[1].centre()).norm()
    );
}

#[test]
fn a_photo_that_cannot_be_read_again_stays_tied() {
    let shots = without_exif(&flat_wall(8), &along_wall(flight(), 5));
    let (priors, features, pairs) = matched(&shots);
    let mut group = hairline_sfm::map(&priors, &features, &pairs).groups.remove(0);
    refine(&mut group, |photo| (photo != 2).then(|| shots[photo].image.grey()));
    let observations = group.model.points.iter().flat_map(|point| &point.observations);
    assert!(observations.filter(|seen| seen.view == 2).count() > 200);
    assert!(wall_error_mm(&group, &shots) < 3.0);
}

#[test]
fn known_cameras_stay_and_their_points_lie_on_the_wall() {
    let shots = without_exif(&flat_wall(9), &along_wall(flight(), 4));
    let (_, features, pairs) = matched(&shots);
    let views = [3, 0, 2].map(|photo| View::new(photo, 0, shots[photo].truth.cam_from_world));
    let known = Model { cameras: vec![shots[0].truth.camera], views: views.into(), points: Vec::new() };
    let model = triangulate_with_cameras(&known, &features, &pairs);
    assert_eq!((&model.cameras, &model.views), (&known.cameras, &known.views));
    assert!(model.points.len() > 300, "{}", model.points.len());
    assert!(
        hairline_geometry::median(model.points.iter().map(|point| point.position.y.abs())).unwrap() < 0.003
    );
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let shots = without_exif(&flat_wall(10), &along_wall(flight(), 5));
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| run(&shots))
    });
    assert!(one.groups.len() == 1 && one == three);
}
