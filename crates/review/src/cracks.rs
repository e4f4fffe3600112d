//! The edits that change cracks.

use std::collections::{HashMap, HashSet};

use hairline_crack::Trace;
use hairline_survey::units::crack_width_mm;
use hairline_survey::{
    Crack, CrackReview, Note, Origin, PhotoRecord, PlacedPhoto, Site, Verdict, single_photo_crack,
};

use crate::anchor::{Found, samples, share_on};
use crate::bench::Eyes;
use crate::edit::Pixel;
use crate::merge::merged;
use crate::{Action, Bench, Edit};

/// A drawn crack repeats one that passes this share of it.
const REPEATS: f64 = 0.6;
const SHORTEST_DRAWN_PX: f32 = 8.0;

/// The confirmed and the unconfirmed cracks, while edits are replayed on them.
pub(crate) struct Cracks<'a> {
    pub bench: &'a Bench<'a>,
    pub eyes: Eyes<'a>,
    pub all: Vec<Crack>,
    /// For a crack's id, the ids that its edits so far were made on.
    pub known_as: HashMap<String, HashSet<String>>,
}

impl Cracks<'_> {
    pub fn find(&self, edit: &Edit) -> Result<Vec<Found>, String> {
        edit.cracks.iter().map(|anchor| anchor.find(&self.all, self.bench.measured, &self.eyes)).collect()
    }

    /// Changes nothing if it fails.
    pub fn apply(&mut self, edit: &Edit, found: &[Found]) -> Result<(), String> {
        if let Action::Draw { line } = &edit.action {
            return self.draw(edit, line);
        }
        let (first, anchor) = found.first().zip(edit.cracks.first()).ok_or("it names no crack")?;
        let index = first.index;
        self.still_holds(&edit.action, first, &anchor.id)?;
        let mut crack = self.all[index].clone();
        match &edit.action {
            Action::Accept => crack = self.accepted(crack),
            Action::Reject => {
                let why = edit.why.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
                (crack.reason, crack.review.status) =
                    (Some(format!("rejected by {}{why}", edit.who)), Some(Verdict::Rejected));
            }
            Action::Redraw { line } => {
                let drawn = self.drawn(edit.photo(self.bench.measured)?, std::slice::from_ref(line))?;
                crack = heir(&crack, drawn)?;
            }
            Action::Split { at } => {
                let photo = &edit.photo(self.bench.measured)?.file;
                let [longer, shorter] =
                    self.bench.with_means(&self.eyes, &crack, |means| crack.split(photo, *at, means))?;
                let id = edit.new_id.clone().ok_or("it names no id")?;
                self.add(Crack { id, ..heir(&crack, shorter)? }, edit);
                crack = heir(&crack, longer)?;
            }
            Action::Merge => return self.merge(edit, found),
            Action::Seal => crack.review.sealed = true,
            Action::Width { width } => overrule_width(&mut crack, crack_width_mm(width)?)?,
            Action::Grade { grade } => crack.review.grade = Some(grade.clone()),
            Action::Assign { element } => crack.review.element = Some(element.clone()),
            Action::Note { text } => crack.review.notes.push(note(edit, text)),
            _ => {}
        }
        crack.review.edits.push(edit.number);
        self.known_as.entry(crack.id.clone()).or_default().insert(anchor.id.clone());
        self.all[index] = crack;
        Ok(())
    }

    /// A verdict on a crack does not pass to one that holds more or, if it is about its widest place, less.
    fn still_holds(&self, action: &Action, found: &Found, id_then: &str) -> Result<(), String> {
        let id = &self.all[found.index].id;
        if found.has_shrunk && self.all[found.index].is_a_joint() {
            return Err(format!("a part of {id_then} is now listed apart as a joint, {id}"));
        }
        let needs_all = match action {
            Action::Reject | Action::Seal | Action::Redraw { .. } => false,
            Action::Width { .. }
            | Action::Grade { .. }
            | Action::Split { .. }
            | Action::Gauge { at: None, .. } => true,
            _ => return Ok(()),
        };
        match self.known_as.get(id).and_then(|ids| ids.iter().filter(|other| *other != id_then).min()) {
            _ if found.is_reshaped => {
                Err(format!("{id} no longer has the shape that an earlier edit gave it"))
            }
            _ if found.has_grown => Err(format!("{id} is now much longer or wider than it was then")),
            _ if found.has_shrunk && needs_all => {
                Err(format!("{id} is now much shorter or narrower than it was then"))
            }
            Some(other) if found.is_any_longer => Err(format!("{id_then} and {other} are now one crack")),
            _ => Ok(()),
        }
    }

    fn add(&mut self, mut crack: Crack, edit: &Edit) {
        crack.review.edits.push(edit.number);
        self.all.push(crack);
    }

    /// A detection that was not placed on the model is placed now, if it can be.
    fn accepted(&self, crack: Crack) -> Crack {
        let seen = &crack.sightings[0];
        let lines: Vec<_> = seen.branches.iter().map(|branch| branch.points.clone()).collect();
        let is_stray = crack.model.is_none() && self.eyes.get(&seen.photo).is_some();
        let photo = self.bench.measured.photos.iter().find(|photo| is_stray && photo.file == seen.photo);
        let placed = photo.and_then(|photo| heir(&crack, self.drawn(photo, &lines).ok()?).ok());
        let review = CrackReview { status: Some(Verdict::Accepted), ..crack.review.clone() };
        Crack { reason: None, review, ..placed.unwrap_or(crack) }
    }

    fn draw(&mut self, edit: &Edit, line: &[Pixel]) -> Result<(), String> {
        let photo = edit.photo(self.bench.measured)?;
        let drawn = self.drawn(photo, &[line.into()])?;
        let points = samples(&drawn.sightings[0]);
        let is_far = |crack: &Crack| {
            let apart = crack
                .centroid
                .zip(drawn.centroid)
                .map(|(a, b)| (nalgebra::Point3::from(a) - nalgebra::Point3::from(b)).norm());
            apart
                .zip(crack.length_mm.zip(drawn.length_mm))
                .is_some_and(|(metres, (a, b))| 1e3 * metres > 2.0 * (a + b))
        };
        let repeats = |crack: &&Crack| {
            crack.reason.is_none()
                && !is_far(crack)
                && share_on(crack, &photo.file, &points, &self.eyes) >= REPEATS
        };
        if let Some(other) = self.all.iter().find(repeats) {
            return Err(format!("{} lies there already", other.id));
        }
        let review = CrackReview { status: Some(Verdict::Accepted), drawn: true, ..CrackReview::default() };
        self.add(Crack { id: edit.new_id.clone().ok_or("it names no id")?, review, ..drawn }, edit);
        Ok(())
    }

    /// Without an id.
    fn drawn(&self, photo: &PhotoRecord, lines: &[Vec<Pixel>]) -> Result<Crack, String> {
        let size = photo.size_px.ok_or(format!("{} was skipped", photo.file))?;
        let is_inside = |at: &Pixel| (0..2).all(|axis| (0.0..=size[axis] as f32).contains(&at[axis]));
        let steps = lines.iter().flat_map(|line| line.windows(2));
        let length: f32 = steps.map(|pair| (pair[1][0] - pair[0][0]).hypot(pair[1][1] - pair[0][1])).sum();
        if !lines.iter().flatten().all(is_inside) || !(SHORTEST_DRAWN_PX..1e6).contains(&length) {
            return Err(format!(
                "the line must lie inside the photo, and be at least {SHORTEST_DRAWN_PX} px long"
            ));
        }
        let (trace, trouble) = match (self.bench.trace)(photo, lines) {
            Ok(trace) if !trace.branches.is_empty() => (cut_at_ends(trace, lines), None),
            other => (Trace::as_drawn(lines), other.err()),
        };
        let mut crack = match self.eyes.get(&photo.file) {
            None => single_photo_crack(
                &photo.file,
                size,
                &trace,
                self.bench.scales.get(&photo.file),
                Origin::Drawn,
            ),
            Some((model, eye)) => {
                let site = Site {
                    photos: &[PlacedPhoto { name: &photo.file, eye, traces: &[trace] }],
                    surface: &self.bench.models[model - 1].surface,
                    relative_uncertainty: self.bench.relative_uncertainty(Some(model)),
                    origin: Origin::Drawn,
                };
                let placed = site.cracks().into_iter().filter(|piece| piece.reason.is_none());
                let pieces: Vec<_> = placed.map(|piece| Crack { model: Some(model), ..piece }).collect();
                match &pieces[..] {
                    [] => return Err("the line lies off the modelled surface".into()),
                    [whole] => whole.clone(),
                    [first, ..] => self.bench.with_means(&self.eyes, first, |means| {
                        Crack::joined(&Vec::from_iter(&pieces), means)
                    })?,
                }
            }
        };
        if let Some(trouble) = trouble {
            crack.notes.retain(|note| !note.starts_with("no width"));
            crack.notes.push(format!("no width, because {trouble}"));
        }
        Ok(crack)
    }

    /// The first crack keeps its id.
    fn merge(&mut self, edit: &Edit, found: &[Found]) -> Result<(), String> {
        let (kept, mut others) = (found[0].index, Vec::from_iter(found.iter().map(|each| each.index)));
        others.sort_unstable();
        others.dedup();
        // A rerun may have joined them itself.
        if others.len() > 1 {
            let parts: Vec<_> = others.iter().map(|&index| &self.all[index]).collect();
            parts.iter().try_for_each(|part| refuse_overruled(part))?;
            let joined = self.bench.with_means(&self.eyes, parts[0], |means| merged(&parts, means))?;
            let mut crack = heir(&self.all[kept], joined)?;
            let reviews = || parts.iter().map(|part| &part.review);
            crack.review.drawn = reviews().all(|review| review.drawn);
            crack.review.sealed = reviews().all(|review| review.sealed);
            crack.review.element =
                crack.review.element.or(reviews().find_map(|review| review.element.clone()));
            crack.review.notes = reviews().flat_map(|review| review.notes.clone()).collect();
            crack.review.edits = reviews().flat_map(|review| review.edits.clone()).collect();
            crack.review.edits.sort_unstable();
            crack.notes.extend(
                parts
                    .iter()
                    .flat_map(|part| doubts_of(part))
                    .filter(|note| !crack.notes.contains(note))
                    .collect::<Vec<_>>(),
            );
            self.all[kept] = crack;
        }
        self.all[kept].review.edits.push(edit.number);
        others.iter().rev().filter(|&&index| index != kept).for_each(|&index| _ = self.all.remove(index));
        Ok(())
    }
}

