//! How far a crack that both days have has grown, in figures and in words.

use std::collections::BTreeMap;

use hairline_geometry::median;
use hairline_survey::{Verdict, rounded};
use nalgebra::Vector3;

use crate::absence::Other;
use crate::dots::Dot;
use crate::finding::{Finding, figures};
use crate::nearby::Nearby;
use crate::overlap::{Fate, Overlap, runs};
use crate::tally::{Tally, WORTH_A_NOTE, why};
use crate::visit::Part;
use crate::widths::Widening;
use crate::{Amount, CentroidShift, Change, Kind};

/// How far each day may misplace a tip, at 95 %.
const TIP_PX: f64 = 4.0;
/// What a change of length must exceed, in units of the two tips' joint 95 %: three standard deviations.
const TIP_CHANGE: f64 = 1.5;
/// A crack of which less is seen again cannot be called unchanged.
const LEAST_SHARED: f64 = 0.25;

fn tip_uncertainty(pixels: [f64; 2], width: Option<f64>) -> f64 {
    (TIP_CHANGE * TIP_PX * pixels[0].hypot(pixels[1])).max(2.0 * width.unwrap_or(0.0))
}

/// What the later cracks have beyond the shared stretches, for one earlier crack.
#[derive(Default)]
pub(crate) struct Extension {
    /// Where the earlier photos show sound surface.
    grown: Vec<Dot>,
    /// The lengths of the rest: sound but too short to count, a line already, and not shown.
    short: f64,
    overlooked: f64,
    unknown: f64,
}

/// Each later dot that is not shared belongs to the earlier crack whose shared stretch is nearest.
pub(crate) fn extensions(overlap: &Overlap) -> BTreeMap<usize, Extension> {
    let ([earlier, dots], fates) = (&overlap.dots, &overlap.fates[1]);
    let mut extensions = BTreeMap::<usize, Extension>::new();
    for (_, span) in overlap.spans[1].range(..overlap.link.sides[1].visit.confirmed) {
        let partner = |index: usize| {
            if let Fate::Shared(partner) = fates[index] { Some(&earlier[partner]) } else { None }
        };
        let shared: Vec<_> = span.clone().filter_map(partner).collect();
        let nearby = Nearby::new(shared.iter().map(|dot| dot.at));
        for run in runs(span.clone(), |a, b| dots[a].continues(&dots[b]) && fates[a] == fates[b]) {
            let (Fate::Alone(other), run) = (fates[run.start], &dots[run]) else { continue };
            let length: f64 = run.iter().map(|dot| dot.length).sum();
            let width = median(run.iter().filter_map(|dot| dot.width));
            for dot in run {
                let Some(owner) = nearby.nearest(&dot.at).map(|(_, index)| shared[index]) else { break };
                let extension = extensions.entry(owner.crack).or_default();
                match other {
                    Other::Sound if length > tip_uncertainty([owner.pixel, run[0].pixel], width) => {
                        extension.grown.push(*dot)
                    }
                    _ if !dot.is_traced => {}
                    Other::Sound => extension.short += dot.length,
                    Other::Line => extension.overlooked += dot.length,
                    _ => extension.unknown += dot.length,
                }
            }
        }
    }
    extensions
}

/// Turns lengths of the common frame into what users read.
#[derive(Clone, Copy)]
struct Ruler {
    mm: Option<f64>,
    pixel: f64,
}

impl Ruler {
    fn amount(self, value: f64, uncertainty: f64, counts: bool, decimals: i32) -> Amount {
        let [mm, uncertainty_mm] =
            [value, uncertainty].map(|value| Some(rounded(value * self.mm?, decimals)));
        let [px, uncertainty_px] = [value, uncertainty].map(|value| rounded(value / self.pixel, decimals));
        Amount { counts, mm, uncertainty_mm, px, uncertainty_px }
    }

    fn text(self, value: f64, decimals: usize) -> String {
        let (value, unit) = self.mm.map_or((value / self.pixel, "px"), |mm| (value * mm, "mm"));
        format!("{value:.decimals$} {unit}")
    }
}

/// An earlier crack that the later day has too.
pub(crate) struct Matched<'a> {
    pub overlap: &'a Overlap<'a>,
    pub crack: usize,
    pub partners: &'a [usize],
    pub tally: Tally,
    pub extension: Extension,
    pub widening: Option<Widening>,
}

