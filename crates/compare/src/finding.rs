//! One crack's change, before the report orders and pictures it.

use hairline_report::element_beside;
use hairline_survey::{Crack, rounded};

use crate::dots::Dot;
use crate::widths::Widening;
use crate::{Change, Figures};

/// A change, and where to picture it.
pub(crate) struct Finding {
    pub change: Change,
    pub overlap: Option<usize>,
    /// In that overlap's common frame.
    pub changed: Vec<Dot>,
    pub widening: Option<Widening>,
}

/// Of one crack, or of the pieces that it is in.
pub(crate) fn figures(pieces: &[&Crack]) -> Figures {
    let place = &pieces[0].place;
    let element = element_beside(place.element.as_ref(), place.face.as_ref());
    let names: Vec<_> = [place.span.as_ref(), element, place.face.as_ref()]
        .into_iter()
        .flatten()
        .map(String::as_str)
        .collect();
    Figures {
        length_mm: pieces.iter().map(|crack| crack.length_mm).sum::<Option<f64>>().map(|mm| rounded(mm, 2)),
        max_width_mm: pieces.iter().filter_map(|crack| crack.max_width_mm).reduce(f64::max),
        max_width_px: pieces
            .iter()
            .filter_map(|crack| crack.sightings.first()?.max_width_px)
            .reduce(f64::max),
        photo: pieces[0].sightings.first().map(|sighting| sighting.photo.clone()),
        place: (!names.is_empty()).then(|| names.join(", ")),
    }
}
