//! The planes of one level, and what neighbouring cells can do for each other.

use glam::{Mat3A, Vec3A};
use hairline_photo::Raster;

use super::Plane;
use super::judge::Verdict;
use crate::pinhole::Pinhole;

/// Cells this close to each other's planes, in pixels of disparity, show one surface.
const ONE_SURFACE_PX: f32 = 0.8;
/// Smaller patches of matched cells are chance.
const MIN_PATCH_CELLS: usize = 12;
/// A blank area is filled from no further away than this share of the photo's width.
const MAX_REACH: f32 = 0.2;
/// A blank area this many grey levels unlike its rim may be an opening.
const MAX_CONTRAST: f32 = 35.0;
const AROUND: [(isize, isize); 8] = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum State {
    #[default]
    Unmatched,
    /// Unmatched, and too plain for that to say anything.
    Blank,
    Matched,
    /// Given the plane of what surrounds it.
    Filled,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cell {
    /// The best so far; zero if there is none.
    pub plane: Plane,
    pub verdict: Verdict,
    pub state: State,
    pub brightness: f32,
    /// The inverse depth of a tie point in the cell, or zero.
    pub hint: f32,
}

impl Cell {
    fn is_known(&self) -> bool {
        matches!(self.state, State::Matched | State::Filled)
    }
}

pub(super) struct Field {
    /// Has one pixel for each cell.
    pub grid: Pinhole,
    pub cells: Raster<Cell>,
    /// The disparity, in a typical source, of one unit of inverse depth.
    pub px_per_inverse_depth: f32,
}

/// A weighted fit of `value = a dx + b dy + c`.
struct PlaneFit {
    normal: Mat3A,
    right: Vec3A,
}

impl PlaneFit {
    /// `prior` holds the slopes to zero.
    fn new(prior: f32) -> PlaneFit {
        PlaneFit { normal: Mat3A::from_diagonal([prior, prior, 0.0].into()), right: Vec3A::ZERO }
    }

    #[inline(always)]
    fn add(&mut self, (dx, dy): (isize, isize), value: f32, weight: f32) {
        let at = Vec3A::new(dx as f32, dy as f32, 1.0);
        let weighted = at * weight;
        self.normal += Mat3A::from_cols(weighted * at.x, weighted * at.y, weighted);
        self.right += weighted * value;
    }

    fn solve(&self) -> Vec3A {
        self.normal.inverse() * self.right
    }
}

impl Field {
    pub fn new(grid: Pinhole, px_per_inverse_depth: f32) -> Field {
        Field { grid, cells: Raster::filled(grid.width, grid.height, Cell::default()), px_per_inverse_depth }
    }

    #[inline(always)]
    fn at(&self, x: isize, y: isize) -> Option<&Cell> {
        ((x as usize) < self.grid.width && (y as usize) < self.grid.height)
            .then(|| &self.cells[(x as usize, y as usize)])
    }

    /// Zero unless the cell is matched.
    #[inline(always)]
    pub fn matched_plane(&self, x: isize, y: isize) -> Plane {
        self.at(x, y).filter(|cell| cell.state == State::Matched).map_or(Plane::ZERO, |cell| cell.plane)
    }

    /// Whether a known cell's plane meets a ray where another plane does.
    #[inline(always)]
    pub fn expects(&self, x: usize, y: usize, ray: Vec3A, plane: Plane) -> bool {
        let cell = &self.cells[(x, y)];
        cell.is_known()
            && (cell.plane - plane).dot(ray).abs() * self.px_per_inverse_depth < ONE_SURFACE_PX / 2.0
    }

    /// How far, in pixels of disparity, a cell lies in front of a plane.
    #[inline(always)]
    fn offset_px(&self, x: isize, y: isize, cell: &Cell, plane: Plane) -> f32 {
        (cell.plane - plane).dot(self.grid.ray_of_pixel(x as usize, y as usize)) * self.px_per_inverse_depth
    }

    /// Adds a [`PlaneFit`] of disparities around a cell to its plane.
    fn corrected(&self, x: usize, y: usize, plane: Plane, fit: Vec3A) -> Plane {
        let slopes = fit.truncate() * self.grid.focal;
        let level = fit.z - slopes.dot(self.grid.ray_of_pixel(x, y).truncate());
        plane + Vec3A::new(slopes.x, slopes.y, level) / self.px_per_inverse_depth
    }

    /// Tilts each plane to fit its neighbours' depths, which tell a slope better than one window does.
    pub fn fit_slopes(&mut self) {
        let unit = self.px_per_inverse_depth.powi(2);
        let depths = Raster::from_fn(self.grid.width, self.grid.height, |x, y| {
            let cell = &self.cells[(x, y)];
            let weight = (unit / cell.verdict.information + 0.01).recip();
            let disparity = cell.plane.dot(self.grid.ray_of_pixel(x, y)) * self.px_per_inverse_depth;
            (disparity, if cell.state == State::Matched { weight } else { 0.0 })
        });
        for y in 0..self.grid.height {
            for x in 0..self.grid.width {
                let ((own, weight), plane) = (depths[(x, y)], self.cells[(x, y)].plane);
                if weight == 0.0 {
                    continue;
                }
                let slopes = plane.truncate() * (self.px_per_inverse_depth / self.grid.focal);
                let mut fit = PlaneFit::new(10.0);
                fit.add((0, 0), 0.0, weight);
                for (reach, share) in [(1, 1.0), (2, 0.3)] {
                    for (dx, dy) in AROUND.map(|(dx, dy)| (dx * reach, dy * reach)) {
                        let (disparity, weight) =
                            depths.get(x as isize + dx, y as isize + dy).unwrap_or_default();
                        let off = disparity - own - slopes.x * dx as f32 - slopes.y * dy as f32;
                        let near = (1.0 - off * off * (1.5 * ONE_SURFACE_PX).powi(-2)).max(0.0);
                        fit.add((dx, dy), off, weight * share * near * near);
                    }
                }
                // A cell keeps its depth as far as that is certain.
                let doubt = (1.0 - weight / 100.0).max(0.0);
                self.cells[(x, y)].plane =
                    self.corrected(x, y, plane, fit.solve() * Vec3A::new(1.0, 1.0, doubt));
            }
        }
    }

    /// Where two flat faces meet, a window over both finds a bevel. This carries the faces on to their edge.
    pub fn sharpen_creases(&mut self) {
        let width = self.grid.width;
        let sharpened = |index: usize| {
            let (x, y) = ((index % width) as isize, (index / width) as isize);
            Some((index, self.creased(x, y, (1, 0)).or_else(|| self.creased(x, y, (0, 1)))?))
        };
        for (index, cell) in (0..self.cells.pixels.len()).filter_map(sharpened).collect::<Vec<_>>() {
            self.cells.pixels[index] = cell;
        }
    }

    fn creased(&self, x: isize, y: isize, (dx, dy): (isize, isize)) -> Option<Cell> {
        let along = |steps: isize| {
            self.at(x + steps * dx, y + steps * dy).filter(|cell| cell.state == State::Matched)
        };
        let offset = |steps: isize, cell: &Cell, plane: Plane| {
            self.offset_px(x + steps * dx, y + steps * dy, cell, plane)
        };
        let cosine = |a: &Cell, b: &Cell| {
            a.plane.dot(b.plane) / (a.plane.length_squared() * b.plane.length_squared()).sqrt()
        };
        let (before, after) = (along(-3)?, along(3)?);
        let is_flat = |face: &Cell, steps: isize| {
            along(steps)
                .is_some_and(|next| cosine(face, next) > 0.98 && offset(steps, next, face.plane).abs() < 0.25)
        };
        if cosine(before, after) > 0.8 || !is_flat(before, -5) || !is_flat(after, 5) {
            return None;
        }
        let [first, here, last] = [-3, 0, 3].map(|steps| offset(steps, before, after.plane));
        let (cell, face) = (self.at(x, y)?, if here * first > 0.0 { before } else { after });
        let is_near = !cell.is_known() || offset(0, cell, face.plane).abs() < 2.0 * ONE_SURFACE_PX;
        (first * last < 0.0 && is_near).then_some(Cell { brightness: cell.brightness, ..*face })
    }

    /// Unmatches small patches that join no larger surface.
    pub fn drop_specks(&mut self) {
        let mut visited = self.cells.map(|cell| cell.state != State::Matched);
        let mut patch = Vec::new();
        for start in
            (0..self.grid.height).flat_map(|y| (0..visited.width).map(move |x| (x, y))).collect::<Vec<_>>()
        {
            if std::mem::replace(&mut visited[start], true) {
                continue;
            }
            patch.clear();
            patch.push(start);
            let mut next = 0;
            while let Some(&from) = patch.get(next) {
                next += 1;
                for (dx, dy) in [(1, 0), (0, 1), (-1, 0), (0, -1)] {
                    let (x, y) = (from.0 as isize + dx, from.1 as isize + dy);
                    let to = (x as usize, y as usize);
                    if visited.get(x, y) == Some(false)
                        && self.offset_px(x, y, &self.cells[to], self.cells[from].plane).abs()
                            < ONE_SURFACE_PX
                    {
                        visited[to] = true;
                        patch.push(to);
                    }
                }
            }
            if patch.len() < MIN_PATCH_CELLS {
                patch.iter().for_each(|&at| self.cells[at].state = State::Blank);
            }
        }
    }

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
            let is_alike = (cell.brightness - parent.brightness).abs() < MAX_CONTRAST;
            if !cell.is_known() && parent.is_known() && is_alike && AROUND.iter().all(joins) {
                *cell = Cell { state: State::Filled, brightness: cell.brightness, ..*parent };
            }
        }
    }

    /// Fills blank cells that have one plane of their own brightness on at least seven of eight sides.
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

    fn enclosed(&self, x: usize, y: usize, steps: [u16; 8]) -> Option<Cell> {
        let cell = &self.cells[(x, y)];
        let rim = AROUND.iter().zip(steps).filter_map(|(&(dx, dy), steps)| {
            // The first known cell straddles the rim, so the next one speaks for the surface.
            let reach = steps as isize + 1;
            let (dx, dy) = (dx * reach, dy * reach);
            let anchor = self.at(x as isize + dx, y as isize + dy)?;
            let is_alike = (anchor.brightness - cell.brightness).abs() < MAX_CONTRAST;
            let disparity = self.offset_px(x as isize + dx, y as isize + dy, anchor, Plane::ZERO);
            (anchor.is_known() && is_alike && (reach as f32) < MAX_REACH * self.grid.width as f32)
                .then_some(((dx, dy), disparity))
        });
        let rim: Vec<_> = rim.collect();
        let &(_, level) = rim.first().filter(|_| rim.len() >= 7)?;
        let mut fit = PlaneFit::new(0.0);
        rim.iter().for_each(|&(at, disparity)| fit.add(at, disparity - level, 1.0));
        let fit = fit.solve() + Vec3A::Z * level;
        let fits = |&((dx, dy), disparity): &((isize, isize), f32)| {
            (fit.dot(Vec3A::new(dx as f32, dy as f32, 1.0)) - disparity).abs() < ONE_SURFACE_PX
        };
        let information = (self.px_per_inverse_depth / (ONE_SURFACE_PX / 2.0)).powi(2);
        rim.iter().all(fits).then(|| Cell {
            plane: self.corrected(x, y, Plane::ZERO, fit),
            verdict: Verdict { information, ..cell.verdict },
            state: State::Filled,
            ..*cell
        })
    }
}
