//! JPEG files as a DJI drone writes them: focal length, position and gimbal angles in Exif and XMP.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use exif::{Field, In, Rational, Tag, Value};
use hairline_geodesy::{Geodetic, LocalFrame};
use hairline_photo::{JpegTags, encode_jpeg};
use nalgebra::{Matrix3, Rotation3, Vector3};
use rayon::prelude::*;

use crate::random::{Dice, hash};
use crate::{CameraEffects, Scene, View};

const SENSOR_WIDTH_MM: f64 = 17.3;
const FULL_FRAME_DIAGONAL_MM: f64 = 43.267;
const GIMBAL_SIGMA_DEG: [f64; 3] = [1.5, 0.3, 0.3];

/// What the photos say about where they were taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Positioning {
    /// Only the focal length and the time, as from a hand-held camera.
    None,
    /// An offset of metres that the whole flight shares, a drift of 0.5 m over minutes, and 0.15 m of jitter.
    Gps,
    /// 10 mm of noise along the ground and 20 mm in height.
    Rtk,
}

#[derive(Clone, Copy, Debug)]
pub struct Drone {
    /// Where the scene's origin lies on Earth.
    pub site: Geodetic,
    pub positioning: Positioning,
    /// Each photo gets its own noise, and an exposure that differs by a few per cent.
    pub effects: CameraEffects,
}

impl Default for Drone {
    fn default() -> Drone {
        let site = Geodetic { latitude_deg: 48.865, longitude_deg: 14.063, height_m: 312.0 };
        Drone { site, positioning: Positioning::Gps, effects: CameraEffects::default() }
    }
}

impl Drone {
    /// The name of the photo with this index.
    pub fn file_name(index: usize) -> String {
        format!("DJI_{:04}.JPG", index + 1)
    }

    /// The scene's frame on Earth.
    pub fn frame(&self) -> LocalFrame {
        LocalFrame::at(&self.site)
    }

    /// Renders the views into a folder, which is made if need be, and returns the files in their order.
    pub fn write_photos(
        &self,
        scene: &Scene,
        views: &[View],
        folder: &Path,
    ) -> std::io::Result<Vec<PathBuf>> {
        std::fs::create_dir_all(folder)?;
        let write = |(index, view)| {
            let path = folder.join(Drone::file_name(index));
            std::fs::write(&path, self.jpeg(scene, view)).map(|()| path)
        };
        views.par_iter().enumerate().map(write).collect()
    }

    pub fn jpeg(&self, scene: &Scene, view: &View) -> Vec<u8> {
        let mut dice = Dice::new(hash(self.effects.seed, view.time_s.to_bits() as i64, 0), "drone");
        let exposure = self.effects.exposure * dice.between(0.93, 1.07) as f32;
        let photo = scene.photo(view, &CameraEffects { seed: dice.seed(), exposure, ..self.effects });
        let position = self.recorded_position(view, &mut dice);
        let xmp = position.map(|position| self.xmp(view, &position, &mut dice));
        let tags = JpegTags { exif: Some(&exif_block(view, position)), xmp: xmp.as_deref() };
        encode_jpeg(&photo, self.effects.jpeg_quality, tags)
    }

    fn recorded_position(&self, view: &View, dice: &mut Dice) -> Option<Geodetic> {
        let normal = |dice: &mut Dice| Vector3::new(dice.normal(), dice.normal(), 2.0 * dice.normal());
        let error = match self.positioning {
            Positioning::None => return None,
            Positioning::Rtk => normal(dice) * 0.01,
            Positioning::Gps => {
                let mut shared = Dice::new(self.effects.seed, "satellites");
                let waves = [70.0, 190.0, 430.0].map(|period_s| {
                    let (sin, cos) = (std::f64::consts::TAU * view.time_s / period_s).sin_cos();
                    normal(&mut shared) * sin + normal(&mut shared) * cos
                });
                normal(&mut shared) * 1.5 + waves.iter().sum::<Vector3<f64>>() * 0.3 + normal(dice) * 0.15
            }
        };
        Some(self.frame().to_geodetic(&(view.centre() + error)))
    }

