//! Which way is up and which is north: from the gimbal, or from how cameras are usually held.

use hairline_geometry::{DirectionPrior, Model, median};
use hairline_photo::Gimbal;
use nalgebra::{Matrix3, Rotation3, Vector2, Vector3};

use crate::Shot;
use crate::fit::Bearing;

/// The error that all of a flight's readings share. A compass suffers near steel.
const GRAVITY_SIGMA_DEG: f64 = 1.0;
const COMPASS_SIGMA_DEG: f64 = 10.0;
/// How level the horizon is, and how upright a camera.
const HORIZON_SIGMA_DEG: f64 = 5.0;
const UPRIGHT_SIGMA_DEG: f64 = 30.0;

/// A direction given east, north and up, in the camera's frame.
fn seen_by_camera(gimbal: &Gimbal, direction: &Vector3<f64>) -> Vector3<f64> {
    let [roll, pitch, yaw] = [gimbal.roll_deg, gimbal.pitch_deg, gimbal.yaw_deg].map(f64::to_radians);
    let north_east_down = Vector3::new(direction.y, direction.x, -direction.z);
    let forward_right_down = Rotation3::from_euler_angles(roll, pitch, yaw).inverse() * north_east_down;
    forward_right_down.yzx()
}

/// The gimbal's readings of a direction, if most agree with each other once the photos are placed.
fn readings(model: &Model, shots: &[Shot], in_world: Vector3<f64>, sigma_deg: f64) -> Vec<DirectionPrior> {
    let reading = |(view, placed): (usize, &hairline_geometry::View)| {
        let in_cam = seen_by_camera(&shots[placed.photo].gimbal?, &in_world);
        Some(DirectionPrior { view, in_world, in_cam, sigma_rad: sigma_deg.to_radians() })
    };
    let mut priors: Vec<DirectionPrior> = model.views.iter().enumerate().filter_map(reading).collect();
    let usual = Vector3::from_fn(|axis, _| {
        median(priors.iter().map(|prior| in_model(model, prior)[axis])).unwrap_or(0.0)
    });
    let count = priors.len();
    priors.retain(|prior| in_model(model, prior).angle(&usual) < 4.0 * prior.sigma_rad);
    // A camera without a gimbal sensor writes zeros throughout.
    let is_blank = |gimbal: Gimbal| [gimbal.yaw_deg, gimbal.pitch_deg, gimbal.roll_deg] == [0.0; 3];
    let has_blanks_only = model.views.iter().all(|view| shots[view.photo].gimbal.is_none_or(is_blank));
    if has_blanks_only || 3 * priors.len() < 2 * count { Vec::new() } else { priors }
}

fn in_model(model: &Model, prior: &DirectionPrior) -> Vector3<f64> {
    model.views[prior.view].cam_from_world.inverse_transform_vector(&prior.in_cam)
}

pub(crate) fn gravity_priors(model: &Model, shots: &[Shot]) -> Vec<DirectionPrior> {
    readings(model, shots, Vector3::z(), GRAVITY_SIGMA_DEG)
}

/// `has_north` is false for a site grid, whose axes may point anywhere.
pub(crate) fn bearings(model: &Model, shots: &[Shot], has_north: bool) -> Vec<Bearing> {
    let averaged = |priors: Vec<DirectionPrior>| {
        let sum: Vector3<f64> = priors.iter().map(|prior| in_model(model, prior)).sum();
        let (in_world, sigma_rad) =
            priors.first().map(|prior| (prior.in_world, Vector3::repeat(prior.sigma_rad)))?;
        Some(Bearing { in_model: sum.normalize(), in_world, sigma_rad, is_assumed: false })
    };
    let Some(gravity) = averaged(gravity_priors(model, shots)) else { return habits(model, shots) };
    let north = averaged(readings(model, shots, Vector3::y(), COMPASS_SIGMA_DEG)).filter(|_| has_north);
    std::iter::once(gravity).chain(north).collect()
}

/// An upright photo's rows are level, and its camera is upright or looks down.
fn habits(model: &Model, shots: &[Shot]) -> Vec<Bearing> {
    let count = model.views.len() as f64;
    let (mut bearings, mut rows, mut upward) = (Vec::new(), Matrix3::zeros(), Vector3::zeros());
    for view in &model.views {
        let on_sensor =
            |upright| Vector2::from(shots[view.photo].orientation.sensor_from_upright(upright, [0, 0]));
        let [right, down] = [[1.0, 0.0], [0.0, 1.0]].map(|axis| on_sensor(axis).push(0.0));
        let [right, down, forward] =
            [right, down, Vector3::z()].map(|axis| view.cam_from_world.inverse_transform_vector(&axis));
        let sigma_rad =
            Vector3::new(f64::INFINITY, f64::INFINITY, HORIZON_SIGMA_DEG.to_radians() * count.sqrt());
        bearings.push(Bearing { in_model: right, in_world: Vector3::zeros(), sigma_rad, is_assumed: true });
        rows += right * right.transpose() / count;
        upward -= down + forward * 0.2;
    }
    let up = (rows + Matrix3::identity() * 0.01)
        .try_inverse()
        .and_then(|inverse| (inverse * upward).try_normalize(1e-9));
    let sigma_rad = Vector3::repeat(UPRIGHT_SIGMA_DEG.to_radians());
    bearings.extend(up.map(|in_model| Bearing {
        in_model,
        in_world: Vector3::z(),
        sigma_rad,
        is_assumed: true,
    }));
    bearings
}
