//! How well a plane explains a window, over all source photos.

use glam::{Mat2, Mat3A, Vec2, Vec3A};

use super::window::{Quads, Window};
use super::{MAX_SOURCES, Plane};
use crate::pinhole::Pinhole;

/// What a source scores if it cannot see the window, so that hiding is no worse than disagreeing.
const UNSEEN: f32 = 0.25;
/// A source that correlates this well supports the plane.
const SUPPORTING: f32 = 0.62;
/// About this many of a window's pixels are independent.
const INDEPENDENT_PIXELS: f32 = 20.0;

/// Another photo, at one level of its pyramid.
pub(super) struct Source {
    quads: Quads,
    /// A ray `r` at inverse depth `q` appears at the homogeneous pixel `turn * r + shift * q`.
    turn: Mat3A,
    shift: Vec3A,
}

impl Source {
    pub fn new(reference: &Pinhole, camera: &Pinhole, quads: Quads) -> Source {
        let principal = Vec3A::from(camera.principal.extend(1.0));
        let lens = Mat3A::from_cols(Vec3A::X * camera.focal, Vec3A::Y * camera.focal, principal);
        let turn = lens * camera.cam_from_world * reference.cam_from_world.transpose();
        Source { quads, turn, shift: lens * camera.to_camera(reference.eye) }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Verdict {
    /// The mean of the three best correlations.
    pub score: f32,
    pub best: f32,
    /// How many sources support the plane.
    pub support: u8,
    /// The change of inverse depth that would fit them best.
    pub step: f32,
    /// One over the variance of the inverse depth.
    pub information: f32,
}

/// `ray` goes through the window's middle, in a reference whose focal length is `focal`.
#[inline(always)]
pub(super) fn judge(window: &Window, sources: &[Source], focal: f32, ray: Vec3A, plane: Plane) -> Verdict {
    let inverse_depth = plane.dot(ray);
    let (mut verdict, mut top, mut pull) = (Verdict::default(), [UNSEEN; 3], 0.0);
    for source in sources.iter().take(MAX_SOURCES) {
        let pixel = source.turn * ray + source.shift * inverse_depth;
        let scale = pixel.z.recip();
        let centre = pixel.truncate() * scale;
        let motion = |change: Vec3A| -> Vec2 { (change.truncate() - centre * change.z) * scale };
        let steps = Mat2::from_cols(
            motion(source.turn.x_axis + source.shift * plane.x),
            motion(source.turn.y_axis + source.shift * plane.y),
        ) * focal.recip();
        if pixel.z <= 0.0 || !(0.12..8.0).contains(&steps.determinant()) {
            continue;
        }
        let Some(likeness) = window.compare(&source.quads, centre, steps) else { continue };
        let mut rest = likeness.correlation;
        for best in &mut top {
            (*best, rest) = if rest > *best { (rest, *best) } else { (*best, rest) };
        }
        if likeness.correlation > UNSEEN {
            let along = steps.inverse() * motion(source.shift);
            let weight = likeness.correlation.powi(2) / window.residual_variance(likeness.correlation);
            verdict.information += weight * along.dot(window.structure * along);
            verdict.support += u8::from(likeness.correlation > SUPPORTING);
            pull += weight * along.dot(likeness.pull);
        }
    }
    Verdict {
        score: (top[0] + top[1] + top[2]) / 3.0,
        best: top[0],
        step: -pull / (verdict.information + f32::MIN_POSITIVE),
        information: verdict.information * INDEPENDENT_PIXELS,
        ..verdict
    }
}
