//! From what was measured and the log to the inspection that is published.

use std::collections::HashSet;

use hairline_grade::{Brief, Element, assess};
use hairline_survey::units::crack_width_mm;
use hairline_survey::{EditRecord, EditStatus, Inspection, ReviewRecord, Role, Signature, WarningKind};

use crate::bench::Eyes;
use crate::control::bar;
use crate::cracks::{Cracks, note};
use crate::log::Entry;
use crate::sign::fingerprint;
use crate::{Action, Bench, Edit, Log, Marked, boxes, gauge};

pub struct Reviewed {
    pub inspection: Inspection,
    /// The elements that were clicked.
    pub boxes: Vec<Element>,
}

struct Replay<'a> {
    cracks: Cracks<'a>,
    log: &'a Log,
    marked: Marked,
    brief: Brief,
    review: ReviewRecord,
}

fn misfit(record: &mut EditRecord, problem: String) {
    (record.status, record.problem) = (EditStatus::NoLongerFits, Some(problem));
}

/// An edit that cannot be applied changes nothing, and is listed with the reason.
pub fn replay(log: &Log, bench: &Bench) -> Reviewed {
    let mut inspection = bench.measured.clone();
    let mut all = inspection.cracks.take().unwrap_or_default();
    all.append(&mut inspection.unconfirmed);
    let cracks = Cracks { bench, eyes: Eyes::of(bench), all, known_as: Default::default() };
    let (undone, marked, brief) = (log.undone(), Marked::of(log), bench.brief.clone());
    let mut replay = Replay { cracks, log, marked, brief, review: ReviewRecord::default() };
    let mut records: Vec<_> = log.entries.iter().map(|entry| replay.record(entry, &undone)).collect();
    let Replay { cracks: Cracks { mut all, .. }, brief, mut review, .. } = replay;

    // These depend on all the edits before and after them.
    let mut standing: Vec<_> = (log.entries.iter().zip(&mut records))
        .filter(|(_, record)| record.status == EditStatus::Applied)
        .filter_map(|(entry, record)| Some((entry.edit.as_ref().ok()?, record)))
        .collect();
    for (_, record) in standing.iter_mut().filter(|(edit, _)| matches!(edit.action, Action::RemoveBias)) {
        match gauge::corrections(&review.gauge.clone().unwrap_or_default()) {
            Ok(corrections) => review.gauge.get_or_insert_default().corrections = corrections,
            Err(problem) => misfit(record, problem),
        }
    }
    if let Some(check) = &review.gauge {
        all.iter_mut().for_each(|crack| gauge::heed(crack, check, bench.measured));
    }
    let (confirmed, unconfirmed) = all.into_iter().partition(|crack| crack.reason.is_none());
    (inspection.cracks, inspection.unconfirmed, inspection.review) = (Some(confirmed), unconfirmed, review);
    inspection.last_id = inspection.last_id.max(log.last_id());
    assess(&mut inspection, bench.models, &brief);
    sign(&mut inspection, &mut standing);

    inspection.warnings.retain(|warning| warning.kind != WarningKind::Review);
    let cracks = inspection.cracks.iter().flatten();
    let contradictions = Vec::from_iter(cracks.filter_map(|crack| gauge::contradiction(crack, &inspection)));
    inspection.warnings.extend(contradictions);
    for (status, outcome) in [
        (EditStatus::NoLongerFits, "edits that no longer fit, and were not applied"),
        (EditStatus::Pending, "edits that take effect when `hairline inspect` runs again"),
    ] {
        let own = records.iter().filter(|record| record.status == status && record.action != "sign");
        let numbers: Vec<_> = own.map(|record| record.number.to_string()).collect();
        let message = format!("{outcome}: {}", numbers.join(", "));
        inspection.warnings.extend((!numbers.is_empty()).then(|| WarningKind::Review.because(message)));
    }
    inspection.review.edits = records;
    inspection
        .warnings
        .extend(inspection.review.voided().map(|message| WarningKind::Review.because(message)));
    Reviewed { inspection, boxes: brief.project.elements[bench.brief.project.elements.len()..].into() }
}

fn sign(inspection: &mut Inspection, standing: &mut [(&Edit, &mut EditRecord)]) {
    let mut current = None;
    for (edit, record) in standing {
        let Action::Sign { role } = edit.action else { continue };
        if edit.fingerprint.as_ref() == Some(current.get_or_insert_with(|| fingerprint(inspection))) {
            inspection.review.signatures.retain(|earlier| earlier.role != role);
            inspection.review.signatures.push(Signature {
                role,
                name: edit.who.clone(),
                when: edit.when.clone(),
            });
        } else {
            misfit(record, "the signature is void, because the results have changed since".into());
        }
    }
    let has = |role| inspection.review.signatures.iter().any(|signature| signature.role == role);
    inspection.review.signed_off =
        has(Role::Inspector) && (has(Role::Checker) || inspection.project.checker.is_none());
}

