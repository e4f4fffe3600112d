//! One scale from several sources.

use crate::Notice;

/// Past this uncertainty a model gives no millimetres.
const MAX_UNCERTAINTY: f64 = 0.1;
/// No model is this rigid throughout, however good its control.
const LEAST_UNCERTAINTY: f64 = 2e-4;
const DISAGREEMENT_SIGMAS: f64 = 3.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// The one that counts most.
    pub source: ScaleSource,
    /// 95 %, either way, as a share of any length.
    pub uncertainty: f64,
}

impl Scale {
    pub fn gives_millimetres(&self) -> bool {
        self.uncertainty <= MAX_UNCERTAINTY
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScaleSource {
    ControlPoints,
    ScaleBars,
    Tags,
    Rtk,
    Gps,
    /// The pixel size, distance or laser range of each photo.
    Photos,
}

impl std::fmt::Display for ScaleSource {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            ScaleSource::ControlPoints => "control points",
            ScaleSource::ScaleBars => "scale bars",
            ScaleSource::Tags => "printed tags",
            ScaleSource::Rtk => "RTK",
            ScaleSource::Gps => "plain GPS",
            ScaleSource::Photos => "the photos' pixel size or distance",
        })
    }
}

/// Metres to a unit of the model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub source: ScaleSource,
    pub log_scale: f64,
    pub sigma: f64,
}

impl Estimate {
    /// Of logarithms with their sigmas.
    pub fn weighted_mean(source: ScaleSource, scales: &[(f64, f64)]) -> Option<Estimate> {
        let weight: f64 = scales.iter().map(|(_, sigma)| sigma.powi(-2)).sum();
        let log_scale =
            scales.iter().map(|(log_scale, sigma)| log_scale * sigma.powi(-2)).sum::<f64>() / weight;
        log_scale.is_finite().then(|| Estimate { source, log_scale, sigma: weight.sqrt().recip() })
    }

    /// Averages those that agree with the most certain. Where one does not, either may be wrong, so the
    /// uncertainty covers both unless the most certain `checks_itself`.
    pub fn combine(
        estimates: &[Estimate],
        checks_itself: impl Fn(ScaleSource) -> bool,
        notices: &mut Vec<Notice>,
    ) -> Option<Estimate> {
        let best = estimates.iter().min_by(|a, b| a.sigma.total_cmp(&b.sigma))?;
        let gap = |other: &Estimate| (other.log_scale - best.log_scale).abs();
        let (agreeing, others): (Vec<&Estimate>, Vec<&Estimate>) = estimates
            .iter()
            .partition(|other| gap(other) <= DISAGREEMENT_SIGMAS * other.sigma.hypot(best.sigma));
        let scales: Vec<(f64, f64)> =
            agreeing.iter().map(|estimate| (estimate.log_scale, estimate.sigma)).collect();
        let mut combined = Estimate::weighted_mean(best.source, &scales)?;
        for other in others {
            notices.push(Notice::ScalesDisagree {
                used: best.source,
                other: other.source,
                share: gap(other).exp_m1(),
            });
            if !checks_itself(best.source) {
                combined.sigma = combined.sigma.max(gap(other).exp_m1() / 1.96 + other.sigma);
            }
        }
        Some(combined)
    }

    /// `check_error` is the largest relative error that a check has shown.
    pub fn scale(&self, check_error: f64) -> Scale {
        Scale {
            source: self.source,
            uncertainty: (1.96 * self.sigma).max(check_error).max(LEAST_UNCERTAINTY),
        }
    }
}
