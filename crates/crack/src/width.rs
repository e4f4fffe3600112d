//! From a valley in the grey levels to a width and its uncertainty.

use serde::{Deserialize, Serialize};

use crate::profile::Valley;

/// The depth of a crack that is wide enough to show its floor.
const FULL_DEPTH: f32 = 0.75;
/// Below this only width times darkness can be seen.
pub const RESOLVED_PX: f32 = 2.0;
/// Finer pixels than this show a worn rim as what it is.
const FINEST_RIM_MM: f32 = 0.1;

/// The fitted constants; `examples/fit_widths.rs` finds them.
#[derive(Clone, Copy, Debug)]
pub struct WidthModel {
    /// Blur lets light into a crack's edges, which the tone curve then exaggerates.
    pub edge_px: f32,
    /// The same, as it goes on growing up to 8 px of width.
    pub edge_share: f32,
    /// The same, as it grows with the blur of the edges.
    pub blur_share: f32,
    /// A tone curve flattens towards white, which hides some of a crack's darkness on a bright surface.
    pub bright_px: f32,
    /// Worn rims look like crack, but a gauge leaves them out.
    pub rim_mm: f32,
}

/// A width in pixels, before the scale is known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Width {
    with_rims_px: f32,
    rim_mm: f32,
    /// 95 %, either way, without the part that is fixed in millimetres.
    spread_px: f32,
    inferred: bool,
    /// Between the half-depth edges.
    pub span_px: f32,
    /// The crack crosses a joint or a form line here, so this is not its own width.
    pub is_on_a_joint: bool,
}

impl WidthModel {
    pub const FITTED: WidthModel =
        WidthModel { edge_px: 0.317, edge_share: 0.032, blur_share: 0.202, bright_px: 0.168, rim_mm: 0.106 };

    pub fn width(&self, valley: &Valley) -> Width {
        let ramp = |value: f32, from: f32, to: f32| ((value - from) / (to - from)).clamp(0.0, 1.0);
        let by_darkness = valley.missing_px / valley.depth.max(FULL_DEPTH);
        // With a flat floor between sharp edges, the edges give the width, unless it is as pale as a stain.
        let flat = ramp(valley.span_px / valley.edge_px, 2.0, 3.0) * ramp(valley.span_px, 5.0, 8.0);
        let by_edges = flat.max(ramp(valley.span_px, 14.0, 20.0)) * ramp(valley.depth, 0.25, 0.4);
        let opening = by_darkness + by_edges * (valley.span_px - by_darkness);
        let edges = self.edge_px * ramp(valley.missing_px, 1.5, 2.5).max(by_edges)
            + self.edge_share * opening.min(8.0)
            + self.blur_share * valley.depth * valley.edge_px.min(5.0);
        let bright = ramp(valley.surface, 158.0, 183.0) * opening.min(RESOLVED_PX);
        let with_rims_px = opening + edges + self.bright_px * bright;
        // A broad, pale valley is either a blurred hairline or a wider crack full of dust.
        let ambiguity = (valley.span_px - with_rims_px - 2.5).max(0.0);
        let clipped = if valley.surface > 250.0 { 0.5 + 0.1 * opening } else { 0.0 };
        let spread_px = [0.25, 0.16 * opening.min(5.0), 0.05 * opening, 0.5 * ambiguity, clipped]
            .into_iter()
            .fold(0.0, f32::hypot);
        Width {
            with_rims_px,
            rim_mm: self.rim_mm * valley.depth.min(FULL_DEPTH),
            spread_px,
            inferred: with_rims_px < RESOLVED_PX,
            span_px: valley.span_px,
            is_on_a_joint: false,
        }
    }
}

impl Width {
    /// A chord of a mask, which is rarely within two pixels of the crack.
    pub(crate) fn of_mask(px: f32) -> Width {
        Width {
            with_rims_px: px,
            rim_mm: 0.0,
            spread_px: 3f32.hypot(0.1 * px),
            inferred: false,
            span_px: px,
            is_on_a_joint: false,
        }
    }

    /// `mm_per_px` is taken across the crack.
    pub fn px(&self, mm_per_px: Option<f32>) -> f32 {
        let rim_px = mm_per_px.map_or(0.0, |mm_per_px| self.rim_mm / mm_per_px.max(FINEST_RIM_MM));
        (self.with_rims_px - rim_px).max(0.3 * self.with_rims_px)
    }

    /// 95 %, either way, for an exact scale.
    pub fn uncertainty_px(&self, mm_per_px: Option<f32>) -> f32 {
        /// How far rims and gauge readings scatter.
        const SPREAD_MM: f32 = 0.046;
        self.spread_px.hypot(mm_per_px.map_or(0.0, |mm_per_px| SPREAD_MM / mm_per_px))
    }

    /// Too narrow to resolve: the width follows from the darkness, so dust makes it read narrow.
    pub fn is_inferred(&self) -> bool {
        self.inferred
    }
}
