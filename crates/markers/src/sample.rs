//! Values between pixels.

use hairline_photo::Raster;
use nalgebra::Point2;

/// Bilinear; `None` outside the centres of the outermost pixels.
pub(crate) fn sample<T: Copy>(image: &Raster<T>, at: &Point2<f64>, value: impl Fn(T) -> u8) -> Option<f64> {
    let (x, y) = (at.x - 0.5, at.y - 0.5);
    if !(x >= 0.0 && y >= 0.0 && x < image.width as f64 - 1.0 && y < image.height as f64 - 1.0) {
        return None;
    }
    let (left, top) = (x as usize, y as usize);
    let [upper, lower] = [top, top + 1].map(|row| {
        let [a, b] = [left, left + 1].map(|column| f64::from(value(image[(column, row)])));
        a + (b - a) * (x - left as f64)
    });
    Some(upper + (lower - upper) * (y - top as f64))
}
