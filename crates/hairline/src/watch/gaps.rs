//! Where one photo does not follow on from the one before, and no others bridge the two.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use hairline_geometry::{Homography, apply_homography, ransac};
use hairline_photo::Geotag;
use hairline_sfm::{Features, Matches, match_pair};
use nalgebra::Point2;
use rayon::prelude::*;

use crate::cache::{Cache, Key};
use crate::place::cached_matches;

/// With less, no point between two photos is in a third.
pub(super) const LEAST_OVERLAP: f64 = 0.5;
/// Photos that are taken to fill a gap may bridge it in this many steps.
const MOST_STEPS: usize = 3;
/// Besides its neighbours in turn, a photo is tried against the nearest by position and the ends of the latest gaps.
const NEAREST: usize = 3;
const GAPS_TRIED: usize = 3;

/// The time of capture, then the name.
type Turn = (Option<String>, String);

pub(super) struct Shot {
    pub turn: Turn,
    pub features: Key,
    pub geotag: Option<Geotag>,
}

/// Between two photos that were taken in turn.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Gap {
    pub photos: [String; 2],
    /// From 0 to 1.
    pub overlap: f64,
}

#[derive(Default)]
pub(super) struct Overlaps {
    shots: BTreeMap<Turn, Shot>,
    /// By name, both ways round, for each pair that was tried.
    shares: BTreeMap<String, BTreeMap<String, f64>>,
}

impl Overlaps {
    pub fn add(&mut self, shot: Shot, cache: &Cache) -> Result<()> {
        let before =
            self.shots.range(..&shot.turn).rev().take(2).chain(self.shots.range(&shot.turn..).take(1));
        let mut others: BTreeSet<_> = before.map(|(turn, _)| turn.1.clone()).collect();
        let mut placed: Vec<_> = self
            .shots
            .values()
            .filter_map(|other| Some((apart(shot.geotag?, other.geotag?), &other.turn.1)))
            .collect();
        placed.sort_by(|a, b| a.0.total_cmp(&b.0));
        others.extend(placed.into_iter().take(NEAREST).map(|(_, name)| name.clone()));
        others.extend(self.gaps().into_iter().rev().take(GAPS_TRIED).flat_map(|gap| gap.photos));
        let pairs = others.into_iter().map(|other| [shot.turn.1.clone(), other]).collect();
        self.shots.insert(shot.turn.clone(), shot);
        self.measure(pairs, cache)
    }

    /// Its two neighbours now follow each other.
    pub fn remove(&mut self, name: &str, cache: &Cache) -> Result<()> {
        self.shots.retain(|turn, _| turn.1 != name);
        self.shares.remove(name);
        self.shares.values_mut().for_each(|shares| _ = shares.remove(name));
        let untried = self.in_turn().filter(|&pair| self.share(pair).is_none());
        self.measure(untried.map(|pair| pair.map(String::from)).collect(), cache)
    }

    fn measure(&mut self, pairs: Vec<[String; 2]>, cache: &Cache) -> Result<()> {
        let keys: BTreeMap<_, _> = self.shots.values().map(|shot| (&shot.turn.1, &shot.features)).collect();
        let share = |pair: &[String; 2]| {
            // In the order of their names, as `inspect` will ask for them.
            let keys = [keys[(&pair[0]).min(&pair[1])], keys[(&pair[0]).max(&pair[1])]];
            let [Some(first), Some(second)] = keys.map(|key| cache.get::<Features>(key)) else {
                return Ok(0.0);
            };
            let features = [&first, &second];
            Ok(cached_matches(cache, keys, || Ok(match_pair(&first, &second)))?
                .and_then(|matches| overlap(features, &matches))
                .unwrap_or(0.0))
        };
        let shares: Vec<f64> = pairs.par_iter().map(share).collect::<Result<_>>()?;
        for ([a, b], share) in pairs.into_iter().zip(shares) {
            self.shares.entry(a.clone()).or_default().insert(b.clone(), share);
            self.shares.entry(b).or_default().insert(a, share);
        }
        Ok(())
    }

    fn in_turn(&self) -> impl Iterator<Item = [&str; 2]> {
        let names = || self.shots.keys().map(|turn| turn.1.as_str());
        names().zip(names().skip(1)).map(|(a, b)| [a, b])
    }

    fn share(&self, [a, b]: [&str; 2]) -> Option<f64> {
        self.shares.get(a)?.get(b).copied()
    }

    fn are_bridged(&self, [from, to]: [&str; 2]) -> bool {
        let mut reached = BTreeSet::from([from]);
        (0..MOST_STEPS).any(|_| {
            let next = reached.iter().filter_map(|&name| self.shares.get(name)).flatten();
            let next: Vec<_> =
                next.filter(|(_, share)| **share >= LEAST_OVERLAP).map(|(name, _)| name.as_str()).collect();
            reached.extend(next);
            reached.contains(to)
        })
    }

    /// In the order of capture.
    pub fn gaps(&self) -> Vec<Gap> {
        let gap = |pair: [&str; 2]| Gap {
            photos: pair.map(String::from),
            overlap: self.share(pair).unwrap_or(0.0),
        };
        self.in_turn().filter(|&pair| !self.are_bridged(pair)).map(gap).collect()
    }
}

/// In metres, near enough to tell which is nearest.
fn apart(a: Geotag, b: Geotag) -> f64 {
    let east = (a.longitude_deg - b.longitude_deg) * a.latitude_deg.to_radians().cos();
    let up = a.altitude_m.zip(b.altitude_m).map_or(0.0, |(a, b)| a - b);
    (111e3 * east.hypot(a.latitude_deg - b.latitude_deg)).hypot(up)
}

/// The share of one photo that lies in the other, by the plane that most matches are on. The larger of the two ways.
fn overlap(features: [&Features; 2], matches: &Matches) -> Option<f64> {
    const GRID: u32 = 24;
    let [first, second] = [0, 1].map(|side| {
        Vec::from_iter(
            matches.features.iter().map(|pair| features[side].keypoints[usize::from(pair[side])].pixel()),
        )
    });
    let sizes = features.map(|features| features.size.map(f64::from));
    let plane =
        ransac(&Homography { first: &first, second: &second }, 0.02 * sizes[1][0].hypot(sizes[1][1]), 200)?
            .model;
    let inside = |(map, from): (nalgebra::Matrix3<f64>, usize)| {
        let at = |cell: u32, axis: usize| (f64::from(cell) + 0.5) / f64::from(GRID) * sizes[from][axis];
        let mapped = (0..GRID * GRID)
            .map(|cell| apply_homography(&map, &Point2::new(at(cell % GRID, 0), at(cell / GRID, 1))));
        let count =
            mapped.filter(|at| (0..2).all(|axis| (0.0..sizes[1 - from][axis]).contains(&at[axis]))).count();
        count as f64 / f64::from(GRID * GRID)
    };
    Some(inside((plane, 0)).max(inside((plane.try_inverse()?, 1))))
}

impl Gap {
    pub fn message(&self) -> String {
        let [a, b] = &self.photos;
        if self.overlap == 0.0 {
            format!("Gap: {a} and {b} do not overlap, and no other photos bridge them")
        } else {
            format!(
                "Gap: {a} and {b} overlap by only {:.0} %, and no other photos bridge them",
                (100.0 * self.overlap).floor()
            )
        }
    }
}
