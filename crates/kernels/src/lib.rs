//! All SIMD and all `unsafe` of hairline. Each kernel is tested against a plain twin.
#![allow(unsafe_code)]

mod conv;
mod descriptors;
mod heap;
mod isa;
mod lanes;
pub mod learn;
pub mod pointwise;
pub mod window;

pub use conv::{Filter, FilterShape, SHARED_WEIGHT_LIMIT, shared_weight_sum};
pub use descriptors::{Descriptor, Targets};
pub use heap::{prefer_huge_pages, release_freed_memory};
pub use isa::Isa;
pub use lanes::{Element, LANES};
