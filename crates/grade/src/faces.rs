//! The sides of elements and, where there are none, the planes on which cracks lie.

use hairline_survey::{Face, Modelled, rounded};
use nalgebra::{Point3, Vector3};

use crate::element::{MARGIN_M, Shape};

/// The cosine from which two normals belong to one plane, or one counts as vertical.
const ALIKE: f64 = 0.8;
/// The surface around them is taken in only where it is this parallel.
const PARALLEL: f64 = 0.97;
/// Cracks on one plane may lie this far out of it.
const PLANE_M: f64 = 0.15;
/// The plane's tilt adds at most this, so that a neighbouring girder stays apart however long the bridge is.
const MOST_TILT_M: f64 = 0.35;
/// A plane's drawing reaches at most this far past its cracks.
const AROUND_M: f64 = 3.0;

/// Which way a face looks. A local frame has no north.
pub(crate) fn aspect(outward: &Vector3<f64>, has_north: bool) -> &'static str {
    const COMPASS: [&str; 8] =
        ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"];
    const AXES: [&str; 8] = ["+y", "+x+y", "+x", "+x-y", "-y", "-x-y", "-x", "-x+y"];
    if outward.z.abs() > std::f64::consts::FRAC_1_SQRT_2 {
        return if outward.z > 0.0 { "top" } else { "underside" };
    }
    let eighth = (outward.x.atan2(outward.y).to_degrees() / 45.0).round().rem_euclid(8.0) as usize;
    (if has_north { COMPASS } else { AXES })[eighth]
}

/// The face along `right` and `up` that holds `points`, with its origin on their front plane.
fn holding(points: impl Iterator<Item = Point3<f64>>, [right, up]: [Vector3<f64>; 2], behind_m: f64) -> Face {
    let short = |vector: Vector3<f64>| vector.map(|value| rounded(value, 6)).into();
    let mut face = Face { right: short(right), up: short(up), ..Face::default() };
    let far = Vector3::repeat(f64::MAX);
    let (low, high) = points.fold((far, -far), |(low, high), point| {
        let local = face.local(&point);
        (low.inf(&local), high.sup(&local))
    });
    face.origin = short(right * low.x + up * low.y + face.outward() * high.z);
    face.size_m = [0, 1].map(|axis| rounded(high[axis] - low[axis], 4));
    face.depth_m = [rounded(-behind_m * (high.z - low.z) - MARGIN_M, 4), MARGIN_M];
    face
}

/// Turns a level face to lie along its points, since a bridge seldom runs due east. A tie goes to the given axes.
fn snug_axes(points: &[Point3<f64>], [right, up]: [Vector3<f64>; 2]) -> [Vector3<f64>; 2] {
    const STEPS: i32 = 360;
    let some = || points.iter().copied().step_by(points.len() / 2000 + 1);
    let turned = |step: i32| {
        let (sin, cos) = (std::f64::consts::FRAC_PI_2 * f64::from(step) / f64::from(STEPS)).sin_cos();
        [right * cos + up * sin, up * cos - right * sin]
    };
    let cost = |step: i32| {
        let [width, height] = holding(some(), turned(step), 1.0).size_m;
        if step == 0 {
            0.97 * width * height
        } else if width < height {
            f64::MAX
        } else {
            width * height
        }
    };
    let costs = (1 - STEPS..=STEPS).map(|step| (cost(step), step));
    costs.min_by(|a, b| a.0.total_cmp(&b.0)).map_or([right, up], |(_, step)| turned(step))
}

/// Without a name. The near half of the box belongs to it, so that a recessed web or a round pier shows.
pub(crate) fn side_of(shape: &Shape, side: usize) -> Face {
    let axis = |index: usize| Vector3::from(shape.axes.column(index % 3));
    let outward = axis(side / 2) * if side % 2 == 1 { 1.0 } else { -1.0 };
    let [a, b] = [axis(side / 2 + 1), axis(side / 2 + 2)];
    let up = if outward.z.abs() > ALIKE {
        outward.cross(&axis(usize::from(side < 2)))
    } else {
        let steeper = if a.z.abs() > b.z.abs() { a } else { b };
        steeper * steeper.z.signum()
    };
    holding(shape.corners().into_iter(), [up.cross(&outward), up], 0.5)
}

