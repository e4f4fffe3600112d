//! Which pairs of photos are worth matching: a bounded number for each photo.

use std::collections::BTreeSet;

use crate::retrieval::{Resemblance, resemblances};
use crate::{Features, Priors};

/// Fewer votes than this happen by chance.
const MIN_VOTES: usize = 3;

/// Pairs from capture order, geotags and image retrieval, sorted, each with its lower index first.
pub fn select_pairs(priors: &Priors, features: &[Features]) -> Vec<[usize; 2]> {
    let mut found = resemblances(features);
    found.retain(|pair| pair.votes >= MIN_VOTES && !priors.face_each_other(pair.photos));
    let mut pairs: BTreeSet<[usize; 2]> = priors.likely_pairs().collect();
    let mut take_best = |quota: usize, wanted: &dyn Fn(&Resemblance) -> bool| {
        let mut taken = vec![0; features.len()];
        for pair in found.iter().filter(|pair| wanted(pair)) {
            if pair.photos.iter().any(|&photo| taken[photo] < quota) {
                pairs.insert(pair.photos);
            }
            pair.photos.iter().for_each(|&photo| taken[photo] += 1);
        }
    };
    take_best(6, &|_| true);
    // The best partners are mostly a photo's own flight line, at its own distance.
    take_best(3, &|pair| priors.steps_apart(pair.photos) > 6);
    take_best(2, &|pair| pair.octaves_apart >= 2);
    pairs.extend(spanning_forest(&found, features.len()));
    let usable = |pair: &[usize; 2]| pair.iter().all(|&photo| !features[photo].keypoints.is_empty());
    pairs.into_iter().filter(usable).collect()
}

/// The strongest links that join all that can be joined, however well each part is linked within.
fn spanning_forest(strongest_first: &[Resemblance], photos: usize) -> Vec<[usize; 2]> {
    let mut part: Vec<usize> = (0..photos).collect();
    let joining = strongest_first.iter().map(|pair| pair.photos).filter(|pair| {
        let [kept, absorbed] = pair.map(|photo| part[photo]);
        if kept != absorbed {
            part.iter_mut().filter(|part| **part == absorbed).for_each(|part| *part = kept);
        }
        kept != absorbed
    });
    joining.collect()
}
