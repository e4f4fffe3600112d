//! Survey targets with two red and two yellow quarters that meet in a point.

use std::f64::consts::TAU;

use hairline_photo::Rgb;
use nalgebra::{Matrix2, Point2, Vector2};

use crate::sample::sample;

/// Circles on which the quarters are looked for: one for small targets and one for blurred ones.
const RADII_PX: [f64; 2] = [8.0, 20.0];
const SPOKES: usize = 16;

/// The centres of the targets that are about 24 px across or more, from the top of the photo down.
pub fn find_quadrant_targets(image: &Rgb) -> Vec<Point2<f64>> {
    let mut centres: Vec<Point2<f64>> = Vec::new();
    for radius_px in RADII_PX {
        let spokes: [Vector2<isize>; SPOKES] = std::array::from_fn(|spoke| {
            let (sin, cos) = (TAU * spoke as f64 / SPOKES as f64).sin_cos();
            Vector2::new(cos, sin).map(|part| (part * radius_px).round() as isize)
        });
        let stride = radius_px as usize / 4;
        for y in (0..image.height).step_by(stride) {
            for (x, _) in
                image.row(y).iter().enumerate().step_by(stride).filter(|(_, pixel)| is_warm(**pixel))
            {
                let guess = Point2::new(x as f64 + 0.5, y as f64 + 0.5);
                if has_quarters(image, x, y, &spokes)
                    && centres.iter().all(|other| (other - guess).norm() > 2.0 * radius_px)
                {
                    centres.extend(centre_of_symmetry(image, guess, radius_px));
                }
            }
        }
    }
    centres.sort_by(|a, b| a.y.total_cmp(&b.y));
    centres
}

/// A strong red or yellow, or a blend of them.
fn is_warm(pixel: [u8; 3]) -> bool {
    let [red, green, blue] = pixel.map(i32::from);
    red - blue > 30 && 10 * blue < 6 * red && 10 * green < 11 * red
}

/// Whether a circle runs through red, yellow, red and yellow, with like colours opposite each other.
fn has_quarters(image: &Rgb, x: usize, y: usize, spokes: &[Vector2<isize>; SPOKES]) -> bool {
    let at =
        |spoke: &Vector2<isize>| image.get(x as isize + spoke.x, y as isize + spoke.y).unwrap_or_default();
    let is_yellow = |&[red, green, _]: &[u8; 3]| 10 * u32::from(green) > 7 * u32::from(red);
    let is_red = |&[red, green, _]: &[u8; 3]| 10 * u32::from(green) < 5 * u32::from(red);
    let half_circle = [0, 2, 4, 6].map(|spoke| at(&spokes[spoke]));
    if !(half_circle.iter().any(is_red) && half_circle.iter().any(is_yellow)) {
        return false;
    }
    let circle = spokes.each_ref().map(at);
    // Both paints reflect nearly all red light, which shadows on brown earth do not.
    let brightest = circle.iter().map(|pixel| pixel[0]).max().unwrap_or(0);
    let is_paint = |pixel: &[u8; 3]| is_warm(*pixel) && pixel[0] > brightest / 2;
    let yellow = circle.each_ref().map(is_yellow);
    let differing =
        |apart: usize| (0..SPOKES).filter(|spoke| yellow[*spoke] != yellow[(spoke + apart) % SPOKES]).count();
    circle.iter().all(is_paint) && differing(1) == 4 && differing(SPOKES / 2) <= 4
}

/// The point about which the green channel looks the same after half a turn. Neither blur nor a tone
/// curve moves it.
fn centre_of_symmetry(image: &Rgb, guess: Point2<f64>, radius_px: f64) -> Option<Point2<f64>> {
    let green = |at: Point2<f64>| sample(image, &at, |pixel| pixel[1]);
    let slope = |at: Point2<f64>| {
        let along = |axis: Vector2<f64>| Some((green(at + axis)? - green(at - axis)?) / 2.0);
        Some(Vector2::new(along(Vector2::x())?, along(Vector2::y())?))
    };
    let reach = radius_px as i32;
    let offsets: Vec<Vector2<f64>> = (-reach..=reach)
        .flat_map(|x| (0..=reach).map(move |y| Vector2::new(f64::from(x), f64::from(y) + 0.5)))
        .filter(|offset| offset.norm() < radius_px)
        .collect();
    let (mut centre, mut mismatch) = (guess, 0.0);
    for _ in 0..8 {
        let (mut normal, mut gradient) = (Matrix2::zeros(), Vector2::zeros());
        mismatch = 0.0;
        for offset in &offsets {
            let difference = green(centre + offset)? - green(centre - offset)?;
            let row = slope(centre + offset)? - slope(centre - offset)?;
            normal += row * row.transpose();
            gradient += row * difference;
            mismatch += difference * difference;
        }
        // Stripes are symmetric too, but about no one point.
        if normal.determinant() < 0.05 * normal.trace().powi(2) {
            return None;
        }
        centre -= normal.try_inverse()? * gradient;
    }
    let values: Vec<f64> = offsets.iter().map(|offset| green(centre + offset)).collect::<Option<_>>()?;
    let variance = nalgebra::DVector::from_vec(values).variance();
    let is_symmetric = mismatch / (offsets.len() as f64) < 0.1 * variance;
    (is_symmetric && (centre - guess).norm() < radius_px / 2.0).then_some(centre)
}
