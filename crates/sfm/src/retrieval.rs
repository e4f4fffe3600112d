//! Which photos share features, found without comparing every pair.
//!
//! All descriptors of the job are split by k-means, again and again, into cells of similar ones. Within a
//! cell, a descriptor votes for the photos that hold an unusually near one. Whole-image signatures would
//! not do: all concrete looks alike to them, and an overview looks nothing like its close-ups.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use hairline_kernels::{Descriptor, Isa, Targets};
use rayon::prelude::*;

use crate::features::{DESCRIPTOR_LENGTH, Features};
use crate::matching::dissimilarity;
use crate::neighbours::keep_least;

const MAX_CELL: usize = 1200;
const BRANCHES: usize = 32;
const TURN_BINS: i8 = 12;

/// Evidence that two photos overlap.
#[derive(Clone, Copy, Debug)]
pub struct Resemblance {
    pub photos: [usize; 2],
    /// Votes that agree on a turn and a scale.
    pub votes: usize,
    /// How many times the scale doubles between the photos, roughly.
    pub octaves_apart: u8,
}

#[derive(Clone, Copy)]
struct Entry {
    photo: u32,
    feature: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Vote {
    photos: [u32; 2],
    turn: i8,
    octaves: i8,
}

/// Most votes first.
pub fn resemblances(features: &[Features]) -> Vec<Resemblance> {
    let entries = features.iter().zip(0..).flat_map(|(features, photo)| {
        (0..features.keypoints.len() as u32).map(move |feature| Entry { photo, feature })
    });
    let mut votes = Index { features }.votes(entries.collect());
    votes.par_sort_unstable();
    let mut found: Vec<_> = votes.chunk_by(|a, b| a.photos == b.photos).map(agreement).collect();
    found.sort_by_key(|resemblance| std::cmp::Reverse(resemblance.votes));
    found
}

/// The fullest window of two turn bins by two scale bins.
fn agreement(votes: &[Vote]) -> Resemblance {
    let mut windows = BTreeMap::new();
    for same in votes.chunk_by(|a, b| a == b) {
        for (turn, octaves) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let window = ((same[0].turn + turn) % TURN_BINS, same[0].octaves + octaves);
            *windows.entry(window).or_insert(0) += same.len();
        }
    }
    let ((_, octaves), count) = windows.into_iter().max_by_key(|window| window.1).unwrap_or_default();
    Resemblance {
        photos: votes[0].photos.map(|photo| photo as usize),
        votes: count,
        octaves_apart: octaves.unsigned_abs(),
    }
}

struct Index<'a> {
    features: &'a [Features],
}

impl Index<'_> {
    fn gather<'e>(&self, entries: impl Iterator<Item = &'e Entry>) -> Vec<Descriptor> {
        entries
            .map(|entry| self.features[entry.photo as usize].descriptors()[entry.feature as usize])
            .collect()
    }

    fn votes(&self, entries: Vec<Entry>) -> Vec<Vote> {
        if entries.len() <= MAX_CELL {
            return self.votes_in_cell(&entries);
        }
        let count = (2 * entries.len() / MAX_CELL).min(BRANCHES);
        let centres = k_means(&self.gather(entries.iter().step_by(entries.len() / (count * 50))), count);
        let nearest: Vec<Vec<usize>> = entries
            .par_chunks(1024)
            .map(|chunk| nearest_centres(&centres, &self.gather(chunk.iter())))
            .collect();
        let mut cells = vec![Vec::new(); count];
        for (entry, cell) in entries.iter().zip(nearest.into_iter().flatten()) {
            cells[cell].push(*entry);
        }
        // Descriptors that cannot be told apart say nothing about their photos.
        cells.retain(|cell| cell.len() < entries.len());
        drop(entries);
        cells.into_par_iter().flat_map_iter(|cell| self.votes(cell)).collect()
    }

    fn votes_in_cell(&self, entries: &[Entry]) -> Vec<Vote> {
        const RANKED: usize = 10;
        let descriptors = self.gather(entries.iter());
        let mut votes = Vec::new();
        Targets::new(&descriptors).dot_products(
            Isa::best(),
            &descriptors,
            #[inline(always)]
            |query, row| {
                // Keeping only the best of each run of entries is enough: they come from the same photos.
                let mut best = [(0, query); RANKED];
                for (run, products) in row.as_chunks::<16>().0.iter().enumerate() {
                    keep_least(
                        &mut best,
                        (-products.iter().fold(0, |highest, &product| product.max(highest)), run),
                    );
                }
                let usual = dissimilarity(-best[RANKED - 1].0);
                let unusual = best.iter().take_while(|(product, _)| dissimilarity(-product) < 0.5 * usual);
                for &(product, run) in unusual.filter(|_| best[RANKED - 1].0 != 0) {
                    let other = (16 * run..16 * run + 16).find(|&i| row[i] == -product);
                    votes.extend(other.and_then(|other| self.vote(entries[query], entries[other])));
                }
            },
        );
        votes
    }

    fn vote(&self, a: Entry, b: Entry) -> Option<Vote> {
        let [a, b] = if a.photo < b.photo { [a, b] } else { [b, a] };
        let [from, to] =
            [a, b].map(|entry| &self.features[entry.photo as usize].keypoints[entry.feature as usize]);
        (a.photo != b.photo).then(|| Vote {
            photos: [a.photo, b.photo],
            turn: (((to.direction - from.direction) / TAU * f32::from(TURN_BINS)).floor() as i8)
                .rem_euclid(TURN_BINS),
            octaves: (to.scale_px / from.scale_px).log2().floor() as i8,
        })
    }
}

fn nearest_centres(centres: &Targets, descriptors: &[Descriptor]) -> Vec<usize> {
    let mut nearest = Vec::with_capacity(descriptors.len());
    centres.dot_products(
        Isa::best(),
        descriptors,
        #[inline(always)]
        |_, row| {
            let highest = row.iter().fold(0, |highest, &product| product.max(highest));
            nearest.push(row.iter().position(|&product| product == highest).unwrap_or(0));
        },
    );
    nearest
}

fn k_means(sample: &[Descriptor], count: usize) -> Targets {
    let mut centres = Targets::new(&(0..count).map(|i| sample[i * sample.len() / count]).collect::<Vec<_>>());
    for _ in 0..4 {
        let mut sums = vec![[0.0f32; 128]; count];
        for (descriptor, centre) in sample.iter().zip(nearest_centres(&centres, sample)) {
            sums[centre].iter_mut().zip(descriptor).for_each(|(sum, &value)| *sum += f32::from(value));
        }
        let means = sums.iter().map(|sum| {
            let scale =
                DESCRIPTOR_LENGTH / sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(1.0);
            sum.map(|value| (value * scale + 0.5).min(127.0) as u8)
        });
        centres = Targets::new(&means.collect::<Vec<_>>());
    }
    centres
}
