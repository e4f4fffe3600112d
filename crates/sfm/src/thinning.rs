//! Choosing a few tie points that still cover every photo.

use hairline_geometry::{Model, Observation};

/// A grid over each view, whose cells are claimed by points in order of merit.
pub struct Coverage<'a> {
    model: &'a Model,
    across: usize,
    /// Empty for a view that has no claim yet.
    claimed: Vec<Vec<bool>>,
}

impl Coverage<'_> {
    pub fn new(model: &Model, cells_per_view: usize) -> Coverage<'_> {
        Coverage { model, across: cells_per_view.isqrt(), claimed: vec![Vec::new(); model.views.len()] }
    }

    /// Whether a point is the first in some cell.
    pub fn claim(&mut self, observations: impl Iterator<Item = Observation>) -> bool {
        let mut first = false;
        for seen in observations {
            let camera = &self.model.cameras[self.model.views[seen.view].camera];
            let cell = |place: f64, size: u32| {
                ((place / f64::from(size) * self.across as f64) as usize).min(self.across - 1)
            };
            let cell = cell(seen.pixel.y, camera.height) * self.across + cell(seen.pixel.x, camera.width);
            self.claimed[seen.view].resize(self.across * self.across, false);
            first |= !std::mem::replace(&mut self.claimed[seen.view][cell], true);
        }
        first
    }
}

/// How finely a finished model's points cover each photo. A large job needs fewer in each.
pub fn cells_per_view(views: usize) -> usize {
    (300_000 / views.max(1)).clamp(600, 4000)
}
