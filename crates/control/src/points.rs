//! Surveyed points: which are wrong, which are held out, and how good the rest are.

use hairline_geometry::{Model, median};
use nalgebra::{Point3, Similarity3, Vector3};

use crate::fit::{Bearing, Measurements, Pair, mean, scatter};
use crate::locate::Spot;
use crate::{ControlPoint, Role, Status};

/// What a survey is taken to be good for until the fit shows otherwise.
const USUAL_SIGMA_M: f64 = 0.01;
/// An error within this many of its stated or usual sigmas is never a blunder.
const BLUNDER_SIGMAS: f64 = 5.0;

/// A surveyed point that the photos show.
#[derive(Clone, Debug)]
pub(crate) struct Anchor {
    /// Index into the control's points.
    pub point: usize,
    pub spot: Spot,
    pub in_world: Point3<f64>,
    pub sigma_m: Vector3<f64>,
    pub status: Status,
    is_sigma_stated: bool,
    role: Role,
}

impl Anchor {
    pub fn new(index: usize, point: &ControlPoint, spot: Spot, in_world: Point3<f64>) -> Anchor {
        let [ground, height] = point.sigma_m.unwrap_or([USUAL_SIGMA_M; 2]);
        let has_height = point.position.is_some_and(|position| position.z.is_finite());
        let sigma_m = Vector3::new(ground, ground, if has_height { height } else { f64::INFINITY });
        let (is_sigma_stated, role) = (point.sigma_m.is_some(), point.role);
        let status = if role == Role::Check { Status::Check } else { Status::Control };
        Anchor { point: index, spot, in_world, sigma_m, status, is_sigma_stated, role }
    }

