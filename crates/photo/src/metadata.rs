//! What the camera recorded. A bad value costs that field only.

use std::io::Cursor;

use exif::{Exif, In, Tag, Value};
use serde::{Deserialize, Serialize};

use crate::{Dji, Orientation};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metadata {
    pub make: Option<String>,
    pub model: Option<String>,
    pub serial: Option<String>,
    /// The camera's local time, as `2024-05-31 14:02:59`.
    pub taken: Option<String>,
    pub orientation: Orientation,
    pub focal_mm: Option<f64>,
    pub focal_35mm: Option<f64>,
    /// Only when it is above 1.
    pub digital_zoom: Option<f64>,
    /// Along the sensor's width, for a photo of `recorded_size`.
    pub focal_plane_px_per_mm: Option<f64>,
    /// The size that the camera wrote, which a resized file does not have.
    pub recorded_size: Option<[usize; 2]>,
    pub exposure_s: Option<f64>,
    pub geotag: Option<Geotag>,
    pub dji: Dji,
}

/// A WGS84 position. A tag of 0, 0 means no fix and is not kept.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Geotag {
    pub latitude_deg: f64,
    pub longitude_deg: f64,
    pub altitude_m: Option<f64>,
}

impl Geotag {
    pub(crate) fn checked(latitude_deg: f64, longitude_deg: f64, altitude_m: Option<f64>) -> Option<Geotag> {
        let fixed = latitude_deg != 0.0 || longitude_deg != 0.0;
        let on_earth = latitude_deg.abs() <= 90.0 && longitude_deg.abs() <= 180.0;
        (fixed && on_earth).then_some(Geotag { latitude_deg, longitude_deg, altitude_m })
    }
}

impl Metadata {
    pub(crate) fn read(file: &[u8], xmp: Option<&[u8]>) -> Metadata {
        let exif = exif::Reader::new()
            .continue_on_error(true)
            .read_from_container(&mut Cursor::new(file))
            .or_else(|error| error.distill_partial_result(|_| ()));
        let mut metadata = exif.map(|exif| Fields(exif).metadata()).unwrap_or_default();
        if let Some(xmp) = xmp {
            crate::dji::read_xmp(xmp, &mut metadata);
        }
        metadata
    }

    /// A thermal frame shows heat, and no cracks. `file_stem` is the name without its extension.
    pub fn is_thermal(&self, file_stem: &str) -> bool {
        let stem = file_stem.to_ascii_uppercase();
        let from_dji = stem.starts_with("DJI_") || self.make.as_deref() == Some("DJI");
        match &self.dji.image_source {
            Some(source) => source == "InfraredCamera",
            None => stem.ends_with("_THRM") || from_dji && stem.ends_with("_T"),
        }
    }
}

struct Fields(Exif);

impl Fields {
    fn metadata(&self) -> Metadata {
        let mm_per_unit = match self.number(Tag::FocalPlaneResolutionUnit, 0).map(|unit| unit as u32) {
            None | Some(2) => Some(25.4),
            Some(3) => Some(10.0),
            Some(4) => Some(1.0),
            Some(_) => None,
        };
        let size = self.positive(Tag::PixelXDimension).zip(self.positive(Tag::PixelYDimension));
        Metadata {
            make: self.text(Tag::Make),
            model: self.text(Tag::Model),
            serial: self.text(Tag::BodySerialNumber),
            taken: self.text(Tag::DateTimeOriginal).map(|time| time.replacen(':', "-", 2)),
            orientation: Orientation::from_exif(self.number(Tag::Orientation, 0).unwrap_or(1.0) as u32),
            focal_mm: self.positive(Tag::FocalLength),
            focal_35mm: self.positive(Tag::FocalLengthIn35mmFilm),
            digital_zoom: self.positive(Tag::DigitalZoomRatio).filter(|&zoom| zoom > 1.005),
            focal_plane_px_per_mm: self
                .positive(Tag::FocalPlaneXResolution)
                .zip(mm_per_unit)
                .map(|(px, mm)| px / mm),
            recorded_size: size.map(|(width, height)| [width as usize, height as usize]),
            exposure_s: self.positive(Tag::ExposureTime),
            geotag: self.geotag(),
            dji: Dji::default(),
        }
    }

    fn geotag(&self) -> Option<Geotag> {
        let angle = |value, reference, negative: &str| {
            let degrees =
                self.number(value, 0)? + self.number(value, 1)? / 60.0 + self.number(value, 2)? / 3600.0;
            Some(if self.text(reference)?.eq_ignore_ascii_case(negative) { -degrees } else { degrees })
        };
        let sign = if self.number(Tag::GPSAltitudeRef, 0) == Some(1.0) { -1.0 } else { 1.0 };
        Geotag::checked(
            angle(Tag::GPSLatitude, Tag::GPSLatitudeRef, "S")?,
            angle(Tag::GPSLongitude, Tag::GPSLongitudeRef, "W")?,
            self.number(Tag::GPSAltitude, 0).map(|altitude| sign * altitude),
        )
    }

    fn number(&self, tag: Tag, index: usize) -> Option<f64> {
        let number = match &self.0.get_field(tag, In::PRIMARY)?.value {
            Value::Rational(values) => values.get(index)?.to_f64(),
            Value::SRational(values) => values.get(index)?.to_f64(),
            other => other.get_uint(index)?.into(),
        };
        number.is_finite().then_some(number)
    }

    fn positive(&self, tag: Tag) -> Option<f64> {
        self.number(tag, 0).filter(|&number| number > 0.0)
    }

    fn text(&self, tag: Tag) -> Option<String> {
        let Value::Ascii(parts) = &self.0.get_field(tag, In::PRIMARY)?.value else { return None };
        Some(String::from_utf8_lossy(parts.first()?).trim().to_owned()).filter(|text| !text.is_empty())
    }
}
