//! Depth maps checked against each other, and merged into one cloud.

use glam::Vec3A;
use hairline_geometry::Ball;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::DepthMap;
use crate::depth_map::{Sample, Surfel};
use crate::pinhole::double;

/// Each map is compared with this many of those that overlap it most.
const MAX_NEIGHBOURS: usize = 8;
/// The number of samples by which the overlap of two maps is judged.
const PROBES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CloudPoint {
    pub position: [f32; 3],
    /// Outward, of unit length.
    pub normal: [f32; 3],
    pub colour: [u8; 3],
}

/// Depth maps that hold only what they agree on.
pub struct Depths {
    pub(crate) maps: Vec<DepthMap>,
    neighbours: Vec<Vec<usize>>,
}

#[derive(PartialEq)]
enum Opinion {
    Agrees,
    /// It sees something further away, through the place.
    Objects,
    None,
}

#[inline(always)]
fn opinion(of: &Surfel, on: &Surfel) -> Opinion {
    let tolerance = 0.4 * (of.size + on.size) + 2.0 * (of.sigma * of.facing + on.sigma * on.facing);
    let height = of.height_of(on.position);
    if height.abs() < tolerance && of.normal.dot(on.normal) > 0.5 {
        Opinion::Agrees
    } else if height > 2.0 * tolerance {
        Opinion::Objects
    } else {
        Opinion::None
    }
}

impl Depths {
    /// Keeps a sample if more maps confirm it than see through it. Two matching photos count as one map.
    pub fn new(mut maps: Vec<DepthMap>) -> Depths {
        let neighbours: Vec<Vec<usize>> =
            (0..maps.len()).into_par_iter().map(|map| neighbours(&maps, map)).collect();
        let rejects = |(map, neighbours): (&DepthMap, &Vec<usize>)| -> Vec<u32> {
            let is_rejected = |(index, surfel): &(usize, Surfel)| {
                let mut balance = i32::from(map.samples[*index].support >= 2);
                for (_, other) in neighbours.iter().filter_map(|&other| maps[other].towards(surfel.position))
                {
                    match opinion(&other, surfel) {
                        Opinion::Agrees => balance += 2,
                        Opinion::Objects => balance -= 1,
                        Opinion::None => {}
                    }
                    if balance >= 4 {
                        break;
                    }
                }
                balance <= 0
            };
            map.surfels().filter(is_rejected).map(|(index, _)| index as u32).collect()
        };
        let rejected: Vec<Vec<u32>> = maps.par_iter().zip(&neighbours).map(rejects).collect();
        for (map, rejected) in maps.iter_mut().zip(rejected) {
            rejected.into_iter().for_each(|index| map.samples[index as usize] = Sample::default());
        }
        Depths { maps, neighbours }
    }

    /// Each place once: from the map that shows it most finely, averaged with those that agree.
    pub fn cloud(&self) -> Vec<CloudPoint> {
        let points_of = |(number, map): (usize, &DepthMap)| -> Vec<CloudPoint> {
            let merged = |(index, own): (usize, Surfel)| {
                let colour_of = |map: &DepthMap, index: usize| {
                    Vec3A::from_array(map.samples[index].colour.map(f32::from))
                };
                let mut total = own.weight();
                let (mut height, mut normal, mut colour) =
                    (0.0, own.normal * total, colour_of(map, index) * total);
                for &neighbour in &self.neighbours[number] {
                    let Some((index, other)) = self.maps[neighbour].towards(own.position) else { continue };
                    if opinion(&other, &own) == Opinion::Agrees {
                        let area = |surfel: &Surfel| surfel.size * surfel.size / surfel.facing.max(0.5);
                        // The small bias breaks ties the same way for a whole area.
                        if area(&other) * if neighbour < number { 0.9 } else { 1.0 / 0.9 } < area(&own) {
                            return None;
                        }
                        let weight = other.weight();
                        height -= weight * other.height_of(own.position);
                        normal += weight * other.normal;
                        colour += weight * colour_of(&self.maps[neighbour], index);
                        total += weight;
                    }
                }
                let normal = normal.normalize();
                Some(CloudPoint {
                    position: (own.position + normal * (height / total)).into(),
                    normal: normal.into(),
                    colour: (colour / total + 0.5).to_array().map(|value| value as u8),
                })
            };
            map.surfels().filter_map(merged).collect()
        };
        self.maps.par_iter().enumerate().flat_map_iter(points_of).collect()
    }
}

fn neighbours(maps: &[DepthMap], own: usize) -> Vec<usize> {
    let map = &maps[own];
    let spread =
        (0..PROBES).map(|probe| (probe as f64 * 0.618_033_988_75).fract() * map.samples.len() as f64);
    let probes: Vec<Surfel> = spread
        .filter_map(|index| map.surfel(index as usize % map.camera.width, index as usize / map.camera.width))
        .collect();
    let agreeing = |other: &DepthMap| -> Vec<usize> {
        let agrees = |&probe: &usize| {
            other
                .towards(probes[probe].position)
                .is_some_and(|(_, seen)| opinion(&seen, &probes[probe]) == Opinion::Agrees)
        };
        (0..probes.len()).filter(agrees).collect()
    };
    let ball = Ball::around(probes.iter().map(|probe| double(probe.position)));
    let is_near = |map: &DepthMap| map.camera.cone().may_see(&ball);
    let others = maps.iter().enumerate().filter(|&(other, map)| other != own && is_near(map));
    let mut candidates: Vec<(usize, Vec<usize>)> =
        others.map(|(other, map)| (other, agreeing(map))).filter(|(_, shared)| !shared.is_empty()).collect();
    // Greedily, so that every part of the map has neighbours.
    let (mut need, mut chosen) = (vec![1u32 << 16; probes.len()], Vec::new());
    while chosen.len() < MAX_NEIGHBOURS {
        let gain = |&candidate: &usize| candidates[candidate].1.iter().map(|&probe| need[probe]).sum::<u32>();
        let Some(best) = (0..candidates.len()).max_by_key(gain) else { break };
        let (other, shared) = candidates.swap_remove(best);
        shared.into_iter().for_each(|probe| need[probe] /= 2);
        chosen.push(other);
    }
    chosen
}
