//! Six photos of a wall at 1 mm a pixel, whose traces are given: which lines become cracks.

use hairline_crack::{Branch, Joint, Trace};
use hairline_geometry::{Camera, Model, View};
use hairline_surface::{Mesh, RayCaster};
use hairline_survey::{Crack, Eye, Origin, PlacedPhoto, Site};
use nalgebra::Isometry3;
use serde_json::json;

const PHOTOS: usize = 6;

/// A point every 2 px, with a wander across the line that is zero at its ends and its middle.
fn line(from: [f32; 2], to: [f32; 2], wander_px: f32, width_px: f32) -> Branch {
    let steps = ((to[0] - from[0]).hypot(to[1] - from[1]) / 2.0) as usize;
    let point = |step: usize| {
        let along = step as f32 / steps as f32;
        let aside = (wander_px * (along * 8.0 * std::f32::consts::PI).sin() * 64.0).round() / 64.0;
        [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * along + aside)
    };
    let width = json!({ "with_rims_px": width_px, "rim_mm": 0.0, "spread_px": 0.3, "inferred": false, "span_px": width_px + 1.0, "is_on_a_joint": false });
    Branch {
        points: (0..=steps).map(point).collect(),
        widths: vec![serde_json::from_value(width).ok(); steps + 1],
    }
}

/// The confirmed cracks, then the unconfirmed ones.
fn merged(traces_of: impl Fn(usize) -> Vec<Vec<Branch>>) -> (Vec<Crack>, Vec<Crack>) {
    merged_traces(1.0, |photo| traces_of(photo).into_iter().map(Trace::of).collect())
}

/// The last photo is from `last_distance_m`, and the others from 1 m.
fn merged_traces(last_distance_m: f64, traces: impl Fn(usize) -> Vec<Trace>) -> (Vec<Crack>, Vec<Crack>) {
    let back = |photo| if photo + 1 == PHOTOS { last_distance_m - 1.0 } else { 0.0 };
    let views =
        (0..PHOTOS).map(|photo| View::new(photo, 0, Isometry3::translation(0.0, 0.0, back(photo)))).collect();
    let model = Model { cameras: vec![Camera::pinhole(1000, 1000, 1000.0)], views, points: Vec::new() };
    let vertices = vec![[-1.0, -1.0, 1.0], [-1.0, 3.0, 1.0], [3.0, -1.0, 1.0]];
    let surface = RayCaster::new(Mesh { vertices, triangles: vec![[0, 1, 2]] });
    let traces: Vec<_> = (0..PHOTOS).map(traces).collect();
    let photo = |view: usize| {
        let (blur_px, detection_limit_px) = (Some(1.0), Some(0.4));
        let eye = Eye { model: &model, view, orientation: Default::default(), blur_px, detection_limit_px };
        PlacedPhoto { name: "wall.jpg", eye, traces: &traces[view] }
    };
    let photos: Vec<_> = (0..PHOTOS).map(photo).collect();
    let site = Site {
        photos: &photos,
        surface: &surface,
        relative_uncertainty: Some(0.001),
        origin: Origin::Network,
    };
    site.cracks().into_iter().partition(|crack| crack.reason.is_none())
}

fn crack_at(x: f32) -> Vec<Branch> {
    vec![line([x, 300.0], [x, 500.0], 4.0, 3.0), line([x, 500.0], [x, 700.0], 4.0, 3.0)]
}

#[test]
fn a_form_line_in_one_photo_does_not_join_two_cracks() {
    let joined = |photos: usize| {
        merged(|photo| match [crack_at(300.0), crack_at(600.0)] {
            [left, right] if photo < photos => {
                vec![[left, right, vec![line([300.0, 500.0], [600.0, 500.0], 0.0, 1.2)]].concat()]
            }
            both => both.into(),
        })
    };
    let (cracks, unconfirmed) = joined(1);
    assert_eq!((cracks.len(), unconfirmed.len()), (2, 1));
    assert!(cracks.iter().all(|crack| crack.notes.iter().any(|note| note.ends_with("may be longer"))));
    assert_eq!(joined(PHOTOS).0.len(), 1);
}

#[test]
fn a_joint_that_some_photos_know_for_one_is_cut_off_and_listed_once() {
    let joint = || vec![line([300.0, 700.0], [600.0, 700.0], 0.0, 12.0)];
    let traces = |photo| match photo {
        0..3 => vec![Trace::of([crack_at(300.0), joint()].concat())],
        _ => vec![Trace::of(crack_at(300.0)), Trace { branches: joint(), joint: Joint::Follows }],
    };
    let (cracks, unconfirmed) = merged_traces(1.0, traces);
    assert_eq!((cracks.len(), unconfirmed.len()), (1, 1));
    assert!(cracks[0].max_width_mm.unwrap() < 3.5 && cracks[0].length_mm.unwrap() < 450.0);
    let (cracks, unconfirmed) =
        merged_traces(1.0, |_| vec![Trace { branches: joint(), joint: Joint::Follows }]);
    assert_eq!((cracks.len(), unconfirmed.len(), unconfirmed[0].sightings.len()), (0, 1, PHOTOS));
}