/// Cracks on no element that share a plane.
pub(crate) struct Plane {
    /// Both are sums, weighted by length.
    normal: Vector3<f64>,
    middle: Vector3<f64>,
    weight: f64,
    points: Vec<Point3<f64>>,
}

impl Plane {
    /// Adds a crack to the plane that it lies on, or to a new one, and gives that plane's index.
    pub fn gather(
        planes: &mut Vec<Plane>,
        points: &[Point3<f64>],
        normal: &Vector3<f64>,
        length: f64,
    ) -> usize {
        let middle = points.iter().map(|point| point.coords).sum::<Vector3<f64>>() / points.len() as f64;
        let fits = |plane: &Plane| {
            let (own, offset) = (plane.normal.normalize(), middle - plane.middle / plane.weight);
            // The plane's tilt is known to a degree or so.
            own.dot(normal) > ALIKE
                && own.dot(&offset).abs() < PLANE_M + (0.02 * offset.norm()).min(MOST_TILT_M)
        };
        let index = planes.iter().position(fits).unwrap_or_else(|| {
            let nothing = Vector3::zeros();
            planes.push(Plane { normal: nothing, middle: nothing, weight: 0.0, points: Vec::new() });
            planes.len() - 1
        });
        let plane = &mut planes[index];
        plane.normal += normal * length;
        plane.middle += middle * length;
        plane.weight += length;
        plane.points.extend(points);
        index
    }

    /// Without a name. It takes in the surface around its cracks.
    pub fn face(&self, model: &Modelled) -> Face {
        let outward = self.normal.normalize();
        let right =
            if outward.z.abs() > ALIKE { Vector3::y() * outward.z } else { Vector3::z() }.cross(&outward);
        let axes = [right.normalize(), outward.cross(&right).normalize()];
        let cracked = holding(self.points.iter().copied(), axes, 1.0);
        let mesh = model.surface.mesh();
        let is_near = |triangle: &usize| {
            let local = cracked.local(&mesh.centroid(*triangle));
            (cracked.depth_m[0]..cracked.depth_m[1]).contains(&local.z)
                && (0..2).all(|axis| (-AROUND_M..cracked.size_m[axis] + AROUND_M).contains(&local[axis]))
                && mesh.normal(*triangle).dot(&outward) > PARALLEL
        };
        let around = (0..mesh.triangles.len()).filter(is_near).flat_map(|triangle| mesh.corners(triangle));
        let points = Vec::from_iter(self.points.iter().copied().chain(around));
        let axes = if outward.z.abs() > ALIKE { snug_axes(&points, axes) } else { axes };
        holding(points.into_iter(), axes, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_face_lies_along_its_deck() {
        let axes = [Vector3::x(), Vector3::y()];
        let deck = |along: Vector3<f64>| {
            [[0.0, 0.0], [30.0, 0.0], [30.0, 4.0], [0.0, 4.0]]
                .map(|[x, y]| Point3::from(along * x + Vector3::z().cross(&along) * y))
        };
        let diagonal = Vector3::new(0.6, -0.8, 0.0);
        assert!(snug_axes(&deck(diagonal), axes)[0].dot(&diagonal) > 0.9999);
        assert_eq!(snug_axes(&deck(Vector3::y()), axes), axes);
    }

    #[test]
    fn cracks_far_along_two_girders_are_on_two_planes() {
        let mut planes = Vec::new();
        let found = [[0.0, 0.0], [150.0, 2.0], [150.0, 0.2]]
            .map(|[x, y]| Plane::gather(&mut planes, &[Point3::new(x, y, 0.0)], &Vector3::y(), 1.0));
        assert_eq!(found, [0, 1, 0]);
    }
}
