//! Cracks in one photo: from the network's logits to a mask, and from a mask to centrelines with widths.
//!
//! Everything is in pixels of the upright photo, the first one centred on (0.5, 0.5).

mod bridge;
mod canvas;
mod centre;
mod chord;
mod detect;
mod drawn;
mod follow;
mod graph;
mod grow;
mod junction;
mod line;
mod mask;
mod part;
mod profile;
mod ruled;
mod score;
mod sever;
mod strip;
mod trace;
mod width;

pub use detect::{Logit, REDUCTIONS, crack_mask, logit};
pub use mask::Mask;
pub use profile::Valley;
pub use score::{Counts, TOLERANCE_PX};
pub use trace::{Branch, Joint, Trace, WidthMethod, trace, trace_detected};
pub use width::{RESOLVED_PX, Width, WidthModel};

/// The value that a `share` of the others lie below. Reorders them.
fn quantile(values: &mut [f32], share: f32) -> Option<f32> {
    let rank = ((values.len() as f32 * share) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

fn median(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    quantile(&mut values.into_iter().collect::<Vec<_>>(), 0.5)
}
