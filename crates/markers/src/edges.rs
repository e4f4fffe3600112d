//! Fits the perspective of a grid of black and white cells to the borders between them.

use hairline_geometry::apply_homography;
use hairline_photo::Grey;
use nalgebra::{Matrix3, Point2, SMatrix, SVector, Vector2};

use crate::sample::sample;

/// Eight of the perspective and two of the spread.
const UNKNOWNS: usize = 10;

/// The side that a black and a white cell share.
#[derive(Clone, Copy)]
pub(crate) struct Border {
    /// In cells.
    pub middle: Point2<f64>,
    /// A unit step along one axis.
    pub towards_white: Vector2<f64>,
}

pub(crate) struct Fit {
    pub px_from_cells: Matrix3<f64>,
    /// Of the borders about the fit.
    pub scatter_px: f64,
    /// How far a border takes to rise from black to white.
    pub rise_px: f64,
}

impl Fit {
    pub fn rough(px_from_cells: Matrix3<f64>) -> Fit {
        Fit { px_from_cells, scatter_px: f64::INFINITY, rise_px: f64::INFINITY }
    }

    /// One Gauss-Newton step.
    ///
    /// Blur under a tone curve, glare and spreading ink all move borders the same way between black and white,
    /// which would change a tag's size. With `fit_spread`, which needs borders inside the grid too, that shift
    /// is fitted, as a function of the brightness, and left out.
    pub fn refined(&self, image: &Grey, borders: &[Border], fit_spread: bool) -> Option<Fit> {
        let px_from_cells = &self.px_from_cells;
        let mut rises_px = Vec::new();
        let mut rows: Vec<(SVector<f64, UNKNOWNS>, f64)> = Vec::new();
        for border in borders {
            let (normal, along) = (border.towards_white, border.towards_white.yx());
            let pixel_of = |at: Point2<f64>| apply_homography(px_from_cells, &at);
            let [step, tangent] = [normal, along]
                .map(|axis| pixel_of(border.middle + axis / 2.0) - pixel_of(border.middle - axis / 2.0));
            let px_per_cell = step.perp(&tangent.normalize()).abs();
            // Look across no more than the blur needs, and keep clear of the blur of the cell's other sides.
            let reach = ((2.5 + 1.3 * self.rise_px + 2.0 * self.scatter_px) / px_per_cell).min(0.5);
            let shift = (0.5 - 1.3 * self.rise_px / tangent.norm()).clamp(0.05, 0.3);
            for at in [-shift, 0.0, shift].map(|shift| border.middle + along * shift) {
                let Some([share, rise, white]) = crossing(image, &pixel_of(at), &(step * reach)) else {
                    continue;
                };
                rises_px.push(rise * reach * px_per_cell);
                let (x, y, outward) = (at.x, at.y, normal.dot(&at.coords));
                let (nx, ny, spread) = (normal.x, normal.y, f64::from(fit_spread) / px_per_cell);
                let row = [
                    nx * x,
                    nx * y,
                    nx,
                    ny * x,
                    ny * y,
                    ny,
                    -outward * x,
                    -outward * y,
                    spread,
                    spread * white,
                ];
                rows.push((SVector::from(row) * px_per_cell, share * reach * px_per_cell));
            }
        }
        if rows.len() < 2 * borders.len() {
            return None;
        }
        let mut change = solve(&rows)?;
        let miss = |(row, offset): &(SVector<f64, UNKNOWNS>, f64)| (row.dot(&change) - offset).abs();
        let scatter_px = (rows.iter().map(|row| miss(row).powi(2)).sum::<f64>() / rows.len() as f64).sqrt();
        // Dirt and the edges of shadows spoil a few borders.
        rows.retain(|row| miss(row) < 2.5 * scatter_px + 0.05);
        change = solve(&rows)?;
        let update =
            Matrix3::identity() + Matrix3::from_row_iterator(change.iter().take(8).copied().chain([0.0]));
        rises_px.sort_by(f64::total_cmp);
        let rise_px = rises_px[rises_px.len() * 3 / 4];
        Some(Fit { px_from_cells: px_from_cells * update, scatter_px, rise_px })
    }
}

fn solve(rows: &[(SVector<f64, UNKNOWNS>, f64)]) -> Option<SVector<f64, UNKNOWNS>> {
    let normal: SMatrix<f64, UNKNOWNS, UNKNOWNS> = rows.iter().map(|(row, _)| row * row.transpose()).sum();
    let gradient: SVector<f64, UNKNOWNS> = rows.iter().map(|(row, offset)| row * *offset).sum();
    Some((normal + SMatrix::identity() * 1e-6).cholesky()?.solve(&gradient))
}

/// Where a sharp step with the same total brightness would lie, from -1 at `middle - reach` to 1 at
/// `middle + reach`, the length of the rise in the same unit, and the white side's brightness. `None` unless it
/// gets brighter that way.
fn crossing(image: &Grey, middle: &Point2<f64>, reach: &Vector2<f64>) -> Option<[f64; 3]> {
    let steps = (1.5 * reach.norm()).ceil().clamp(6.0, 200.0);
    let value = |step: i32| sample(image, &(middle + reach * f64::from(step) / steps), |value| value);
    let values: Vec<f64> = (-steps as i32..=steps as i32).map(value).collect::<Option<_>>()?;
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let ends = values.len() / 8;
    let (dark, light) = (mean(&values[..ends]), mean(&values[values.len() - ends..]));
    let shares = values.iter().map(|value| (value - dark) / (light - dark));
    let black_beyond_half = shares.clone().map(|share| 0.5 - share).sum::<f64>();
    // For a straight ramp, this sum is a quarter of its length.
    let rise = 4.0 * shares.map(|share| share.min(1.0 - share).max(0.0)).sum::<f64>();
    (light > dark + 5.0).then(|| [(black_beyond_half / steps).clamp(-1.0, 1.0), rise / steps, light / 255.0])
}
