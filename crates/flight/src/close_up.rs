//! Plans near a model: from the user's wishes, through the checks, to flights and a shot list.

use hairline_geodesy::Geodetic;
use rayon::prelude::*;

use crate::air::{Airspace, SPARE_M, Sight, Sights, Solids, TakeOff};
use crate::extent::bounds;
use crate::outline::Outline;
use crate::patterns::cover::{Cover, Tally};
use crate::patterns::{holes, orbit, reshoot, sweep};
use crate::plan::{MAX_PHOTOS, control_among};
use crate::route::{Route, short_order};
use crate::site::{Planned, SQUARE_ON_DEG, Site, heading_across};
use crate::spots::{Spot, Spots};
use crate::{
    Access, Airborne, Concrete, Forecast, ManualShot, Map, Margin, Optics, Outlook, Plan, Point, Refusal,
    Rig, Scan, Shot, Vector,
};

/// Spots lie this share of a photo's height apart, or closer.
const SPOT_SPACING: f64 = 1.0 / 10.0;
const WIDEST_SPOT_M: f64 = 0.3;
/// A control point can be fixed by hand up to this height.
const WITHIN_REACH_M: f64 = 2.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    /// Round the pier nearest to a place.
    Orbit(Geodetic),
    /// Whatever faces about this true bearing.
    Face {
        bearing_deg: f64,
    },
    Soffit,
    Cover,
    /// What the scan's own photos left out, and its doubtful cracks.
    Recapture,
}

/// What waypoints need.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Launch {
    /// Its height is the model's there.
    pub take_off: Geodetic,
    /// Of the highest thing under any part of the flight, traffic included, above the take-off point.
    pub obstacle_height_m: f64,
    pub has_rtk: bool,
}

#[derive(Clone, Debug)]
pub struct CloseUp {
    pub pattern: Pattern,
    pub rig: Rig,
    pub crack_mm: f64,
    pub concrete: Concrete,
    pub shutter_s: Option<f64>,
    pub clearance_m: f64,
    /// Only what lies within it is photographed.
    pub outline: Option<Vec<Geodetic>>,
    /// With traffic, nothing that faces up is photographed or flown low over.
    pub has_traffic: bool,
    /// `None` makes only a shot list.
    pub launch: Option<Launch>,
}

/// The photos of a pattern, before they are put in order.
struct Photos {
    /// In the order of the pattern's lines.
    regular: Vec<Planned>,
    scattered: Vec<Planned>,
    /// For each spot, like the next.
    earlier: Vec<Tally>,
    is_reachable: Vec<bool>,
    notes: Vec<String>,
}

fn map_of(scan: &Scan) -> Result<&Map, Refusal> {
    scan.map.as_ref().ok_or(Refusal::NotOnEarth)
}

/// Nothing of the model may rise above the top of the box around the flight.
fn check_obstacle_height(scan: &Scan, [low, high]: [Point; 2], stated_m: f64) -> Result<(), Refusal> {
    let corners = scan.surface.mesh().vertices.iter().map(|vertex| Point::from(vertex.map(f64::from)));
    let within = corners.filter(|corner| corner.xy() >= low.xy() && corner.xy() <= high.xy());
    match within.map(|corner| corner.z - high.z).reduce(f64::max).filter(|&excess_m| excess_m > 0.0) {
        Some(excess_m) => Err(Refusal::ObstaclesHigher { model_m: stated_m + excess_m, stated_m }),
        None => Ok(()),
    }
}

