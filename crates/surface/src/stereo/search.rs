//! Finds each cell's plane at one level of the pyramid.

use std::ops::RangeInclusive;

use glam::Vec3A;
use hairline_kernels::Isa;
use hairline_photo::Grey;
use rand::Rng;
use rand_pcg::Pcg32;

use super::field::{Cell, Field, State};
use super::judge::{Source, Verdict, judge};
use super::window::Window;
use super::{CELL, Plane};

/// A window with less variance than this, in grey levels squared, may fail to match through noise alone.
const BLANK_VARIANCE: f32 = 6.0;
/// Under this there is nothing to match at all.
const EMPTY_VARIANCE: f32 = 0.15;
/// A cell that scores less tries random planes.
const SETTLED_SCORE: f32 = 0.62;
/// A cell whose last step was smaller, in pixels of disparity, is not compared again.
const SETTLED_PX: f32 = 0.2;
/// Planes this close, in pixels of disparity over a window, lead to the same result.
const SAME_PLANE_PX: f32 = 0.8;
/// The cosine of the most oblique view that is matched.
const MIN_FACING: f32 = 0.12;
const MAX_TRIES: usize = 20;

pub(super) struct Search<'a> {
    pub image: &'a Grey,
    pub sources: Vec<Source>,
    /// Of the inverse depth.
    pub range: RangeInclusive<f32>,
    pub level: usize,
}

/// The planes to try for one cell, without repeats.
struct Tries {
    planes: [Plane; MAX_TRIES],
    count: usize,
    ray: Vec3A,
    /// Turns a difference of planes into disparities at the window's middle and across it.
    px_per_inverse_depth: f32,
    half_window: f32,
}

impl Tries {
    #[inline(always)]
    fn add(&mut self, plane: Plane) {
        let is_same = |other: &Plane| {
            let change = plane - *other;
            let apart = change.dot(self.ray).abs() + (change.x.abs() + change.y.abs()) * self.half_window;
            apart * self.px_per_inverse_depth < SAME_PLANE_PX
        };
        if plane != Plane::ZERO && self.count < MAX_TRIES && !self.planes[..self.count].iter().any(is_same) {
            self.planes[self.count] = plane;
            self.count += 1;
        }
    }
}

