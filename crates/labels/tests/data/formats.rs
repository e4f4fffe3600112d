//! One crack in each format.

use base64::prelude::{BASE64_STANDARD, Engine};
use hairline_labels::{Format, Mask};
use hairline_photo::{Grey, JpegTags, Orientation, encode_jpeg, encode_png};
use serde_json::{Value, json};

use crate::folder::{Folder, YOLO_BAR, bar};

fn labelme(shapes: Value) -> String {
    json!({"shapes": shapes, "imagePath": "..\\a.png", "imageData": null, "imageWidth": 40, "imageHeight": 20}).to_string()
}

fn polygon(label: &str) -> Value {
    json!({"label": label, "points": [[4, 5], [24, 5], [24, 10], [4, 10]], "shape_type": "polygon"})
}

fn coco(segmentation: Value) -> String {
    json!({
        "images": [{"id": 7, "file_name": "C:\\work\\a.png", "width": 40, "height": 20}],
        "annotations": [{"image_id": 7, "category_id": 2, "segmentation": segmentation, "iscrowd": 0}],
        "categories": [{"id": 1, "name": "spalling"}, {"id": 2, "name": "Crack"}],
    })
    .to_string()
}

fn labelled(name: &str, bytes: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::with_photos(&["images/a.png"]);
    folder.write(name, bytes);
    folder
}

#[test]
fn every_format_is_recognised_and_gives_the_same_pixels() {
    let counts = [vec![85], [5, 15].repeat(19), vec![5, 330]].concat();
    let patch = BASE64_STANDARD.encode(encode_png(&Grey::filled(20, 5, 1)));
    let patch = json!({"label": "crack", "points": [[4.3, 5], [23, 9]], "shape_type": "mask", "mask": patch});
    let cases: [(Format, &str, Vec<u8>); 11] = [
        (Format::Masks, "masks/a.png", encode_png(&bar())),
        (Format::Masks, "Labels/A_mask.png", encode_png(&bar().map(|on| on / 255))),
        (Format::Masks, "masks/a.jpg", encode_jpeg(&bar().map(|on| [on; 3]), 75, JpegTags::default())),
        (Format::Labelme, "images/a.json", labelme(json!([polygon("crack")])).into()),
        (Format::Labelme, "annotations/renamed.json", labelme(json!([patch])).into()),
        (Format::Coco, "annotations.json", coco(json!([[4, 5, 24, 5, 24, 10, 4, 10]])).into()),
        (Format::Coco, "annotations/all.json", coco(json!({"size": [20, 40], "counts": counts})).into()),
        // As pycocotools packs it.
        (
            Format::Coco,
            "images/_coco.json",
            coco(json!({"size": [20, 40], "counts": "e25?0000000000000000000000000000000000000k9"})).into(),
        ),
        (Format::Yolo, "labels/a.txt", YOLO_BAR.into()),
        (Format::Yolo, "images/a.txt", format!("\u{feff}\r\n{}\r\n", YOLO_BAR.replace(' ', "\t")).into()),
        (Format::Yolo, "labels/a.TXT", YOLO_BAR.replace('.', ",").into()),
    ];
    for (format, name, bytes) in cases {
        let folder = labelled(name, bytes);
        let (data, truth) = (folder.open(), folder.truth().unwrap());
        assert_eq!(
            (Vec::from_iter(data.formats), data.items.len(), data.warnings),
            (vec![format], 1, vec![]),
            "{name}"
        );
        assert!(truth.mask == Mask::above(&bar(), 0) && truth.instances.len() == 1, "{name}");
    }
}

