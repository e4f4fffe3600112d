//! An element of the structure, and its box on a model.

use std::path::Path;

use globset::GlobSet;
use hairline_survey::{Frame, rounded};
use nalgebra::{Matrix3, Point3, Vector3};

use crate::project::Traits;
use crate::values::Word;
use crate::{Kind, Material};

/// A box is typed from drawings, and a model is placed to a few centimetres.
pub(crate) const MARGIN_M: f64 = 0.08;
/// The cosine from which an axis counts as upright.
const UPRIGHT: f64 = 0.94;
const LEAST_SIZE_M: f64 = 0.1;

#[derive(Clone, Debug)]
pub struct Element {
    pub name: String,
    pub kind: Kind,
    pub(crate) span: Option<String>,
    pub(crate) number: Option<String>,
    pub(crate) traits: Traits,
    pub(crate) extent: Extent,
    /// For cracks that were measured in one photo.
    pub(crate) photos: GlobSet,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Extent {
    /// The ends of the axis are whole coordinates, in the units of the model's CRS.
    Box {
        from: [f64; 3],
        to: [f64; 3],
        width_m: f64,
        depth_m: f64,
        bearing_deg: Option<f64>,
        model: Option<usize>,
    },
    /// Length, width and depth in metres, as far as they are known.
    Sizes([Option<f64>; 3]),
}

/// A box among a model's points.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    centre: Point3<f64>,
    /// The columns run along the axis, the width and the depth.
    pub(crate) axes: Matrix3<f64>,
    pub(crate) size: Vector3<f64>,
}

impl Element {
    /// One whose box was found on the model with this id and frame.
    pub fn new(name: String, kind: Kind, shape: &Shape, model: usize, frame: &Frame) -> Element {
        let unit_m = frame.unit_m();
        let end = |side: f64| {
            let offset = shape.point(&(Vector3::x() * side * shape.size.x / 2.0)).coords;
            (Vector3::from(frame.origin) + offset / unit_m).map(|value| rounded(value, 3)).into()
        };
        let across = shape.axes.column(1);
        let is_upright = shape.axes[(2, 0)].abs() > UPRIGHT;
        let extent = Extent::Box {
            from: end(-1.0),
            to: end(1.0),
            width_m: rounded(shape.size.y, 3),
            depth_m: rounded(shape.size.z, 3),
            bearing_deg: is_upright
                .then(|| rounded(across.x.atan2(across.y).to_degrees().rem_euclid(180.0), 1)),
            model: Some(model),
        };
        let (traits, photos) = (Traits::default(), GlobSet::empty());
        Element { name, kind, span: None, number: None, traits, extent, photos }
    }

    pub fn with(self, material: Option<Material>, exposure: Option<String>, span: Option<String>) -> Element {
        let traits = Traits { material, exposure: exposure.into_iter().collect(), ..self.traits };
        Element { traits, span, ..self }
    }

    /// As a project file would hold it; `None` without a box.
    pub fn toml(&self) -> Option<String> {
        let Extent::Box { from, to, width_m, depth_m, bearing_deg, model } = self.extent else { return None };
        let values: [(&str, Option<toml::Value>); 11] = [
            ("name", Some(self.name.clone().into())),
            ("kind", Some(self.kind.name().into())),
            ("span", self.span.clone().map(Into::into)),
            ("material", self.traits.material.map(|material| material.name().into())),
            ("exposure", self.traits.exposure.first().cloned().map(Into::into)),
            ("from", Some(from.to_vec().into())),
            ("to", Some(to.to_vec().into())),
            ("width", Some(format!("{width_m} m").into())),
            ("depth", Some(format!("{depth_m} m").into())),
            ("bearing", bearing_deg.map(Into::into)),
            ("model", model.filter(|&model| model > 1).map(|model| (model as i64).into())),
        ];
        let lines = values.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}\n", value?)));
        Some(format!("[[element]]\n{}", lines.collect::<String>()))
    }

    /// The lesser of its width and depth, for a crack whose face is not known.
    pub(crate) fn least_section_m(&self) -> Option<f64> {
        match self.extent {
            Extent::Box { width_m, depth_m, .. } => Some(width_m.min(depth_m)),
            Extent::Sizes([_, width, depth]) => width.into_iter().chain(depth).reduce(f64::min),
        }
    }

    pub(crate) fn shows_in(&self, photo: &str) -> bool {
        let path = Path::new(photo);
        let mut parts = path.ancestors().chain(path.iter().map(Path::new));
        !self.photos.is_empty() && parts.any(|part| self.photos.is_match(part))
    }

    /// Coordinates on Earth hold for any model in the largest one's CRS. Others hold for the model named, or
    /// else the largest, since each model has a local frame of its own.
    pub(crate) fn shape_on(&self, id: usize, frames: &[&Frame], unit_m: f64) -> Option<Shape> {
        let Extent::Box { from, to, width_m, depth_m, bearing_deg, model } = self.extent else { return None };
        let (own, frame) = (model.unwrap_or(1), frames[id - 1]);
        let shares_crs = frame.crs.is_some() && frames.get(own.checked_sub(1)?)?.crs == frame.crs;
        if own != id && !shares_crs {
            return None;
        }
        let [from, to] = [from, to].map(|end| (Point3::from(end) - Point3::from(frame.origin)) * unit_m);
        let along = (to - from).normalize();
        let (sin, cos) = bearing_deg.unwrap_or(90.0).to_radians().sin_cos();
        let across =
            if along.z.abs() > UPRIGHT { Vector3::new(sin, cos, 0.0) } else { Vector3::z().cross(&along) };
        let deep = along.cross(&across).normalize();
        Some(Shape {
            centre: ((from + to) / 2.0).into(),
            axes: Matrix3::from_columns(&[along, deep.cross(&along), deep]),
            size: Vector3::new((to - from).norm(), width_m, depth_m),
        })
    }
}