impl Search<'_> {
    pub fn run(&self, field: &mut Field, coarser: Option<&Field>, ties: &[Vec3A], random: &mut Pcg32) {
        for &tie in ties {
            if let Some(at) = field.grid.pixel_of(tie) {
                field.cells[at].hint = tie.z.recip();
            }
        }
        let sweeps = match (coarser, self.level) {
            (None, _) => 6,
            (_, 0 | 1) => 2,
            _ => 4,
        };
        let (width, cells) = (field.grid.width, field.cells.pixels.len());
        for sweep in 0..sweeps {
            Isa::best().vectorise(
                #[inline(always)]
                || {
                    for count in 0..cells {
                        let index = if sweep % 2 == 0 { count } else { cells - 1 - count };
                        let at = (index % width, index / width);
                        field.cells[at] = self.visit(field, coarser, at, sweep, random);
                    }
                },
            );
            field.fit_slopes();
        }
    }

    #[inline(always)]
    fn visit(
        &self,
        field: &Field,
        coarser: Option<&Field>,
        (x, y): (usize, usize),
        sweep: usize,
        random: &mut Pcg32,
    ) -> Cell {
        let (cell, ray) = (field.cells[(x, y)], field.grid.ray_of_pixel(x, y));
        let mut tries = Tries {
            planes: [Plane::ZERO; MAX_TRIES],
            count: 0,
            ray,
            px_per_inverse_depth: field.px_per_inverse_depth,
            half_window: 0.7 / field.grid.focal,
        };
        tries.add(cell.plane);
        let (x, y, back) = (x as isize, y as isize, if sweep.is_multiple_of(2) { -1 } else { 1 });
        for (dx, dy) in [(back, 0), (0, back), (-back, 0), (0, -back), (3 * back, 0), (0, 3 * back)] {
            tries.add(field.matched_plane(x + dx, y + dy));
        }
        if let (Some(coarser), 0) = (coarser, sweep) {
            let (away_x, away_y) = (x % 2 * 2 - 1, y % 2 * 2 - 1);
            tries.add(coarser.cells[(x as usize / 2, y as usize / 2)].plane);
            for (dx, dy) in [(away_x, 0), (0, away_y), (2, 0), (0, 2)] {
                tries.add(coarser.matched_plane(x / 2 + dx, y / 2 + dy));
            }
        }

        let is_settled =
            cell.verdict.step.abs() * field.px_per_inverse_depth < SETTLED_PX || cell.state != State::Matched;
        if sweep > 0 && self.level < 2 && tries.count <= 1 && is_settled {
            return cell;
        }
        let Some(window) = Window::around(Isa::best(), self.image, x as usize, y as usize) else {
            return cell;
        };
        let is_blank = window.inner_variance < BLANK_VARIANCE;
        let failed = if is_blank { State::Blank } else { State::Unmatched };
        if window.variance < EMPTY_VARIANCE {
            return Cell { state: failed, brightness: window.mean, ..cell };
        }

        let focal = field.grid.focal * CELL as f32;
        let (mut plane, mut verdict) = (cell.plane, Verdict::default());
        // Known planes come first, then guesses if they did badly, and last the step from the best.
        let (mut next, mut stage) = (0, 0);
        loop {
            if next == tries.count {
                match stage {
                    0 if verdict.score < SETTLED_SCORE || self.level > 1 => {
                        let lost = verdict.score < SETTLED_SCORE;
                        self.guess(&mut tries, plane, cell.hint, lost, random);
                    }
                    0 => {}
                    1 | 2 if verdict.step.abs() * field.px_per_inverse_depth > 0.35 && next < MAX_TRIES => {
                        let limit = 1.5 / field.px_per_inverse_depth;
                        tries.planes[next] = plane + Vec3A::Z * verdict.step.clamp(-limit, limit);
                        (tries.count, verdict.step) = (next + 1, 0.0);
                    }
                    _ => break,
                }
                stage += 1;
                continue;
            }
            let candidate = tries.planes[next];
            next += 1;
            let inverse_depth = candidate.dot(ray);
            let facing = inverse_depth * inverse_depth / (candidate.length_squared() * ray.length_squared());
            if self.range.contains(&inverse_depth) && facing > MIN_FACING * MIN_FACING {
                let result = judge(&window, &self.sources, focal, ray, candidate);
                if result.score > verdict.score {
                    (plane, verdict) = (candidate, result);
                }
            }
        }
        if verdict.step.abs() * field.px_per_inverse_depth <= 0.35 {
            plane.z += 0.9 * verdict.step;
        }
        // Texture at the rim alone belongs to a neighbouring surface, as where the sky meets a pier.
        let is_borrowed = is_blank && window.inner_variance < 0.04 * window.variance;
        let is_expected =
            coarser.is_some_and(|coarser| coarser.expects(x as usize / 2, y as usize / 2, ray, plane));
        let is_matched =
            !is_borrowed && (verdict.support >= 2 || verdict.best > if is_expected { 0.5 } else { 0.8 });
        Cell {
            plane,
            verdict,
            state: if is_matched { State::Matched } else { failed },
            brightness: window.mean,
            ..cell
        }
    }

    /// Adds a tie point's depth, the best plane tilted and, if the cell is lost, random depths.
    fn guess(&self, tries: &mut Tries, best: Plane, hint: f32, lost: bool, random: &mut Pcg32) {
        let ray = tries.ray;
        let through = |normal: Vec3A, inverse_depth: f32| normal * (inverse_depth / normal.dot(ray));
        let normal = best.try_normalize().unwrap_or(Vec3A::Z);
        let mut tilted =
            |amount: f32| normal + Vec3A::from_array([0; 3].map(|_| random.random_range(-amount..amount)));
        let normals = [tilted(0.3), tilted(0.9), tilted(0.9), tilted(0.5)];
        if hint > 0.0 {
            tries.add(through(normal, hint));
            tries.add(through(normals[2], hint));
        }
        for &normal in &normals[..self.level.min(2)] {
            tries.add(through(normal, best.dot(ray)));
        }
        if lost {
            for &normal in [normal, Vec3A::Z, normals[3], normal].iter().take([0, 1, 2, 4][self.level.min(3)])
            {
                tries.add(through(normal, random.random_range(self.range.clone())));
            }
        }
    }
}
