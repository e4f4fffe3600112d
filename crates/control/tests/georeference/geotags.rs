use hairline_control::*;
use hairline_photo::{Gimbal, Metadata};
use nalgebra::Vector3;

use crate::site::Site;

#[test]
fn a_geotag_500_m_off_is_named_and_its_photo_is_kept() {
    let mut site = Site::pier(1).with_geotags(0.01, Vector3::zeros());
    // Reading a photo turns a tag of 0, 0 into none.
    site.shots[..2].fill(Shot::new(&Metadata::default()));
    site.shots[5].fix.as_mut().unwrap().position.latitude_deg += 0.0045;
    let placed = site.place();
    assert!(
        matches!(placed.result.notices[1..], [Notice::WrongGeotag { photo: 5, off_m }] if (off_m - 500.0).abs() < 2.0)
    );
    assert_eq!(placed.result.notices[0], Notice::NoGeotag { photos: vec![0, 1] });
    assert_eq!((placed.model.views.len(), placed.result.geotags.unwrap().count), (13, 10));
    assert!(site.camera_error_m(&placed) < 0.03);
    let scale = placed.result.scale.unwrap();
    assert!(
        scale.source == ScaleSource::Rtk
            && site.scale_error(&placed) < scale.uncertainty
            && scale.uncertainty < 0.005
    );
}

#[test]
fn plain_gps_around_a_pier_gives_no_millimetres() {
    let placed = Site::pier(2).with_geotags(0.2, Vector3::zeros()).place();
    assert!(!placed.result.scale.unwrap().gives_millimetres());
    assert!(placed.has_notice(|notice| matches!(notice, Notice::ScaleTooUncertain(_))));
    assert_eq!(placed.result.frame.crs().unwrap().name(), "EPSG:32633");
}

#[test]
fn a_straight_line_leaves_the_roll_unknown_unless_gravity_fixes_it() {
    let mut site = Site::line(3).with_geotags(0.3, Vector3::zeros());
    let placed = site.place();
    assert_eq!(placed.result.tilt_uncertainty_deg, None);
    assert_eq!(placed.result.notices, [Notice::UnknownOrientation { on_a_line: true }]);
    assert!(placed.result.scale.unwrap().gives_millimetres() && site.tilt_deg(&placed) < 5.0);

    site.shots
        .iter_mut()
        .for_each(|shot| shot.gimbal = Some(Gimbal { yaw_deg: 2.0, pitch_deg: -90.0, roll_deg: 0.0 }));
    let placed = site.place();
    assert_eq!(placed.result.notices, []);
    assert!(site.tilt_deg(&placed) < 0.3 && placed.result.tilt_uncertainty_deg.unwrap() < 3.0);
}

#[test]
fn a_receiver_that_repeats_one_fix_gives_no_scale() {
    let mut site = Site::pier(4).with_geotags(0.5, Vector3::zeros());
    let first = site.shots[0].clone();
    site.shots.fill(first);
    let placed = site.place();
    assert_eq!(placed.result.notices, [Notice::GeotagsUnusable, Notice::NoScale]);
    assert!(placed.result.frame.crs().is_none() && site.tilt_deg(&placed) < 1.0);
}

#[test]
fn geotags_without_heights_still_give_a_scale() {
    let mut site = Site::line(5).with_geotags(0.3, Vector3::zeros());
    for fix in site.shots.iter_mut().flat_map(|shot| &mut shot.fix) {
        (fix.has_height, fix.position.height_m) = (false, 0.0);
    }
    let placed = site.place();
    assert!(site.scale_error(&placed) < placed.result.scale.unwrap().uncertainty.min(0.02));
}
