//! Structure from motion: cameras and tie points from overlapping photos.
//!
//! Each stage is a function from values to values. A photo is known by its index in the job.
//!
//! 1. [`find_features`] for each photo, and [`Priors::new`] from all their metadata;
//! 2. [`select_pairs`], then [`match_pair`] for each;
//! 3. [`map`], or [`triangulate_with_cameras`] if another program has placed the photos;
//! 4. [`refine`] for each group, which reads its photos once more.
//!
//! A group then has an arbitrary frame. [`adjust`] takes geotags, control points and scale bars.

mod calibrate;
mod features;
mod known_cameras;
mod lenses;
mod mapper;
mod matching;
mod neighbours;
mod outcome;
mod pairs;
mod priors;
mod refine;
mod retrieval;
mod sampling;
mod thinning;
mod ties;

pub use features::{Features, Keypoint, find_features};
pub use hairline_geometry::{Model, Observation, TiePoint, View, adjust};
pub use known_cameras::triangulate_with_cameras;
pub use mapper::map;
pub use matching::{MatchedPair, Matches, match_pair};
pub use outcome::{Doubt, Group, Mapping, Unplaced};
pub use pairs::select_pairs;
pub use priors::{Capture, Priors};
pub use refine::{BATCH_PIXELS, refine};
pub use retrieval::{FeatureStore, Resemblance, resemblances};

/// The most photos in one job. Each keeps about half a MiB in memory, and a few steps look at every pair.
pub const MAX_PHOTOS: usize = 10_000;
