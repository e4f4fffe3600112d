//! A cloud as PLY and as LAS.

use std::io::{Seek, Write};

use las::{Builder, Color, Point, Transform, Vector, Vlr, Writer};

use crate::CloudPoint;

/// Binary, with normals and colours.
pub fn write_ply(cloud: &[CloudPoint], file: &mut impl Write) -> std::io::Result<()> {
    let mut header = format!("ply\nformat binary_little_endian 1.0\nelement vertex {}\n", cloud.len());
    header.extend(["x", "y", "z", "nx", "ny", "nz"].map(|name| format!("property float {name}\n")));
    header.extend(["red", "green", "blue"].map(|name| format!("property uchar {name}\n")));
    file.write_all((header + "end_header\n").as_bytes())?;
    for point in cloud {
        file.write_all(
            [point.position, point.normal]
                .map(|three| three.map(f32::to_le_bytes))
                .as_flattened()
                .as_flattened(),
        )?;
        file.write_all(&point.colour)?;
    }
    file.flush()
}

/// The coordinates of a LAS file.
#[derive(Clone, Copy, Debug)]
pub struct LasSystem {
    /// What the cloud's positions are offsets from, in the system's unit.
    pub origin: [f64; 3],
    pub unit_m: f64,
    /// The code of a projected system.
    pub epsg: Option<u16>,
}

/// LAS 1.2 in whole coordinates, with four decimals unless the cloud is many kilometres wide.
pub fn write_las<W: Write + Seek + Send + Sync + 'static>(
    cloud: &[CloudPoint],
    LasSystem { origin, unit_m, epsg }: LasSystem,
    file: W,
) -> Result<W, las::Error> {
    let reach = cloud.iter().flat_map(|point| point.position).fold(0.0, |reach: f32, at| reach.max(at.abs()));
    let scale = 10f64.powf((f64::from(reach) / unit_m / 2e9).log10().ceil()).max(1e-4);
    let [x, y, z] = origin.map(|offset| Transform { scale, offset });
    let mut builder = Builder::from((1, 2));
    builder.point_format = las::point::Format::new(2)?;
    builder.transforms = Vector { x, y, z };
    builder.generating_software = "hairline".into();
    builder.date = None;
    builder.vlrs.extend(epsg.map(|code| {
        // A GeoTIFF key directory with two keys: the model is projected, and in this system.
        let keys: [u16; 12] = [1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, code];
        let data = keys.into_iter().flat_map(u16::to_le_bytes).collect();
        Vlr { user_id: "LASF_Projection".into(), record_id: 34735, description: String::new(), data }
    }));
    let mut writer = Writer::new(file, builder.into_header()?)?;
    for point in cloud {
        let [x, y, z] = [0, 1, 2].map(|axis| origin[axis] + f64::from(point.position[axis]) / unit_m);
        let [red, green, blue] = point.colour.map(|value| u16::from(value) * 257);
        let color = Some(Color { red, green, blue });
        writer.write_point(Point {
            x,
            y,
            z,
            color,
            return_number: 1,
            number_of_returns: 1,
            ..Point::default()
        })?;
    }
    writer.into_inner()
}
