//! The inspection in a headline and a few sentences.

use hairline_survey::{Crack, Inspection, Status};

use crate::paper::{AMBER, BLUE, RED, Tint};
use crate::wording::{Finding, counted, joined, sentence, some};

pub struct Verdict {
    pub tint: Tint,
    pub headline: String,
    pub details: String,
}

impl Verdict {
    pub fn new(inspection: &Inspection) -> Verdict {
        let units = inspection.project.units;
        let cracks = inspection.cracks.as_deref().unwrap_or_default();
        let count = |is_one: &dyn Fn(&Crack) -> bool| cracks.iter().filter(|crack| is_one(crack)).count();
        let serious = count(&Crack::is_serious);
        let watched = count(&|crack| !crack.is_serious() && Finding { crack, units }.is_watched());
        let unscaled = count(&|crack| crack.length_mm.is_none());
        let ungraded = count(&|crack| crack.grade.is_none());
        let doubtful = count(&|crack| crack.grade.as_ref().is_some_and(|grade| grade.doubtful));
        let is_graded = !inspection.standards.is_empty();

        let found = format!("{} found", counted(cracks.len(), "crack"));
        let (tint, headline) = if inspection.cracks.is_none() {
            (AMBER, "Cracks were not looked for".into())
        } else if cracks.is_empty() {
            (BLUE, "No crack found in what the photos show".into())
        } else if let Some(serious) = some(serious, "serious crack needs", "serious cracks need") {
            (RED, format!("{serious} an engineer's attention"))
        } else if unscaled == cracks.len() {
            (AMBER, format!("{found}, with no scale to measure or grade by"))
        } else if !is_graded {
            (BLUE, format!("{found}, not graded"))
        } else if ungraded > 0 {
            (AMBER, format!("{found}, of which {ungraded} could not be graded"))
        } else if watched > 0 {
            (AMBER, format!("{found}: {watched} to watch, none graded serious"))
        } else {
            (if doubtful > 0 { AMBER } else { BLUE }, format!("{found}, none graded as a concern"))
        };

        let skipped = inspection.photos.iter().filter(|photo| photo.status == Status::Skipped);
        let (urgent, apart) =
            (count(&|crack| crack.urgent.is_some()), count(&|crack| !inspection.is_in_totals(crack)));
        let details = [
            some(urgent, "is urgent, whatever its grade.", "are urgent, whatever their grades."),
            some(watched, "more is to be watched.", "more are to be watched.")
                .filter(|_| serious > 0 || ungraded > 0),
            some(ungraded, "crack could not be graded.", "cracks could not be graded.")
                .filter(|_| is_graded && serious > 0),
            some(
                doubtful,
                "grade is doubtful: its uncertainty spans a threshold.",
                "grades are doubtful: their uncertainty spans a threshold.",
            ),
            (!is_graded && unscaled < cracks.len())
                .then(|| "No standard was chosen, so cracks have width classes and no grade.".into()),
            some(
                unscaled,
                "crack has no scale, and is given in pixels.",
                "cracks have no scale, and are given in pixels.",
            ),
            some(
                apart,
                "crack lies off the model, outside the totals.",
                "cracks lie off the model, outside the totals.",
            ),
            some(skipped.count(), "photo was skipped.", "photos were skipped."),
            some(
                count(&|crack| crack.review.edits.is_empty()),
                "crack stands as detected, neither accepted nor edited.",
                "cracks stand as detected, neither accepted nor edited.",
            )
            .filter(|_| inspection.review.signed_off),
            inspection.review.voided().map(|message| sentence(&message)),
            some(inspection.review.misfits(), "edit no longer fits.", "edits no longer fit."),
            some(super::warnings::all(inspection).len(), "warning must be read.", "warnings must be read."),
            Some(
                "What was not inspected is not known to be sound, and photos do not show every defect."
                    .into(),
            ),
        ];
        Verdict { tint, headline, details: joined(details, " ") }
    }
}
