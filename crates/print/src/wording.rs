//! Figures and findings in words.

pub use hairline_report::{counted, sentence};
use hairline_report::{element_beside, width_colour};
pub use hairline_survey::listed;
use hairline_survey::units::Shown;
use hairline_survey::{Crack, Note, ScaleSource, Tone, Units, WIDTH_BREAKS_MM};

use crate::paper::{Cell, Colour, RED, Tint};

pub const DRAFT: &str = "DRAFT, not signed";
/// An invisible letter, which keeps a right-to-left name from drawing its neighbours into its own order.
pub const LEFT_TO_RIGHT: &str = "\u{200e}";
pub const CLASSES: usize = WIDTH_BREAKS_MM.len() + 1;

pub const WIDTH_PX: Shown = Shown { unit: "px", size: 1.0, decimals: 1 };
const LENGTH_PX: Shown = Shown { unit: "px", size: 1.0, decimals: 0 };
const AREA_PX: Shown = Shown { unit: "px²", size: 1.0, decimals: 0 };
const NOT_MEASURED: &str = "not measured";

/// `None` for none. `one` or `many` follows the number.
pub fn some(count: usize, one: &str, many: &str) -> Option<String> {
    (count > 0).then(|| format!("{count} {}", if count == 1 { one } else { many }))
}

/// A face or a photo, after its element unless it names that already.
pub fn whereabouts(element: Option<&String>, part: Option<&String>) -> String {
    joined([element_beside(element, part), part], ", ")
}

pub fn dimensions(units: Units, [width_m, height_m]: [f64; 2]) -> String {
    format!("{} by {}", units.distance().number(width_m), units.distance().text(height_m))
}

/// Those that are there, from left to right.
pub fn joined(parts: impl IntoIterator<Item = Option<impl AsRef<str>>>, between: &str) -> String {
    let fenced = |part: &str| {
        if part.is_ascii() { part.into() } else { [LEFT_TO_RIGHT, part, LEFT_TO_RIGHT].concat() }
    };
    let parts = parts.into_iter().flatten().filter(|part| !part.as_ref().is_empty());
    parts.map(|part| fenced(part.as_ref())).collect::<Vec<String>>().join(between)
}

pub fn percent(share: f64, decimals: usize) -> String {
    format!("{:.decimals$} %", 100.0 * share)
}

/// `2027-01-02T13:05:09Z` as `2027-01-02 13:05 UTC`.
pub fn moment(when: &str) -> String {
    match (when.get(..10), when.get(10..11), when.get(11..16)) {
        (Some(day), Some("T"), Some(time)) if when.ends_with('Z') => format!("{day} {time} UTC"),
        _ => when.into(),
    }
}

pub fn note_author(note: &Note) -> String {
    joined([Some(&note.who), Some(&moment(&note.when)), note.photo.as_ref()], ", ")
}

pub fn scale_source(source: ScaleSource) -> &'static str {
    match source {
        ScaleSource::Gsd => "given pixel size",
        ScaleSource::Distance => "given distance",
        ScaleSource::LaserRange => "laser range",
        ScaleSource::Tag => "printed tag",
        ScaleSource::ScaleBar => "scale bar",
        ScaleSource::Model => "model",
    }
}

/// The least and the greatest.
pub fn extent(values: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
    values.into_iter().map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

pub fn range(shown: Shown, [least, most]: [f64; 2]) -> String {
    if shown.number(least) == shown.number(most) {
        shown.text(most)
    } else {
        format!("{} to {}", shown.number(least), shown.text(most))
    }
}

/// For pixels and residuals, which need a digit more than widths.
pub fn fine(units: Units) -> Shown {
    Shown { decimals: units.width().decimals + 1, ..units.width() }
}

pub fn class_name(class: usize, units: Units) -> String {
    if units == Units::Millimetres {
        return hairline_report::class_label(class);
    }
    let shown = units.width();
    match (class.checked_sub(1).map(|before| WIDTH_BREAKS_MM[before]), WIDTH_BREAKS_MM.get(class)) {
        (Some(from), Some(&to)) => range(shown, [from, to]),
        (Some(from), None) => format!("{} or more", shown.text(from)),
        (None, _) => format!("under {}", shown.text(WIDTH_BREAKS_MM[0])),
    }
}

pub fn class_colour(class: usize) -> Colour {
    width_colour(Some(class.checked_sub(1).map_or(0.0, |before| WIDTH_BREAKS_MM[before])))
}

pub fn class_legend(units: Units) -> Vec<(Colour, String)> {
    (0..CLASSES).map(|class| (class_colour(class), class_name(class, units))).collect()
}

/// A crack's figures as the report shows them: in pixels of its best photo if it has no scale.
#[derive(Clone, Copy)]
pub struct Finding<'a> {
    pub crack: &'a Crack,
    pub units: Units,
}

