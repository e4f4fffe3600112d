//! Measuring the tie points again at full resolution.
//!
//! A blob's centre shifts as the view slants. So one view's patch becomes each point's definition, and is
//! aligned in the others, also in those where the descriptors were too different to match.

mod patch;
mod plan;

use std::collections::HashMap;

use hairline_geometry::{Model, Observation, TiePoint, widest_angle};
use hairline_kernels::Isa;
use hairline_photo::Grey;
use nalgebra::{Matrix2, Point2, Point3, Vector2};
use rayon::prelude::*;

use crate::Group;
use crate::calibrate::calibrate;
use crate::sampling::sample_square;
use crate::ties::MIN_ANGLE_DEG;
use patch::{Pixels, Placement, Template};
use plan::{Plan, footprint};

/// Photos are held in batches of this many pixels, a byte and a third each.
pub const BATCH_PIXELS: usize = 300_000_000;
const LEVELS: usize = 5;
/// A feature's sigma grows with its size. A patch holds it whole when this much of the sigma is one pixel.
const SIGMA_PER_STEP: f64 = 0.4;
/// The least correlation where the descriptors matched too, and where only the geometry expects the point.
const LEAST_CORRELATIONS: [f32; 2] = [0.6, 0.8];
/// What resampling and a surface that is not quite flat add to any patch's error, in its pixels.
const LEAST_SIGMA: f64 = 0.04;

/// Sharpens a group's tie points and adjusts it again.
///
/// `load` gives a photo, by its index, as the sensor recorded it. It is called once for each view, from
/// several threads. A photo that it cannot give keeps the observations that it had.
pub fn refine(group: &mut Group, load: impl Fn(usize) -> Option<Grey> + Sync) {
    let model = &group.model;
    let mut points: Vec<_> = model
        .points
        .iter()
        .zip(plan::plans(model))
        .map(|(point, plan)| Remeasured::new(point, plan))
        .collect();
    let largest =
        model.cameras.iter().map(|camera| camera.width as usize * camera.height as usize).max().unwrap_or(1);
    let batch_size = (BATCH_PIXELS / largest).max(2);
    for (index, views) in model.views.chunks(batch_size).enumerate() {
        let pyramids = views.par_iter().map(|view| {
            let camera = &model.cameras[view.camera];
            let photo = load(view.photo).filter(|photo| {
                (photo.width, photo.height) == (camera.width as usize, camera.height as usize)
            });
            let mut pyramid = Vec::from_iter(photo);
            while let Some(last) = pyramid.last().filter(|_| pyramid.len() < LEVELS) {
                pyramid.push(last.reduced(2));
            }
            pyramid
        });
        let batch = Batch { model, first_view: index * batch_size, pyramids: pyramids.collect() };
        points.par_iter_mut().for_each(|point| point.measure(&batch));
    }
    let remeasured = points.into_iter().map(|point| point.finish(model)).collect();
    group.model.points = keeping_weak_links(&model.points, remeasured);
    hairline_kernels::release_freed_memory();
    calibrate(group, 1e-4);
}

/// The remeasured points, but the old ones wherever two views would lose most of the few that they share.
///
/// Patches fail on a blurred photo and across a sharp corner, and the model must not come apart there.
fn keeping_weak_links(old: &[TiePoint], remeasured: Vec<Option<TiePoint>>) -> Vec<TiePoint> {
    const ENOUGH: u32 = 30;
    fn links(point: &TiePoint) -> impl Iterator<Item = (usize, usize)> {
        let views = || point.observations.iter().map(|seen| seen.view);
        views().flat_map(move |a| views().filter(move |&b| a < b).map(move |b| (a, b)))
    }
    let count = |points: &mut dyn Iterator<Item = &TiePoint>| {
        let mut counts = HashMap::new();
        points.flat_map(links).for_each(|link| *counts.entry(link).or_insert(0) += 1);
        counts
    };
    let (before, after) = rayon::join(|| count(&mut old.iter()), || count(&mut remeasured.iter().flatten()));
    let is_weak = |link| after.get(&link).copied().unwrap_or(0) < ENOUGH.min(before[&link] / 2);
    let chosen = old.par_iter().zip(remeasured).filter_map(|(old, new)| {
        let sees = |view| new.iter().flat_map(|point| &point.observations).any(|seen| seen.view == view);
        let is_needed = links(old).any(|(a, b)| !(sees(a) && sees(b)) && is_weak((a, b)));
        if is_needed { Some(old.clone()) } else { new }
    });
    chosen.collect()
}

struct Batch<'a> {
    model: &'a Model,
    first_view: usize,
    /// Empty for a photo that could not be loaded.
    pyramids: Vec<Vec<Grey>>,
}

impl Batch<'_> {
    fn pyramid(&self, view: usize) -> Option<&[Grey]> {
        self.pyramids
            .get(view.checked_sub(self.first_view)?)
            .filter(|levels| !levels.is_empty())
            .map(Vec::as_slice)
    }
}

/// The patch that defines a point.
struct Reference {
    view: usize,
    pixels: Pixels,
    /// On the surface: the patch's middle, and one step along each of its axes.
    anchors: [Point3<f64>; 3],
}

struct Remeasured<'a> {
    point: &'a TiePoint,
    plan: Plan,
    /// Dropped after the last view, to save memory.
    reference: Option<Box<Reference>>,
    /// The reference first.
    observations: Vec<Observation>,
}

impl<'a> Remeasured<'a> {
    fn new(point: &'a TiePoint, plan: Plan) -> Self {
        Remeasured { point, plan, reference: None, observations: Vec::new() }
    }