impl Replay<'_> {
    fn record(&mut self, entry: &Entry, undone: &HashSet<u32>) -> EditRecord {
        let status = if undone.contains(&entry.number) { EditStatus::Undone } else { EditStatus::Applied };
        let mut record = EditRecord { number: entry.number, status, ..EditRecord::default() };
        let outcome = match &entry.edit {
            Err(problem) => {
                (record.action, record.what) = ("unreadable".into(), "an edit that cannot be read".into());
                Err(problem.clone())
            }
            Ok(edit) => {
                record.cracks = edit.cracks.iter().map(|anchor| anchor.id.clone()).collect();
                let outcome =
                    if status == EditStatus::Undone { Ok(None) } else { self.apply(edit, &mut record) };
                let remark = outcome.clone().ok().flatten().map(|remark| format!("; {remark}"));
                record.what = edit.describe(&record.cracks) + &remark.unwrap_or_default();
                record.cracks.extend(edit.new_id.clone());
                (record.who, record.when, record.action) =
                    (edit.who.clone(), edit.when.clone(), edit.action_name());
                (record.why, record.first_value) = (edit.why.clone(), edit.first_value.clone());
                outcome
            }
        };
        if let Some(problem) = outcome.err().filter(|_| status != EditStatus::Undone) {
            misfit(&mut record, problem);
        }
        record
    }

    /// `Ok` may hold a remark on the outcome.
    fn apply(&mut self, edit: &Edit, record: &mut EditRecord) -> Result<Option<String>, String> {
        let (bench, found) = (self.cracks.bench, self.cracks.find(edit)?);
        record.cracks = found.iter().map(|each| self.cracks.all[each.index].id.clone()).collect();
        let is_placed = |number: u32| number <= bench.edits_placed;
        let crack = found.first().map(|each| &self.cracks.all[each.index]);
        match (&edit.action, crack) {
            (Action::Mark { .. } | Action::ScaleBar { .. }, _) if is_placed(edit.number) => {
                return self.marked.outcome(edit, bench.measured);
            }
            (Action::Mark { .. }, _) => record.status = EditStatus::Pending,
            (Action::ScaleBar { from, to, length, check }, _) => {
                bar(from, to, length, *check)?;
                record.status = EditStatus::Pending;
            }
            (&Action::Undo { edit: number }, _) => {
                let target = self.log.edits().find(|other| other.number == number).map(|other| &other.action);
                let is_control = matches!(target, Some(Action::Mark { .. } | Action::ScaleBar { .. }));
                if is_control && is_placed(number) && !is_placed(edit.number) {
                    record.status = EditStatus::Pending;
                }
            }
            (Action::Sign { .. } | Action::RemoveBias, _) => {}
            (Action::Note { text }, None) => self.review.notes.push(note(edit, text)),
            (Action::Element { name, .. }, _) => {
                if self.has_element(name) {
                    return Ok(Some("the project file has it now".into()));
                }
                self.brief.project.elements.push(boxes::element(edit, bench.measured, &self.cracks.eyes)?);
            }
            (Action::Assign { element }, _) if !self.has_element(element) => {
                return Err(format!("there is no element {element}"));
            }
            (Action::Grade { grade }, _)
                if !self.brief.standard.as_ref().is_some_and(|set| set.has_level(grade)) =>
            {
                return Err(format!("{grade} is no grade of the chosen standard"));
            }
            (Action::Gauge { width, at }, Some(crack)) => {
                let own_maximum = if crack.review.width_overruled {
                    crack.review.measured_width_mm
                } else {
                    crack.max_width_mm
                };
                let measured_mm = match at {
                    Some(at) => {
                        let photo = &edit.photo(bench.measured)?.file;
                        bench
                            .with_means(&self.cracks.eyes, crack, |means| crack.width_at(photo, *at, means))?
                    }
                    None => own_maximum,
                };
                let gauge_mm = crack_width_mm(width)?;
                gauge::add_reading(
                    self.review.gauge.get_or_insert_default(),
                    crack,
                    gauge_mm,
                    measured_mm,
                    bench.measured,
                );
                self.cracks.apply(edit, &found)?;
            }
            _ => self.cracks.apply(edit, &found)?,
        }
        Ok(None)
    }

    fn has_element(&self, name: &str) -> bool {
        self.brief.project.elements.iter().any(|element| element.name == name)
    }
}
