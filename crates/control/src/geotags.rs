//! Geotags as measurements of the cameras' positions.

use hairline_geodesy::LocalFrame;
use hairline_geometry::{Estimator, Model, PositionPrior, fit_similarity, median, ransac};
use nalgebra::{Similarity3, Vector3};

use crate::fit::{Bearing, Measurements, Pair, scatter};
use crate::{GeotagFit, Notice, Shot};

/// How plain GPS drifts during one flight. Its larger offset from the truth moves all photos alike.
const GPS_SIGMA_M: Vector3<f64> = Vector3::new(0.75, 0.75, 1.5);
/// The antenna's offset and the shutter's timing limit RTK, whatever the receiver claims.
const LEAST_RTK_SIGMA_M: Vector3<f64> = Vector3::new(0.01, 0.01, 0.02);
/// Photos without any heights are taken to be at about one, or the slope would leave the scale open.
const LEVEL_SIGMA_M: f64 = 5.0;
/// No working receiver strays this far from its neighbours.
const GROSS_M: f64 = 15.0;
const OUTLIER_SIGMAS: f64 = 6.0;

/// The geotags of one quality that agree with a model.
#[derive(Clone, Debug, Default)]
pub(crate) struct Geotags {
    pub is_rtk: bool,
    views: Vec<usize>,
    pairs: Vec<Pair>,
}

impl Geotags {
    /// RTK or plain GPS, whichever fixes the model better.
    pub fn choose(
        model: &Model,
        shots: &[Shot],
        frame: &LocalFrame,
        bearings: &[Bearing],
        notices: &mut Vec<Notice>,
    ) -> Geotags {
        let [gps, rtk] = [false, true].map(|is_rtk| Geotags::gather(model, shots, frame, is_rtk));
        let strength = |tags: &Geotags| {
            let spread = scatter(tags.pairs.iter().map(|pair| pair.in_model)).trace();
            if tags.pairs.len() < 3 { 0.0 } else { spread / tags.pairs[0].sigma_m.x.powi(2) }
        };
        let tags = if strength(&rtk) > strength(&gps) { rtk } else { gps };
        if tags.pairs.len() < 3 {
            return Geotags::default();
        }
        let photos: Vec<usize> =
            model.views.iter().map(|view| view.photo).filter(|&photo| shots[photo].fix.is_none()).collect();
        if (1..tags.pairs.len()).contains(&photos.len()) {
            notices.push(Notice::NoGeotag { photos });
        }
        tags.without_outliers(model, bearings, notices).unwrap_or_else(|| {
            notices.push(Notice::GeotagsUnusable);
            Geotags::default()
        })
    }

    fn gather(model: &Model, shots: &[Shot], frame: &LocalFrame, is_rtk: bool) -> Geotags {
        let has_heights =
            model.views.iter().any(|view| shots[view.photo].fix.is_some_and(|fix| fix.has_height));
        let measure = |(index, view): (usize, &hairline_geometry::View)| {
            let fix = shots[view.photo].fix?;
            let mut sigma_m = if is_rtk { fix.rtk_sigma_m?.sup(&LEAST_RTK_SIGMA_M) } else { GPS_SIGMA_M };
            let mut in_world = frame.to_local(&fix.position);
            if !fix.has_height {
                (sigma_m.z, in_world.z) = (if has_heights { f64::INFINITY } else { LEVEL_SIGMA_M }, 0.0);
            }
            Some((index, Pair { in_model: view.centre(), in_world, sigma_m }))
        };
        let (views, pairs) = model.views.iter().enumerate().filter_map(measure).unzip();
        Geotags { is_rtk, views, pairs }
    }

