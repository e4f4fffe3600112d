//! Rasters to JPEG and PNG bytes.

use image::ImageEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use jpeg_encoder::{ColorType, Encoder};

use crate::{Grey, Rgb};

/// Metadata to store in a JPEG.
#[derive(Clone, Copy, Default)]
pub struct JpegTags<'a> {
    /// A TIFF structure.
    pub exif: Option<&'a [u8]>,
    pub xmp: Option<&'a str>,
}

/// # Panics
/// If a side exceeds 65,535 px or a tag block 64 KiB, which JPEG cannot hold.
pub fn encode_jpeg(image: &Rgb, quality: u8, tags: JpegTags) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, quality);
    let exif = tags.exif.map(|exif| [b"Exif\0\0", exif].concat());
    let xmp = tags.xmp.map(|xmp| [b"http://ns.adobe.com/xap/1.0/\0", xmp.as_bytes()].concat());
    for segment in exif.into_iter().chain(xmp) {
        encoder.add_app_segment(1, segment).expect("tags fit a JPEG segment");
    }
    let [width, height] = [image.width, image.height].map(|side| side.try_into().expect("side fits a JPEG"));
    encoder.encode(image.pixels.as_flattened(), width, height, ColorType::Rgb).expect("writing to memory");
    bytes
}

pub fn encode_png(image: &Grey) -> Vec<u8> {
    let mut bytes = Vec::new();
    PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::Up)
        .write_image(&image.pixels, image.width as u32, image.height as u32, image::ExtendedColorType::L8)
        .expect("writing to memory");
    bytes
}
