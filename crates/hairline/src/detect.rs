//! Only the masks.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use hairline_photo::encode_png;
use hairline_survey::{Warning, quality_warnings};

use crate::detector::{Detector, ModelChoice};
use crate::discover::discover;
use crate::job::Job;
use crate::output::Output;
use crate::sight::look;
use crate::source::Stop;
use crate::workers::{for_each_photo, require_any};

pub struct Detected {
    pub photo: String,
    /// The photo's warnings if its mask was written, or else why it was skipped.
    pub result: Result<Vec<Warning>, String>,
}

/// Writes each photo's mask, 0 or 255, to `masks/`.
pub fn detect(job: &Job, model: &ModelChoice) -> Result<Vec<Detected>> {
    let photos = discover(&job.photos, &job.exclude, None)?.files;
    let (detector, output) = (Detector::load(model)?, Output::open(&job.out)?);
    // Of `a.jpg` and `a.png`, the first that can be read has the mask's name.
    let readable = photos.iter().rev().filter(|photo| crate::source::read_header(&photo.path).is_ok());
    let owners: HashMap<_, _> = readable.map(|photo| (photo.mask_name(), &photo.name)).collect();
    let results = for_each_photo(
        "Finding cracks",
        &photos,
        job.memory,
        |header| detector.working_bytes(header),
        |_, source| {
            let name = source.file.mask_name();
            if let Some(owner) = owners.get(&name).filter(|owner| ***owner != source.file.name) {
                return Err(Stop::Skip(format!(
                    "its mask would replace that of {owner}; rename one of them"
                )));
            }
            let quality = look(source, &output.cache)?.quality;
            let mask = detector.cached_mask(source, &output.cache)?;
            output.write(Path::new("masks").join(name), &encode_png(&mask.to_grey()))?;
            Ok(quality_warnings(&quality))
        },
    )?;
    require_any(&photos, &results)?;
    Ok(photos
        .into_iter()
        .zip(results)
        .map(|(photo, result)| Detected { photo: photo.name, result })
        .collect())
}
