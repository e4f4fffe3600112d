//! A photo for the report: a small copy of all of it, and full-size tiles wherever a crack runs.

use std::collections::BTreeSet;

use hairline_crack::Trace;
use hairline_photo::{Rgb, encode_jpeg};
use serde::{Deserialize, Serialize};

/// A multiple of JPEG's blocks, so that tiles do not bleed into each other.
const TILE: usize = 192;
const TILES_ACROSS: usize = 32;
/// What a browser still decodes quickly. Cracks beyond it show on the small copy.
const MOST_TILES: usize = 1600;
const MARGIN_PX: f32 = 40.0;
const PREVIEW_SIDE: usize = 1600;
const THUMBNAIL_SIDE: usize = 400;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PictureLayout {
    /// The stem of the files.
    pub name: String,
    /// Photo pixels along a pixel of the small copy.
    pub reduction: usize,
    pub tile: usize,
    pub tiles_across: usize,
    /// The column and row in the photo of each tile, in the order of the sheet.
    pub tiles: Vec<[usize; 2]>,
}

impl PictureLayout {
    /// The thumbnail, the small copy and, if there is one, the sheet of tiles.
    pub fn files(&self) -> impl Iterator<Item = String> {
        let count = if self.tiles.is_empty() { 2 } else { 3 };
        ["-thumbnail", "", "-tiles"]
            .map(|suffix| format!("{}{suffix}.jpg", self.name))
            .into_iter()
            .take(count)
    }

    /// A part of the upright photo at its full size, from the decoded small copy and sheet of tiles. It is sharp
    /// only along the cracks that were found. What lies outside the photo repeats its edge.
    pub fn crop(&self, preview: &Rgb, sheet: Option<&Rgb>, [left, top, width, height]: [usize; 4]) -> Rgb {
        let reduction = self.reduction as isize;
        let mut crop = Rgb::from_fn(width, height, |x, y| {
            preview.clamped((left + x) as isize / reduction, (top + y) as isize / reduction)
        });
        for ((index, &[column, row]), sheet) in self.tiles.iter().enumerate().zip(sheet.into_iter().cycle()) {
            let overlap = |tile: usize, from: usize, size: usize| {
                from.max(tile * self.tile)..(from + size).min((tile + 1) * self.tile)
            };
            let (sheet_x, sheet_y) =
                (index % self.tiles_across * self.tile, index / self.tiles_across * self.tile);
            for x in overlap(column, left, width) {
                for y in overlap(row, top, height) {
                    crop.row_mut(y - top)[x - left] =
                        sheet.clamped((sheet_x + x % self.tile) as isize, (sheet_y + y % self.tile) as isize);
                }
            }
        }
        crop
    }
}

pub struct Pictures {
    pub layout: PictureLayout,
    /// In the order of [`PictureLayout::files`].
    pub jpegs: Vec<Vec<u8>>,
}

impl Pictures {
    pub fn new(name: String, upright: &Rgb, traces: &[Trace]) -> Pictures {
        let reduction = upright.width.max(upright.height).div_ceil(PREVIEW_SIDE);
        let tiles = if reduction == 1 { Vec::new() } else { tiles_under(traces, upright) };
        let encode = |image: &Rgb, quality| encode_jpeg(image, quality, Default::default());
        let copies = || {
            let preview = upright.reduced(reduction);
            let thumbnail = preview.reduced(preview.width.max(preview.height).div_ceil(THUMBNAIL_SIDE));
            [encode(&thumbnail, 75), encode(&preview, if reduction == 1 { 89 } else { 80 })]
        };
        let (copies, sheet) =
            rayon::join(copies, || (!tiles.is_empty()).then(|| encode(&sheet(upright, &tiles), 88)));
        let jpegs = copies.into_iter().chain(sheet).collect();
        Pictures {
            layout: PictureLayout { name, reduction, tile: TILE, tiles_across: TILES_ACROSS, tiles },
            jpegs,
        }
    }
}

fn tiles_under(traces: &[Trace], image: &Rgb) -> Vec<[usize; 2]> {
    let mut tiles = BTreeSet::new();
    for branch in traces.iter().flat_map(|trace| &trace.branches) {
        for (&[x, y], width) in branch.points.iter().zip(&branch.widths).step_by(4) {
            let reach = MARGIN_PX + width.map_or(0.0, |width| width.px(None) / 2.0);
            let span = |at: f32, side: usize| {
                (at - reach) as usize / TILE..=((at + reach) as usize).min(side - 1) / TILE
            };
            tiles.extend(
                span(y, image.height).flat_map(|row| span(x, image.width).map(move |column| [column, row])),
            );
        }
    }
    tiles.into_iter().take(MOST_TILES).collect()
}

fn sheet(image: &Rgb, tiles: &[[usize; 2]]) -> Rgb {
    let mut sheet =
        Rgb::filled(tiles.len().min(TILES_ACROSS) * TILE, tiles.len().div_ceil(TILES_ACROSS) * TILE, [0; 3]);
    for (index, &[column, row]) in tiles.iter().enumerate() {
        for y in 0..TILE {
            let from = &image.row((row * TILE + y).min(image.height - 1))[column * TILE..];
            let to =
                &mut sheet.row_mut(index / TILES_ACROSS * TILE + y)[index % TILES_ACROSS * TILE..][..TILE];
            let count = from.len().min(TILE);
            to[..count].copy_from_slice(&from[..count]);
            to[count..].fill(from[count - 1]);
        }
    }
    sheet
}