/// Tracing follows a crack on past the end of a mask, but a drawn one ends where the engineer says.
fn cut_at_ends(mut trace: Trace, lines: &[Vec<Pixel>]) -> Trace {
    let ([line], [branch]) = (lines, &mut trace.branches[..]) else { return trace };
    let gap = |a: &Pixel, b: &Pixel| (a[0] - b[0]).hypot(a[1] - b[1]);
    let [from, to] = [line[0], line[line.len() - 1]].map(|end| {
        let nearer =
            |a: &usize, b: &usize| gap(&branch.points[*a], &end).total_cmp(&gap(&branch.points[*b], &end));
        (0..branch.points.len()).min_by(nearer).unwrap_or(0)
    });
    let kept = from.min(to)..=from.max(to);
    // The ends of a closed line meet.
    if 2 * from.abs_diff(to) >= branch.points.len() {
        (branch.points, branch.widths) = (branch.points[kept.clone()].into(), branch.widths[kept].into());
    }
    trace
}

pub(crate) fn note(edit: &Edit, text: &str) -> Note {
    let photo = edit.photo.as_ref().map(|photo| photo.file.clone());
    Note { who: edit.who.clone(), when: edit.when.clone(), text: text.into(), photo }
}

/// A crack's notes that a new measurement of its branches cannot settle.
fn doubts_of(crack: &Crack) -> impl Iterator<Item = String> {
    crack.notes.iter().filter(|note| note.ends_with("may be longer")).cloned()
}

