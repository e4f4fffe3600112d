//! Each program's conventions, checked by projecting a point with its own formula.

use std::path::Path;

use hairline_control::Frame;
use hairline_exchange::*;
use hairline_geodesy::{Crs, LocalFrame};
use hairline_geometry::{Camera, Model, Observation, TiePoint, View};
use nalgebra::{Isometry3, Point2, Point3, Vector3};

fn photos(size: [usize; 2]) -> Photos {
    let entry = |name: &str| PhotoEntry { name: name.into(), size, orientation: Default::default() };
    Photos::new(["other.jpg", "pier 2/a.JPG"].map(entry).into())
}

fn read(files: &[(&str, &[u8])], open: &str) -> Result<Vec<ImportedModel>, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        std::fs::create_dir_all(folder.path().join(Path::new(name).parent().unwrap())).unwrap();
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    read_cameras(&folder.path().join(open)).map_err(|error| error.to_string())
}

#[test]
fn points_a_millimetre_apart_at_northing_5_400_000_round_trip_through_colmap() {
    let crs = Crs::from_epsg(32633).unwrap();
    let surveyed = [0.0, 0.001].map(|step| Point3::new(431_250.123_4, 5_400_000.567_8 + step, 312.5));
    let frame =
        Frame::on_earth(&crs.to_geodetic(&(surveyed[0] + Vector3::x() * 40.0)).unwrap(), Some(&crs)).unwrap();
    let local = LocalFrame::at(&crs.to_geodetic(&frame.origin).unwrap());
    let [first, second] = surveyed.map(|point| local.to_local(&crs.to_geodetic(&point).unwrap()));

    let camera = Camera { k1: -0.1, k3: 0.01, p1: 1e-3, fy: 3010.0, ..Camera::pinhole(4000, 3000, 3000.0) };
    let view = View::new(1, 0, Isometry3::new(first.coords, Vector3::new(0.3, 0.2, 0.1)).inverse());
    let observations = vec![Observation { view: 0, pixel: Point2::new(1.0, 2.0), sigma_px: 1.0 }];
    let points = vec![TiePoint { position: second, colour: [1, 2, 3], observations }];
    let written = frame.written_model(&Model { cameras: vec![camera], views: vec![view], points }).unwrap();
    let files = colmap_text(&written, |_| "pier 2/a.JPG");

    let imported =
        read(&files.each_ref().map(|(name, text)| (*name, text.as_bytes())), "images.txt").unwrap();
    let model = imported[0].for_photos(&photos([4000, 3000])).unwrap();
    assert_eq!((model.cameras[0], model.views[0].photo), (camera, 1));
    assert!((frame.origin + model.views[0].centre().coords - surveyed[0]).norm() < 1e-6);
    let offset =
        files[2].1.lines().nth(1).unwrap().split(' ').skip(1).take(3).map(|word| word.parse().unwrap());
    assert!((frame.origin + Vector3::from_iterator(offset) - surveyed[1]).norm() < 1e-6);
}

