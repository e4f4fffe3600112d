//! The map from a later part onto an earlier one. The earlier part's frame is the common frame.

use hairline_geometry::{Estimator, Homography, fit_similarity, median, ransac};
use nalgebra::{Matrix3, Point2, Point3, Similarity3, Vector3};
use rayon::prelude::*;

use crate::Basis;
use crate::dots::Dot;
use crate::nearby::{Field, Shift};
use crate::visit::Side;

const LEAST_TIES: usize = 15;
/// Two models of one structure bend apart by up to this share of its size.
const BENDING: f64 = 0.002;
const TIE_PX: f64 = 6.0;
/// As a share of the photo's diagonal. Lenses and relief take a photo this far from a plane's map.
const PLANE_TOLERANCE: f64 = 0.006;
/// Ties that are this many times the tolerance off still shape the field, if their neighbours agree.
const FAR_TIES: f64 = 10.0;
const TIE_NEIGHBOURS: usize = 16;
const TIED_PX: f64 = 80.0;

/// One spot, in each side's own frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tie {
    pub at: [Point3<f64>; 2],
    /// In the earlier frame.
    pub pixel: f64,
}

#[derive(Clone, Copy)]
pub(crate) enum Map {
    /// Its third row is positive on the surface.
    Plane(Matrix3<f64>),
    Space(Similarity3<f64>),
}

impl Map {
    pub fn apply(&self, at: &Point3<f64>) -> Option<Point3<f64>> {
        match self {
            Map::Space(similarity) => Some(similarity * at),
            Map::Plane(homography) => {
                let mapped = homography * at.xy().to_homogeneous();
                let at = Point3::new(mapped.x, mapped.y, 0.0) / mapped.z;
                (mapped.z > 0.0 && at.coords.norm() < 1e7).then_some(at)
            }
        }
    }

    fn inverse(&self) -> Option<Map> {
        Some(match self {
            Map::Space(similarity) => Map::Space(similarity.inverse()),
            Map::Plane(homography) => Map::Plane(homography.try_inverse()?),
        })
    }
}

pub(crate) struct Link<'a> {
    pub sides: [Side<'a>; 2],
    pub basis: Basis,
    pub earlier_from_later: Map,
    later_from_earlier: Map,
    /// What the ties add to the map.
    bend: Field,
    /// What the pictures along the cracks add to that.
    pub touch_up: Field,
    /// Those that agree.
    pub ties: Vec<Tie>,
}

struct SimilarityFit<'a> {
    ties: &'a [Tie],
    bending: f64,
}

impl Estimator for SimilarityFit<'_> {
    type Model = Similarity3<f64>;
    const SAMPLE_SIZE: usize = 3;

    fn count(&self) -> usize {
        self.ties.len()
    }

    fn solve(&self, sample: &[usize]) -> Vec<Similarity3<f64>> {
        let [earlier, later] =
            [0, 1].map(|day| Vec::from_iter(sample.iter().map(|&index| self.ties[index].at[day])));
        Vec::from_iter(fit_similarity(&later, &earlier))
    }

    /// In units of the tolerance.
    fn squared_error(&self, model: &Similarity3<f64>, index: usize) -> f64 {
        let Tie { at: [earlier, later], pixel } = self.ties[index];
        (model * later - earlier).norm_squared() / (TIE_PX * pixel).max(self.bending).powi(2)
    }

    fn refine(&self, _: &Similarity3<f64>, inliers: &[usize]) -> Option<Similarity3<f64>> {
        self.solve(inliers).pop()
    }
}

