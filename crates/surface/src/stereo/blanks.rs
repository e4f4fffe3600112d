//! Gives a depth to cells that could not be matched, where their neighbours support one.

use glam::Vec3A;
use hairline_photo::Raster;

use super::Plane;
use super::field::{AROUND, Cell, Field, ONE_SURFACE_PX, PlaneFit, State};
use super::judge::Verdict;

/// A blank area is filled from no further away than this share of the photo's width.
const MAX_REACH: f32 = 0.2;
/// A blank area this many grey levels unlike its rim may be an opening.
const MAX_CONTRAST: f32 = 35.0;

impl Field {
    /// Gives cells that are too plain or too rough to match the coarser level's plane, where that lies well inside one surface.
    pub fn inherit_blanks(&mut self, coarser: &Field) {
        for (index, cell) in self.cells.pixels.iter_mut().enumerate() {
            let (x, y) = (index % self.grid.width / 2, index / self.grid.width / 2);
            let parent = &coarser.cells[(x, y)];
            let joins = |&(dx, dy): &(isize, isize)| {
                let (x, y) = (x as isize + dx, y as isize + dy);
                coarser.at(x, y).is_some_and(|other| {
                    other.is_known() && coarser.offset_px(x, y, other, parent.plane).abs() < ONE_SURFACE_PX
                })
            };
            // Single neighbours of a plain surface fail by chance, but an edge takes three.
            let is_inside = || AROUND.iter().filter(|step| joins(step)).count() >= 6;
            let is_alike = (cell.brightness - parent.brightness).abs() < MAX_CONTRAST;
            if !cell.is_known() && parent.is_known() && is_alike && is_inside() {
                *cell = Cell { state: State::Filled, brightness: cell.brightness, ..*parent };
            }
        }
    }

    /// Fills blank cells that lie between known cells of one plane and of their own brightness.
    pub fn fill_enclosed_blanks(&mut self) {
        let (width, height) = (self.grid.width, self.grid.height);
        // For each direction, the steps through blank cells to a known one.
        let steps = AROUND.map(|(dx, dy)| {
            let mut steps = Raster::filled(width, height, u16::MAX);
            for count in 0..width * height {
                let index = if (dy, dx) < (0, 0) { count } else { width * height - 1 - count };
                let (x, y) = ((index % width) as isize + dx, (index / width) as isize + dy);
                steps.pixels[index] = match self.at(x, y) {
                    Some(next) if next.is_known() => 1,
                    Some(next) if next.state == State::Blank => {
                        steps[(x as usize, y as usize)].saturating_add(1)
                    }
                    _ => u16::MAX,
                };
            }
            steps
        });
        let blanks = (0..width * height).filter(|&index| self.cells.pixels[index].state == State::Blank);
        let fill = |index: usize| {
            let reaches = steps.each_ref().map(|steps| steps.pixels[index]);
            Some((index, self.enclosed(index % width, index / width, reaches)?))
        };
        for (index, cell) in blanks.filter_map(fill).collect::<Vec<_>>() {
            self.cells.pixels[index] = cell;
        }
    }

    /// `steps` lead to the first known cell in each direction.
    fn enclosed(&self, x: usize, y: usize, steps: [u16; 8]) -> Option<Cell> {
        let cell = &self.cells[(x, y)];
        let anchor =
            |direction: usize| {
                let ((dx, dy), steps) = (AROUND[direction], steps[direction] as isize);
                // The first known cell straddles the rim, so one beyond it speaks for the surface.
                (steps + 1..steps + 4)
                    .filter(|&reach| (reach as f32) < MAX_REACH * self.grid.width as f32)
                    .find_map(|reach| {
                        let (at_x, at_y) = (x as isize + dx * reach, y as isize + dy * reach);
                        let anchor = self.at(at_x, at_y).filter(|anchor| anchor.is_known())?;
                        let is_alike = (anchor.brightness - cell.brightness).abs() < MAX_CONTRAST;
                        Some(is_alike.then(|| {
                            ((dx * reach, dy * reach), self.offset_px(at_x, at_y, anchor, Plane::ZERO))
                        }))
                    })?
            };
        let mut rim: [Option<((isize, isize), f32)>; 8] = std::array::from_fn(anchor);
        // Up to two sides may show something else, such as a pier in front.
        for _ in 0..3 {
            let spans = (0..4).filter(|&side| rim[side].is_some() && rim[side + 4].is_some()).count();
            let &(_, level) =
                rim.iter().flatten().next().filter(|_| spans >= 2 && rim.iter().flatten().count() >= 6)?;
            let mut fit = PlaneFit::new(0.0);
            rim.iter().flatten().for_each(|&(at, disparity)| fit.add(at, disparity - level, 1.0));
            let fit = fit.solve() + Vec3A::Z * level;
            let misfit = |side: usize| {
                rim[side].map_or(0.0, |((dx, dy), disparity)| {
                    (fit.dot(Vec3A::new(dx as f32, dy as f32, 1.0)) - disparity).abs()
                })
            };
            let worst = (0..8).max_by(|&a, &b| misfit(a).total_cmp(&misfit(b)))?;
            if misfit(worst) < ONE_SURFACE_PX {
                let information = (self.px_per_inverse_depth / (ONE_SURFACE_PX / 2.0)).powi(2);
                let (plane, verdict) =
                    (self.corrected(x, y, Plane::ZERO, fit), Verdict { information, ..cell.verdict });
                return Some(Cell { plane, verdict, state: State::Filled, ..*cell });
            }
            rim[worst] = None;
        }
        None
    }
}