    fn without_outliers(
        &self,
        model: &Model,
        bearings: &[Bearing],
        notices: &mut Vec<Notice>,
    ) -> Option<Geotags> {
        let mut kept = ransac(self, GROSS_M, 500)?.inliers;
        let mut world_from_model = Similarity3::identity();
        let mut usual = 1.0;
        for _ in 0..3 {
            let geotags: Vec<Pair> = kept.iter().map(|&index| self.pairs[index]).collect();
            world_from_model =
                Measurements { geotags: &geotags, bearings, ..Default::default() }.fit()?.world_from_model;
            let sigmas = |index: usize| self.pairs[index].squared_sigmas(&world_from_model).sqrt();
            // The median length of a unit normal vector in 3D is 1.54.
            usual = (median(kept.iter().map(|&index| sigmas(index)))? / 1.54).max(1.0);
            kept = (0..self.pairs.len()).filter(|&index| sigmas(index) < OUTLIER_SIGMAS * usual).collect();
        }
        if kept.len() < 3 || 2 * kept.len() <= self.pairs.len() {
            return None;
        }
        for index in (0..self.pairs.len()).filter(|index| kept.binary_search(index).is_err()) {
            let off_m = self.pairs[index].error_m(&world_from_model).norm();
            notices.push(Notice::WrongGeotag { photo: model.views[self.views[index]].photo, off_m });
        }
        let widened = |&index: &usize| {
            (self.views[index], Pair { sigma_m: self.pairs[index].sigma_m * usual, ..self.pairs[index] })
        };
        let (views, pairs) = kept.iter().map(widened).unzip();
        Some(Geotags { is_rtk: self.is_rtk, views, pairs })
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    /// Weighted so that all together count as one: their errors are shared, and do not average away.
    pub fn pairs(&self, model: &Model) -> Vec<Pair> {
        let sharing = (self.pairs.len() as f64).sqrt();
        let current = |(&view, pair): (&usize, &Pair)| Pair {
            in_model: model.views[view].centre(),
            sigma_m: pair.sigma_m * sharing,
            ..*pair
        };
        self.views.iter().zip(&self.pairs).map(current).collect()
    }

    /// For the adjustment. RTK may straighten a model; the drift of plain GPS must not bend one.
    pub fn priors(&self) -> Vec<PositionPrior> {
        let sharing = if self.is_rtk { 1.0 } else { (self.pairs.len() as f64).sqrt() };
        let prior = |(&view, pair): (&usize, &Pair)| PositionPrior {
            view,
            centre: pair.in_world,
            sigma: pair.sigma_m * sharing,
        };
        self.views.iter().zip(&self.pairs).map(prior).collect()
    }

    /// For a model that is in the world's frame.
    pub fn report(&self, model: &Model, offset_m: Option<Vector3<f64>>) -> Option<GeotagFit> {
        let shifted = Similarity3::new(offset_m.unwrap_or_default(), Vector3::zeros(), 1.0);
        let squares: Vector3<f64> =
            self.pairs(model).iter().map(|pair| pair.error_m(&shifted).map(|error| error * error)).sum();
        let count = self.pairs.len();
        let rms_m = [squares.x + squares.y, squares.z].map(|sum| (sum / count as f64).sqrt());
        (count > 0).then_some(GeotagFit { is_rtk: self.is_rtk, count, rms_m, offset_m })
    }
}

impl Estimator for Geotags {
    type Model = Similarity3<f64>;
    const SAMPLE_SIZE: usize = 3;

    fn count(&self) -> usize {
        self.pairs.len()
    }

    fn solve(&self, sample: &[usize]) -> Vec<Similarity3<f64>> {
        self.refine(&Similarity3::identity(), sample).into_iter().collect()
    }

    fn squared_error(&self, model: &Similarity3<f64>, index: usize) -> f64 {
        self.pairs[index].error_m(model).norm_squared()
    }

    fn refine(&self, _: &Similarity3<f64>, inliers: &[usize]) -> Option<Similarity3<f64>> {
        let (from, to): (Vec<_>, Vec<_>) =
            inliers.iter().map(|&index| (self.pairs[index].in_model, self.pairs[index].in_world)).unzip();
        // A receiver without a fresh fix repeats its last one.
        fit_similarity(&from, &to).filter(|_| scatter(to.iter().copied()).trace() > 1e-6)
    }
}
