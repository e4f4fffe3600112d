//! How a camera turns light into the values of a JPEG.

/// The value, from 0 to 1, that contrast leaves in place.
const MID_GREY: f32 = 0.46;
const STEPS: usize = 1 << 14;

pub(crate) fn srgb_to_linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

fn linear_to_srgb(light: f32) -> f32 {
    if light <= 0.003_130_8 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}

/// An S-curve whose slope at mid grey is `contrast`. The reciprocal contrast undoes it.
fn s_curve(value: f32, contrast: f32) -> f32 {
    if value < MID_GREY {
        MID_GREY * (value / MID_GREY).powf(contrast)
    } else {
        1.0 - (1.0 - MID_GREY) * ((1.0 - value).max(0.0) / (1.0 - MID_GREY)).powf(contrast)
    }
}

/// sRGB with added contrast.
pub(crate) struct ToneCurve {
    values: Vec<f32>,
    lights: [f32; 256],
}

impl ToneCurve {
    pub fn new(contrast: f32) -> ToneCurve {
        let value =
            |step: usize| 255.0 * s_curve(linear_to_srgb((step as f32 + 0.5) / STEPS as f32), contrast);
        let light = |value: usize| srgb_to_linear(s_curve(value as f32 / 255.0, contrast.recip()));
        ToneCurve { values: (0..STEPS).map(value).collect(), lights: std::array::from_fn(light) }
    }

    /// From 0 to 255; light of 1 or more is white.
    pub fn value(&self, light: f32) -> f32 {
        self.values[usize::from((light * STEPS as f32) as u16).min(STEPS - 1)]
    }

    pub fn light(&self, value: u8) -> f32 {
        self.lights[usize::from(value)]
    }
}
