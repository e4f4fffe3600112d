//! An observation's error and its derivatives.

use nalgebra::{Matrix2, Matrix2x3, Matrix3, Point3, Vector2, Vector3};

use super::unknowns::{Blocks, Six, State, join};
use crate::{Camera, Observation, ShutterMotion};

/// The derivatives of an error's x and y by one block.
pub type Slopes = [Six; 2];

/// A view, ready to project many points.
pub struct Projector {
    camera: Camera,
    rotation: Matrix3<f64>,
    centre: Point3<f64>,
    motion: ShutterMotion,
    /// Pose, motion and the two of the lens.
    pub blocks: [Option<usize>; 4],
}

/// An error and its derivatives, in the observation's sigmas.
pub struct Linearised {
    pub error: Vector2<f64>,
    pub by_point: Matrix2x3<f64>,
    /// In the order of [`Projector::blocks`].
    pub by_block: [Slopes; 4],
}

impl Projector {
    pub fn all(state: &State, blocks: &Blocks) -> Vec<Projector> {
        let projectors = state.views.iter().enumerate().map(|(i, view)| {
            let [main_lens, fine_lens] = blocks.lenses[view.camera];
            Projector {
                camera: state.cameras[view.camera],
                rotation: view.cam_from_world.rotation.to_rotation_matrix().into_inner(),
                centre: view.centre(),
                motion: view.motion,
                blocks: [blocks.poses[i], blocks.motions[i], main_lens, fine_lens],
            }
        });
        projectors.collect()
    }

    /// The point in the camera's frame at the middle row, the time of the observed row, and the point then.
    fn locate(&self, point: &Point3<f64>, seen: &Observation) -> Option<(Vector3<f64>, f64, Point3<f64>)> {
        let in_cam = self.rotation * (point - self.centre);
        let time = ShutterMotion::time_of_row(&self.camera, seen.pixel.y);
        let moved = self.motion.moved(&in_cam.into(), time);
        (moved.z > 0.0).then_some((in_cam, time, moved))
    }

    fn error_at(&self, distorted: &Vector2<f64>, seen: &Observation) -> Vector2<f64> {
        let Camera { fx, fy, cx, cy, .. } = self.camera;
        (Vector2::new(fx * distorted.x + cx, fy * distorted.y + cy) - seen.pixel.coords) / seen.sigma_px
    }

    /// `None` behind the camera.
    pub fn error(&self, point: &Point3<f64>, seen: &Observation) -> Option<Vector2<f64>> {
        let (_, _, moved) = self.locate(point, seen)?;
        Some(self.error_at(&self.camera.distort(&(moved.xy().coords / moved.z)), seen))
    }

    #[inline]
    pub fn linearise(&self, point: &Point3<f64>, seen: &Observation) -> Option<Linearised> {
        let (in_cam, time, moved) = self.locate(point, seen)?;
        let ideal = moved.xy().coords / moved.z;
        let distorted = self.camera.distort(&ideal);
        let per_sigma = 1.0 / seen.sigma_px;
        let (fx, fy) = (self.camera.fx * per_sigma, self.camera.fy * per_sigma);

        let by_ideal = Matrix2::new(fx, 0.0, 0.0, fy) * self.camera.distortion_jacobian(&ideal) / moved.z;
        let by_moved = by_ideal * Matrix2x3::new(1.0, 0.0, -ideal.x, 0.0, 1.0, -ideal.y);
        let by_in_cam = by_moved * (Matrix3::identity() + (self.motion.rotation * time).cross_matrix());
        let by_point = by_in_cam * self.rotation;
        let pose =
            [0, 1].map(|i| join(&in_cam.cross(&by_in_cam.row(i).transpose()), &-by_point.row(i).transpose()));
        let motion = [0, 1].map(|i| {
            let by_shift = by_moved.row(i).transpose() * time;
            join(&in_cam.cross(&by_shift), &by_shift)
        });

        let (x, y, r2) = (ideal.x, ideal.y, ideal.norm_squared());
        let r4 = r2 * r2;
        let main_lens = [
            [fx * distorted.x, fx * x * r2, fx * x * r4, per_sigma, 0.0, 0.0],
            [fy * distorted.y, fy * y * r2, fy * y * r4, 0.0, per_sigma, fy * distorted.y],
        ];
        let fine_lens = [
            [fx * x * r4 * r2, fx * 2.0 * x * y, fx * (r2 + 2.0 * x * x), 0.0, 0.0, 0.0],
            [fy * y * r4 * r2, fy * (r2 + 2.0 * y * y), fy * 2.0 * x * y, 0.0, 0.0, 0.0],
        ];
        let error = self.error_at(&distorted, seen);
        Some(Linearised { error, by_point, by_block: [pose, motion, main_lens, fine_lens] })
    }
}
