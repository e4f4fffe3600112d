//! Which photos share features, found without comparing every pair.
//!
//! All descriptors of the job are split by k-means, again and again, into cells of similar ones. Within a
//! cell, a descriptor votes for the photos that hold an unusually near one. Whole-image signatures would
//! not do: all concrete looks alike to them, and an overview looks nothing like its close-ups.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::f32::consts::TAU;

use hairline_kernels::{Descriptor, Isa, Targets};
use rayon::prelude::*;

use crate::features::{DESCRIPTOR_LENGTH, Features};
use crate::matching::dissimilarity;
use crate::neighbours::keep_least;

const MAX_CELL: usize = 1200;
const BRANCHES: usize = 32;
const PHOTOS_AT_ONCE: usize = 32;
const TURN_BINS: i8 = 12;

/// Evidence that two photos overlap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resemblance {
    pub photos: [usize; 2],
    /// Votes that agree on a turn and a scale.
    pub votes: usize,
    /// How many times the scale doubles between the photos, roughly.
    pub octaves_apart: u8,
}

/// Where a job's features are kept. A large job's descriptors do not fit in memory together.
pub trait FeatureStore: Sync {
    /// Of each photo's keypoints.
    fn counts(&self) -> Vec<usize>;

    fn read(&self, photo: usize) -> Cow<'_, Features>;

    /// The bytes of descriptors that may be held at once. It changes no result.
    fn memory(&self) -> usize {
        usize::MAX
    }
}

impl FeatureStore for Vec<Features> {
    fn counts(&self) -> Vec<usize> {
        self.iter().map(|features| features.keypoints.len()).collect()
    }

    fn read(&self, photo: usize) -> Cow<'_, Features> {
        Cow::Borrowed(&self[photo])
    }
}

struct Entry {
    descriptor: Descriptor,
    photo: u32,
    direction: f32,
    scale_px: f32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Vote {
    photos: [u32; 2],
    turn: i8,
    octaves: i8,
}

/// Most votes first.
pub fn resemblances(store: &impl FeatureStore) -> Vec<Resemblance> {
    let branch_of = first_branches(store);
    let mut sizes = [0; BRANCHES];
    branch_of.iter().flatten().for_each(|&branch| sizes[usize::from(branch)] += size_of::<Entry>());
    let mut tally: Vec<(Vote, usize)> = Vec::new();
    let mut first = 0;
    // The store is read once for as many branches as fit.
    while first < BRANCHES {
        let fits = |end: &usize| sizes[first..*end].iter().sum::<usize>() <= store.memory();
        let end = (first + 2..=BRANCHES).take_while(fits).last().unwrap_or(first + 1);
        let of_photo = |(photo, branches): (usize, &Vec<u8>)| -> Vec<(usize, Entry)> {
            let features = store.read(photo);
            let entries =
                features.keypoints.iter().zip(features.descriptors()).map(|(keypoint, &descriptor)| Entry {
                    descriptor,
                    photo: photo as u32,
                    direction: keypoint.direction,
                    scale_px: keypoint.scale_px,
                });
            let branches = branches.iter().map(|&branch| usize::from(branch));
            branches.zip(entries).filter(|(branch, _)| (first..end).contains(branch)).collect()
        };
        let mut branches: Vec<Vec<Entry>> =
            sizes[first..end].iter().map(|size| Vec::with_capacity(size / size_of::<Entry>())).collect();
        for (chunk, some) in branch_of.chunks(PHOTOS_AT_ONCE).enumerate() {
            let photos =
                some.par_iter().enumerate().map(|(index, own)| (chunk * PHOTOS_AT_ONCE + index, own));
            let read: Vec<_> = photos.map(of_photo).collect();
            read.into_iter().flatten().for_each(|(branch, entry)| branches[branch - first].push(entry));
        }
        for entries in branches {
            let mut votes = votes(entries.iter().collect());
            votes.par_sort_unstable();
            tally.extend(votes.chunk_by(|a, b| a == b).map(|same| (same[0], same.len())));
            tally.sort();
            tally.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());
        }
        first = end;
    }
    let mut found: Vec<_> = tally.chunk_by(|a, b| a.0.photos == b.0.photos).map(agreement).collect();
    found.sort_by_key(|resemblance| std::cmp::Reverse(resemblance.votes));
    found
}

/// For each feature of each photo, its branch at the first split.
fn first_branches(store: &impl FeatureStore) -> Vec<Vec<u8>> {
    let counts = store.counts();
    let Some((count, step)) = split_of(counts.iter().sum()) else {
        return counts.into_iter().map(|count| vec![0; count]).collect();
    };
    let starts = counts.iter().scan(0, |start, count| Some(std::mem::replace(start, *start + count)));
    let offsets: Vec<usize> = starts.map(|start| start.next_multiple_of(step) - start).collect();
    let sampled = (0..counts.len()).into_par_iter().filter(|&photo| offsets[photo] < counts[photo]);
    let sample: Vec<Descriptor> = sampled
        .flat_map_iter(|photo| {
            Vec::from_iter(store.read(photo).descriptors().iter().copied().skip(offsets[photo]).step_by(step))
        })
        .collect();
    let centres = k_means(&sample, count.min(sample.len()));
    (0..counts.len())
        .into_par_iter()
        .map(|photo| nearest_centres(&centres, store.read(photo).descriptors()))
        .collect()
}