impl CloseUp {
    pub fn plan(&self, scan: &Scan) -> Result<Plan, Refusal> {
        let optics = Optics::for_crack(&self.rig, self.crack_mm, self.concrete, self.shutter_s)?;
        let mut margin = self.margin(scan)?;
        self.check_room(&optics, &margin)?;
        if scan.surface.mesh().triangles.is_empty() {
            return Err(Refusal::NothingThere("no surface; reconstruct it without --sparse"));
        }
        let (solids, sights) = (Solids::new(&scan.surface, self.has_traffic), Sight::all(scan));
        let sights = Sights::new(&scan.surface, &sights);
        let (spots, normal) = self.targets(scan, &solids, &sights, &optics)?;

        let (air, take_off) = match self.launch {
            None => (Airspace::by_hand(&solids, margin), None),
            Some(Launch { take_off, obstacle_height_m, .. }) => {
                let map = map_of(scan)?;
                let place = map.locate(&take_off, "take-off point", "model")?;
                let margin_m = margin.total_m();
                let pad = TakeOff { solids: &solids, sights: &sights, margin_m, obstacle_height_m }
                    .at(&place, map)?;
                margin.take_off_m = pad.relief_m;
                self.check_room(&optics, &margin)?;
                let [mut low, mut high] = bounds(spots.all.iter().map(|spot| spot.point));
                let room = Vector::repeat(optics.stand_off_m + 2.0 * margin.total_m() + sights.blur_m);
                (low, high) = (low - room, high + room);
                high.z = pad.point.z + obstacle_height_m;
                // A return home can start anywhere, so the way to the pad counts too.
                let beside = Vector::new(1.0, 1.0, 0.0) * margin.total_m();
                let flown = [low.inf(&(pad.point - beside)), high.sup(&(pad.point + beside))];
                check_obstacle_height(scan, flown, obstacle_height_m)?;
                (Airspace::new(&solids, margin, scan, &sights, [low, high]), Some(pad.point))
            }
        };
        let (heading_deg, is_strict) =
            (heading_across(spots.all.iter().map(|spot| spot.point)), self.is_regular());
        let site = Site { rig: &self.rig, optics: &optics, air: &air, spots: &spots, is_strict, heading_deg };
        let photos = self.photos(&site, scan, normal)?;
        self.assemble(&site, scan, take_off, photos)
    }

    fn is_regular(&self) -> bool {
        !matches!(self.pattern, Pattern::Cover | Pattern::Recapture)
    }

    fn margin(&self, scan: &Scan) -> Result<Margin, Refusal> {
        let Some(launch) = self.launch else { return Ok(Margin::by_hand(self.clearance_m)) };
        let model_m = scan.uncertainty_m.ok_or(Refusal::ModelNotSurveyed)?;
        Ok(Margin { model_m, ..Margin::of_aircraft(&self.rig, self.clearance_m, launch.has_rtk) })
    }

    fn check_room(&self, optics: &Optics, margin: &Margin) -> Result<(), Refusal> {
        if optics.stand_off_m >= margin.total_m() + 2.0 * SPARE_M {
            return Ok(());
        }
        let advice = match self.launch {
            Some(Launch { has_rtk: false, .. }) => {
                "close passes need an aircraft with RTK (--rtk), or --by-hand"
            }
            Some(_) => "use a longer lens, look for wider cracks, or get a shot list with --by-hand",
            None => "use a longer lens, look for wider cracks, or state a smaller --clearance",
        };
        Err(Refusal::TooClose { stand_off_m: optics.stand_off_m, margin: *margin, advice: advice.into() })
    }

