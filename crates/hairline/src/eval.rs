//! Scores on labelled photos.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use hairline_labels::{DataSet, Item, Page, Picture, Prediction, ReadOptions, Results, Scores};
use hairline_net::CONFIDENT;
use hairline_photo::Header;

use crate::detector::{Detector, ModelChoice};
use crate::discover::PhotoFile;
use crate::job::DEFAULT_MEMORY;
use crate::masks::{self, MaskFile};
use crate::source::{Source, Stop};
use crate::workers::{for_each_photo, require_any};

const GALLERY_PHOTOS: usize = 24;

#[derive(Clone, Debug, Default)]
pub struct EvalOptions {
    pub model: ModelChoice,
    /// A folder of masks to score in place of the network's.
    pub predictions: Option<PathBuf>,
    /// A file of instances in COCO's format for results, to score in place of the network's.
    pub results: Option<PathBuf>,
    /// Only the images of this split.
    pub split: Option<String>,
    pub labels: ReadOptions,
    /// Whether to make [`Evaluation::gallery`].
    pub gallery: bool,
}

pub struct Evaluation {
    /// Pooled over the images.
    pub scores: Scores,
    pub warnings: Vec<String>,
    /// Names and reasons.
    pub skipped: Vec<(String, String)>,
    /// An HTML page with the scores and the worst errors.
    pub gallery: Option<String>,
}

enum Predictor<'a> {
    Network(Box<Detector>),
    Masks(&'a Path),
    Results(Results),
}

impl Predictor<'_> {
    fn predict(&self, item: &Item, source: &Source, data: &Path) -> Result<Prediction, Stop> {
        let photo = source.upright()?;
        let size = [photo.grey.width, photo.grey.height];
        match self {
            Predictor::Network(detector) => {
                Ok(Prediction::of_finding(detector.find(&photo.image, &photo.grey)))
            }
            Predictor::Masks(folder) => {
                for name in item.names_below(data) {
                    if let Some(file) = MaskFile::read(folder, &PhotoFile::new(item.path.clone(), name))? {
                        return Ok(Prediction::of_mask(file.decode(size)?));
                    }
                }
                Err(masks::missing(source.file))
            }
            Predictor::Results(results) => results.prediction(item, size, CONFIDENT).map_err(Stop::Skip),
        }
    }
}

pub fn eval(folder: &Path, options: &EvalOptions) -> Result<Evaluation> {
    let data = open(folder, options)?;
    let predictor = match (&options.predictions, &options.results) {
        (Some(masks), _) => Predictor::Masks(masks),
        (_, Some(results)) => Predictor::Results(Results::read(results, &data)?),
        _ => Predictor::Network(Box::new(Detector::load(&options.model)?)),
    };
    let photos = data.items.iter().map(|item| PhotoFile::new(item.path.clone(), item.name.clone()));
    let photos = Vec::from_iter(photos);
    let working_bytes = |header: &Header| match &predictor {
        Predictor::Network(detector) => detector.working_bytes(header),
        _ => 8 * header.width * header.height,
    };
    let compared = |item: &Item, source: &Source| {
        let grey = &source.upright()?.grey;
        let truth = item.truth([grey.width, grey.height]).map_err(Stop::Skip)?;
        Ok::<_, Stop>((predictor.predict(item, source, folder)?, truth))
    };
    let results = for_each_photo("Scoring", &photos, DEFAULT_MEMORY, working_bytes, |index, source| {
        compared(&data.items[index], source).map(|(prediction, truth)| Scores::new(&prediction, &truth))
    })?;
    require_any(&photos, &results)?;

    // The worst photos are predicted again, so that no masks are kept for the rest.
    let worst = worst(&results, if options.gallery { GALLERY_PHOTOS } else { 0 });
    let files = Vec::from_iter(worst.iter().map(|&index| photos[index].clone()));
    let pictures = for_each_photo("Drawing", &files, DEFAULT_MEMORY, working_bytes, |rank, source| {
        let (prediction, truth) = compared(&data.items[worst[rank]], source)?;
        Ok(Picture::new(&source.file.name, &source.upright()?.image, &prediction.mask, &truth.mask))
    })?;
    let skipped = photos.iter().zip(&results);
    let skipped =
        skipped.filter_map(|(photo, result)| Some((photo.name.clone(), result.as_ref().err()?.clone())));
    let mut evaluation = Evaluation {
        skipped: skipped.collect(),
        scores: results.into_iter().flatten().sum(),
        warnings: data.warnings.clone(),
        gallery: None,
    };
    if options.gallery {
        let pictures = pictures.into_iter().flatten().collect();
        let page = Page { pictures, ..summary(&evaluation, folder, &data, options) };
        evaluation.gallery = Some(page.html());
    }
    Ok(evaluation)
}

fn open(folder: &Path, options: &EvalOptions) -> Result<DataSet> {
    let mut data = DataSet::open(folder, &options.labels)?;
    let Some(split) = &options.split else { return Ok(data) };
    data.keep_split(split);
    if data.items.is_empty() {
        bail!(
            "{} has no folder for the split `{split}`, and no row with both it and an image's name",
            folder.display()
        );
    }
    if data.is_split_seeded {
        let seed = options.labels.seed;
        data.warnings
            .push(format!("the data gives no split, so it is split 8:1:1 by source photo, with seed {seed}"));
    }
    Ok(data)
}

/// The photos with most false and missed centreline, the worst first.
fn worst(results: &[Result<Scores, String>], count: usize) -> Vec<usize> {
    let errors_px = |index: usize| -> usize {
        results[index].as_ref().map_or(0, |scores| scores.pixels.centreline_errors_px().iter().sum())
    };
    let mut wrong = Vec::from_iter((0..results.len()).filter(|&index| errors_px(index) > 0));
    wrong.sort_by_key(|&index| std::cmp::Reverse(errors_px(index)));
    wrong.truncate(count);
    wrong
}

fn summary(evaluation: &Evaluation, folder: &Path, data: &DataSet, options: &EvalOptions) -> Page {
    let name = |path: &Path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
    let scored =
        [&options.predictions, &options.results, &options.model.weights].into_iter().flatten().next();
    let formats = Vec::from_iter(data.formats.iter().map(ToString::to_string));
    let facts = [
        ("Scored", scored.map_or("the default network".into(), |path| name(path))),
        ("Labels", if formats.is_empty() { "none".into() } else { formats.join(", ") }),
        ("Split", options.split.clone().unwrap_or("all images".into())),
        ("Skipped", evaluation.skipped.len().to_string()),
    ];
    let rows = evaluation.scores.figures().into_iter().map(|figure| vec![figure.label.into(), figure.text()]);
    let skipped =
        evaluation.skipped.iter().take(20).map(|(photo, reason)| format!("Skipped {photo}: {reason}"));
    Page {
        title: format!("Scores on {}", name(folder)),
        facts: facts.map(|(name, value)| (name.into(), value)).into(),
        warnings: evaluation.warnings.iter().cloned().chain(skipped).collect(),
        table: [vec!["Score".into(), "Value".into()]].into_iter().chain(rows).collect(),
        pictures_title: "The worst errors".into(),
        ..Page::default()
    }
}
