use hairline_control::*;
use hairline_geodesy::Crs;
use nalgebra::{Point3, Vector2, Vector3};

use crate::site::{Site, TARGETS};

#[test]
fn utm_control_places_cameras_to_a_millimetre_in_true_metres() {
    let site = Site::pier(1).with_control(7, 0.0).with_geotags(0.5, Vector3::new(2.0, 1.0, 20.0));
    let placed = site.place();
    assert_eq!(placed.result.notices, []);
    assert_eq!(placed.named(Status::Check), ["P6"]);
    // UTM's own scale is 0.034 % short here.
    assert!(site.camera_error_m(&placed) < 1e-3 && site.scale_error(&placed) < 1e-4);
}

#[test]
fn a_wrong_mark_is_named_and_does_no_harm() {
    let mut site = Site::pier(2).with_control(6, 0.0);
    site.control.points[1].marks.truncate(3);
    let wrong = &mut site.control.points[1].marks[1];
    wrong.pixel += Vector2::new(150.0, -90.0);
    let (photo, placed) = (wrong.photo, site.place());
    assert!(
        matches!(&placed.result.notices[..], [Notice::WrongMark { point, photo: named, .. }] if point == "P1" && *named == photo)
    );
    assert!(site.camera_error_m(&placed) < 2e-3);
}

#[test]
fn two_mistyped_coordinates_are_named_and_do_no_harm() {
    let mut site = Site::pier(3).with_control(7, 0.0);
    site.control.points[0].position.as_mut().unwrap().x += 900.0;
    site.control.points[4].position.as_mut().unwrap().z -= 0.2;
    let placed = site.place();
    assert_eq!(placed.named(Status::Blunder), ["P0", "P4"]);
    assert!(site.camera_error_m(&placed) < 2e-3);
}

#[test]
fn the_interval_covers_the_true_scale_and_noise_is_no_blunder() {
    let runs = (0..60).map(|seed| {
        let site =
            Site::pier(seed).with_control(3 + seed as usize % 5, [0.002, 0.01, 0.03][seed as usize % 3]);
        let placed = site.place();
        (
            site.scale_error(&placed) < placed.result.scale.unwrap().uncertainty,
            placed.named(Status::Blunder).len(),
        )
    });
    let (covered, blunders) = runs.fold((0, 0), |sum, run| (sum.0 + usize::from(run.0), sum.1 + run.1));
    assert!(covered >= 55 && blunders <= 2, "{covered} of 60 covered, {blunders} false blunders");
}

#[test]
fn two_points_suffice_with_rtk_and_the_height_offset_is_reported() {
    let site = Site::pier(4).with_control(2, 0.0).with_geotags(0.01, Vector3::z() * 46.2);
    let placed = site.place();
    let [Notice::HeightOffset { geotags_higher_m }, Notice::NoCheck] = placed.result.notices[..] else {
        panic!("{:?}", placed.result.notices)
    };
    assert!((geotags_higher_m - 46.2).abs() < 0.02 && site.camera_error_m(&placed) < 0.02);
}

#[test]
fn rtk_tells_which_of_three_points_is_wrong() {
    let mut site = Site::pier(5).with_control(3, 0.0).with_geotags(0.01, Vector3::zeros());
    assert_eq!(site.place().named(Status::Check).len(), 1);
    site.control.points[2].position.as_mut().unwrap().y += 0.5;
    assert_eq!(site.place().named(Status::Blunder), ["P2"]);
}

#[test]
fn a_check_point_moves_nothing_and_shows_its_error() {
    let mut site = Site::pier(6).with_control(5, 0.0);
    site.control.points[0].role = Role::Check;
    site.control.points[0].position.as_mut().unwrap().z += 0.04;
    let placed = site.place();
    assert!(matches!(&placed.result.notices[..], [Notice::CheckMissed { name, .. }] if name == "P0"));
    assert!(
        (placed.result.points[0].error_m.unwrap().z + 0.04).abs() < 2e-3
            && site.camera_error_m(&placed) < 2e-3
    );
}

