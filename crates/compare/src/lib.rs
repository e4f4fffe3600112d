//! What changed between two inspections.
//!
//! 1. `align` finds the models and photos that show the same surface, and a `link` between each two;
//! 2. an `overlap` brings their cracks into one frame, pairs the stretches that both days have, and asks the pictures
//!    about the `absence` of the rest;
//! 3. `widths` takes the cameras' bias off the paired widths, and `verdict` gives each crack its change.

mod absence;
mod align;
mod by_cracks;
mod by_photo;
mod dots;
mod figure;
mod finding;
mod follow;
mod ids;
mod link;
mod matched;
mod nearby;
mod overlap;
mod page;
mod picture;
mod record;
mod summary;
mod table;
mod tally;
mod ties;
mod verdict;
mod visit;
mod widths;
mod window;

use std::collections::BTreeSet;

pub use page::{FIGURES, page_files};
pub use picture::Picture;
pub use record::*;
pub use table::changes_csv;
pub use visit::Day;

use crate::by_photo::map_by_photo;
use crate::figure::Figure;
use crate::finding::Finding;
use crate::overlap::Overlap;
use crate::visit::{Part, Side, Visit};

const DAYS: [&str; 2] = ["earlier", "later"];
/// The rest of the changes are listed without pictures.
const MOST_FIGURES: usize = 500;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("the {0} folder holds no measured cracks; give a folder of `hairline inspect`")]
    NoCracks(&'static str),
    #[error(
        "the {0} folder has lost its report's pictures, which the alignment needs; restore its `report` folder"
    )]
    NoPictures(&'static str),
    #[error("{0} photos would have to be matched, and the limit is {limit}; compare a part at a time", limit = align::MOST_PHOTOS)]
    TooManyPhotos(usize),
    #[error("the two inspections lie {0:.1} km apart, and their photos have nothing in common")]
    FarApart(f64),
    #[error(
        "the two inspections could not be aligned: no photo of one matches a photo of the other, and no crack has the \
         shape of an earlier one. They may show different places, or one place from very different distances or angles"
    )]
    NothingInCommon,
}

pub struct Comparison {
    pub changes: Changes,
    /// Beside the changes.
    figures: Vec<Option<Figure>>,
}

pub fn compare(earlier: Day, later: Day) -> Result<Comparison, Refusal> {
    if let Some(day) = [earlier, later].iter().position(|day| day.inspection.cracks.is_none()) {
        return Err(Refusal::NoCracks(DAYS[day]));
    }
    let visits = [earlier, later].map(Visit::new);
    let mut overlaps: Vec<_> = align::align(&visits)?.into_iter().filter_map(Overlap::new).collect();
    let linked = overlaps.len();
    if linked == 0 {
        return Err(Refusal::NothingInCommon);
    }
    for (day, visit) in visits.iter().enumerate() {
        let shown: BTreeSet<_> =
            overlaps.iter().flat_map(|overlap| overlap.spans[day].keys().copied()).collect();
        let part = |crack: usize| match visit.cracks[crack].model {
            Some(id) => (1..=visit.day.models.len()).contains(&id).then(|| Part::Model(id - 1)),
            None => visit
                .photo_named
                .get(visit.cracks[crack].sightings.first()?.photo.as_str())
                .map(|&photo| Part::Photo(photo)),
        };
        let apart: BTreeSet<_> =
            (0..visit.confirmed).filter(|crack| !shown.contains(crack)).filter_map(part).collect();
        overlaps.extend(apart.into_iter().map(|part| Overlap::of_one_day(Side { visit, part }, day)));
    }

    let [before, after] =
        [earlier, later].map(|day| day.inspection.settings.clone().unwrap_or_default().width_method);
    let mut findings = verdict::findings(&visits, &overlaps, before == after);
    findings.sort_by(|a, b| worst_first(&a.change, &b.change));
    let mut by_overlap = vec![Vec::new(); overlaps.len()];
    findings.iter().for_each(|finding| {
        finding.overlap.into_iter().for_each(|overlap| by_overlap[overlap].push(finding))
    });
    let alignments = overlaps[..linked]
        .iter()
        .zip(&by_overlap)
        .map(|(overlap, findings)| summary::alignment(overlap, findings));
    let [earlier, later] = visits.each_ref().map(summary::occasion);
    let mut changes = Changes {
        earlier,
        later,
        alignments: alignments.collect(),
        warnings: Vec::new(),
        changes: Vec::new(),
    };
    changes.warnings = summary::warnings(&changes);
    if before != after {
        changes
            .warnings
            .push("The two inspections used different width methods, so no widths were compared".into());
    }

    let photos = |finding: &Finding| {
        let (overlap, middle) = (finding.overlap?, finding.changed.get(finding.changed.len() / 2)?);
        Some((overlap, overlaps[overlap].link.best_photos(middle)))
    };
    let figure = |finding: &Finding| Figure::new(&overlaps[finding.overlap?], &finding.changed);
    let mut figures = map_by_photo(&findings[..findings.len().min(MOST_FIGURES)], photos, figure);
    figures.resize_with(findings.len(), || None);
    changes.changes = findings.into_iter().map(|finding| finding.change).collect();
    Ok(Comparison { changes, figures })
}

/// What has grown or is new, then the other kinds; within each, the widest.
fn worst_first(a: &Change, b: &Change) -> std::cmp::Ordering {
    let widths = |change: &Change| {
        let figures = change.later.as_ref().or(change.earlier.as_ref());
        figures.map_or([0.0; 2], |figures| {
            [figures.max_width_mm, figures.max_width_px].map(|width| width.unwrap_or(0.0))
        })
    };
    let ([a_mm, a_px], [b_mm, b_px]) = (widths(a), widths(b));
    a.change
        .max(Kind::New)
        .cmp(&b.change.max(Kind::New))
        .then(b_mm.total_cmp(&a_mm))
        .then(b_px.total_cmp(&a_px))
}
