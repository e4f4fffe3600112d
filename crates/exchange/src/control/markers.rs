//! The markers of a Metashape export.

use std::collections::HashMap;

use hairline_control::Role;

use super::Builder;
use crate::ReadError;
use crate::metashape::crs_of;
use crate::xml::{Xml, child, elements};

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), ReadError> {
    let xml = Xml::parse(builder.file, text)?;
    let chunk = xml.chunk()?;
    let reference = child(chunk, "marker_reference").or(child(chunk, "reference"));
    if let Some(reference) = reference {
        builder
            .set_crs(xml.line(reference), crs_of(reference).map_err(|cause| xml.error(reference, cause))?)?;
    }
    let labels: HashMap<_, _> = elements(chunk, "camera")
        .filter_map(|camera| camera.attribute("id").zip(camera.attribute("label")))
        .collect();
    let mut points = HashMap::new();
    for marker in elements(chunk, "marker") {
        let (Some(id), Some(place)) = (marker.attribute("id"), child(marker, "reference")) else { continue };
        let line = xml.line(marker);
        let point = builder.point(line, marker.attribute("label").unwrap_or(id))?;
        builder.set_position(
            line,
            point,
            [xml.attribute(place, "x")?, xml.attribute(place, "y")?, xml.attribute(place, "z")?],
        )?;
        if matches!(place.attribute("enabled"), Some("false" | "0")) {
            builder.control.points[point].role = Role::Check;
        }
        points.insert(id, point);
    }
    if points.is_empty() {
        return Err(xml.error(chunk, "it has no markers with coordinates"));
    }
    for location in
        elements(chunk, "location").filter(|node| !matches!(node.attribute("pinned"), Some("false" | "0")))
    {
        let point = location.parent().and_then(|marker| points.get(marker.attribute("marker_id")?));
        if let Some((&point, photo)) =
            point.zip(location.attribute("camera_id").and_then(|id| labels.get(id)))
        {
            let pixel = [xml.attribute(location, "x")?, xml.attribute(location, "y")?];
            builder.add_mark(xml.line(location), point, photo, |_| pixel)?;
        }
    }
    Ok(())
}
