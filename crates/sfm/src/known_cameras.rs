//! Tie points for cameras that another program has placed.

use hairline_geometry::{Constraints, Effort, Freedom, Model, adjust};

use crate::thinning::cells_per_view;
use crate::ties::Ties;
use crate::{Features, MatchedPair};

/// The same cameras and views, with the tie points that fit them. Each view names its photo in `features`.
pub fn triangulate_with_cameras(known: &Model, features: &[Features], pairs: &[MatchedPair]) -> Model {
    let mut ties = Ties::new(features);
    ties.model.cameras.clone_from(&known.cameras);
    known.views.iter().for_each(|&view| ties.add_view(view));
    // A match between close views ties only once one of its features has a point.
    for _ in 0..2 {
        pairs.iter().for_each(|pair| ties.link(pair, 1.0));
        ties.retriangulate(0);
    }
    let mut model = ties.thinned_model(0, cells_per_view(known.views.len()));
    let freedom = Freedom { fixed_views: vec![true; model.views.len()], ..Freedom::default() };
    adjust(&mut model, &freedom, &Constraints::default(), Effort { max_iterations: 3, ..Effort::default() });
    model
}
