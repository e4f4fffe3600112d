//! The planes of one level, and what neighbouring cells can do for each other.

use glam::{Mat3A, Vec3A};
use hairline_photo::Raster;

use super::Plane;
use super::judge::Verdict;
use crate::pinhole::Pinhole;

/// Cells this close to each other's planes, in pixels of disparity, show one surface.
pub(super) const ONE_SURFACE_PX: f32 = 0.8;
/// Smaller patches of matched cells are chance.
const MIN_PATCH_CELLS: usize = 12;
pub(super) const AROUND: [(isize, isize); 8] =
    [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)];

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
    pub fn is_known(&self) -> bool {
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
pub(super) struct PlaneFit {
    normal: Mat3A,
    right: Vec3A,
}

impl PlaneFit {
    /// `prior` holds the slopes to zero.
    pub fn new(prior: f32) -> PlaneFit {
        PlaneFit { normal: Mat3A::from_diagonal([prior, prior, 0.0].into()), right: Vec3A::ZERO }
    }

    #[inline(always)]
    pub fn add(&mut self, (dx, dy): (isize, isize), value: f32, weight: f32) {
        let at = Vec3A::new(dx as f32, dy as f32, 1.0);
        let weighted = at * weight;
        self.normal += Mat3A::from_cols(weighted * at.x, weighted * at.y, weighted);
        self.right += weighted * value;
    }

    pub fn solve(&self) -> Vec3A {
        self.normal.inverse() * self.right
    }
}

impl Field {
    pub fn new(grid: Pinhole, px_per_inverse_depth: f32) -> Field {
        Field { grid, cells: Raster::filled(grid.width, grid.height, Cell::default()), px_per_inverse_depth }
    }

    #[inline(always)]
    pub fn at(&self, x: isize, y: isize) -> Option<&Cell> {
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
    pub fn offset_px(&self, x: isize, y: isize, cell: &Cell, plane: Plane) -> f32 {
        (cell.plane - plane).dot(self.grid.ray_of_pixel(x as usize, y as usize)) * self.px_per_inverse_depth
    }

    /// Adds a [`PlaneFit`] of disparities around a cell to its plane.
    pub fn corrected(&self, x: usize, y: usize, plane: Plane, fit: Vec3A) -> Plane {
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
}
