//! Finds the joints and form lines under a branch: valleys that are as straight as a ruler, and go on beyond the mask.

use hairline_photo::Grey;

use crate::line::{Point, direction};
use crate::mask::Mask;
use crate::profile::valleys;
use crate::width::WidthModel;
use crate::{Branch, median};

/// A line is read in cuts that each average this much of it.
const CUT_PX: f32 = 12.0;
/// How far a cut may lie off the line.
const ASIDE_PX: f32 = 0.7;
/// Over more cuts than this to either side, a lens bends the line.
const REACH_CUTS: i32 = 16;
const MOST_MISSES: usize = 2;
/// A line needs so many cuts, so many of them off the mask. Without those it needs nearly all.
const FEWEST_CUTS: usize = 12;
const FEWEST_OFF_MASK: usize = 5;
const ENOUGH_CUTS: usize = 26;
/// A branch is probed along itself at every so many points.
const PROBE_EVERY: usize = 6;
/// Where it is this much wider than usual, a line may cross it, which is sought this far out.
const BULGE: f32 = 1.4;
const FAN_PX: f32 = 30.0;
const FAN_RAYS: usize = 72;
/// Of the surface's brightness.
const DARK_RAY: f32 = 0.88;
/// A crack that is this much wider than the line is still measured on it.
const DOMINANT: f32 = 2.5;

/// For each point of a branch, the span of the line that it lies on.
pub(crate) fn ruled_spans(branch: &Branch, mask: &Mask, grey: &Grey) -> Vec<Option<f32>> {
    let points: Vec<Point> = branch.points.iter().map(|&point| point.into()).collect();
    let width = |index: usize| branch.widths[index].map_or(0.0, |width| width.px(None));
    let usual = median(branch.widths.iter().flatten().map(|width| width.px(None))).unwrap_or(0.0);
    let mut spans = vec![None; points.len()];
    for first in (0..points.len()).step_by(PROBE_EVERY) {
        let last = (first + PROBE_EVERY).min(points.len() - 1);
        let widest = (first..=last).max_by(|&a, &b| width(a).total_cmp(&width(b))).unwrap_or(first);
        if spans[widest].is_some() {
            continue;
        }
        let along = (points[widest], direction(points[first.saturating_sub(2)], points[last]));
        let is_a_bulge = width(widest) > BULGE * usual;
        let rays = is_a_bulge.then(|| dark_rays(points[widest], mask, grey)).into_iter().flatten();
        let mut lines = [along].into_iter().chain(rays).filter_map(|(start, way)| {
            Ruler::starting(start, way, width(widest), grey)?.extended(mask, grey)
        });
        if let Some(line) = lines.find(|line| line.holds(points[widest], width(widest))) {
            let on_line = (0..points.len()).filter(|&index| line.holds(points[index], width(index)));
            on_line.for_each(|index| spans[index] = Some(line.span_px));
        }
    }
    spans
}

/// A place and a direction on each dark line that leaves the mask from around `centre`.
fn dark_rays(centre: Point, mask: &Mask, grey: &Grey) -> impl Iterator<Item = (Point, Point)> {
    let way = |ray: usize| {
        let (sin, cos) = (std::f32::consts::TAU * ray as f32 / FAN_RAYS as f32).sin_cos();
        Point::new(cos, sin)
    };
    let levels: [f32; FAN_RAYS] = std::array::from_fn(|ray| {
        let way = way(ray);
        let places = (-2..=2).map(|step| centre + way * (FAN_PX + 3.0 * step as f32));
        places.map(|at| f32::from(grey.clamped(at.x as isize, at.y as isize))).sum()
    });
    let surface = median(levels).unwrap_or(0.0);
    let is_dark = move |ray: &usize| {
        let beside = levels[(ray + 1) % FAN_RAYS].min(levels[(ray + FAN_RAYS - 1) % FAN_RAYS]);
        levels[*ray] <= beside.min(DARK_RAY * surface)
    };
    let rays = (0..FAN_RAYS).filter(is_dark).map(way).map(move |way| (centre + way * FAN_PX, way));
    rays.filter(|(at, _)| !is_on(mask, at))
}

fn is_on(mask: &Mask, at: &Point) -> bool {
    at.min() >= 0.0 && mask.contains((at.x as usize, at.y as usize))
}

/// A straight valley, by its cuts along and aside a first guess.
struct Ruler {
    start: Point,
    way: Point,
    span_px: f32,
    width_px: f32,
    cuts: Vec<[f32; 2]>,
    /// The first and the last cut that it may pass through.
    reach: [i32; 2],
}

impl Ruler {
    /// `crack_px` is the width of the crack that the line may be a part of.
    fn starting(at: Point, way: Point, crack_px: f32, grey: &Grey) -> Option<Ruler> {
        let (start, span_px, width_px) = cut(grey, at, way, crack_px)?;
        let cuts = vec![[0.0; 2]];
        (DOMINANT * width_px >= crack_px).then_some(Ruler {
            start,
            way,
            span_px,
            width_px,
            cuts,
            reach: [0; 2],
        })
    }

