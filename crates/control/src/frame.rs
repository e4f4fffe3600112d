//! From the true metres in which a model is measured to the coordinates in which it is written.

use hairline_geodesy::{Crs, CrsError, Geodetic, LocalFrame};
use hairline_geometry::{Model, nearest_rotation};
use nalgebra::{Isometry3, Matrix3, Point3, UnitQuaternion, Vector3};

/// A map that stretches the ground by more than this would visibly deform a model.
const MAX_STRETCH: f64 = 0.002;

/// A model's frame. The model's own points are metres east, north and up of `origin`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    /// In the units of the CRS, or of the site grid.
    pub origin: Point3<f64>,
    earth: Option<(Crs, LocalFrame)>,
}

impl Frame {
    /// A site grid, with a whole number of metres near `point` as the origin.
    pub fn local(point: &Point3<f64>) -> Frame {
        Frame { origin: point.map(f64::round), earth: None }
    }

    /// With its origin near `site`: in `preferred` if that is a map true to scale there, else in UTM.
    pub fn on_earth(site: &Geodetic, preferred: Option<&Crs>) -> Result<Frame, CrsError> {
        let frame_in = |crs: &Crs| {
            let origin = crs.coordinates_of(site)?.map(f64::round);
            Ok(Frame { origin, earth: Some((crs.clone(), LocalFrame::at(&crs.to_geodetic(&origin)?))) })
        };
        let is_true_to_scale = |frame: &Frame| {
            frame.written_axes().is_ok_and(|axes| {
                axes.determinant() > 0.0
                    && axes.column_iter().all(|axis| (axis.norm() - 1.0).abs() < MAX_STRETCH)
            })
        };
        let own = preferred.filter(|crs| crs.is_projected()).map(frame_in).and_then(Result::ok);
        own.filter(is_true_to_scale).map_or_else(|| frame_in(&Crs::utm_at(site)), Ok)
    }

    /// `None` for a local frame.
    pub fn crs(&self) -> Option<&Crs> {
        self.earth.as_ref().map(|(crs, _)| crs)
    }

    pub(crate) fn on_ellipsoid(&self) -> Option<&LocalFrame> {
        self.earth.as_ref().map(|(_, local)| local)
    }

    /// A point of the model as an offset from `origin` along the CRS's axes, in the map's metres.
    pub fn written(&self, point: &Point3<f64>) -> Result<Point3<f64>, CrsError> {
        let Some((crs, local)) = &self.earth else { return Ok(*point) };
        Ok(((crs.coordinates_of(&local.to_geodetic(point))? - self.origin) * crs.unit_m()).into())
    }

    /// The model with every camera and point [`written`](Frame::written). It is for export only: a map
    /// stretches the ground and not the heights.
    pub fn written_model(&self, model: &Model) -> Result<Model, CrsError> {
        let turn = nearest_rotation(&self.written_axes()?).map_or(UnitQuaternion::identity(), Into::into);
        let mut written = model.clone();
        for view in &mut written.views {
            let (centre, rotation) = (self.written(&view.centre())?, view.cam_from_world.rotation / turn);
            view.cam_from_world = Isometry3::from_parts((rotation * -centre.coords).into(), rotation);
        }
        // Only a stray point on the horizon can lie off the map.
        written
            .points
            .retain_mut(|point| self.written(&point.position).map(|at| point.position = at).is_ok());
        Ok(written)
    }

    fn written_axes(&self) -> Result<Matrix3<f64>, CrsError> {
        let [east, north, up] = [0, 1, 2].map(|axis| self.written(&Vector3::ith(axis, 10.0).into()));
        Ok(Matrix3::from_columns(&[east?.coords, north?.coords, up?.coords]) / 10.0)
    }
}