impl Matched<'_> {
    pub fn finding(self) -> Finding {
        let Matched { overlap, crack, partners, tally, ref extension, ref widening } = self;
        let ([before, after], pairs) =
            (overlap.link.sides.map(|side| side.visit), Vec::from_iter(overlap.pairs(crack)));
        let pixels = [0, 1].map(|day| median(pairs.iter().map(|pair| pair[day].pixel)).unwrap_or(1.0));
        let ruler = |way: usize| {
            let mm = |day: usize| median(pairs.iter().filter_map(|pair| Some(pair[day].mm?[way])));
            Ruler { mm: mm(0).or_else(|| mm(1)), pixel: pixels[0] }
        };
        let (along, across, tip) = (ruler(0), ruler(1), tip_uncertainty(pixels, None));
        let later: Vec<_> = partners.iter().map(|&partner| after.cracks[partner]).collect();
        // What an engineer says is no crack has neither grown nor stayed the same.
        let stands = later.iter().any(|crack| crack.review.status != Some(Verdict::Rejected));
        let grown: f64 = extension.grown.iter().map(|dot| dot.length).sum();
        let (is_longer, is_wider) =
            (stands && grown > 0.0, stands && widening.as_ref().is_some_and(Widening::counts));
        let shared = tally.shared / tally.whole;

        let mut notes = Vec::new();
        let wider_pairs = widening
            .as_ref()
            .and_then(|widening| widening.part.clone())
            .map_or(&pairs[..], |part| &pairs[part]);
        match widening {
            Some(Widening { part: Some(_), .. }) => {
                let length = wider_pairs.iter().map(|pair| pair[0].length).sum();
                notes.push(format!(
                    "wider along a part only; the figure is for {} of it",
                    along.text(length, 0)
                ));
            }
            Some(widening) if widening.change < -widening.uncertainty => {
                notes.push(format!(
                    "reads {} narrower: it may have closed, dried or filled",
                    across.text(-widening.change, 2)
                ));
            }
            Some(_) => {}
            None => notes.push("widths could not be compared".into()),
        }
        if extension.unknown > tip {
            notes.push(format!(
                "{} more of it is first seen: the earlier photos could not have shown that",
                along.text(extension.unknown, 0)
            ));
        }
        if extension.overlooked > tip.max(WORTH_A_NOTE * tally.whole) {
            notes.push(format!(
                "{} more of it is recorded now, but shows in the earlier photos too",
                along.text(extension.overlooked, 0)
            ));
        }
        if shared < 1.0 - WORTH_A_NOTE && (1.0 - shared) * tally.whole > tip {
            notes.push(format!(
                "{:.0} % of it was not found again: {}",
                100.0 * (1.0 - shared),
                why(tally.mostly(), 1)
            ));
        }
        let standing = if stands {
            "the later inspection leaves it unconfirmed"
        } else {
            "the line was found again, but the later inspection does not count it as a crack"
        };
        notes.extend(later[0].reason.iter().map(|reason| format!("{standing}: {reason}")));

        let change = match (is_longer || is_wider, stands && shared >= LEAST_SHARED) {
            (true, _) => Kind::Grown,
            (false, true) => Kind::Unchanged,
            (false, false) => Kind::NotSeen,
        };
        let mut changed = extension.grown.clone();
        if is_wider && !is_longer {
            changed.extend(wider_pairs.iter().map(|pair| *pair[0]));
        } else if change == Kind::NotSeen {
            changed.extend(overlap.crack(0, crack).map(|(dot, _)| *dot));
        }
        let change = Change {
            id: before.cracks[crack].id.clone(),
            change,
            later_ids: later.iter().map(|crack| crack.id.clone()).collect(),
            length_change: stands.then(|| {
                along.amount(if is_longer { grown } else { extension.short.min(tip) }, tip, is_longer, 1)
            }),
            width_change: widening
                .as_ref()
                .filter(|_| stands)
                .map(|widening| across.amount(widening.change, widening.uncertainty, is_wider, 3)),
            centroid_shift: (change == Kind::Grown)
                .then(|| self.centroid_shift(wider_pairs, along))
                .flatten(),
            shared: Some(rounded(shared, 3)),
            earlier: Some(figures(&[before.cracks[crack]])),
            later: Some(figures(&later)),
            notes,
        };
        Finding { change, overlap: Some(tally.overlap), changed, widening: self.widening }
    }

    /// Of the crack's area, by the growth that counts: what the two days merely traced differently moves nothing.
    fn centroid_shift(&self, wider_pairs: &[[&Dot; 2]], ruler: Ruler) -> Option<CentroidShift> {
        let old = || self.overlap.crack(0, self.crack).map(|(dot, _)| dot);
        let usual = median(old().filter_map(|dot| dot.width)).unwrap_or(ruler.pixel);
        let area = |dot: &Dot| (dot.at.coords, dot.length * dot.width.unwrap_or(usual));
        let centroid = |parts: Vec<(Vector3<f64>, f64)>| {
            parts.iter().map(|(at, area)| at * *area).sum::<Vector3<f64>>()
                / parts.iter().map(|part| part.1).sum::<f64>()
        };
        let opening = self
            .widening
            .as_ref()
            .filter(|widening| widening.counts())
            .map_or(0.0, |widening| widening.change);
        let opened = wider_pairs.iter().map(|[dot, _]| (dot.at.coords, dot.length * opening));
        let now = old().chain(&self.extension.grown).map(area).chain(opened);
        let shift = centroid(now.collect()) - centroid(old().map(area).collect());
        let direction = shift.try_normalize(0.0).filter(|_| shift.norm().is_finite())?;
        let side = self.overlap.link.sides[0];
        let names = match side.part {
            Part::Photo(_) => [["left", "right"], ["up", "down"], ["", ""]],
            Part::Model(model) if side.visit.day.inspection.models[model].frame.crs.is_some() => {
                [["west", "east"], ["south", "north"], ["down", "up"]]
            }
            Part::Model(_) => [["along -x", "along +x"], ["along -y", "along +y"], ["down", "up"]],
        };
        let mut axes: Vec<_> = (0..3).filter(|&axis| direction[axis].abs() > 0.38).collect();
        axes.sort_by(|&a, &b| direction[b].abs().total_cmp(&direction[a].abs()));
        let words: Vec<_> =
            axes.iter().map(|&axis| names[axis][usize::from(direction[axis] > 0.0)]).collect();
        let Amount { mm, px, .. } = ruler.amount(shift.norm(), 0.0, true, 1);
        Some(CentroidShift {
            mm,
            px,
            direction: direction.map(|value| rounded(value, 3)).into(),
            towards: words.join(" and "),
        })
    }
}
