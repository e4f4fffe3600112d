//! Photos that are measured on their own, through the built binary.

mod bad_files;
mod commands;
mod detection;
mod folder;
mod formats;
mod mistakes;
mod pictures;
mod reruns;
mod scale;
mod skeletons;
mod widths;
