//! Pulls rows through the stages, keeping each only until its last reader has passed.

use std::collections::VecDeque;

use hairline_photo::{Raster, Rgb};
use rayon::prelude::*;

use super::number::Number;
use super::plan::Plan;

/// Rows computed together: enough to share among threads, few enough to stay in the cache.
const FEWEST_ROWS: usize = 4;
const MOST_ROWS: usize = 16;

/// The rows of one stage that are still needed.
pub(super) struct Rows {
    width: usize,
    height: usize,
    first: usize,
    kept: VecDeque<Vec<f32>>,
    spare: Vec<Vec<f32>>,
    blank: Vec<f32>,
}

impl Rows {
    pub fn row(&self, y: isize) -> &[f32] {
        if (0..self.height as isize).contains(&y) { &self.kept[y as usize - self.first] } else { &self.blank }
    }

    fn done(&self) -> usize {
        self.first + self.kept.len()
    }

    fn release_above(&mut self, y: usize) {
        let count = y.min(self.done()).saturating_sub(self.first);
        self.spare.extend(self.kept.drain(..count));
        self.first += count;
    }
}

/// Is shown each row of activations, with its node.
type Observer<'a, E> = &'a mut dyn FnMut(usize, &[E]);

struct Stream<'a, E> {
    plan: &'a Plan<E>,
    image: &'a Rgb,
    stores: Vec<Rows>,
    observe: Observer<'a, E>,
}

impl<E: Number> Plan<E> {
    pub fn run<T>(&self, image: &Rgb, convert: impl Fn(f32) -> T + Sync, observe: Observer<E>) -> Raster<T>
    where
        T: bytemuck::Zeroable + Copy + Send,
    {
        let [padded_width, padded_height] =
            [image.width, image.height].map(|side| side.next_multiple_of(self.grid));
        let stores = self.stages.iter().map(|stage| {
            let (width, height) = (padded_width / stage.reduction, padded_height / stage.row_height());
            Rows {
                width,
                height,
                first: 0,
                kept: VecDeque::new(),
                spare: Vec::new(),
                blank: stage.blank_row(width),
            }
        });
        let mut stream = Stream { plan: self, image, stores: stores.collect(), observe };
        let last = self.stages.len() - 1;
        let mut logits = Raster::to_fill(image.width, image.height);
        for (band, rows) in logits.pixels.chunks_mut(2 * MOST_ROWS * image.width).enumerate() {
            let top = band * MOST_ROWS;
            stream.compute_until(last, top + MOST_ROWS);
            let store = &stream.stores[last];
            rows.par_chunks_mut(image.width).enumerate().with_min_len(8).for_each(|(y, to)| {
                let from = &store.row((top + y / 2) as isize)[y % 2 * padded_width..];
                self.isa.vectorise(
                    #[inline(always)]
                    || to.iter_mut().zip(from).for_each(|(to, &logit)| *to = convert(logit)),
                );
            });
            stream.stores[last].release_above(top + MOST_ROWS);
        }
        logits
    }
}

impl<E: Number> Stream<'_, E> {
    fn compute_until(&mut self, index: usize, end: usize) {
        let stage = &self.plan.stages[index];
        let (width, height) = (self.stores[index].width, self.stores[index].height);
        let fewest = FEWEST_ROWS.min(self.plan.grid / stage.row_height());
        while self.stores[index].done() < end.min(height) {
            let start = self.stores[index].done();
            let count = (end - start).clamp(fewest, MOST_ROWS).min(height - start);
            // The slowest input goes first, so that the others are fresh in the cache.
            for (slot, &input) in stage.inputs.iter().enumerate().rev() {
                self.compute_until(input, stage.needs(slot, start + count - 1).end as usize);
            }
            let spare = &mut self.stores[index].spare;
            let mut rows = spare.split_off(spare.len().saturating_sub(count));
            rows.resize(count, Vec::new());
            let (isa, image, stores) = (self.plan.isa, self.image, &self.stores);
            rows.par_iter_mut().enumerate().for_each(|(i, row)| {
                if row.is_empty() {
                    *row = stage.blank_row(width);
                }
                stage.compute(isa, image, stores, start + i, width, row);
            });
            for values in rows.iter().filter_map(|row| stage.activations(row, width)) {
                (self.observe)(stage.node, values);
            }
            self.stores[index].kept.extend(rows);
            stage.inputs.iter().for_each(|&input| self.release(input));
        }
    }

    fn release(&mut self, index: usize) {
        let next_reads = self.plan.stages.iter().zip(&self.stores).filter_map(|(reader, rows)| {
            let slot = reader.inputs.iter().position(|&input| input == index)?;
            Some(reader.needs(slot, rows.done()).start.max(0) as usize)
        });
        let first_needed = next_reads.min().unwrap_or(0);
        self.stores[index].release_above(first_needed);
    }
}
