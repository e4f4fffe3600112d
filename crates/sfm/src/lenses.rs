//! Which photos share a calibration, and what their metadata says of it.

use hairline_geometry::{Camera, LensPrior, LensSigmas};

use crate::Capture;

/// Between a phone's or a drone's wide lens and a standard one, as a share of the long side.
const USUAL_FOCAL: f64 = 0.9;
/// A focal length with a larger sigma is a guess, and worth searching for.
const GUESSED_FOCAL_SIGMA: f64 = 0.1;

pub fn focal_is_guessed(prior: &LensPrior) -> bool {
    prior.sigmas.focal > GUESSED_FOCAL_SIGMA
}

/// Never by the model alone: one payload holds several cameras, and a zoom lens is many.
pub fn share_a_lens(a: &Capture, b: &Capture) -> bool {
    let (one, other) = (&a.metadata, &b.metadata);
    a.size == b.size
        && (&one.make, &one.model, &one.serial) == (&other.make, &other.model, &other.serial)
        && (one.focal_mm, one.focal_35mm, one.digital_zoom)
            == (other.focal_mm, other.focal_35mm, other.digital_zoom)
        && (&one.dji.image_source, one.dji.dewarped) == (&other.dji.image_source, other.dji.dewarped)
        && source_in_name(&a.name) == source_in_name(&b.name)
}

/// DJI ends a file's name with the camera that took it.
fn source_in_name(name: &str) -> Option<char> {
    let stem = name.rsplit_once('.').map_or(name, |parts| parts.0);
    match stem.rsplit_once('_')?.1.to_ascii_uppercase().as_str() {
        "W" | "WIDE" => Some('W'),
        "Z" | "ZOOM" => Some('Z'),
        _ => None,
    }
}

pub fn lens_prior(capture: &Capture) -> LensPrior {
    let [width, height] = capture.size;
    let long_side = width.max(height) as f64;
    let focal =
        capture.metadata.focal(capture.size).filter(|focal| (0.2..100.0).contains(&(focal.px / long_side)));
    let camera =
        Camera::pinhole(width as u32, height as u32, focal.map_or(USUAL_FOCAL * long_side, |focal| focal.px));
    let sigmas = LensSigmas {
        // The whole 95 % interval, since close focus lengthens a lens beyond what the metadata says.
        focal: focal.map_or(0.5, |focal| focal.relative_uncertainty),
        aspect: 0.002,
        centre_px: 0.01 * long_side,
        radial: [0.2, 0.2, 0.1],
        tangential: 0.002,
    };
    let dji = &capture.metadata.dji;
    let factory =
        dji.dewarp.filter(|_| !dji.dewarped && width >= height && focal.is_some() && sigmas.focal < 0.05);
    let Some(factory) = factory else { return LensPrior { camera, sigmas } };

    // The terms are for the full-size photo.
    let shrink =
        dji.full_size.or(capture.metadata.recorded_size).map_or(1.0, |full| long_side / full[0] as f64);
    let ([fx, fy], [dx, dy]) =
        (factory.focal_px.map(|px| px * shrink), factory.centre_offset_px.map(|px| px * shrink));
    if (fx / camera.fx - 1.0).abs() > 0.15 {
        return LensPrior { camera, sigmas };
    }
    let ([k1, k2, k3], [p1, p2]) = (factory.radial, factory.tangential);
    LensPrior {
        camera: Camera { fx, fy, cx: camera.cx + dx, cy: camera.cy + dy, k1, k2, k3, p1, p2, ..camera },
        sigmas: LensSigmas { focal: 0.02, centre_px: 0.004 * long_side, radial: [0.03; 3], ..sigmas },
    }
}
