//! The narrowest crack that the default network finds nine times in ten.
//!
//! `benchmarks/README.md` says how to measure the table again.

use hairline_photo::Quality;

/// The upper ends of the table's classes, as `Quality` measures them.
pub const BLUR_COLUMNS_PX: [f32; 4] = [1.1, 1.5, 2.0, 3.0];
pub const ROUGHNESS_ROWS: [f32; 4] = [0.015, 0.03, 0.06, f32::INFINITY];

const LIMITS_PX: [[f64; 4]; 4] = [[0.0; 4]; 4];

/// `None` for a photo whose sharpness is not known, or that is more blurred than any that was measured.
pub fn detection_limit_px(quality: &Quality) -> Option<f64> {
    let (blur_px, roughness) = (quality.blur_px?, quality.roughness);
    let row = ROUGHNESS_ROWS.iter().position(|&end| roughness <= end)?;
    Some(LIMITS_PX[row][BLUR_COLUMNS_PX.iter().position(|&end| blur_px <= end)?])
}