    fn measure(&mut self, batch: &Batch) {
        if self.plan.views.iter().all(|&view| batch.pyramid(view).is_none()) {
            return;
        }
        if !self.observations.is_empty() {
            return self.align(batch);
        }
        // A patch that is lost in noise or blur is tried once more at half the resolution.
        let available =
            self.point.observations.iter().filter(|seen| batch.pyramid(seen.view).is_some()).count();
        for coarser in 0..2 {
            self.observations.clear();
            self.choose_reference(batch, coarser);
            self.align(batch);
            if 2 * self.observations.len() > available {
                break;
            }
        }
    }

    fn align(&mut self, batch: &Batch) {
        let Some(reference) = self.reference.take() else { return };
        Isa::best().vectorise(
            #[inline(always)]
            || {
                let Some(template) = Template::new(&reference.pixels) else { return };
                for &view in self.plan.views.iter().filter(|&&view| view != reference.view) {
                    let found = self.find(batch, &reference, &template, view);
                    self.observations.extend(found);
                }
            },
        );
        let views_remain = self.plan.views.last() >= Some(&(batch.first_view + batch.pyramids.len()));
        self.reference = views_remain.then_some(reference);
    }

    /// The most central view, at a level coarse enough for the blob and for the most distant view of it.
    fn choose_reference(&mut self, batch: &Batch, coarser: usize) {
        self.reference = None;
        let (model, position, normal) = (batch.model, self.point.position, self.plan.normal);
        let centrality = |seen: &&Observation| {
            (model.views[seen.view].centre() - position)
                .normalize()
                .dot(&(self.plan.towards_cameras + normal))
        };
        let available = self.point.observations.iter().filter(|seen| batch.pyramid(seen.view).is_some());
        let Some(seen) = available.max_by(|a, b| centrality(a).total_cmp(&centrality(b))) else { return };
        let coarsest = self
            .point
            .observations
            .iter()
            .map(|seen| footprint(model, seen.view, &position))
            .fold(0.0, f64::max);
        let wanted =
            (0.75 * coarsest / footprint(model, seen.view, &position)).max(seen.sigma_px / SIGMA_PER_STEP);
        let level = (wanted.log2().round().max(0.0) as usize + coarser).min(LEVELS - 1);

        let step = f64::from(1 << level);
        let middle = (seen.pixel / step).map(f64::round);
        let placement =
            Placement { centre: middle.coords.add_scalar(-0.5).cast(), axes: Matrix2::identity() };
        let Some(image) =
            batch.pyramid(seen.view).map(|levels| &levels[level]).filter(|image| placement.is_inside(image))
        else {
            return;
        };
        let Some(projected) = model.project(seen.view, &position) else { return };
        let anchors = [Vector2::zeros(), Vector2::x(), Vector2::y()].map(|offset| {
            let pixel = projected + ((middle + offset) * step - seen.pixel);
            let (origin, direction) = model.ray(&Observation { pixel, ..*seen });
            origin + direction * (position - origin).dot(&normal) / direction.dot(&normal)
        });
        let pixels = sample_square(image, placement.centre, &placement.axes);
        self.reference = Some(Box::new(Reference { view: seen.view, pixels, anchors }));
        self.observations.push(Observation { pixel: middle * step, ..*seen });
    }

    #[inline(always)]
    fn find(
        &self,
        batch: &Batch,
        reference: &Reference,
        template: &Template,
        view: usize,
    ) -> Option<Observation> {
        let (model, levels) = (batch.model, batch.pyramid(view)?);
        let [middle, across, down] = reference.anchors.map(|anchor| model.project(view, &anchor));
        let axes = Matrix2::from_columns(&[across? - middle?, down? - middle?]);
        let matched = self.point.observations.iter().find(|seen| seen.view == view);
        let start = match matched {
            Some(seen) => seen.pixel + (middle? - model.project(view, &self.point.position)?),
            None => middle?,
        };
        let size = axes.determinant().abs().sqrt();
        let level = ((size.log2() + 0.3).max(0.0) as usize).min(LEVELS - 1);
        let step = f64::from(1 << level);
        let placement =
            Placement { centre: (start.coords / step).add_scalar(-0.5).cast(), axes: (axes / step).cast() };

        let fit = template.align(&levels[level], placement)?;
        let pixel = Point2::from(fit.placement.centre.cast::<f64>().add_scalar(0.5) * step);
        let stretch = (placement.axes.try_inverse()? * fit.placement.axes - Matrix2::identity()).norm();
        let least_correlation = LEAST_CORRELATIONS[usize::from(matched.is_none())];
        let is_same =
            fit.correlation > least_correlation && stretch < 0.6 && (pixel - start).norm() < 2.5 * size;
        // Neighbouring pixels share their noise, which doubles the formal sigma.
        let sigma_px = (2.0 * f64::from(fit.sigma)).hypot(LEAST_SIGMA) * size.max(step);
        // A copy of the reference photo measures nothing, and would pass for a perfect measurement.
        (is_same && fit.correlation < 0.9999).then_some(Observation { view, pixel, sigma_px })
    }

    /// `None` unless the patch was found from another direction.
    fn finish(mut self, model: &Model) -> Option<TiePoint> {
        let centres = self.observations.iter().map(|seen| model.views[seen.view].centre());
        if widest_angle(&self.point.position, centres).to_degrees() < MIN_ANGLE_DEG {
            return None;
        }
        let (reference, others) = self.observations.split_first_mut()?;
        reference.sigma_px = others.iter().map(|seen| seen.sigma_px).reduce(f64::min)?;
        Some(TiePoint { observations: self.observations, ..*self.point })
    }
}
