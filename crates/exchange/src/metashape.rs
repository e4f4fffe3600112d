//! Agisoft Metashape's XML export of cameras.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use hairline_geodesy::{Crs, Geodetic, LocalFrame};
use hairline_geometry::{Camera, nearest_rotation};
use nalgebra::{Isometry3, Matrix3, Matrix4, Point3, Similarity3, UnitQuaternion};
use roxmltree::Node;

use crate::text::{MAX_MODEL_MIB, quoted, read_text};
use crate::xml::{Xml, child, elements};
use crate::{ImportedModel, ReadError};

/// What the calibration cannot hold may move a corner by no more than this.
const NEGLIGIBLE_PX: f64 = 0.5;

/// From well-known text, whose last code is that of the whole; `None` for a local system.
pub(crate) fn crs_of(reference: Node) -> Result<Option<Crs>, String> {
    let text = reference.text().unwrap_or("").trim();
    if text.starts_with("LOCAL_CS") {
        return Ok(None);
    }
    let horizontal = text.split(",VERT_CS").next().unwrap_or(text);
    let code = horizontal
        .rsplit_once("AUTHORITY[\"EPSG\",\"")
        .and_then(|(_, code)| code.strip_suffix("\"]]")?.parse().ok());
    Crs::from_epsg(code.ok_or("its coordinate system has no EPSG code")?)
        .map(Some)
        .map_err(|error| error.to_string())
}

impl<'a> Xml<'a> {
    pub fn chunk(&self) -> Result<Node<'_, 'a>, ReadError> {
        elements(self.root(), "chunk")
            .next()
            .ok_or_else(|| ReadError::new(self.file, None, "it is not a Metashape export"))
    }

    fn rotation(&self, node: Node, matrix: Matrix3<f64>) -> Result<UnitQuaternion<f64>, ReadError> {
        let rotation =
            nearest_rotation(&matrix).filter(|rotation| (rotation.matrix() - matrix).norm() < 0.01);
        rotation.map(Into::into).ok_or_else(|| self.error(node, "the transform is not a rotation"))
    }

    fn similarity(&self, transform: Node) -> Result<Similarity3<f64>, ReadError> {
        let rows = self.numbers(transform, "rotation", [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0])?;
        let (shift, [scale]) =
            (self.numbers(transform, "translation", [0.0; 3])?, self.numbers(transform, "scale", [1.0])?);
        if scale <= 0.0 {
            return Err(self.error(transform, "the scale is not above zero"));
        }
        Ok(Similarity3::from_parts(
            shift.into(),
            self.rotation(transform, Matrix3::from_row_slice(&rows))?,
            scale,
        ))
    }

    fn lens(&self, sensor: Node) -> Result<Camera, ReadError> {
        if let Some(kind) = sensor.attribute("type").filter(|&kind| kind != "frame") {
            return Err(self.error(sensor, format!("a sensor of type {} is not supported", quoted(kind))));
        }
        let calibration =
            elements(sensor, "calibration").max_by_key(|node| node.attribute("class") == Some("adjusted"));
        let calibration = calibration.ok_or_else(|| self.error(sensor, "the sensor has no calibration"))?;
        let resolution = child(calibration, "resolution").or(child(sensor, "resolution")).unwrap_or(sensor);
        let (width, height) = (self.attribute(resolution, "width")?, self.attribute(resolution, "height")?);
        let term = |name: &str| self.numbers(calibration, name, [0.0]).map(|[value]| value);
        // Old versions give two focal lengths, and count the centre from the corner.
        let (fx, fy, cx, cy) = match child(calibration, "fx") {
            Some(_) => (term("fx")?, term("fy")?, term("cx")?, term("cy")?),
            None => {
                (term("f")? + term("b1")?, term("f")?, width / 2.0 + term("cx")?, height / 2.0 + term("cy")?)
            }
        };
        let corner = width.hypot(height) / 2.0 / fy;
        if ((term("b2")? + term("skew")?) * height / 2.0 / fy).abs()
            + (term("k4")? * corner.powi(9) * fy).abs()
            > NEGLIGIBLE_PX
        {
            return Err(
                self.error(calibration, "b2 and k4 are not supported; optimise the cameras without them")
            );
        }
        // Its tangential terms go by each other's names.
        let (k1, k2, k3, p1, p2) = (term("k1")?, term("k2")?, term("k3")?, term("p2")?, term("p1")?);
        Ok(Camera { width: width as u32, height: height as u32, fx, fy, cx, cy, k1, k2, k3, p1, p2 })
    }

    /// The cameras of one component.
    fn model(
        &self,
        chunk: Node,
        component: Option<&str>,
        cameras: &[Node],
    ) -> Result<ImportedModel, ReadError> {
        let own = elements(chunk, "component")
            .find(|node| node.attribute("id") == component)
            .and_then(|node| child(node, "transform"));
        let is_active = child(chunk, "components")
            .is_none_or(|all| component.is_none() || all.attribute("active_id") == component);
        let transform = own.or(child(chunk, "transform").filter(|_| is_active));
        let mut world_from_chunk =
            transform.map_or(Ok(Similarity3::identity()), |transform| self.similarity(transform))?;
        // Whatever system it names, a chunk on Earth is transformed to Earth-centred coordinates.
        let origin = Geodetic::from_ecef(&world_from_chunk.isometry.translation.vector.into());
        let is_local = child(chunk, "reference")
            .and_then(|node| node.text())
            .is_some_and(|text| text.contains("LOCAL_CS"));
        let frame = (!is_local && origin.height_m.abs() < 1e5).then(|| LocalFrame::at(&origin));
        if let Some(frame) = frame {
            world_from_chunk = frame.ecef_from_local.inverse() * world_from_chunk;
        }
        let sensors: HashMap<_, _> =
            elements(chunk, "sensor").map(|sensor| (sensor.attribute("id"), sensor)).collect();
        let (mut model, mut lens_of_id) =
            (ImportedModel { frame, ..ImportedModel::default() }, HashMap::new());
        for &camera in cameras {
            let id = camera.attribute("sensor_id");
            let lens = *lens_of_id.entry(id).or_insert(model.lenses.len());
            if lens == model.lenses.len() {
                model.lenses.push(self.lens(
                    *sensors.get(&id).ok_or_else(|| self.error(camera, "its sensor is not listed"))?,
                )?);
            }
            let chunk_from_cam = Matrix4::from_row_slice(&self.numbers(camera, "transform", [0.0; 16])?);
            let rotation = world_from_chunk.isometry.rotation
                * self.rotation(camera, chunk_from_cam.fixed_view::<3, 3>(0, 0).into())?;
            let centre = world_from_chunk * Point3::from(chunk_from_cam.column(3).xyz());
            let label =
                camera.attribute("label").ok_or_else(|| self.error(camera, "the camera has no label"))?;
            model.shots.push((
                label.into(),
                lens,
                Isometry3::from_parts(centre.coords.into(), rotation).inverse(),
            ));
        }
        Ok(model)
    }
}

pub(crate) fn read(file: &Path) -> Result<Vec<ImportedModel>, ReadError> {
    let text = read_text(file, MAX_MODEL_MIB)?;
    let xml = Xml::parse(file, &text)?;
    let (chunk, mut components) = (xml.chunk()?, BTreeMap::<_, Vec<Node>>::new());
    for camera in elements(chunk, "camera").filter(|&camera| child(camera, "transform").is_some()) {
        components.entry(camera.attribute("component_id")).or_default().push(camera);
    }
    components.iter().map(|(&component, cameras)| xml.model(chunk, component, cameras)).collect()
}
