//! What a reader must know about the elements and the grades.

use std::collections::BTreeMap;

use hairline_geometry::median;
use hairline_survey::{Crack, ElementRecord, Inspection, Warning, WarningKind, listed};

use crate::values::Word;
use crate::{Brief, Element};

const MOST_NAMED: usize = 6;
/// Most limits of the rule sets are this wide or less.
const GRADED_MM: f64 = 1.0;
/// Past it, the detection limit in a sharp photo of ordinary concrete, 0.4 px, is over `GRADED_MM`.
const COARSE_MM_PER_PX: f64 = 2.5;

/// Its kind is `Grading`, since the schema of format 1 lists all kinds.
pub(crate) fn coarse_pixels(inspection: &Inspection) -> Option<Warning> {
    let usual_mm = median(inspection.photos.iter().filter_map(|photo| Some(photo.scale?.mm_per_px)))?;
    let [pixel, graded] = [usual_mm, GRADED_MM].map(|mm| inspection.project.units.width().text(mm));
    (usual_mm > COARSE_MM_PER_PX).then(|| {
        WarningKind::Grading.because(format!(
            "the photos are too coarse to inspect with: a pixel of the median photo covers {pixel}, so cracks of the \
             widths that decide most grades, up to {graded}, are missed, and what is found may be no crack. Check \
             the scale, or photograph from closer"
        ))
    })
}

pub(crate) fn project_warnings(
    inspection: &Inspection,
    cracks: &[Crack],
    elements: &[Element],
) -> Vec<Warning> {
    let is_lost = |(element, record): &(&Element, &ElementRecord)| {
        record.model.is_none()
            && record.worst_grade.is_none()
            && !inspection.photos.iter().any(|photo| element.shows_in(&photo.file))
    };
    let lost: Vec<_> = elements
        .iter()
        .zip(&inspection.elements)
        .filter(is_lost)
        .map(|(element, _)| &element.name[..])
        .collect();
    let loose = cracks.iter().filter(|crack| !elements.is_empty() && crack.place.element.is_none());
    let loose: Vec<_> = loose.map(|crack| &crack.id[..]).collect();
    let is_measured_by_box = |name: &String| {
        let counts_by_place = |record: &&ElementRecord| {
            record.model.is_some() && record.quantities.is_some() && record.kind != "pier"
        };
        inspection.elements.iter().filter(counts_by_place).any(|record| record.name == *name)
    };
    let unplaced = cracks.iter().filter(|crack| {
        crack.model.is_none() && crack.place.element.as_ref().is_some_and(is_measured_by_box)
    });
    let unplaced: Vec<_> = unplaced.map(|crack| &crack.id[..]).collect();
    let hint = match inspection.models.first() {
        Some(model) if model.has_millimetres() => {
            let [x, y, z] = model.frame.origin;
            let frame = model.frame.crs.as_deref().unwrap_or("a local frame");
            format!("the model is in {frame}, near [{x}, {y}, {z}]")
        }
        _ => "a box needs a model with a scale, and single photos need the element's `photos`".into(),
    };
    let messages = [
        (!unplaced.is_empty()).then(|| {
            format!(
                "measured off the model, and so missing from their element's quantities: {}",
                listed(&unplaced, MOST_NAMED)
            )
        }),
        (!lost.is_empty()).then(|| {
            format!("nothing of {} was seen, so it was not inspected: {hint}", listed(&lost, MOST_NAMED))
        }),
        (!loose.is_empty()).then(|| {
            format!("on no element, and so in no element's quantities: {}", listed(&loose, MOST_NAMED))
        }),
    ];
    messages.into_iter().flatten().map(|message| WarningKind::Project.because(message)).collect()
}

pub(crate) fn grading_warnings(cracks: &[Crack], brief: &Brief) -> Vec<Warning> {
    let Some(chosen) = &brief.standard else { return Vec::new() };
    let (project, mut groups) = (&brief.project, BTreeMap::<String, Vec<&str>>::new());
    let owners = project.elements.iter().map(|element| (&element.name[..], element.traits.material));
    for (name, material) in owners.chain([("the project", project.usual.material)]) {
        if let Some((material, Ok(other))) = material.zip(brief.rules_for(material))
            && other.record.name != chosen.record.name
        {
            let (material, other, chosen) = (material.name(), &other.record.name, &chosen.record.name);
            groups
                .entry(format!("graded by {other} and not {chosen}, as the material is {material}"))
                .or_default()
                .push(name);
        }
    }
    for (crack, reason) in cracks.iter().filter_map(|crack| Some((crack, crack.ungraded.as_ref()?))) {
        groups.entry(format!("no grade, because {reason}")).or_default().push(&crack.id);
    }
    groups
        .into_iter()
        .map(|(what, names)| WarningKind::Grading.because(format!("{what}: {}", listed(&names, MOST_NAMED))))
        .collect()
}

#[cfg(test)]
mod tests {
    use hairline_survey::{PhotoRecord, ScaleRecord, ScaleSource};

    use super::*;

    #[test]
    fn coarse_pixels_are_a_warning_if_they_are_the_usual_ones() {
        let warning = |sizes_mm: [Option<f64>; 3]| {
            let scale =
                |mm_per_px| ScaleRecord { source: ScaleSource::Gsd, mm_per_px, relative_uncertainty: 0.02 };
            let photos = sizes_mm.map(|mm| PhotoRecord { scale: mm.map(scale), ..PhotoRecord::default() });
            coarse_pixels(&Inspection::new(photos.into()))
        };
        assert!(warning([1.0, 7.25, 9.0].map(Some)).unwrap().message.contains("covers 7.25 mm"));
        assert_eq!([warning([1.5, 1.6, 30.0].map(Some)), warning([None; 3])], [None, None]);
    }
}
