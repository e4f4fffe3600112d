//! The narrowest crack that the default network finds nine times in ten.
//!
//! `benchmarks/README.md` says how to measure the table again.

use hairline_photo::Quality;

/// The upper ends of the table's classes, as `Quality` measures them.
pub const BLUR_COLUMNS_PX: [f32; 4] = [1.1, 1.5, 2.0, 3.0];
pub const ROUGHNESS_ROWS: [f32; 4] = [0.015, 0.03, 0.06, f32::INFINITY];

/// No class is better than a smoother or sharper one. `None` where too few photos fell into a hard class.
const LIMITS_PX: [[Option<f64>; 4]; 4] = [
    [Some(0.3), Some(0.3), Some(1.0), Some(1.0)],
    [Some(0.4), Some(0.6), Some(1.0), Some(1.5)],
    [Some(0.4), Some(0.6), Some(2.0), None],
    [Some(1.5), Some(2.0), Some(3.0), None],
];

/// `None` for a photo whose sharpness is not known, or that is more blurred than any that was measured.
pub fn detection_limit_px(quality: &Quality) -> Option<f64> {
    let (blur_px, roughness) = (quality.blur_px?, quality.roughness);
    let row = ROUGHNESS_ROWS.iter().position(|&end| roughness <= end)?;
    LIMITS_PX[row][BLUR_COLUMNS_PX.iter().position(|&end| blur_px <= end)?]
}