#[test]
fn a_joint_that_touches_a_crack_is_listed_as_a_joint() {
    let joint =
        Trace { branches: vec![line([300.0, 700.0], [900.0, 700.0], 0.0, 12.0)], joint: Joint::Follows };
    let stub = line([300.0, 700.0], [356.0, 700.0], 0.0, 12.0);
    let (cracks, unconfirmed) = merged_traces(1.0, |photo| match photo {
        0 => vec![Trace::of([crack_at(300.0), vec![stub.clone()]].concat())],
        _ => vec![Trace { branches: crack_at(300.0), joint: Joint::Meets }, joint.clone()],
    });
    assert_eq!((cracks.len(), cracks[0].sightings.len(), unconfirmed.len()), (1, PHOTOS, 1));
    assert!(
        cracks[0].max_width_mm.unwrap() < 3.5
            && cracks[0].notes.iter().any(|note| note.ends_with("may be longer")),
        "{:?}",
        cracks[0].notes
    );
    assert!(unconfirmed[0].is_a_joint() && unconfirmed[0].length_mm.unwrap() > 590.0);
}

#[test]
fn a_width_in_a_joint_is_left_out_although_half_the_photos_missed_the_joint() {
    let widest_mm = |knowing: usize| {
        let crossing = |photo: usize| {
            let mut inside = line([300.0, 700.0], [300.0, 740.0], 0.0, 12.0);
            inside.widths.iter_mut().flatten().for_each(|width| width.is_on_a_joint = photo < knowing);
            vec![[crack_at(300.0), vec![inside, line([300.0, 740.0], [300.0, 900.0], 4.0, 3.0)]].concat()]
        };
        merged(crossing).0[0].max_width_mm.unwrap().round()
    };
    assert_eq!([0, 3].map(widest_mm), [12.0, 3.0]);
}

#[test]
fn a_straight_faint_end_widens_the_interval_of_the_length() {
    let interval_mm = |wander_px| {
        let end = line([300.0, 700.0], [450.0, 700.0], wander_px, 1.2);
        let (cracks, _) = merged(|_| vec![[crack_at(300.0), vec![end.clone()]].concat()]);
        cracks[0].length_uncertainty_mm.unwrap()
    };
    assert!(interval_mm(0.0) > 120.0 && interval_mm(4.0) < 30.0);
}

#[test]
fn a_hairline_needs_most_of_the_photos_that_are_as_good() {
    let hairline = || vec![vec![line([300.0, 300.0], [300.0, 700.0], 4.0, 0.5)]];
    let confirmed = |photos| merged(|photo| if photo < photos { hairline() } else { Vec::new() }).0.len();
    assert_eq!([2, 4].map(confirmed), [0, 1]);
}

#[test]
fn a_broad_pale_line_needs_nearly_all_the_photos() {
    let confirmed = |span_px, photos| {
        let mut streak = line([300.0, 300.0], [300.0, 700.0], 4.0, 2.5);
        streak.widths.iter_mut().flatten().for_each(|width| width.span_px = span_px);
        merged(|photo| if photo < photos { vec![vec![streak.clone()]] } else { Vec::new() }).0.len()
    };
    assert_eq!([confirmed(9.0, 4), confirmed(3.0, 4), confirmed(9.0, PHOTOS)], [0, 1, 1]);
}

/// How many cracks there are if a photo from four times as far shows the `gap_px` below a crack's tip as crack too.
fn cracks_around_a_gap(gap_px: f32, below: Branch) -> usize {
    let above = line([500.0, 300.0], [500.0, 500.0], 4.0, 3.0);
    let across = line([500.0, 470.0], [500.0, 500.0 + gap_px / 4.0 + 2.0], 0.0, 0.5);
    let traces = |photo| match photo + 1 {
        PHOTOS => vec![Trace::of(vec![across.clone()])],
        _ => vec![Trace::of(vec![above.clone()]), Trace::of(vec![below.clone()])],
    };
    merged_traces(4.0, traces).0.len()
}

#[test]
fn a_coarse_photo_joins_a_crack_to_its_continuation_but_not_to_the_side_of_another() {
    let continuation = line([500.0, 550.0], [500.0, 750.0], 0.5, 3.0);
    let other = line([400.0, 550.0], [600.0, 550.0], 0.5, 3.0);
    assert_eq!([continuation, other].map(|below| cracks_around_a_gap(50.0, below)), [1, 2]);
}

#[test]
fn a_coarse_photo_does_not_bridge_a_long_gap_that_the_others_show() {
    assert_eq!(cracks_around_a_gap(200.0, line([500.0, 700.0], [500.0, 900.0], 0.5, 3.0)), 2);
}

#[test]
fn a_hole_is_no_crack_however_many_photos_show_it() {
    let confirmed =
        |width_px| merged(|_| vec![vec![line([300.0, 300.0], [300.0, 360.0], 2.0, width_px)]]).0.len();
    assert_eq!([30.0, 5.0].map(confirmed), [0, 1]);
}
