//! Cracks in one photo: from the network's logits to a mask, and from a mask to centrelines with widths.
//!
//! Everything is in pixels of the upright photo, the first one centred on (0.5, 0.5).

mod bridge;
mod canvas;
mod centre;
mod chord;
mod detect;
mod follow;
mod graph;
mod grow;
mod junction;
mod line;
mod mask;
mod part;
mod profile;
mod score;
mod strip;
mod trace;
mod width;

pub use detect::{Logit, REDUCTIONS, crack_mask, logit};
pub use mask::Mask;
pub use profile::Valley;
pub use score::Counts;
pub use trace::{Branch, Trace, WidthMethod, trace};
pub use width::{Width, WidthModel};

/// The value that a `share` of the others lie below. Reorders them.
fn quantile(values: &mut [f32], share: f32) -> Option<f32> {
    let rank = ((values.len() as f32 * share) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

fn median(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    quantile(&mut values.into_iter().collect::<Vec<_>>(), 0.5)
}

/// Groups of indices, each named by its lowest member.
struct Groups(Vec<usize>);

impl Groups {
    fn new(count: usize) -> Groups {
        Groups((0..count).collect())
    }

    fn root(&mut self, mut index: usize) -> usize {
        while self.0[index] != index {
            self.0[index] = self.0[self.0[index]];
            index = self.0[index];
        }
        index
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }

    /// Sorts items into their groups, in the order of each group's first item.
    fn gather<T>(&mut self, items: impl IntoIterator<Item = (usize, T)>) -> Vec<Vec<T>> {
        let (mut places, mut groups) = (vec![usize::MAX; self.0.len()], Vec::<Vec<T>>::new());
        for (index, item) in items {
            let place = &mut places[self.root(index)];
            if *place == usize::MAX {
                *place = groups.len();
                groups.push(Vec::new());
            }
            groups[*place].push(item);
        }
        groups
    }
}
