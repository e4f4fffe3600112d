//! Matching the features of two photos, and checking that the matches fit one geometry.

use hairline_geometry::{Fundamental, Homography, ransac};
use hairline_kernels::{Descriptor, Isa, Targets};
use nalgebra::Point2;
use serde::{Deserialize, Serialize};

use crate::features::{DESCRIPTOR_LENGTH, Features, Keypoint};
use crate::neighbours::Neighbours;

/// Looser than Lowe's 0.8, since a match must also agree with its neighbours.
const MAX_DISTANCE_RATIO: f32 = 0.9;
const MIN_INLIERS: usize = 15;
/// As a share of the diagonal. It leaves room for lens distortion, which is not known yet.
const TOLERANCE: f64 = 0.002;

/// The matches of two photos that overlap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Matches {
    /// Indices into the keypoints of the first and the second photo.
    pub features: Vec<[u16; 2]>,
    /// How many fit one geometry. The others are kept, as they may fit once the lens is calibrated.
    pub inliers: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MatchedPair {
    /// Indices into the job's photos, in the order in which they were given to [`match_pair`].
    pub photos: [usize; 2],
    pub matches: Matches,
}

/// `None` when the photos do not overlap.
pub fn match_pair(first: &Features, second: &Features) -> Option<Matches> {
    let keypoints = |&[a, b]: &[u16; 2]| [first.keypoints[usize::from(a)], second.keypoints[usize::from(b)]];
    let mut alike = Vec::new();
    for (ours, theirs) in first.by_polarity().into_iter().zip(second.by_polarity()) {
        let nearest =
            mutually_nearest(&first.descriptors()[ours.clone()], &second.descriptors()[theirs.clone()]);
        alike.extend(nearest.into_iter().map(|[a, b]| [a + ours.start as u16, b + theirs.start as u16]));
    }
    let agreeing = agree_with_neighbours(&alike.iter().map(keypoints).collect::<Vec<_>>());
    let features: Vec<_> =
        alike.into_iter().zip(agreeing).filter_map(|(pair, agrees)| agrees.then_some(pair)).collect();
    if features.len() < MIN_INLIERS {
        return None;
    }
    let threshold = TOLERANCE * first.diagonal_px().max(second.diagonal_px());
    let (first, second): (Vec<Point2<f64>>, Vec<_>) =
        features.iter().map(keypoints).map(|[a, b]| (a.pixel(), b.pixel())).unzip();
    let (first, second) = (&first[..], &second[..]);
    // A noiseless plane, as in a copied photo, fixes no fundamental matrix.
    let consensus = ransac(&Fundamental { first, second }, threshold, 200)
        .or_else(|| ransac(&Homography { first, second }, threshold, 50))?;
    let inliers = consensus.inliers.len();
    (inliers >= MIN_INLIERS).then_some(Matches { features, inliers })
}

/// Half the squared distance between two descriptors with this dot product.
pub(crate) fn dissimilarity(dot_product: i16) -> f32 {
    // Rounding makes lengths differ a little, which hides smaller distances.
    (DESCRIPTOR_LENGTH.powi(2) - f32::from(dot_product)).max(100.0)
}

fn mutually_nearest(first: &[Descriptor], second: &[Descriptor]) -> Vec<[u16; 2]> {
    let count = second.len();
    let (mut best, mut runner_up, mut partner) = (vec![0i16; count], vec![0i16; count], vec![0u16; count]);
    let mut best_of_first = Vec::with_capacity(first.len());
    Targets::new(second).dot_products(
        Isa::best(),
        first,
        #[inline(always)]
        |query, row| {
            best_of_first.push(track_best(query as u16, row, &mut best, &mut runner_up, &mut partner))
        },
    );
    let distinct = (0..count).filter(|&i| {
        dissimilarity(best[i]) < MAX_DISTANCE_RATIO.powi(2) * dissimilarity(runner_up[i])
            && best_of_first[usize::from(partner[i])] == best[i]
    });
    distinct.map(|i| [partner[i], i as u16]).collect()
}

/// Updates each target's two best with one query's row, and returns the best of that row.
#[inline(always)]
fn track_best(query: u16, row: &[i16], best: &mut [i16], runner_up: &mut [i16], partner: &mut [u16]) -> i16 {
    let (best, runner_up, partner) =
        (&mut best[..row.len()], &mut runner_up[..row.len()], &mut partner[..row.len()]);
    let mut highest = 0;
    for (i, &product) in row.iter().enumerate() {
        // A mask, since a conditional store of 16 bits does not vectorise.
        let wins = u16::from(product > best[i]).wrapping_neg();
        partner[i] = (query & wins) | (partner[i] & !wins);
        runner_up[i] = runner_up[i].max(product.min(best[i]));
        best[i] = best[i].max(product);
        highest = highest.max(product);
    }
    highest
}

/// Whether each match's turn and scale predict where some of the matches around it land.
///
/// On a flat wall the epipolar test lets many wrong matches through. This one does not.
fn agree_with_neighbours(matches: &[[Keypoint; 2]]) -> Vec<bool> {
    const WITNESSES: usize = 3;
    // Neighbours are sought in the more distant photo, where the true matches lie closest together.
    let spread = [0, 1].map(|side| Neighbours::new(matches.iter().map(|pair| pair[side].pixel())));
    let agrees = |pair: &[Keypoint; 2]| {
        let [a, b] = pair;
        let turn = (b.axes() * a.axes().try_inverse().unwrap_or_default()).cast::<f64>();
        let side = usize::from(b.scale_px < a.scale_px);
        let witnesses = spread[side].nearest::<13>(&pair[side].pixel()).skip(1).filter(|&i| {
            let (expected, found) =
                (turn * (matches[i][0].pixel() - a.pixel()), matches[i][1].pixel() - b.pixel());
            (found - expected).norm_squared() < 0.2 * expected.norm_squared()
        });
        witnesses.count() >= WITNESSES
    };
    matches.iter().map(agrees).collect()
}