impl Finding<'_> {
    pub fn has_scale(self) -> bool {
        self.crack.length_mm.is_some()
    }

    pub fn max_width(self) -> String {
        let (crack, seen) = (self.crack, self.crack.sightings.first().filter(|_| !self.has_scale()));
        let measured =
            crack.max_width_mm.map(|mm| self.units.width().with_interval(mm, crack.width_uncertainty_mm));
        let in_pixels = || Some(WIDTH_PX.with_interval(seen?.max_width_px?, seen?.width_uncertainty_px));
        let mark = if self.is_inferred() { "*" } else { "" };
        measured.or_else(in_pixels).map_or(NOT_MEASURED.into(), |width| width + mark)
    }

    pub fn is_inferred(self) -> bool {
        self.crack.width_inferred && !self.crack.review.width_overruled
    }

    pub fn mean_width(self) -> String {
        self.either(self.units.width(), self.crack.mean_width_mm, WIDTH_PX, |seen| seen.mean_width_px)
    }

    pub fn area(self) -> String {
        self.either(self.units.crack_area(), self.crack.area_mm2, AREA_PX, |seen| seen.area_px2)
    }

    pub fn length(self) -> String {
        match self.crack.length_mm {
            Some(mm) => self.units.length().with_interval(mm, self.crack.length_uncertainty_mm),
            None => self.either(LENGTH_PX, None, LENGTH_PX, |seen| Some(seen.length_px)),
        }
    }

    fn either(
        self,
        shown: Shown,
        value: Option<f64>,
        shown_px: Shown,
        value_px: fn(&hairline_survey::Sighting) -> Option<f64>,
    ) -> String {
        let in_pixels = self.crack.sightings.first().filter(|_| !self.has_scale()).and_then(value_px);
        let text = value.map(|value| shown.text(value)).or(in_pixels.map(|value| shown_px.text(value)));
        text.unwrap_or(NOT_MEASURED.into())
    }

    pub fn whereabouts(self) -> String {
        let (place, photo) = (&self.crack.place, self.crack.sightings.first().map(|seen| &seen.photo));
        whereabouts(place.element.as_ref(), place.face.as_ref().or(photo))
    }

    pub fn grade(self) -> String {
        match (&self.crack.grade, &self.crack.ungraded) {
            (Some(grade), _) if grade.doubtful => format!("{} (doubtful)", grade.label),
            (Some(grade), _) => grade.label.clone(),
            (None, Some(_)) => "not graded".into(),
            (None, None) => String::new(),
        }
    }

    /// Its grade, and whether it is urgent.
    pub fn standing(self) -> String {
        joined([self.crack.urgent.as_ref().map(|_| "urgent"), Some(&self.grade())], ", ")
    }

    pub fn is_watched(self) -> bool {
        self.crack.grade.as_ref().is_some_and(|grade| grade.tone == Tone::Watch)
    }

    pub fn tint(self) -> Option<Tint> {
        self.crack.is_serious().then_some(RED)
    }

    /// That of its maximum width's class. Pixels have no class, and one colour that shows on concrete.
    pub fn colour(self) -> Colour {
        if self.has_scale() { width_colour(self.crack.max_width_mm) } else { [255, 196, 64] }
    }

    pub fn id_cell(self) -> Cell {
        Cell::from(&self.crack.id).strong().linked(&self.crack.id)
    }

    pub fn width_cell(self) -> Cell {
        Cell::from(self.max_width()).with_swatch(self.has_scale().then(|| self.colour()))
    }
}
