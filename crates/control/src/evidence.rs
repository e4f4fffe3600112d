//! Gathers what bears on one model's scale and position, and screens it for blunders.

use hairline_geodesy::{CrsError, Geodetic};
use hairline_geometry::{Model, median};
use nalgebra::Point3;

use crate::attitude::bearings;
use crate::bars::{Span, Spans};
use crate::fit::{Bearing, Fit, Measurements};
use crate::geotags::Geotags;
use crate::locate::{Spot, locate_points};
use crate::points::{Anchor, Anchors};
use crate::targets::{locate_targets, match_targets};
use crate::{Cameras, Control, Frame, Notice, Shot, Status};

/// Geotags further than this from the control, along the ground, are not of the same place.
pub(crate) const MAX_OFFSET_M: f64 = 50.0;
/// How far RTK and plain GPS may misplace a target, a datum's difference included.
const SLACK_M: [f64; 2] = [1.5, 6.0];

pub(crate) struct Evidence<'a> {
    pub shots: &'a [Shot],
    pub control: &'a Control,
    pub frame: Frame,
    /// One for each of the control's points.
    pub spots: Vec<Result<Spot, Status>>,
    pub anchors: Anchors,
    pub spans: Spans,
    pub tags: Spans,
    pub geotags: Geotags,
    pub notices: Vec<Notice>,
}

/// The middle one along each axis, which no stray value moves.
pub(crate) fn median_point(points: &[Point3<f64>]) -> Option<Point3<f64>> {
    let along =
        |axis: usize| median(points.iter().map(|point| point[axis]).filter(|value| value.is_finite()));
    Some(Point3::new(along(0)?, along(1)?, along(2).unwrap_or(0.0)))
}

fn median_position(positions: impl Iterator<Item = Geodetic>) -> Option<Geodetic> {
    let points: Vec<Point3<f64>> =
        positions.map(|at| Point3::new(at.longitude_deg, at.latitude_deg, at.height_m)).collect();
    median_point(&points).map(|at| Geodetic { longitude_deg: at.x, latitude_deg: at.y, height_m: at.z })
}

/// By the control that the model may use, else by where the cameras are said to be.
fn choose_frame(
    model: &Model,
    cameras: Cameras,
    shots: &[Shot],
    control: &Control,
    surveyed: &[Point3<f64>],
) -> Result<Frame, CrsError> {
    let site = match (median_point(surveyed), &control.crs, cameras) {
        (Some(middle), Some(crs), _) => Some(crs.to_geodetic(&middle)?),
        (Some(middle), None, _) => return Ok(Frame::local(&middle)),
        (None, _, Cameras::Imported(Some(theirs))) => {
            median_position(model.views.iter().map(|view| theirs.to_geodetic(&view.centre())))
        }
        (None, _, _) => {
            median_position(model.views.iter().filter_map(|view| Some(shots[view.photo].fix?.position)))
        }
    };
    site.map_or(Ok(Frame::default()), |site| Frame::on_earth(&site, control.crs.as_ref()))
}

