//! From traces in pixels to cracks in millimetres, and the record that `inspection.json` stores.

mod figures;
mod ids;
mod inspection;
mod limit;
mod model;
mod scale;
mod sighting;
mod warning;

pub use ids::assign_ids;
pub use inspection::*;
pub use limit::{BLUR_COLUMNS_PX, ROUGHNESS_ROWS, detection_limit_px};
pub use model::*;
pub use scale::{GivenScale, PhotoScale, ScaleOptions};
pub use sighting::{Origin, single_photo_crack};
pub use warning::{Warning, WarningKind, quality_warnings};

/// Drops digits that mean nothing and would triple the size of the files.
fn rounded(value: f64, decimals: i32) -> f64 {
    let unit = 10f64.powi(decimals);
    (value * unit).round() / unit
}
