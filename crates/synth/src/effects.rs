//! What a real camera does to the light: blur, a tone curve, noise, sharpening and JPEG.

use std::ops::RangeInclusive;

use hairline_photo::Rgb;
use rayon::prelude::*;

use crate::blur::{Blur, Kernel};
use crate::random::{Dice, SENSOR_NOISE};
use crate::render::Exposure;
use crate::skin::TINT_UNIT;
use crate::tone::ToneCurve;

// Measurements are scored on cameras drawn from these ranges, so they must never be tuned to a result.
// They follow sharp photos of real cracks: edges rise over 2 to 3 px and overshoot by a few per cent.
const BLUR_PX: RangeInclusive<f64> = 0.5..=1.0;
const EXPOSURE: RangeInclusive<f64> = 0.65..=1.25;
const CONTRAST: RangeInclusive<f64> = 1.1..=1.5;
const NOISE_LEVELS: RangeInclusive<f64> = 0.8..=2.5;
const SHARPENING: RangeInclusive<f64> = 0.2..=0.8;
const JPEG_QUALITY: RangeInclusive<f64> = 85.0..=96.0;

const SHARPENING_SIGMA_PX: f32 = 1.0;
const BAND_ROWS: usize = 96;

/// The default is the middle of the ranges that [`CameraEffects::random`] draws from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CameraEffects {
    /// Standard deviation of the lens's blur, on top of the pixel's own area.
    pub blur_px: f32,
    /// How far the image moved along its rows during the exposure.
    pub motion_blur_px: f32,
    /// A factor on the light.
    pub exposure: f32,
    /// The tone curve's slope at mid grey, relative to sRGB's.
    pub contrast: f32,
    /// Standard deviation, out of 255.
    pub noise_levels: f32,
    /// The strength of an unsharp mask.
    pub sharpening: f32,
    pub jpeg_quality: u8,
    /// Of the noise. Give each photo its own, or features will match on it.
    pub seed: u64,
}

impl Default for CameraEffects {
    fn default() -> CameraEffects {
        CameraEffects::drawn(0, |range| (range.start() + range.end()) / 2.0)
    }
}

impl CameraEffects {
    /// Plain sRGB through a perfect lens.
    pub const NONE: CameraEffects = CameraEffects {
        blur_px: 0.0,
        motion_blur_px: 0.0,
        exposure: 1.0,
        contrast: 1.0,
        noise_levels: 0.0,
        sharpening: 0.0,
        jpeg_quality: 100,
        seed: 0,
    };

    /// A camera that takes sharp, well exposed photos.
    pub fn random(seed: u64) -> CameraEffects {
        let mut dice = Dice::new(seed, "camera effects");
        CameraEffects::drawn(seed, |range| dice.within(range))
    }

    fn drawn(seed: u64, mut draw: impl FnMut(&RangeInclusive<f64>) -> f64) -> CameraEffects {
        CameraEffects {
            blur_px: draw(&BLUR_PX) as f32,
            motion_blur_px: 0.0,
            exposure: draw(&EXPOSURE) as f32,
            contrast: draw(&CONTRAST) as f32,
            noise_levels: draw(&NOISE_LEVELS) as f32,
            sharpening: draw(&SHARPENING) as f32,
            jpeg_quality: draw(&JPEG_QUALITY).round() as u8,
            seed,
        }
    }

    /// The last effect: a photo as a JPEG file.
    pub fn compress(&self, photo: &Rgb) -> Vec<u8> {
        hairline_photo::encode_jpeg(photo, self.jpeg_quality, Default::default())
    }

    pub(crate) fn develop(&self, exposure: &Exposure) -> Rgb {
        let (width, height) = (exposure.width, exposure.light.len() / exposure.width);
        let (across, down) = (Kernel::new(self.blur_px, self.motion_blur_px), Kernel::new(self.blur_px, 0.0));
        let (tone, unsharp) = (ToneCurve::new(self.contrast), Kernel::new(SHARPENING_SIGMA_PX, 0.0));
        let mut pixels = vec![[0; 3]; width * height];
        pixels.par_chunks_mut(width * BAND_ROWS).enumerate().for_each(|(band, out)| {
            let top = band * BAND_ROWS;
            let rows = top.saturating_sub(unsharp.reach())..(top + BAND_ROWS + unsharp.reach()).min(height);
            let mut lens = Blur::new(&exposure.light, width, &across, &down);
            let mut values = vec![0.0; rows.len() * width];
            for (row, y) in values.chunks_exact_mut(width).zip(rows.clone()) {
                lens.row(y, row);
                row.iter_mut().for_each(|light| *light = tone.value(*light * self.exposure));
                SENSOR_NOISE.add_to_row(self.seed, 0, y as i64, self.noise_levels, row);
            }
            let (mut softener, mut grey) = (Blur::new(&values, width, &unsharp, &unsharp), vec![0.0; width]);
            for (out, y) in out.chunks_exact_mut(width).zip(top..) {
                softener.row(y - rows.start, &mut grey);
                for (soft, value) in grey.iter_mut().zip(&values[(y - rows.start) * width..]) {
                    *soft = value + self.sharpening * (value - *soft);
                }
                colour_row(&grey, &exposure.tints[y * width..], out);
            }
        });
        Rgb::new(width, height, pixels)
    }
}

fn colour_row(grey: &[f32], tints: &[[u8; 3]], out: &mut [[u8; 3]]) {
    for ((out, &grey), tint) in out.iter_mut().zip(grey).zip(tints) {
        let fixed = u32::from((grey * (4096.0 / TINT_UNIT)) as u16);
        *out = tint.map(|tint| ((fixed * u32::from(tint) + 2048) >> 12).min(255) as u8);
    }
}
