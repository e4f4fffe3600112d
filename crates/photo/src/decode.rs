//! JPEG, PNG and TIFF bytes to pixels and metadata.

use std::io::{BufRead, Cursor, Seek};

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use tiff::tags::Tag;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::{ZByteReaderTrait, ZCursor};
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};

use crate::{Grey, Metadata, Raster, Rgb, luma};

pub const MAX_PIXELS: usize = 250_000_000;
pub const MAX_SIDE: usize = 65_535;

#[derive(Debug, thiserror::Error)]
pub enum PhotoError {
    #[error("the file is empty")]
    Empty,
    #[error("not a JPEG, PNG or TIFF image")]
    NotAnImage,
    #[error("{0} × {1} pixels is over the limit of 250 megapixels and 65,535 pixels a side")]
    TooLarge(usize, usize),
    #[error("the image is damaged, cut short or of a kind that cannot be read ({0})")]
    Damaged(String),
    #[error("it has several classes; keep only the cracks")]
    SeveralLabels,
    #[error("every pixel is transparent")]
    Transparent,
    #[error("cannot be read ({0})")]
    Unreadable(#[from] std::io::Error),
}

fn damaged(error: impl ToString) -> PhotoError {
    PhotoError::Damaged(error.to_string().trim().trim_matches('"').to_owned())
}

/// What is known of a photo before its pixels are decoded.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub width: usize,
    pub height: usize,
    /// The most memory that decoding takes for each pixel, the result included.
    pub decoding_bytes_per_pixel: usize,
    format: ImageFormat,
}

impl Header {
    /// Reads no more than the header, and refuses a photo that is too large.
    pub fn read(mut file: impl BufRead + Seek) -> Result<Header, PhotoError> {
        let start = file.fill_buf()?;
        if start.is_empty() {
            return Err(PhotoError::Empty);
        }
        let format = image::guess_format(start).map_err(|_| PhotoError::NotAnImage)?;
        let ((width, height), decoding_bytes_per_pixel) = match format {
            ImageFormat::Jpeg => {
                let decoder = open_jpeg(file)?;
                let coefficients = decoder.buffers_all_coefficients() == Some(true);
                (decoder.dimensions().unwrap_or_default(), if coefficients { 9 } else { 3 })
            }
            ImageFormat::Tiff => {
                let mut decoder = open_tiff(file)?;
                let (width, height) = decoder.dimensions().map_err(damaged)?;
                let colour = decoder.colortype().map_err(damaged)?;
                let bits = usize::from(colour.bit_depth()) * usize::from(colour.num_samples());
                ((width as usize, height as usize), 3 + 2 * bits.div_ceil(8))
            }
            ImageFormat::Png => {
                let decoder = open_other(file, format)?;
                let (width, height) = decoder.dimensions();
                (
                    (width as usize, height as usize),
                    3 + 2 * usize::from(decoder.color_type().bytes_per_pixel()),
                )
            }
            _ => return Err(PhotoError::NotAnImage),
        };
        if width.max(height) > MAX_SIDE || width * height > MAX_PIXELS {
            return Err(PhotoError::TooLarge(width, height));
        }
        if width * height == 0 {
            return Err(damaged("it has no pixels"));
        }
        Ok(Header { width, height, decoding_bytes_per_pixel, format })
    }
}

/// A decoded photo, in sensor pixels; `metadata.orientation` makes it upright.
#[derive(Clone, Debug)]
pub struct Photo {
    pub image: Rgb,
    pub metadata: Metadata,
}

impl Photo {
    pub fn decode(bytes: &[u8]) -> Result<Photo, PhotoError> {
        let Header { width, height, format, .. } = Header::read(Cursor::new(bytes))?;
        let (pixels, xmp) = match format {
            ImageFormat::Jpeg => {
                let mut decoder = open_jpeg(ZCursor::new(bytes))?;
                let mut pixels = Rgb::to_fill(width, height).pixels;
                decoder.decode_into(bytemuck::cast_slice_mut(&mut pixels)).map_err(damaged)?;
                (pixels, decoder.xmp().cloned())
            }
            ImageFormat::Tiff => {
                const XMP: u16 = 700;
                let mut decoder = open_tiff(Cursor::new(bytes))?;
                let xmp = decoder.get_tag_u8_vec(Tag::from_u16_exhaustive(XMP)).ok();
                let pixels = match decoder.colortype() {
                    Ok(tiff::ColorType::YCbCr(8)) => rgb_from_ycbcr(decoder.read_image().map_err(damaged)?),
                    _ => opaque_rgb(open_other(Cursor::new(bytes), format)?)?,
                };
                (pixels, xmp)
            }
            _ => {
                let mut decoder = open_other(Cursor::new(bytes), format)?;
                let xmp = decoder.xmp_metadata().ok().flatten();
                (opaque_rgb(decoder)?, xmp)
            }
        };
        if pixels.len() != width * height {
            return Err(damaged("its pixels do not fill its size"));
        }
        Ok(Photo {
            image: Raster::new(width, height, pixels),
            metadata: Metadata::read(bytes, xmp.as_deref()),
        })
    }

