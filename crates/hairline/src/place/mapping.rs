//! Matches the photos and places them, or ties them to cameras that are given.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::OnceLock;

use anyhow::{Result, bail};
use hairline_geodesy::LocalFrame;
use hairline_geometry::Freedom;
use hairline_photo::Photo;
use hairline_sfm::{
    Capture, Doubt, FeatureStore, Features, Mapping, MatchedPair, Matches, Model, Priors, map, match_pair,
    refine, select_pairs, triangulate_with_cameras,
};
use rayon::prelude::*;

use super::describe::Described;
use crate::cache::{Cache, Key, Stage};
use crate::discover::PhotoFile;
use crate::job::Job;
use crate::progress::{counted_stage, stage};
use crate::source::read_picture;

const MATCHES: Stage = Stage { name: "matches", version: 1 };
const MAPPING: Stage = Stage { name: "mapping", version: 2 };
/// A file, its colours and its grey levels.
const DECODING_BYTES_PER_PIXEL: usize = 5;

/// A model before it has a scale and a position.
pub(super) struct Mapped {
    pub model: Model,
    /// `None` for cameras that were given, which stay as they are.
    pub freedom: Option<Freedom>,
    /// Where given cameras say they are.
    pub frame: Option<LocalFrame>,
}

/// Photos are known by their index among the job's files.
#[derive(Default)]
pub(super) struct Outcome {
    pub models: Vec<Mapped>,
    pub unplaced: Vec<(usize, String)>,
    pub doubts: Vec<(usize, Doubt)>,
}

/// The photos that were not skipped, which the mapper numbers without gaps.
struct Usable<'a> {
    job: &'a Job,
    files: &'a [PhotoFile],
    cache: &'a Cache,
    indices: Vec<usize>,
    captures: Vec<Capture>,
    keys: Vec<&'a Key>,
    feature_counts: Vec<usize>,
    /// The first photo whose features have gone from the cache.
    lost: OnceLock<usize>,
}

pub(super) fn map_photos(
    job: &Job,
    files: &[PhotoFile],
    photos: &[Result<Described, String>],
    cache: &Cache,
    known: Option<Vec<Mapped>>,
) -> Result<Outcome> {
    let described =
        || photos.iter().enumerate().filter_map(|(index, photo)| Some((index, photo.as_ref().ok()?)));
    let capture = |(index, photo): (usize, &Described)| Capture {
        name: files[index].name.clone(),
        size: photo.sensor_size(),
        metadata: photo.look.metadata.clone(),
    };
    let usable = Usable {
        job,
        files,
        cache,
        indices: described().map(|(index, _)| index).collect(),
        captures: described().map(capture).collect(),
        keys: described().map(|(_, photo)| &photo.features_key).collect(),
        feature_counts: described().map(|(_, photo)| photo.feature_count).collect(),
        lost: OnceLock::new(),
    };
    let mut outcome = match known {
        Some(known) => usable.tie(known)?,
        None => usable.map()?,
    };
    outcome
        .models
        .iter_mut()
        .flat_map(|mapped| &mut mapped.model.views)
        .for_each(|view| view.photo = usable.indices[view.photo]);
    outcome.unplaced.iter_mut().for_each(|(photo, _)| *photo = usable.indices[*photo]);
    for (photo, doubt) in &mut outcome.doubts {
        *photo = usable.indices[*photo];
        if let Doubt::LooksLike { photo } = doubt {
            *photo = usable.indices[*photo];
        }
    }
    Ok(outcome)
}

/// `keys` are those of the features.
pub(crate) fn cached_matches(
    cache: &Cache,
    keys: [&Key; 2],
    match_them: impl FnOnce() -> Result<Option<Matches>>,
) -> Result<Option<Matches>> {
    cache.get_or_compute(&MATCHES.key(&keys), match_them)
}

impl FeatureStore for Usable<'_> {
    fn counts(&self) -> Vec<usize> {
        self.feature_counts.clone()
    }

    fn read(&self, photo: usize) -> Cow<'_, Features> {
        Cow::Owned(self.cache.get(self.keys[photo]).unwrap_or_else(|| {
            self.lost.get_or_init(|| photo);
            Features::default()
        }))
    }

    fn memory(&self) -> usize {
        self.job.memory / 3
    }
}

