//! Placing one more photo by the points that it sees.

use hairline_geometry::{AbsolutePose, Camera, Estimator, View, median, ransac};
use nalgebra::{Isometry3, Point2, Point3};

use super::two_views::TwoViews;
use super::{Job, Mapper};
use crate::MatchedPair;
use crate::lenses::focal_is_guessed;
use crate::priors::{GEOTAG_SLACK_M, Trust};
use crate::ties::{Member, TOLERANCE};

const MIN_INLIERS: usize = 12;
const MIN_BRIDGING_INLIERS: usize = 4;
const MIN_INLIER_SHARE: f64 = 0.2;
/// Points that were placed from one side fit a new view less well than they will once it is adjusted.
const SLACK: f64 = 3.0;
/// Focal lengths that differ by less than this share are taken for one zoom setting.
pub const SAME_ZOOM: f64 = 0.04;
const MAX_SIGHTINGS: usize = 800;

/// A pair, the side of it that the new photo is on, and the view on the other side.
type Partner<'a> = (&'a MatchedPair, usize, View);

/// Placed points, and the pixels of the features that match them.
struct Sightings {
    points: Vec<Point3<f64>>,
    pixels: Vec<Point2<f64>>,
    tolerance_px: f64,
}

#[derive(Clone, Copy)]
struct Resection {
    camera: Camera,
    pose: Isometry3<f64>,
    inliers: usize,
}

impl Sightings {
    fn with_estimator<T>(&self, camera: &Camera, work: impl FnOnce(&AbsolutePose, f64) -> T) -> T {
        let seen: Vec<Point2<f64>> =
            self.pixels.iter().map(|pixel| camera.unproject(pixel).xy().into()).collect();
        work(&AbsolutePose { seen: &seen, points: &self.points }, self.tolerance_px / camera.focal_px())
    }

    fn count_inliers(&self, camera: &Camera, pose: &Isometry3<f64>, strictness: f64) -> usize {
        self.with_estimator(camera, |estimator, tolerance| {
            estimator.inliers(pose, tolerance / strictness).len()
        })
    }

    fn resect(&self, camera: Camera) -> Option<Resection> {
        let found = self.with_estimator(&camera, |estimator, tolerance| ransac(estimator, tolerance, 500))?;
        Some(Resection { camera, pose: found.model, inliers: found.inliers.len() })
    }

    /// The best resection at any focal length.
    fn resect_zoomed(&self, camera: Camera) -> Option<Resection> {
        let found = [1.0, 0.7, 1.4, 0.5, 2.0, 2.8, 4.0].into_iter().filter_map(|factor| {
            let Resection { camera, pose, .. } = self.resect(zoomed(camera, factor))?;
            let (_, factor) = self.with_estimator(&camera, |estimator, tolerance| {
                estimator.refine_with_zoom(&pose, &estimator.inliers(&pose, 2.0 * tolerance))
            });
            self.resect(zoomed(camera, factor.clamp(0.7, 1.4)))
        });
        found.reduce(|best, other| if other.inliers > best.inliers { other } else { best })
    }

    /// The best resection that takes a `step` of any length from the pose `start`.
    fn resect_along(
        &self,
        camera: Camera,
        start: &Isometry3<f64>,
        step: Isometry3<f64>,
    ) -> Option<Resection> {
        self.with_estimator(&camera, |estimator, tolerance| {
            let through_each_point =
                estimator.points.iter().zip(estimator.seen).take(50).filter_map(|(point, seen)| {
                    let (ray, turned) = (seen.to_homogeneous(), step.rotation * (start * point).coords);
                    let per_length = ray.cross(&step.translation.vector);
                    let length = -ray.cross(&turned).dot(&per_length) / per_length.norm_squared();
                    let pose =
                        Isometry3::from_parts((step.translation.vector * length).into(), step.rotation)
                            * start;
                    (length > 0.0).then(|| Resection {
                        camera,
                        pose,
                        inliers: estimator.inliers(&pose, tolerance).len(),
                    })
                });
            through_each_point.max_by_key(|found| found.inliers)
        })
    }

    fn suffice_for(&self, found: &Resection) -> bool {
        found.inliers >= MIN_INLIERS && found.inliers as f64 >= MIN_INLIER_SHARE * self.points.len() as f64
    }
}

fn zoomed(camera: Camera, factor: f64) -> Camera {
    Camera { fx: camera.fx * factor, fy: camera.fy * factor, ..camera }
}

