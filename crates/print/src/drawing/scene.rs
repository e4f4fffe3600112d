//! A model and its cracks, made ready once so that each face looks only at what lies near it.

use hairline_photo::{Photo, Rgb};
use hairline_survey::{Crack, Face, Modelled};
use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

/// Triangles that follow each other mostly lie together, so this many share a ball.
const RUN: usize = 64;
/// Covers a crack that stands off the surface, and a face that is thinner than a pixel.
const SLACK_M: f64 = 0.1;

struct Ball {
    centre: Point3<f64>,
    radius_m: f64,
}

impl Ball {
    fn around(points: impl Iterator<Item = Point3<f64>>) -> Ball {
        let far = Vector3::repeat(f64::MAX);
        let (low, high) =
            points.fold((far, -far), |(low, high), at| (low.inf(&at.coords), high.sup(&at.coords)));
        Ball { centre: ((low + high) / 2.0).into(), radius_m: (high - low).norm() / 2.0 }
    }

    fn may_reach(&self, face: &Face) -> bool {
        let (local, reach_m) = (face.local(&self.centre), self.radius_m + SLACK_M);
        let limits = [[0.0, face.size_m[0]], [0.0, face.size_m[1]], face.depth_m];
        local.iter().zip(limits).all(|(at, [from, to])| (from - reach_m..=to + reach_m).contains(at))
    }
}

pub struct Scene<'a> {
    /// `None` if its files are lost.
    pub model: Option<&'a Modelled>,
    /// The texture's, decoded.
    pub pages: Vec<Option<Rgb>>,
    runs: Vec<Ball>,
    cracks: Vec<(&'a Crack, Ball)>,
}

impl<'a> Scene<'a> {
    /// Of the model with that id.
    pub fn new(id: usize, models: &'a [Modelled], findings: &[&'a Crack]) -> Scene<'a> {
        let model = id.checked_sub(1).and_then(|index| models.get(index));
        let pages = model.map_or(&[][..], |model| &model.texture.pages);
        let runs = model.into_iter().map(|model| model.surface.mesh()).flat_map(|mesh| {
            let vertex = |&vertex: &u32| Point3::from(mesh.vertices[vertex as usize]).cast();
            mesh.triangles.chunks(RUN).map(move |run| Ball::around(run.iter().flatten().map(vertex)))
        });
        let with_ball = |&crack: &&'a Crack| {
            let points = crack.branches.iter().flat_map(|branch| &branch.points);
            (crack, Ball::around(points.map(|&point| point.into())))
        };
        Scene {
            model,
            pages: pages.par_iter().map(|page| Some(Photo::decode(page).ok()?.image)).collect(),
            runs: runs.collect(),
            cracks: findings.iter().filter(|crack| crack.model == Some(id)).map(with_ball).collect(),
        }
    }

    /// Their indices, in order.
    pub fn triangles_near(&self, face: &Face) -> impl Iterator<Item = usize> {
        let count = self.model.map_or(0, |model| model.surface.mesh().triangles.len());
        let near = self.runs.iter().enumerate().filter(|(_, ball)| ball.may_reach(face));
        near.flat_map(move |(run, _)| run * RUN..count.min((run + 1) * RUN))
    }

    /// The face's own and those that may run on to it, the worst first.
    pub fn cracks_near(&self, face: &Face) -> impl Iterator<Item = &'a Crack> {
        let near = self.cracks.iter().filter(|(crack, ball)| is_on(crack, face) || ball.may_reach(face));
        near.map(|(crack, _)| *crack)
    }
}

pub fn is_on(crack: &Crack, face: &Face) -> bool {
    crack.place.face.as_ref() == Some(&face.name)
}