/// Into how many branches so many descriptors are split, and the step of the sample that places those.
fn split_of(descriptors: usize) -> Option<(usize, usize)> {
    let count = (2 * descriptors / MAX_CELL).min(BRANCHES);
    (descriptors > MAX_CELL).then(|| (count, descriptors / (count * 50)))
}

/// The fullest window of two turn bins by two scale bins.
fn agreement(votes: &[(Vote, usize)]) -> Resemblance {
    let mut windows = BTreeMap::new();
    for (vote, count) in votes {
        for (turn, octaves) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            *windows.entry(((vote.turn + turn) % TURN_BINS, vote.octaves + octaves)).or_insert(0) += count;
        }
    }
    let ((_, octaves), count) = windows.into_iter().max_by_key(|window| window.1).unwrap_or_default();
    Resemblance {
        photos: votes[0].0.photos.map(|photo| photo as usize),
        votes: count,
        octaves_apart: octaves.unsigned_abs(),
    }
}

fn gather<'e>(entries: impl Iterator<Item = &'e &'e Entry>) -> Vec<Descriptor> {
    entries.map(|entry| entry.descriptor).collect()
}

fn votes(entries: Vec<&Entry>) -> Vec<Vote> {
    let Some((count, step)) = split_of(entries.len()) else { return votes_in_cell(&entries) };
    let centres = k_means(&gather(entries.iter().step_by(step)), count);
    let nearest: Vec<Vec<u8>> =
        entries.par_chunks(1024).map(|chunk| nearest_centres(&centres, &gather(chunk.iter()))).collect();
    let mut cells = vec![Vec::new(); count];
    for (entry, cell) in entries.iter().zip(nearest.into_iter().flatten()) {
        cells[usize::from(cell)].push(*entry);
    }
    // Descriptors that cannot be told apart say nothing about their photos.
    cells.retain(|cell| cell.len() < entries.len());
    drop(entries);
    cells.into_par_iter().flat_map_iter(votes).collect()
}

fn votes_in_cell(entries: &[&Entry]) -> Vec<Vote> {
    const RANKED: usize = 10;
    let descriptors = gather(entries.iter());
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
                votes.extend(other.and_then(|other| vote(entries[query], entries[other])));
            }
        },
    );
    votes
}

fn vote(a: &Entry, b: &Entry) -> Option<Vote> {
    let [from, to] = if a.photo < b.photo { [a, b] } else { [b, a] };
    (a.photo != b.photo).then(|| Vote {
        photos: [from.photo, to.photo],
        turn: (((to.direction - from.direction) / TAU * f32::from(TURN_BINS)).floor() as i8)
            .rem_euclid(TURN_BINS),
        octaves: (to.scale_px / from.scale_px).log2().floor() as i8,
    })
}

fn nearest_centres(centres: &Targets, descriptors: &[Descriptor]) -> Vec<u8> {
    let mut nearest = Vec::with_capacity(descriptors.len());
    centres.dot_products(
        Isa::best(),
        descriptors,
        #[inline(always)]
        |_, row| {
            let highest = row.iter().fold(0, |highest, &product| product.max(highest));
            nearest.push(row.iter().position(|&product| product == highest).unwrap_or(0) as u8);
        },
    );
    nearest
}

fn k_means(sample: &[Descriptor], count: usize) -> Targets {
    let mut centres = Targets::new(&(0..count).map(|i| sample[i * sample.len() / count]).collect::<Vec<_>>());
    for _ in 0..4 {
        let mut sums = vec![[0.0f32; 128]; count];
        for (descriptor, centre) in sample.iter().zip(nearest_centres(&centres, sample)) {
            sums[usize::from(centre)]
                .iter_mut()
                .zip(descriptor)
                .for_each(|(sum, &value)| *sum += f32::from(value));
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

#[cfg(test)]
mod tests {
    use hairline_synth::{CameraEffects, Flight, Structures};
    use nalgebra::{Point3, Vector3};

    use super::*;

    struct Cramped(Vec<Features>);

    impl FeatureStore for Cramped {
        fn counts(&self) -> Vec<usize> {
            self.0.counts()
        }

        fn read(&self, photo: usize) -> Cow<'_, Features> {
            self.0.read(photo)
        }

        fn memory(&self) -> usize {
            100_000
        }
    }

    #[test]
    fn little_memory_changes_no_vote() {
        let (scene, at) = (Structures::default().ground(), |x| Point3::new(x, 0.0, 2.0));
        let views = Flight::with_drone_camera(480, 360).line(at(0.0), at(2.0), -Vector3::z(), 4).views;
        let features = Vec::from_iter(
            views.iter().map(|view| crate::find_features(&scene.photo(view, &CameraEffects::NONE))),
        );
        let roomy = resemblances(&features);
        assert_eq!(roomy[0].photos[0] + 1, roomy[0].photos[1]);
        assert_eq!(roomy, resemblances(&Cramped(features)));
    }
}
