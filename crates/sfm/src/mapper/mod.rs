//! Incremental mapping: start from two photos, add one at a time, and adjust as the model grows.

mod grow;
mod register;
mod seed;
mod two_views;

use hairline_geometry::{LensPrior, Model, TiePoint, widest_angle};

use crate::priors::Trust;
use crate::ties::Ties;
use crate::{Doubt, Features, Mapping, MatchedPair, Priors, Unplaced};

const MIN_VIEWS: usize = 3;
const MIN_FEATURES: usize = 50;
const MIN_TIE_POINTS: usize = 30;

/// The inputs, with each photo's pairs.
struct Job<'a> {
    priors: &'a Priors,
    features: &'a [Features],
    pairs: &'a [MatchedPair],
    pairs_of: Vec<Vec<usize>>,
    /// For each photo, the inliers of its strongest pair.
    strongest: Vec<usize>,
    /// Whether most photos match the next one well, as they do not once they are shuffled or renamed.
    in_order: bool,
    /// Photos that an earlier model has dealt with.
    taken: Vec<bool>,
}

/// How a photo is linked to the placed ones. The greatest is placed next.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Pull {
    /// Of its most trusted link.
    trust: Trust,
    trusted_matches: usize,
    all_matches: usize,
}

impl Pull {
    fn add(&mut self, trust: Trust, matches: usize) {
        if trust > self.trust {
            (self.trust, self.trusted_matches) = (trust, 0);
        }
        self.trusted_matches += if trust == self.trust { matches } else { 0 };
        self.all_matches += matches;
    }
}

/// One growing model.
#[derive(Clone)]
struct Mapper<'a> {
    job: &'a Job<'a>,
    ties: Ties<'a>,
    /// For each of the model's cameras, its index into the priors' lenses, and its own prior.
    lenses: Vec<(usize, LensPrior)>,
    /// For each photo.
    pull: Vec<Pull>,
    /// For each photo and each way of placing it, the matches that it had at the last attempt.
    tried_at: Vec<[usize; 2]>,
    /// How many views there were at the last adjustment of any kind, and at the last of all views.
    adjusted_at: usize,
    settled_at: usize,
    /// While starts compete, none may explain its errors away with another zoom setting.
    on_trial: bool,
    /// Photos whose distance from their partner rests on few points, with the number of those.
    bridged: Vec<(usize, usize)>,
}

/// Places the photos. Every photo is in one group of the result, or has a reason.
pub fn map(priors: &Priors, features: &[Features], pairs: &[MatchedPair]) -> Mapping {
    let mut job = Job::new(priors, features, pairs);
    let mut seeds = seed::Seeds::new(&job);
    let mut mapping = Mapping::default();
    while let Some(mut mapper) = seeds.next(&job) {
        mapper.grow(usize::MAX);
        let group = mapper.finish();
        // A poor calibration can pass for parallax until the last adjustment removes it.
        if !has_depth(&group.model) {
            for view in &group.model.views {
                job.taken[view.photo] = true;
                mapping.unplaced.push((view.photo, Unplaced::RotationOnly));
            }
            continue;
        }
        mapping.doubts.extend(mapper.look_alikes());
        let mut counts = vec![0; group.model.views.len()];
        group
            .model
            .points
            .iter()
            .flat_map(|point| &point.observations)
            .for_each(|seen| counts[seen.view] += 1);
        for (photo, count) in mapper.bridged {
            let view = group.model.views.partition_point(|view| view.photo < photo);
            counts[view] = counts[view].min(count);
        }
        for (view, count) in group.model.views.iter().zip(counts) {
            job.taken[view.photo] = true;
            mapping
                .doubts
                .extend((count < MIN_TIE_POINTS).then_some((view.photo, Doubt::FewTiePoints { count })));
        }
        mapping.groups.push(group);
    }
    mapping.groups.sort_by_key(|group| std::cmp::Reverse(group.model.views.len()));
    mapping.doubts.sort_by_key(|doubt| doubt.0);
    let unplaced = (0..features.len()).filter(|&photo| !job.taken[photo]);
    mapping.unplaced.extend(unplaced.map(|photo| (photo, job.why_unplaced(photo))));
    mapping.unplaced.sort_by_key(|unplaced| unplaced.0);
    mapping
}

