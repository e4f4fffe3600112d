//! The poses of a calibrated camera that sees three known points, by Grunert's quartic.

use nalgebra::{Isometry3, Matrix3, Point3, Rotation3, Vector3};

/// Up to four poses `cam_from_world` that put each point on its ray. The points must not lie on a line.
pub fn p3p(rays: [Vector3<f64>; 3], points: [Point3<f64>; 3]) -> Vec<Isometry3<f64>> {
    let rays = rays.map(|ray| ray.normalize());
    let opposite = [(1, 2), (0, 2), (0, 1)];
    let [cos_a, cos_b, cos_c] = opposite.map(|(i, j)| rays[i].dot(&rays[j]));
    let [a2, b2, c2] = opposite.map(|(i, j)| (points[i] - points[j]).norm_squared());
    let Some(world_frame) = triangle_frame(&points) else { return Vec::new() };

    // With distances s, u s and v s along the rays, the law of cosines gives s² chord(v) = b², then
    // u = above(v) / below(v) from the difference of the other two sides, and last a quartic in v.
    let chord = [1.0, -2.0 * cos_b, 1.0];
    let above = combine(&[((a2 - c2) / b2, &chord), (1.0, &[1.0, 0.0, -1.0])]);
    let below = [2.0 * cos_c, -2.0 * cos_a];
    let rest = combine(&[(1.0, &[1.0]), (-c2 / b2, &chord)]);
    let quartic = combine(&[
        (1.0, &product(&above, &above)),
        (-2.0 * cos_c, &product(&above, &below)),
        (1.0, &product(&rest, &product(&below, &below))),
    ]);
    let poses = roots_between(&quartic, 1e-3, 1e3).into_iter().filter_map(|v| {
        let u = value(&above, v) / value(&below, v);
        let s = (b2 / value(&chord, v)).sqrt();
        let seen = [rays[0] * s, rays[1] * u * s, rays[2] * v * s].map(Point3::from);
        let rotation = Rotation3::from_matrix_unchecked(triangle_frame(&seen)? * world_frame.transpose());
        let pose = Isometry3::from_parts((seen[0] - rotation * points[0]).into(), rotation.into());
        (u > 0.0 && (u * s).is_finite()).then_some(pose)
    });
    poses.collect()
}

fn triangle_frame([a, b, c]: &[Point3<f64>; 3]) -> Option<Matrix3<f64>> {
    let along = (b - a).try_normalize(0.0)?;
    let normal = along.cross(&(c - a).try_normalize(0.0)?).try_normalize(1e-6)?;
    Some(Matrix3::from_columns(&[along, normal, along.cross(&normal)]))
}

/// Polynomials are their coefficients, the constant first.
fn value(polynomial: &[f64], x: f64) -> f64 {
    polynomial.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient)
}

fn combine(terms: &[(f64, &[f64])]) -> Vec<f64> {
    let length = terms.iter().map(|term| term.1.len()).max().unwrap_or(0);
    (0..length).map(|i| terms.iter().filter_map(|(weight, term)| Some(weight * term.get(i)?)).sum()).collect()
}

fn product(a: &[f64], b: &[f64]) -> Vec<f64> {
    let mut product = vec![0.0; a.len() + b.len() - 1];
    for (i, a) in a.iter().enumerate() {
        for (j, b) in b.iter().enumerate() {
            product[i + j] += a * b;
        }
    }
    product
}

/// Bisects between the turning points, which are the roots of the derivative.
fn roots_between(polynomial: &[f64], from: f64, to: f64) -> Vec<f64> {
    if polynomial.len() < 2 {
        return Vec::new();
    }
    let slope: Vec<f64> = polynomial.iter().enumerate().skip(1).map(|(power, c)| power as f64 * c).collect();
    let ends = [vec![from], roots_between(&slope, from, to), vec![to]].concat();
    let positive = |x: f64| value(polynomial, x) > 0.0;
    let crossings = ends.windows(2).filter(|ends| positive(ends[0]) != positive(ends[1]));
    let bisected = crossings.map(|ends| {
        let (mut low, mut high, rising) = (ends[0], ends[1], positive(ends[1]));
        while high - low > 1e-13 * high {
            let middle = (low + high) / 2.0;
            if positive(middle) == rising { high = middle } else { low = middle }
        }
        low
    });
    bisected.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::TwoViews;

    #[test]
    fn the_true_pose_is_among_the_solutions() {
        let solved = (0..500).filter(|&seed| {
            let views = TwoViews::new(seed, 3, 1.0);
            let rays = std::array::from_fn(|i| views.second[i].to_homogeneous());
            let poses = p3p(rays, views.points.clone().try_into().unwrap());
            poses.iter().any(|pose| views.pose_error(pose) < 1e-5)
        });
        let solved = solved.count();
        assert!(solved >= 495, "{solved} of 500");
    }
}