#[test]
fn colmaps_binary_files_win_over_text_and_follow_the_photos_size() {
    let floats = |values: &[f64]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>();
    let (long, short) =
        (|value: u64| value.to_le_bytes().to_vec(), |value: u32| value.to_le_bytes().to_vec());
    let cameras =
        [long(1), short(5), short(2), long(4000), long(3000), floats(&[3000.0, 2010.0, 1490.0, -0.1])]
            .concat();
    let pose = floats(&[0.0, 0.0, 0.0, 1.0, 1.0, 2.0, 10.0]);
    let images = [long(1), short(9), pose, short(5), b"a.jpg\0".to_vec(), long(1), vec![0; 24]].concat();
    let files = [
        ("sparse/0/cameras.bin", &cameras[..]),
        ("sparse/0/images.bin", &images),
        ("sparse/0/cameras.txt", b"?"),
        ("sparse/0/images.txt", b"?"),
    ];
    let imported = read(&files, "").unwrap().remove(0);
    let pixel =
        imported.for_photos(&photos([2000, 1500])).unwrap().project(0, &Point3::new(-1.0, 2.0, 0.0)).unwrap();
    assert!((pixel - Point2::new(1005.0 + 1500.0 * 0.2 * (1.0 - 0.1 * 0.04), 745.0)).norm() < 1e-9);
    assert!(imported.for_photos(&photos([3000, 4000])).unwrap_err().contains("placed as 4000 × 3000"));

    let cut = read(&[("cameras.bin", &cameras), ("images.bin", &images[..images.len() - 1])], "");
    assert!(cut.unwrap_err().ends_with("images.bin: it ends too early"));
    assert!(
        read(&[("cameras.bin", &long(0)), ("images.bin", &long(0))], "")
            .unwrap_err()
            .contains("no placed cameras")
    );
    let fisheye =
        read(&[("cameras.txt", b"#\n1 OPENCV_FISHEYE 4 3 1 1 1 1 0 0 0 0"), ("images.txt", b"")], "");
    assert!(fisheye.unwrap_err().contains("cameras.txt, line 2: the camera model \"OPENCV_FISHEYE\""));
}

#[test]
fn metashape_exchanges_the_tangential_terms_and_is_earth_centred() {
    let text = r#"<document><chunk><sensors><sensor id="0" type="frame"><resolution width="4000" height="3000"/>
        <calibration class="adjusted"><f>3000</f><cx>-20</cx><cy>10</cy><b1>3</b1><p1>0.01</p1></calibration>
        <calibration class="initial"><f>1</f></calibration></sensor></sensors>
        <components active_id="0"><component id="0"><transform><rotation>0 0 -1 0 1 0 1 0 0</rotation>
        <translation>6378237 0 0</translation><scale>2</scale></transform></component></components>
        <cameras><camera sensor_id="0" component_id="0" label="a"><transform>1 0 0 0 0 1 0 0 0 0 1 5 0 0 0 1</transform></camera>
        <camera sensor_id="0" label="other.jpg"/></cameras></chunk></document>"#;
    let imported = read(&[("cameras.XML", text.as_bytes())], "cameras.XML").unwrap().remove(0);
    let (model, frame) = (imported.for_photos(&photos([4000, 3000])).unwrap(), imported.frame.unwrap());
    assert_eq!(model.views.len(), 1);
    assert!((frame.to_geodetic(&model.views[0].centre()).height_m - 90.0).abs() < 1e-6);
    // In the chunk this is (2, 1, 15).
    let point = frame.ecef_from_local.inverse() * Point3::new(6_378_207.0, 2.0, 4.0);
    let (x, y) = (0.2 + 0.01 * (0.05 + 2.0 * 0.04), 0.1 + 2.0 * 0.01 * 0.02);
    assert!(
        (model.project(0, &point).unwrap() - Point2::new(1980.0 + 3003.0 * x, 1510.0 + 3000.0 * y)).norm()
            < 1e-5
    );
}

#[test]
fn opensfm_counts_from_the_middle_in_shares_of_the_longer_side() {
    let text = r#"[{"cameras": {"c": {"projection_type": "brown", "width": 4000, "height": 3000,
        "focal_x": 0.75, "focal_y": 0.8, "c_x": 0.01, "c_y": -0.01}},
        "shots": {"a.JPG": {"camera": "c", "rotation": [0, 0, 1.5707963267948966], "translation": [0, 0, 10]}},
        "reference_lla": {"latitude": 48.0, "longitude": 14.0, "altitude": 0.0}}]"#;
    let imported = read(&[("reconstruction.json", text.as_bytes())], "").unwrap().remove(0);
    let pixel =
        imported.for_photos(&photos([4000, 3000])).unwrap().project(0, &Point3::new(1.0, -2.0, 0.0)).unwrap();
    assert!((pixel - Point2::new(2040.0 + 600.0, 1460.0 + 320.0)).norm() < 1e-9);
    assert!((imported.frame.unwrap().to_geodetic(&Point3::origin()).latitude_deg - 48.0).abs() < 1e-12);
}
