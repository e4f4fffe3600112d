//! The cracks of two linked parts in one frame: which stretches both days have, and what lies where only one has.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use hairline_geometry::median;
use hairline_survey::Verdict;
use nalgebra::Vector3;
use rayon::prelude::*;

use crate::Basis;
use crate::absence::{Other, ask_other_day};
use crate::by_photo::map_by_photo;
use crate::dots::{Dot, blank, dots};
use crate::follow::followed;
use crate::link::Link;
use crate::nearby::{Field, Nearby, Shift};
use crate::visit::{Part, Side};
use crate::window::{Likeness, Overlay, Spot, Window, overlay};

/// The pictures are laid over each other this often along each crack.
const ANCHOR_PX: f64 = 90.0;
const ANCHOR_NEIGHBOURS: usize = 4;
/// Two photos are also laid over each other at this many ties, since they may hold little crack.
const TIE_ANCHORS: usize = 12;
/// The two days may put one crack this far apart.
const REACH_PX: f64 = 8.0;
/// A dot is of another crack if its own day has one this much nearer to the candidate.
const RIVAL_PX: f64 = 1.5;
/// Cracks that share less only cross or touch.
const LEAST_SHARED_PX: f64 = 30.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fate {
    /// With this dot of the other day.
    Shared(usize),
    Alone(Other),
}

pub(crate) struct Overlap<'a> {
    pub link: Link<'a>,
    /// Each day's, in the common frame.
    pub dots: [Vec<Dot>; 2],
    pub fates: [Vec<Fate>; 2],
    /// Each crack's dots.
    pub spans: [BTreeMap<usize, Range<usize>>; 2],
    pub likeness: Option<Likeness>,
    /// The day, for a part that overlaps nothing of the other.
    pub only: Option<usize>,
}

