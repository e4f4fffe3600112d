//! The summed squared distance to a set of planes, after Garland and Heckbert.

use std::ops::AddAssign;

use glam::{Mat3A, Vec3, Vec3A};

/// How strongly a solution is held to its starting point, beside the planes. Planes that meet at a small
/// angle would otherwise send it far along them.
const STIFFNESS: f32 = 0.02;

/// Places are counted from a point close by, since f32 would otherwise lose the error in the sums.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Quadric {
    diagonal: Vec3,
    /// The terms xy, yz and zx.
    mixed: Vec3,
    linear: Vec3,
    constant: f32,
    pub weight: f32,
}

impl Quadric {
    pub fn of_plane(normal: Vec3A, point: Vec3A, weight: f32) -> Quadric {
        let (offset, normal) = (normal.dot(point), Vec3::from(normal));
        let weighted = normal * weight;
        Quadric {
            diagonal: weighted * normal,
            mixed: weighted * Vec3::new(normal.y, normal.z, normal.x),
            linear: weighted * offset,
            constant: weight * offset * offset,
            weight,
        }
    }

    fn matrix(&self) -> Mat3A {
        let (d, m) = (self.diagonal, self.mixed);
        Mat3A::from_cols(Vec3A::new(d.x, m.x, m.z), Vec3A::new(m.x, d.y, m.y), Vec3A::new(m.z, m.y, d.z))
    }

    /// The weighted sum of squares at a point.
    pub fn error(&self, at: Vec3A) -> f32 {
        at.dot(self.matrix() * at - 2.0 * Vec3A::from(self.linear)) + self.constant
    }

    /// The same planes, with places counted from `origin`.
    pub fn seen_from(&self, origin: Vec3A) -> Quadric {
        Quadric {
            linear: self.linear - Vec3::from(self.matrix() * origin),
            constant: self.error(origin),
            ..*self
        }
    }

    pub fn lowest_near(&self, start: Vec3A) -> Vec3A {
        let (matrix, scale) = (self.matrix(), self.weight.recip());
        let held = matrix * scale + Mat3A::from_diagonal(Vec3::splat(STIFFNESS));
        let lowest = start + held.inverse() * ((Vec3A::from(self.linear) - matrix * start) * scale);
        if lowest.is_finite() { lowest } else { start }
    }
}

impl AddAssign for Quadric {
    fn add_assign(&mut self, other: Quadric) {
        self.diagonal += other.diagonal;
        self.mixed += other.mixed;
        self.linear += other.linear;
        self.constant += other.constant;
        self.weight += other.weight;
    }
}
