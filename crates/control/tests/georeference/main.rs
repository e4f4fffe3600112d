//! Scale and position from each kind of evidence, against known truth.

mod control_points;
mod distances;
mod geotags;
mod site;
