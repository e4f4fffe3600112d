//! The valley that a crack makes in the grey levels across it.

use hairline_photo::Grey;

use crate::line::Point;
use crate::quantile;
use crate::strip::Strip;

/// Shallower valleys cannot be told from the surface's own texture.
const LEAST_DEPTH: f32 = 0.03;
const LEAST_LEVELS: f32 = 2.5;
/// The surface is read this far outside each half-depth edge.
const SURFACE_PX: [f32; 2] = [1.0, 4.0];
pub(crate) const FINE_STEP_PX: f32 = 0.5;

/// Brightness is in the photo's own values, as a share of the surface beside the crack.
#[derive(Clone, Copy, Debug)]
pub struct Valley {
    /// From the line to the middle of the half-depth edges.
    pub(crate) centre_px: f32,
    /// Between the half-depth edges.
    pub(crate) span_px: f32,
    /// Missing at the darkest point.
    pub(crate) depth: f32,
    /// Missing brightness, summed across.
    pub(crate) missing_px: f32,
    /// How far an edge would take to climb the whole depth.
    pub(crate) edge_px: f32,
    /// Out of 255.
    pub(crate) surface: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NoValley {
    Flat,
    /// An edge, or the surface beyond it, lies outside the profile.
    TooWide,
}

impl Valley {
    /// For a crack within 3 px of the middle of grey levels that are one pixel apart.
    pub fn of_levels(levels: &[u8]) -> Option<Valley> {
        let (grey, middle) = (Grey::new(levels.len(), 1, levels.to_vec()), levels.len() as f32 / 2.0);
        let strip = Strip::new(&grey, &[Point::new(middle, 0.5)], &[Point::x()], middle + 4.0, FINE_STEP_PX);
        let mut profile = Vec::new();
        strip.profile(0, 0, &mut profile);
        Valley::find(&profile, strip.step, 3.0).ok()
    }

