//! Cracks that wander, taper and branch, with their true measurements.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use nalgebra::{Point2, Vector2};

use crate::random::Dice;
use crate::{Bounds, Stroke};

/// Light from the bottom of a crack as a share of the surface's. A camera's tone curve turns it into
/// about a tenth of the surface's JPEG value.
const FLOOR: RangeInclusive<f64> = 0.02..=0.06;
const WANDER_RAD: RangeInclusive<f64> = 0.1..=0.3;
/// Points of a centreline to the shortest wiggle.
const STEPS_PER_GRAIN: f64 = 4.0;
/// Width at a tapered tip as a share of the full width.
const TIP: f64 = 0.35;

/// One crack to grow. Surface axes are x right and y down.
#[derive(Clone, Debug)]
pub struct CrackSpec {
    pub start_mm: Point2<f64>,
    /// 0 runs to the right and a quarter turn runs down.
    pub heading_rad: f64,
    /// Of the trunk, along its wiggles.
    pub length_mm: f64,
    /// Typical of the trunk; [`Crack::mean_width_mm`] gives the truth.
    pub width_mm: f64,
    /// Whether the crack narrows towards its tips.
    pub taper: bool,
    /// Side branches. One that finds no room is left out.
    pub branches: usize,
    /// Spread of the heading at each scale; 0 gives a ruler-straight crack.
    pub wander_rad: f64,
    /// Relative spread of the width along the crack; 0 keeps it even.
    pub wobble: f64,
    /// The shortest wiggle, or more where the crack is too wide for it.
    pub grain_mm: f64,
    pub seed: u64,
}

impl Default for CrackSpec {
    fn default() -> CrackSpec {
        CrackSpec {
            start_mm: Point2::origin(),
            heading_rad: 0.0,
            length_mm: 100.0,
            width_mm: 0.5,
            taper: true,
            branches: 0,
            wander_rad: 0.2,
            wobble: 0.15,
            grain_mm: 1.5,
            seed: 0,
        }
    }
}

/// Cracks to place at random.
#[derive(Clone, Debug)]
pub struct Scatter {
    /// Fewer come out if there is no room.
    pub count: usize,
    /// Each doubling is as likely as the next.
    pub width_mm: RangeInclusive<f64>,
    pub length_mm: RangeInclusive<f64>,
    pub taper: bool,
    /// The chance of a side branch, and then of a second.
    pub branching: f64,
    pub grain_mm: RangeInclusive<f64>,
    /// Clear surface between cracks, and between a crack and the edge of the area.
    pub gap_mm: f64,
    pub seed: u64,
}

impl Scatter {
    /// Six cracks 0.6 to 12 px wide and 250 to 700 px long, for photos of the given resolution.
    pub fn at_resolution(mm_per_px: f64) -> Scatter {
        let px = |low: f64, high: f64| low * mm_per_px..=high * mm_per_px;
        Scatter {
            count: 6,
            width_mm: px(0.6, 12.0),
            length_mm: px(250.0, 700.0),
            taper: true,
            branching: 0.35,
            grain_mm: px(4.0, 8.0),
            gap_mm: 40.0 * mm_per_px,
            seed: 0,
        }
    }

    /// New cracks in `area` that keep clear of `existing` ones and of each other, with all their points
    /// `allowed`.
    pub fn place(
        &self,
        area: &Bounds,
        existing: &[Crack],
        allowed: impl Fn(&Point2<f64>) -> bool,
    ) -> Vec<Crack> {
        let mut dice = Dice::new(self.seed, "scatter");
        let mut placed: Vec<Crack> = Vec::new();
        for _ in 0..self.count {
            // The width is drawn once, or thin cracks, which fit more easily, would crowd out wide ones.
            let width_mm = dice.log_within(&self.width_mm);
            let inner = area.grown(-self.gap_mm - width_mm);
            let fits = |crack: &Crack| {
                crack.points().all(|(point, _)| inner.contains(point) && allowed(point))
                    && !existing.iter().chain(&placed).any(|other| other.is_near(crack, self.gap_mm))
            };
            let found = (0..200).map(|_| Crack::grow(&self.draw(width_mm, &inner, &mut dice))).find(fits);
            placed.extend(found);
        }
        placed
    }

    fn draw(&self, width_mm: f64, area: &Bounds, dice: &mut Dice) -> CrackSpec {
        let (heading_rad, length_mm) = (dice.between(0.0, TAU), dice.within(&self.length_mm));
        CrackSpec {
            start_mm: area.random_point(dice) - direction(heading_rad) * length_mm / 2.0,
            heading_rad,
            length_mm,
            width_mm,
            taper: self.taper,
            branches: (0..2).take_while(|_| dice.chance(self.branching)).count(),
            wander_rad: dice.within(&WANDER_RAD),
            grain_mm: dice.within(&self.grain_mm),
            seed: dice.seed(),
            ..CrackSpec::default()
        }
    }
}

/// One connected crack: the truth that measurements are scored against.
#[derive(Clone, Debug)]
pub struct Crack {
    /// The trunk, then the side branches, each of which starts on the trunk's centreline.
    pub branches: Vec<Stroke>,
    /// Light from its bottom as a share of the surface's.
    pub floor: f32,
}