impl<'a> Overlap<'a> {
    /// `None` if the pictures show that the link is false, as one made on a gauge card that both photos hold.
    pub fn new(mut link: Link<'a>) -> Option<Overlap<'a>> {
        let [before, after] = link.sides;
        // A detection that the later day left for review still shows that an earlier crack is there.
        let (earlier, later) = (earlier_dots(&before), dots(&after, after.visit.cracks.len()));
        let mut anchors = anchors([&earlier, &link.carry(&later)]);
        let along_cracks = anchors.len();
        if !before.is_model() {
            let ties = link.ties.iter().step_by(link.ties.len().div_ceil(TIE_ANCHORS));
            anchors.extend(ties.map(|tie| blank(0, 0, tie.at[0])));
        }
        let laid = map_by_photo(&anchors, |dot| link.best_photos(dot), |dot| laid_over(&link, dot));
        let on_cracks = || laid[..along_cracks].iter().flatten();
        let (alike, tried) = (on_cracks().filter(|(_, shift)| shift.is_some()).count(), on_cracks().count());
        if link.basis == Basis::Photos && tried >= 4 && 8 * alike < tried && hangs_on_one_spot(&link) {
            return None;
        }
        let likeness = Likeness::of(&Vec::from_iter(laid.iter().flatten().map(|(overlay, _)| *overlay)));
        link.touch_up =
            Field::robust(laid.iter().flatten().filter_map(|(_, shift)| *shift).collect(), ANCHOR_NEIGHBOURS);

        let dots = [earlier, followed(&link, &link.carry(&later))];
        let partners = partners(&dots, link.sides.map(|side| side.visit.confirmed));
        let fates = [0, 1].map(|day| {
            let (dots, partners, confirmed) = (&dots[day], &partners[day], link.sides[day].visit.confirmed);
            let alike = |a: usize, b: usize| {
                dots[a].continues(&dots[b]) && partners[a].is_some() == partners[b].is_some()
            };
            let fates_of = |run: &Range<usize>| match partners[run.start] {
                Some(_) => {
                    partners[run.clone()].iter().flatten().map(|&partner| Fate::Shared(partner)).collect()
                }
                None if dots[run.start].crack >= confirmed || run.len() < 3 => {
                    vec![Fate::Alone(Other::Line); run.len()]
                }
                None => ask_other_day(&link, day, &dots[run.clone()], likeness.as_ref())
                    .into_iter()
                    .map(Fate::Alone)
                    .collect(),
            };
            let photos = |run: &Range<usize>| link.best_photos(&dots[run.start]);
            map_by_photo(&runs(0..dots.len(), alike), photos, fates_of).concat()
        });
        Some(Overlap { spans: spans(&dots), link, dots, fates, likeness, only: None })
    }

    /// So that its cracks can still be pictured.
    pub fn of_one_day(side: Side<'a>, day: usize) -> Overlap<'a> {
        let dots =
            [0, 1].map(|which| if which == day { dots(&side, side.visit.confirmed) } else { Vec::new() });
        let fates = dots.each_ref().map(|dots| vec![Fate::Alone(Other::NotPhotographed); dots.len()]);
        Overlap {
            spans: spans(&dots),
            link: Link::to_itself(side),
            dots,
            fates,
            likeness: None,
            only: Some(day),
        }
    }

    /// A crack's traced dots with their fates; none if this overlap lacks it.
    pub fn crack(&self, day: usize, crack: usize) -> impl Iterator<Item = (&Dot, Fate)> + Clone {
        let span = self.spans[day].get(&crack).cloned().unwrap_or_default();
        self.dots[day][span.clone()]
            .iter()
            .zip(self.fates[day][span].iter().copied())
            .filter(|(dot, _)| dot.is_traced)
    }

    /// Each earlier dot that both days have, with the later one.
    pub fn pairs(&self, crack: usize) -> impl Iterator<Item = [&Dot; 2]> + Clone {
        self.crack(0, crack).filter_map(|(dot, fate)| match fate {
            Fate::Shared(partner) => Some([dot, &self.dots[1][partner]]),
            Fate::Alone(_) => None,
        })
    }

    /// How far apart the two days' lines run, in pixels and millimetres: the median of each.
    pub fn gap(&self) -> (Option<f64>, Option<f64>) {
        let pairs = || self.spans[0].keys().flat_map(|&crack| self.pairs(crack));
        let gap = |[earlier, later]: [&Dot; 2]| (later.at - earlier.at).cross(&later.along).norm();
        (
            median(pairs().map(|pair| gap(pair) / pair[0].pixel.max(pair[1].pixel))),
            median(pairs().filter_map(|pair| Some(gap(pair) * pair[0].mm.or(pair[1].mm)?[1]))),
        )
    }
}

/// Also of the unconfirmed cracks that lie apart from the confirmed ones, unless an engineer has rejected them.
fn earlier_dots(side: &Side) -> Vec<Dot> {
    let (all, visit) = (dots(side, side.visit.cracks.len()), side.visit);
    let confirmed = Nearby::new(all.iter().filter(|dot| dot.crack < visit.confirmed).map(|dot| dot.at));
    let is_apart =
        |dot: &Dot| confirmed.nearest(&dot.at).is_none_or(|(gap, _)| gap > 2.0 * REACH_PX * dot.pixel);
    let stands = |dots: &&[Dot]| {
        let is_rejected = visit.cracks[dots[0].crack].review.status == Some(Verdict::Rejected);
        dots[0].crack < visit.confirmed || !is_rejected && dots.iter().all(is_apart)
    };
    all.chunk_by(|a, b| a.crack == b.crack).filter(stands).flatten().copied().collect()
}

fn spans(dots: &[Vec<Dot>; 2]) -> [BTreeMap<usize, Range<usize>>; 2] {
    dots.each_ref().map(|dots| {
        let cracks = runs(0..dots.len(), |a, b| dots[a].crack == dots[b].crack);
        cracks.into_iter().map(|span| (dots[span.start].crack, span)).collect()
    })
}

/// Splits a range wherever two neighbours are not `alike`.
pub(crate) fn runs(range: Range<usize>, alike: impl Fn(usize, usize) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for index in range {
        match runs.last_mut() {
            Some(run) if alike(index - 1, index) => run.end += 1,
            _ => runs.push(index..index + 1),
        }
    }
    runs
}

/// One dot in each cube of about `ANCHOR_PX` that either day has a crack in.
fn anchors(days: [&[Dot]; 2]) -> Vec<Dot> {
    let all = || days.into_iter().flatten();
    let (side, mut taken) = (ANCHOR_PX * median(all().map(|dot| dot.pixel)).unwrap_or(1.0), HashSet::new());
    all().filter(|dot| taken.insert(dot.at.map(|value| (value / side).floor() as i64))).copied().collect()
}

/// Whether all the ties of two photos lie in a small part of the earlier one.
fn hangs_on_one_spot(link: &Link) -> bool {
    let Side { visit, part: Part::Photo(photo) } = link.sides[0] else { return false };
    let size = visit.day.inspection.photos[photo].size_px.unwrap_or_default();
    (0..2).all(|axis| {
        let places = || link.ties.iter().map(|tie| tie.at[0][axis]);
        places().fold(f64::MIN, f64::max) - places().fold(f64::MAX, f64::min) < 0.4 * size[axis] as f64
    })
}

/// `None` unless both days photographed the spot. There is a shift if it looks alike.
fn laid_over(link: &Link, dot: &Dot) -> Option<(Overlay, Option<Shift>)> {
    let spot = Spot::at(dot);
    let window = |day| Window::new(link, day, &spot, 50.0 * spot.pixel);
    // Two models may lie apart in depth, which a slanted photo would turn into a shift along the surface.
    let depth = |day: usize| {
        let (at, normal) = (link.own(day, &dot.at)?, link.own_normal(day, &dot.normal));
        let unit = (link.own(day, &(dot.at + dot.normal * dot.pixel))? - at).norm().max(f64::MIN_POSITIVE);
        let above = link.sides[day].surface_above(&at, &normal, 40.0 * unit)?;
        Some(dot.normal * above * dot.pixel / unit)
    };
    let apart = depth(1).zip(depth(0)).map_or(Vector3::zeros(), |(later, earlier)| later - earlier);
    let apart = if apart.norm() > 3.0 * dot.pixel { apart } else { Vector3::zeros() };
    let (earlier, later) = if apart == Vector3::zeros() {
        (window(0)?, window(1)?)
    } else {
        let on_surface =
            |day| Window::new(link, day, &Spot { at: dot.at + depth(day)?, ..spot }, 50.0 * spot.pixel);
        (on_surface(0)?, on_surface(1)?)
    };
    let pixel = earlier.pixel.max(later.pixel);
    let laid = overlay([&earlier, &later], Default::default());
    Some((laid, laid.shift.map(|shift| Shift { at: dot.at, by: -spot.solid(&shift) - apart, pixel })))
}

/// For each dot, the other day's that is the same place of the same crack.
fn partners(dots: &[Vec<Dot>; 2], confirmed: [usize; 2]) -> [Vec<Option<usize>>; 2] {
    let nearby = dots.each_ref().map(|dots| {
        Nearby::numbered(
            dots.iter().enumerate().filter(|(_, dot)| dot.is_traced).map(|(index, dot)| (index, dot.at)),
        )
    });
    let mut partners: [Vec<_>; 2] = [0, 1].map(|day| {
        let partner = |dot: &Dot| {
            let (distance, index) = nearby[1 - day].nearest(&dot.at).filter(|_| dot.is_traced)?;
            let other = &dots[1 - day][index];
            let (pixel, (rival, _)) = (dot.pixel.max(other.pixel), nearby[day].nearest(&other.at)?);
            let reach = REACH_PX * pixel + dot.width.or(other.width).unwrap_or(8.0 * pixel) / 2.0;
            (distance <= reach && distance <= rival + (RIVAL_PX * pixel).max(0.75 * other.length))
                .then_some(index)
        };
        dots[day].par_iter().map(partner).collect()
    });
    let cracks = |day: usize, index: usize, partner: usize| {
        let (own, other) = (dots[day][index].crack, dots[1 - day][partner].crack);
        if day == 0 { [own, other] } else { [other, own] }
    };
    let (mut shared_px, mut lengths_px) =
        (BTreeMap::<[usize; 2], f64>::new(), BTreeMap::<[usize; 2], f64>::new());
    for day in 0..2 {
        for (index, dot) in dots[day].iter().enumerate() {
            *lengths_px.entry([day, dot.crack]).or_default() += dot.length / dot.pixel;
            if let Some(partner) = partners[day][index] {
                *shared_px.entry(cracks(day, index, partner)).or_default() += dot.length / dot.pixel / 2.0;
            }
        }
    }
    let are_one = |pair: [usize; 2]| {
        // A speck that was left for review must not turn a new crack into an old one.
        if pair[0] >= confirmed[0] {
            return pair[1] < confirmed[1] && shared_px[&pair] >= 0.5 * lengths_px[&[1, pair[1]]];
        }
        shared_px[&pair]
            >= LEAST_SHARED_PX.min(0.6 * lengths_px[&[0, pair[0]]].min(lengths_px[&[1, pair[1]]]))
    };
    for (day, partners) in partners.iter_mut().enumerate() {
        for (index, partner) in partners.iter_mut().enumerate() {
            *partner = partner.filter(|&partner| are_one(cracks(day, index, partner)));
        }
    }
    partners
}
