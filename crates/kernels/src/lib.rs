//! All SIMD and all `unsafe` of hairline. Each kernel is tested against a plain twin.
#![allow(unsafe_code)]

mod isa;

pub use isa::Isa;
