//! What all the photos of one place on a crack say together about its position and its width.

use nalgebra::{Matrix3, Point3, Vector3};

use super::lift::Spot;
use crate::figures::Measured;

/// Positions are fitted over this many nodes either way, which keeps the best photo's fine wiggles.
const FIT_NODES: usize = 8;
/// The mesh counts as much as a view that is this many pixels uncertain, where a centreline has a half.
const MESH_PX: f64 = 4.0;
/// The share of a width's variance that is the same in every photo: the floor's darkness, rims, the camera.
const SHARED_VARIANCE: f64 = 0.75;

/// One photo's sight of a node.
#[derive(Clone, Copy)]
pub(super) struct Witness {
    /// Index into the lifted traces.
    pub trace: usize,
    pub spot: Spot,
    /// In thousandths of the model's unit.
    pub width: Option<Measured>,
    pub blur_px: f64,
    /// Of the valley, if there is one.
    pub span_px: Option<f64>,
    /// The photo shows the crack crossing a joint or a form line here.
    pub is_on_a_joint: bool,
    /// The photo shows nothing but such a line.
    pub follows_a_joint: bool,
}

impl Witness {
    /// Close, sharp and square-on count most. A coarse view's error is a bias, so it must fade quickly.
    pub fn weight(&self) -> f64 {
        (self.spot.size_across * self.blur_px.max(1.0)).powi(-4)
    }
}

/// Moves each point of a chain to where the photos' sheets through the crack meet.
pub(super) fn fitted_positions(chain: &[(&Spot, &[Witness])]) -> Vec<Point3<f64>> {
    let equations = |&(own, witnesses): &(&Spot, &[Witness])| {
        witnesses.iter().fold((Matrix3::zeros(), Vector3::zeros()), |(normal, pull), Witness { spot, .. }| {
            let miss = spot.sheet_normal.dot(&(spot.at - own.at));
            let sigma = 0.5 * spot.pixel_size;
            let weight = 1.0 / (sigma * sigma + (miss / 4.0).powi(2));
            (
                normal + spot.sheet_normal * spot.sheet_normal.transpose() * weight,
                pull + spot.sheet_normal * (miss * weight),
            )
        })
    };
    let equations: Vec<_> = chain.iter().map(equations).collect();
    let position = |index: usize| {
        let (own, window) = (
            chain[index].0,
            &equations[index.saturating_sub(FIT_NODES)..(index + FIT_NODES + 1).min(chain.len())],
        );
        let stay = Matrix3::identity() * (window.len() as f64 / (MESH_PX * own.pixel_size).powi(2));
        let (normal, pull) =
            window.iter().fold((stay, Vector3::zeros()), |sum, next| (sum.0 + next.0, sum.1 + next.1));
        own.at + normal.try_inverse().map_or(Vector3::zeros(), |inverse| inverse * pull)
    };
    (0..chain.len()).map(position).collect()
}

/// Whether a width here would be a joint's. Poor photos miss the joint, so a third of the weight is enough.
pub(super) fn is_in_a_joint(witnesses: &[Witness]) -> bool {
    let in_it = witnesses.iter().filter(|witness| witness.is_on_a_joint || witness.follows_a_joint);
    3.0 * in_it.map(Witness::weight).sum::<f64>() > witnesses.iter().map(Witness::weight).sum::<f64>()
}

/// A weighted mean of the widths that agree with the weighted median.
pub(super) fn fused_width(witnesses: &[Witness]) -> Option<Measured> {
    let mut widths: Vec<_> =
        witnesses.iter().filter_map(|witness| Some((witness.width?, witness.weight()))).collect();
    widths.sort_by(|a, b| a.0.value.total_cmp(&b.0.value));
    let mut left = widths.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0;
    let (middle, _) = *widths.iter().find(|(_, weight)| {
        left -= weight;
        left <= 0.0
    })?;
    widths.retain(|(width, _)| (width.value - middle.value).abs() <= width.uncertainty + middle.uncertainty);
    let total: f64 = widths.iter().map(|(_, weight)| weight).sum();
    let mean = |of: &dyn Fn(&Measured, f64) -> f64| {
        widths.iter().map(|(width, weight)| of(width, weight / total) * weight / total).sum::<f64>()
    };
    let variance = SHARED_VARIANCE + (1.0 - SHARED_VARIANCE) * mean(&|_, share| share);
    Some(Measured {
        value: mean(&|width, _| width.value),
        uncertainty: mean(&|width, _| width.uncertainty) * variance.sqrt(),
        inferred: mean(&|width, _| f64::from(width.inferred)) > 0.5,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn witness(size_across: f64, value: f64) -> Witness {
        let (z, at) = (Vector3::z(), Point3::origin());
        let spot = Spot {
            at,
            normal: z,
            sheet_normal: z,
            pixel_size: size_across,
            size_across,
            facing: 1.0,
            on_mesh: true,
            on_edge: false,
        };
        Witness {
            trace: 0,
            spot,
            width: Some(Measured { value, uncertainty: 0.4 * size_across, inferred: false }),
            blur_px: 1.0,
            span_px: None,
            is_on_a_joint: false,
            follows_a_joint: false,
        }
    }

    #[test]
    fn close_views_count_most_and_shared_errors_do_not_average_away() {
        let mixed =
            fused_width(&[witness(0.3, 1.0), witness(1.2, 1.4), witness(1.2, 1.4), witness(0.35, 9.0)])
                .unwrap();
        assert!((mixed.value - 1.0).abs() < 0.01, "{}", mixed.value);
        let many = fused_width(&[witness(0.5, 1.0); 100]).unwrap();
        assert!(many.uncertainty < 0.2 && many.uncertainty > 0.17, "{}", many.uncertainty);
    }
}
