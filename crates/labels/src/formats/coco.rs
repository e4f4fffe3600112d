//! COCO: one JSON file for many photos, and its format for a network's results.

use std::collections::HashMap;
use std::path::Path;

use hairline_exchange::ReadError;
use hairline_exchange::text::read_text;
use serde::Deserialize;
use serde_json::Value;

use super::{MOST_JSON_MIB, parse_json, stated_size};
use crate::layout::{file_name, stem};
use crate::outline::{Drawing, Frame, Object, Pen, Shape};
use crate::{DataSet, Found, Item, Prediction};

#[derive(Deserialize)]
pub(crate) struct File {
    images: Vec<Image>,
    annotations: Vec<Annotation>,
    #[serde(default)]
    categories: Vec<Category>,
}

#[derive(Deserialize)]
struct Image {
    id: Value,
    file_name: String,
    width: Option<f64>,
    height: Option<f64>,
}

#[derive(Deserialize)]
struct Category {
    id: Value,
    name: String,
}

#[derive(Deserialize)]
struct Annotation {
    image_id: Value,
    #[serde(default)]
    category_id: Value,
    segmentation: Option<Segmentation>,
    #[serde(default)]
    iscrowd: Value,
    score: Option<f32>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a segmentation is neither polygons nor run lengths")]
enum Segmentation {
    Polygons(Vec<Vec<f64>>),
    Polygon(Vec<f64>),
    Counted { size: [f64; 2], counts: Vec<f64> },
    Packed { size: [f64; 2], counts: String },
}

/// Ids are numbers or strings, and 1, 1.0 and "1" are the same.
fn id(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}

fn shapes(segmentation: Option<Segmentation>) -> Result<Vec<Shape>, String> {
    let polygon = |numbers: Vec<f64>| match numbers.as_chunks::<2>() {
        (points, []) => Ok(Shape::Polygon(points.to_vec())),
        _ => Err("a polygon has an odd count of numbers".to_owned()),
    };
    let runs = |[height, width]: [f64; 2], counts| {
        vec![Shape::RunLengths { size: [width as usize, height as usize], counts }]
    };
    match segmentation {
        Some(Segmentation::Polygons(all)) if all.iter().any(|numbers| !numbers.is_empty()) => {
            all.into_iter().map(polygon).collect()
        }
        Some(Segmentation::Polygon(numbers)) => Ok(vec![polygon(numbers)?]),
        Some(Segmentation::Counted { size, counts }) => {
            Ok(runs(size, counts.into_iter().map(|count| count as u64).collect()))
        }
        Some(Segmentation::Packed { size, counts }) => {
            Ok(runs(size, unpacked(&counts).ok_or("a string of run lengths is damaged")?))
        }
        _ => Err("a crack has a box but no segmentation".into()),
    }
}

/// Each character holds five bits of a signed number, lowest first, and a bit that says whether more follow.
/// From the fourth on, a number is the change from the count two places before.
fn unpacked(text: &str) -> Option<Vec<u64>> {
    let (mut counts, mut value, mut bits) = (Vec::<u64>::new(), 0i64, 0);
    for byte in text.bytes() {
        let digit = byte.checked_sub(b'0').filter(|digit| *digit < 64 && bits < 50)?;
        value |= i64::from(digit & 31) << bits;
        bits += 5;
        if digit & 32 == 0 {
            let change = value - (i64::from(digit & 16 != 0) << bits);
            let before = if counts.len() > 2 { counts[counts.len() - 2] } else { 0 };
            counts.push(before.checked_add_signed(change)?);
            (value, bits) = (0, 0);
        }
    }
    (bits == 0).then_some(counts)
}

pub(crate) struct Entry {
    pub id: String,
    pub file_name: String,
    pub drawing: Drawing,
}

impl File {
    pub fn entries(self, file: &str) -> Result<Vec<Entry>, String> {
        let classes: HashMap<_, _> =
            self.categories.into_iter().map(|kind| (id(&kind.id), kind.name)).collect();
        let entry = |image: Image| {
            let frame = Frame::Pixels(stated_size(image.width, image.height));
            let drawing = Drawing { file: file.into(), frame, objects: Vec::new() };
            Entry { id: id(&image.id), file_name: image.file_name, drawing }
        };
        let mut entries: Vec<Entry> = self.images.into_iter().map(entry).collect();
        let places: HashMap<_, _> = entries.iter().map(|entry| entry.id.clone()).zip(0usize..).collect();
        if places.len() < entries.len() {
            return Err("two images have the same id".into());
        }
        for annotation in self.annotations {
            let (image, class) = (id(&annotation.image_id), id(&annotation.category_id));
            let place = places
                .get(&image)
                .ok_or(format!("an annotation is for image {image}, which is not listed"))?;
            let object =
                Object::new(classes.get(&class).cloned().unwrap_or(class), shapes(annotation.segmentation));
            let is_crowd = matches!(&*id(&annotation.iscrowd), "1" | "true");
            entries[*place].drawing.objects.push(Object { is_crowd, ..object });
        }
        Ok(entries)
    }
}

/// Another program's instances with their scores, in COCO's format for results. All count as cracks.
pub struct Results {
    /// By the photo's name.
    found: HashMap<String, Vec<(f32, Vec<Shape>)>>,
}

impl Results {
    /// An `image_id` is that of the COCO labels or, for other labels, the photo's name with or without its
    /// extension.
    pub fn read(path: &Path, data: &DataSet) -> Result<Results, ReadError> {
        let annotations: Vec<Annotation> = parse_json(path, &read_text(path, MOST_JSON_MIB)?)?;
        let mut names: HashMap<&str, Vec<&str>> = HashMap::new();
        for item in &data.items {
            let mut keys = match data.coco_ids.get(&item.name) {
                Some(id) => vec![id.as_str()],
                None => [&item.name, file_name(&item.name)]
                    .into_iter()
                    .flat_map(|name| [name, stem(name)])
                    .collect(),
            };
            keys.sort_unstable();
            keys.dedup();
            keys.into_iter().for_each(|key| names.entry(key).or_default().push(&item.name));
        }
        let (mut found, count) = (HashMap::<_, Vec<_>>::new(), annotations.len());
        for annotation in annotations {
            let (image, failed) =
                (id(&annotation.image_id), |cause: String| ReadError::new(path, None, cause));
            let name = match names.get(&*image).map(Vec::as_slice) {
                Some([name]) => name.to_string(),
                Some(_) => {
                    return Err(failed(format!("several photos have the id {image}; choose one split")));
                }
                None => continue,
            };
            let score = annotation.score.ok_or_else(|| failed("a result has no score".into()))?;
            found.entry(name).or_default().push((score, shapes(annotation.segmentation).map_err(failed)?));
        }
        if count > 0 && found.is_empty() {
            return Err(ReadError::new(path, None, "none of its image ids is that of a labelled photo"));
        }
        Ok(Results { found })
    }

    /// Instances with a score of `threshold` or more make up the mask.
    pub fn prediction(&self, item: &Item, size: [usize; 2], threshold: f32) -> Result<Prediction, String> {
        let mut pen = Pen::in_pixels(size);
        let found = self.found.get(&item.name).into_iter().flatten();
        let found = found.map(|(score, shapes)| Ok(Found { score: *score, mask: pen.mask(shapes)? }));
        let found = found.collect::<Result<_, String>>().map_err(|cause| format!("its results: {cause}"))?;
        Ok(Prediction::of_instances(size, found, threshold))
    }
}