impl<'a> Link<'a> {
    /// By a scale, a turn and a shift. `None` if too few ties agree on them.
    pub fn in_space(sides: [Side<'a>; 2], ties: &[Tie], basis: Basis) -> Option<Link<'a>> {
        let middle =
            Vector3::from_fn(|axis, _| median(ties.iter().map(|tie| tie.at[0][axis])).unwrap_or(0.0));
        let size = 4.0 * median(ties.iter().map(|tie| (tie.at[0].coords - middle).norm()))?;
        let fit = SimilarityFit { ties, bending: BENDING * size };
        let found = ransac(&fit, 1.0, 2000).filter(|found| found.inliers.len() >= LEAST_TIES)?;
        let near = fit.inliers(&found.model, FAR_TIES / 2.0);
        Link::new(sides, Map::Space(found.model), basis, ties, [found.inliers, near])
    }

    /// By the perspective of a plane, between two photos.
    pub fn on_plane(sides: [Side<'a>; 2], ties: &[Tie], diagonal_px: f64) -> Option<Link<'a>> {
        let [second, first]: [Vec<Point2<f64>>; 2] =
            [0, 1].map(|day| ties.iter().map(|tie| tie.at[day].xy()).collect());
        let (fit, tolerance) = (Homography { first: &first, second: &second }, PLANE_TOLERANCE * diagonal_px);
        let found = ransac(&fit, tolerance, 1000).filter(|found| found.inliers.len() >= LEAST_TIES)?;
        let homography = found.model / (found.model * first[found.inliers[0]].to_homogeneous()).z;
        let near = fit.inliers(&homography, FAR_TIES * tolerance);
        // No surface looks mirrored.
        (homography.determinant() > 0.0)
            .then(|| Link::new(sides, Map::Plane(homography), Basis::Photos, ties, [found.inliers, near]))?
    }

    pub fn to_itself(side: Side<'a>) -> Link<'a> {
        Link::new([side; 2], Map::Space(Similarity3::identity()), Basis::Photos, &[], Default::default())
            .expect("a similarity has an inverse")
    }

    fn new(
        sides: [Side<'a>; 2],
        map: Map,
        basis: Basis,
        ties: &[Tie],
        [agreeing, near]: [Vec<usize>; 2],
    ) -> Option<Link<'a>> {
        let shift = |&index: &usize| {
            let (Tie { at: [earlier, later], pixel }, at) = (ties[index], map.apply(&ties[index].at[1])?);
            later.coords.iter().all(|value| value.is_finite()).then_some(Shift {
                at,
                by: earlier - at,
                pixel,
            })
        };
        Some(Link {
            sides,
            basis,
            earlier_from_later: map,
            later_from_earlier: map.inverse()?,
            bend: Field::robust(near.iter().filter_map(shift).collect(), TIE_NEIGHBOURS),
            touch_up: Field::new(Vec::new(), 1),
            ties: agreeing.into_iter().map(|index| ties[index]).collect(),
        })
    }

    /// Far from its ties, a photo may show another surface than theirs. A model knows its own shape.
    pub fn is_tied_at(&self, at: &Point3<f64>) -> bool {
        self.sides[0].is_model() || self.ties.iter().any(|tie| (tie.at[0] - at).norm() <= TIED_PX * tie.pixel)
    }

    fn bent(&self, later: &Point3<f64>) -> Option<Point3<f64>> {
        self.earlier_from_later.apply(later).map(|at| at + self.bend.at(&at))
    }

    pub fn common(&self, later: &Point3<f64>) -> Option<Point3<f64>> {
        self.bent(later).map(|at| at + self.touch_up.at(&at))
    }

    /// A point of the common frame in a day's own.
    pub fn own(&self, day: usize, at: &Point3<f64>) -> Option<Point3<f64>> {
        if day == 0 {
            return Some(*at);
        }
        let bent = at - self.touch_up.at(at);
        self.later_from_earlier.apply(&(bent - self.bend.at(&(bent - self.bend.at(&bent)))))
    }

    pub fn own_normal(&self, day: usize, normal: &Vector3<f64>) -> Vector3<f64> {
        match self.later_from_earlier {
            Map::Space(similarity) if day == 1 => similarity.isometry.rotation * normal,
            _ => *normal,
        }
    }

    /// The day's photo that shows a place of the common frame most finely.
    pub fn best_photo(&self, day: usize, at: &Point3<f64>, normal: &Vector3<f64>) -> Option<usize> {
        self.sides[day].best_photo(&self.own(day, at)?, &self.own_normal(day, normal))
    }

    pub fn best_photos(&self, dot: &Dot) -> [Option<usize>; 2] {
        [0, 1].map(|day| self.best_photo(day, &dot.at, &dot.normal))
    }

    /// Later dots in the common frame, without those beyond the earlier photo's horizon.
    pub fn carry(&self, dots: &[Dot]) -> Vec<Dot> {
        let carry = |dot: &Dot| {
            let (normal, [along, across]) = match self.earlier_from_later {
                Map::Space(similarity) => (
                    similarity.isometry.rotation * dot.normal,
                    [dot.along, dot.across()].map(|way| similarity * way),
                ),
                // On a curved surface the ties know the slant better than one plane does.
                Map::Plane(_) => {
                    const REACH_PX: f64 = 30.0;
                    let stretched = |way: Vector3<f64>| {
                        let [from, to] =
                            [-REACH_PX, REACH_PX].map(|reach| self.bent(&(dot.at + way * reach)));
                        Some((to? - from?) / (2.0 * REACH_PX))
                    };
                    (dot.normal, [stretched(dot.along)?, stretched(dot.across())?])
                }
            };
            let (longer, along) = (along.norm(), along.try_normalize(1e-9)?);
            let wider = Some(along.cross(&across).norm()).filter(|&wider| wider > 1e-9)?;
            Some(Dot {
                at: self.common(&dot.at)?,
                normal,
                along,
                length: dot.length * longer,
                width: dot.width.map(|width| width * wider),
                pixel: dot.pixel * wider,
                mm: dot.mm.map(|[along, across]| [along / longer, across / wider]),
                ..*dot
            })
        };
        dots.par_iter().filter_map(carry).collect()
    }
}
