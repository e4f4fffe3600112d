//! Known distances: scale bars, and the sides of printed tags.

use std::collections::BTreeSet;

use hairline_geometry::{Model, median};
use hairline_markers::printed_size_mm;

use crate::locate::{Spot, tag_observations};
use crate::scale::Estimate;
use crate::{Role, ScaleBar, ScaleSource, Shot, Status};

/// A tape measure's.
const USUAL_SIGMA_M: f64 = 0.001;
/// Printers and damp paper change all tags alike, by about this share.
const PRINT_SIGMA: f64 = 0.0025;
const BLUNDER_SIGMAS: f64 = 5.0;

/// A known distance whose ends the photos show.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    /// Index into the control's bars.
    pub bar: usize,
    pub ends: [Spot; 2],
    pub length_m: f64,
    pub sigma_m: f64,
    pub status: Status,
    role: Role,
}

impl Span {
    /// `None` if both ends are one point.
    pub fn new(index: usize, bar: &ScaleBar, ends: [Spot; 2]) -> Option<Span> {
        let status = if bar.role == Role::Check { Status::Check } else { Status::Control };
        let sigma_m = bar.sigma_m.unwrap_or(USUAL_SIGMA_M);
        Some(Span { bar: index, ends, length_m: bar.length_m, sigma_m, status, role: bar.role })
            .filter(|span| span.in_model() > 0.0)
    }

    pub fn in_model(&self) -> f64 {
        (self.ends[1].position - self.ends[0].position).norm()
    }

    /// The logarithm of the scale that it implies, and its sigma.
    fn log_scale(&self, model: &Model) -> (f64, f64) {
        let along = (self.ends[1].position - self.ends[0].position).normalize();
        let [from, to] = self.ends.each_ref().map(|end| end.sigma_along(model, &along) / self.in_model());
        ((self.length_m / self.in_model()).ln(), from.hypot(to).hypot(self.sigma_m / self.length_m))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Spans(pub Vec<Span>);

impl Spans {
    /// The diagonals of the tags whose ids tell their size.
    pub fn of_printed_tags(model: &Model, shots: &[Shot]) -> Spans {
        let ids: BTreeSet<u16> =
            model.views.iter().flat_map(|view| &shots[view.photo].tags).map(|tag| tag.id).collect();
        let diagonal = |id: u16, first: usize| {
            let length_m = printed_size_mm(id)? * 1e-3 * std::f64::consts::SQRT_2;
            let corner = |corner: usize| {
                Spot::find(model, &tag_observations(model, shots, id, |tag| tag.corners[corner])).ok()
            };
            let bar = ScaleBar { ends: [0, 0], length_m, sigma_m: Some(0.0), role: Role::Control };
            Span::new(0, &bar, [corner(first)?.0, corner(first + 2)?.0])
        };
        let mut spans =
            Spans(ids.into_iter().flat_map(|id| [diagonal(id, 0), diagonal(id, 1)]).flatten().collect());
        spans.reject_blunders(model);
        spans
    }

    pub fn with_status(&self, status: Status) -> impl Iterator<Item = &Span> {
        self.0.iter().filter(move |span| span.status == status)
    }

    /// It takes three to tell which is wrong.
    pub fn reject_blunders(&mut self, model: &Model) {
        let scales: Vec<(f64, f64)> =
            self.with_status(Status::Control).map(|span| span.log_scale(model)).collect();
        let Some(usual) = median(scales.iter().map(|scale| scale.0)).filter(|_| scales.len() >= 3) else {
            return;
        };
        let usual_sigma = median(scales.iter().map(|scale| scale.1)).unwrap_or(0.0);
        let is_wrong = |(log_scale, sigma): (f64, f64)| {
            (log_scale - usual).abs() > BLUNDER_SIGMAS * sigma.hypot(usual_sigma)
        };
        if 2 * scales.iter().filter(|&&scale| is_wrong(scale)).count() < scales.len() {
            let wrong = self
                .0
                .iter_mut()
                .filter(|span| span.status == Status::Control && is_wrong(span.log_scale(model)));
            wrong.for_each(|span| span.status = Status::Blunder);
        }
    }

    /// Unless a check was chosen, holds out the last of several.
    pub fn hold_out_check(&mut self) {
        if self.with_status(Status::Check).next().is_none() && self.with_status(Status::Control).count() > 1 {
            let free =
                self.0.iter_mut().rfind(|span| span.status == Status::Control && span.role == Role::Either);
            free.into_iter().for_each(|span| span.status = Status::Check);
        }
    }

    /// The weighted mean, which is less certain if the distances disagree.
    pub fn estimate(&self, model: &Model, source: ScaleSource) -> Option<Estimate> {
        let scales: Vec<(f64, f64)> =
            self.with_status(Status::Control).map(|span| span.log_scale(model)).collect();
        let mut estimate = Estimate::weighted_mean(source, &scales)?;
        let strays =
            scales.iter().map(|(log_scale, sigma)| ((log_scale - estimate.log_scale) / sigma).powi(2));
        estimate.sigma *= (strays.sum::<f64>() / (scales.len() - 1).max(1) as f64).sqrt().max(1.0);
        if source == ScaleSource::Tags {
            estimate.sigma = estimate.sigma.hypot(PRINT_SIGMA);
        }
        Some(estimate)
    }

    pub fn update(&mut self, model: &Model) {
        self.0.iter_mut().flat_map(|span| &mut span.ends).for_each(|end| end.update(model));
    }
}
