//! Which views get a depth map, and which others each is matched with.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use glam::Vec3A;
use hairline_geometry::{Model, median};
use hairline_photo::Rgb;
use rayon::prelude::*;

use crate::pinhole::{Pinhole, single};
use crate::stereo::{self, MAX_SOURCES, Plate};
use crate::{DepthMap, Detail};

/// What another depth map of a tie point is worth, in thousandths, when none, one or two already show it.
const NEED: [u32; 3] = [1000, 250, 40];
/// A view gets a depth map if its tie points have this mean need.
const MIN_GAIN: u32 = 100;
/// One view stands in for another if its pixels are at most this much larger, and its direction is similar.
const NEARLY_AS_FINE: f32 = 1.4;
const SIMILAR_DEG: f32 = 35.0;
/// Up to this many views all get a depth map: that takes seconds, and each adds corners that others miss.
const FEW_VIEWS: usize = 24;
const MAX_COARSENING: usize = 32;

/// One depth map to compute. Views are indices into [`Model::views`].
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub view: usize,
    pub sources: Vec<usize>,
}

/// The depth maps that cover a model.
pub struct StereoPlan<'a> {
    model: &'a Model,
    detail: Detail,
    /// For each view, its tie points.
    ties: Vec<Vec<usize>>,
    eyes: Vec<Vec3A>,
    /// Added to each photo's reduction in a large job.
    coarsening: usize,
    pub tasks: Vec<Task>,
}

impl Task {
    /// The view itself and its sources.
    pub fn views(&self) -> impl Iterator<Item = usize> + '_ {
        [self.view].into_iter().chain(self.sources.iter().copied())
    }
}