#[test]
fn a_point_without_a_height_holds_only_its_place_on_the_map() {
    let mut site = Site::pier(7).with_control(4, 0.0);
    site.control.points[0].position.as_mut().unwrap().z = f64::NAN;
    let placed = site.place();
    assert!(placed.result.points[0].error_m.unwrap().z.is_nan() && site.camera_error_m(&placed) < 3e-3);
}

#[test]
fn control_in_the_wrong_zone_is_noticed() {
    let mut site = Site::pier(8).with_control(5, 0.0).with_geotags(0.5, Vector3::zeros());
    site.control.crs = Crs::from_epsg(32632).ok();
    assert!(site.place().has_notice(|notice| matches!(notice, Notice::ControlFarFromGeotags { .. })));
}

#[test]
fn targets_without_marks_are_matched_by_their_layout_or_by_geotags() {
    for (count, geotag_sigma_m) in [(6, None), (3, Some(0.3)), (2, Some(0.01))] {
        let mut site = Site::pier(9).with_control(count, 0.0);
        if let Some(sigma_m) = geotag_sigma_m {
            site = site.with_geotags(sigma_m, Vector3::new(sigma_m, -sigma_m, 0.0) * 8.0);
        }
        let marks: Vec<Mark> =
            site.control.points.iter_mut().flat_map(|point| std::mem::take(&mut point.marks)).collect();
        marks.iter().for_each(|mark| site.shots[mark.photo].targets.push(mark.pixel));
        site.shots[3].targets.push([700.0, 900.0].into());
        let placed = site.place();
        assert!(placed.result.points.iter().all(|point| point.marks > 2), "{count}: {:?}", placed.result);
        assert!(site.camera_error_m(&placed) < 0.02);
    }
}

#[test]
fn targets_on_a_square_are_not_guessed_at() {
    let mut site = Site::pier(10);
    for (x, y) in [(2.0, 2.0), (-2.0, 2.0), (-2.0, -2.0), (2.0, -2.0)] {
        let position = Point3::new(x, y, 0.0);
        site.marks(&position, 0.2).iter().for_each(|mark| site.shots[mark.photo].targets.push(mark.pixel));
        site.control.points.push(ControlPoint { position: Some(position), ..Default::default() });
    }
    let placed = site.place();
    assert!(placed.has_notice(|notice| *notice == Notice::TargetsUnmatched { targets: 4, points: 4 }));
    assert_eq!(placed.result.scale, None);
}

#[test]
fn a_site_grid_keeps_its_own_coordinates() {
    let mut site = Site::pier(11).with_control(5, 0.0).with_geotags(0.5, Vector3::zeros());
    let shift = Vector3::new(1000.0, 2000.0, 100.0);
    site.control.crs = None;
    site.control
        .points
        .iter_mut()
        .zip(TARGETS)
        .for_each(|(point, at)| point.position = Some(Point3::from(at) + shift));
    let placed = site.place();
    assert!(placed.result.frame.crs().is_none() && placed.result.notices == [Notice::SiteGrid]);
    let centre = placed.result.frame.origin + placed.model.views[0].centre().coords;
    assert!((centre - shift - site.truth.views[0].centre()).norm() < 2e-3);
}

#[test]
fn degrees_and_web_mercator_are_written_as_utm_and_feet_keep_their_system() {
    let site = hairline_geodesy::Geodetic { latitude_deg: 46.5, longitude_deg: -87.4, height_m: 200.0 };
    for (code, written) in [(4326, "EPSG:32616"), (3857, "EPSG:32616"), (2251, "EPSG:2251")] {
        let frame = Frame::on_earth(&site, Some(&Crs::from_epsg(code).unwrap())).unwrap();
        assert_eq!(frame.crs().unwrap().name(), written);
        assert!((frame.written(&Point3::new(3.0, 4.0, 12.0)).unwrap().coords.norm() - 13.0).abs() < 0.01);
    }
}