fn refuse_overruled(crack: &Crack) -> Result<(), String> {
    if crack.review.width_overruled || crack.review.grade.is_some() {
        return Err(format!(
            "the width or grade of {} is overruled, which would not hold for another shape",
            crack.id
        ));
    }
    Ok(())
}

/// A new shape with an old crack's id and review.
fn heir(old: &Crack, new: Crack) -> Result<Crack, String> {
    refuse_overruled(old)?;
    let review = CrackReview { status: Some(Verdict::Accepted), ..old.review.clone() };
    Ok(Crack { id: old.id.clone(), reason: None, review, ..new })
}

fn overrule_width(crack: &mut Crack, width_mm: f64) -> Result<(), String> {
    let length_mm = crack.length_mm.ok_or(format!("{} has no scale, and so no millimetres", crack.id))?;
    if !std::mem::replace(&mut crack.review.width_overruled, true) {
        crack.review.measured_width_mm = crack.max_width_mm;
    }
    (crack.max_width_mm, crack.width_uncertainty_mm, crack.width_inferred) = (Some(width_mm), None, false);
    crack.mean_width_mm = crack.mean_width_mm.map(|mean| mean.min(width_mm));
    crack.area_mm2 = crack.mean_width_mm.map(|mean| hairline_survey::rounded(mean * length_mm, 3));
    Ok(())
}
