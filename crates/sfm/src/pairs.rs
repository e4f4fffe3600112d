//! Which pairs of photos are worth matching: a bounded number for each photo.

use std::collections::BTreeSet;

use hairline_geometry::Groups;

use crate::retrieval::{Resemblance, resemblances};
use crate::{FeatureStore, Priors};

/// Fewer votes than this happen by chance.
const MIN_VOTES: usize = 3;

/// Pairs from capture order, geotags and image retrieval, sorted, each with its lower index first.
pub fn select_pairs(priors: &Priors, store: &impl FeatureStore) -> Vec<[usize; 2]> {
    let (counts, mut found) = (store.counts(), resemblances(store));
    found.retain(|pair| pair.votes >= MIN_VOTES && !priors.face_each_other(pair.photos));
    let mut pairs: BTreeSet<[usize; 2]> = priors.likely_pairs().collect();
    let mut take_best = |quota: usize, wanted: &dyn Fn(&Resemblance) -> bool| {
        let mut taken = vec![0; counts.len()];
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
    pairs.extend(spanning_forest(&found, counts.len()));
    let usable = |pair: &[usize; 2]| pair.iter().all(|&photo| counts[photo] > 0);
    pairs.into_iter().filter(usable).collect()
}

/// The strongest links that join all that can be joined, however well each part is linked within.
fn spanning_forest(strongest_first: &[Resemblance], photos: usize) -> Vec<[usize; 2]> {
    let mut parts = Groups::new(photos);
    let joins = |&[a, b]: &[usize; 2]| {
        let were_apart = parts.root(a) != parts.root(b);
        parts.join(a, b);
        were_apart
    };
    strongest_first.iter().map(|pair| pair.photos).filter(joins).collect()
}