impl<'a> Evidence<'a> {
    pub fn gather(
        model: &Model,
        cameras: Cameras,
        shots: &'a [Shot],
        control: &'a Control,
    ) -> Result<Evidence<'a>, CrsError> {
        let mut notices = Vec::new();
        let mut spots = locate_points(model, shots, &control.points, &mut notices);
        if control.needs_targets() {
            let all: Vec<Point3<f64>> = control.points.iter().filter_map(|point| point.position).collect();
            let frame = choose_frame(model, cameras, shots, control, &all)?;
            notices.extend(
                Evidence::new(model, shots, control, frame, spots.clone())?
                    .claim_targets(model, &mut spots)?,
            );
        }
        let seen = control.points.iter().zip(&spots).filter(|(_, spot)| spot.is_ok());
        let surveyed: Vec<Point3<f64>> = seen.filter_map(|(point, _)| point.position).collect();
        let mut evidence = Evidence::new(
            model,
            shots,
            control,
            choose_frame(model, cameras, shots, control, &surveyed)?,
            spots,
        )?;
        evidence.notices.splice(0..0, notices);
        evidence.screen(model);
        let is_placed =
            !evidence.geotags.is_empty() || evidence.anchors.with_status(Status::Control).next().is_some();
        let keeps_place = matches!(cameras, Cameras::Imported(Some(_))) && evidence.spans.0.is_empty();
        if !is_placed && !keeps_place {
            evidence.frame = Frame::default();
            evidence.anchors.0.clear();
        }
        Ok(evidence)
    }

    fn new(
        model: &Model,
        shots: &'a [Shot],
        control: &'a Control,
        frame: Frame,
        spots: Vec<Result<Spot, Status>>,
    ) -> Result<Evidence<'a>, CrsError> {
        let span = |(index, bar): (usize, &crate::ScaleBar)| {
            Span::new(index, bar, [spots[bar.ends[0]].clone().ok()?, spots[bar.ends[1]].clone().ok()?])
        };
        let spans = Spans(control.bars.iter().enumerate().filter_map(span).collect());
        let (tags, mut notices) = (Spans::of_printed_tags(model, shots), Vec::new());
        let geotags = frame.on_ellipsoid().map_or(Geotags::default(), |local| {
            Geotags::choose(model, shots, local, &bearings(model, shots, true), &mut notices)
        });
        let mut evidence = Evidence {
            shots,
            control,
            frame,
            spots,
            anchors: Anchors::default(),
            spans,
            tags,
            geotags,
            notices,
        };
        for (index, point) in control.points.iter().enumerate() {
            if let (Some(position), Ok(spot)) = (point.position, &evidence.spots[index]) {
                let anchor = Anchor::new(index, point, spot.clone(), evidence.in_world(&position)?);
                evidence.anchors.0.push(anchor);
            }
        }
        Ok(evidence)
    }

    /// A surveyed position in the model's frame. An unknown height becomes the origin's.
    fn in_world(&self, position: &Point3<f64>) -> Result<Point3<f64>, CrsError> {
        let level =
            |z: f64| if position.z.is_finite() { *position } else { position.xy().coords.push(z).into() };
        match self.control.crs.as_ref().zip(self.frame.on_ellipsoid()) {
            Some((crs, local)) => {
                let origin_height = local.to_geodetic(&Point3::origin()).height_m / crs.unit_m();
                Ok(local.to_local(&crs.to_geodetic(&level(origin_height))?))
            }
            None => Ok((level(self.frame.origin.z) - self.frame.origin).into()),
        }
    }

    /// Gives the points without marks their red and yellow targets.
    fn claim_targets(
        &self,
        model: &Model,
        spots: &mut [Result<Spot, Status>],
    ) -> Result<Option<Notice>, CrsError> {
        let unmarked = self.control.points.iter().enumerate().filter(|(_, point)| point.needs_target());
        let (indices, positions): (Vec<usize>, Vec<Point3<f64>>) =
            unmarked.filter_map(|(index, point)| Some((index, point.position?))).unzip();
        let positions: Vec<Point3<f64>> =
            positions.iter().map(|position| self.in_world(position)).collect::<Result<_, _>>()?;
        let (targets, rough) = (locate_targets(model, self.shots), self.by_geotags(model));
        let rough = rough.as_ref().map(|fit| (fit, SLACK_M[usize::from(!self.geotags.is_rtk)]));
        let Some(pairing) = match_targets(&targets, &positions, rough) else {
            return Ok((!targets.is_empty())
                .then_some(Notice::TargetsUnmatched { targets: targets.len(), points: indices.len() }));
        };
        for (index, target) in indices.into_iter().zip(pairing) {
            spots[index] = target.map(|target| targets[target].clone()).ok_or(Status::TooFewMarks);
        }
        Ok(None)
    }

    pub fn bearings(&self, model: &Model) -> Vec<Bearing> {
        bearings(model, self.shots, self.frame.crs().is_some() || self.anchors.0.is_empty())
    }

    fn by_geotags(&self, model: &Model) -> Option<Fit> {
        let (geotags, bearings) = (self.geotags.pairs(model), self.bearings(model));
        Measurements { geotags: &geotags, bearings: &bearings, ..Default::default() }
            .fit()
            .filter(|_| !geotags.is_empty())
    }

    /// Leaves out the blunders, and sets the checks aside.
    fn screen(&mut self, model: &Model) {
        self.anchors.reject_blunders(&self.bearings(model));
        if let Some(rough) = self.by_geotags(model).map(|fit| fit.world_from_model) {
            let offsets = self
                .anchors
                .with_status(Status::Control)
                .map(|anchor| anchor.pair().error_m(&rough).xy().norm());
            if let Some(off_m) = median(offsets).filter(|&off_m| off_m > MAX_OFFSET_M) {
                self.notices.push(Notice::ControlFarFromGeotags { off_m });
                self.geotags = Geotags::default();
            } else if self.geotags.is_rtk {
                self.anchors.reject_against_rtk(&rough);
            }
        }
        self.anchors.hold_out_checks(if self.geotags.is_rtk { 2 } else { 4 });
        self.spans.reject_blunders(model);
        self.spans.hold_out_check();
    }
}
