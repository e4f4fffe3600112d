//! Every command, through the built binary. `folder` runs it.

mod bad_files;
mod changes;
mod commands;
mod cracks_in_3d;
mod detection;
mod eval;
mod folder;
mod formats;
mod help;
mod interruptions;
mod mistakes;
mod networks;
mod pictures;
mod pier;
mod plan;
mod reconstruct;
mod reruns;
mod review;
mod scale;
mod shards;
mod skeletons;
mod surface;
mod sweep;
#[cfg(unix)]
mod truth;
mod watch;
mod widths;

mod exports;
#[cfg(unix)]
mod names;
