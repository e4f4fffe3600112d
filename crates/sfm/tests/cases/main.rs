//! Cases that break other tools, on rendered photos of 800 by 600 pixels.
//!
//! A pixel covers 3 mm at 2 m and 8 mm at 5 m. Tolerances are about one pixel, unless a case says why not.

mod job;
mod lenses;
mod look_alikes;
mod scenes;
