//! SIFT features, spread over the photo and over its scales.
//!
//! They are found on a reduced copy. [`crate::refine`] later measures the ones that became tie points
//! again at full resolution.

mod describe;
mod detect;
mod scale_space;

use std::ops::Range;

use hairline_kernels::{Descriptor, Isa};
use hairline_photo::{Grey, Rgb};
use nalgebra::{Matrix2, Point2, Rotation2, Vector2};
use serde::{Deserialize, Serialize};

pub(crate) use describe::DESCRIPTOR_LENGTH;
use describe::Describer;
use detect::Blob;
use scale_space::{Plane, STEPS_PER_OCTAVE, sigma_at};

/// How many features come from the photo itself, and from copies of half its width and half its height.
///
/// A squeezed copy matches a view at a grazing angle, and that is all that ties the faces of a pier together.
const BUDGETS: [([u8; 2], usize); 3] = [([1, 1], 4000), ([2, 1], 1000), ([1, 2], 1000)];
const MAX_WORKING_PIXELS: f64 = 3.3e6;
/// As a share of the mean brightness: a fifth of SIFT's usual threshold, since fair-faced concrete has
/// little contrast. Where there is more, the strongest blobs win.
const LEAST_CONTRAST: f32 = 0.0028;
/// Each octave may take this share of what the next finer one may, so that a close-up keeps the coarse
/// features, and an overview the fine ones, that join the two.
const OCTAVE_SHARE: f32 = 0.45;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Features {
    /// The photo's width and height.
    pub size: [u32; 2],
    /// The dark ones first.
    pub keypoints: Vec<Keypoint>,
    /// 128 bytes for each keypoint.
    #[serde(with = "serde_bytes")]
    descriptors: Vec<u8>,
}

/// In sensor pixels at full resolution, the first one centred on (0.5, 0.5).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Keypoint {
    pub x: f32,
    pub y: f32,
    /// The blur at which the blob stands out most.
    pub scale_px: f32,
    /// Radians from x towards y.
    pub direction: f32,
    /// By how much the width and the height were shrunk in the copy where the scale and direction hold.
    pub squeeze: [u8; 2],
    /// Whether the blob is brighter than its surroundings.
    pub bright: bool,
    pub colour: [u8; 3],
}

impl Keypoint {
    pub fn pixel(&self) -> Point2<f64> {
        Point2::new(self.x, self.y).cast()
    }

    /// The blob's own two axes in the photo, as columns.
    pub(crate) fn axes(&self) -> Matrix2<f32> {
        Matrix2::from_diagonal(&self.squeeze.map(f32::from).into())
            * Rotation2::new(self.direction)
            * self.scale_px
    }

    /// Large blobs are placed less exactly.
    pub(crate) fn sigma_px(&self) -> f64 {
        0.2 + 0.08 * f64::from(self.scale_px) * f64::from(self.squeeze[0] * self.squeeze[1]).sqrt()
    }
}

impl Features {
    /// All that mapping needs, in a sixth of the memory.
    pub fn without_descriptors(self) -> Features {
        Features { descriptors: Vec::new(), ..self }
    }

    pub(crate) fn descriptors(&self) -> &[Descriptor] {
        self.descriptors.as_chunks().0
    }

    /// The indices of the dark blobs and of the bright ones, which never match each other.
    pub(crate) fn by_polarity(&self) -> [Range<usize>; 2] {
        let dark = self.keypoints.partition_point(|keypoint| !keypoint.bright);
        [0..dark, dark..self.keypoints.len()]
    }

    pub(crate) fn diagonal_px(&self) -> f64 {
        f64::from(self.size[0]).hypot(f64::from(self.size[1]))
    }
}

/// The features of a photo as its sensor recorded it, not turned upright.
pub fn find_features(photo: &Rgb) -> Features {
    let reduction = (photo.pixels.len() as f64 / MAX_WORKING_PIXELS).sqrt().ceil().max(1.0) as usize;
    let grey = if reduction > 1 { photo.grey().reduced(reduction) } else { photo.grey() };

    let mut found = Vec::new();
    for (squeeze, budget) in BUDGETS {
        for (mut keypoint, descriptor) in described_blobs(&squeezed(&grey, squeeze), budget) {
            keypoint.x *= reduction as f32 * f32::from(squeeze[0]);
            keypoint.y *= reduction as f32 * f32::from(squeeze[1]);
            keypoint.scale_px *= reduction as f32;
            let colour = photo.clamped(keypoint.x as isize, keypoint.y as isize);
            found.push((Keypoint { squeeze, colour, ..keypoint }, descriptor));
        }
    }
    found.sort_by_key(|(keypoint, _)| keypoint.bright);
    Features {
        size: [photo.width as u32, photo.height as u32],
        keypoints: found.iter().map(|found| found.0).collect(),
        descriptors: found.iter().map(|found| found.1).collect::<Vec<_>>().into_flattened(),
    }
}

