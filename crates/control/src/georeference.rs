//! Brings all the evidence to bear on one model.

use hairline_geodesy::{CrsError, LocalFrame};
use hairline_geometry::{Constraints, Distance, Effort, Freedom, Model, SurveyedPoint, adjust};
use nalgebra::{Point3, Similarity3, Vector3};

use crate::attitude::gravity_priors;
use crate::evidence::{Evidence, MAX_OFFSET_M, median_point};
use crate::fit::{Fit, Measurements, Pair, mean};
use crate::locate::Spot;
use crate::scale::Estimate;
use crate::{Control, Georeference, Notice, ScaleSource, Shot, Status};

/// Where a model's cameras come from.
#[derive(Clone, Copy, Debug)]
pub enum Cameras<'a> {
    /// They are adjusted once more, together with the evidence.
    Own(&'a Freedom),
    /// They only move as a whole, and keep the place on Earth that they came with unless there is control.
    Imported(Option<&'a LocalFrame>),
}

/// Moves a model into true metres east, north and up, as far as the evidence allows.
///
/// `shots` has an entry for every photo of the job.
pub fn georeference(
    model: &mut Model,
    cameras: Cameras,
    shots: &[Shot],
    control: &Control,
) -> Result<Georeference, CrsError> {
    let mut evidence = Evidence::gather(model, cameras, shots, control)?;
    let has_control = !evidence.anchors.0.is_empty() || !evidence.spans.0.is_empty();
    let mut placement = evidence.placement(model);
    match cameras {
        Cameras::Own(freedom) => {
            evidence.apply(&placement.fit.world_from_model, model);
            // Plain GPS and a single distance say nothing of the shape that the photos do not say better.
            let bars = evidence.spans.with_status(Status::Control).count();
            if !evidence.anchors.0.is_empty() || bars > 1 || evidence.geotags.is_rtk {
                evidence.adjust(model, freedom);
                // The adjustment weighs for shape. Scale and position take the weights that allow for shared errors.
                placement = evidence.placement(model);
                evidence.apply(&placement.fit.world_from_model, model);
            }
        }
        Cameras::Imported(Some(theirs)) if !has_control => {
            let ours = evidence.frame.on_ellipsoid().unwrap_or(theirs);
            let ours_from_theirs = ours.ecef_from_local.inverse() * theirs.ecef_from_local;
            evidence.apply(&Similarity3::from_isometry(ours_from_theirs, 1.0), model);
            // Their scale is only as certain as the evidence here can confirm.
            placement
                .scale
                .iter_mut()
                .for_each(|scale| scale.sigma = scale.sigma.hypot(scale.log_scale / 1.96));
        }
        Cameras::Imported(None) if placement.scale.is_none() && !has_control => {}
        Cameras::Imported(_) => evidence.apply(&placement.fit.world_from_model, model),
    }
    Ok(evidence.report(model, placement))
}

pub(crate) struct Placement {
    pub fit: Fit,
    pub scale: Option<Estimate>,
    pub notices: Vec<Notice>,
}

impl Evidence<'_> {
    fn placement(&self, model: &Model) -> Placement {
        let (bearings, geotags) = (self.bearings(model), self.geotags.pairs(model));
        let control = self.anchors.pairs(&bearings);
        let none = Measurements { bearings: &bearings, ..Default::default() };
        let estimate = |source: ScaleSource, pairs: &[Pair]| {
            let fit = Measurements { control: pairs, ..none }.fit().filter(|_| pairs.len() > 1)?;
            Some(Estimate { source, log_scale: fit.world_from_model.scaling().ln(), sigma: fit.scale_sigma })
        };
        let estimates = [
            estimate(ScaleSource::ControlPoints, &control),
            estimate(if self.geotags.is_rtk { ScaleSource::Rtk } else { ScaleSource::Gps }, &geotags),
            self.spans.estimate(model, ScaleSource::ScaleBars),
            self.tags.estimate(model, ScaleSource::Tags),
        ];
        let checks_itself = |source| match source {
            ScaleSource::ControlPoints => control.len() >= 3,
            ScaleSource::ScaleBars => self.spans.0.len() >= 2,
            ScaleSource::Rtk => true,
            ScaleSource::Tags | ScaleSource::Gps | ScaleSource::Photos => false,
        };
        let mut notices = Vec::new();
        let scale = Estimate::combine(
            &estimates.into_iter().flatten().collect::<Vec<_>>(),
            checks_itself,
            &mut notices,
        );

        // With nothing to place it, the model's middle becomes the origin.
        let middle = median_point(&model.points.iter().map(|point| point.position).collect::<Vec<_>>());
        let middle = middle.or(mean(model.views.iter().map(|view| view.centre()))).unwrap_or_default();
        let centred = [Pair { in_model: middle, in_world: Point3::origin(), sigma_m: Vector3::repeat(1.0) }];
        let control = if control.is_empty() && geotags.is_empty() { &centred[..] } else { &control };
        let all = Measurements {
            control,
            geotags: &geotags,
            scale: Some(scale.map_or(1.0, |scale| scale.log_scale.exp())),
            ..none
        };
        let fit = all.fit();
        Placement { scale: scale.filter(|_| fit.is_some()), fit: fit.unwrap_or_default(), notices }
    }

    fn apply(&mut self, new_from_old: &Similarity3<f64>, model: &mut Model) {
        model.transform(new_from_old);
        self.follow(model);
    }

    /// Places every marked point anew from its marks alone, so that its error is not the adjustment's own.
    fn follow(&mut self, model: &Model) {
        self.anchors.update(model);
        self.spans.update(model);
        self.tags.update(model);
    }

    /// For a model that is already near its place.
    fn adjust(&mut self, model: &mut Model, freedom: &Freedom) {
        let ties = model.points.len();
        let mut constraints = Constraints {
            positions: self.geotags.priors(),
            directions: gravity_priors(model, self.shots),
            ..Constraints::default()
        };
        let sharing = (constraints.directions.len() as f64).sqrt();
        constraints.directions.iter_mut().for_each(|prior| prior.sigma_rad *= sharing);
        let pairs = self.anchors.pairs(&self.bearings(model));
        let mut add = |spot: &Spot| {
            model.points.push(spot.tie_point());
            model.points.len() - 1
        };
        for (anchor, pair) in self.anchors.with_status(Status::Control).zip(pairs) {
            constraints.surveyed.push(SurveyedPoint {
                point: add(&anchor.spot),
                position: pair.in_world,
                sigma: pair.sigma_m,
            });
            constraints.shared_offset_sigma = Vector3::new(MAX_OFFSET_M, MAX_OFFSET_M, 1e3);
        }
        // A bar that another source contradicts would bend the model.
        for span in self
            .spans
            .with_status(Status::Control)
            .filter(|span| (span.in_model() / span.length_m - 1.0).abs() < 0.01)
        {
            constraints.distances.push(Distance {
                points: span.ends.each_ref().map(&mut add),
                length: span.length_m,
                sigma: span.sigma_m,
            });
        }
        adjust(model, freedom, &constraints, Effort { max_iterations: 10, ..Effort::default() });
        model.points.truncate(ties);
        self.follow(model);
    }
}
