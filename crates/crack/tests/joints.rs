//! A crack and a joint at 0.25 mm a pixel, under a mask that takes in more or less of the joint.

use hairline_crack::{Joint, Mask, Trace, WidthMethod, trace, trace_detected};
use hairline_photo::Grey;
use hairline_synth::{CameraEffects, Clutter, CrackSpec, Mark, Stroke, Wall, WallOptions};
use nalgebra::Point2;

const JOINT_PX: f64 = 10.0;
const CRACK_PX: f64 = 3.0;

/// The joint runs down the photo at x = 400. The crack starts at (400 + `from_px`, 300).
fn scene(from_px: f64, heading_rad: f64, joint_rows: std::ops::Range<usize>) -> (Mask, Grey) {
    let options = WallOptions {
        width_px: 800,
        height_px: 900,
        mm_per_px: 0.25,
        clutter: Clutter::NONE,
        ..WallOptions::default()
    };
    let mut wall = Wall::new(&options);
    let corner = wall.pixel(&Point2::origin());
    let mm = |x: f64, y: f64| Point2::from((Point2::new(x, y) - corner) * 0.25);
    let stroke = Stroke::straight(mm(400.0, -50.0), mm(400.0, 950.0), 0.25 * JOINT_PX);
    wall.skin_mut().marks.push(Mark { stroke, light: 0.25 });
    let (start_mm, width_mm) = (mm(400.0 + from_px, 300.0), 0.25 * CRACK_PX);
    let (wander_rad, wobble) = (0.12, 0.0);
    wall.add_crack(&CrackSpec {
        start_mm,
        heading_rad,
        length_mm: 80.0,
        width_mm,
        wander_rad,
        wobble,
        ..CrackSpec::default()
    });
    let mut mask = wall.mask();
    joint_rows.for_each(|y| mask.row_mut(y)[396..404].fill(255));
    (Mask::above(&mask, 0).dilated(1.0), wall.photo(&CameraEffects::default()).grey())
}

fn length_px(trace: &Trace) -> f32 {
    let steps = trace.branches.iter().flat_map(|branch| branch.points.windows(2));
    steps.map(|pair| (pair[0][0] - pair[1][0]).hypot(pair[0][1] - pair[1][1])).sum()
}

fn widest_px(trace: &Trace, on_a_joint: bool) -> f64 {
    let widths = trace.branches.iter().flat_map(|branch| branch.widths.iter().flatten());
    widths
        .filter(|width| width.is_on_a_joint == on_a_joint)
        .map(|width| width.px(None).into())
        .fold(0.0, f64::max)
}

#[test]
fn a_joint_that_the_network_ran_along_is_cut_off_the_crack() {
    let (mask, grey) = scene(0.0, 0.0, 298..600);
    let traces = trace_detected(&mask, &grey, WidthMethod::Profile);
    let only = |joint| traces.iter().find(|trace| trace.joint == joint).unwrap();
    assert_eq!(traces.len(), 2);
    assert!((length_px(only(Joint::Meets)) - 320.0).abs() < 16.0, "{}", length_px(only(Joint::Meets)));
    assert!(widest_px(only(Joint::Meets), false) < 0.6 * JOINT_PX);
    assert!(widest_px(only(Joint::Follows), false) > 0.8 * JOINT_PX);
}

#[test]
fn a_given_mask_is_believed_along_a_joint() {
    let (mask, grey) = scene(0.0, 0.0, 298..600);
    let [whole] = &trace(&mask, &grey, WidthMethod::Profile)[..] else { panic!("one crack") };
    assert!(whole.joint == Joint::Apart && length_px(whole) > 590.0);
    assert!(widest_px(whole, false) > 0.8 * JOINT_PX);
}

#[test]
fn a_crack_that_crosses_a_joint_at_a_slant_stays_whole_and_does_not_take_its_width() {
    let (mask, grey) = scene(-50.0, 1.2, 0..0);
    let [whole] = &trace_detected(&mask, &grey, WidthMethod::Profile)[..] else { panic!("one crack") };
    assert!(whole.joint == Joint::Apart && (length_px(whole) - 320.0).abs() < 10.0);
    assert!(widest_px(whole, true) > 1.5 * CRACK_PX, "{}", widest_px(whole, true));
    assert!(widest_px(whole, false) < 1.5 * CRACK_PX, "{}", widest_px(whole, false));
}
