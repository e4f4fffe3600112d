//! Tie points in the making: matched features, joined as far as the cameras agree.

use hairline_geometry::{Model, Observation, Ray, TiePoint, View, triangulate, widest_angle};
use nalgebra::Point3;
use rayon::prelude::*;

use crate::thinning::Coverage;
use crate::{Features, Keypoint, MatchedPair};

/// Rays that are nearer to parallel give no useful depth.
pub const MIN_ANGLE_DEG: f64 = 1.2;
/// How far a point may project from its feature, as a share of the photo's diagonal.
pub const TOLERANCE: f64 = 0.001;
const NO_TRACK: u32 = u32::MAX;

/// A feature of a placed photo.
#[derive(Clone, Copy, PartialEq)]
pub struct Member {
    view: u32,
    feature: u16,
}

impl Member {
    pub fn new(view: usize, feature: u16) -> Member {
        Member { view: view as u32, feature }
    }
}

/// A track without members has been dissolved.
#[derive(Clone)]
struct Track {
    position: Point3<f64>,
    members: Vec<Member>,
}

#[derive(Clone)]
pub struct Ties<'a> {
    features: &'a [Features],
    /// The cameras and views. Its points stay empty.
    pub model: Model,
    /// For each photo.
    pub view_of: Vec<Option<usize>>,
    /// For each view and each of its features.
    track_of: Vec<Vec<u32>>,
    tracks: Vec<Track>,
}

