use hairline_control::*;
use hairline_markers::Tag;
use nalgebra::{Point3, Vector3};

use crate::site::Site;

const FIRST: [[f64; 3]; 2] = [[0.0, -0.75, 1.0], [0.0, -0.75, 2.0]];
const SECOND: [[f64; 3]; 2] = [[0.75, -0.5, 1.0], [0.75, 0.5, 2.5]];
const THIRD: [[f64; 3]; 2] = [[-2.0, 1.0, 0.0], [-2.0, -1.0, 0.0]];

#[test]
fn one_distance_sets_the_scale_and_a_second_checks_it() {
    let site = Site::pier(1).with_bar(FIRST[0], FIRST[1], 0.0).with_bar(SECOND[0], SECOND[1], 0.009);
    let placed = site.place();
    let (scale, bars) = (placed.result.scale.unwrap(), &placed.result.bars);
    assert_eq!([bars[0].status, bars[1].status], [Status::Control, Status::Check]);
    assert!(site.scale_error(&placed) < 1e-3 && (bars[1].error_m.unwrap() + 0.009).abs() < 2e-3);
    // Either distance may be the wrong one.
    assert!(
        scale.source == ScaleSource::ScaleBars && (0.004..0.006).contains(&scale.uncertainty),
        "{scale:?}"
    );
    assert!(placed.result.frame.crs().is_none() && site.tilt_deg(&placed) < 1.0);
}

#[test]
fn a_bar_overrules_plain_gps_which_still_gives_the_place() {
    let site = Site::pier(2).with_geotags(0.5, Vector3::zeros()).with_bar(FIRST[0], FIRST[1], 0.0);
    let placed = site.place();
    assert!(site.scale_error(&placed) < 1e-3 && site.camera_error_m(&placed) < 1.0);
    assert!(placed.has_notice(|notice| *notice == Notice::NoCheck));
}

#[test]
fn the_wrong_one_of_three_bars_is_named() {
    let site = Site::pier(3)
        .with_bar(FIRST[0], FIRST[1], 0.1)
        .with_bar(SECOND[0], SECOND[1], 0.0)
        .with_bar(THIRD[0], THIRD[1], 0.0);
    let placed = site.place();
    assert!(matches!(&placed.result.notices[..], [Notice::WrongBar { bar, .. }] if bar == "E0 to E1"));
    assert!(site.scale_error(&placed) < 1e-3);
}

#[test]
fn a_lone_bar_that_rtk_contradicts_widens_the_interval() {
    let site = Site::pier(4).with_geotags(0.02, Vector3::zeros()).with_bar(THIRD[0], THIRD[1], 0.1);
    let placed = site.place();
    assert!(placed.has_notice(|notice| matches!(notice, Notice::ScalesDisagree { .. })));
    assert!(site.scale_error(&placed) < placed.result.scale.unwrap().uncertainty);
}

#[test]
fn a_printed_tag_gives_the_scale_and_a_foreign_one_does_not() {
    for (id, has_scale) in [(520, true), (7, false)] {
        let mut site = Site::pier(5);
        let corners = [(-1.0, 1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)];
        let marks = corners.map(|(x, z)| site.marks(&Point3::new(0.075 * x, -0.75, 1.5 + 0.075 * z), 0.1));
        for photo in [0, 1, 2, 11, 12] {
            let corners = marks.each_ref().map(|marks| marks[photo].pixel);
            site.shots[photo].tags.push(Tag { id, corners, scatter_px: 0.1 });
        }
        let placed = site.place();
        assert_eq!(placed.result.scale.map(|scale| scale.source), has_scale.then_some(ScaleSource::Tags));
        assert_eq!(site.scale_error(&placed) < 2e-3, has_scale);
    }
}