/// Whether the views see many points from clearly different directions.
fn has_depth(model: &Model) -> bool {
    let is_wide = |point: &&TiePoint| {
        let centres = point.observations.iter().map(|seen| model.views[seen.view].centre());
        widest_angle(&point.position, centres).to_degrees() > 2.0
    };
    model.points.iter().filter(is_wide).count() >= MIN_TIE_POINTS.max(model.points.len() / 3)
}

impl<'a> Job<'a> {
    fn new(priors: &'a Priors, features: &'a [Features], pairs: &'a [MatchedPair]) -> Job<'a> {
        let (mut pairs_of, mut strongest) = (vec![Vec::new(); features.len()], vec![0; features.len()]);
        for (index, pair) in pairs.iter().enumerate() {
            for photo in pair.photos {
                pairs_of[photo].push(index);
                strongest[photo] = pair.matches.inliers.max(strongest[photo]);
            }
        }
        let taken = vec![false; features.len()];
        let job = Job { priors, features, pairs, pairs_of, strongest, in_order: false, taken };
        let in_turn =
            pairs.iter().filter(|pair| priors.steps_apart(pair.photos) == 1 && job.strength(pair) > 0.25);
        let matching = job.strongest.iter().filter(|&&inliers| inliers > 0).count();
        Job { in_order: 10 * in_turn.count() > 6 * matching, ..job }
    }

    /// A pair's inliers, as a share of the most that the less well matched of its photos has.
    fn strength(&self, pair: &MatchedPair) -> f64 {
        pair.matches.inliers as f64
            / self.strongest[pair.photos[0]].min(self.strongest[pair.photos[1]]) as f64
    }

    /// A few stray matches earn no trust, wherever the photos were taken.
    fn trust(&self, pair: &MatchedPair) -> Trust {
        if self.strength(pair) < 0.08 {
            Trust::LooksOnly
        } else {
            self.priors.trust(pair.photos, self.in_order)
        }
    }

    /// A photo's pairs, each with its side of the pair and the other photo.
    fn partners(&self, photo: usize) -> impl Iterator<Item = (&MatchedPair, usize, usize)> {
        self.pairs_of[photo].iter().map(move |&index| {
            let pair = &self.pairs[index];
            let side = usize::from(pair.photos[1] == photo);
            (pair, side, pair.photos[1 - side])
        })
    }

    fn lens_prior(&self, photo: usize) -> &LensPrior {
        &self.priors.lenses[self.priors.lens_of[photo]]
    }

    fn why_unplaced(&self, photo: usize) -> Unplaced {
        let partners: Vec<_> = self.partners(photo).collect();
        let matches = |partner: &(&MatchedPair, usize, usize)| partner.0.matches.inliers;
        let from_one_spot = partners.iter().filter(|partner| self.is_from_one_spot(partner.0));
        let matches_from_one_spot: usize = from_one_spot.map(matches).sum();
        match partners[..] {
            [] if self.features[photo].keypoints.len() < MIN_FEATURES => Unplaced::TooLittleTexture,
            [] => Unplaced::NoOverlap,
            _ if 2 * matches_from_one_spot > partners.iter().map(matches).sum() => Unplaced::RotationOnly,
            [(_, _, other)] if self.pairs_of[other].len() == 1 => Unplaced::OnlyOnePartner,
            _ => Unplaced::NoConsistentPose,
        }
    }
}

impl Mapper<'_> {
    /// Photos with a match that the model contradicts, and that is nearly as strong as their best.
    fn look_alikes(&self) -> Vec<(usize, Doubt)> {
        let doubts = self.ties.model.views.iter().filter_map(|view| {
            let placed =
                self.job.partners(view.photo).filter(|partner| self.ties.view_of[partner.2].is_some());
            let (agreeing, contradicted): (Vec<_>, Vec<_>) =
                placed.partition(|partner| self.agrees(partner.0));
            let best = agreeing.iter().map(|partner| partner.0.matches.inliers).max().unwrap_or(0);
            let &(rival, _, photo) = contradicted.iter().max_by_key(|partner| partner.0.matches.inliers)?;
            (2 * rival.matches.inliers > best).then_some((view.photo, Doubt::LooksLike { photo }))
        });
        doubts.collect()
    }
}
