//! Scores of any predictor against labels. They pool by adding.

use hairline_crack::{Counts, Mask};
use hairline_net::{CONFIDENT, Finding};

use crate::item::Truth;
use crate::matching::{
    Found, MOST_RANKED, THRESHOLDS, Verdict, average_precision, box_overlaps, mask_overlaps, verdicts,
};

/// What a network found in one photo.
#[derive(Clone, Debug)]
pub struct Prediction {
    pub mask: Mask,
    pub instances: Vec<Found>,
    /// Instances with a lower score count only towards average precision.
    pub threshold: f32,
}

impl Prediction {
    pub fn of_finding(Finding { mask, instances }: Finding) -> Prediction {
        let Some(instances) = instances else { return Prediction::of_mask(mask) };
        Prediction { mask, instances, threshold: CONFIDENT }
    }

    /// Each connected part is an instance, and the larger ones rank higher.
    pub fn of_mask(mask: Mask) -> Prediction {
        let instances =
            mask.parts().into_iter().map(|mask| Found { score: mask.area() as f32, mask }).collect();
        Prediction { mask, instances, threshold: 0.0 }
    }

    /// The mask is that of the instances with a score of `threshold` or more.
    pub fn of_instances([width, height]: [usize; 2], instances: Vec<Found>, threshold: f32) -> Prediction {
        let confident = instances.iter().filter(|found| found.score >= threshold);
        Prediction {
            mask: Mask::of_spans(width, height, confident.flat_map(|found| found.mask.spans())),
            instances,
            threshold,
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Ranked {
    score: f32,
    /// By masks, and by boxes.
    verdicts: [[Verdict; THRESHOLDS]; 2],
}

/// Each score is `None` where there is nothing to divide by.
#[derive(Clone, Debug, Default)]
pub struct Scores {
    pub images: usize,
    /// Precision, recall, F1, IoU and the centreline's scores.
    pub pixels: Counts,
    labelled: usize,
    /// Confident instances, at an IoU of 0.5.
    right: usize,
    wrong: usize,
    ranked: Vec<Ranked>,
}

/// One score, ready to print.
#[derive(Clone, Copy, Debug)]
pub struct Figure {
    /// Its name in JSON.
    pub key: &'static str,
    pub label: &'static str,
    pub value: Option<f64>,
    decimals: usize,
}

impl Figure {
    pub fn text(&self) -> String {
        self.value.map_or("none".into(), |value| format!("{value:.*}", self.decimals))
    }
}

impl Scores {
    /// Of one photo.
    pub fn new(prediction: &Prediction, truth: &Truth) -> Scores {
        let mut found = Vec::from_iter(&prediction.instances);
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
        let by_mask = verdicts(&mask_overlaps(&found, &truth.instances), &truth.instances);
        let by_box = verdicts(
            &box_overlaps(&found[..found.len().min(MOST_RANKED)], &truth.instances),
            &truth.instances,
        );
        let confident = found.partition_point(|found| found.score >= prediction.threshold);
        let count = |verdict| by_mask[..confident].iter().filter(|verdicts| verdicts[0] == verdict).count();
        let ranked = found.iter().zip(&by_mask).zip(by_box);
        Scores {
            images: 1,
            pixels: Counts::new(&prediction.mask, &truth.mask),
            labelled: truth.instances.iter().filter(|instance| !instance.is_crowd).count(),
            right: count(Verdict::Right),
            wrong: count(Verdict::Wrong),
            ranked: ranked
                .map(|((found, mask), boxed)| Ranked { score: found.score, verdicts: [*mask, boxed] })
                .collect(),
        }
    }

    /// CPA as the CBAM-Unet paper defines it, which is the precision of the crack class.
    pub fn class_pixel_accuracy(&self) -> Option<f64> {
        self.pixels.precision()
    }

    /// At a mask IoU of 0.5. It is 0 if there was something to find and nothing was found.
    pub fn instance_precision(&self) -> Option<f64> {
        (self.right + self.wrong + self.labelled > 0)
            .then(|| self.right as f64 / (self.right + self.wrong).max(1) as f64)
    }

    pub fn instance_recall(&self) -> Option<f64> {
        (self.labelled > 0).then(|| self.right as f64 / self.labelled as f64)
    }

    /// AP50 and AP50:95 of the masks.
    pub fn mask_ap(&self) -> Option<[f64; 2]> {
        self.average_precisions(0)
    }

    /// AP50 and AP50:95 of the boxes around the masks.
    pub fn box_ap(&self) -> Option<[f64; 2]> {
        self.average_precisions(1)
    }

    fn average_precisions(&self, kind: usize) -> Option<[f64; 2]> {
        let mut ranked = Vec::from_iter(&self.ranked);
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
        let at = |step: usize| {
            average_precision(ranked.iter().map(|found| found.verdicts[kind][step]), self.labelled)
        };
        (self.labelled > 0).then(|| [at(0), (0..THRESHOLDS).map(at).sum::<f64>() / THRESHOLDS as f64])
    }

    /// Every score, in the order in which `eval` prints them.
    pub fn figures(&self) -> Vec<Figure> {
        let (pixels, masks, boxes) = (&self.pixels, self.mask_ap(), self.box_ap());
        let figures = [
            ("images", "Images", Some(self.images as f64), 0),
            ("precision", "Precision", pixels.precision(), 4),
            ("recall", "Recall", pixels.recall(), 4),
            ("f1", "F1", pixels.f1(), 4),
            ("iou", "IoU", pixels.iou(), 4),
            ("pixel_accuracy", "Pixel accuracy", pixels.pixel_accuracy(), 4),
            ("centreline_iou", "Centreline IoU", pixels.centreline_iou(), 4),
            ("false_px_per_mp", "False centreline, px/MP", pixels.false_px_per_mp(), 1),
            ("found_px", "Crack found, px", Some(pixels.found_px() as f64), 0),
            ("class_pixel_accuracy", "Class pixel accuracy", self.class_pixel_accuracy(), 4),
            ("instances", "Instances labelled", Some(self.labelled as f64), 0),
            ("instance_precision", "Instance precision", self.instance_precision(), 4),
            ("instance_recall", "Instance recall", self.instance_recall(), 4),
            ("ap50", "AP50", masks.map(|ap| ap[0]), 4),
            ("ap50_95", "AP50:95", masks.map(|ap| ap[1]), 4),
            ("box_ap50", "Box AP50", boxes.map(|ap| ap[0]), 4),
            ("box_ap50_95", "Box AP50:95", boxes.map(|ap| ap[1]), 4),
        ];
        figures.map(|(key, label, value, decimals)| Figure { key, label, value, decimals }).into()
    }
}

impl std::ops::AddAssign for Scores {
    fn add_assign(&mut self, other: Scores) {
        self.images += other.images;
        self.pixels = [self.pixels, other.pixels].into_iter().sum();
        self.labelled += other.labelled;
        self.right += other.right;
        self.wrong += other.wrong;
        self.ranked.extend(other.ranked);
    }
}

impl std::iter::Sum for Scores {
    fn sum<I: Iterator<Item = Scores>>(all: I) -> Scores {
        let mut total = Scores::default();
        all.for_each(|scores| total += scores);
        total
    }
}
