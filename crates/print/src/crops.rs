//! Cuts the report's pictures out of the photos.

use std::collections::{BTreeMap, HashMap};

use hairline_photo::Rgb;
use hairline_survey::{Crack, PhotoRecord, Sighting};
use rayon::prelude::*;

use crate::paper::{Area, Picture, Point};
use crate::{Job, PhotoCopy};

/// The first cards have larger pictures, from the original photos. The rest keep the file small.
pub const FINE_CARDS: usize = 24;
const FINE_WIDTH_PX: usize = 800;
const PLAIN_WIDTH_PX: usize = 360;
/// Width over height.
pub const CROP_SHAPE: f32 = 1.28;
pub const DETAIL_SHAPE: f32 = 1.65;
const DETAIL_WIDTH_PX: f32 = 104.0;
const THUMBNAIL_PX: usize = 260;
/// Of the photos that are open at once, unless one has more.
const OPEN_PIXELS: usize = 100_000_000;

/// A part of an upright photo.
#[derive(Clone)]
pub struct Crop {
    pub picture: Picture,
    /// In the photo's pixels.
    pub window: Area,
    pub reduction: usize,
}

impl Crop {
    /// Where it lies when it is fitted into a frame.
    pub fn area_in(&self, frame: Area) -> Area {
        frame.fitting([self.window.width, self.window.height])
    }

    /// Where a pixel of the photo lies, when it fills that area.
    pub fn on_page(&self, area: Area, [x, y]: Point) -> Point {
        let scale = area.width / self.window.width;
        [area.left + (x - self.window.left) * scale, area.top + (y - self.window.top) * scale]
    }
}

pub struct CardPictures {
    pub crack: Crop,
    /// Around its widest place.
    pub detail: Option<Crop>,
    /// For a crack that is on no face.
    pub photo: Option<Crop>,
}

/// Whatever could not be read is missing.
#[derive(Default)]
pub struct Crops<'a> {
    /// By the crack's id.
    pub cards: HashMap<&'a str, CardPictures>,
    /// By the photo's name.
    pub whole: HashMap<&'a str, Crop>,
}

/// The best photo, unless one that is nearly as fine shows much more of it.
pub fn shown_sighting(crack: &Crack) -> Option<&Sighting> {
    let best = crack.sightings.iter().find(|seen| !seen.branches.is_empty()).or(crack.sightings.first())?;
    let is_as_fine =
        |seen: &&Sighting| seen.mm_per_px.zip(best.mm_per_px).is_some_and(|(own, best)| own < 1.4 * best);
    let fine = crack.sightings.iter().filter(is_as_fine).filter(|seen| !seen.branches.is_empty());
    let longest = fine.max_by(|a, b| a.length_px.total_cmp(&b.length_px));
    longest.filter(|seen| seen.length_px > 1.3 * best.length_px).or(Some(best))
}

#[derive(Default)]
struct Wanted<'a> {
    /// Each with whether it is among the first.
    cards: Vec<(&'a Crack, &'a Sighting, bool)>,
    whole: bool,
}

