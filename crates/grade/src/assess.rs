//! Places and grades every confirmed crack, and sums up the zones and the elements.

use std::collections::{BTreeMap, HashMap, HashSet};

use hairline_survey::{Crack, ElementRecord, Inspection, Modelled, ScaleSource, WarningKind, Zone, rounded};

use crate::element::Extent;
use crate::locate::{Boxes, Located, Sheet, Structure, by_sheet};
use crate::quantities::{Tally, exposed_girth, repair_lengths, without_places};
use crate::survey::{on_plan, survey};
use crate::values::Word;
use crate::verdict::{facts, judge};
use crate::warnings::{coarse_pixels, grading_warnings, project_warnings};
use crate::zones::{clusters, worst_grade, zone};
use crate::{Brief, Element, Facts, RuleSet};

/// A side gets a drawing, even without cracks, if the model holds this share of it.
const SEEN_SIDE: f64 = 0.25;
/// A crack also counts in the quantities of a second element if this many of its points, 1 cm apart, lie there.
const SPILL_POINTS: usize = 10;

/// Replaces whatever an earlier assessment left. `models` runs beside the inspection's.
pub fn assess(inspection: &mut Inspection, models: &[Modelled], brief: &Brief) {
    let mut cracks = inspection.cracks.take().unwrap_or_default();
    let elements = &brief.project.elements[..];
    let boxes = boxes(inspection, elements);
    let mut tallies: Vec<_> = (0..elements.len()).map(|element| tally(brief, element, &boxes)).collect();
    let (mut seen_sides, mut homes) = (Vec::new(), BTreeMap::new());
    for (model, boxes) in boxes.iter().enumerate() {
        for (element, areas) in survey(&models[model], boxes, &mut tallies) {
            homes.entry(element).or_insert(model);
            let size = boxes.shapes[&element].size;
            let is_seen = |side: &usize| areas[*side] >= SEEN_SIDE * size.product() / size[side / 2];
            seen_sides.extend((0..6).filter(is_seen).map(|side| Sheet::Side(model, element, side)));
        }
    }
    let (located, faces) =
        Structure { inspection, models, elements, boxes: &boxes }.locate(&cracks, seen_sides);

    let sizes: Vec<_> =
        (0..elements.len()).map(|element| size_of(&elements[element], element, &boxes)).collect();
    let mut mapped_m2 = vec![0.0; elements.len()];
    for (element, patch) in located.iter().filter_map(|each| each.element.zip(each.flat.patch_m2)) {
        mapped_m2[element] += patch;
    }
    let by_laser: HashSet<_> = (inspection.photos.iter())
        .filter(|photo| photo.scale.is_some_and(|scale| scale.source == ScaleSource::LaserRange))
        .map(|photo| &photo.file)
        .collect();
    let least_sides: HashMap<_, _> = inspection
        .photos
        .iter()
        .filter_map(|photo| Some((&photo.file, photo.size_px?.into_iter().min()?)))
        .collect();
    for (crack, located) in cracks.iter_mut().zip(&located) {
        let map_percent = located.element.and_then(|element| {
            let [length, width, depth] = sizes[element];
            Some(
                100.0 * mapped_m2[element]
                    / (length? * exposed_girth(elements[element].kind, width?, depth?)),
            )
        });
        crack.place = located.place.clone();
        let in_photo = crack.sightings.first().filter(|_| matches!(located.sheet, Sheet::Photo(_)));
        let clear_mm =
            in_photo.and_then(|seen| Some(seen.mm_per_px? * *least_sides.get(&seen.photo)? as f64 / 2.0));
        let facts = Facts { map_percent, clear_mm, ..facts(crack, located, brief) };
        judge(crack, &facts, brief, crack.sightings.iter().any(|seen| by_laser.contains(&seen.photo)));
    }
    inspection.zones = zones(&mut cracks, &located);

    let mut members = vec![Vec::new(); elements.len()];
    for (crack, located) in cracks.iter().zip(&located) {
        if let Some(element) = located.element {
            members[element].push(crack);
            let has_no_place = !matches!(located.sheet, Sheet::Side(..));
            if let Some((tally, _)) = tallies[element].as_mut().filter(|_| has_no_place) {
                tally.add_somewhere(crack.grade.as_ref().map(|grade| grade.level));
            }
        }
        add_to_tallies(crack, located, &boxes, &mut tallies, brief);
    }
    let record = |(index, element): (usize, &Element)| {
        let (traits, own) = (element.traits.or(&brief.project.usual), &members[index]);
        let (home, rules) = (homes.get(&index).copied(), rules_of(brief, element));
        let corners = home.map(|model| boxes[model].shapes[&index].corners());
        let quantities =
            rules.filter(|rules| rules.sound_below_mm.is_some()).and_then(|rules| {
                match tallies[index].as_ref().filter(|_| home.is_some()) {
                    Some((tally, _)) => Some(tally.quantities(&rules.record)),
                    None => without_places(element.kind, sizes[index], own, &rules.record),
                }
            });
        ElementRecord {
            name: element.name.clone(),
            kind: element.kind.name().into(),
            span: element.span.clone(),
            number: element.number.clone(),
            material: traits.material.map(|material| material.name().into()),
            exposure: traits.exposure,
            model: home.map(|model| model + 1),
            corners: corners
                .map(|corners| corners.map(|corner| corner.map(|value| rounded(value, 4)).into())),
            worst_grade: worst_grade(own.iter().copied()),
            repair: repair_lengths(
                own.iter().copied().filter(|crack| home.is_none() || inspection.is_in_totals(crack)),
            ),
            quantities,
        }
    };
    inspection.elements = elements.iter().enumerate().map(record).collect();
    inspection.repair = repair_lengths(cracks.iter().filter(|crack| inspection.is_in_totals(crack)));
    let used = brief.standard.iter().chain(elements.iter().filter_map(|element| rules_of(brief, element)));
    let used = used.chain(brief.rules_for(brief.project.usual.material).and_then(Result::ok));
    let mut named = HashSet::new();
    inspection.standards =
        used.filter(|set| named.insert(&set.record.name)).map(|set| set.record.clone()).collect();
    (inspection.project, inspection.faces) = (brief.project.record.clone(), faces);

    inspection
        .warnings
        .retain(|warning| !matches!(warning.kind, WarningKind::Project | WarningKind::Grading));
    let warnings = [project_warnings(inspection, &cracks, elements), grading_warnings(&cracks, brief)];
    inspection.warnings.extend(coarse_pixels(inspection).into_iter().chain(warnings.concat()));
    for crack in &mut inspection.unconfirmed {
        (crack.place, crack.grade, crack.ungraded, crack.urgent) = Default::default();
    }
    inspection.cracks = Some(cracks);
}