impl<'a> StereoPlan<'a> {
    pub fn new(model: &'a Model, detail: Detail) -> StereoPlan<'a> {
        let mut ties = vec![Vec::new(); model.views.len()];
        for (index, point) in model.points.iter().enumerate() {
            point.observations.iter().for_each(|seen| ties[seen.view].push(index));
        }
        let eyes = model.views.iter().map(|view| single(&view.centre())).collect();
        let mut plan = StereoPlan { model, detail, ties, eyes, coarsening: 0, tasks: Vec::new() };
        let tasks =
            plan.covering_views().into_par_iter().map(|view| Task { view, sources: plan.sources(view) });
        plan.tasks = tasks.filter(|task| !task.sources.is_empty()).collect();
        while plan.coarsening < MAX_COARSENING && plan.matched_pixels() > detail.max_matched_pixels() {
            plan.coarsening += 1;
        }
        plan
    }

    fn matched_pixels(&self) -> usize {
        self.tasks.iter().map(|task| self.pinhole(task.view)).map(|camera| camera.width * camera.height).sum()
    }

    /// Splits tasks into runs that need at most `bytes` of plates each, or else hold one task.
    pub fn batches<'t>(&self, tasks: &[&'t Task], bytes: usize) -> Vec<Vec<&'t Task>> {
        let (mut batches, mut views) = (Vec::<Vec<&Task>>::new(), BTreeSet::new());
        for &task in tasks {
            views.extend(task.views());
            let needed: usize = views.iter().map(|&view| Plate::bytes(&self.pinhole(view))).sum();
            match batches.last_mut() {
                Some(batch) if needed <= bytes => batch.push(task),
                _ => {
                    batches.push(vec![task]);
                    views = task.views().collect();
                }
            }
        }
        batches
    }

    /// The memory that [`StereoPlan::depth_map`] takes while it runs.
    pub fn working_bytes(&self, task: &Task) -> usize {
        task.views().map(|view| 8 * Plate::bytes(&self.pinhole(view))).sum()
    }

    /// Reduces and rectifies a view's photo, given in sensor pixels.
    pub fn plate(&self, view: usize, photo: &Rgb) -> Plate {
        let cam_from_world = self.model.views[view].cam_from_world;
        let depths =
            self.ties[view].iter().map(|&point| (cam_from_world * self.model.points[point].position).z);
        let depth = median(depths).unwrap_or(1.0);
        Plate::new(self.model, view, photo, self.reduction(view), self.pinhole(view), depth)
    }

    /// `None` if the plate of the view, or of all its sources, is missing.
    pub fn depth_map<'p>(&self, task: &Task, plate: impl Fn(usize) -> Option<&'p Plate>) -> Option<DepthMap> {
        let sources: Vec<&Plate> = task.sources.iter().filter_map(|&view| plate(view)).collect();
        let ties: Vec<Vec3A> = self.ties[task.view].iter().map(|&point| self.position(point)).collect();
        stereo::depth_map(task.view, plate(task.view)?, &sources, &ties)
    }

    fn reduction(&self, view: usize) -> usize {
        self.detail.reduction(&self.model.cameras[self.model.views[view].camera]) + self.coarsening
    }

    fn pinhole(&self, view: usize) -> Pinhole {
        Pinhole::covering(self.model, view, self.reduction(view), stereo::SIDE_STEP)
    }

    fn position(&self, point: usize) -> Vec3A {
        single(&self.model.points[point].position)
    }

    /// The size of a view's reduced pixel at a tie point.
    fn footprint(&self, view: usize, point: usize) -> f32 {
        let focal = self.model.cameras[self.model.views[view].camera].focal_px() as f32;
        self.position(point).distance(self.eyes[view]) * self.reduction(view) as f32 / focal
    }

    fn angle_deg(&self, view: usize, other: usize, point: usize) -> f32 {
        let [from, to] = [view, other].map(|view| self.eyes[view] - self.position(point));
        from.angle_between(to).to_degrees()
    }

    /// Adds views one by one, always that with the most to add, until none has much.
    fn covering_views(&self) -> Vec<usize> {
        let count = self.eyes.len();
        if count <= FEW_VIEWS {
            return (0..count).collect();
        }
        let mut is_chosen = vec![false; count];
        let mut queue: BinaryHeap<(u32, usize)> = (0..count).map(|view| (u32::MAX, view)).collect();
        while let Some((_, view)) = queue.pop() {
            let need = |&point: &usize| {
                let limit = NEARLY_AS_FINE * self.footprint(view, point);
                let stands_in = |&other: &usize| {
                    is_chosen[other]
                        && self.footprint(other, point) <= limit
                        && self.angle_deg(view, other, point) < SIMILAR_DEG
                };
                let others = self.model.points[point].observations.iter().map(|seen| seen.view);
                NEED.get(others.filter(stands_in).count()).copied().unwrap_or(0)
            };
            let gain = self.ties[view].iter().map(need).sum::<u32>() / self.ties[view].len().max(1) as u32;
            // Gains only fall, so those in the queue are upper bounds.
            match queue.peek() {
                _ if gain < MIN_GAIN => {}
                Some(&(next, _)) if next > gain => queue.push((gain, view)),
                _ => is_chosen[view] = true,
            }
        }
        (0..count).filter(|&view| is_chosen[view]).collect()
    }

    /// Picks views greedily; a tie point counts less with each chosen view that shows it.
    fn sources(&self, view: usize) -> Vec<usize> {
        let mut candidates: BTreeMap<usize, Vec<(usize, f32)>> = BTreeMap::new();
        for (tie, &point) in self.ties[view].iter().enumerate() {
            for seen in self.model.points[point].observations.iter().filter(|seen| seen.view != view) {
                candidates.entry(seen.view).or_default().push((tie, self.merit(view, seen.view, point)));
            }
        }
        let (mut need, mut sources) = (vec![1.0; self.ties[view].len()], Vec::new());
        while sources.len() < MAX_SOURCES {
            let gain =
                |shared: &[(usize, f32)]| shared.iter().map(|&(tie, merit)| need[tie] * merit).sum::<f32>();
            let gains = candidates.iter().map(|(&other, shared)| (gain(shared), other));
            let Some((_, best)) = gains.filter(|&(gain, _)| gain > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))
            else {
                break;
            };
            for (tie, merit) in candidates.remove(&best).unwrap_or_default() {
                need[tie] *= 1.0 - 0.7 * merit;
            }
            sources.push(best);
        }
        sources
    }

    /// From 0 to 1: a good source sees a point from 12° to 30° away, at much the same size.
    fn merit(&self, view: usize, other: usize, point: usize) -> f32 {
        let angle_deg = self.angle_deg(view, other, point);
        let sizes = self.footprint(view, point) / self.footprint(other, point);
        let alike = (1.3 * sizes.min(sizes.recip())).min(1.0);
        let apart = (angle_deg / 12.0).min(1.0).powi(2) * ((75.0 - angle_deg) / 45.0).clamp(0.0, 1.0);
        if angle_deg > 0.5 && alike > 0.45 { apart * alike * alike } else { 0.0 }
    }
}
