//! The surface to photograph, as evenly spread spots.

use std::collections::HashMap;

use hairline_geometry::Groups;
use rstar::primitives::GeomWithData;
use rstar::{RTree, RTreeNode, RTreeObject};

use crate::ground::Ground;
use crate::{Point, Refusal, Vector};

const MAX_SPOTS: usize = 1_500_000;
const CLUTTER_M2: f64 = 1.0;
const CLUTTER_HEIGHT_M: f64 = 0.5;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot {
    pub point: Point,
    pub normal: Vector,
    pub area_m2: f64,
}

pub(crate) struct Spots {
    pub all: Vec<Spot>,
    pub spacing_m: f64,
    /// The triangles that the spots stand for, each with its spot's index.
    pub pieces: Vec<([Point; 3], usize)>,
    index: RTree<GeomWithData<[f64; 3], usize>>,
}

/// Halves a triangle until no edge is longer than `longest`.
pub(crate) fn split(corners @ [a, b, c]: [Point; 3], longest: f64, each: &mut impl FnMut([Point; 3])) {
    let length = |[from, to, _]: &[Point; 3]| (to - from).norm_squared();
    let turns = [[b, c, a], [c, a, b]].into_iter();
    let turn @ [from, to, apex] =
        turns.fold(corners, |best, turn| if length(&turn) > length(&best) { turn } else { best });
    if length(&turn) > longest * longest {
        let middle = from.lerp(&to, 0.5);
        split([from, middle, apex], longest, each);
        split([middle, to, apex], longest, each);
    } else {
        each(corners);
    }
}

pub(crate) fn spot_of([a, b, c]: [Point; 3]) -> Option<Spot> {
    let across = (b - a).cross(&(c - a));
    let point = ((a.coords + b.coords + c.coords) / 3.0).into();
    Some(Spot { point, normal: across.try_normalize(1e-12)?, area_m2: across.norm() / 2.0 })
}

impl Spot {
    /// Spots that share this lie in one cube and face about the same way.
    pub fn cell(&self, side_m: f64) -> [[i32; 3]; 2] {
        [
            self.point.coords.map(|at| (at / side_m).floor() as i32),
            self.normal.map(|at| (1.3 * at).round() as i32),
        ]
        .map(Into::into)
    }
}

impl Spots {
    /// Of the parts of some triangles that are wanted.
    pub fn of(
        triangles: impl Iterator<Item = [Point; 3]>,
        spacing_m: f64,
        is_wanted: impl Fn(&Spot) -> bool,
    ) -> Result<Spots, Refusal> {
        let (mut numbers, mut members) = (HashMap::new(), Vec::<Vec<Spot>>::new());
        let mut pieces = Vec::new();
        for corners in triangles {
            // Most of a model is ground, which need not be cut finely.
            split(corners, 6.0 * spacing_m, &mut |part| {
                let Some(whole) = spot_of(part) else { return };
                if !is_wanted(&whole) && !part.iter().any(|&point| is_wanted(&Spot { point, ..whole })) {
                    return;
                }
                split(part, 1.5 * spacing_m, &mut |piece| {
                    let Some(spot) = spot_of(piece).filter(&is_wanted) else { return };
                    let number = *numbers.entry(spot.cell(spacing_m)).or_insert(members.len());
                    members.resize(members.len().max(number + 1), Vec::new());
                    members[number].push(spot);
                    pieces.push((piece, number));
                });
            });
            if members.len() > MAX_SPOTS {
                return Err(Refusal::TooLarge);
            }
        }
        Ok(Spots::new(members.iter().map(|members| standing_for(members)).collect(), spacing_m, pieces))
    }

    fn new(all: Vec<Spot>, spacing_m: f64, pieces: Vec<([Point; 3], usize)>) -> Spots {
        let entries = all.iter().enumerate().map(|(index, spot)| GeomWithData::new(spot.point.into(), index));
        Spots { index: RTree::bulk_load(entries.collect()), all, spacing_m, pieces }
    }

    /// Without the small or low islands that noise, stones and bushes make.
    pub fn without_clutter(self, ground: &Ground) -> Spots {
        let mut groups = Groups::new(self.all.len());
        for (index, spot) in self.all.iter().enumerate() {
            self.near(&spot.point, 1.5 * self.spacing_m).for_each(|other| groups.join(index, other));
        }
        let islands = groups.gather((0..self.all.len()).map(|index| (index, index)));
        let area_m2 = |island: &Vec<usize>| island.iter().map(|&spot| self.all[spot].area_m2).sum::<f64>();
        let least_m2 = (islands.iter().map(area_m2).fold(0.0, f64::max) / 5.0).min(CLUTTER_M2);
        let is_high = |&spot: &usize| ground.height_of(&self.all[spot].point) > CLUTTER_HEIGHT_M;
        let (mut all, mut numbers) = (Vec::new(), vec![None; self.all.len()]);
        let kept = islands.iter().filter(|island| area_m2(island) >= least_m2 && island.iter().any(is_high));
        for &spot in kept.flatten() {
            numbers[spot] = Some(all.len());
            all.push(self.all[spot]);
        }
        let pieces = self.pieces.iter().filter_map(|&(piece, spot)| Some((piece, numbers[spot]?)));
        Spots::new(all, self.spacing_m, pieces.collect())
    }

    /// Passes over every ball, given by its middle and radius, that `may_hold` none of those wanted.
    pub fn among(&self, may_hold: impl Fn(&Point, f64) -> bool) -> Vec<usize> {
        let (mut pending, mut found) = (vec![self.index.root()], Vec::new());
        while let Some(node) = pending.pop() {
            for child in node.children() {
                let [low, high] = [child.envelope().lower(), child.envelope().upper()].map(Point::from);
                match child {
                    RTreeNode::Leaf(entry) => found.push(entry.data),
                    RTreeNode::Parent(node) if may_hold(&low.lerp(&high, 0.5), (high - low).norm() / 2.0) => {
                        pending.push(node)
                    }
                    RTreeNode::Parent(_) => {}
                }
            }
        }
        found
    }

    pub fn near(&self, point: &Point, radius_m: f64) -> impl Iterator<Item = usize> {
        self.index.locate_within_distance((*point).into(), radius_m * radius_m).map(|entry| entry.data)
    }
}

/// On the surface, near the middle of them all.
fn standing_for(members: &[Spot]) -> Spot {
    let area_m2: f64 = members.iter().map(|spot| spot.area_m2).sum();
    let middle = members.iter().map(|spot| spot.point.coords * spot.area_m2).sum::<Vector>() / area_m2;
    let off = |spot: &&Spot| (spot.point.coords - middle).norm_squared();
    let nearest = members.iter().min_by(|a, b| off(a).total_cmp(&off(b))).expect("a cell has a member");
    let normal = members.iter().map(|spot| spot.normal * spot.area_m2).sum::<Vector>().normalize();
    Spot { point: nearest.point, normal, area_m2 }
}
