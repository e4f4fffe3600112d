//! DJI's XMP block.

use std::collections::HashMap;

use quick_xml::events::Event;
use serde::{Deserialize, Serialize};

use crate::{Geotag, Metadata};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dji {
    /// Which camera of the payload: `WideCamera`, `ZoomCamera`, `InfraredCamera`.
    pub image_source: Option<String>,
    /// Height over the take-off point, which is no distance to the surface.
    pub relative_altitude_m: Option<f64>,
    pub gimbal: Option<Gimbal>,
    /// 0 no position, 16 single point, 32 to 49 float, 50 fixed.
    pub rtk_flag: Option<u32>,
    /// Standard deviations east, north and up.
    pub rtk_sigma_m: Option<[f64; 3]>,
    pub dewarp: Option<Dewarp>,
    /// The camera has removed the distortion already.
    pub dewarped: bool,
    /// A design value, for a photo of `full_size`.
    pub design_focal_px: Option<f64>,
    /// The size for which `dewarp` and `design_focal_px` hold.
    pub full_size: Option<[usize; 2]>,
    /// Only when the range finder reported a normal reading.
    pub laser_range_m: Option<f64>,
}

/// North-east-down, rotation order Z, Y, X. Yaw is the view's bearing; pitch -90 looks down.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gimbal {
    pub yaw_deg: f64,
    pub pitch_deg: f64,
    pub roll_deg: f64,
}

/// The factory calibration, in full-size pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dewarp {
    pub focal_px: [f64; 2],
    /// Counted from the middle of the photo.
    pub centre_offset_px: [f64; 2],
    pub radial: [f64; 3],
    pub tangential: [f64; 2],
}

pub(crate) fn read_xmp(xmp: &[u8], metadata: &mut Metadata) {
    let values = properties(xmp);
    let text = |name: &str| values.get(name).cloned();
    let number = |name: &str| values.get(name).and_then(|value| parse(value));
    let dji = |name: &str| number(&format!("drone-dji:{name}"));
    let triple = |names: [&str; 3]| Some([dji(names[0])?, dji(names[1])?, dji(names[2])?]);
    let laser_normal = text("drone-dji:LRFStatus").is_some_and(|status| status == "Normal");
    let centre = dji("CalibratedOpticalCenterX").zip(dji("CalibratedOpticalCenterY"));
    metadata.dji = Dji {
        image_source: text("drone-dji:ImageSource"),
        relative_altitude_m: dji("RelativeAltitude"),
        gimbal: triple(["GimbalYawDegree", "GimbalPitchDegree", "GimbalRollDegree"])
            .map(|[yaw_deg, pitch_deg, roll_deg]| Gimbal { yaw_deg, pitch_deg, roll_deg }),
        rtk_flag: dji("RtkFlag").map(|flag| flag as u32),
        rtk_sigma_m: triple(["RtkStdLon", "RtkStdLat", "RtkStdHgt"]),
        dewarp: text("drone-dji:DewarpData").and_then(|data| dewarp(&data)),
        dewarped: dji("DewarpFlag") == Some(1.0),
        design_focal_px: dji("CalibratedFocalLength").filter(|&focal| focal > 0.0),
        full_size: centre
            .filter(|&(x, y)| x >= 1.0 && y >= 1.0)
            .map(|(x, y)| [x, y].map(|half| (2.0 * half) as usize)),
        laser_range_m: dji("LRFTargetDistance").filter(|&range| laser_normal && range > 0.0),
    };
    metadata.make = metadata.make.take().or_else(|| text("tiff:Make"));
    metadata.model = metadata.model.take().or_else(|| text("tiff:Model"));
    // The XMP holds more digits than Exif. The Phantom 4 RTK misspells longitude.
    if let Some((latitude, longitude)) = dji("GpsLatitude").zip(dji("GpsLongitude").or(dji("GpsLongtitude")))
    {
        let altitude = dji("AbsoluteAltitude").or(metadata.geotag.and_then(|tag| tag.altitude_m));
        metadata.geotag = Geotag::checked(latitude, longitude, altitude).or(metadata.geotag);
    }
}

fn parse(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

fn dewarp(data: &str) -> Option<Dewarp> {
    let terms: Vec<f64> = data.split_once(';')?.1.split(',').map(parse).collect::<Option<_>>()?;
    let [fx, fy, cx, cy, k1, k2, p1, p2, k3] = terms[..] else { return None };
    let dewarp =
        Dewarp { focal_px: [fx, fy], centre_offset_px: [cx, cy], radial: [k1, k2, k3], tangential: [p1, p2] };
    (fx > 0.0 && fy > 0.0).then_some(dewarp)
}

/// Values by qualified name, from attributes and child elements, up to the first syntax error.
fn properties(xmp: &[u8]) -> HashMap<String, String> {
    let string = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    let mut reader = quick_xml::Reader::from_reader(xmp);
    let mut values = HashMap::new();
    let mut open = None;
    loop {
        match reader.read_event() {
            Ok(Event::Start(element) | Event::Empty(element)) => {
                values.extend(
                    element.attributes().flatten().map(|pair| (string(pair.key.0), string(&pair.value))),
                );
                open = Some(string(element.name().0));
            }
            Ok(Event::Text(text)) => values.extend(open.take().map(|name| (name, string(&text)))),
            Ok(Event::Eof) | Err(_) => return values,
            Ok(_) => open = None,
        }
    }
}
