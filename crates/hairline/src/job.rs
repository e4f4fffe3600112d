//! What every command that reads photos is given.

use std::path::PathBuf;

pub const DEFAULT_MEMORY: usize = 1 << 30;

#[derive(Clone, Debug)]
pub struct Job {
    /// Files, and folders to search.
    pub photos: Vec<PathBuf>,
    /// Globs for photos to leave out, matched against relative paths and file names.
    pub exclude: Vec<String>,
    pub out: PathBuf,
    /// In bytes. Photos are worked on together only while they fit; one alone always runs.
    pub memory: usize,
}

impl Job {
    pub fn new(photos: impl IntoIterator<Item = impl Into<PathBuf>>, out: impl Into<PathBuf>) -> Job {
        let photos = photos.into_iter().map(Into::into).collect();
        Job { photos, exclude: Vec::new(), out: out.into(), memory: DEFAULT_MEMORY }
    }
}