    /// The surface that the pattern is for, and for a sweep the way that it faces.
    fn targets(
        &self,
        scan: &Scan,
        solids: &Solids,
        sights: &Sights,
        optics: &Optics,
    ) -> Result<(Spots, Option<Vector>), Refusal> {
        let outline =
            self.outline.as_ref().map(|places| Outline::on(map_of(scan)?, places, "model")).transpose()?;
        let is_structure = |spot: &Spot| {
            !solids.ground.holds(&spot.point, spot.normal.z)
                && !solids.carries_traffic(&spot.point, &spot.normal)
                && outline.as_ref().is_none_or(|outline| outline.contains(&spot.point.xy()))
        };
        let (mesh, spacing_m) =
            (scan.surface.mesh(), (SPOT_SPACING * optics.footprint_m[1]).min(WIDEST_SPOT_M));
        let supposed = match self.is_regular() {
            true => Vec::new(),
            false => holes::beyond_rims(solids, sights, spacing_m, optics.footprint_m[1] / 2.0),
        };
        let spots_where = |is_wanted: &dyn Fn(&Spot) -> bool, otherwise| {
            let modelled = (0..mesh.triangles.len()).map(|triangle| mesh.corners(triangle));
            let triangles = modelled.chain(supposed.iter().copied());
            let spots = Spots::of(triangles, spacing_m, |spot| is_wanted(spot) && is_structure(spot))?;
            let spots = spots.without_clutter(&solids.ground);
            if spots.all.is_empty() { Err(Refusal::NothingThere(otherwise)) } else { Ok(spots) }
        };
        let roughly = match self.pattern {
            Pattern::Cover | Pattern::Recapture => {
                return Ok((spots_where(&|_| true, "nothing there but ground")?, None));
            }
            Pattern::Orbit(place) => {
                let place = map_of(scan)?.locate(&place, "pier", "model")?;
                let (is_upright, none) = (|spot: &Spot| spot.normal.z.abs() < 0.5, "no pier there");
                let upright = spots_where(&is_upright, none)?;
                let pier = orbit::pier_near(&upright, &solids.ground, &place)?;
                let cells: std::collections::HashSet<_> =
                    pier.iter().map(|spot| spot.cell(spacing_m)[0]).collect();
                let is_on_pier = |spot: &Spot| is_upright(spot) && cells.contains(&spot.cell(spacing_m)[0]);
                return Ok((spots_where(&is_on_pier, none)?, None));
            }
            Pattern::Soffit => -Vector::z(),
            Pattern::Face { bearing_deg } => {
                let convergence_deg = scan.map.as_ref().map_or(Ok(0.0), Map::convergence_deg)?;
                let (east, north) = (bearing_deg - convergence_deg).to_radians().sin_cos();
                Vector::new(east, north, 0.0)
            }
        };
        let none = "no surface that faces that way";
        let near = spots_where(&|spot| spot.normal.dot(&roughly) > 0.7, none)?;
        let normal = sweep::main_normal(&near.all, &roughly).ok_or(Refusal::NothingThere(none))?;
        let pitch_deg = (-normal.z).clamp(-1.0, 1.0).asin().to_degrees();
        let [lowest, highest] = self.rig.gimbal_deg;
        let needed_deg =
            pitch_deg.clamp(lowest, highest).clamp(pitch_deg - SQUARE_ON_DEG, pitch_deg + SQUARE_ON_DEG);
        if !self.rig.can_tilt_to(needed_deg) {
            return Err(Refusal::Gimbal { needed_deg, range_deg: self.rig.gimbal_deg });
        }
        let normal = if normal.z < -0.99 { -Vector::z() } else { normal };
        Ok((spots_where(&|spot| sweep::faces(spot, &normal), none)?, Some(normal)))
    }

    fn photos(&self, site: &Site, scan: &Scan, normal: Option<Vector>) -> Result<Photos, Refusal> {
        let regular = match (self.pattern, normal) {
            (_, Some(normal)) => sweep::sweep(site, &normal)?,
            (Pattern::Orbit(_), _) => orbit::orbit(site)?,
            _ => Vec::new(),
        };
        let mut earlier = vec![Tally::default(); site.spots.all.len()];
        let (mut scattered, mut notes) = (Vec::new(), Vec::new());
        if self.pattern == Pattern::Recapture {
            let glimpses = |(view, limit_px): (&hairline_geometry::View, &Option<f64>)| {
                let fine_m = limit_px.map_or(0.0, |limit_px| 1e-3 * self.crack_mm / limit_px);
                site.glimpses_of(scan.model.cameras[view.camera], view.cam_from_world, fine_m)
            };
            let views = scan.model.views.par_iter().zip(&scan.detection_limits_px);
            Tally::count(&mut earlier, &views.flat_map_iter(glimpses).collect::<Vec<_>>());
            let mut beyond_help = Vec::new();
            let is_asked_for = |point| site.spots.near(point, 1.5 * site.spots.spacing_m).next().is_some();
            for doubt in
                scan.doubts.iter().filter(|doubt| self.outline.is_none() || is_asked_for(&doubt.widest_at))
            {
                match reshoot::reshoot(site, doubt) {
                    Some(shots) => scattered.extend(shots),
                    None => beyond_help.push(doubt.id.as_str()),
                }
            }
            if !beyond_help.is_empty() {
                notes.push(format!(
                    "No finer photo of {} is possible within the margin; a longer lens or a gauge must settle the grade",
                    beyond_help.join(", ")
                ));
            }
        }
        let wanted = |tally: &Tally| match self.pattern {
            Pattern::Recapture if tally.reaches(Tally::COVERED) => Tally::default(),
            Pattern::Recapture => Tally::FILLED,
            Pattern::Cover => Tally::FULL,
            _ => Tally::ENOUGH,
        };
        let (wanted, mut tallies) = (earlier.iter().map(wanted).collect(), earlier.clone());
        regular.iter().chain(&scattered).for_each(|planned| Tally::count(&mut tallies, &planned.glimpses));
        let (more, is_reachable) = Cover { site, wanted, tallies }.photos(self.pattern == Pattern::Cover)?;
        scattered.extend(more);
        match regular.len() + scattered.len() {
            0 if !earlier.iter().any(|tally| tally.fine > 0) => Err(Refusal::OutOfReach(site.air.margin)),
            count if count > MAX_PHOTOS => Err(Refusal::TooLarge),
            _ => Ok(Photos { regular, scattered, earlier, is_reachable, notes }),
        }
    }

