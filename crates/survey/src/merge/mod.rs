//! One crack, once: the traces of all the photos of a model become branched lines on its surface.

mod formwork;
mod fuse;
mod jury;
mod lift;
mod piece;
mod verdict;
mod web;

use std::collections::{BTreeMap, BTreeSet};

use hairline_crack::Trace;
use hairline_geometry::SightCone;
use hairline_surface::RayCaster;
use rayon::iter::Either;
use rayon::prelude::*;

use self::jury::Jury;
use self::lift::{Spot, lift};
use self::piece::{Evidence, Piece};
use self::web::{Finder, Web};
use crate::sighting::{FOLLOWS_A_JOINT, ScalesAcross, Seen};
use crate::{Crack, Eye, Origin};

/// A trace is a sighting of a crack if this share of it lies on that crack.
const LEAST_SHARE: f64 = 0.25;

const MOST_UNPLACED_POINTS: usize = 25;

pub struct PlacedPhoto<'a> {
    pub name: &'a str,
    pub eye: Eye<'a>,
    pub traces: &'a [Trace],
}

/// One model, ready to be measured.
pub struct Site<'a> {
    pub photos: &'a [PlacedPhoto<'a>],
    pub surface: &'a RayCaster,
    /// Of the model's scale, 95 %. `None` if its unit is not the metre, which leaves millimetres out.
    pub relative_uncertainty: Option<f64>,
    pub origin: Origin,
}

struct Lifted<'a> {
    photo: usize,
    trace: &'a Trace,
    spots: Vec<Vec<Option<Spot>>>,
    seen: Seen,
    /// Why it cannot found a crack, though it may still be a sighting of one.
    doubt: Option<String>,
}

/// A point of a lifted trace: which trace, which branch, and where along it.
type Place = (usize, usize, usize);

impl Lifted<'_> {
    fn all_spots(&self) -> impl Iterator<Item = &Spot> {
        self.spots.iter().flatten().flatten()
    }

    /// The nodes that it shows.
    fn nodes_in(&self, web: &Web, finders: &[Finder<Place>]) -> Vec<usize> {
        self.all_spots().filter_map(|spot| web.matching(spot, &finders[self.photo])).collect()
    }

    /// It follows a joint, and lies well enough on the surface to be placed.
    fn is_a_joint(&self) -> bool {
        self.doubt.as_deref() == Some(FOLLOWS_A_JOINT)
    }

    fn unconfirmed(&self) -> Crack {
        let reason = Some(self.doubt.clone().unwrap_or("too little of it lies on one surface".into()));
        let mut crack = Crack { reason, sightings: vec![self.seen.sighting.clone()], ..Crack::default() };
        crack.note_widths(&self.seen.figures_px);
        crack
    }

    /// Lower for the traces that should lay down a crack's line.
    fn coarseness(&self) -> f64 {
        hairline_geometry::median(self.all_spots().map(|spot| spot.pixel_size / spot.facing))
            .unwrap_or(f64::MAX)
    }
}

impl Site<'_> {
    /// Positions are in the model's frame. Unconfirmed cracks have a `reason`.
    pub fn cracks(&self) -> Vec<Crack> {
        let traces = self
            .photos
            .iter()
            .enumerate()
            .flat_map(|(index, photo)| photo.traces.iter().map(move |trace| (index, trace)));
        let lifted: Vec<_> = traces
            .collect::<Vec<_>>()
            .into_par_iter()
            .map(|(photo, trace)| self.lifted(photo, trace))
            .collect();
        let finders: Vec<_> =
            (0..self.photos.len()).into_par_iter().map(|photo| spots_of(photo, &lifted)).collect();

        let mut web = woven(lifted.iter().filter(|each| each.doubt.is_none()), &finders);
        let matches: Vec<_> = lifted.par_iter().map(|each| each.nodes_in(&web, &finders)).collect();
        let normals: Vec<_> = web.nodes.iter().map(|node| node.spot.normal).collect();
        // On one face, a photo would have shown the tips together, and tracing would have bridged them.
        web.join_tips(|a, b| normals[a].dot(&normals[b]) > 0.95);

        let cones =
            Vec::from_iter(self.photos.iter().map(|photo| SightCone::of(photo.eye.model, photo.eye.view)));
        // Most pieces meet no form line, and are judged only once. Each is known by its first node.
        let evidence = Evidence { site: self, web: &web, lifted: &lifted, finders: &finders, cones: &cones };
        let judged = |piece: &Piece| {
            let jury = Jury::new(&evidence, piece);
            let links =
                if self.origin == Origin::Network { jury.false_links(&piece.nodes) } else { Vec::new() };
            if links.is_empty() {
                Either::Left((piece.nodes[0], evidence.crack(piece, &jury)))
            } else {
                Either::Right(links)
            }
        };
        let (mut judged, links): (BTreeMap<_, _>, Vec<_>) =
            pieces(&web, &lifted, &matches).0.par_iter().partition_map(judged);
        web.cut(&links.concat());
        let (mut pieces, strays) = pieces(&web, &lifted, &matches);
        pieces.retain(|piece| !judged.contains_key(&piece.nodes[0]));
        let evidence = Evidence { site: self, web: &web, lifted: &lifted, finders: &finders, cones: &cones };
        judged.par_extend(
            pieces
                .par_iter()
                .map(|piece| (piece.nodes[0], evidence.crack(piece, &Jury::new(&evidence, piece)))),
        );
        let mut cracks: Vec<_> = judged.into_values().flatten().collect();
        cracks.extend(unconfirmed(&strays, evidence));
        cracks
    }

    fn lifted<'a>(&self, photo: usize, trace: &'a Trace) -> Lifted<'a> {
        let spots = lift(trace, &self.photos[photo].eye, self.surface);
        let across = |spot: &Option<Spot>| {
            Some(
                1e3 * spot
                    .filter(|spot| spot.is_measurable() && self.relative_uncertainty.is_some())?
                    .size_across,
            )
        };
        let across: ScalesAcross = spots.iter().map(|branch| branch.iter().map(across).collect()).collect();
        let seen = Seen::new(self.photos[photo].name, trace, &across);
        let points = spots.iter().map(Vec::len).sum::<usize>() as f64;
        let share = |test: fn(&Spot) -> bool| {
            spots.iter().flatten().flatten().filter(|spot| test(spot)).count() as f64 / points
        };
        let doubt = if share(|_| true) < 0.3 {
            Some("it lies off the structure".into())
        } else if self.origin == Origin::Drawn {
            None
        } else if share(|spot| spot.on_edge) > 0.5 {
            Some("it follows an edge of the structure".into())
        } else if share(Spot::is_measurable) < 0.2 {
            Some("it was seen only at more than 70° from square-on".into())
        } else {
            seen.doubt(trace.joint, self.origin)
        };
        Lifted { photo, trace, spots, seen, doubt }
    }
}

