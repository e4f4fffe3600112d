//! Cracks, their ids and a scale bar over a picture.

use std::collections::HashSet;

use hairline_report::round_below;
use hairline_survey::Units;
use hairline_survey::units::{MM_PER_FOOT, MM_PER_INCH};

use crate::paper::{Area, CAPTION, Colour, INK, Mark, Page, Pen, Point, RED, WHITE};
use crate::wording::Finding;

/// Points closer than this add nothing on paper.
const LEAST_STEP: f32 = 0.7;
const CELL: f32 = 3.0;
/// Above a picture's lower edge.
pub const SCALE_BAR_ROOM: f32 = 14.0;

/// A crack on a page.
pub struct Traced<'a> {
    pub finding: Finding<'a>,
    pub lines: Vec<Vec<Point>>,
}

/// The parts of a line that lie in an area, thinned out.
pub fn clipped(points: impl IntoIterator<Item = Point>, area: Area) -> Vec<Vec<Point>> {
    let mut points = points.into_iter().peekable();
    let mut pieces: Vec<Vec<Point>> = Vec::new();
    let Some(mut from) = points.next() else { return pieces };
    while let Some(to) = points.next() {
        if points.peek().is_some() && (to[0] - from[0]).hypot(to[1] - from[1]) < LEAST_STEP {
            continue;
        }
        if let Some([start, end]) = inside(from, to, area) {
            match pieces.last_mut().filter(|piece| piece.last() == Some(&start)) {
                Some(piece) => piece.push(end),
                None => pieces.push(vec![start, end]),
            }
        }
        from = to;
    }
    pieces
}

