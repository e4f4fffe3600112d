//! Scores on labelled data: `DATA/images`, with the same names in `DATA/masks`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hairline_crack::{Counts, Mask};
use hairline_photo::Header;

use crate::detector::{Detector, ModelChoice};
use crate::discover::{PhotoFile, discover};
use crate::job::DEFAULT_MEMORY;
use crate::masks::{self, MaskFile};
use crate::source::Stop;
use crate::workers::{for_each_photo, require_any};

#[derive(Clone, Debug, Default)]
pub struct EvalOptions {
    pub model: ModelChoice,
    /// A folder of masks to score in place of the network's.
    pub predictions: Option<PathBuf>,
    /// Only the images that `DATA/split.tsv` puts in this split.
    pub split: Option<String>,
}

pub struct Evaluation {
    /// Pooled over the images.
    pub counts: Counts,
    pub images: usize,
    /// There are no labels, so every image was taken to be free of cracks.
    pub crack_free: bool,
    /// Names and reasons.
    pub skipped: Vec<(String, String)>,
}

pub fn eval(data: &Path, options: &EvalOptions) -> Result<Evaluation> {
    if !data.join("images").is_dir() {
        bail!("{} has no folder `images`; put the images there and their labels in `masks`", data.display());
    }
    let mut photos = discover(&[data.join("images")], &[], None)?.files;
    if let Some(split) = &options.split {
        keep_split(&mut photos, &data.join("split.tsv"), split)?;
    }
    let (detector, labels) = (Detector::load(&options.model)?, data.join("masks"));
    let crack_free = labels.read_dir().map_or(true, |mut entries| entries.next().is_none());
    let working_bytes = |header: &Header| detector.working_bytes(header);
    let results = for_each_photo("Scoring", &photos, DEFAULT_MEMORY, working_bytes, |_, source| {
        let photo = source.upright()?;
        let size = [photo.grey.width, photo.grey.height];
        let given = |folder| -> Result<Mask, Stop> {
            MaskFile::read(folder, source.file)?.ok_or_else(|| masks::missing(source.file))?.decode(size)
        };
        let truth = if crack_free { Mask::above(&photo.grey, u8::MAX) } else { given(&labels)? };
        let found = match &options.predictions {
            Some(folder) => given(folder)?,
            None => detector.mask(&photo.image, &photo.grey),
        };
        Ok(Counts::new(&found, &truth))
    })?;
    require_any(&photos, &results)?;
    let skipped: Vec<_> = photos
        .iter()
        .zip(&results)
        .filter_map(|(photo, result)| Some((photo.name.clone(), result.clone().err()?)))
        .collect();
    Ok(Evaluation {
        counts: results.into_iter().flatten().sum(),
        images: photos.len() - skipped.len(),
        crack_free,
        skipped,
    })
}

/// Each row has an image's name, with or without its extension, and its split, in any two columns.
fn keep_split(photos: &mut Vec<PhotoFile>, path: &Path, split: &str) -> Result<()> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (text, split_name) = (text.to_lowercase(), split.to_lowercase());
    let mut members = HashSet::new();
    for line in text.split(['\r', '\n']).map(str::trim) {
        let mut cells: Vec<_> = match ['\t', ';', '|', ','].into_iter().find(|&mark| line.contains(mark)) {
            Some(mark) => line.split(mark).collect(),
            None => line.rsplitn(2, ' ').collect(),
        };
        cells.iter_mut().for_each(|cell| *cell = cell.trim_matches([' ', '"', '\u{feff}']));
        if cells.contains(&&*split_name) {
            members.extend(cells.into_iter().filter(|cell| *cell != split_name));
        }
    }
    photos.retain(|photo| {
        let name = photo.name.to_lowercase();
        members.contains(&*name) || name.rsplit_once('.').is_some_and(|(stem, _)| members.contains(stem))
    });
    if photos.is_empty() {
        bail!("{} has no row with both an image's name and the split `{split}`", path.display());
    }
    Ok(())
}
