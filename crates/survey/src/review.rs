//! What `inspection.json` records of an engineer's review.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::WIDTH_BREAKS_MM;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct ReviewRecord {
    /// The whole log, in order.
    pub edits: Vec<EditRecord>,
    /// Those about no one crack: spalls, rust, leaks.
    pub notes: Vec<Note>,
    pub gauge: Option<GaugeCheck>,
    /// Only those given for exactly these results.
    pub signatures: Vec<Signature>,
    /// The inspector has signed, and so has the checker if the project names one. Until then it is a draft.
    pub signed_off: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct EditRecord {
    pub number: u32,
    pub who: String,
    /// RFC 3339, in UTC.
    pub when: String,
    /// `accept`, `reject`, `draw` and so on.
    pub action: String,
    /// The ids that its cracks have now.
    pub cracks: Vec<String>,
    /// In words.
    pub what: String,
    pub why: Option<String>,
    /// What stood there before, in words.
    pub first_value: Option<String>,
    pub status: EditStatus,
    /// Why it is not applied.
    pub problem: Option<String>,
}

impl ReviewRecord {
    /// How many edits no longer fit. A void signature is not one of them.
    pub fn misfits(&self) -> usize {
        self.edits
            .iter()
            .filter(|edit| edit.status == EditStatus::NoLongerFits && edit.action != "sign")
            .count()
    }

    /// What to say if a change of the results has made a signed report a draft again.
    pub fn voided(&self) -> Option<String> {
        let void =
            self.edits.iter().filter(|edit| edit.status == EditStatus::NoLongerFits && edit.action == "sign");
        let names: BTreeSet<&str> = void
            .map(|edit| edit.who.as_str())
            .filter(|who| self.signatures.iter().all(|signature| signature.name != *who))
            .collect();
        let subject = match Vec::from_iter(names).as_slice() {
            [] => return None,
            [name] => format!("the signature of {name} is"),
            names => format!("the signatures of {} are", names.join(" and ")),
        };
        (!self.signed_off)
            .then(|| format!("{subject} void, because the results have changed since the signing"))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum EditStatus {
    #[default]
    Applied,
    Undone,
    /// It takes effect when the photos are inspected again.
    Pending,
    NoLongerFits,
}

impl EditStatus {
    pub fn name(self) -> &'static str {
        match self {
            EditStatus::Applied => "applied",
            EditStatus::Undone => "undone",
            EditStatus::Pending => "waits for the next run",
            EditStatus::NoLongerFits => "no longer fits",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Note {
    pub who: String,
    pub when: String,
    pub text: String,
    pub photo: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Signature {
    pub role: Role,
    pub name: String,
    pub when: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Inspector,
    Checker,
}

/// What an engineer has said of one crack.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct CrackReview {
    /// A rejected crack is among the unconfirmed ones.
    pub status: Option<Verdict>,
    /// The detector missed it.
    pub drawn: bool,
    pub sealed: bool,
    /// `max_width_mm` is the engineer's, and has no interval.
    pub width_overruled: bool,
    /// Before any overruling or correction.
    pub measured_width_mm: Option<f64>,
    /// The engineer's choices, in place of the computed ones.
    pub grade: Option<String>,
    pub element: Option<String>,
    pub notes: Vec<Note>,
    /// The numbers of the edits that apply to it.
    pub edits: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Accepted,
    Rejected,
}

impl CrackReview {
    /// In a few words, as in `accepted, sealed`; empty if there is nothing to say.
    pub fn summary(&self) -> String {
        let marks = [
            (self.status == Some(Verdict::Accepted) && !self.drawn, "accepted"),
            (self.status == Some(Verdict::Rejected), "rejected"),
            (self.drawn, "drawn"),
            (self.sealed, "sealed"),
            (self.width_overruled, "width overruled"),
            (self.grade.is_some(), "grade overruled"),
            (self.element.is_some(), "element overruled"),
        ];
        marks.iter().filter(|(is_set, _)| *is_set).map(|(_, mark)| *mark).collect::<Vec<_>>().join(", ")
    }
}

/// Our widths against a crack gauge's. Errors are ours over the gauge's, less one, before any correction.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct GaugeCheck {
    pub readings: Vec<GaugeReading>,
    pub mean_relative_error: Option<f64>,
    /// The standard deviation of the relative errors.
    pub spread: Option<f64>,
    /// Empty unless the engineer has asked for them.
    pub corrections: Vec<BiasCorrection>,
    /// Gauged cracks that had to be drawn by hand, by the class of the gauge's width.
    pub missed_by_width_class: [u32; WIDTH_BREAKS_MM.len() + 1],
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct GaugeReading {
    pub crack: String,
    pub gauge_mm: f64,
    /// At the same place, or the maximum if none was given.
    pub measured_mm: Option<f64>,
    pub relative_error: Option<f64>,
    pub camera: Option<String>,
}

/// The widths of one camera's cracks were multiplied by `factor`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct BiasCorrection {
    pub camera: Option<String>,
    pub readings: usize,
    pub factor: f64,
    /// 95 %, either way; it is added to each width's interval.
    pub relative_uncertainty: f64,
}
