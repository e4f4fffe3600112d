//! The ways to make one crop: ours, and each paper's.

use std::f64::consts::TAU;

use hairline_synth::Dice;

use crate::crop::Crop;
use crate::warp::{Region, Warp};
use crate::{Bank, BankError, camera, cracks, marks, rendered};

/// Shrinking turns wide cracks into hairlines. Each scale comes with its odds.
const SCALES: [(f64, f64); 3] = [(1.0, 0.62), (0.5, 0.28), (0.3, 0.10)];
const ZOOM: f64 = 1.4;
/// The chance of drawn cracks on a crop that has cracks, on one that has none, and on rendered concrete.
const DRAWN: [f64; 3] = [0.08, 0.45, 0.7];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Augmentation {
    /// Cleaned labels, turns and zoom, drawn cracks and look-alikes, and camera effects.
    #[default]
    Hairline,
    /// Plain crops, since that paper names no augmentation.
    CbamUnet,
    /// That paper's flips, brightness, blur and noise, with YOLOv8's defaults: scale, colour and a mosaic, which
    /// is off for the last epochs.
    DbeYolo { mosaic: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    pub augmentation: Augmentation,
    /// Crops in a batch.
    pub count: usize,
    /// Of a crop, in pixels; 16 or more.
    pub side: usize,
    /// The share of crops that are rendered concrete with drawn cracks, against forgetting. They always get
    /// the default augmentation.
    pub replay: f64,
    /// Whether to fill [`crate::Batch::instances`].
    pub instances: bool,
}

impl Default for Recipe {
    fn default() -> Recipe {
        Recipe { augmentation: Augmentation::Hairline, count: 8, side: 256, replay: 0.04, instances: false }
    }
}

impl Recipe {
    pub(crate) fn crop(&self, bank: &Bank, is_rendered: bool, dice: &mut Dice) -> Result<Crop, BankError> {
        if is_rendered {
            return Ok(with_drawings(Crop::of_image(&rendered::concrete(self.side, dice)), DRAWN[2], dice));
        }
        let (mut crop, whole) = (Crop::blank(self.side), [0..self.side, 0..self.side]);
        match self.augmentation {
            Augmentation::Hairline => {
                paint_turned(&mut crop, bank, dice)?;
                let chance = DRAWN[usize::from(crop.spines.is_empty())];
                return Ok(with_drawings(crop, chance, dice));
            }
            Augmentation::CbamUnet => paint(&mut crop, bank, whole, [1.0; 2], dice)?,
            Augmentation::DbeYolo { mosaic } => {
                let step = dice.between(0.5, 1.5).recip();
                let regions = if mosaic { quarters(self.side, dice) } else { vec![whole] };
                for region in regions {
                    paint(&mut crop, bank, region, flips(step, dice), dice)?;
                }
                camera::brighten_and_blur(&mut crop, dice);
                camera::jitter_colour(&mut crop, dice);
            }
        }
        Ok(crop)
    }
}

fn flips(step: f64, dice: &mut Dice) -> [f64; 2] {
    [(); 2].map(|()| if dice.chance(0.5) { -step } else { step })
}

fn quarters(side: usize, dice: &mut Dice) -> Vec<Region> {
    let [x, y] = [(); 2].map(|()| (dice.between(0.25, 0.75) * side as f64) as usize);
    vec![[0..x, 0..y], [x..side, 0..y], [0..x, y..side], [x..side, y..side]]
}

/// With the labels as they were drawn. `steps` are the tile's pixels to one of the crop's, across and down.
fn paint(
    crop: &mut Crop,
    bank: &Bank,
    region: Region,
    steps: [f64; 2],
    dice: &mut Dice,
) -> Result<(), BankError> {
    let tile = bank.draw(false, dice)?;
    Warp::random(&tile, region, [[steps[0], 0.0], [0.0, steps[1]]], 1.0, dice).paint(&tile, crop);
    Ok(())
}

/// Half of the crops are plain flips and quarter turns, which keep the pixels sharp.
fn paint_turned(crop: &mut Crop, bank: &Bank, dice: &mut Dice) -> Result<(), BankError> {
    let tile = bank.draw(true, dice)?;
    let scales = Vec::from_iter(SCALES.into_iter().filter(|&(scale, _)| tile.survives(scale)));
    let mut luck = dice.between(0.0, scales.iter().map(|(_, odds)| odds).sum());
    let chosen = scales.into_iter().find(|(_, odds)| {
        luck -= odds;
        luck < 0.0
    });
    let shrunk = chosen.filter(|(scale, _)| *scale < 1.0).map(|(scale, _)| tile.shrunk(scale));
    let tile = shrunk.as_ref().unwrap_or(&tile);
    let (sin, cos) = if dice.chance(0.5) {
        [(0.0, 1.0), (1.0, 0.0), (0.0, -1.0), (-1.0, 0.0)][dice.index(4)]
    } else {
        let (angle, step) = (dice.between(0.0, TAU), dice.log_within(&(ZOOM.recip()..=ZOOM)));
        (step * angle.sin(), step * angle.cos())
    };
    let [flip, _] = flips(1.0, dice);
    let axes = [[cos * flip, -sin], [sin * flip, cos]];
    Warp::random(tile, [0..crop.side, 0..crop.side], axes, 0.8, dice).paint(tile, crop);
    Ok(())
}

fn with_drawings(mut crop: Crop, chance_of_cracks: f64, dice: &mut Dice) -> Crop {
    camera::to_light(&mut crop);
    if dice.chance(chance_of_cracks) {
        cracks::add(&mut crop, dice);
    }
    marks::add(&mut crop, dice);
    camera::photograph(&mut crop, dice);
    crop
}
