//! Tells the ground from what stands on it.

use std::collections::VecDeque;

use hairline_surface::Mesh;
use nalgebra::Point2;

use crate::Point;
use crate::extent::bounds;

/// The ground rises no more steeply than this.
const SLOPE: f64 = 0.7;
const MAX_CELLS_ACROSS: f64 = 700.0;
const LEAST_CELL_M: f64 = 0.25;
/// Grass and noise stand this high.
const ROUGHNESS_M: f64 = 0.1;

/// Heights on a grid over a mesh.
pub(crate) struct Ground {
    corner: Point2<f64>,
    cell_m: f64,
    size: [usize; 2],
    /// The highest surface under the mesh that is nowhere too steep.
    envelope: Vec<f64>,
    /// The height of the nearest ground that was modelled.
    floor: Vec<f64>,
}

impl Ground {
    pub fn of(mesh: &Mesh) -> Ground {
        let [least, most] = bounds(mesh.vertices.iter().map(|at| Point::from(at.map(f64::from))));
        let extent = (most - least).xy();
        let cell_m = (extent.max() / MAX_CELLS_ACROSS).max(LEAST_CELL_M);
        let size = [extent.x, extent.y].map(|side| (side / cell_m) as usize + 1);
        let mut ground = Ground { corner: least.xy(), cell_m, size, envelope: Vec::new(), floor: Vec::new() };
        let mut lowest = vec![f64::INFINITY; size[0] * size[1]];
        for triangle in 0..mesh.triangles.len() {
            crate::spots::split(mesh.corners(triangle), 2.0 * cell_m, &mut |corners| {
                for corner in corners {
                    let height = &mut lowest[ground.cell(&corner)];
                    *height = height.min(corner.z);
                }
            });
        }
        ground.envelope = lowest.clone();
        for cell in (0..lowest.len()).chain((0..lowest.len()).rev()) {
            for (other, distance_m) in ground.around(cell) {
                ground.envelope[cell] =
                    ground.envelope[cell].min(ground.envelope[other] + SLOPE * distance_m);
            }
        }
        let is_modelled = |&cell: &usize| lowest[cell] <= ground.envelope[cell] + ROUGHNESS_M;
        let mut pending: VecDeque<usize> = (0..lowest.len()).filter(is_modelled).collect();
        ground.floor = vec![f64::NAN; lowest.len()];
        pending.iter().for_each(|&cell| ground.floor[cell] = lowest[cell]);
        while let Some(cell) = pending.pop_front() {
            for (other, _) in ground.around(cell) {
                if ground.floor[other].is_nan() {
                    ground.floor[other] = ground.floor[cell];
                    pending.push_back(other);
                }
            }
        }
        ground
    }

    /// The nearest one, for a point outside the grid.
    fn cell(&self, point: &Point) -> usize {
        let [x, y] = [0, 1].map(|axis| {
            (((point[axis] - self.corner[axis]) / self.cell_m) as usize).min(self.size[axis] - 1)
        });
        y * self.size[0] + x
    }

    fn around(&self, cell: usize) -> impl Iterator<Item = (usize, f64)> + use<> {
        let ([width, height], cell_m) = (self.size, self.cell_m);
        let steps = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)];
        steps.into_iter().filter_map(move |(dx, dy): (isize, isize)| {
            let x = (cell % width).checked_add_signed(dx).filter(|&x| x < width)?;
            let y = (cell / width).checked_add_signed(dy).filter(|&y| y < height)?;
            Some((y * width + x, cell_m * ((dx * dx + dy * dy) as f64).sqrt()))
        })
    }

    /// Whether a place on the mesh, whose normal rises by `normal_z`, is part of the ground.
    pub fn holds(&self, point: &Point, normal_z: f64) -> bool {
        let allowed_m = if normal_z > 0.7 { ROUGHNESS_M + 1.5 * SLOPE * self.cell_m } else { 0.0 };
        point.z <= self.envelope[self.cell(point)] + allowed_m
    }

    /// Above the ground below, or above the nearest where none was modelled.
    pub fn height_of(&self, point: &Point) -> f64 {
        point.z - self.floor[self.cell(point)]
    }
}
