//! What one photo says about the surface.

use glam::Vec3A;
use serde::{Deserialize, Serialize};

use crate::pinhole::Pinhole;

/// A sample's uncertainty is stored in these parts of a cell.
const SIGMA_STEPS: f32 = 128.0;
/// A depth that is less certain than this, in cells, is of no use.
const MAX_SIGMA_CELLS: f32 = 1.5;

/// A small plane for each cell of a photo.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DepthMap {
    /// Index into the model's views.
    pub view: usize,
    /// Has one pixel for each sample.
    pub(crate) camera: Pinhole,
    pub(crate) samples: Vec<Sample>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sample {
    /// Along the camera's axis; zero if unknown.
    pub depth: f32,
    normal: [i8; 3],
    sigma: u8,
    pub colour: [u8; 3],
    /// How many other photos matched it; none if it was filled in.
    pub support: u8,
}

impl Sample {
    pub fn new(depth: f32, normal: Vec3A, sigma_cells: f32, colour: [u8; 3], support: u8) -> Sample {
        if !(depth > 0.0 && sigma_cells < MAX_SIGMA_CELLS && normal.is_finite()) {
            return Sample::default();
        }
        let normal = (normal * 127.0).round().to_array().map(|part| part as i8);
        Sample { depth, normal, sigma: (sigma_cells * SIGMA_STEPS) as u8, colour, support }
    }
}

/// A sample as a small disc in the world.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Surfel {
    pub position: Vec3A,
    pub normal: Vec3A,
    /// The width of its cell, square to the line of sight.
    pub size: f32,
    /// The standard deviation of its depth.
    pub sigma: f32,
    /// The cosine between its normal and the line of sight.
    pub facing: f32,
}

impl Surfel {
    /// How far a point lies in front of its plane.
    #[inline(always)]
    pub fn height_of(&self, point: Vec3A) -> f32 {
        (point - self.position).dot(self.normal)
    }

    /// Its say beside other surfels of the same place.
    #[inline(always)]
    pub fn weight(&self) -> f32 {
        self.facing / ((0.1 * self.size).powi(2) + self.sigma.powi(2))
    }
}

impl DepthMap {
    /// The share of its cells that have a depth.
    pub fn known_share(&self) -> f64 {
        self.samples.iter().filter(|sample| sample.depth > 0.0).count() as f64
            / self.samples.len().max(1) as f64
    }

    #[inline(always)]
    pub(crate) fn surfel(&self, x: usize, y: usize) -> Option<Surfel> {
        let sample = self.samples[y * self.camera.width + x];
        (sample.depth > 0.0).then(|| {
            let position = self.camera.to_world(self.camera.ray_of_pixel(x, y) * sample.depth);
            let normal = Vec3A::from_array(sample.normal.map(f32::from)) * (1.0 / 127.0);
            let (size, sight) = (sample.depth / self.camera.focal, self.camera.eye - position);
            let sigma = size * (f32::from(sample.sigma) + 0.5) * (1.0 / SIGMA_STEPS);
            Surfel { position, normal, size, sigma, facing: (normal.dot(sight) / sight.length()).max(0.05) }
        })
    }

    /// Every known sample, with its index.
    pub(crate) fn surfels(&self) -> impl Iterator<Item = (usize, Surfel)> + '_ {
        let row = move |y| {
            (0..self.camera.width).filter_map(move |x| Some((y * self.camera.width + x, self.surfel(x, y)?)))
        };
        (0..self.camera.height).flat_map(row)
    }

    /// The surfel on the line of sight to a point, with its index.
    #[inline(always)]
    pub(crate) fn towards(&self, point: Vec3A) -> Option<(usize, Surfel)> {
        let (x, y) = self.camera.pixel_of(self.camera.to_camera(point))?;
        Some((y * self.camera.width + x, self.surfel(x, y)?))
    }
}