/// Halves the width, or the height, or neither.
fn squeezed(grey: &Grey, squeeze: [u8; 2]) -> Grey {
    let [width, height] = [grey.width / usize::from(squeeze[0]), grey.height / usize::from(squeeze[1])];
    let mut pixels = Vec::with_capacity(width * height);
    for y in 0..height {
        match squeeze {
            [2, _] => pixels.extend(grey.row(y).as_chunks().0.iter().map(|&[a, b]| u8::midpoint(a, b))),
            [_, 2] => {
                pixels.extend(grey.row(2 * y).iter().zip(grey.row(2 * y + 1)).map(|(a, b)| a.midpoint(*b)))
            }
            _ => pixels.extend_from_slice(grey.row(y)),
        }
    }
    Grey::new(width, height, pixels)
}

/// At most `budget` keypoints, in the pixels of `grey`.
fn described_blobs(grey: &Grey, budget: usize) -> Vec<(Keypoint, Descriptor)> {
    let octaves = scale_space::octaves(grey);
    let mut found = Vec::new();
    let Some(coarsest) = octaves.last().map(|octave| &octave[0].pixels) else { return found };
    let brightness = coarsest.iter().map(|&pixel| f32::from(pixel)).sum::<f32>() / coarsest.len() as f32;
    let least_contrast = (LEAST_CONTRAST * brightness).max(16.0) as i16;
    let describer = Describer::new();
    for (index, octave) in octaves.iter().enumerate().rev() {
        let left = budget - found.len();
        let quota = if index == 0 { left } else { (left as f32 * OCTAVE_SHARE.powi(index as i32)) as usize };
        let spacing = (1 << index) as f32;
        let mut blobs = detect::blobs(octave, least_contrast);
        // Equalises light and shade, as far as the noise in the shade allows.
        for blob in &mut blobs {
            let around = octave[STEPS_PER_OCTAVE + 2][(blob.x as usize, blob.y as usize)];
            blob.contrast /= f32::from(around) + 0.5 * brightness;
        }
        for blob in spread_out(blobs, &octave[0], quota) {
            let plane = &octave[(blob.level.round() as usize).clamp(1, STEPS_PER_OCTAVE)];
            let (centre, sigma) = (Vector2::new(blob.x, blob.y), sigma_at(blob.level));
            let (direction, descriptor) = Isa::best().vectorise(
                #[inline(always)]
                || {
                    let direction = describer.direction(plane, centre, sigma);
                    (direction, describer.descriptor(plane, centre, sigma, direction))
                },
            );
            let [x, y] = [blob.x, blob.y].map(|index| index * spacing + 0.5);
            let keypoint = Keypoint {
                x,
                y,
                scale_px: sigma * spacing,
                direction,
                squeeze: [1, 1],
                bright: blob.bright,
                colour: [0; 3],
            };
            found.push((keypoint, descriptor));
        }
    }
    found
}

/// The strongest blobs, in their order, where each counts for less the more of its neighbours are stronger.
///
/// Otherwise trees and gravel would take all the features from the concrete.
fn spread_out(blobs: Vec<Blob>, plane: &Plane, quota: usize) -> Vec<Blob> {
    const CELLS_ACROSS: usize = 14;
    let mut order: Vec<usize> = (0..blobs.len()).collect();
    order.sort_by(|&a, &b| blobs[b].contrast.total_cmp(&blobs[a].contrast));
    let mut stronger = [[0.0f32; CELLS_ACROSS]; CELLS_ACROSS];
    let mut worth = vec![0.0; blobs.len()];
    for &i in &order {
        let cell = |place: f32, size: usize| place as usize * CELLS_ACROSS / size;
        let stronger = &mut stronger[cell(blobs[i].y, plane.height)][cell(blobs[i].x, plane.width)];
        *stronger += 1.0;
        worth[i] = blobs[i].contrast / *stronger;
    }
    order.sort_by(|&a, &b| worth[b].total_cmp(&worth[a]));
    order.truncate(quota);
    order.sort_unstable();
    order.into_iter().map(|i| blobs[i]).collect()
}