/// The traces that lie on no crack. Those of one joint are merged too, in a web of their own.
fn unconfirmed(strays: &BTreeSet<usize>, evidence: Evidence) -> Vec<Crack> {
    let lifted = evidence.lifted;
    let web = woven(lifted.iter().filter(|each| each.is_a_joint()), evidence.finders);
    let shown = |(trace, each): (usize, &Lifted)| {
        if each.is_a_joint() && strays.contains(&trace) {
            each.nodes_in(&web, evidence.finders)
        } else {
            Vec::new()
        }
    };
    let matches: Vec<_> = lifted.par_iter().enumerate().map(shown).collect();
    let (joints, others) = pieces(&web, lifted, &matches);
    let evidence = Evidence { web: &web, ..evidence };
    let joints = joints.par_iter().filter_map(|piece| evidence.crack(piece, &Jury::new(&evidence, piece)));
    let mut cracks: Vec<_> = joints.collect();
    cracks.extend(strays.intersection(&others).map(|&trace| lifted[trace].unconfirmed()));
    cracks
}

/// The web that some traces lay down, the finest first.
fn woven<'a>(traces: impl Iterator<Item = &'a Lifted<'a>>, finders: &[Finder<Place>]) -> Web {
    let mut order = Vec::from_iter(traces.map(|each| (each.coarseness(), each)));
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut web = Web::new();
    order.iter().for_each(|(_, each)| web.add(each.trace, &each.spots, &finders[each.photo]));
    web
}

/// The web's pieces, and the traces that lie on none. `matches` holds the nodes that each trace shows.
fn pieces(web: &Web, lifted: &[Lifted], matches: &[Vec<usize>]) -> (Vec<Piece>, BTreeSet<usize>) {
    let (piece_of, mut pieces, mut strays) = (web.pieces(), BTreeMap::<usize, Piece>::new(), BTreeSet::new());
    piece_of.iter().enumerate().for_each(|(node, &piece)| pieces.entry(piece).or_default().nodes.push(node));
    for (index, (each, matches)) in lifted.iter().zip(matches).enumerate() {
        let mut counts = BTreeMap::<usize, usize>::new();
        matches.iter().for_each(|&node| *counts.entry(piece_of[node]).or_default() += 1);
        let points: usize = each.spots.iter().map(Vec::len).sum();
        counts.retain(|_, count| *count as f64 >= (LEAST_SHARE * points as f64).min(25.0));
        let measurable = each.all_spots().filter(|spot| spot.is_measurable()).count();
        for &piece in counts.keys() {
            let piece = pieces.entry(piece).or_default();
            piece.traces.insert(index);
            piece.is_cut_short |= points - matches.len().max(measurable) > MOST_UNPLACED_POINTS;
        }
        // A joint is no sighting of the crack that it touches.
        let is_loose = each.is_a_joint() && 2 * counts.values().sum::<usize>() < points;
        strays.extend((counts.is_empty() || is_loose).then_some(index));
    }
    (pieces.into_values().collect(), strays)
}

/// `lifted` is in the order of the photos.
fn spots_of(photo: usize, lifted: &[Lifted]) -> Finder<Place> {
    let own =
        lifted.partition_point(|each| each.photo < photo)..lifted.partition_point(|each| each.photo <= photo);
    Finder::new(own.flat_map(|trace| {
        lifted[trace].spots.iter().enumerate().flat_map(move |(branch, spots)| {
            spots
                .iter()
                .enumerate()
                .filter_map(move |(point, spot)| Some((spot.as_ref()?.at, (trace, branch, point))))
        })
    }))
}