impl Job<'_> {
    /// The prior of a photo's lens; `zoom` changes a focal length that is only a guess.
    pub fn starting_camera(&self, photo: usize, zoom: f64) -> Camera {
        let prior = self.lens_prior(photo);
        zoomed(prior.camera, if focal_is_guessed(prior) { zoom } else { 1.0 })
    }
}

impl Mapper<'_> {
    /// The model's cameras that the photo's metadata allows: several, if it hides the zoom setting.
    pub fn cameras_for(&self, photo: usize) -> impl Iterator<Item = usize> {
        (0..self.lenses.len()).filter(move |&camera| self.lenses[camera].0 == self.job.priors.lens_of[photo])
    }

    pub fn add_camera(&mut self, photo: usize, camera: Camera) -> usize {
        let lens = self.job.priors.lens_of[photo];
        self.lenses.push((lens, self.job.priors.lenses[lens]));
        self.ties.model.cameras.push(camera);
        self.lenses.len() - 1
    }

    pub fn place(&mut self, photo: usize, camera: usize, pose: Isometry3<f64>) {
        self.ties.add_view(View::new(photo, camera, pose));
        let mut partners: Vec<_> = self.job.partners(photo).collect();
        partners.sort_by_key(|partner| std::cmp::Reverse(partner.0.matches.inliers));
        for (pair, _, other) in partners {
            self.pull[other].add(self.job.trust(pair), pair.matches.inliers);
            if self.agrees(pair) {
                self.ties.link(pair, 1.5);
            }
        }
    }

    /// Through pairs that are trusted at least this much.
    fn sightings(&self, photo: usize, least_trust: Trust) -> Sightings {
        let features = &self.job.features[photo];
        let mut found = Vec::new();
        for (pair, side, other) in self.job.partners(photo) {
            let Some(view) = self.ties.view_of[other].filter(|_| self.job.trust(pair) >= least_trust) else {
                continue;
            };
            found.extend(pair.matches.features.iter().filter_map(|matched| {
                Some((matched[side], self.ties.position(Member::new(view, matched[1 - side]))?))
            }));
        }
        found.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.x.total_cmp(&b.1.x)));
        found.dedup();
        let some = found.iter().step_by(found.len().div_ceil(MAX_SIGHTINGS).max(1));
        let (pixels, points) =
            some.map(|&(feature, point)| (features.keypoints[usize::from(feature)].pixel(), point)).unzip();
        Sightings { points, pixels, tolerance_px: SLACK * (TOLERANCE * features.diagonal_px()).max(1.0) }
    }

    /// The placed photos that it matches: the most trusted first, and of those the strongest.
    fn placed_partners(&self, photo: usize) -> Vec<Partner<'_>> {
        let placed = self.job.partners(photo).filter_map(|(pair, side, other)| {
            Some((pair, side, self.ties.model.views[self.ties.view_of[other]?]))
        });
        let mut placed: Vec<_> = placed.collect();
        placed.sort_by_key(|(pair, ..)| std::cmp::Reverse((self.job.trust(pair), pair.matches.inliers)));
        placed
    }

    /// Whether a pose of the photo fits its matches with a placed one.
    fn suits(&self, partner @ (_, side, view): Partner, camera: Camera, pose: &Isometry3<f64>) -> bool {
        let step = pose * view.cam_from_world.inverse();
        self.two_views(partner, camera).allow(&if side == 1 { step } else { step.inverse() })
    }

    fn two_views(&self, (pair, side, partner): Partner, camera: Camera) -> TwoViews {
        let mut cameras = [self.ties.model.cameras[partner.camera]; 2];
        cameras[side] = camera;
        TwoViews::new(self.job, pair, cameras)
    }

    /// Whether the photo could be placed.
    pub fn register(&mut self, photo: usize) -> bool {
        let Some(&best_partner) = self.placed_partners(photo).first() else { return false };
        let resect = |least_trust| {
            let sightings = self.sightings(photo, least_trust);
            self.resect_with_any_camera(photo, &sightings).filter(|found| sightings.suffice_for(&found.1))
        };
        // Most matches may be with a face that only looks alike: the photo's neighbours have the last word.
        let trust = self.pull[photo].trust;
        let suits_partner = |(_, found): &(_, Resection)| self.suits(best_partner, found.camera, &found.pose);
        let found = match resect(Trust::LooksOnly) {
            found if trust == Trust::LooksOnly || found.as_ref().is_some_and(suits_partner) => found,
            _ => resect(trust),
        };
        let Some((camera, found)) = found.filter(|found| !self.geotags_object(photo, &found.1.pose)) else {
            return false;
        };
        let camera = camera.unwrap_or_else(|| self.add_camera(photo, found.camera));
        self.place(photo, camera, found.pose);
        true
    }

    /// Places a photo that shares many matches with one view but sees few placed points, as at a corner.
    ///
    /// The pair gives the turn and the direction of the step, which leaves the points only its length.
    pub fn bridge(&mut self, photo: usize) -> bool {
        let (trust, mut partners) = (self.pull[photo].trust, self.placed_partners(photo));
        partners
            .retain(|(pair, ..)| self.job.trust(pair) == trust && pair.matches.inliers >= 3 * MIN_INLIERS);
        let Some((&best @ (_, side, view), camera)) = partners.first().zip(self.cameras_for(photo).next())
        else {
            return false;
        };
        let (sightings, lens) = (self.sightings(photo, trust), self.ties.model.cameras[camera]);
        let relatives =
            self.two_views(best, lens).poses().into_iter().filter(|relative| relative.angle_deg > 3.0);
        let steps = relatives.map(|relative| if side == 1 { relative.pose } else { relative.pose.inverse() });
        let mut found: Vec<_> =
            steps.filter_map(|step| sightings.resect_along(lens, &view.cam_from_world, step)).collect();
        found.retain(|found| partners[1..].iter().all(|&partner| self.suits(partner, lens, &found.pose)));
        found.sort_by_key(|found| found.inliers);
        let Some(Resection { pose, inliers, .. }) = found.pop() else { return false };
        // A flat face gives two steps, and the points must tell them apart.
        let clear = found.last().is_none_or(|rival| inliers >= rival.inliers + 2);
        if !clear
            || inliers < MIN_BRIDGING_INLIERS.max(sightings.points.len() / 3)
            || self.geotags_object(photo, &pose)
        {
            return false;
        }
        self.bridged.push((photo, inliers));
        self.place(photo, camera, pose);
        true
    }

    /// The pose, with the index of its camera unless that is new to the model.
    fn resect_with_any_camera(
        &self,
        photo: usize,
        sightings: &Sightings,
    ) -> Option<(Option<usize>, Resection)> {
        let close_fits = |found: &Resection| sightings.count_inliers(&found.camera, &found.pose, SLACK);
        let cameras = &self.ties.model.cameras;
        let known = self
            .cameras_for(photo)
            .filter_map(|camera| Some((Some(camera), sightings.resect(cameras[camera])?)));
        let plain = known.max_by_key(|found| close_fits(&found.1));
        let plain =
            plain.or_else(|| Some((None, sightings.resect(self.job.starting_camera(photo, 1.0))?)))?;
        let guessed = focal_is_guessed(self.job.lens_prior(photo));
        // The first views must settle the focal length before others can be said to differ from it.
        if !guessed
            || self.settled_at < super::MIN_VIEWS
            || 10 * close_fits(&plain.1) > 6 * sightings.points.len()
        {
            return Some(plain);
        }
        let other_zoom = sightings.resect_zoomed(plain.1.camera).filter(|found| {
            let differs = |camera: usize| (found.camera.fx / cameras[camera].fx).ln().abs() > 2.0 * SAME_ZOOM;
            close_fits(found) > 3 * close_fits(&plain.1) / 2 + MIN_INLIERS
                && self.cameras_for(photo).all(differs)
        });
        other_zoom.map_or(Some(plain), |found| (!self.on_trial).then_some((None, found)))
    }

    /// Whether the photo was taken far from this pose, as at the next pier of the same design.
    ///
    /// One stray tag proves nothing, so the photo must match another whose tag is near its own.
    fn geotags_object(&self, photo: usize, pose: &Isometry3<f64>) -> bool {
        let (priors, views) = (self.job.priors, &self.ties.model.views);
        let tag_is_backed =
            self.job.partners(photo).any(|partner| self.job.trust(partner.0) > Trust::LooksOnly);
        if self.pull[photo].trust > Trust::LooksOnly || !tag_is_backed {
            return false;
        }
        let spans = views.iter().zip(views.iter().cycle().skip(views.len() / 2)).filter_map(|(a, b)| {
            Some(priors.metres_apart([a.photo, b.photo])? / (a.centre() - b.centre()).norm())
        });
        let Some(metres_per_unit) = median(spans) else { return false };
        let centre = hairline_geometry::camera_centre(pose);
        let excesses = self.job.partners(photo).filter_map(|(pair, _, other)| {
            let in_model = (views[self.ties.view_of[other]?].centre() - centre).norm() * metres_per_unit;
            Some(priors.metres_apart(pair.photos)? - 2.0 * in_model)
        });
        median(excesses).is_some_and(|excess| excess > GEOTAG_SLACK_M)
    }
}
