//! AprilTags of the family 36h11.

use hairline_geometry::{apply_homography, fit_homography};
use hairline_photo::Grey;
use nalgebra::{Matrix3, Point2, Vector2};
use serde::{Deserialize, Serialize};

use crate::edges::{Border, Fit};
use crate::family::{TAG_COUNT, code};
use crate::outline::{Quad, dark_quads};
use crate::sample::sample;

/// Cells along the black square, whose side is a tag's size. One ring of white cells surrounds it.
pub const BLACK_CELLS: usize = 8;
const CELLS: usize = BLACK_CELLS + 2;
/// Misread cells to forgive. Tags differ in 11 or more.
const MAX_ERRORS: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tag {
    pub id: u16,
    /// Of the black square: top left as printed, then clockwise.
    pub corners: [Point2<f64>; 4],
    /// How far the cells' borders stray from a flat tag in perspective: about 0.1 for a sharp, flat one,
    /// and more if it is bent or the lens distorts it.
    pub scatter_px: f64,
}

impl Tag {
    /// Where the diagonals cross.
    pub fn centre(&self) -> Point2<f64> {
        let [a, b, c, d] = self.corners;
        a.lerp(&c, (b - a).perp(&(d - b)) / (c - a).perp(&(d - b)))
    }

    /// The side of a square of the same area.
    pub fn side_px(&self) -> f64 {
        let [a, b, c, d] = self.corners;
        ((c - a).perp(&(d - b)) / 2.0).sqrt()
    }
}

/// A tag's 10×10 cells, 0 or 255, with its white rim.
///
/// # Panics
/// Unless `id` is below [`TAG_COUNT`].
pub fn tag_cells(id: u16) -> Grey {
    cells_of(code(id))
}

fn cells_of(word: u64) -> Grey {
    Grey::from_fn(CELLS, CELLS, |x, y| match ring(x, y) {
        0 => 255,
        1 => 0,
        _ => 255 * (word >> (35 - 6 * (y - 2) - (x - 2)) & 1) as u8,
    })
}

/// 0 for the white rim, 1 for the black one, and more inside.
fn ring(x: usize, y: usize) -> usize {
    x.min(y).min(CELLS - 1 - x).min(CELLS - 1 - y)
}

fn all_cells() -> impl Iterator<Item = (usize, usize)> {
    (0..CELLS * CELLS).map(|index| (index % CELLS, index / CELLS))
}

/// Counted from the tag's middle.
fn cell_centre(x: usize, y: usize) -> Point2<f64> {
    Point2::new(x as f64, y as f64) - Vector2::repeat((CELLS - 1) as f64 / 2.0)
}

fn black_corners() -> Quad {
    [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
        .map(|(x, y)| Point2::new(x, y) * (BLACK_CELLS / 2) as f64)
}

/// The tags that lie whole in a photo and are about 30 px across or more, in the order of their ids.
pub fn find_tags(image: &Grey) -> Vec<Tag> {
    let mut tags: Vec<Tag> = Vec::new();
    if image.width.min(image.height) < 32 {
        return tags;
    }
    // The second size is for tags so blurred that no small window holds both black and white.
    let half = image.reduced(2);
    for (factor, small) in [(2.0, &half), (8.0, &half.reduced(4))] {
        for quad in dark_quads(small) {
            let quad = quad.map(|corner| corner * factor);
            let middle = nalgebra::center(&quad[0], &quad[2]);
            if !tags.iter().any(|tag| (tag.centre() - middle).norm() < tag.side_px() / 3.0) {
                tags.extend(read_tag(image, &quad));
            }
        }
    }
    tags.sort_by_key(|tag| tag.id);
    tags
}

fn read_tag(image: &Grey, quad: &Quad) -> Option<Tag> {
    if !may_have_rims(image, quad) {
        return None;
    }
    let rough = Fit::rough(fit_homography(&black_corners(), quad)?);
    let outline = borders(&cells_of(0));
    let outlined = (0..3).try_fold(rough, |fit, _| fit.refined(image, &outline, false))?;
    let quarter_turn = Matrix3::new(0.0, -1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0);
    let (id, px_from_cells) = (0..4).find_map(|turns| {
        let turned = outlined.px_from_cells * quarter_turn.pow(turns);
        let word = read_word(image, &turned)?;
        Some(((0..TAG_COUNT).find(|&id| (code(id) ^ word).count_ones() <= MAX_ERRORS)?, turned))
    })?;
    let borders = borders(&tag_cells(id));
    let fit =
        (0..3).try_fold(Fit { px_from_cells, ..outlined }, |fit, _| fit.refined(image, &borders, true))?;
    let corners = black_corners().map(|corner| apply_homography(&fit.px_from_cells, &corner));
    Some(Tag { id, corners, scatter_px: fit.scatter_px })
}

/// A quick test that it is much brighter just outside a rough outline than just inside, nearly all round.
fn may_have_rims(image: &Grey, quad: &Quad) -> bool {
    let middle = nalgebra::center(&quad[0], &quad[2]);
    let spots = (0..4)
        .flat_map(|side| [0.2, 0.4, 0.6, 0.8].map(|along| quad[side].lerp(&quad[(side + 1) % 4], along)));
    let is_rim = |spot: &Point2<f64>| {
        let [inner, outer] =
            [0.88, 1.15].map(|scale| sample(image, &middle.lerp(spot, scale), |value| value));
        inner.zip(outer).is_some_and(|(inner, outer)| outer > 1.4 * inner + 5.0)
    };
    spots.filter(is_rim).count() >= 13
}

fn borders(cells: &Grey) -> Vec<Border> {
    let mut borders = Vec::new();
    for (x, y) in all_cells().filter(|&cell| cells[cell] == 0) {
        for (dx, dy) in [(1, 0), (-1, 0), (0, 1), (0, -1)] {
            if cells.get(x as isize + dx, y as isize + dy) == Some(255) {
                let towards_white = Vector2::new(dx as f64, dy as f64);
                borders.push(Border { middle: cell_centre(x, y) + towards_white / 2.0, towards_white });
            }
        }
    }
    borders
}

/// The inner cells as bits, if the two rims are white and black.
fn read_word(image: &Grey, px_from_cells: &Matrix3<f64>) -> Option<u64> {
    let value = |(x, y)| sample(image, &apply_homography(px_from_cells, &cell_centre(x, y)), |value| value);
    let values = hairline_photo::Raster::new(CELLS, CELLS, all_cells().map(value).collect::<Option<_>>()?);
    // Going by the nearest cells of each rim follows uneven light.
    let level = |rim: usize, (x, y): (usize, usize)| {
        let weighted = all_cells().filter(|&(x, y)| ring(x, y) == rim).map(|cell| {
            let distance2 = (cell_centre(cell.0, cell.1) - cell_centre(x, y)).norm_squared();
            Vector2::new(values[cell], 1.0) / (1.0 + distance2).powi(2)
        });
        let sum: Vector2<f64> = weighted.sum();
        sum.x / sum.y
    };
    let is_white = |cell: (usize, usize)| 2.0 * values[cell] > level(0, cell) + level(1, cell);
    let wrong = all_cells().filter(|&(x, y)| ring(x, y) < 2 && is_white((x, y)) != (ring(x, y) == 0)).count();
    let inner = all_cells().filter(|&(x, y)| ring(x, y) >= 2);
    (wrong <= 6).then(|| inner.fold(0, |word, cell| word << 1 | u64::from(is_white(cell))))
}
