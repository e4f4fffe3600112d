//! A stored model at a large northing, published again.

use hairline_geodesy::{Crs, Geodetic};
use nalgebra::{Point3, Vector3};
use serde_json::{Value, json};

use crate::folder::{Folder, assert_near};

const ORIGIN: [f64; 3] = [431_250.0, 5_400_000.0, 312.0];

#[test]
fn points_a_millimetre_apart_at_northing_5_400_000_keep_their_places_in_geojson_and_dxf() {
    let (folder, points) = (Folder::new(), [[3.0, 120.0, 1.0], [3.0, 120.001, 1.0]]);
    let model = json!({
        "id": 1, "colmap": "colmap", "frame": { "crs": "EPSG:32633", "origin": ORIGIN }, "tie_points": 0,
        "rolling_shutter": false, "cameras": [], "views": [], "control_points": [], "scale_bars": [], "warnings": [],
    });
    let crack = json!({
        "id": "C001", "model": 1, "branches": [{ "points": points, "widths_mm": [0.3, 0.3] }],
        "sightings": [{ "photo": "a.jpg" }],
    });
    let stored =
        json!({ "format": 1, "models": [model], "photos": [{ "file": "a.jpg" }], "cracks": [crack] });
    folder.write("out/inspection.json", stored.to_string());
    folder.write("out/colmap/cameras.txt", "1 PINHOLE 160 120 160 160 80 60");
    folder.write("out/colmap/images.txt", "1 1 0 0 0 0 0 0 1 a.jpg");
    folder.write("out/.contents.json", "{}");
    folder.write("out/.hairline", "");
    let published = folder.results("review out --publish").inspection;
    assert_eq!(published.models[0].frame.origin, ORIGIN);
    assert_eq!(published.cracks.unwrap()[0].branches[0].points, points);

    let map: Value = serde_json::from_slice(&folder.read("out/cracks.geojson")).unwrap();
    let (utm, dxf) = (Crs::from_epsg(32633).unwrap(), folder.text("out/cracks.dxf"));
    for (index, point) in points.into_iter().enumerate() {
        let [longitude_deg, latitude_deg, height_m] = [0, 1, 2]
            .map(|axis| map["features"][0]["geometry"]["coordinates"][0][index][axis].as_f64().unwrap());
        let in_utm = utm.coordinates_of(&Geodetic { latitude_deg, longitude_deg, height_m }).unwrap();
        assert_near("GeoJSON", (in_utm - Vector3::from(ORIGIN) - Point3::from(point)).norm(), 0.0, 1e-4);

        let vertex = dxf.split("\nVERTEX\n").nth(index + 1).unwrap();
        let north = vertex.lines().skip_while(|line| *line != "20").nth(1).unwrap();
        assert_near("DXF", north.parse::<f64>().unwrap(), point[1], 1e-4);
    }
}
