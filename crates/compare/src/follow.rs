//! Follows the later cracks on past their traced tips, since a detector often stops short of a fine new one.
//!
//! What is found here counts only as growth, and only where the earlier pictures lack it.

use hairline_geometry::median;
use nalgebra::{Rotation2, Vector2};

use crate::by_photo::map_by_photo;
use crate::dots::Dot;
use crate::link::Link;
use crate::nearby::Nearby;
use crate::window::{Spot, Window};

const STEP_PX: f64 = 2.0;
const MOST_STEPS: usize = 40;
/// In radians, from the heading so far.
const TURNS: [f64; 7] = [0.0, -0.25, 0.25, -0.5, 0.5, -0.8, 0.8];
/// The crack's own depth and width are read on this many dots before its tip.
const LAST_DOTS: usize = 12;
/// The line ends where it is less deep than this share of the surface's brightness, or of the traced crack's depth.
const LEAST_DEPTH: [f64; 2] = [0.08, 0.3];

/// The dots, with those beyond each tip in their places.
pub(crate) fn followed(link: &Link, dots: &[Dot]) -> Vec<Dot> {
    let nearby = Nearby::new(dots.iter().map(|dot| dot.at));
    let extended = |branch: &&[Dot]| {
        let is_on_other = |dot: &Dot| {
            let mut near = nearby.around(&dot.at).take_while(|&(distance, _)| distance < 3.0 * dot.pixel);
            near.any(|(_, index)| !dots[index].continues(dot))
        };
        let beyond = |from_tip: Vec<&Dot>| {
            let is_tip = branch[0].crack < link.sides[1].visit.confirmed && !is_on_other(from_tip[0]);
            let found = is_tip.then(|| beyond_tip(link, &from_tip)).flatten().unwrap_or_default();
            Vec::from_iter(found.into_iter().take_while(|dot| !is_on_other(dot)))
        };
        let before = beyond(branch.iter().take(LAST_DOTS).collect());
        let after = beyond(branch.iter().rev().take(LAST_DOTS).collect());
        Vec::from_iter(before.into_iter().rev().chain(branch.iter().copied()).chain(after))
    };
    let photo = |branch: &&[Dot]| link.best_photo(1, &branch[0].at, &branch[0].normal);
    map_by_photo(&Vec::from_iter(dots.chunk_by(Dot::continues)), photo, extended).concat()
}

fn beyond_tip(link: &Link, from_tip: &[&Dot]) -> Option<Vec<Dot>> {
    let (tip, spot) = (from_tip[0], Spot::at(from_tip[0]));
    let window = Window::new(link, 1, &spot, 50.0 * spot.pixel)?;
    let (step, width) = (STEP_PX * window.pixel, median(from_tip.iter().filter_map(|dot| dot.width))?);
    let reach = width / 2.0 + 2.5 * window.pixel * window.blur_px;
    // Against the darker side, so that the edge of a shadow has none.
    let depth = |at: Vector2<f64>, across: Vector2<f64>| {
        let [left, middle, right] = [-reach, 0.0, reach].map(|offset| window.level(&(at + across * offset)));
        Some(f64::from(1.0 - middle? / left?.min(right?).max(1.0)))
    };
    let traced = median(
        from_tip.iter().filter_map(|dot| depth(spot.flat(&(dot.at - tip.at)), spot.flat(&dot.across()))),
    )?;
    let least = LEAST_DEPTH[0].max(LEAST_DEPTH[1] * traced);

    let mut heading = spot.flat(&(tip.at - from_tip[from_tip.len() / 2].at)).try_normalize(0.0)?;
    let (mut at, mut dots) = (Vector2::zeros(), Vec::new());
    while dots.len() < MOST_STEPS {
        let ahead = |turn: f64| {
            let way = Rotation2::new(turn) * heading;
            let depths =
                [1.0, 1.5, 2.0].map(|steps| depth(at + way * step * steps, Vector2::new(-way.y, way.x)));
            Some((depths.into_iter().sum::<Option<f64>>()? / 3.0, way))
        };
        let best = TURNS.into_iter().filter_map(ahead).max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((found, way)) = best.filter(|&(found, _)| found >= least) else { break };
        (at, heading) = (at + way * step, (heading + 0.5 * way).normalize());
        dots.push(Dot {
            at: tip.at + spot.solid(&at),
            along: spot.solid(&heading),
            length: step,
            width: Some(width * (found / traced.max(found))),
            is_traced: false,
            ..*tip
        });
    }
    Some(dots)
}
