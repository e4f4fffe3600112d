//! Photos as values: rasters, decoding and encoding, and what the camera recorded.

mod decode;
mod dji;
mod encode;
mod focal;
mod metadata;
mod orientation;
mod quality;
mod raster;

pub use decode::{Header, MAX_PIXELS, MAX_SIDE, Photo, PhotoError, decode_labels};
pub use dji::{Dewarp, Dji, Gimbal};
pub use encode::{JpegTags, encode_jpeg, encode_png};
pub use focal::{Focal, FocalDoubt};
pub use metadata::{Geotag, Metadata};
pub use orientation::Orientation;
pub use quality::Quality;
pub use raster::{Grey, Raster, Rgb, luma};