fn boxes(inspection: &Inspection, elements: &[Element]) -> Vec<Boxes> {
    let frames: Vec<_> = inspection.models.iter().map(|model| &model.frame).collect();
    let on_model = |(index, model): (usize, &hairline_survey::ModelRecord)| {
        let (has_scale, unit_m) = (model.has_millimetres(), model.frame.unit_m());
        let shape = |(number, element): (usize, &Element)| {
            Some((number, element.shape_on(index + 1, &frames, unit_m)?))
        };
        Boxes::new(elements.iter().enumerate().filter(|_| has_scale).filter_map(shape).collect())
    };
    inspection.models.iter().enumerate().map(on_model).collect()
}

/// Length, width and depth in metres.
fn size_of(element: &Element, index: usize, boxes: &[Boxes]) -> [Option<f64>; 3] {
    match (element.extent, boxes.iter().find_map(|boxes| boxes.shapes.get(&index))) {
        (_, Some(shape)) => <[f64; 3]>::from(shape.size).map(Some),
        (Extent::Box { width_m, depth_m, .. }, None) => [None, Some(width_m), Some(depth_m)],
        (Extent::Sizes(sizes), None) => sizes,
    }
}

fn rules_of<'a>(brief: &'a Brief, element: &Element) -> Option<&'a RuleSet> {
    brief.rules_for(element.traits.material.or(brief.project.usual.material))?.ok()
}

/// With the width that must be detectable for the surface to count as sound.
fn tally(brief: &Brief, index: usize, boxes: &[Boxes]) -> Option<(Tally, f64)> {
    let (element, shape) =
        (&brief.project.elements[index], boxes.iter().find_map(|boxes| boxes.shapes.get(&index))?);
    let sound_below_mm = rules_of(brief, element)?.sound_below_mm?;
    Some((Tally::new(element.kind, shape.size.into()), sound_below_mm))
}

fn zones(cracks: &mut [Crack], located: &[Located]) -> Vec<Zone> {
    let mut groups = Vec::new();
    for members in by_sheet(located) {
        for cluster in clusters(&members.iter().map(|&index| &located[index].flat).collect::<Vec<_>>()) {
            let mut group: Vec<_> = cluster.into_iter().map(|index| members[index]).collect();
            group.sort_by(|&a, &b| cracks[a].worst_first(&cracks[b]));
            groups.push(group);
        }
    }
    groups.sort_by(|a, b| cracks[a[0]].worst_first(&cracks[b[0]]));
    let named = |(group, number): (Vec<usize>, usize)| {
        let name = format!("Z{number}");
        group.iter().for_each(|&index| cracks[index].place.zone = Some(name.clone()));
        Zone {
            name,
            ..zone(&group.iter().map(|&index| (&cracks[index], &located[index].flat)).collect::<Vec<_>>())
        }
    };
    groups.into_iter().zip(1..).map(named).collect()
}

/// A crack that runs on into a second element counts there too, without a grade if other rules hold there.
fn add_to_tallies(
    crack: &Crack,
    located: &Located,
    boxes: &[Boxes],
    tallies: &mut [Option<(Tally, f64)>],
    brief: &Brief,
) {
    let Some(boxes) = crack.model.map(|id| &boxes[id - 1]) else { return };
    let mut parts = HashMap::<usize, Vec<Vec<_>>>::new();
    for line in &located.lines {
        let owner = |point| {
            if crack.review.element.is_some() {
                located.element
            } else {
                boxes.owner(point).or(located.element)
            }
        };
        let owned: Vec<_> = line.iter().map(|point| (owner(point), point)).collect();
        for run in owned.chunk_by(|a, b| a.0 == b.0) {
            if let Some((element, shape)) =
                run[0].0.and_then(|element| Some((element, boxes.shapes.get(&element)?)))
            {
                parts
                    .entry(element)
                    .or_default()
                    .push(run.iter().map(|(_, point)| on_plan(shape, point)).collect());
            }
        }
    }
    for (element, lines) in parts {
        let counts =
            located.element == Some(element) || lines.iter().map(Vec::len).sum::<usize>() >= SPILL_POINTS;
        if let Some((tally, _)) = tallies[element].as_mut().filter(|_| counts) {
            let rules = rules_of(brief, &brief.project.elements[element]).map(|rules| &rules.record.name);
            let grade = crack.grade.as_ref().filter(|grade| Some(&grade.standard) == rules);
            tally.add_crack(&lines, grade.map(|grade| grade.level));
        }
    }
}