/// After Liang and Barsky.
fn inside(from: Point, to: Point, area: Area) -> Option<[Point; 2]> {
    let (mut enter, mut leave) = (0f32, 1f32);
    for (axis, limits) in [[area.left, area.right()], [area.top, area.bottom()]].into_iter().enumerate() {
        let step = to[axis] - from[axis];
        if step != 0.0 {
            let [a, b] = limits.map(|limit| (limit - from[axis]) / step);
            (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
        } else if !(limits[0]..=limits[1]).contains(&from[axis]) {
            return None;
        }
    }
    let at = |share: f32| [0, 1].map(|axis| from[axis] * (1.0 - share) + to[axis] * share);
    (enter <= leave).then(|| [at(enter), at(leave)])
}

/// With a dark edge, so that any colour shows on any ground.
pub fn edged(page: &mut Page, lines: Vec<Vec<Point>>, colour: Colour, width: f32) {
    page.stroke(lines.clone(), INK, width + 0.6);
    page.stroke(lines, colour, width);
}

pub fn ring(page: &mut Page, [x, y]: Point, radius: f32, colour: Colour) {
    let point = |step: u8| {
        let (sin, cos) = (f32::from(step) * std::f32::consts::TAU / 24.0).sin_cos();
        [x + radius * cos, y + radius * sin]
    };
    edged(page, vec![(0..=24).map(point).collect()], colour, 0.9);
}

/// Draws cracks that come the worst first, with their ids. Gives the number of ids that found no room.
pub fn draw_cracks(pen: &mut Pen, cracks: &[Traced], area: Area) -> usize {
    let cell = |point: Point| point.map(|length| (length / CELL) as i32);
    let mut covered = HashSet::new();
    for crack in cracks.iter().rev() {
        let width = if crack.finding.crack.is_serious() { 1.4 } else { 0.9 };
        edged(pen.page, crack.lines.clone(), crack.finding.colour(), width);
        covered.extend(crack.lines.iter().flatten().copied().map(cell));
    }
    let hides_a_crack = |label: Area| {
        let ([left, top], [right, bottom]) =
            (cell([label.left, label.top]), cell([label.right(), label.bottom()]));
        (left..=right).any(|x| (top..=bottom).any(|y| covered.contains(&[x, y])))
    };
    let (mut labels, mut left_out) = (Vec::<(Area, _, _)>::new(), 0);
    for Traced { finding, lines } in cracks {
        let Some(line) = lines.iter().max_by_key(|line| line.len()) else { continue };
        let text = pen.typesetter.line(&finding.crack.id, CAPTION.sized(6.5).strong(), 80.0);
        let size = [text.width + 4.0, 9.0];
        let beside = |at: Point| {
            [[1.0, -1.0], [-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0f32]].map(|side| {
                let corner = [0, 1].map(|axis| at[axis] + 5.0 * side[axis]);
                let [left, top] = [0, 1].map(|axis| corner[axis] + side[axis].min(0.0) * size[axis]);
                (Area::new(left, top, size[0], size[1]), vec![at, corner])
            })
        };
        let is_free = |(label, _): &(Area, _)| {
            area.contains([label.left, label.top])
                && area.contains([label.right(), label.bottom()])
                && !labels.iter().any(|(other, ..)| other.grown(1.0).overlaps(*label))
        };
        let places =
            [2, 1, 3, 0, 4].into_iter().flat_map(|quarter| beside(line[(line.len() - 1) * quarter / 4]));
        let mut free = places.filter(is_free);
        match free.clone().find(|(label, _)| !hides_a_crack(*label)).or_else(|| free.next()) {
            Some((label, leader)) => {
                pen.page.stroke(vec![leader], INK, 0.5);
                labels.push((label, text, finding));
            }
            None => left_out += 1,
        }
    }
    for (label, text, finding) in labels {
        let (ground, ink) = if finding.crack.is_serious() { (RED.ink, WHITE) } else { (WHITE, INK) };
        pen.page.fill(label, ground);
        pen.page.text([label.left + 2.0, label.top + 6.9], 0.0, text, ink);
        pen.page.marks.push(Mark::Link(label, finding.crack.id.clone()));
    }
    left_out
}

/// A round length and its name, in millimetres or, with no units, in pixels.
pub fn bar_length(most: f64, units: Option<Units>) -> (f64, String) {
    let (unit, size) = match units {
        None => ("px", 1.0),
        Some(Units::Millimetres) if most >= 1e3 => ("m", 1e3),
        Some(Units::Millimetres) => ("mm", 1.0),
        Some(Units::Inches) if most >= MM_PER_FOOT => ("ft", MM_PER_FOOT),
        Some(Units::Inches) => ("in", MM_PER_INCH),
    };
    let count = round_below(most / size);
    (count * size, format!("{} {unit}", hairline_survey::rounded(count, 6)))
}

/// In the lower left corner of a picture. `per_point` is in millimetres or, with no units, in pixels.
pub fn scale_bar(pen: &mut Pen, picture: Area, per_point: f64, units: Option<Units>) {
    let (length, name) = bar_length(per_point * f64::from(picture.width).min(200.0) * 0.36, units);
    let (width, text) = ((length / per_point) as f32, pen.typesetter.line(&name, CAPTION.sized(6.5), 80.0));
    let plate =
        Area::new(picture.left + 3.0, picture.bottom() - SCALE_BAR_ROOM, width + text.width + 10.0, 11.0);
    pen.page.fill(plate, WHITE);
    pen.page.fill(Area::new(plate.left + 3.0, plate.top + 4.25, width, 2.5), INK);
    pen.page.text([plate.left + width + 7.0, plate.top + 7.9], 0.0, text, INK);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_cut_where_it_leaves_the_area() {
        let points = [[-8.0, 4.0], [8.0, 4.0], [8.0, 36.0], [2.0, 36.0], [2.0, 4.0]];
        let pieces = clipped(points, Area::new(0.0, 0.0, 10.0, 12.0));
        assert_eq!(pieces, [vec![[0.0, 4.0], [8.0, 4.0], [8.0, 12.0]], vec![[2.0, 12.0], [2.0, 4.0]]]);
    }

    #[test]
    fn bars_have_round_lengths() {
        assert_eq!(bar_length(73.0, Some(Units::Millimetres)), (50.0, "50 mm".into()));
        assert_eq!(bar_length(2400.0, Some(Units::Millimetres)), (2000.0, "2 m".into()));
        assert_eq!(bar_length(73.0, Some(Units::Inches)), (50.8, "2 in".into()));
        assert_eq!(bar_length(199.0, None), (100.0, "100 px".into()));
    }
}
