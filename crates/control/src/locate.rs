//! From marks in photos to a point of the model.

use std::collections::HashMap;

use hairline_geometry::{Model, Observation, TiePoint, triangulate, widest_angle};
use nalgebra::{Matrix3, Point2, Point3, Vector3};

use crate::{ControlPoint, Mark, Notice, Shot, Status};

/// A mark set by hand, and one on a marker that was found.
const HAND_SIGMA_PX: f64 = 1.0;
pub(crate) const MARKER_SIGMA_PX: f64 = 0.2;
/// A mark further off than this share of the photo's longer side, and than `LEAST_BLUNDER_PX`, is wrong.
const BLUNDER_SHARE: f64 = 0.003;
const LEAST_BLUNDER_PX: f64 = 4.0;
const LEAST_ANGLE_DEG: f64 = 1.0;
/// Each pair among this many marks is tried.
const SEEDS: usize = 16;

/// A point whose marks agree.
#[derive(Clone, Debug)]
pub(crate) struct Spot {
    pub position: Point3<f64>,
    pub observations: Vec<Observation>,
}

impl Spot {
    /// The point that most observations agree on, and those that do not.
    pub fn find(model: &Model, observations: &[Observation]) -> Result<(Spot, Vec<Observation>), Status> {
        let error = |position: &Point3<f64>, seen: &Observation| {
            let camera = &model.cameras[model.views[seen.view].camera];
            let limit_px = (BLUNDER_SHARE * f64::from(camera.width.max(camera.height))).max(LEAST_BLUNDER_PX);
            (model.reprojection_error_px(position, seen) / limit_px).min(1.0)
        };
        let seeds: Vec<Observation> =
            observations.iter().copied().step_by(observations.len().div_ceil(SEEDS).max(1)).collect();
        let pairs =
            seeds.iter().enumerate().flat_map(|(index, &a)| seeds[..index].iter().map(move |&b| [a, b]));
        let candidates = pairs.filter_map(|pair| meet(model, &pair)).chain(meet(model, observations));
        let cost = |position: &Point3<f64>| {
            observations.iter().map(|seen| error(position, seen).powi(2)).sum::<f64>()
        };
        let failure = if observations.len() < 2 { Status::TooFewMarks } else { Status::MarksDisagree };
        let (_, mut position) =
            candidates.map(|at| (cost(&at), at)).min_by(|a, b| a.0.total_cmp(&b.0)).ok_or(failure)?;
        let (mut agreeing, mut others) = (Vec::new(), Vec::new());
        for _ in 0..2 {
            (agreeing, others) = observations.iter().partition(|seen| error(&position, seen) < 1.0);
            position = meet(model, &agreeing).ok_or(failure)?;
        }
        if agreeing.len() <= others.len() {
            return Err(failure);
        }
        Ok((Spot { position, observations: agreeing }, others))
    }

    /// Follows the cameras after they have moved.
    pub fn update(&mut self, model: &Model) {
        let rays: Vec<_> = self.observations.iter().map(|seen| model.ray(seen)).collect();
        self.position = triangulate(&rays).unwrap_or(self.position);
    }

    pub fn worst_error_px(&self, model: &Model) -> f64 {
        self.observations
            .iter()
            .map(|seen| model.reprojection_error_px(&self.position, seen))
            .fold(0.0, f64::max)
    }

    /// Of its position along a unit direction, in the model's units.
    pub fn sigma_along(&self, model: &Model, direction: &Vector3<f64>) -> f64 {
        let information = self.observations.iter().map(|seen| {
            let ((origin, ray), camera) = (model.ray(seen), &model.cameras[model.views[seen.view].camera]);
            let sigma_px = seen.sigma_px.max(model.reprojection_error_px(&self.position, seen));
            let across = (self.position - origin).norm() * sigma_px / camera.focal_px();
            (Matrix3::identity() - ray * ray.transpose()) / (across * across)
        });
        let covariance = information.sum::<Matrix3<f64>>().try_inverse();
        covariance.map_or(f64::INFINITY, |covariance| direction.dot(&(covariance * direction)).sqrt())
    }

    pub fn tie_point(&self) -> TiePoint {
        TiePoint { position: self.position, colour: [0; 3], observations: self.observations.clone() }
    }
}

pub(crate) fn meet(model: &Model, observations: &[Observation]) -> Option<Point3<f64>> {
    let rays: Vec<_> = observations.iter().map(|seen| model.ray(seen)).collect();
    triangulate(&rays)
        .filter(|at| widest_angle(at, rays.iter().map(|ray| ray.0)) > LEAST_ANGLE_DEG.to_radians())
}

/// Where a model's photos show one part of a tag. A photo with the tag twice says nothing.
pub(crate) fn tag_observations(
    model: &Model,
    shots: &[Shot],
    id: u16,
    part: impl Fn(&hairline_markers::Tag) -> Point2<f64>,
) -> Vec<Observation> {
    let sighting = |(view, placed): (usize, &hairline_geometry::View)| {
        let mut tags = shots[placed.photo].tags.iter().filter(|tag| tag.id == id);
        let tag = tags.next().filter(|_| tags.next().is_none())?;
        Some(Observation { view, pixel: part(tag), sigma_px: MARKER_SIGMA_PX.max(tag.scatter_px) })
    };
    model.views.iter().enumerate().filter_map(sighting).collect()
}

/// Each point's spot, from its marks or its tag. Marks that contradict the rest are named.
pub(crate) fn locate_points(
    model: &Model,
    shots: &[Shot],
    points: &[ControlPoint],
    notices: &mut Vec<Notice>,
) -> Vec<Result<Spot, Status>> {
    let view_of: HashMap<usize, usize> =
        model.views.iter().enumerate().map(|(index, view)| (view.photo, index)).collect();
    let observed = |mark: &Mark| {
        Some(Observation { view: *view_of.get(&mark.photo)?, pixel: mark.pixel, sigma_px: HAND_SIGMA_PX })
    };
    let locate = |point: &ControlPoint| {
        let observations: Vec<Observation> = match point.tag_id().filter(|_| point.marks.is_empty()) {
            Some(id) => tag_observations(model, shots, id, hairline_markers::Tag::centre),
            None => point.marks.iter().filter_map(observed).collect(),
        };
        let (spot, wrong) = Spot::find(model, &observations)?;
        notices.extend(wrong.iter().map(|seen| Notice::WrongMark {
            point: point.name.clone(),
            photo: model.views[seen.view].photo,
            off_px: model.reprojection_error_px(&spot.position, seen),
        }));
        Ok(spot)
    };
    points.iter().map(locate).collect()
}