#[test]
fn labels_land_on_the_crack_in_all_eight_orientations() {
    let on_sensor = [[4.0, 3.0], [24.0, 3.0], [24.0, 15.0], [20.0, 15.0], [20.0, 7.0], [4.0, 7.0]];
    let is_crack = |x: usize, y: usize| {
        (4..24).contains(&x) && (3..7).contains(&y) || (20..24).contains(&x) && (7..15).contains(&y)
    };
    let sensor = Grey::from_fn(40, 20, |x, y| 255 * u8::from(is_crack(x, y)));
    for tag in 1..=8 {
        let exif =
            [b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0", &[tag, 0, 0, 0, 0, 0, 0, 0][..]].concat();
        let photo = encode_jpeg(&sensor.map(|on| [on; 3]), 95, JpegTags { exif: Some(&exif), xmp: None });
        let orientation = Orientation::from_exif(tag.into());
        let ([width, height], points) = (
            orientation.upright_size([40, 20]),
            on_sensor.map(|at| orientation.upright_from_sensor(at, [40, 20])),
        );
        let shares = points.map(|[x, y]| format!(" {} {}", x / width as f64, y / height as f64));
        let image = json!({"id": 1, "file_name": "a.jpg", "width": width, "height": height});
        let labels: [(&str, Vec<u8>); 4] = [
            ("masks/a.png", encode_png(&orientation.upright(sensor.clone()))),
            ("images/a.json", json!({"shapes": [{"label": "crack", "points": points}]}).to_string().into()),
            ("coco.json", json!({"images": [image], "annotations": [{"image_id": 1, "segmentation": [points.concat()]}]}).to_string().into()),
            ("labels/a.txt", format!("0{}", shares.concat()).into()),
        ];
        for (name, bytes) in labels {
            let folder = Folder::with_photos(&[]);
            folder.write("images/a.jpg", &photo);
            folder.write(name, bytes);
            let sample = folder.open().items[0].load().unwrap();
            assert!(
                sample.truth.mask.area() == 112
                    && sample.truth.mask == Mask::above(&sample.image.grey(), 127),
                "{name}, {tag}"
            );
        }
    }
}

#[test]
fn line_strips_that_touch_or_share_a_group_are_one_crack() {
    let strip = |points: Value, group: Value| json!({"label": "crack", "points": points, "shape_type": "linestrip", "group_id": group});
    let shapes = json!([
        strip(json!([[2.5, 2.5], [12.2, 6.7], [30.5, 3.5]]), Value::Null),
        strip(json!([[12.2, 6.7], [14.0, 12.0]]), Value::Null),
        strip(json!([[2.5, 17.5], [11.5, 17.5]]), json!(1)),
        strip(json!([[25.5, 17.5], [34.5, 17.5]]), json!(1)),
    ]);
    let instances = labelled("images/a.json", labelme(shapes)).truth().unwrap().instances;
    assert_eq!(Vec::from_iter(instances.iter().map(|one| one.mask.parts().len())), [2, 1]);
    assert_eq!((instances[0].mask.area(), instances[0].mask.bounds()), (64, Some([1, 16, 36, 19])));
    assert_eq!(labelled("images/a.json", labelme(json!([]))).truth().unwrap().mask.area(), 0);
}

#[test]
fn classes_are_cracks_by_their_names_or_on_request() {
    let count = |labels: &[&str], asked: &[&str]| {
        let shapes = Vec::from_iter(labels.iter().map(|label| polygon(label)));
        let folder = labelled("images/a.json", labelme(shapes.into()));
        let data = folder.open_with(asked)?;
        Ok::<_, String>((data.items[0].load()?.truth.instances.len(), data.warnings.len()))
    };
    assert_eq!(count(&["Crack", "Längsriss", "裂缝", "no crack", "_background_"], &[]), Ok((3, 0)));
    assert_eq!(count(&["crack", "crack_fresh", "Crack-free", "rissfrei"], &[]), Ok((2, 0)));
    assert_eq!(count(&["Riss", "keine Risse", "sans fissure", "sin grietas"], &[]), Ok((1, 0)));
    assert_eq!(count(&["crack", "rust"], &[]), Ok((1, 1)));
    assert_eq!(count(&["defect"], &[]), Ok((1, 1)));
    assert_eq!(count(&["a", "b", "b"], &["B"]), Ok((2, 1)));
    assert!(
        count(&["a", "b"], &[])
            .unwrap_err()
            .contains("(\"a\", \"b\") is named as cracks; choose with --class")
    );

    let lists = [
        ("data.yaml", "path: E:\\x # 注释\nflags: {a: b}\nnames:\n  0: rust\n  1: 'crack'\nnc: 2\n"),
        ("data.yaml", "names: [rust, \"crack\"]\nroboflow:\n  names: no\n"),
        ("data.yml", "names:\r\n- rust\r\n- crack\r\n"),
        ("labels/classes.txt", "rust\ncrack\n"),
    ];
    for (name, text) in lists {
        let folder = labelled("labels/a.txt", format!("0 0 0 1 0 1 1\n1{}", &YOLO_BAR[1..]));
        folder.write(name, text);
        assert_eq!(folder.truth().unwrap().mask.area(), 100, "{text}");
    }
}

#[test]
fn bad_labels_are_refused_with_their_file_and_cause() {
    let rectangle = json!([{"label": "crack", "points": [[1, 1], [9, 9]], "shape_type": "rectangle"}]);
    let turned =
        labelme(json!([polygon("crack")])).replace(":40", ":Y").replace(":20", ":40").replace(":Y", ":20");
    let cases = [
        ("labels/a.txt", "\n0 0.1 O.2 0.3 0.4 0.5 0.6".into(), "a.txt, line 2: \"O.2\" is not a number"),
        ("labels/a.txt", "0 0.5 0.5 0.2 0.2".into(), "labels/a.txt: line 1 is a box"),
        ("labels/a.txt", "0 4 5 24 5 24 10".into(), "line 1: 4 is not a share"),
        ("labels/a.txt", "0 0 0 1 0 1 1 0".into(), "three or more pairs"),
        ("labels/b.txt", YOLO_BAR.into(), "no label has the name of a photo"),
        ("annotations/a.xml", "<annotation/>".into(), "a.xml is not a mask, Labelme, COCO or YOLO-seg"),
        ("images/a.json", labelme(rectangle), "drawn as a \"rectangle\""),
        ("images/a.json", turned, "for 20 × 40 px, but the upright photo is 40 × 20; draw them"),
        ("images/a.json", "{\"shapes\":\n[".into(), "a.json: EOF while parsing a list at line 2"),
        ("images/a.json", "{\"objects\": []}".into(), "a.json: it is neither Labelme nor COCO"),
        ("coco.json", coco(json!([])), "a box but no segmentation"),
        ("coco.json", coco(json!([[50, 50, 60, 50, 60, 60]])), "outside the photo"),
        ("coco.json", coco(json!({"size": [20, 40], "counts": [5, 5]})), "do not add up"),
        ("coco.json", coco(json!({"size": [20, 40], "counts": "oooooooooooooo0"})), "damaged"),
        ("coco.json", coco(json!([])).replace("\"id\":7", "\"id\":8"), "image 7, which is not listed"),
        ("coco.json", coco(json!([]))[..60].into(), "coco.json: EOF"),
    ];
    for (name, text, expected) in cases {
        let error = labelled(name, text).truth().unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}
