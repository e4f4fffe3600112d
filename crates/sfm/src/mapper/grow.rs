//! The order in which photos are added, and the adjustments in between.

use hairline_geometry::{Constraints, Effort, Freedom, LensPrior, LensSigmas, adjust};
use rayon::prelude::*;

use super::register::SAME_ZOOM;
use super::{Job, Mapper, Pull};
use crate::calibrate::calibrate;

use crate::thinning::cells_per_view;
use crate::ties::Ties;
use crate::{Group, MatchedPair};

/// All views are adjusted each time the model has grown by this factor, which keeps the total work linear.
const GROWTH: f64 = 1.3;
const VIEWS_BETWEEN_ADJUSTMENTS: usize = 3;
const WINDOW_VIEWS: usize = 8;
const CELLS_PER_VIEW: usize = 150;
/// The drift, in tolerances, that closing a loop may take up.
const LOOP_SLACK: f64 = 50.0;

impl<'a> Mapper<'a> {
    pub fn new(job: &'a Job<'a>) -> Mapper<'a> {
        let photos = job.features.len();
        let (pull, tried_at) = (vec![Pull::default(); photos], vec![[0; 2]; photos]);
        Mapper {
            job,
            ties: Ties::new(job.features),
            lenses: Vec::new(),
            pull,
            tried_at,
            adjusted_at: 0,
            settled_at: 0,
            on_trial: true,
            bridged: Vec::new(),
        }
    }

    /// Adds photos until there are `most` views, or no more will fit.
    pub fn grow(&mut self, most: usize) {
        loop {
            let views = self.ties.model.views.len();
            if views as f64 >= GROWTH * self.settled_at as f64 {
                self.settle();
            } else if views >= self.adjusted_at + VIEWS_BETWEEN_ADJUSTMENTS {
                self.adjust_from(views.saturating_sub(WINDOW_VIEWS), 2.5);
            }
            if views >= most || !self.add_one() {
                if views == self.settled_at {
                    return;
                }
                self.settle();
            }
        }
    }

    /// Tries the photos that are most trusted first, and of those the best linked, in the surest way.
    fn add_one(&mut self) -> bool {
        let mut waiting: Vec<usize> = (0..self.pull.len()).collect();
        waiting.retain(|&photo| {
            !self.job.taken[photo] && self.ties.view_of[photo].is_none() && self.pull[photo].all_matches > 0
        });
        waiting.sort_by_key(|&photo| std::cmp::Reverse(self.pull[photo]));
        let tiers: Vec<_> = waiting.chunk_by(|&a, &b| self.pull[a].trust == self.pull[b].trust).collect();
        for tier in tiers {
            for (way, attempt) in [Self::register, Self::bridge].into_iter().enumerate() {
                for &photo in tier {
                    let matches = self.pull[photo].all_matches;
                    if std::mem::replace(&mut self.tried_at[photo][way], matches) < matches
                        && attempt(self, photo)
                    {
                        return true;
                    }
                }
            }
        }
        false
    }

    /// The share of some of a placed pair's matches that pass a test; zero unless both photos are placed.
    fn share(&self, pair: &MatchedPair, test: impl Fn([crate::ties::Member; 2]) -> bool) -> f64 {
        let some = self.ties.members(pair).step_by(pair.matches.features.len().div_ceil(40));
        let (passed, tried) =
            some.fold((0, 0), |(passed, tried), members| (passed + u32::from(test(members)), tried + 1));
        f64::from(passed) / f64::from(tried.max(1))
    }

    /// Whether the poses allow a pair's matches. Those between faces that only look alike must tie nothing.
    pub fn agrees(&self, pair: &MatchedPair) -> bool {
        self.share(pair, |members| self.ties.are_tied(members) || self.ties.could_meet(members, 2.0)) > 0.3
    }

    /// Whether a pair's two photos were reached by different ways, and see the same points slightly apart.
    fn closes_a_loop(&self, pair: &MatchedPair) -> bool {
        let [Some(first), Some(second)] = pair.photos.map(|photo| self.ties.view_of[photo]) else {
            return false;
        };
        if first.abs_diff(second) <= WINDOW_VIEWS
            || self.share(pair, |members| self.ties.are_tied(members)) > 0.1
        {
            return false;
        }
        let misfits = self.ties.members(pair).flat_map(|[a, b]| [(a, b), (b, a)]);
        let misfits: Vec<f64> =
            misfits.filter_map(|(from, to)| Some(self.ties.misfit(&self.ties.position(from)?, to))).collect();
        misfits.len() >= 20
            && hairline_geometry::median(misfits).is_some_and(|misfit| (1.0..LOOP_SLACK).contains(&misfit))
    }

    fn pairs_where(&self, test: impl Fn(&MatchedPair) -> bool + Sync) -> Vec<&'a MatchedPair> {
        self.job.pairs.par_iter().filter(|pair| test(pair)).collect()
    }

    /// Adjusts all views, closes loops, and ties the matches that fit by now.
    fn settle(&mut self) {
        self.adjust_from(0, 2.5);
        if self.merge_equal_zooms() {
            self.adjust_from(0, 2.5);
        }
        self.link_all();
        let loops = self.pairs_where(|pair| self.closes_a_loop(pair));
        if !loops.is_empty() {
            let mut closed = self.clone();
            loops.into_iter().for_each(|pair| closed.ties.link(pair, 1.5 * LOOP_SLACK));
            closed.adjust_from(0, 100.0);
            closed.link_all();
            closed.adjust_from(0, 2.5);
            // A repeated pattern can pass for drift, and then bends the model out of shape.
            if closed.ties.support() > self.ties.support() {
                *self = closed;
            }
        }
        self.settled_at = self.ties.model.views.len();
        self.tried_at.fill([0; 2]);
    }

    /// Undoes the guess that a photo had another zoom setting, once the adjustment has disproved it.
    fn merge_equal_zooms(&mut self) -> bool {
        let (model, before) = (&mut self.ties.model, self.lenses.len());
        for later in (1..before).rev() {
            let same = |&earlier: &usize| {
                self.lenses[earlier].0 == self.lenses[later].0
                    && (model.cameras[earlier].fx / model.cameras[later].fx).ln().abs() < SAME_ZOOM
            };
            let Some(earlier) = (0..later).find(same) else { continue };
            for view in model.views.iter_mut().filter(|view| view.camera >= later) {
                view.camera = if view.camera == later { earlier } else { view.camera - 1 };
            }
            model.cameras.remove(later);
            self.lenses.remove(later);
        }
        self.lenses.len() < before
    }

    fn link_all(&mut self) {
        for pair in self.pairs_where(|pair| self.agrees(pair)) {
            self.ties.link(pair, 1.0);
        }
    }

    /// Adjusts the views from `first_view` on, and the lenses that no earlier view has.
    fn adjust_from(&mut self, first_view: usize, loss_scale: f64) {
        let views = &self.ties.model.views;
        let lenses = self.lenses.iter().enumerate().map(|(camera, (_, prior))| {
            let [k1, k2, _] = prior.sigmas.radial;
            let held = views.len() < super::MIN_VIEWS
                || views[..first_view].iter().any(|view| view.camera == camera);
            let main_terms =
                LensSigmas { radial: [k1, k2, 0.0], aspect: 0.0, tangential: 0.0, ..prior.sigmas };
            let sigmas = match views.iter().filter(|view| view.camera == camera).count() {
                _ if held => LensSigmas::default(),
                ..WINDOW_VIEWS => main_terms,
                _ => prior.sigmas,
            };
            LensPrior { sigmas, ..*prior }
        });
        let freedom = Freedom { lenses: lenses.collect(), fixed_views: vec![true; first_view], motion: None };
        let mut model = self.ties.thinned_model(first_view, CELLS_PER_VIEW.max(2000 / views.len()));
        let max_iterations = if first_view == 0 { 20 } else { 5 };
        adjust(
            &mut model,
            &freedom,
            &Constraints::default(),
            Effort { max_iterations, tolerance: 1e-3, loss_scale },
        );
        self.adjusted_at = model.views.len();
        (self.ties.model.cameras, self.ties.model.views) = (model.cameras, model.views);
        self.ties.retriangulate(first_view);
    }

    /// The calibrated model, with its views in the order of their photos.
    pub fn finish(&self) -> Group {
        let mut model = self.ties.thinned_model(0, cells_per_view(self.ties.model.views.len()));
        let photos: Vec<usize> = model.views.iter().map(|view| view.photo).collect();
        model.views.sort_by_key(|view| view.photo);
        for seen in model.points.iter_mut().flat_map(|point| &mut point.observations) {
            seen.view = model.views.partition_point(|view| view.photo < photos[seen.view]);
        }
        let freedom =
            Freedom { lenses: self.lenses.iter().map(|lens| lens.1).collect(), ..Freedom::default() };
        let mut group = Group { model, freedom };
        calibrate(&mut group, 1e-3);
        group
    }
}