    fn extended(mut self, mask: &Mask, grey: &Grey) -> Option<Ruler> {
        let (mut off_mask, mut missed) = (0, 0);
        // A crack may hide the line on the first side, until the second has shown where it runs.
        for (pass, (side, step)) in [(1, 1), (0, -1), (1, 1)].into_iter().enumerate() {
            if pass == 2 && -self.reach[0] < FEWEST_OFF_MASK as i32 {
                break;
            }
            let (mut place, mut misses) = (self.reach[side] + step, 0);
            while place.abs() <= REACH_CUTS && misses <= MOST_MISSES {
                let (fit, along) = (self.fit(), place as f32 * CUT_PX);
                let expected = self.point(along, fit.aside(along));
                let on_mask = is_on(mask, &expected);
                let found =
                    cut(grey, expected, direction(self.point(0.0, fit.aside(0.0)), expected), self.span_px)
                        .filter(|&(.., width_px)| (0.5..2.0).contains(&(width_px / self.width_px)))
                        .map(|(centre, ..)| self.way.perp(&(centre - self.start)))
                        .filter(|aside| (aside - fit.aside(along)).abs() <= ASIDE_PX * fit.doubt(along));
                if let Some(aside) = found {
                    self.cuts.push([along, aside]);
                    off_mask += usize::from(!on_mask);
                    missed += misses;
                    // Most probes are on cracks, which soon show it.
                    if self.cuts.len() > FEWEST_CUTS / 2 && self.scatter_px() > 2.0 * self.most_scatter_px() {
                        return None;
                    }
                }
                if found.is_some() || on_mask && off_mask >= FEWEST_OFF_MASK {
                    (self.reach[side], misses) = (place, 0);
                } else {
                    misses += 1;
                }
                place += step;
            }
        }
        let count = self.cuts.len();
        let is_long = count >= FEWEST_CUTS && off_mask >= FEWEST_OFF_MASK || count >= ENOUGH_CUTS;
        // A crack can stay very straight for a short way.
        let most_px = self.most_scatter_px() * (count as f32 / ENOUGH_CUTS as f32).min(1.0);
        (is_long && 3 * missed <= count && self.scatter_px() <= most_px).then_some(self)
    }

    /// A faint line is placed less surely.
    fn most_scatter_px(&self) -> f32 {
        (0.42 - 0.2 * self.width_px).clamp(0.2, 0.32)
    }

    /// The root of the mean square.
    fn scatter_px(&self) -> f32 {
        let fit = self.fit();
        (self.cuts.iter().map(|[along, aside]| (aside - fit.aside(*along)).powi(2)).sum::<f32>() / fit.count)
            .sqrt()
    }

    fn point(&self, along: f32, aside: f32) -> Point {
        self.start + self.way * along + Point::new(-self.way.y, self.way.x) * aside
    }

    fn fit(&self) -> Fit {
        /// What the first guess of the direction is worth, in square pixels along the line.
        const GUESS: f32 = 9.0;
        let count = self.cuts.len() as f32;
        let middle = self.cuts.iter().map(|&cut| Point::from(cut)).sum::<Point>() / count;
        let moments = self.cuts.iter().map(|&cut| (Point::from(cut) - middle) * (cut[0] - middle.x));
        let moments = moments.sum::<Point>();
        Fit { middle, slope: moments.y / (moments.x + GUESS), spread: moments.x + GUESS, count }
    }

    /// Whether a crack's point lies on the line, and owes much of its width to it.
    fn holds(&self, point: Point, width_px: f32) -> bool {
        let (along, aside) = (self.way.dot(&(point - self.start)), self.way.perp(&(point - self.start)));
        (self.reach[0] as f32 - 1.0..=self.reach[1] as f32 + 1.0).contains(&(along / CUT_PX))
            && (aside - self.fit().aside(along)).abs() <= self.span_px / 2.0 + 1.5
            && width_px <= DOMINANT * self.width_px
    }
}

/// The least-squares line through some cuts.
struct Fit {
    middle: Point,
    slope: f32,
    spread: f32,
    count: f32,
}

impl Fit {
    fn aside(&self, along: f32) -> f32 {
        self.middle.y + self.slope * (along - self.middle.x)
    }

    /// How much less certain a new cut's distance from the line is than the cut itself.
    fn doubt(&self, along: f32) -> f32 {
        (1.0 + self.count.recip() + (along - self.middle.x).powi(2) / self.spread).sqrt()
    }
}

/// The centre, span and width of the valley across `way`.
fn cut(grey: &Grey, at: Point, way: Point, span_px: f32) -> Option<(Point, f32, f32)> {
    let normal = Point::new(-way.y, way.x);
    let line = [-2.0, -1.0, 0.0, 1.0, 2.0].map(|step| at + way * (step * CUT_PX / 5.0));
    let valley = valleys(grey, (&line, &[normal; 5]), (span_px / 2.0).max(1.5), 2, 2..3)[0]?;
    Some((at + normal * valley.centre_px, valley.span_px, WidthModel::FITTED.width(&valley).px(None)))
}
