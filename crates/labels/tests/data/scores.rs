//! Instance scores, and the page.

use hairline_labels::*;
use hairline_photo::Rgb;

use crate::folder::{Folder, bar};

/// `benchmarks/coco_scores.py` made the case, with 6 images and seed 2, and pycocotools gave the values.
#[test]
fn average_precision_is_that_of_pycocotools() {
    let folder = Folder::with_photos(&[]);
    (1..=6).for_each(|number| folder.write(&format!("images/{number:05}.png"), ""));
    folder.write("labels.json", include_str!("coco/labels.json"));
    folder.write("results.json", include_str!("coco/results.json"));
    let data = folder.open();
    let results = Results::read(&folder.0.path().join("results.json"), &data).unwrap();
    let of_photo = |item: &Item| {
        Scores::new(&results.prediction(item, [48, 36], 0.25).unwrap(), &item.truth([48, 36]).unwrap())
    };
    let scores: Scores = data.items.iter().map(of_photo).sum();
    let found = [scores.mask_ap().unwrap(), scores.box_ap().unwrap()].concat();
    let expected =
        [0.584_158_415_841_584_1, 0.242_301_551_583_729_8, 0.584_158_415_841_584_1, 0.348_585_572_842_998_6];
    assert!(
        found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12),
        "{found:?}"
    );
}

#[test]
fn only_confident_instances_count_as_found_and_only_100_are_ranked() {
    let row = |y: usize| Mask::of_spans(20, 400, [(2 * y, 0..20)]);
    let truth = Truth::of_mask(Mask::of_spans(20, 400, (0..150).map(|y| (2 * y, 0..20))));
    let found = Vec::from_iter((0..160).map(|y| Found { mask: row(y), score: (200 - y) as f32 }));
    let scores =
        |threshold: f32| Scores::new(&Prediction::of_instances([20, 400], found.clone(), threshold), &truth);
    let counted = |scores: Scores| {
        [scores.instance_precision(), scores.instance_recall(), scores.pixels.recall()].map(Option::unwrap)
    };
    assert_eq!(counted(scores(0.0)), [150.0 / 160.0, 1.0, 1.0]);
    assert_eq!(counted(scores(171.0)), [1.0, 0.2, 0.2]);
    assert_eq!(counted(scores(999.0)), [0.0; 3]);
    assert_eq!(scores(999.0).mask_ap().unwrap()[0], 67.0 / 101.0);
}

#[test]
fn a_mask_is_scored_by_its_parts() {
    let mask = Mask::above(&bar(), 127);
    let scores = Scores::new(&Prediction::of_mask(mask.clone()), &Truth::of_mask(mask));
    assert_eq!((scores.images, scores.mask_ap()), (1, Some([1.0; 2])));
}

#[test]
fn a_page_keeps_text_as_text_and_draws_any_curve() {
    let (hostile, truth) = ("<script>\"&", Mask::of_spans(2000, 900, [(800, 1500..1900)]));
    let picture =
        Picture::new(hostile, &Rgb::filled(2000, 900, [99; 3]), &Mask::of_spans(2000, 900, []), &truth);
    assert_eq!(
        picture.caption,
        "Centreline: 400 px missed, 0 px false. Shown: 640 × 640 px from (1120, 260)."
    );
    let long = Vec::from_iter((0..100_000).map(|step| [step.into(), 1.0 / f64::from(step)]));
    let curves = [long, vec![], vec![[0.0, 0.0]], vec![[1.0, f64::NAN]]]
        .map(|points| Curve { name: hostile.into(), points });
    let page = Page {
        title: hostile.into(),
        facts: vec![(hostile.into(), hostile.into())],
        warnings: vec![hostile.into()],
        table: vec![vec![hostile.into()]; 2],
        charts: curves
            .map(|curve| Chart { title: hostile.into(), x_label: hostile.into(), curves: vec![curve] })
            .into(),
        pictures_title: hostile.into(),
        pictures: vec![picture],
    };
    let html = page.html();
    assert!(!html.contains("<script") && html.len() < 100_000 && html.matches("<polyline").count() == 4);
    assert!(html.split("<svg").skip(1).all(|svg| !svg[..svg.find("</svg>").unwrap()].contains("NaN")));
}