impl<'a> Crops<'a> {
    /// Opens each photo once.
    pub fn cut(job: &Job<'a>, cards: &[&'a Crack], whole: &[&'a PhotoRecord]) -> Crops<'a> {
        let mut wanted: BTreeMap<&str, Wanted> = BTreeMap::new();
        for (rank, &crack) in cards.iter().enumerate() {
            if let Some(seen) = shown_sighting(crack) {
                wanted.entry(&seen.photo).or_default().cards.push((crack, seen, rank < FINE_CARDS));
            }
        }
        whole.iter().for_each(|photo| wanted.entry(&photo.file).or_default().whole = true);
        let with_wishes =
            |photo: &'a PhotoRecord| Some((photo, photo.size_px?, wanted.remove(&photo.file[..])?));
        let photos: Vec<_> = job.inspection.photos.iter().filter_map(with_wishes).collect();
        let largest = photos.iter().map(|(_, [width, height], _)| width * height).max().unwrap_or(0);
        let mut crops = Crops::default();
        for batch in photos.chunks((OPEN_PIXELS / largest.max(1)).max(1)) {
            let cut = |(photo, size, wanted): &(&'a PhotoRecord, _, Wanted<'a>)| {
                cut_photo(job, photo, *size, wanted)
            };
            for part in batch.par_iter().filter_map(cut).collect::<Vec<_>>() {
                crops.cards.extend(part.cards);
                crops.whole.extend(part.whole);
            }
        }
        crops
    }
}

enum Source<'a> {
    Original(Rgb),
    Copy(Box<dyn PhotoCopy + 'a>),
}

fn cut_photo<'a>(
    job: &Job,
    photo: &'a PhotoRecord,
    size: [usize; 2],
    wanted: &Wanted<'a>,
) -> Option<Crops<'a>> {
    let original = || job.photos.original(photo).filter(|image| [image.width, image.height] == size);
    let copy = || job.photos.copy(photo).map(Source::Copy);
    // The copies are sharp only along the cracks that were detected.
    let source = if wanted.cards.iter().any(|&(crack, _, is_fine)| is_fine || crack.review.drawn) {
        original().map(Source::Original).or_else(copy)?
    } else {
        copy().or_else(|| original().map(Source::Original))?
    };
    let whole = |most_px: usize, quality| {
        source.crop(size, [0, 0, size[0], size[1]], size[0].max(size[1]).div_ceil(most_px), quality)
    };
    let mut thumbnail = None;
    let mut crops = Crops::default();
    for &(crack, seen, is_fine) in &wanted.cards {
        let (most_px, quality) = if is_fine { (FINE_WIDTH_PX, 85) } else { (PLAIN_WIDTH_PX, 70) };
        let window = around(seen, size);
        let reduction = window[2].max((window[3] as f32 * CROP_SHAPE) as usize).div_ceil(most_px);
        let detail = |at: [f64; 2]| {
            let width = DETAIL_WIDTH_PX.max(5.0 * seen.max_width_px.unwrap_or(0.0) as f32);
            let window = window_at(at.map(|at| at as f32), [width, width / DETAIL_SHAPE], size);
            source.crop(size, window, window[2].div_ceil(most_px), quality + 10)
        };
        let photo = || thumbnail.get_or_insert_with(|| whole(THUMBNAIL_PX, 75)).clone();
        let pictures = CardPictures {
            crack: source.crop(size, window, reduction, quality),
            detail: seen.widest_at_px.map(detail),
            photo: crack.place.face.is_none().then(photo),
        };
        crops.cards.insert(&crack.id, pictures);
    }
    crops.whole.extend(wanted.whole.then(|| (&photo.file[..], whole(1600, 80))));
    Some(crops)
}

/// The whole crack with a margin, in the shape of a card's picture.
fn around(seen: &Sighting, size: [usize; 2]) -> [usize; 4] {
    let centroid = seen.centroid_px.map(|at| at as f32);
    let grow = |(low, high): (Point, Point), point: &Point| {
        ([0, 1].map(|axis| low[axis].min(point[axis])), [0, 1].map(|axis| high[axis].max(point[axis])))
    };
    let (low, high) = seen.branches.iter().flat_map(|branch| &branch.points).fold((centroid, centroid), grow);
    let width = (1.12 * (high[0] - low[0]).max((high[1] - low[1]) * CROP_SHAPE) + 30.0).max(220.0);
    window_at([0, 1].map(|axis| (low[axis] + high[axis]) / 2.0), [width, width / CROP_SHAPE], size)
}

/// Moved into the photo, and no larger than it.
fn window_at(middle: Point, wanted: Point, size: [usize; 2]) -> [usize; 4] {
    let [(left, width), (top, height)] = [0, 1].map(|axis| {
        let length = (wanted[axis] as usize).min(size[axis]);
        (((middle[axis] - length as f32 / 2.0) as usize).min(size[axis] - length), length)
    });
    [left, top, width, height]
}

impl Source<'_> {
    fn crop(&self, size: [usize; 2], window: [usize; 4], reduction: usize, quality: u8) -> Crop {
        let [left, top, width, height] = window;
        let sharp;
        // The pixels, their part that is wanted, how many of the photo's each stands for, and where that starts.
        let (image, part, step, corner) = match self {
            Source::Original(image) => (image, window, 1, [left, top]),
            Source::Copy(copy) => {
                let preview = copy.preview();
                let step = size[0].max(size[1]).div_ceil(preview.width.max(preview.height));
                if 2 * reduction > step {
                    let [(x, across), (y, down)] =
                        [(left, width, preview.width), (top, height, preview.height)].map(
                            |(from, length, side)| {
                                let start = (from / step).min(side - 1);
                                (start, length.div_ceil(step).min(side - start))
                            },
                        );
                    (preview, [x, y, across, down], step, [x * step, y * step])
                } else {
                    sharp = copy.crop(window);
                    (&sharp, [0, 0, width, height], 1, [left, top])
                }
            }
        };
        let further = reduction.div_ceil(step).clamp(1, 256);
        let part = image.reduced_crop(part, further);
        let reduction = step * further;
        let [left, top, width, height] =
            [corner[0], corner[1], part.width * reduction, part.height * reduction]
                .map(|length| length as f32);
        Crop { picture: Picture::jpeg(&part, quality), window: Area { left, top, width, height }, reduction }
    }
}
