//! The one setting that trades time for a finer surface.

use hairline_geometry::Camera;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Detail {
    Low,
    #[default]
    Normal,
    High,
}

impl Detail {
    fn pick<T: Copy>(self, values: [T; 3]) -> T {
        values[self as usize]
    }

    /// Photos are matched at one over this of their size.
    pub(crate) fn reduction(self, camera: &Camera) -> usize {
        let megapixels = f64::from(camera.width) * f64::from(camera.height) / 1e6;
        ((megapixels / self.pick([0.45, 1.3, 4.0])).sqrt().round() as usize).max(1)
    }

    /// Beyond this many pixels in all depth maps together, photos are reduced further. A mesh of the most
    /// bricks could not show what they would add.
    pub(crate) fn max_matched_pixels(self) -> usize {
        self.pick([150, 400, 1200]) * 1_000_000
    }

    /// Beyond this many bricks the voxels grow, which bounds the memory of meshing.
    pub(crate) fn max_bricks(self) -> usize {
        self.pick([150_000, 400_000, 1_200_000])
    }

    /// The most that meshing takes, beside the model.
    pub fn meshing_bytes(self) -> usize {
        const BYTES_PER_BRICK: usize = 2150;
        BYTES_PER_BRICK * self.max_bricks()
    }

    pub(crate) fn max_triangles(self) -> usize {
        self.pick([300_000, 800_000, 2_500_000])
    }

    /// The most that all texture pages hold together.
    pub(crate) fn max_texels(self) -> f64 {
        self.pick([16e6, 48e6, 128e6])
    }
}