    /// The valley whose darkest point lies within `search_px` of the middle sample.
    pub(crate) fn find(profile: &[f32], step: f32, search_px: f32) -> Result<Valley, NoValley> {
        let (last, middle) = (profile.len() - 1, profile.len() / 2);
        let search = ((search_px / step) as usize).min(middle);
        let darkest = (middle - search..=middle + search).min_by(|&a, &b| profile[a].total_cmp(&profile[b]));
        let darkest = darkest.unwrap_or(middle);
        let [near, far] = SURFACE_PX.map(|px| px / step.min(FINE_STEP_PX));

        let mut scratch = [0.0; 16];
        let mut level = |from: f32| {
            let samples = &profile[from.round() as usize..=(from + far - near).round() as usize];
            scratch[..samples.len()].copy_from_slice(samples);
            quantile(&mut scratch[..samples.len()], 0.5).unwrap_or(0.0)
        };
        // The surface is a straight line between two (sample, level) anchors.
        let first_guess = |side: &[f32]| side.iter().sum::<f32>() / side.len() as f32;
        let mut anchors = [
            (0.0, first_guess(&profile[..=middle / 3])),
            (last as f32, first_guess(&profile[last - middle / 3..])),
        ];
        anchors = anchors.map(|(at, _)| (at, anchors[0].1.min(anchors[1].1)));
        let surface = |[(a, left), (b, right)]: [(f32, f32); 2], at: f32| {
            (left + (right - left) * ((at - a) / (b - a)).clamp(0.0, 1.0)).max(1.0)
        };
        let mut edges = [0.0; 2];
        for _ in 0..3 {
            let missing = |i: usize| 1.0 - profile[i] / surface(anchors, i as f32);
            let half = 0.5 * missing(darkest).max(LEAST_DEPTH / 2.0);
            let crossing = |outside: usize, inside: usize| {
                let share = (half - missing(outside)) / (missing(inside) - missing(outside)).max(1e-6);
                outside as f32 + share.clamp(0.0, 1.0) * (inside as f32 - outside as f32)
            };
            let left = (0..darkest).rfind(|&i| missing(i) <= half).ok_or(NoValley::TooWide)?;
            let right = (darkest + 1..=last).find(|&i| missing(i) <= half).ok_or(NoValley::TooWide)?;
            edges = [crossing(left, left + 1), crossing(right, right - 1)];
            if edges[0] < far || edges[1] + far > last as f32 {
                return Err(NoValley::TooWide);
            }
            let between = (near + far) / 2.0;
            anchors =
                [(edges[0] - between, level(edges[0] - far)), (edges[1] + between, level(edges[1] + near))];
        }

        let missing = |i: usize| 1.0 - profile[i].max(0.0) / surface(anchors, i as f32);
        let (depth, surface) = (missing(darkest), surface(anchors, darkest as f32));
        if depth < LEAST_DEPTH || depth * surface < LEAST_LEVELS {
            return Err(NoValley::Flat);
        }
        // A faint valley's flanks are texture or stain, not crack.
        let reach = (2.0 + 16.0 * depth * depth) / step;
        let (from, to) =
            ((edges[0] - near).max(darkest as f32 - reach), (edges[1] + near).min(darkest as f32 + reach));
        let covered = |i: usize| ((i as f32 - from).min(to - i as f32) + 0.5).clamp(0.0, 1.0);
        let total: f32 = (from as usize..=(to as usize + 1).min(last)).map(|i| covered(i) * missing(i)).sum();
        let at = |x: f32| missing(x as usize) * (1.0 - x.fract()) + missing(x as usize + 1) * x.fract();
        let slope = (at(edges[0] + 1.0) - at(edges[0] - 1.0) + at(edges[1] - 1.0) - at(edges[1] + 1.0))
            / (4.0 * step);
        Ok(Valley {
            centre_px: ((edges[0] + edges[1]) / 2.0 - middle as f32) * step,
            span_px: (edges[1] - edges[0]) * step,
            depth,
            missing_px: total * step,
            edge_px: depth / slope.max(1e-3),
            surface,
        })
    }
}

/// The valley at every `every`th point of a line, from profiles averaged over `along` points either way.
pub(crate) fn valleys(
    grey: &Grey,
    (line, normals): (&[Point], &[Point]),
    half_width_px: f32,
    along: usize,
    points: impl Iterator<Item = usize>,
) -> Vec<Option<Valley>> {
    let (reach, search) = (1.6 * half_width_px + 7.0, 1.0 + 0.5 * half_width_px);
    let (strip, mut profile) = (Strip::new(grey, line, normals, reach, FINE_STEP_PX), Vec::new());
    let inside =
        |at: Point| at.x >= 0.0 && at.y >= 0.0 && at.x <= grey.width as f32 && at.y <= grey.height as f32;
    let read = |index: usize| {
        strip.profile(index, along, &mut profile);
        let mut found = Valley::find(&profile, strip.step, search);
        if found.err() == Some(NoValley::TooWide) {
            let near = index.saturating_sub(along)..(index + along + 1).min(line.len());
            let wider =
                Strip::new(grey, &line[near.clone()], &normals[near.clone()], 2.5 * reach, FINE_STEP_PX);
            wider.profile(index - near.start, along, &mut profile);
            found = Valley::find(&profile, wider.step, search);
        }
        let side = |valley: &Valley, sign: f32| {
            line[index] + normals[index] * (valley.centre_px + sign * (valley.span_px / 2.0 + 1.0))
        };
        found.ok().filter(|valley| inside(side(valley, -1.0)) && inside(side(valley, 1.0)))
    };
    points.map(read).collect()
}

/// Half the usual width of the valley along a line that runs within `slack_px` of it.
///
/// The mask does not decide this: a thin label may lie inside a wide crack, and a fat one on a hairline.
pub(crate) fn usual_half_width(grey: &Grey, line: &[Point], normals: &[Point], slack_px: f32) -> Option<f32> {
    let length = crate::line::length(line);
    let probes = (line.len() / 12).clamp(3, 15);
    let picked =
        |all: &[Point]| (0..probes).map(|i| all[(2 * i + 1) * all.len() / (2 * probes)]).collect::<Vec<_>>();
    let (line, normals) = (picked(line), picked(normals));
    let (mut best, mut profile) = (None::<(f32, f32)>, Vec::new());
    for reach in [12.0, 30.0, 75.0, 190.0] {
        let strip = Strip::new(grey, &line, &normals, reach + slack_px.min(reach), FINE_STEP_PX);
        let found: Vec<_> = (0..probes)
            .filter_map(|probe| {
                strip.profile(probe, 0, &mut profile);
                Valley::find(&profile, strip.step, slack_px.min(reach)).ok()
            })
            .collect();
        let usual = |of: fn(&Valley) -> f32| crate::median(found.iter().map(of)).unwrap_or(0.0);
        let (levels, depth) = (usual(|valley| valley.depth * valley.surface), usual(|valley| valley.depth));
        // A wider valley wins only if the narrower one is mere noise on its floor; else it is a damp band.
        let wins = best.is_none_or(|(best_levels, _)| levels > 3.0 * best_levels && depth > 0.5);
        // A valley as wide as the line is long is a hole.
        let wins = wins && (reach == 12.0 || 2.0 * usual(|valley| valley.span_px) < length);
        if 2 * found.len() > probes && wins {
            best = Some((levels, usual(|valley| valley.span_px) / 2.0));
        }
        if best.is_some_and(|(levels, _)| levels > 40.0) {
            break;
        }
    }
    best.map(|(_, half_width)| half_width)
}
