//! The first flight: straight down and obliquely from four sides, above everything.

use hairline_geodesy::Geodetic;
use hairline_surface::{Mesh, RayCaster};
use nalgebra::{Point2, Vector2};
use rayon::prelude::*;

use crate::extent::bounds;
use crate::outline::Outline;
use crate::patterns::cover::Tally;
use crate::patterns::stations;
use crate::plan::{MAX_PHOTOS, control_among};
use crate::route::Route;
use crate::site::Viewpoint;
use crate::spots::Spots;
use crate::{Airborne, Forecast, Map, Margin, Optics, Outlook, Plan, Point, Refusal, Rig, Shot, Vector};

const OVERLAP: f64 = 0.75;
const OBLIQUE_DEG: f64 = -45.0;
/// Above the obstacles, unless a height is given. Any lower takes many more photos.
const USUAL_HEADROOM_M: f64 = 25.0;

#[derive(Clone, Debug)]
pub struct Overview {
    pub rig: Rig,
    pub outline: Vec<Geodetic>,
    /// Its height does not count.
    pub take_off: Geodetic,
    /// Of the highest thing under any part of the flight, above the take-off point like the next.
    pub obstacle_height_m: f64,
    pub height_m: Option<f64>,
    pub clearance_m: f64,
    pub has_rtk: bool,
    pub shutter_s: Option<f64>,
}

impl Overview {
    pub fn plan(&self) -> Result<Plan, Refusal> {
        let (rig, map) = (&self.rig, Map::around(&Geodetic { height_m: 0.0, ..self.take_off })?);
        let outline = Outline::on(&map, &self.outline, "take-off point")?;
        if let Some(needed_deg) = [-90.0, OBLIQUE_DEG].into_iter().find(|&pitch| !rig.can_tilt_to(pitch)) {
            return Err(Refusal::Gimbal { needed_deg, range_deg: rig.gimbal_deg });
        }
        let margin = Margin::of_aircraft(rig, self.clearance_m, self.has_rtk);
        let least_m = self.obstacle_height_m + margin.total_m().max(rig.closest_focus_m);
        let height_m = self.height_m.unwrap_or(least_m.max(self.obstacle_height_m + USUAL_HEADROOM_M).ceil());
        if height_m < least_m {
            return Err(Refusal::TooLow { height_m, least_m: least_m.ceil(), margin });
        }
        // The overlap is least on the highest thing.
        let optics = Optics::at(rig, height_m - self.obstacle_height_m, OVERLAP, self.shutter_s);
        let shots = self.shots(&outline, &optics, height_m)?;
        let route = Route {
            take_off: Point::origin(),
            ceiling_m: height_m,
            speed_m_s: optics.speed_m_s,
            slow_leg_m: 1.5 * optics.spacing_m[0],
            allows: &|from, to| from.z.min(to.z) >= least_m,
        };
        let airborne =
            Airborne::new(&route, &route.legs(&shots)?, rig, self.obstacle_height_m, self.has_rtk)?;

        let is_within = |metres: &f64| shots.iter().all(|shot| outline.is_near(&shot.position.xy(), *metres));
        let beyond_m = (1..).map(|tens| f64::from(tens) * 10.0).find(is_within).unwrap_or_default();
        let note = format!(
            "The oblique photos are taken from up to {beyond_m} m outside the outline; the obstacle height must \
             hold there too"
        );
        let edge =
            outline.edges().flat_map(|[from, to]| [0.0, 0.25, 0.5, 0.75].map(|share| from.lerp(&to, share)));
        Ok(Plan {
            title: "Overview",
            rig: rig.clone(),
            crack_mm: None,
            optics,
            margin,
            map: Some(map),
            airborne: Some(airborne),
            manual: Vec::new(),
            control: control_among(&edge.map(|place| place.coords.push(0.0).into()).collect::<Vec<_>>()),
            forecast: self.forecast(&outline, &shots)?,
            notes: vec![note],
        })
    }

