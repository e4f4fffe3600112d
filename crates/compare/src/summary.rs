//! What a reader should know of the two days and of how they were laid over each other.

use std::collections::BTreeSet;

use hairline_geometry::median;
use hairline_survey::{Status, rounded};

use crate::align::by_coordinates;
use crate::finding::Finding;
use crate::link::Map;
use crate::overlap::Overlap;
use crate::visit::{Part, Visit};
use crate::{Alignment, Basis, Changes, Occasion};

/// From here on the weather alone may open or close a crack visibly.
const TEMPERATURE_C: f64 = 5.0;
const NOTABLE_BIAS_PX: f64 = 0.25;
const NOTABLE_SCALE: f64 = 0.1;
/// Further than plain GPS errs.
const SUSPECT_M: f64 = 30.0;

pub(crate) fn occasion(visit: &Visit) -> Occasion {
    let (project, photos) = (&visit.day.inspection.project, &visit.day.inspection.photos);
    let used = || photos.iter().filter(|photo| photo.status != Status::Skipped);
    let first_taken =
        || Some(used().filter_map(|photo| photo.taken.as_deref()?.get(..10)).min()?.replace(':', "-"));
    Occasion {
        date: project.date.clone().or_else(first_taken),
        temperature_c: project.temperature_c,
        weather: project.weather.clone(),
        cameras: Vec::from_iter(used().filter_map(|photo| photo.camera.clone()).collect::<BTreeSet<_>>()),
        photos: used().count(),
        cracks: visit.confirmed,
    }
}

pub(crate) fn alignment(overlap: &Overlap, findings: &[&Finding]) -> Alignment {
    let (link, (error_px, error_mm)) = (&overlap.link, overlap.gap());
    let [earlier, later] = link.sides.map(|side| side.visit.day.inspection);
    let off_m = || {
        let ([Part::Model(a), Part::Model(b)], Map::Space(_)) =
            (link.sides.map(|side| side.part), link.earlier_from_later)
        else {
            return None;
        };
        let guess = by_coordinates(&earlier.models[a].frame, &later.models[b].frame)?;
        median(link.ties.iter().map(|tie| (guess * tie.at[1] - tie.at[0]).norm()))
    };
    let pairs = overlap.spans[0].keys().flat_map(|&crack| overlap.pairs(crack));
    let scale = median(pairs.filter_map(|[earlier, later]| Some(later.mm?[0] / earlier.mm?[0] - 1.0)));
    let widenings = || findings.iter().filter_map(|finding| finding.widening.as_ref());
    Alignment {
        earlier: link.sides[0].name(),
        later: link.sides[1].name(),
        basis: link.basis,
        ties: link.ties.len(),
        error_px: error_px.map(|px| rounded(px, 2)),
        error_mm: error_mm.map(|mm| rounded(mm, 3)),
        coordinates_off_m: off_m().map(|metres| rounded(metres, 3)),
        scale_difference: scale.map(|share| rounded(share, 4)),
        width_bias_px: median(widenings().map(|widening| widening.bias / widening.pixel))
            .map(|px| rounded(px, 2)),
        cracks_compared: widenings().count(),
    }
}

pub(crate) fn warnings(Changes { earlier, later, alignments, .. }: &Changes) -> Vec<String> {
    let mut warnings = Vec::new();
    let is_iso = |date: &&String| date.len() >= 10 && date.bytes().take(4).all(|byte| byte.is_ascii_digit());
    if let Some((before, after)) =
        earlier.date.as_ref().filter(is_iso).zip(later.date.as_ref().filter(is_iso))
        && before > after
    {
        warnings.push(format!(
            "The earlier inspection is dated {before}, after the later one's {after}; they may be swapped"
        ));
    }
    if let Some(warmer) = earlier.temperature_c.zip(later.temperature_c).map(|(before, after)| after - before)
        && warmer.abs() >= TEMPERATURE_C
    {
        let (how, effect) = if warmer > 0.0 { ("warmer", "closes") } else { ("colder", "opens") };
        warnings.push(format!(
            "The later day was {:.0} °C {how}, which by itself often {effect} cracks",
            warmer.abs()
        ));
    }
    let mut about = |applies: &dyn Fn(&Alignment) -> Option<String>| {
        let mut found = alignments.iter().filter_map(|alignment| Some((alignment, applies(alignment)?)));
        if let Some((Alignment { earlier, later, .. }, message)) = found.next() {
            let others = Some(found.count())
                .filter(|&count| count > 0)
                .map(|count| format!(", and {count} more pairs"));
            warnings.push(format!("{message} ({earlier} and {later}{})", others.unwrap_or_default()));
        }
    };
    about(&|alignment| {
        let bias = alignment.width_bias_px.filter(|&bias| bias >= NOTABLE_BIAS_PX)?;
        Some(format!(
            "The cracks as a whole read {bias:.2} px wider. Another camera or light can do that, so it was taken off, \
             but all of them opening alike would look the same"
        ))
    });
    about(&|alignment| {
        let share = alignment.scale_difference.filter(|share| share.abs() >= NOTABLE_SCALE)?;
        Some(format!(
            "The two days' scales differ by {:.0} %, so one is wrong; changes are in the earlier one's",
            100.0 * share.abs()
        ))
    });
    about(&|alignment| {
        let metres = alignment.coordinates_off_m.filter(|&metres| metres >= SUSPECT_M)?;
        Some(format!(
            "The photos show the same surface, but the coordinates put it {metres:.0} m apart; check the height datum and the control"
        ))
    });
    about(&|alignment| {
        (alignment.basis == Basis::Cracks)
            .then(|| "The surface looks different, so only the cracks' shapes align the two days".into())
    });
    warnings
}