    pub fn pair(&self) -> Pair {
        Pair { in_model: self.spot.position, in_world: self.in_world, sigma_m: self.sigma_m }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Anchors(pub Vec<Anchor>);

/// The squared errors, in sigmas, that a fit leaves, and its degrees of freedom.
fn misfit(pairs: &[Pair], bearings: &[Bearing]) -> (f64, f64) {
    let equations = pairs.iter().flat_map(|pair| &pair.sigma_m).filter(|sigma| sigma.is_finite()).count();
    let fit = Measurements { control: pairs, bearings, ..Default::default() }.fit();
    let squares = fit.map_or(f64::INFINITY, |fit| {
        pairs.iter().map(|pair| pair.squared_sigmas(&fit.world_from_model)).sum()
    });
    (squares, equations.saturating_sub(7) as f64)
}

/// The places of the pairs that a fit misses most. Trying only these keeps a long list quick.
fn suspects(pairs: &[Pair], bearings: &[Bearing]) -> impl Iterator<Item = usize> + use<> {
    let fit = Measurements { control: pairs, bearings, ..Default::default() }.fit().unwrap_or_default();
    let miss = |place: &usize| pairs[*place].squared_sigmas(&fit.world_from_model);
    let mut places: Vec<usize> = (0..pairs.len()).collect();
    places.sort_by(|a, b| miss(b).total_cmp(&miss(a)));
    places.into_iter().take(12)
}

/// How many times larger the variance is than the sigmas say. They count as one observation of it.
fn variance_factor((squares, freedom): (f64, f64)) -> f64 {
    (squares + 1.0) / (freedom + 1.0)
}

/// How much wider a 95 % interval is when the spread comes from few observations (Student's t over 1.96).
fn few_observations_factor(freedom: f64) -> f64 {
    1.0 + 1.2 / (freedom + 1.0) + 1.5 / (freedom + 1.0).powi(2)
}

impl Anchors {
    pub fn with_status(&self, status: Status) -> impl Iterator<Item = &Anchor> + Clone {
        self.0.iter().filter(move |anchor| anchor.status == status)
    }

    /// Drops the point that most worsens the fit, again and again, and keeps the drops up to the last one
    /// that chance cannot explain. So two blunders cannot hide each other.
    pub fn reject_blunders(&mut self, bearings: &[Bearing]) {
        let mut kept: Vec<usize> =
            (0..self.0.len()).filter(|&index| self.0[index].status == Status::Control).collect();
        let assumed: Vec<Bearing> = bearings.iter().copied().filter(|bearing| bearing.is_assumed).collect();
        let pairs_of =
            |indices: &[usize]| -> Vec<Pair> { indices.iter().map(|&index| self.0[index].pair()).collect() };
        let (mut dropped, mut wrong, mut before) = (Vec::new(), 0, misfit(&pairs_of(&kept), &assumed).0);
        let least = (2 * kept.len()).div_ceil(3).max(3);
        while kept.len() > least && before > BLUNDER_SIGMAS.powi(2) && dropped.len() < wrong + 3 {
            let without = |place: usize| {
                (misfit(&pairs_of(&[&kept[..place], &kept[place + 1..]].concat()), &assumed), place)
            };
            let Some((after, place)) =
                suspects(&pairs_of(&kept), &assumed).map(without).min_by(|a, b| a.0.0.total_cmp(&b.0.0))
            else {
                break;
            };
            dropped.push(kept.remove(place));
            // Above the 99.5th percentile of Fisher's F with three degrees of freedom in the numerator.
            let critical = 8.0 + 120.0 / (after.1 + 1.0);
            if (before - after.0) / 3.0 > critical * variance_factor(after)
                && before - after.0 > BLUNDER_SIGMAS.powi(2)
            {
                wrong = dropped.len();
            }
            before = after.0;
        }
        dropped[..wrong].iter().for_each(|&index| self.0[index].status = Status::Blunder);
    }

    /// Three points cannot judge each other, but RTK can: all should be off from it by the same amount.
    pub fn reject_against_rtk(&mut self, world_from_model: &Similarity3<f64>) {
        if self.with_status(Status::Control).count() != 3 {
            return;
        }
        let offset = |anchor: &Anchor| anchor.pair().error_m(world_from_model);
        let usual = Vector3::from_fn(|axis, _| {
            median(self.with_status(Status::Control).map(|anchor| offset(anchor)[axis])).unwrap_or(0.0)
        });
        let stray = |anchor: &Anchor| {
            let sigma_m = anchor.sigma_m.map(|sigma| sigma.hypot(0.03));
            anchor.status == Status::Control
                && (offset(anchor) - usual).component_div(&sigma_m).norm() > BLUNDER_SIGMAS
        };
        if let [only] = &mut self.0.iter_mut().filter(|anchor| stray(anchor)).collect::<Vec<_>>()[..] {
            only.status = Status::Blunder;
        }
    }

    /// Unless checks were chosen, holds out a quarter of the points as long as `needed` remain. It takes the
    /// innermost, which the fit misses least.
    pub fn hold_out_checks(&mut self, needed: usize) {
        let count = self.with_status(Status::Control).count();
        let Some(middle) = mean(self.with_status(Status::Control).map(|anchor| anchor.in_world)) else {
            return;
        };
        if self.with_status(Status::Check).next().is_some() || count <= needed {
            return;
        }
        let mut free: Vec<&mut Anchor> = self
            .0
            .iter_mut()
            .filter(|anchor| anchor.status == Status::Control && anchor.role == Role::Either)
            .collect();
        free.sort_by(|a, b| (a.in_world - middle).norm().total_cmp(&(b.in_world - middle).norm()));
        free.into_iter().take((count / 4).max(1)).for_each(|anchor| anchor.status = Status::Check);
    }

    /// The control points, with sigmas that reflect how well they really fit. A stated one never shrinks.
    pub fn pairs(&self, bearings: &[Bearing]) -> Vec<Pair> {
        let given: Vec<Pair> = self.with_status(Status::Control).map(Anchor::pair).collect();
        let misfit = misfit(&given, bearings);
        let factor = variance_factor(misfit).sqrt() * few_observations_factor(misfit.1);
        let widened = |anchor: &Anchor| {
            let factor =
                if anchor.is_sigma_stated { variance_factor(misfit).sqrt().max(1.0) } else { factor };
            Pair { sigma_m: anchor.sigma_m * factor, ..anchor.pair() }
        };
        self.with_status(Status::Control).map(widened).collect()
    }

    pub fn update(&mut self, model: &Model) {
        self.0.iter_mut().for_each(|anchor| anchor.spot.update(model));
    }

    /// For a model in the world's frame.
    pub fn rms_m(&self, status: Status) -> Option<f64> {
        let squares: Vec<f64> = self
            .with_status(status)
            .map(|anchor| anchor.pair().error_m(&Similarity3::identity()).norm_squared())
            .collect();
        (!squares.is_empty()).then(|| (squares.iter().sum::<f64>() / squares.len() as f64).sqrt())
    }

    /// How far the control points lie from their middle.
    pub fn radius_m(&self) -> f64 {
        scatter(self.with_status(Status::Control).map(|anchor| anchor.in_world)).trace().sqrt()
    }
}