    fn assemble(
        &self,
        site: &Site,
        scan: &Scan,
        take_off: Option<Point>,
        photos: Photos,
    ) -> Result<Plan, Refusal> {
        let Photos { regular, scattered, earlier, is_reachable, notes } = photos;
        let in_order = |is_flown: bool| {
            let is_kind = |planned: &&Planned| (planned.access == Access::Waypoint) == is_flown;
            let mut ordered: Vec<&Planned> = regular.iter().filter(is_kind).collect();
            let rest: Vec<&Planned> = scattered.iter().filter(is_kind).collect();
            let start = ordered.last().map(|last| last.shot.position).or(take_off).unwrap_or_default();
            let shots: Vec<Shot> = rest.iter().map(|planned| planned.shot).collect();
            ordered.extend(short_order(&shots, &start).into_iter().map(|index| rest[index]));
            ordered
        };
        let (flown, by_hand) = (in_order(true), in_order(false));
        let fly = |((launch, take_off), ceiling_m): ((Launch, Point), f64)| {
            let (speed_m_s, slow_leg_m) = (site.optics.speed_m_s, 1.5 * site.optics.spacing_m[0]);
            let allows = &|from: &Point, to: &Point| site.air.allows(from, to);
            let route = Route { take_off, ceiling_m, speed_m_s, slow_leg_m, allows };
            let legs = route.legs(&flown.iter().map(|planned| planned.shot).collect::<Vec<_>>())?;
            Airborne::new(&route, &legs, &self.rig, launch.obstacle_height_m, launch.has_rtk)
        };
        let airborne = self.launch.zip(take_off).zip(site.air.ceiling_m()).map(fly).transpose()?;

        let and = |tallies: &[Tally], photos: &[&Planned]| {
            let mut tallies = tallies.to_vec();
            photos.iter().for_each(|planned| Tally::count(&mut tallies, &planned.glimpses));
            tallies
        };
        let after_flights = and(&earlier, &flown);
        let after_all = and(&after_flights, &by_hand);
        let stages =
            [(&earlier, Outlook::Done), (&after_flights, Outlook::Waypoints), (&after_all, Outlook::ByHand)];
        let outlook = |spot: usize| {
            let otherwise = if is_reachable[spot] { Outlook::Missed } else { Outlook::OutOfReach };
            stages
                .iter()
                .find(|(tallies, _)| tallies[spot].reaches(Tally::COVERED))
                .map_or(otherwise, |stage| stage.1)
        };
        let ground = &site.air.solids.ground;
        let well_seen = site.spots.all.iter().zip(&after_all).filter(|(_, tally)| tally.reaches(Tally::FULL));
        let (low, high): (Vec<Point>, Vec<Point>) =
            well_seen.map(|(spot, _)| spot.point).partition(|point| ground.height_of(point) < WITHIN_REACH_M);
        let manual = |Planned { shot, access, crack, .. }: &Planned| ManualShot {
            shot: *shot,
            why: *access,
            above_ground_m: ground.height_of(&shot.position),
            crack: crack.clone(),
        };
        Ok(Plan {
            title: match self.pattern {
                Pattern::Orbit(_) => "Orbit of a pier",
                Pattern::Face { .. } => "Sweep of a face",
                Pattern::Soffit => "Sweep of the soffit",
                Pattern::Cover => "Full coverage",
                Pattern::Recapture => "Re-capture",
            },
            rig: self.rig.clone(),
            crack_mm: Some(self.crack_mm),
            optics: *site.optics,
            margin: site.air.margin,
            map: scan.map.clone(),
            airborne,
            manual: by_hand.into_iter().map(manual).collect(),
            control: control_among(if low.is_empty() { &high } else { &low }),
            forecast: Forecast::new(site.spots, outlook),
            notes,
        })
    }
}
