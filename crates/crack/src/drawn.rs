//! A crack along lines that someone has drawn.

use hairline_photo::Grey;

use crate::line::{Point, pixels_under};
use crate::{Branch, Mask, Trace, WidthMethod, trace};

/// A drawn line is taken to lie this close to the crack's middle.
const AIM_PX: f32 = 4.0;
const STEP_PX: f32 = 2.0;

impl Trace {
    /// Settles on the dark line under polylines, and measures it.
    pub fn along(lines: &[Vec<[f32; 2]>], grey: &Grey) -> Trace {
        let empty = Mask { width: grey.width, height: grey.height, runs: Vec::new() };
        let inside = |[x, y]: [f32; 2]| {
            Point::new(x.clamp(0.0, grey.width as f32 - 0.5), y.clamp(0.0, grey.height as f32 - 0.5))
        };
        let pairs = lines.iter().flat_map(|line| line.windows(2));
        let mask = empty.with_pixels(pairs.flat_map(|pair| pixels_under(inside(pair[0]), inside(pair[1]))));
        let traces = trace(&mask.dilated(AIM_PX), grey, WidthMethod::Profile);
        Trace::of(traces.into_iter().flat_map(|trace| trace.branches).collect())
    }

    /// The polylines themselves, without widths.
    pub fn as_drawn(lines: &[Vec<[f32; 2]>]) -> Trace {
        let branch = |line: &Vec<[f32; 2]>| {
            let between = line.windows(2).flat_map(|pair| {
                let [from, to] = [pair[0], pair[1]].map(Point::from);
                let steps = ((to - from).norm() / STEP_PX).ceil();
                (0..steps as usize).map(move |step| from.lerp(&to, step as f32 / steps).into())
            });
            let points: Vec<_> = between.chain(line.last().copied()).collect();
            Branch { widths: vec![None; points.len()], points }
        };
        Trace::of(lines.iter().map(branch).filter(|branch| branch.points.len() > 1).collect())
    }
}
