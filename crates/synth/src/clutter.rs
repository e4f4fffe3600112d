//! What real concrete carries besides cracks, and a detector must not take for one.

use std::f64::consts::TAU;

use nalgebra::{Point2, Vector2};

use crate::random::Dice;
use crate::{Blot, BlotKind, Bounds, Mark, Skin, Stroke};

/// The size of a formwork panel.
const PANEL_MM: [f64; 2] = [2400.0, 1200.0];

/// Which kinds to add. The default has all; each that is on appears at least once, however small the area.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clutter {
    pub joints: bool,
    pub form_lines: bool,
    pub tie_holes: bool,
    pub stains: bool,
    pub shadows: bool,
    pub blank_areas: bool,
}

impl Default for Clutter {
    fn default() -> Clutter {
        Clutter {
            joints: true,
            form_lines: true,
            tie_holes: true,
            stains: true,
            shadows: true,
            blank_areas: true,
        }
    }
}

impl Clutter {
    pub const NONE: Clutter = Clutter {
        joints: false,
        form_lines: false,
        tie_holes: false,
        stains: false,
        shadows: false,
        blank_areas: false,
    };

    /// Spreads clutter over an area of a skin. Switching one kind moves none of the others.
    pub fn add_to(&self, skin: &mut Skin, area: &Bounds) {
        type Adder = fn(&mut Skin, &Bounds, &mut Dice);
        let kinds: [(bool, &str, Adder); 6] = [
            (self.joints, "joints", add_joints),
            (self.form_lines, "form lines", add_form_lines),
            (self.tie_holes, "tie holes", add_tie_holes),
            (self.blank_areas, "blank areas", add_blank_areas),
            (self.stains, "stains", add_stains),
            (self.shadows, "shadows", add_shadow),
        ];
        for (_, name, add) in kinds.into_iter().filter(|kind| kind.0) {
            add(skin, area, &mut Dice::new(skin.concrete.seed, name));
        }
    }
}

/// Evenly spaced places along one axis of an area.
fn stations(area: &Bounds, axis: usize, spacing_mm: f64, dice: &mut Dice) -> Vec<f64> {
    let first = area.min[axis] + dice.between(0.1, 0.9) * spacing_mm.min(area.size()[axis]);
    (0..).map(|index| first + f64::from(index) * spacing_mm).take_while(|&at| at < area.max[axis]).collect()
}

/// A line at `station` on one axis that runs along the other, well past the area.
fn line_across(area: &Bounds, axis: usize, station: f64, width_mm: f64) -> Stroke {
    let Bounds { mut min, mut max } = area.grown(area.size().max());
    (min[axis], max[axis]) = (station, station);
    Stroke::straight(min, max, width_mm)
}

fn add_joints(skin: &mut Skin, area: &Bounds, dice: &mut Dice) {
    for station in stations(area, 0, 2.0 * PANEL_MM[0], dice) {
        let stroke = line_across(area, 0, station, dice.between(4.0, 12.0));
        skin.marks.push(Mark { stroke, light: dice.between(0.2, 0.5) as f32 });
    }
}

fn add_form_lines(skin: &mut Skin, area: &Bounds, dice: &mut Dice) {
    for (axis, spacing_mm) in PANEL_MM.into_iter().enumerate() {
        for station in stations(area, axis, spacing_mm, dice) {
            let stroke = line_across(area, axis, station, dice.between(0.8, 2.5));
            skin.marks.push(Mark { stroke, light: dice.between(0.5, 0.8) as f32 });
        }
    }
}

fn add_tie_holes(skin: &mut Skin, area: &Bounds, dice: &mut Dice) {
    let rows = stations(area, 1, PANEL_MM[1], dice);
    for x in stations(area, 0, PANEL_MM[0] / 2.0, dice) {
        let hole = |&y: &f64| Mark { stroke: Stroke::dot(Point2::new(x, y), 22.0), light: 0.2 };
        skin.marks.extend(rows.iter().map(hole));
    }
}

/// How many things to add at a given density, and a typical size that suits the area.
fn count_and_size(area: &Bounds, per_m2: f64) -> (usize, f64) {
    ((area.size().product() * 1e-6 * per_m2).ceil() as usize, area.size().min().min(1500.0))
}

fn add_blank_areas(skin: &mut Skin, area: &Bounds, dice: &mut Dice) {
    let (count, size_mm) = count_and_size(area, 0.1);
    for _ in 0..count {
        let (from_mm, radius_mm) = (area.random_point(dice), size_mm * dice.between(0.12, 0.22));
        let to_mm = from_mm + Vector2::new(dice.normal(), dice.normal()) * radius_mm;
        skin.blots.push(Blot { kind: BlotKind::Blank, from_mm, to_mm, radius_mm, soft_mm: radius_mm / 3.0 });
    }
}

/// Damp patches, and streaks where water has run down.
fn add_stains(skin: &mut Skin, area: &Bounds, dice: &mut Dice) {
    let (count, size_mm) = count_and_size(area, 0.3);
    for (radius, drop) in [(0.2, 0.1), (0.04, 0.6), (0.02, 0.4)].repeat(count) {
        let (from_mm, radius_mm) = (area.random_point(dice), size_mm * radius * dice.between(0.5, 1.2));
        let to_mm = from_mm + Vector2::new(0.02 * dice.normal(), dice.between(0.5, 1.5)) * drop * size_mm;
        let kind = BlotKind::Stain(dice.between(0.55, 0.85) as f32);
        skin.blots.push(Blot { kind, from_mm, to_mm, radius_mm, soft_mm: radius_mm });
    }
}

/// The shadow of a beam or a post, right across the area.
fn add_shadow(skin: &mut Skin, area: &Bounds, dice: &mut Dice) {
    let (middle, angle) = (area.random_point(dice), dice.between(0.0, TAU));
    let half = Vector2::new(angle.cos(), angle.sin()) * 2.0 * area.size().max();
    let radius_mm = area.size().min().min(3000.0) * dice.between(0.06, 0.18);
    let soft_mm = dice.log_within(&(3.0..=20.0)).min(radius_mm);
    let kind = BlotKind::Shadow(dice.between(0.35, 0.65) as f32);
    skin.blots.push(Blot { kind, from_mm: middle - half, to_mm: middle + half, radius_mm, soft_mm });
}
