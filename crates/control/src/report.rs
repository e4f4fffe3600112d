//! How well the evidence agrees with a model that has been placed.

use hairline_geometry::Model;
use nalgebra::Similarity3;

use crate::evidence::Evidence;
use crate::fit::scatter;
use crate::georeference::Placement;
use crate::points::Anchor;
use crate::{BarFit, Georeference, Notice, PointFit, ScaleSource, Status};

/// Past this uncertainty of the vertical, the orientation counts as unknown.
const MAX_TILT_DEG: f64 = 10.0;
const MISSED_SIGMAS: f64 = 3.5;

impl Evidence<'_> {
    pub fn report(mut self, model: &Model, placement: Placement) -> Georeference {
        let (points, bars) = (self.point_fits(model), self.bar_fits());
        let has_anchors = self.anchors.with_status(Status::Control).next().is_some();
        let geotags = self.geotags.report(model, has_anchors.then_some(placement.fit.geotag_offset_m));

        let bar_errors =
            self.spans.with_status(Status::Check).map(|span| (span.in_model() / span.length_m - 1.0).abs());
        let by_control = placement.scale.is_some_and(|scale| scale.source == ScaleSource::ControlPoints);
        let point_error = self
            .anchors
            .rms_m(Status::Check)
            .filter(|_| by_control)
            .map(|rms_m| rms_m / (2.0 * self.anchors.radius_m()));
        let scale =
            placement.scale.map(|estimate| estimate.scale(bar_errors.chain(point_error).fold(0.0, f64::max)));
        let tilt_uncertainty_deg =
            Some(1.96 * placement.fit.tilt_sigma_rad.to_degrees()).filter(|&tilt| tilt <= MAX_TILT_DEG);

        let statuses = || points.iter().map(|point| point.status).chain(bars.iter().map(|bar| bar.status));
        let is_unchecked = statuses().any(|status| status == Status::Control)
            && !statuses().any(|status| status == Status::Check);
        let height_offset =
            geotags.filter(|fit| fit.is_rtk).and_then(|fit| fit.offset_m).map(|offset| offset.z);
        let loose = self
            .anchors
            .rms_m(Status::Control)
            .filter(|&rms_m| rms_m > f64::max(0.05, 0.005 * self.anchors.radius_m()));
        let unoriented = tilt_uncertainty_deg.is_none() && (has_anchors || geotags.is_some());
        let has_fixes = model.views.iter().any(|view| self.shots[view.photo].fix.is_some());
        let missed = self.missed_checks(placement.scale.map_or(f64::INFINITY, |scale| scale.sigma));
        self.notices.extend(missed);
        let general = [
            (has_anchors && has_fixes && self.frame.crs().is_none()).then_some(Notice::SiteGrid),
            loose.map(|rms_m| Notice::LooseControl { rms_m }),
            height_offset
                .filter(|z| z.abs() > 0.1)
                .map(|geotags_higher_m| Notice::HeightOffset { geotags_higher_m }),
            is_unchecked.then_some(Notice::NoCheck),
            scale.is_none().then_some(Notice::NoScale),
            scale.filter(|scale| !scale.gives_millimetres()).map(Notice::ScaleTooUncertain),
            unoriented.then(|| Notice::UnknownOrientation { on_a_line: self.lies_on_a_line(model) }),
        ];
        self.notices.extend(placement.notices.into_iter().chain(general.into_iter().flatten()));
        Georeference {
            frame: self.frame,
            scale,
            tilt_uncertainty_deg,
            geotags,
            points,
            bars,
            notices: self.notices,
        }
    }

    fn missed_checks(&self, scale_sigma: f64) -> Vec<Notice> {
        let (still, control_rms_m) =
            (Similarity3::identity(), self.anchors.rms_m(Status::Control).unwrap_or(0.0));
        let points = self.anchors.with_status(Status::Check).map(|anchor| {
            let sigma_m = anchor.sigma_m.x.max(control_rms_m).hypot(scale_sigma * self.anchors.radius_m());
            (self.control.points[anchor.point].name.clone(), anchor.pair().error_m(&still).norm(), sigma_m)
        });
        let bars = self.spans.with_status(Status::Check).map(|span| {
            (
                self.bar_name(span.bar),
                span.in_model() - span.length_m,
                span.sigma_m.hypot(scale_sigma * span.length_m),
            )
        });
        let missed = points.chain(bars).filter(|(_, off_m, sigma_m)| off_m.abs() > MISSED_SIGMAS * sigma_m);
        missed.map(|(name, off_m, _)| Notice::CheckMissed { name, off_m }).collect()
    }

    fn bar_name(&self, bar: usize) -> String {
        self.control.bars[bar].ends.map(|end| self.control.points[end].name.as_str()).join(" to ")
    }

    fn lies_on_a_line(&self, model: &Model) -> bool {
        let known = self
            .geotags
            .pairs(model)
            .into_iter()
            .chain(self.anchors.with_status(Status::Control).map(Anchor::pair));
        let spreads = scatter(known.map(|pair| pair.in_model)).symmetric_eigenvalues();
        spreads.max() > 0.95 * spreads.sum()
    }

    fn point_fits(&mut self, model: &Model) -> Vec<PointFit> {
        let mut fits = Vec::new();
        for (index, point) in
            self.control.points.iter().enumerate().filter(|(_, point)| point.position.is_some())
        {
            let name = point.name.clone();
            let Some(anchor) = self.anchors.0.iter().find(|anchor| anchor.point == index) else {
                let status = self.spots[index].as_ref().err().copied().unwrap_or(Status::Check);
                // One without marks here may well belong to another model.
                let is_marked_here =
                    point.marks.iter().any(|mark| model.views.iter().any(|view| view.photo == mark.photo));
                if status != Status::Check && (is_marked_here || point.marks.is_empty()) {
                    self.notices.push(Notice::UnusedPoint { point: name.clone(), status });
                }
                fits.push(PointFit {
                    name,
                    status,
                    position: None,
                    marks: 0,
                    worst_mark_px: None,
                    error_m: None,
                });
                continue;
            };
            let mut error_m = anchor.pair().error_m(&Similarity3::identity());
            if anchor.status == Status::Blunder {
                self.notices.push(Notice::WrongPoint { point: name.clone(), off_m: error_m.norm() });
            }
            if anchor.sigma_m.z.is_infinite() {
                error_m.z = f64::NAN;
            }
            let (marks, worst_mark_px) =
                (anchor.spot.observations.len(), Some(anchor.spot.worst_error_px(model)));
            fits.push(PointFit {
                name,
                status: anchor.status,
                position: Some(anchor.spot.position),
                marks,
                worst_mark_px,
                error_m: Some(error_m),
            });
        }
        fits
    }

    fn bar_fits(&mut self) -> Vec<BarFit> {
        let mut fits = Vec::new();
        for (index, bar) in self.control.bars.iter().enumerate() {
            let name = self.bar_name(index);
            let span = self.spans.0.iter().find(|span| span.bar == index);
            let error_m = span.map(|span| span.in_model() - bar.length_m);
            let unused = bar.ends.iter().find_map(|&end| self.spots[end].as_ref().err().copied());
            let status = span.map(|span| span.status).or(unused).unwrap_or(Status::MarksDisagree);
            self.notices.extend(match error_m {
                None => Some(Notice::UnusedBar { bar: name.clone() }),
                Some(off_m) => {
                    (status == Status::Blunder).then(|| Notice::WrongBar { bar: name.clone(), off_m })
                }
            });
            fits.push(BarFit { name, status, length_m: bar.length_m, error_m });
        }
        fits
    }
}
