//! Where branches meet. There the skeleton bends aside, and a profile runs into the other branches.

use nalgebra::Matrix2;

use crate::centre::Centreline;
use crate::line::{Point, heading, resampled};

/// Clear surface that a profile needs between two branches.
const CLEARANCE_PX: f32 = 2.0;

/// Runs `work` with the line turned so that the given end is its last point.
fn at_end<R>(line: &mut Centreline, end: usize, work: impl FnOnce(&mut Centreline) -> R) -> R {
    let turn = |line: &mut Centreline| (end == 0).then(|| line.points.reverse());
    turn(line);
    let result = work(line);
    turn(line);
    result
}

/// For each of a junction's line ends, how many of its points are too near one of the others.
pub(crate) fn crowded(lines: &[Centreline], ends: &[(usize, usize)]) -> Vec<usize> {
    const MOST_POINTS: usize = 60;
    let stretch = |&(line, end): &(usize, usize)| {
        let points = &lines[line].points;
        let at = move |i: usize| points[if end == 0 { i } else { points.len() - 1 - i }];
        (0..points.len().div_ceil(2).min(MOST_POINTS)).map(at)
    };
    let count = |own: &(usize, usize)| {
        let near = |point: &Point| {
            ends.iter().filter(|other| *other != own).any(|other| {
                let clear = lines[own.0].half_width + lines[other.0].half_width + CLEARANCE_PX;
                stretch(other).any(|theirs| (theirs - point).norm_squared() < clear * clear)
            })
        };
        stretch(own).take_while(near).count()
    };
    ends.iter().map(count).collect()
}

/// Redraws the lines' ends straight to the one point that they all aim at.
pub(crate) fn join(lines: &mut [Centreline], ends: &[(usize, usize)]) {
    let tip = |&(line, end): &(usize, usize)| lines[line].points[end * (lines[line].points.len() - 1)];
    let middle = ends.iter().map(tip).sum::<Point>() / ends.len() as f32;
    let widest = ends.iter().map(|&(line, _)| lines[line].half_width).fold(0.0, f32::max);

    // A weak pull to the middle settles lines that are nearly parallel.
    let (mut normal, mut pull) = (Matrix2::identity() * 0.02, Point::zeros());
    for (&(line, end), crowded) in ends.iter().zip(crowded(lines, ends)) {
        at_end(&mut lines[line], end, |line| {
            line.points.truncate((line.points.len() - crowded).max(2));
            let way = heading(line.points.iter().rev(), 6.0 + 2.0 * line.half_width);
            let across = Matrix2::identity() - way * way.transpose();
            normal += across;
            pull += across * (line.points[line.points.len() - 1] - middle);
        });
    }
    let shift = normal.try_inverse().map_or(Point::zeros(), |inverse| inverse * pull);
    let meeting = middle + shift.cap_magnitude(4.0 + 4.0 * widest);
    for &(line, end) in ends {
        at_end(&mut lines[line], end, |line| {
            let way = heading(line.points.iter().rev(), 6.0 + 2.0 * line.half_width);
            let passed = |point: &&Point| (meeting - *point).dot(&way) < 0.5 * (meeting - *point).norm();
            let overshoot = line.points.iter().rev().take_while(passed).count().min(line.points.len() / 2);
            line.points.truncate(line.points.len() - overshoot);
            line.points.push(meeting);
            line.points = resampled(&line.points, line.spacing);
        });
    }
}
