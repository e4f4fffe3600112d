//! From the overlaps to one change for each crack.

use std::collections::{BTreeMap, BTreeSet};

use crate::absence::{Other, darker_by};
use crate::finding::{Finding, figures};
use crate::ids::FreshIds;
use crate::matched::{Matched, extensions};
use crate::overlap::Overlap;
use crate::tally::{Tally, WORTH_A_NOTE, best_tallies, why};
use crate::visit::Visit;
use crate::widths::{Readings, Widening, widenings};
use crate::window::Likeness;
use crate::{Change, DAYS, Kind};

/// A crack is new if the earlier photos show sound surface along this much of it.
const NEW_SHARE: f64 = 0.5;

/// `compares_widths` is false if the two days measured them by different methods.
pub(crate) fn findings(visits: &[Visit; 2], overlaps: &[Overlap], compares_widths: bool) -> Vec<Finding> {
    let (earlier, later) =
        (best_tallies(overlaps, 0, visits[0].cracks.len()), best_tallies(overlaps, 1, visits[1].confirmed));
    let mut matches = BTreeSet::new();
    for overlap in overlaps {
        for &crack in overlap.spans[0].keys() {
            matches.extend(overlap.pairs(crack).map(|[_, later]| [crack, later.crack]));
        }
    }
    let readings = |(crack, tally): (usize, &Option<Tally>)| {
        let overlap = tally.filter(|_| compares_widths && crack < visits[0].confirmed)?.overlap;
        let cameras_apart = overlaps[overlap].likeness.as_ref().map_or(1.0, Likeness::cameras_apart);
        Some((crack, Readings::of(overlap, &Vec::from_iter(overlaps[overlap].pairs(crack)), cameras_apart)?))
    };
    let (measured, readings): (Vec<_>, Vec<_>) = earlier.iter().enumerate().filter_map(readings).unzip();
    let mut widenings: BTreeMap<_, _> = measured.into_iter().zip(widenings(&readings)).collect();
    let mut extensions: Vec<_> = overlaps.iter().map(extensions).collect();
    let mut earlier_of = BTreeMap::<usize, Vec<usize>>::new();
    matches.iter().for_each(|&[earlier, later]| earlier_of.entry(later).or_default().push(earlier));

    let mut findings = Vec::new();
    for (crack, tally) in earlier.iter().enumerate() {
        let mut partners: Vec<_> = matches.range([crack, 0]..[crack + 1, 0]).map(|pair| pair[1]).collect();
        if partners.first().is_some_and(|&first| first < visits[1].confirmed) {
            partners.retain(|&partner| partner < visits[1].confirmed);
        }
        let Some(tally) = tally.filter(|_| !partners.is_empty()) else {
            findings.extend((crack < visits[0].confirmed).then(|| lone(visits, overlaps, 0, crack, *tally)));
            continue;
        };
        let extension = extensions[tally.overlap].remove(&crack).unwrap_or_default();
        let overlap = &overlaps[tally.overlap];
        let widening = widenings
            .remove(&crack)
            .into_iter()
            .flatten()
            .find(|widening| is_borne_out(overlap, crack, widening));
        let mut finding =
            Matched { overlap, crack, partners: &partners, tally, extension, widening }.finding();
        if crack >= visits[0].confirmed {
            finding.change.notes =
                vec!["the earlier inspection left it unconfirmed, so only its tips were compared".into()];
            if finding.change.change != Kind::Grown {
                finding.change.change = Kind::FirstSeen;
                finding.changed = overlap.pairs(crack).map(|[_, later]| *later).collect();
            }
        }
        let joined: BTreeSet<_> = partners
            .iter()
            .flat_map(|partner| &earlier_of[partner])
            .filter(|&&other| other != crack && overlap.spans[0].contains_key(&other))
            .collect();
        if !joined.is_empty() {
            let ids: Vec<_> = joined.iter().map(|&&other| visits[0].cracks[other].id.as_str()).collect();
            finding.change.notes.push(format!("now recorded as one crack with {}", ids.join(" and ")));
        }
        findings.push(finding);
    }
    let mut ids = FreshIds::new(visits);
    for (crack, tally) in later.iter().enumerate().filter(|(crack, _)| !earlier_of.contains_key(crack)) {
        let mut finding = lone(visits, overlaps, 1, crack, *tally);
        finding.change.id = ids.for_later(&finding.change.id);
        findings.push(finding);
    }
    findings
}

/// A change of pixels, or of a part, must show in the pictures. Otherwise one day has measured a joint or a hole around the crack.
fn is_borne_out(overlap: &Overlap, crack: usize, widening: &Widening) -> bool {
    let (size, day) = (widening.change.abs(), usize::from(widening.change > 0.0));
    if widening.part.is_none() && size < widening.pixel.max(widening.uncertainty) {
        return true;
    }
    let dots: Vec<_> = overlap.pairs(crack).map(|pair| *pair[day]).collect();
    let dots = &dots[widening.part.clone().unwrap_or(0..dots.len())];
    darker_by(&overlap.link, day, dots).is_none_or(|darker| darker >= 0.25 * size)
}

/// A crack that only `day` has.
fn lone(
    visits: &[Visit; 2],
    overlaps: &[Overlap],
    day: usize,
    crack: usize,
    tally: Option<Tally>,
) -> Finding {
    let record = visits[day].cracks[crack];
    let is_new = |tally: Tally| tally.share(Other::Sound) >= NEW_SHARE;
    let change = [Kind::NotSeen, if tally.is_some_and(is_new) { Kind::New } else { Kind::FirstSeen }][day];
    let mut notes = Vec::new();
    match tally.filter(|tally| overlaps[tally.overlap].only.is_none()) {
        None if record.model.is_some() => {
            notes.push(format!("no {} photo was found to show the place", DAYS[1 - day]))
        }
        None => notes.push(format!("no {} photo was found to match its photo", DAYS[1 - day])),
        Some(mut tally) if change == Kind::FirstSeen => {
            let sound = std::mem::take(&mut tally.alone[Other::Sound as usize]) / tally.whole;
            notes.push(why(tally.mostly(), 0));
            notes.extend(
                (sound > WORTH_A_NOTE)
                    .then(|| format!("along {:.0} % of it {}", 100.0 * sound, why(Other::Sound, 0))),
            );
        }
        Some(tally) => {
            notes.push(why(tally.mostly(), 1 - day));
            let line = Some(tally.share(Other::Line))
                .filter(|&line| change == Kind::New && line > 2.0 * WORTH_A_NOTE);
            notes.extend(
                line.map(|line| format!("along {:.0} % of it they show a line already", 100.0 * line)),
            );
        }
    }
    let [earlier, later] = [0, 1].map(|which| (which == day).then(|| figures(&[record])));
    let change = Change {
        id: record.id.clone(),
        change,
        later_ids: Vec::from_iter((day == 1).then(|| record.id.clone())),
        length_change: None,
        width_change: None,
        centroid_shift: None,
        shared: (day == 0).then_some(0.0),
        earlier,
        later,
        notes,
    };
    let overlap = tally.map(|tally| tally.overlap);
    let changed = overlap
        .iter()
        .flat_map(|&overlap| overlaps[overlap].crack(day, crack))
        .map(|(dot, _)| *dot)
        .collect();
    Finding { change, overlap, changed, widening: None }
}
