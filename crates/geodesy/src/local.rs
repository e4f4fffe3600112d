//! WGS84 positions, and Cartesian frames that touch the Earth at one of them.

use nalgebra::{Isometry3, Point3, UnitQuaternion, Vector3};
use serde::{Deserialize, Serialize};

const SEMI_MAJOR_AXIS_M: f64 = 6_378_137.0;
const FLATTENING: f64 = 1.0 / 298.257_223_563;
const ECCENTRICITY_SQUARED: f64 = FLATTENING * (2.0 - FLATTENING);

/// A WGS84 position. The height is taken as it was given: no geoid is applied.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Geodetic {
    pub latitude_deg: f64,
    pub longitude_deg: f64,
    pub height_m: f64,
}

/// From the surface to the polar axis along the normal.
fn normal_radius_m(latitude_rad: f64) -> f64 {
    SEMI_MAJOR_AXIS_M / (1.0 - ECCENTRICITY_SQUARED * latitude_rad.sin().powi(2)).sqrt()
}

impl Geodetic {
    /// Earth-centred, Earth-fixed metres.
    pub fn to_ecef(&self) -> Point3<f64> {
        let radius = normal_radius_m(self.latitude_deg.to_radians());
        let below_centre = Vector3::z() * ECCENTRICITY_SQUARED * radius * self.up().z;
        (self.up() * (radius + self.height_m) - below_centre).into()
    }

    pub fn from_ecef(point: &Point3<f64>) -> Geodetic {
        // Where the normal crosses the polar axis; each round gains two digits.
        let mut along_normal = point.coords;
        let mut latitude = 0.0;
        for _ in 0..9 {
            latitude = along_normal.z.atan2(point.xy().coords.norm());
            along_normal.z = point.z + ECCENTRICITY_SQUARED * normal_radius_m(latitude) * latitude.sin();
        }
        Geodetic {
            latitude_deg: latitude.to_degrees(),
            longitude_deg: point.y.atan2(point.x).to_degrees(),
            height_m: along_normal.norm() - normal_radius_m(latitude),
        }
    }

    fn up(&self) -> Vector3<f64> {
        let (latitude, longitude) = (self.latitude_deg.to_radians(), self.longitude_deg.to_radians());
        Vector3::new(latitude.cos() * longitude.cos(), latitude.cos() * longitude.sin(), latitude.sin())
    }
}

/// East, north and up in metres from an origin.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LocalFrame {
    pub ecef_from_local: Isometry3<f64>,
}

impl LocalFrame {
    pub fn at(origin: &Geodetic) -> LocalFrame {
        let (sin, cos) = origin.longitude_deg.to_radians().sin_cos();
        let (east, up) = (Vector3::new(-sin, cos, 0.0), origin.up());
        let rotation = UnitQuaternion::from_basis_unchecked(&[east, up.cross(&east), up]);
        LocalFrame { ecef_from_local: Isometry3::from_parts(origin.to_ecef().coords.into(), rotation) }
    }

    pub fn to_local(&self, position: &Geodetic) -> Point3<f64> {
        self.ecef_from_local.inverse_transform_point(&position.to_ecef())
    }

    pub fn to_geodetic(&self, point: &Point3<f64>) -> Geodetic {
        Geodetic::from_ecef(&(self.ecef_from_local * point))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pole_and_the_equator_lie_at_the_ellipsoids_axes() {
        let ecef = |latitude_deg| Geodetic { latitude_deg, longitude_deg: 90.0, height_m: 10.0 }.to_ecef();
        assert!((ecef(0.0) - Point3::new(0.0, 6_378_147.0, 0.0)).norm() < 1e-6);
        assert!((ecef(90.0) - Point3::new(0.0, 0.0, 6_356_762.314_245)).norm() < 1e-5);
    }

    #[test]
    fn local_points_round_trip_anywhere_and_axes_point_east_north_and_up() {
        for (latitude_deg, longitude_deg) in [(48.7, 14.1), (-34.5, -58.5), (0.0, 179.0), (85.0, 3.0)] {
            let origin = Geodetic { latitude_deg, longitude_deg, height_m: 312.0 };
            let (frame, point) = (LocalFrame::at(&origin), Point3::new(120.001, 45.0, 7.5));
            let position = frame.to_geodetic(&point);
            assert!((frame.to_local(&position) - point).norm() < 1e-7);
            assert!(position.latitude_deg > latitude_deg && position.longitude_deg > longitude_deg);
            assert!((position.height_m - 319.5).abs() < 0.002);
        }
    }
}