    /// One grid for each view, with its lines along the outline, each begun where the last one ended.
    fn shots(&self, outline: &Outline, optics: &Optics, height_m: f64) -> Result<Vec<Shot>, Refusal> {
        let along = outline.lengthwise();
        let across = Vector2::new(-along.y, along.x);
        let views = [(along, -90.0), (along, OBLIQUE_DEG), (across, OBLIQUE_DEG)];
        let mut shots: Vec<Shot> = Vec::new();
        for (facing, pitch_deg) in views.into_iter().chain([(-along, OBLIQUE_DEG), (-across, OBLIQUE_DEG)]) {
            let [sideways_m, forward_m] = optics.spacing_m;
            // Moving ahead, an oblique photo loses its sides as well as its lower edge.
            let forward_m = if pitch_deg == OBLIQUE_DEG { 0.85 * forward_m } else { forward_m };
            let steps = if facing.dot(&along).abs() > 0.5 {
                [forward_m, sideways_m]
            } else {
                [sideways_m, forward_m]
            };
            let [places, lines] = [(along, steps[0]), (across, steps[1])].map(|(axis, step)| {
                let [from, to] = outline.span(&axis);
                // Two lines at the least, since one cannot fix a model's roll.
                let extra = ((0.6 * step - (to - from)) / 2.0).max(0.0);
                stations([from - extra, to + extra], step)
            });
            if places.len() * lines.len() > 100 * MAX_PHOTOS {
                return Err(Refusal::TooLarge);
            }
            let heading_deg = facing.x.atan2(facing.y).to_degrees();
            let outward = -Shot { position: Point::origin(), heading_deg, pitch_deg, distance_m: 0.0 }.gaze();
            let aim_m = self.obstacle_height_m / 2.0;
            let shot = |aim: Point2<f64>| {
                let shot = Shot::of(
                    &aim.coords.push(aim_m).into(),
                    &outward,
                    (height_m - aim_m) / outward.z,
                    heading_deg,
                );
                Shot { position: shot.position.xy().coords.push(height_m).into(), pitch_deg, ..shot }
            };
            let line = |offset: &f64| {
                let aims = places.iter().map(|&place| Point2::from(along * place + across * *offset));
                aims.filter(|aim| outline.is_near(aim, sideways_m)).map(shot).collect::<Vec<Shot>>()
            };
            let mut lines: Vec<Vec<Shot>> = lines.iter().map(line).filter(|line| !line.is_empty()).collect();
            let remoteness = |shots: &[Shot], shot: &Shot| {
                (shot.position - shots.last().map_or(Point::origin(), |last| last.position)).norm()
            };
            if remoteness(&shots, &lines[lines.len() - 1][0]) < remoteness(&shots, &lines[0][0]) {
                lines.reverse();
            }
            for mut line in lines {
                if remoteness(&shots, &line[line.len() - 1]) < remoteness(&shots, &line[0]) {
                    line.reverse();
                }
                shots.extend(line);
            }
        }
        if shots.len() > MAX_PHOTOS { Err(Refusal::TooLarge) } else { Ok(shots) }
    }

    /// Of level ground at the height of the take-off point.
    fn forecast(&self, outline: &Outline, shots: &[Shot]) -> Result<Forecast, Refusal> {
        let [low, high] = bounds(outline.corners().iter().map(|at| at.coords.push(0.0).into()));
        let (a, b) = (Point::new(high.x, low.y, 0.0), Point::new(low.x, high.y, 0.0));
        let spacing_m = (high - low).norm() / 200.0;
        let is_inside = |spot: &crate::spots::Spot| outline.contains(&spot.point.xy());
        let spots = Spots::of([[low, a, high], [low, high, b]].into_iter(), spacing_m, is_inside)?;
        let nothing = RayCaster::new(Mesh::default());
        let glimpses = |shot: &Shot| {
            let helpful_m = 2.5 * shot.distance_m / self.rig.focal_px / shot.gaze().dot(&-Vector::z());
            let (camera, cam_from_world) = (self.rig.camera(), shot.cam_from_world());
            let (sharp_m, fine_m) = ([0.0, f64::INFINITY], helpful_m);
            Viewpoint { camera, cam_from_world, sharp_m, fine_m, helpful_m, least_facing: 0.0, border: 0.0 }
                .glimpses(&spots, &nothing)
        };
        let mut tallies = vec![Tally::default(); spots.all.len()];
        for shots in shots.chunks(64) {
            let glimpses: Vec<_> = shots.par_iter().flat_map_iter(glimpses).collect();
            Tally::count(&mut tallies, &glimpses);
        }
        let outlook = |spot: usize| {
            if tallies[spot].reaches(Tally::FULL) { Outlook::Waypoints } else { Outlook::Missed }
        };
        Ok(Forecast::new(&spots, outlook))
    }
}
