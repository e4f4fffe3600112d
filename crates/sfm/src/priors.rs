//! What is known of the photos before their pixels are compared.

use hairline_geometry::{LensPrior, median};
use hairline_photo::{Geotag, Gimbal, Metadata};
use nalgebra::{Point3, Vector3};
use serde::{Deserialize, Serialize};

use crate::lenses::{lens_prior, share_a_lens};
use crate::neighbours::keep_least;

/// What two geotags of one flight may be off by, against each other.
pub(crate) const GEOTAG_SLACK_M: f64 = 10.0;
const NEAREST_TAGS: usize = 4;
const FOLLOWING_PHOTOS: usize = 2;

/// A photo without its pixels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Capture {
    pub name: String,
    /// The width and height that the sensor recorded.
    pub size: [usize; 2],
    pub metadata: Metadata,
}

/// Why two photos that match are believed to show the same thing, and not two things that look alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trust {
    #[default]
    LooksOnly,
    NearbyTags,
    TakenInTurn,
}

#[derive(Clone, Debug)]
pub struct Priors {
    /// One for each distinct camera or zoom setting.
    pub lenses: Vec<LensPrior>,
    /// For each photo, its index into `lenses`.
    pub lens_of: Vec<usize>,
    in_capture_order: Vec<usize>,
    turn_of: Vec<usize>,
    places: Vec<Option<Point3<f64>>>,
    headings: Vec<Option<Vector3<f64>>>,
    nearest_tags: Vec<Vec<usize>>,
    /// Photos taken in turn whose tags are further apart than this show different things.
    longest_step_m: f64,
    /// False when the tags show that the photos are in no useful order.
    order_follows_path: bool,
}

impl Priors {
    /// `captures` are in the order of their names, which stands in for capture times that are missing.
    pub fn new(captures: &[Capture]) -> Priors {
        let mut firsts: Vec<&Capture> = Vec::new();
        let lens_of = captures.iter().map(|capture| {
            firsts.iter().position(|first| share_a_lens(first, capture)).unwrap_or_else(|| {
                firsts.push(capture);
                firsts.len() - 1
            })
        });
        let lens_of = lens_of.collect();
        let mut in_capture_order: Vec<usize> = (0..captures.len()).collect();
        in_capture_order.sort_by_key(|&photo| &captures[photo].metadata.taken);
        let mut turn_of = vec![0; captures.len()];
        in_capture_order.iter().enumerate().for_each(|(turn, &photo)| turn_of[photo] = turn);

        let mut priors = Priors {
            lenses: firsts.into_iter().map(lens_prior).collect(),
            lens_of,
            in_capture_order,
            turn_of,
            places: captures.iter().map(|capture| capture.metadata.geotag.map(place)).collect(),
            headings: captures.iter().map(|capture| capture.metadata.dji.gimbal.map(heading)).collect(),
            nearest_tags: Vec::new(),
            longest_step_m: f64::INFINITY,
            order_follows_path: true,
        };
        priors.nearest_tags = (0..captures.len()).map(|photo| priors.find_nearest_tags(photo)).collect();
        let steps =
            priors.in_capture_order.windows(2).filter_map(|pair| priors.metres_apart([pair[0], pair[1]]));
        let gaps = priors
            .nearest_tags
            .iter()
            .enumerate()
            .filter_map(|(photo, nearest)| priors.metres_apart([photo, *nearest.get(1)?]));
        if let Some((step, gap)) = median(steps).zip(median(gaps)) {
            priors.longest_step_m = GEOTAG_SLACK_M + 4.0 * step;
            priors.order_follows_path = step <= 2.5 * gap;
        }
        priors
    }

    fn find_nearest_tags(&self, photo: usize) -> Vec<usize> {
        let mut nearest = [(f64::INFINITY, 0); NEAREST_TAGS];
        for other in
            (0..self.places.len()).filter(|&other| other != photo && !self.face_each_other([photo, other]))
        {
            keep_least(&mut nearest, (self.metres_apart([photo, other]).unwrap_or(f64::INFINITY), other));
        }
        nearest.iter().filter(|entry| entry.0.is_finite()).map(|entry| entry.1).collect()
    }

    pub(crate) fn metres_apart(&self, [a, b]: [usize; 2]) -> Option<f64> {
        Some((self.places[a]? - self.places[b]?).norm())
    }

    pub(crate) fn steps_apart(&self, [a, b]: [usize; 2]) -> usize {
        self.turn_of[a].abs_diff(self.turn_of[b])
    }

    /// Cameras that look in opposite directions cannot see the same face.
    pub(crate) fn face_each_other(&self, [a, b]: [usize; 2]) -> bool {
        self.headings[a].zip(self.headings[b]).is_some_and(|(a, b)| a.dot(&b) < -0.7)
    }

    /// `in_order` says whether the matches bear the capture order out.
    pub(crate) fn trust(&self, pair @ [a, b]: [usize; 2], in_order: bool) -> Trust {
        if self.metres_apart(pair).is_some_and(|metres| metres > self.longest_step_m) {
            Trust::LooksOnly
        } else if in_order && self.order_follows_path && self.steps_apart(pair) <= FOLLOWING_PHOTOS {
            Trust::TakenInTurn
        } else if self.nearest_tags[a].contains(&b) || self.nearest_tags[b].contains(&a) {
            Trust::NearbyTags
        } else {
            Trust::LooksOnly
        }
    }

    /// Photos taken in turn or close together, with the lower index first.
    pub(crate) fn likely_pairs(&self) -> impl Iterator<Item = [usize; 2]> {
        let pairs = self.in_capture_order.iter().enumerate().flat_map(|(turn, &photo)| {
            let following = self.in_capture_order[turn + 1..].iter().take(FOLLOWING_PHOTOS);
            following.chain(&self.nearest_tags[photo]).map(move |&other| [photo.min(other), photo.max(other)])
        });
        pairs.filter(|&pair| !self.face_each_other(pair))
    }
}

/// On a sphere, which is true enough to tell near from far.
fn place(tag: Geotag) -> Point3<f64> {
    let up = unit_vector(tag.longitude_deg, tag.latitude_deg);
    (up * (6_371_000.0 + tag.altitude_m.unwrap_or(0.0))).into()
}

fn heading(gimbal: Gimbal) -> Vector3<f64> {
    unit_vector(gimbal.yaw_deg, gimbal.pitch_deg)
}

fn unit_vector(around_deg: f64, above_deg: f64) -> Vector3<f64> {
    let (around, above) = (around_deg.to_radians(), above_deg.to_radians());
    Vector3::new(above.cos() * around.cos(), above.cos() * around.sin(), above.sin())
}