impl Crack {
    pub fn grow(spec: &CrackSpec) -> Crack {
        let mut dice = Dice::new(spec.seed, "crack");
        let floor = dice.within(&FLOOR) as f32;
        let mut crack = Crack { branches: vec![grow_stroke(spec, true, &mut dice)], floor };
        for _ in 0..spec.branches {
            let branch = (0..30).find_map(|_| crack.try_branch(spec, &mut dice));
            crack.branches.extend(branch);
        }
        crack
    }

    /// Of all branches.
    pub fn length_mm(&self) -> f64 {
        self.branches.iter().map(Stroke::length_mm).sum()
    }

    /// Area over length.
    pub fn mean_width_mm(&self) -> f64 {
        self.branches.iter().map(Stroke::area_mm2).sum::<f64>() / self.length_mm()
    }

    /// The largest running median over 10 mm or 15 px, whichever is longer.
    pub fn max_width_mm(&self, mm_per_px: f64) -> f64 {
        let window_mm = f64::max(10.0, 15.0 * mm_per_px);
        let medians = self.branches.iter().flat_map(|branch| {
            let widths = branch.widths_mm();
            let step_mm = branch.length_mm() / (widths.len() - 1) as f64;
            widths
                .windows(((window_mm / step_mm).round() as usize + 1).min(widths.len()))
                .map(|window| *window.to_vec().select_nth_unstable_by(window.len() / 2, f64::total_cmp).1)
        });
        medians.fold(0.0, f64::max)
    }

    /// Every point of every branch, with the width there.
    pub fn points(&self) -> impl Iterator<Item = (&Point2<f64>, f64)> {
        self.branches
            .iter()
            .flat_map(|branch| branch.points_mm().iter().zip(branch.widths_mm().iter().copied()))
    }

    fn is_near(&self, other: &Crack, gap_mm: f64) -> bool {
        other.points().any(|(point, width)| self.has_near(point, gap_mm + width / 2.0))
    }

    fn has_near(&self, point: &Point2<f64>, margin_mm: f64) -> bool {
        self.branches.iter().any(|branch| branch.is_near(point, margin_mm))
    }

    /// A side branch, unless it runs back into the crack or along it.
    fn try_branch(&self, trunk: &CrackSpec, dice: &mut Dice) -> Option<Stroke> {
        let points = self.branches[0].points_mm();
        let side = if dice.chance(0.5) { 1.0 } else { -1.0 };
        let spec = CrackSpec {
            start_mm: points[(dice.between(0.25, 0.75) * points.len() as f64) as usize],
            heading_rad: trunk.heading_rad + side * dice.between(0.6, 1.3),
            length_mm: trunk.length_mm * dice.between(0.2, 0.45),
            width_mm: trunk.width_mm * dice.between(0.6, 0.9),
            ..trunk.clone()
        };
        let branch = grow_stroke(&spec, false, dice);
        let step_mm = spec.length_mm / (branch.points_mm().len() - 1) as f64;
        let leaves = branch.points_mm().iter().enumerate().all(|(index, point)| {
            let clearance_mm = 0.4 * step_mm * index as f64 - trunk.width_mm - trunk.grain_mm;
            clearance_mm <= 0.0 || !self.has_near(point, clearance_mm)
        });
        leaves.then_some(branch)
    }
}

fn direction(heading_rad: f64) -> Vector2<f64> {
    Vector2::new(heading_rad.cos(), heading_rad.sin())
}

fn grow_stroke(spec: &CrackSpec, is_trunk: bool, dice: &mut Dice) -> Stroke {
    // A wiggle shorter than the width would vanish inside the crack, yet count towards its length.
    let grain_mm = spec.grain_mm.hypot(1.2 * spec.width_mm);
    let steps = (spec.length_mm / grain_mm * STEPS_PER_GRAIN).ceil().max(2.0) as usize;
    let mut turns = vec![0.0; steps];
    for (grains, strength) in [(1.0, 1.0), (3.0, 0.8), (9.0, 0.64), (27.0, 0.5)] {
        for (turn, noise) in turns.iter_mut().zip(dice.smooth_noise(steps, grains * STEPS_PER_GRAIN)) {
            *turn += spec.wander_rad * strength * noise;
        }
    }
    let mut points = vec![spec.start_mm];
    for (index, turn) in turns.into_iter().enumerate() {
        // Short of a quarter turn, the crack cannot cross itself.
        let step = direction(spec.heading_rad + turn.clamp(-1.3, 1.3)) * spec.length_mm / steps as f64;
        points.push(points[index] + step);
    }
    let [quick, slow] = [1.5, 12.0].map(|grains| dice.smooth_noise(steps + 1, grains * STEPS_PER_GRAIN));
    let width_at = |index: usize| {
        let along = index as f64 / steps as f64;
        let from_tip = if is_trunk { along.min(1.0 - along) } else { 1.0 - along };
        let taper = if spec.taper { (TIP + 4.0 * from_tip).min(1.0) } else { 1.0 };
        spec.width_mm * taper * (spec.wobble * (quick[index] + slow[index])).exp()
    };
    Stroke::new(points, (0..=steps).map(width_at).collect())
}
