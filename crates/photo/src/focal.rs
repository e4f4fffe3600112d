//! The focal length in the pixels that a file really has.

use serde::{Deserialize, Serialize};

use crate::Metadata;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Focal {
    pub px: f64,
    /// 95 %, either way, as a share of `px`.
    pub relative_uncertainty: f64,
    pub doubt: Option<FocalDoubt>,
}

/// Why the metadata may not describe these pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum FocalDoubt {
    /// The same shape as recorded but another size, which is taken for a resized photo.
    Resized { recorded: [usize; 2] },
    /// Another shape than recorded: it was cropped, and perhaps resized too.
    Cropped { recorded: [usize; 2] },
    /// Makers differ on whether their focal length includes the zoom.
    DigitalZoom { ratio: f64 },
}

const FULL_FRAME_DIAGONAL_MM: f64 = 43.267;

impl Metadata {
    /// For a file of `size` pixels, held either way.
    pub fn focal(&self, size: [usize; 2]) -> Option<Focal> {
        let [long, short] = long_and_short(size);
        let recorded = self.recorded_size.or(self.dji.full_size).unwrap_or(size);
        let [recorded_long, recorded_short] = long_and_short(recorded);

        let factory = self.dji.dewarp.filter(|_| !self.dji.dewarped).map(|lens| (lens.focal_px[0], 0.02));
        let from_dji = factory.or(self.dji.design_focal_px.map(|px| (px, 0.03))).zip(self.dji.full_size);
        let from_dji =
            from_dji.map(|((px, uncertainty), full)| (px * long / long_and_short(full)[0], uncertainty));
        // A 16:9 photo is the full width of a taller sensor, 4:3 or 3:2.
        let (sensor_short, allowance) = if long > 1.55 * short { (0.71 * long, 0.05) } else { (short, 0.04) };
        let from_equivalent =
            self.focal_35mm.map(|mm| (mm / FULL_FRAME_DIAGONAL_MM * long.hypot(sensor_short), allowance));
        // Editors rewrite the recorded size but not the resolution, which then implies no real sensor.
        let from_sensor = self
            .focal_mm
            .zip(self.focal_plane_px_per_mm)
            .map(|(mm, px_per_mm)| (mm * px_per_mm * long / recorded_long, 0.04))
            .filter(|&(px, _)| from_equivalent.is_none_or(|(other, _)| (px / other - 1.0).abs() < 0.1));

        let (px, relative_uncertainty) = from_dji.or(from_sensor).or(from_equivalent)?;
        let mut focal = Focal { px, relative_uncertainty, doubt: None };
        if (recorded_short * long / recorded_long - short).abs() > 1.0 + 0.005 * short {
            focal.doubt = Some(FocalDoubt::Cropped { recorded });
            focal.relative_uncertainty = 0.5;
        } else if let Some(ratio) = self.digital_zoom.filter(|_| self.make.as_deref() != Some("Apple")) {
            // Apple's equivalent focal length is known to include the zoom.
            focal.px *= ratio;
            focal.doubt = Some(FocalDoubt::DigitalZoom { ratio });
            focal.relative_uncertainty += 1.0 - 1.0 / ratio;
        } else if long != recorded_long {
            focal.doubt = Some(FocalDoubt::Resized { recorded });
        }
        Some(focal)
    }
}

fn long_and_short([width, height]: [usize; 2]) -> [f64; 2] {
    [width.max(height) as f64, width.min(height) as f64]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_focal_length_follows_the_real_pixels() {
        let recorded = [4000, 3000];
        let phone = Metadata { focal_35mm: Some(26.0), recorded_size: Some(recorded), ..Metadata::default() };
        let full = phone.focal(recorded).unwrap();
        assert!((full.px - 3004.6).abs() < 0.1 && full.doubt.is_none());
        assert_eq!(phone.focal([3000, 4000]), Some(full));

        let half = phone.focal([2000, 1500]).unwrap();
        assert_eq!((half.px, half.doubt), (full.px / 2.0, Some(FocalDoubt::Resized { recorded })));
        assert_eq!(phone.focal([2000, 2000]).unwrap().doubt, Some(FocalDoubt::Cropped { recorded }));

        let zoomed = Metadata { digital_zoom: Some(2.0), ..phone.clone() }.focal(recorded).unwrap();
        assert!(zoomed.px == 2.0 * full.px && zoomed.relative_uncertainty > 0.5);

        let stale = Metadata { focal_mm: Some(4.0), focal_plane_px_per_mm: Some(1500.0), ..phone };
        assert_eq!(stale.focal(recorded), Some(full));
        assert_eq!(Metadata { focal_35mm: None, ..stale }.focal(recorded).unwrap().px, 6000.0);
        assert_eq!(Metadata::default().focal(recorded), None);
    }
}
