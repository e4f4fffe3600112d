//! The steps that need their memory at once, whatever the budget.

use hairline_sfm::BATCH_PIXELS;

const BASE_BYTES: usize = 100 << 20;
/// Placing holds every keypoint, its matches and its tie point.
const PLACING_BYTES_PER_FEATURE: usize = 90;
/// By then only the tie points are left.
const REFINING_BYTES_PER_FEATURE: usize = 45;

pub(super) struct Load {
    /// Of all photos.
    pub features: usize,
    /// Of all photos; `None` for cameras that were given.
    pub refined_pixels: Option<usize>,
    /// Zero if no mesh is built.
    pub meshing_bytes: usize,
}

impl Load {
    /// Names the step that needs most, if `memory` is too little for it.
    pub fn warning(&self, memory: usize) -> Option<String> {
        let refining = |pixels: usize| {
            BASE_BYTES + REFINING_BYTES_PER_FEATURE * self.features + pixels.min(BATCH_PIXELS) * 4 / 3
        };
        let floors = [
            ("placing the photos takes about", BASE_BYTES + PLACING_BYTES_PER_FEATURE * self.features),
            ("refining the model takes about", self.refined_pixels.map_or(0, refining)),
            ("the mesh takes up to", self.meshing_bytes),
        ];
        let (step, bytes) =
            floors.into_iter().max_by_key(|floor| floor.1).filter(|floor| floor.1 > memory)?;
        Some(format!("{step} {:.1} GiB, which is more than --memory", bytes as f64 / f64::from(1 << 30)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{DEFAULT_MEMORY, Detail};

    #[test]
    fn the_highest_floor_is_named_and_the_default_holds_1500_large_photos() {
        let mesh = Detail::default().meshing_bytes();
        let cases = [
            (1500, mesh, DEFAULT_MEMORY, None),
            (6000, mesh, DEFAULT_MEMORY, Some("placing the photos takes about 3.1 GiB")),
            (100, mesh, 700 << 20, Some("the mesh takes up to 0.8 GiB")),
            (100, 0, 700 << 20, None),
            (100, 0, 400 << 20, Some("refining the model takes about 0.5 GiB")),
        ];
        for (photos, meshing_bytes, memory, expected) in cases {
            let load =
                Load { features: 6000 * photos, refined_pixels: Some(20_000_000 * photos), meshing_bytes };
            let warning = load.warning(memory);
            assert_eq!(warning.as_deref().and_then(|text| text.split(',').next()), expected);
        }
    }
}