impl Usable<'_> {
    fn require_features(&self) -> Result<()> {
        let Some(&photo) = self.lost.get() else { return Ok(()) };
        bail!("the cache lost the features of {} during the run; run again", self.captures[photo].name)
    }

    /// The pairs that overlap, and each photo's keypoints.
    fn matched_pairs(&self, priors: &Priors) -> Result<(Vec<MatchedPair>, Vec<Features>)> {
        let choosing = stage("Choosing pairs");
        let tried = select_pairs(priors, self);
        drop(choosing);
        let bar = counted_stage("Matching", tried.len());
        let of_one_photo = |pairs: &[[usize; 2]]| {
            let first = LazyCell::new(|| self.read(pairs[0][0]));
            let matched = |&photos: &[usize; 2]| {
                bar.inc(1);
                let matches = cached_matches(self.cache, photos.map(|photo| self.keys[photo]), || {
                    let matches = match_pair(&first, &self.read(photos[1]));
                    self.require_features().map(|()| matches)
                });
                matches.map(|matches| Some(MatchedPair { photos, matches: matches? })).transpose()
            };
            pairs.iter().filter_map(matched).collect::<Vec<_>>()
        };
        let pairs =
            tried.par_chunk_by(|a, b| a[0] == b[0]).flat_map_iter(of_one_photo).collect::<Result<_>>()?;
        let keypoints = |photo| self.read(photo).into_owned().without_descriptors();
        let features = (0..self.keys.len()).into_par_iter().map(keypoints).collect();
        self.require_features().map(|()| (pairs, features))
    }

    fn map(&self) -> Result<Outcome> {
        let key = MAPPING.key(&(MATCHES.version, &self.captures, &self.keys));
        let Mapping { groups, unplaced, doubts } = self.cache.get_or_compute(&key, || {
            let priors = Priors::new(&self.captures);
            let (pairs, features) = self.matched_pairs(&priors)?;
            let placing = stage("Placing");
            let mut mapping = map(&priors, &features, &pairs);
            drop((placing, pairs, features));
            self.refine(&mut mapping).map(|()| mapping)
        })?;
        let mapped = |group: hairline_sfm::Group| Mapped {
            model: group.model,
            freedom: Some(group.freedom),
            frame: None,
        };
        let unplaced = unplaced.into_iter().map(|(photo, reason)| (photo, reason.to_string()));
        Ok(Outcome { models: groups.into_iter().map(mapped).collect(), unplaced: unplaced.collect(), doubts })
    }

    /// Reads each photo once more, on no more threads than half of the memory can feed.
    fn refine(&self, mapping: &mut Mapping) -> Result<()> {
        let pixels = self.captures.iter().map(|capture| capture.size[0] * capture.size[1]).max().unwrap_or(1);
        let threads = (self.job.memory / 2 / (DECODING_BYTES_PER_PIXEL * pixels))
            .clamp(1, rayon::current_num_threads());
        let bar = counted_stage("Refining", mapping.groups.iter().map(|group| group.model.views.len()).sum());
        let load = |photo: usize| {
            bar.inc(1);
            Some(Photo::decode(&read_picture(&self.files[self.indices[photo]].path).ok()?).ok()?.image.grey())
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        pool.install(|| mapping.groups.iter_mut().for_each(|group| refine(group, load)));
        bar.finish_and_clear();
        Ok(())
    }

    /// A photo that two given models hold stays in the larger.
    fn tie(&self, mut known: Vec<Mapped>) -> Result<Outcome> {
        let (pairs, features) = self.matched_pairs(&Priors::new(&self.captures))?;
        known.sort_by_key(|mapped| std::cmp::Reverse(mapped.model.views.len()));
        let mut is_placed = vec![false; self.indices.len()];
        for Mapped { model, .. } in &mut known {
            model.views.retain_mut(|view| {
                let Ok(photo) = self.indices.binary_search(&view.photo) else { return false };
                view.photo = photo;
                !std::mem::replace(&mut is_placed[photo], true)
            });
            let holds = |photo: &usize| model.views.binary_search_by_key(photo, |view| view.photo).is_ok();
            let own: Vec<MatchedPair> =
                pairs.iter().filter(|pair| pair.photos.iter().all(holds)).cloned().collect();
            if !own.is_empty() {
                *model = triangulate_with_cameras(model, &features, &own);
            }
        }
        known.retain(|mapped| !mapped.model.views.is_empty());
        let unplaced = (0..is_placed.len()).filter(|&photo| !is_placed[photo]);
        let unplaced = unplaced.map(|photo| (photo, "it is not among the cameras given".into())).collect();
        Ok(Outcome { models: known, unplaced, doubts: Vec::new() })
    }
}