impl<'a> Ties<'a> {
    pub fn new(features: &'a [Features]) -> Ties<'a> {
        let view_of = vec![None; features.len()];
        Ties { features, model: Model::default(), view_of, track_of: Vec::new(), tracks: Vec::new() }
    }

    pub fn add_view(&mut self, view: View) {
        self.view_of[view.photo] = Some(self.model.views.len());
        self.track_of.push(vec![NO_TRACK; self.features[view.photo].keypoints.len()]);
        self.model.views.push(view);
    }

    fn features_of(&self, member: Member) -> &Features {
        &self.features[self.model.views[member.view as usize].photo]
    }

    fn keypoint(&self, member: Member) -> &Keypoint {
        &self.features_of(member).keypoints[usize::from(member.feature)]
    }

    fn observation(&self, member: Member) -> Observation {
        let keypoint = self.keypoint(member);
        Observation { view: member.view as usize, pixel: keypoint.pixel(), sigma_px: keypoint.sigma_px() }
    }

    fn track_index(&self, member: Member) -> Option<usize> {
        let index = self.track_of[member.view as usize][usize::from(member.feature)];
        (index != NO_TRACK).then_some(index as usize)
    }

    fn assign(&mut self, member: Member, track: u32) {
        self.track_of[member.view as usize][usize::from(member.feature)] = track;
    }

    pub fn position(&self, member: Member) -> Option<Point3<f64>> {
        self.track_index(member).map(|index| self.tracks[index].position)
    }

    pub fn are_tied(&self, [a, b]: [Member; 2]) -> bool {
        self.track_index(a).is_some() && self.track_index(a) == self.track_index(b)
    }

    /// A pair's matches; none unless both photos are placed.
    pub fn members<'p>(&self, pair: &'p MatchedPair) -> impl Iterator<Item = [Member; 2]> + use<'p> {
        let views = self.view_of[pair.photos[0]].zip(self.view_of[pair.photos[1]]);
        views.into_iter().flat_map(|(first, second)| {
            pair.matches.features.iter().map(move |&[a, b]| [Member::new(first, a), Member::new(second, b)])
        })
    }

    /// The reprojection error, in tolerances.
    pub fn misfit(&self, position: &Point3<f64>, member: Member) -> f64 {
        let seen = self.observation(member);
        let tolerance = TOLERANCE * self.features_of(member).diagonal_px() + 2.0 * seen.sigma_px;
        self.model.reprojection_error_px(position, &seen) / tolerance
    }

    fn rays(&self, members: &[Member]) -> Vec<Ray> {
        members.iter().map(|&member| self.model.ray(&self.observation(member))).collect()
    }

    /// Whether the two rays of a match meet to within `slack` tolerances, if only far away.
    pub fn could_meet(&self, members: [Member; 2], slack: f64) -> bool {
        let rays = self.rays(&members);
        let far_away = rays[0].0 + rays[0].1 * 1e4 * (rays[1].0 - rays[0].0).norm();
        let position = triangulate(&rays).unwrap_or(far_away);
        members.iter().all(|&member| self.misfit(&position, member) < slack)
    }

    fn intersect(&self, members: &[Member]) -> Option<Point3<f64>> {
        let rays = self.rays(members);
        let wide = |point: &_| widest_angle(point, rays.iter().map(|ray| ray.0)) > MIN_ANGLE_DEG.to_radians();
        triangulate(&rays).filter(wide)
    }

    /// Joins the tracks of each match, where one point fits them all to within `slack` tolerances.
    pub fn link(&mut self, pair: &MatchedPair, slack: f64) {
        for members in self.members(pair) {
            if !self.are_tied(members) {
                self.join(members, slack);
            }
        }
    }

    fn join(&mut self, mut pair: [Member; 2], slack: f64) {
        pair.sort_by_key(|&member| {
            self.track_index(member).map_or(0, |index| self.tracks[index].members.len())
        });
        let [minor_index, major_index] = pair.map(|member| self.track_index(member));
        let minor = minor_index.map_or(&pair[..1], |index| &self.tracks[index].members);
        let major = major_index.map_or(&pair[1..], |index| &self.tracks[index].members);
        if minor.iter().any(|a| major.iter().any(|b| a.view == b.view)) {
            return;
        }
        let fits = |position: &_, members: &[Member]| {
            members.iter().all(|&member| self.misfit(position, member) < slack)
        };
        let members = [major, minor].concat();
        let standing = self.position(pair[1]).filter(|position| fits(position, minor));
        let Some(position) =
            standing.or_else(|| self.intersect(&members).filter(|position| fits(position, &members)))
        else {
            return;
        };
        if let Some(index) = minor_index {
            self.tracks[index].members = Vec::new();
        }
        let index = major_index.unwrap_or(self.tracks.len());
        members.iter().for_each(|&member| self.assign(member, index as u32));
        match major_index {
            Some(index) => self.tracks[index] = Track { position, members },
            None => self.tracks.push(Track { position, members }),
        }
    }

    /// The tracks that the views from `first_view` on see.
    fn tracks_from(&self, first_view: usize) -> Vec<usize> {
        let seen = self.track_of[first_view..].iter().flatten().filter(|&&index| index != NO_TRACK);
        let mut indices: Vec<usize> = seen.map(|&index| index as usize).collect();
        indices.sort_unstable();
        indices.dedup();
        indices
    }

    /// Places again the points of the views from `first_view` on, and lets go of features that no longer fit.
    pub fn retriangulate(&mut self, first_view: usize) {
        let indices = self.tracks_from(first_view);
        let placed: Vec<_> = indices
            .par_iter()
            .with_min_len(256)
            .map(|&index| self.placed(&self.tracks[index].members))
            .collect();
        for (index, (position, released)) in indices.into_iter().zip(placed) {
            self.tracks[index].position = position;
            self.tracks[index].members.retain(|member| !released.contains(member));
            released.into_iter().for_each(|member| self.assign(member, NO_TRACK));
        }
    }

    /// The point of as many members as agree, and the members that do not.
    fn placed(&self, members: &[Member]) -> (Point3<f64>, Vec<Member>) {
        let (mut kept, mut released) = (members.to_vec(), Vec::new());
        while let Some(position) = self.intersect(&kept) {
            let misfits = kept.iter().map(|&member| self.misfit(&position, member)).enumerate();
            match misfits.max_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((worst, misfit)) if misfit >= 1.0 => released.push(kept.remove(worst)),
                _ => return (position, released),
            }
        }
        (Point3::origin(), members.to_vec())
    }

    /// The model with the longest tracks that cover the views from `first_view` on.
    pub fn thinned_model(&self, first_view: usize, cells_per_view: usize) -> Model {
        let mut indices = self.tracks_from(first_view);
        indices.sort_by_cached_key(|&index| std::cmp::Reverse(self.tracks[index].members.len()));
        let mut coverage = Coverage::new(&self.model, cells_per_view);
        indices.retain(|&index| {
            let members =
                self.tracks[index].members.iter().filter(|member| member.view as usize >= first_view);
            coverage.claim(members.map(|&member| self.observation(member)))
        });
        indices.sort_unstable();
        let points = indices.into_iter().map(|index| {
            let Track { position, members } = &self.tracks[index];
            let observations = members.iter().map(|&member| self.observation(member)).collect();
            TiePoint { position: *position, colour: self.keypoint(members[0]).colour, observations }
        });
        Model { points: points.collect(), ..self.model.clone() }
    }

    /// How many observations the model explains, each counting for less the worse it fits.
    pub fn support(&self) -> f64 {
        let fits = self.tracks.iter().flat_map(|track| {
            track
                .members
                .iter()
                .map(|&member| 1.0 / (1.0 + (5.0 * self.misfit(&track.position, member)).powi(2)))
        });
        fits.sum()
    }
}