    pub fn upright(self) -> Rgb {
        self.metadata.orientation.upright(self.image)
    }
}

/// An upright label image, whose brightest value is 255. Transparent pixels are background.
pub fn decode_labels(bytes: &[u8]) -> Result<Grey, PhotoError> {
    let Header { width, height, format, .. } = Header::read(Cursor::new(bytes))?;
    let levels: Vec<u16> = if format == ImageFormat::Jpeg {
        Photo::decode(bytes)?.image.pixels.iter().map(|&pixel| luma(pixel).into()).collect()
    } else {
        let image = DynamicImage::from_decoder(open_other(Cursor::new(bytes), format)?).map_err(damaged)?;
        image
            .into_luma_alpha16()
            .pixels()
            .map(|pixel| if pixel[1] > u16::MAX / 2 { pixel[0] } else { 0 })
            .collect()
    };
    let brightest = levels.iter().copied().max().unwrap_or(0);
    if format != ImageFormat::Jpeg
        && brightest <= 16 * 257
        && levels.iter().any(|&level| level != 0 && level != brightest)
    {
        return Err(PhotoError::SeveralLabels);
    }
    let brightest = f32::from(brightest.max(1));
    let labels =
        Raster::new(width, height, levels).map(|level| (f32::from(level) * (255.5 / brightest)) as u8);
    Ok(Metadata::read(bytes, None).orientation.upright(labels))
}

fn open_jpeg<R: ZByteReaderTrait>(file: R) -> Result<JpegDecoder<R>, PhotoError> {
    // Without strict mode a cut file decodes, with a grey remainder that would count as inspected.
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(MAX_SIDE)
        .set_max_height(MAX_SIDE)
        .jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = JpegDecoder::new_with_options(file, options);
    decoder.decode_headers().map_err(damaged)?;
    Ok(decoder)
}

fn open_other<'a>(
    file: impl BufRead + Seek + 'a,
    format: ImageFormat,
) -> Result<impl ImageDecoder + 'a, PhotoError> {
    let mut reader = ImageReader::with_format(file, format);
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(16 * MAX_PIXELS as u64);
    reader.limits(limits);
    reader.into_decoder().map_err(damaged)
}

fn open_tiff<R: BufRead + Seek>(file: R) -> Result<tiff::decoder::Decoder<R>, PhotoError> {
    let mut limits = tiff::decoder::Limits::default();
    limits.decoding_buffer_size = 3 * MAX_PIXELS;
    Ok(tiff::decoder::Decoder::new(file).map_err(damaged)?.with_limits(limits))
}

/// For JPEG-compressed TIFFs, which the image crate does not convert.
fn rgb_from_ycbcr(samples: tiff::decoder::DecodingResult) -> Vec<[u8; 3]> {
    let tiff::decoder::DecodingResult::U8(samples) = samples else { return Vec::new() };
    let convert = |&[y, cb, cr]: &[u8; 3]| {
        let (y, cb, cr) = (f32::from(y) + 0.5, f32::from(cb) - 128.0, f32::from(cr) - 128.0);
        [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb].map(|value| value as u8)
    };
    samples.as_chunks().0.iter().map(convert).collect()
}

/// Eight bits a channel. Transparent parts take the mean colour, so that their outline is no edge.
fn opaque_rgb(decoder: impl ImageDecoder) -> Result<Vec<[u8; 3]>, PhotoError> {
    let image = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    if !image.color().has_alpha() {
        return Ok(bytemuck::try_cast_vec(image.into_rgb8().into_raw())
            .unwrap_or_else(|(_, bytes)| bytemuck::pod_collect_to_vec(&bytes)));
    }
    let image = image.into_rgba8();
    let pixels = image.as_chunks::<4>().0;
    let (mut sums, mut count) = ([0u64; 3], 0);
    for pixel in pixels.iter().filter(|pixel| pixel[3] > 0) {
        sums = std::array::from_fn(|channel| sums[channel] + u64::from(pixel[channel]));
        count += 1;
    }
    if count == 0 {
        return Err(PhotoError::Transparent);
    }
    let mean = sums.map(|sum| (sum / count) as u8);
    Ok(pixels.iter().map(|&[r, g, b, alpha]| if alpha > 0 { [r, g, b] } else { mean }).collect())
}
