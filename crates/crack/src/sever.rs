//! Takes the joints and form lines out of a trace.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use hairline_geometry::Groups;

use crate::line::{Point, length};
use crate::{Branch, Joint, Trace};

/// A shorter stretch off a line, between stretches on it or at an end, is on it too.
const SHORTEST_GAP_POINTS: usize = 6;

/// A run of a branch's points that is all on a line, or all off it. Neighbours share an end.
struct Stretch {
    branch: usize,
    points: Range<usize>,
    span_px: Option<f32>,
    is_severed: bool,
}

/// A branch, with the span of the line under each point.
pub(crate) type Probed = (Branch, Vec<Option<f32>>);

/// Marks the widths where a crack crosses a line. What follows one is set apart if `sever`, and else taken for a
/// straight crack.
pub(crate) fn severed(mut probed: Vec<Probed>, sever: bool) -> Vec<Trace> {
    let mut stretches: Vec<_> =
        probed.iter().enumerate().flat_map(|(branch, (_, spans))| stretches(branch, spans)).collect();
    while let Some(following) = following(&stretches, &probed) {
        following.into_iter().for_each(|index| stretches[index].is_severed = true);
    }
    let ends_of = |stretch: &Stretch| ends(&probed[stretch.branch].0.points[stretch.points.clone()]);
    let on_lines: HashSet<_> =
        stretches.iter().filter(|stretch| stretch.is_severed).flat_map(ends_of).collect();
    let is_a_crossing = |stretch: &&Stretch| {
        let is_vouched_for = !sever && ends_of(stretch).iter().any(|end| on_lines.contains(end));
        stretch.span_px.is_some() && !stretch.is_severed && !is_vouched_for
    };
    for stretch in Vec::from_iter(stretches.iter().filter(is_a_crossing)) {
        let widths = &mut probed[stretch.branch].0.widths[stretch.points.clone()];
        widths.iter_mut().flatten().for_each(|width| width.is_on_a_joint = true);
    }
    if sever && !on_lines.is_empty() {
        parted(&stretches, &probed)
    } else {
        vec![Trace::of(probed.into_iter().map(|(branch, _)| branch).collect())]
    }
}

/// A trace for each connected set of stretches that are all severed, or none.
fn parted(stretches: &[Stretch], probed: &[Probed]) -> Vec<Trace> {
    let part = |run: &[Stretch]| {
        let (branch, points) = (&probed[run[0].branch].0, run[0].points.start..run[run.len() - 1].points.end);
        let part =
            Branch { points: branch.points[points.clone()].into(), widths: branch.widths[points].into() };
        (run[0].is_severed, part)
    };
    let parts: Vec<_> =
        stretches.chunk_by(|a, b| (a.branch, a.is_severed) == (b.branch, b.is_severed)).map(part).collect();
    let (mut groups, mut meeting) = (Groups::new(parts.len()), HashMap::<_, Vec<usize>>::new());
    for (index, (is_severed, part)) in parts.iter().enumerate() {
        for end in ends(&part.points) {
            let here = meeting.entry((*is_severed, end)).or_default();
            here.push(index);
            groups.join(here[0], index);
        }
    }
    let ends_at_a_line = |end| meeting[&(false, end)].len() == 1 && meeting.contains_key(&(true, end));
    let trace = |parts: Vec<(bool, Branch)>| {
        let joint = if parts[0].0 {
            Joint::Follows
        } else if parts.iter().flat_map(|(_, part)| ends(&part.points)).any(ends_at_a_line) {
            Joint::Meets
        } else {
            Joint::Apart
        };
        Trace { branches: parts.into_iter().map(|(_, part)| part).collect(), joint }
    };
    groups.gather(parts.into_iter().enumerate()).into_iter().map(trace).collect()
}

fn stretches(branch: usize, spans: &[Option<f32>]) -> Vec<Stretch> {
    let (mut stretches, mut start) = (Vec::<Stretch>::new(), 0);
    let widest = spans.iter().flatten().copied().reduce(f32::max);
    for run in spans.chunk_by(|a, b| a.is_some() == b.is_some()) {
        let span_px = run[0].or(widest.filter(|_| run.len() < SHORTEST_GAP_POINTS));
        let points = start..(start + run.len() + 1).min(spans.len());
        match stretches.last_mut() {
            Some(last) if last.span_px.is_some() == span_px.is_some() || points.len() < 2 => {
                last.points.end = points.end;
            }
            _ => stretches.push(Stretch { branch, points, span_px, is_severed: false }),
        }
        start += run.len();
    }
    stretches
}

/// The stretches that stay on their line for longer than it takes to cross it, or to end in it.
fn following(stretches: &[Stretch], probed: &[Probed]) -> Option<Vec<usize>> {
    let points = |stretch: &Stretch| &probed[stretch.branch].0.points[stretch.points.clone()];
    let standing = || stretches.iter().enumerate().filter(|(_, stretch)| !stretch.is_severed);
    let mut degrees = HashMap::<_, usize>::new();
    standing()
        .flat_map(|(_, stretch)| ends(points(stretch)))
        .for_each(|end| *degrees.entry(end).or_default() += 1);
    let is_all_line = standing().all(|(_, stretch)| stretch.span_px.is_some());
    let follows = |stretch: &Stretch| {
        let is_tip = ends(points(stretch)).iter().any(|end| degrees[end] == 1);
        let length_px = length(&Vec::from_iter(points(stretch).iter().map(|&point| Point::from(point))));
        is_all_line
            || stretch.span_px.is_some_and(|span| length_px > if is_tip { 2.0 } else { 10.0 } * span + 20.0)
    };
    let found: Vec<_> = standing().filter(|(_, stretch)| follows(stretch)).map(|(index, _)| index).collect();
    (!found.is_empty()).then_some(found)
}

fn ends(points: &[[f32; 2]]) -> [[u32; 2]; 2] {
    [points[0], points[points.len() - 1]].map(|end| end.map(f32::to_bits))
}
