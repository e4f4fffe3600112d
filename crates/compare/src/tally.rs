//! How much of a crack the other day has too, and what it has in place of the rest.

use hairline_geometry::median;

use crate::DAYS;
use crate::absence::Other;
use crate::overlap::{Fate, Overlap};

/// Less of a crack than this gets no note.
pub(crate) const WORTH_A_NOTE: f64 = 0.1;

/// The lengths of one crack in one overlap, by what the other day has there.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub overlap: usize,
    pub shared: f64,
    pub alone: [f64; 5],
    pub whole: f64,
}

impl Tally {
    fn of(overlaps: &[Overlap], overlap: usize, day: usize, crack: usize) -> Tally {
        let (mut tally, dots) = (Tally { overlap, ..Tally::default() }, overlaps[overlap].crack(day, crack));
        for (dot, fate) in dots.clone() {
            match fate {
                Fate::Shared(_) => tally.shared += dot.length,
                Fate::Alone(other) => tally.alone[other as usize] += dot.length,
            }
        }
        // One photo of a model may show only a part of its crack.
        let side = overlaps[overlap].link.sides[day];
        let record = Some(side.visit.cracks[crack]).filter(|crack| crack.model.is_some() && !side.is_model());
        let recorded = record
            .and_then(|crack| Some(crack.length_mm? / median(dots.filter_map(|(dot, _)| Some(dot.mm?[0])))?));
        let shown = tally.shared + tally.alone.iter().sum::<f64>();
        tally.whole = recorded.unwrap_or(0.0).max(shown).max(f64::MIN_POSITIVE);
        tally.alone[Other::NotPhotographed as usize] += tally.whole - shown;
        tally
    }

    pub fn share(&self, other: Other) -> f64 {
        self.alone[other as usize] / self.whole
    }

    /// Higher for the overlap that says more. A line in any photo outweighs its absence from another.
    fn rank(&self) -> f64 {
        let seen = 3.0 * self.share(Other::Line) + self.share(Other::Sound);
        (1e3 * self.shared / self.whole + seen) + 1e-3 * (1.0 - self.share(Other::NotPhotographed))
    }

    pub fn mostly(&self) -> Other {
        let all = [Other::NotPhotographed, Other::TooPoor, Other::Covered, Other::Line, Other::Sound];
        all.into_iter().max_by(|&a, &b| self.share(a).total_cmp(&self.share(b))).expect("there are five")
    }
}

/// For each of a day's first cracks, the overlap that says most about it.
pub(crate) fn best_tallies(overlaps: &[Overlap], day: usize, count: usize) -> Vec<Option<Tally>> {
    let mut best = vec![None::<Tally>; count];
    for (index, overlap) in overlaps.iter().enumerate() {
        for (&crack, _) in overlap.spans[day].range(..count) {
            let tally = Tally::of(overlaps, index, day, crack);
            if best[crack].is_none_or(|best| tally.rank() > best.rank()) {
                best[crack] = Some(tally);
            }
        }
    }
    best
}

/// What `day` has in place of the other day's crack.
pub(crate) fn why(other: Other, day: usize) -> String {
    let name = DAYS[day];
    match other {
        Other::NotPhotographed => format!("the {name} photos do not show the place"),
        Other::TooPoor => format!("the {name} photos are too coarse, blurred, dark or bright to show it"),
        Other::Covered => {
            format!(
                "the {name} photos do not look like the same surface there; it may be covered, repaired or uneven"
            )
        }
        Other::Line => format!("the {name} photos show a line there, but it was not recorded as a crack"),
        Other::Sound if day == 0 => "the earlier photos show sound surface there".into(),
        Other::Sound => "the later photos show no line there; it may be sealed, closed or dusted over".into(),
    }
}
