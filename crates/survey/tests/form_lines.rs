//! Six photos of a wall at 1 mm a pixel, whose traces are given: which lines become cracks.

use hairline_crack::{Branch, Trace};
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
    let width = json!({ "with_rims_px": width_px, "rim_mm": 0.0, "spread_px": 0.3, "inferred": false });
    Branch {
        points: (0..=steps).map(point).collect(),
        widths: vec![serde_json::from_value(width).ok(); steps + 1],
    }
}

/// The confirmed cracks, then the unconfirmed ones.
fn merged(traces_of: impl Fn(usize) -> Vec<Vec<Branch>>) -> (Vec<Crack>, Vec<Crack>) {
    let views = (0..PHOTOS).map(|photo| View::new(photo, 0, Isometry3::identity())).collect();
    let model = Model { cameras: vec![Camera::pinhole(1000, 1000, 1000.0)], views, points: Vec::new() };
    let vertices = vec![[-1.0, -1.0, 1.0], [-1.0, 3.0, 1.0], [3.0, -1.0, 1.0]];
    let surface = RayCaster::new(Mesh { vertices, triangles: vec![[0, 1, 2]] });
    let traces = |photo| Vec::from_iter(traces_of(photo).into_iter().map(|branches| Trace { branches }));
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
fn a_hole_is_no_crack_however_many_photos_show_it() {
    let confirmed =
        |width_px| merged(|_| vec![vec![line([300.0, 300.0], [300.0, 360.0], 2.0, width_px)]]).0.len();
    assert_eq!([30.0, 5.0].map(confirmed), [0, 1]);
}
