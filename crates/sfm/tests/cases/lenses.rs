use hairline_geometry::Camera;
use hairline_photo::{Dewarp, Dji, Metadata};
use hairline_sfm::{Capture, Priors};
use hairline_synth::{Flight, Positioning, Structures, View};

use crate::job::*;

/// Views from the south-east of the corner, all aimed at it.
fn arc(flight: Flight, radius_m: f64, count: usize) -> Flight {
    (0..count).fold(flight, |flight, i| {
        let (sin, cos) = (0.1 + 1.3 * i as f64 / count as f64).sin_cos();
        let up = (i % 3) as f64;
        flight.shot(at(radius_m * sin, -radius_m * cos, 1.0 + 0.8 * up), at(-0.3, 0.3, 2.0 - 0.3 * up))
    })
}

fn rolled(flight: Flight) -> Vec<View> {
    flight.unsteady(0.1, 4.0, 1).views
}

#[test]
fn cameras_are_grouped_by_size_focal_length_and_source() {
    let capture = |name: &str, width, focal_mm| {
        let metadata =
            Metadata { model: Some("ZH20T".into()), focal_mm: Some(focal_mm), ..Metadata::default() };
        Capture { name: name.into(), size: [width, 3000], metadata }
    };
    let mut tagged = capture("renamed.jpg", 4000, 4.5);
    tagged.metadata.dji.image_source = Some("ZoomCamera".into());
    let priors = Priors::new(&[
        capture("DJI_0001_WIDE.JPG", 4000, 4.5),
        capture("DJI_0001_ZOOM.JPG", 4000, 4.5),
        capture("DJI_0002_ZOOM.JPG", 4000, 21.0),
        capture("DJI_0003_ZOOM.JPG", 5184, 21.0),
        capture("DJI_0004_wide.jpg", 4000, 4.5),
        capture("DJI_0005_ZOOM.JPG", 4000, 21.0),
        tagged,
    ]);
    assert_eq!(priors.lens_of, [0, 1, 2, 3, 0, 2, 4]);
}

#[test]
fn dewarp_data_shrinks_with_the_photo_and_is_not_applied_twice() {
    let dewarp = Dewarp {
        focal_px: [3660.0, 3650.0],
        centre_offset_px: [-4.0, 22.0],
        radial: [-0.267, 0.11, -0.03],
        tangential: [0.0; 2],
    };
    let prior = |dewarped| {
        let dji = Dji { dewarp: Some(dewarp), dewarped, full_size: Some([5472, 3648]), ..Dji::default() };
        let metadata = Metadata { dji, focal_35mm: Some(24.0), ..Metadata::default() };
        Priors::new(&[Capture { name: "DJI_0001.JPG".into(), size: [2736, 1824], metadata }]).lenses[0].camera
    };
    let Camera { fx, fy, cx, cy, k1, .. } = prior(false);
    assert_eq!([fx, fy, cx, cy, k1], [1830.0, 1825.0, 1366.0, 923.0, -0.267]);
    assert_eq!((prior(true).k1, prior(true).cx), (0.0, 1368.0));
}

#[test]
fn wide_long_and_stretched_lenses_are_calibrated_without_exif() {
    let lens = flight().camera;
    let wide = Camera { fx: 480.0, fy: 480.0, k1: -0.267, k2: 0.111, k3: -0.02, ..lens };
    let long = Camera { fx: 2000.0, fy: 2000.0, k1: 0.1, k2: 0.0, ..lens };
    for (truth, radius_m) in [(wide, 4.0), (long, 13.0), (Camera { fy: 612.0, ..lens }, 5.0)] {
        let views = rolled(arc(Flight::new(truth), radius_m, 9));
        let mapping = all_placed(&without_exif(&Structures::default().corner(), &views), 8.0);
        let [found] = mapping.groups[0].model.cameras[..] else { panic!("several calibrations") };
        assert!(
            (found.fx / truth.fx - 1.0).abs().max((found.fy / truth.fy - 1.0).abs()) < 0.003,
            "{found:?}"
        );
    }
}

#[test]
fn two_zoom_settings_get_two_calibrations_with_or_without_exif() {
    let wide = arc(flight(), 5.0, 7);
    let views =
        rolled(arc(Flight { camera: Camera { fx: 960.0, fy: 960.0, ..wide.camera }, ..wide }, 6.0, 5));
    let scene = Structures::default().corner();
    for shots in [shoot(&scene, &views, Positioning::None), without_exif(&scene, &views)] {
        let model = &all_placed(&shots, 8.0).groups[0].model;
        assert_eq!(model.cameras.len(), 2);
        for view in &model.views {
            assert!((model.cameras[view.camera].fx / views[view.photo].camera.fx - 1.0).abs() < 0.003);
        }
    }
}

#[test]
fn close_focus_lengthens_the_lens_for_the_close_ups_only() {
    let far = arc(flight(), 8.0, 7);
    let views = rolled(arc(Flight { camera: Camera { fx: 606.0, fy: 606.0, ..far.camera }, ..far }, 2.5, 7));
    let mut shots = shoot(&Structures::default().corner(), &views, Positioning::None);
    let Metadata { focal_mm, focal_35mm, .. } = shots[0].capture.metadata;
    for Shot { capture: Capture { metadata, .. }, .. } in &mut shots {
        (metadata.focal_mm, metadata.focal_35mm) = (focal_mm, focal_35mm);
    }
    let model = &all_placed(&shots, 8.0).groups[0].model;
    for view in &model.views {
        assert!(
            (model.cameras[view.camera].fx - views[view.photo].camera.fx).abs() < 1.0,
            "{:?}",
            model.cameras
        );
    }
}
