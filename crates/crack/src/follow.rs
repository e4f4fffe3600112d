//! Follows a crack on from its tips for as long as a clear valley continues it.

use hairline_photo::Grey;
use rayon::prelude::*;

use crate::canvas::Canvas;
use crate::graph::skeleton_graph;
use crate::line::{Point, direction, heading, pixels_under};
use crate::mask::Mask;
use crate::median;
use crate::profile::{Valley, valleys};

/// A valley that runs on for longer, or out of the photo, is a joint that the crack has run into.
const REACH_PX: f32 = 250.0;
/// Steps without a valley that may be skipped, as across a pore or a form line.
const MOST_MISSES: usize = 4;
/// Most form lines are shallower.
const LEAST_DEPTH: f32 = 0.14;
/// A valley must be this much deeper than the surface's usual steps in brightness.
const OVER_TEXTURE: f32 = 6.0;

/// Joins up the parts of `mask` that touch `likely`, and also lengthens those that touch `certain`.
pub(crate) fn followed(mask: &Mask, likely: &Mask, certain: &Mask, grey: &Grey) -> Mask {
    let (graph, _) = skeleton_graph(&mut Canvas::new(&mask.touching(likely).without_holes(grey)));
    let certain = mask.touching(certain);
    let on = |mask: &Mask, at: &Point| mask.contains((at.x as usize, at.y as usize));
    let tips: Vec<_> =
        graph.incident().into_iter().filter(|ends| ends.len() == 1).map(|ends| ends[0]).collect();
    let paths = tips.into_par_iter().filter_map(|(edge, end)| {
        let edge = &graph.edges[edge];
        let radius = median(edge.radii.iter().copied())?;
        // A fading mask's last pixels bend aside, so start a little before them.
        let mut line = edge.inwards(end).skip((edge.points.len() / 4).min(4 + radius as usize)).peekable();
        let start = **line.peek()?;
        follow(grey, mask, start, heading(line, 12.0 + 3.0 * radius), radius)
            .filter(|path| on(&certain, &start) || on(mask, &path[path.len() - 1]))
    });
    let paths: Vec<_> = paths.collect();
    let pixels =
        paths.iter().flat_map(|path| path.windows(2).flat_map(|pair| pixels_under(pair[0], pair[1])));
    mask.union(&mask.with_pixels(pixels))
}

fn follow(grey: &Grey, mask: &Mask, start: Point, mut way: Point, radius: f32) -> Option<Vec<Point>> {
    let look = |at: Point, way: Point, half_width: f32| -> Option<Valley> {
        let (line, normals) = ([at - way, at, at + way], [Point::new(-way.y, way.x); 3]);
        valleys(grey, (&line, &normals), half_width.max(1.5), 1, 1..2)[0]
    };
    let mut last = look(start, way, radius + 1.0)?;
    let least_depth = LEAST_DEPTH.max(OVER_TEXTURE * texture(grey, start) / last.surface);
    let (mut path, mut at, mut misses, mut outside) = (vec![start], start, 0, 0);
    while misses <= MOST_MISSES {
        at += way * (0.5 * last.span_px).max(3.0);
        grey.get(at.x.floor() as isize, at.y.floor() as isize)?;
        if (at - start).norm() > REACH_PX {
            return None;
        }
        let alike = |valley: &Valley| {
            valley.depth >= least_depth.max(0.6 * last.depth)
                && has_level_sides(grey, at, way, valley)
                && (0.6..1.6).contains(&(valley.span_px / last.span_px))
        };
        let Some(valley) = look(at, way, 0.5 * last.span_px).filter(alike) else {
            misses += 1;
            continue;
        };
        at += Point::new(-way.y, way.x) * valley.centre_px;
        way = way.lerp(&direction(path[path.len() - 1], at), 0.4).normalize();
        path.push(at);
        (last, misses) = (valley, 0);
        if !mask.contains((at.x as usize, at.y as usize)) {
            outside += 1;
        } else if outside > 2 {
            break;
        }
    }
    (outside > 2).then_some(path)
}

/// Sharpening also leaves a valley, on the dark side of a joint's or a hole's edge.
fn has_level_sides(grey: &Grey, at: Point, way: Point, valley: &Valley) -> bool {
    let [one, other] = [-1.0, 1.0].map(|side| {
        let at = at + Point::new(-way.y, way.x) * (valley.centre_px + side * (0.5 * valley.span_px + 3.0));
        f32::from(grey.clamped(at.x as isize, at.y as isize))
    });
    one.min(other) > 0.6 * one.max(other)
}

/// The usual difference between pixels three apart around a place.
fn texture(grey: &Grey, at: Point) -> f32 {
    let step = |i: isize| {
        let (x, y) = (at.x as isize + 4 * (i % 11) - 20, at.y as isize + 4 * (i / 11) - 20);
        f32::from(grey.clamped(x, y).abs_diff(grey.clamped(x + 3 * (i % 2), y + 3 * (1 - i % 2))))
    };
    median((0..121).map(step)).unwrap_or(0.0)
}
