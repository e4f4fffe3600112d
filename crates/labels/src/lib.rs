//! Labelled photos in the usual formats, and scores against them. All pixels are those of the upright photo.
//!
//! ```no_run
//! use hairline_labels::{DataSet, Mask, Prediction, ReadOptions, Scores, Split};
//!
//! let data = DataSet::open("labelled".as_ref(), &ReadOptions::default())?;
//! let mut scores = Scores::default();
//! for item in data.labelled(Split::Test) {
//!     let sample = item.load()?;
//!     scores += Scores::new(&Prediction::of_mask(Mask::above(&sample.image.grey(), 200)), &sample.truth);
//! }
//! println!("{:?}", scores.pixels.centreline_iou());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod classes;
mod data_set;
mod formats;
mod item;
mod layout;
mod matching;
mod outline;
mod pages;
mod picture;
mod reader;
mod scores;
mod sets;
mod split;

pub use data_set::{DataSet, Format, ReadOptions};
pub use formats::coco::Results;
pub use formats::mask::decode_mask;
pub use hairline_crack::{Counts, Mask};
pub use hairline_exchange::ReadError;
pub use item::{Instance, Item, Sample, Truth, read_header, read_picture};
pub use layout::{EXTENSIONS, is_picture};
pub use matching::Found;
pub use pages::{Chart, Curve, Page};
pub use picture::Picture;
pub use scores::{Figure, Prediction, Scores};
pub use sets::{LabelStyle, Set};
pub use split::Split;
