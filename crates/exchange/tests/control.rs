//! Control files as people and programs save them.

use hairline_control::{Control, Role};
use hairline_exchange::*;
use hairline_photo::Orientation;
use nalgebra::{Point2, Point3};

fn read(contents: &[&[u8]]) -> Result<ControlFiles, String> {
    let entry = |(name, tag): (&str, u32)| PhotoEntry {
        name: name.into(),
        size: [4000, 3000],
        orientation: Orientation::from_exif(tag),
    };
    let photos =
        Photos::new([("pier 2 DJI_0293.JPG", 1), ("day/b.jpg", 1), ("turned.jpg", 6)].map(entry).into());
    let folder = tempfile::tempdir().unwrap();
    let write = |(content, number): (&&[u8], u32)| {
        let path = folder.path().join(format!("file{number}.txt"));
        std::fs::write(&path, content).unwrap();
        path
    };
    let files: Vec<_> = contents.iter().zip(1..).map(write).collect();
    read_control(&files, None, &photos).map_err(|error| error.to_string())
}

fn control(text: &str) -> Control {
    read(&[text.as_bytes()]).unwrap().control
}

const GCP_LIST: &str = "WGS84 UTM 33N
431250.001 5400000.002 312.5 100 200.25 pier 2 DJI_0293.JPG gcp 1
431250.001 5400000.002 312.5 300 400 b.jpg gcp 1
431250.002 5400000.002 312.5 10 20 turned.jpg CHK-2
";

#[test]
fn a_gcp_list_groups_marks_by_coordinates_and_counts_pixels_from_zero() {
    let Control { crs, points, .. } = control(GCP_LIST);
    assert_eq!(crs.unwrap().name(), "EPSG:32633");
    assert_eq!((points[0].name.as_str(), points[0].marks.len()), ("gcp 1", 2));
    assert_eq!(points[0].position, Some(Point3::new(431_250.001, 5_400_000.002, 312.5)));
    assert_eq!((points[0].marks[0].photo, points[0].marks[0].pixel), (0, Point2::new(100.5, 200.75)));
    assert_eq!((points[1].role, points[1].marks[0].pixel), (Role::Check, Point2::new(10.5, 20.5)));
}

#[test]
fn a_mark_whose_photo_is_a_quoted_blank_is_refused() {
    let error = read(&[b"local\n1\t2\t3\t4\t5\t\" \"\n"]).unwrap_err();
    assert!(error.contains("line 2"), "{error}");
}