impl Shape {
    /// The smallest upright box around points on an element. A pier's axis is vertical, and any other's is the
    /// longer level side. `None` if the points span no face.
    pub fn around(points: &[Point3<f64>], kind: Kind) -> Option<Shape> {
        let turned = |degrees: f64| {
            let (sin, cos) = degrees.to_radians().sin_cos();
            Matrix3::new(cos, -sin, 0.0, sin, cos, 0.0, 0.0, 0.0, 1.0)
        };
        let fitted = |axes: Matrix3<f64>| {
            let local = || points.iter().map(|point| axes.tr_mul(&point.coords));
            let (low, high) = (local().reduce(|a, b| a.inf(&b))?, local().reduce(|a, b| a.sup(&b))?);
            Some(Shape { centre: (axes * (low + high) / 2.0).into(), axes, size: high - low })
        };
        // Three corners of a rectangle also fit a box of the same area along the diagonal, but a longer one.
        let girth = |shape: &Shape| shape.size.x + shape.size.y;
        let tries = (0..900).filter_map(|step| fitted(turned(f64::from(step) / 10.0)));
        let best = tries.min_by(|a, b| girth(a).total_cmp(&girth(b)))?;
        let [x, y, z] = [0, 1, 2].map(|axis| Vector3::from(best.axes.column(axis)));
        let columns = match kind {
            Kind::Pier => [z, x, y],
            _ if best.size.x >= best.size.y => [x, y, z],
            _ => [y, -x, z],
        };
        let shape = fitted(Matrix3::from_columns(&columns))?;
        let spans_a_face = shape.size.iter().filter(|&&side| side >= LEAST_SIZE_M).count() >= 2;
        spans_a_face.then(|| Shape { size: shape.size.map(|side| side.max(LEAST_SIZE_M)), ..shape })
    }

    /// From its centre, along its axes.
    pub(crate) fn local(&self, point: &Point3<f64>) -> Vector3<f64> {
        self.axes.tr_mul(&(point - self.centre))
    }

    pub(crate) fn point(&self, local: &Vector3<f64>) -> Point3<f64> {
        self.centre + self.axes * local
    }

    /// How far a point is from its sides; `None` outside it and its margin.
    pub(crate) fn depth_of(&self, point: &Point3<f64>) -> Option<f64> {
        let outside = (self.local(point).abs() - self.size / 2.0).max();
        // Inside one box beats the margin of another.
        (outside <= MARGIN_M).then_some(if outside > 0.0 { outside } else { -outside / 10.0 })
    }

    pub(crate) fn corners(&self) -> [Point3<f64>; 8] {
        std::array::from_fn(|corner| {
            self.point(&Vector3::from_fn(|axis, _| self.size[axis] * ((corner >> axis & 1) as f64 - 0.5)))
        })
    }

    /// The side that a normal points out of: twice the axis, plus one at its far end.
    pub(crate) fn side_facing(&self, normal: &Vector3<f64>) -> usize {
        let local = self.axes.tr_mul(normal);
        2 * local.iamax() + usize::from(local[local.iamax()] > 0.0)
    }
}