    fn xmp(&self, view: &View, position: &Geodetic, dice: &mut Dice) -> String {
        let mut angles = gimbal_angles_deg(view);
        angles.iter_mut().zip(GIMBAL_SIGMA_DEG).for_each(|(angle, sigma)| *angle += sigma * dice.normal());
        let mut properties = vec![
            ("GpsLatitude", format!("{:+.9}", position.latitude_deg)),
            ("GpsLongitude", format!("{:+.9}", position.longitude_deg)),
            ("AbsoluteAltitude", format!("{:+.3}", position.height_m)),
            ("RelativeAltitude", format!("{:+.3}", view.centre().z)),
            ("GimbalYawDegree", format!("{:+.2}", angles[0])),
            ("GimbalPitchDegree", format!("{:+.2}", angles[1])),
            ("GimbalRollDegree", format!("{:+.2}", angles[2])),
        ];
        if self.positioning == Positioning::Rtk {
            let rtk =
                [("RtkFlag", "50"), ("RtkStdLon", "0.01"), ("RtkStdLat", "0.01"), ("RtkStdHgt", "0.02")];
            properties.extend(rtk.map(|(name, value)| (name, value.into())));
        }
        let attributes: String =
            properties.iter().map(|(name, value)| format!(" drone-dji:{name}=\"{value}\"")).collect();
        format!(
            "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\"><rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\
             <rdf:Description xmlns:drone-dji=\"http://www.dji.com/drone-dji/1.0/\"{attributes}/></rdf:RDF></x:xmpmeta>"
        )
    }
}

/// Yaw, pitch and roll of a forward-right-down body in a north-east-down world.
fn gimbal_angles_deg(view: &View) -> [f64; 3] {
    let world_from_cam = view.cam_from_world.rotation.inverse();
    let axes = [Vector3::z(), Vector3::x(), Vector3::y()].map(|axis| {
        let enu = world_from_cam * axis;
        Vector3::new(enu.y, enu.x, -enu.z)
    });
    let [forward, right, _] = axes;
    // Going by the right-hand axis, the yaw stays defined when the camera looks straight down.
    let yaw = (-right.x).atan2(right.y);
    let level = Rotation3::from_euler_angles(0.0, 0.0, -yaw) * Matrix3::from_columns(&axes);
    let pitch = (-forward.z).atan2(level[(0, 0)]);
    [yaw, pitch, right.z.asin()].map(f64::to_degrees)
}

fn exif_block(view: &View, position: Option<Geodetic>) -> Vec<u8> {
    let text = |text: &str| Value::Ascii(vec![text.into()]);
    let ratio = |value: f64| Rational { num: (value.abs() * 1e4).round() as u32, denom: 10_000 };
    let angle = |degrees: f64| {
        let degrees = degrees.abs();
        Value::Rational(
            [degrees.floor(), (degrees.fract() * 60.0).floor(), (degrees * 60.0).fract() * 60.0]
                .map(ratio)
                .into(),
        )
    };
    let (width, height, seconds) =
        (f64::from(view.camera.width), f64::from(view.camera.height), view.time_s as u32);
    let time = format!("2026:05:04 {:02}:{:02}:{:02}", 10 + seconds / 3600, seconds / 60 % 60, seconds % 60);
    let focal_35mm = view.camera.focal_px() / width.hypot(height) * FULL_FRAME_DIAGONAL_MM;
    let mut values = vec![
        (Tag::Make, text("DJI")),
        (Tag::Model, text("Rendered")),
        (Tag::DateTimeOriginal, text(&time)),
        (Tag::FocalLength, Value::Rational(vec![ratio(view.camera.focal_px() / width * SENSOR_WIDTH_MM)])),
        (Tag::FocalLengthIn35mmFilm, Value::Short(vec![focal_35mm.round() as u16])),
        (Tag::PixelXDimension, Value::Long(vec![view.camera.width])),
        (Tag::PixelYDimension, Value::Long(vec![view.camera.height])),
    ];
    if let Some(Geodetic { latitude_deg, longitude_deg, height_m }) = position {
        values.extend([
            (Tag::GPSLatitudeRef, text(if latitude_deg < 0.0 { "S" } else { "N" })),
            (Tag::GPSLatitude, angle(latitude_deg)),
            (Tag::GPSLongitudeRef, text(if longitude_deg < 0.0 { "W" } else { "E" })),
            (Tag::GPSLongitude, angle(longitude_deg)),
            (Tag::GPSAltitudeRef, Value::Byte(vec![u8::from(height_m < 0.0)])),
            (Tag::GPSAltitude, Value::Rational(vec![ratio(height_m)])),
        ]);
    }
    let fields: Vec<Field> =
        values.into_iter().map(|(tag, value)| Field { tag, ifd_num: In::PRIMARY, value }).collect();
    let (mut writer, mut block) = (exif::experimental::Writer::new(), Cursor::new(Vec::new()));
    fields.iter().for_each(|field| writer.push_field(field));
    writer.write(&mut block, true).expect("writing to memory");
    block.into_inner()
}