#[test]
fn tabs_line_ends_and_encodings_change_nothing() {
    let with_tabs = "EPSG:32633\t\n431250.001\t5400000.002\t312.5\t100\t200.25\tpier 2 DJI_0293.JPG\tgcp 1\t\n\
                     431250.001\t5400000.002\t312.5\t300\t400\tb.jpg\tgcp 1\n\n# a comment\n\
                     431250,002\t5400000,002\t312,5\t10\t20\tturned.jpg\tCHK-2";
    for text in [
        with_tabs.into(),
        GCP_LIST.replace('\n', "\t\r\n"),
        format!("\u{feff}{}", GCP_LIST.replace('\n', "\r")),
    ] {
        assert_eq!(control(&text), control(GCP_LIST), "{text}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{GCP_LIST}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(&[&utf16]).unwrap().control, control(GCP_LIST));
}

#[test]
fn marks_on_photos_that_are_not_given_are_reported() {
    let read = read(&[GCP_LIST.replace("b.jpg", "pier 3 DJI_0293.JPG").as_bytes()]).unwrap();
    assert_eq!(
        (read.unknown_photos, read.control.points[0].marks.len()),
        (vec!["pier 3 DJI_0293.JPG".into()], 1)
    );
}

#[test]
fn a_table_is_read_by_its_column_names_and_its_marks_are_upright_pixels() {
    let points = "Survey of May\nCRS: EPSG:32633\nName;Northing;Easting;Ellipsoidal Height;AccHor;AccVer;Role\n\
                  P1;5400000,002;431250,001;312,5;0,02;0,05;check\n;;;;;;\nTag_400;5400001;431251;;;;\n";
    let marks = "photo,point,x,y\nturned.jpg,p1,100,200\n";
    let points = read(&[points.as_bytes(), marks.as_bytes()]).unwrap().control.points;
    assert_eq!(points[0].position, Some(Point3::new(431_250.001, 5_400_000.002, 312.5)));
    assert_eq!((points[0].sigma_m, points[0].role), (Some([0.02, 0.05]), Role::Check));
    assert_eq!(points[0].marks[0].pixel, Point2::new(200.0, 2900.0));
    assert!(points[1].tag_id() == Some(400) && points[1].position.unwrap().z.is_nan());
}

#[test]
fn degrees_are_used_unless_the_maps_system_is_named() {
    let table =
        "Name,Easting,Northing,Elevation,Longitude,Latitude\n1,610852.39,5277733.59,463.6,16.4759,47.6435\n";
    assert_eq!(control(table).points[0].position.unwrap().x, 16.4759);
    assert_eq!(control(&format!("EPSG:32633\n{table}")).points[0].position.unwrap().x, 610_852.39);
}

#[test]
fn scale_bars_carry_units_and_end_on_marks_or_tags() {
    let text = "from,to,length,accuracy,role\nA,tag 401,1.000 m,0.5mm,\ntag401,tag 402,250cm,,check\n\n\
                name,photo,px,py\nA,b.jpg,10,20\n";
    let Control { points, bars, .. } = control(text);
    assert_eq!((points.len(), points[0].marks.len()), (3, 1));
    assert_eq!((bars[0].ends, bars[0].length_m, bars[0].sigma_m), ([0, 1], 1.0, Some(5e-4)));
    assert_eq!((bars[1].ends, bars[1].length_m, bars[1].role), ([1, 2], 2.5, Role::Check));
    assert_eq!(control("From\tTo\tLength (mm)\ntag 1\ttag 2\t1500").bars[0].length_m, 1.5);
}

#[test]
fn metashapes_markers_keep_their_pixels_and_disabled_ones_are_checks() {
    let text = r#"<document><chunk><cameras><camera id="7" label="b"/></cameras>
        <markers><marker id="3" label="M"><reference x="14.1" y="48.2" z="300" enabled="false"/></marker></markers>
        <reference>GEOGCS["WGS 84",UNIT["degree",0.01,AUTHORITY["EPSG","9102"]],AUTHORITY["EPSG","4326"]]</reference>
        <frames><marker marker_id="3"><location camera_id="7" pinned="true" x="10.5" y="20"/></marker></frames>
        </chunk></document>"#;
    let Control { crs, points, .. } = control(text);
    assert_eq!((crs.unwrap().name(), points[0].role), ("EPSG:4326", Role::Check));
    assert_eq!((points[0].marks[0].photo, points[0].marks[0].pixel), (1, Point2::new(10.5, 20.0)));
}

#[test]
fn errors_give_the_file_the_line_and_the_cause() {
    let cases = [
        (GCP_LIST.replace("300 400", "3OO 400"), "file1.txt, line 3: \"3OO\" is not a number"),
        (GCP_LIST.replace(" 300 400 b.jpg gcp 1", ""), "line 3: a mark needs"),
        (GCP_LIST.replace("300 400", "4300 400"), "line 3: the mark lies outside day/b.jpg"),
        (GCP_LIST.replace("WGS84 UTM 33N\n", ""), "line 1: the first line must name"),
        (GCP_LIST.replace("WGS84 UTM 33N", "EPSG:4326"), "line 2: 431250.001, 5400000.002 is no place"),
        (GCP_LIST.replace("33N", "33"), "line 1: \"WGS84 UTM 33\" is not a coordinate system"),
        ("EPSG:32633\n1 2 3 4 5 other.jpg".into(), "none of the marked photos"),
        ("1 2 3\n4 5 6".into(), "lacks a row of column names"),
        (String::new(), "lacks a row of column names"),
        ("name,x,y,z\nA,1,2,3\nA,1,2,4".into(), "line 3: \"A\" has other coordinates in line 2"),
        ("name,x,y,z\nA,1,5,2,5,3".into(), "line 2: it has 6 cells"),
        ("name,x,y,z\nA,\"1,250\",2.5,3".into(), "line 2: the comma in \"1,250\""),
        ("name;x;y;z\nA;1.250;2;3\nB;1;2,5;3".into(), "line 2: the point in \"1.250\""),
        ("from,to,length\ntag 1,tag 2,1.5".into(), "line 2: \"1.5\" needs a unit"),
        ("from,to,length\nA,tag 2,1.5 m".into(), "line 2: \"A\" ends a scale bar, but has no marks"),
    ];
    for (text, expected) in cases {
        let error = read(&[text.as_bytes()]).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn an_mrk_log_is_read_by_its_labels_and_only_a_fixed_solution_is_rtk() {
    let text = "7\t21315.6\t[2235]\t -180,N\t 574,E\t 233,V\t14.5,Lat\t101.25,Lon\t16.4,Ellh\t0.01, 0.02, 0.03\t50,Q\r\n\
                8\t21317.6\t[2235]\t -180,N\t 574,E\t 233,V\t101.5,Lon\t14.75,Lat\t16.4,Ellh\t0.01, 0.02, 0.03\t16,Q\r\n";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let names = ["100_0005_0007.JPG", "DJI_20221106125301_0008_W.JPG", "DJI_0009.JPG"];
    let [Some(fixed), Some(single), None] = mrk_fixes(&read_mrk(file.path()).unwrap(), names.into_iter())[..]
    else {
        panic!()
    };
    assert_eq!((fixed.position.latitude_deg, fixed.rtk_sigma_m), (14.5, Some([0.02, 0.01, 0.03].into())));
    assert_eq!((single.position.latitude_deg, single.rtk_sigma_m), (14.75, None));
}
