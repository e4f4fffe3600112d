//! A folder of labelled photos, whatever the format of its labels.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use hairline_exchange::ReadError;

use crate::item::Item;
use crate::layout::Layout;
use crate::reader::Reader;
use crate::sets::{LabelStyle, Set, find_sets};
use crate::split::{Split, read_tags, seeded, split_of};

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The classes that are cracks. If there are none, their names decide.
    pub classes: Vec<String>,
    /// Of the split, where the data gives none.
    pub seed: u64,
}

/// A photo with labels in several formats has those of the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Masks,
    Labelme,
    Coco,
    Yolo,
}

impl std::fmt::Display for Format {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(["masks", "Labelme", "COCO", "YOLO-seg"][*self as usize])
    }
}

#[derive(Clone, Debug, Default)]
pub struct DataSet {
    /// Every photo. Those without usable labels fail to load, with the reason.
    pub items: Vec<Item>,
    pub sets: Vec<Set>,
    /// Empty if there are no labels, so that every photo counts as free of cracks.
    pub formats: BTreeSet<Format>,
    /// Some set gave no split, and has a seeded one.
    pub is_split_seeded: bool,
    pub warnings: Vec<String>,
    /// By the photo's name.
    pub(crate) coco_ids: HashMap<String, String>,
}

impl DataSet {
    /// Reads the names of the photos and all labels but masks; no picture is decoded.
    pub fn open(root: &Path, options: &ReadOptions) -> Result<DataSet, ReadError> {
        root.read_dir()
            .map_err(|error| ReadError::new(root, None, format!("cannot open this folder ({error})")))?;
        let mut data = DataSet::default();
        for set in find_sets(root)? {
            let folder = if set.name.is_empty() { root.to_owned() } else { root.join(&set.name) };
            data.add(&folder, set, options)?;
        }
        Ok(data)
    }

    pub fn split(&self, split: Split) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |item| item.split == split)
    }

    /// Published sets often withhold the labels of their test photos.
    pub fn labelled(&self, split: Split) -> impl Iterator<Item = &Item> {
        self.split(split).filter(|item| item.lack_of_labels().is_none())
    }

    /// Keeps one split: `train`, `val`, `test`, or any other name that the split file uses.
    pub fn keep_split(&mut self, name: &str) {
        let (split, name) = (Split::named(name), name.to_lowercase());
        self.items.retain(|item| {
            item.tags.iter().any(|tag| *tag == name || split.is_some() && Split::named(tag) == split)
        });
    }

    fn add(&mut self, root: &Path, mut set: Set, options: &ReadOptions) -> Result<(), ReadError> {
        let layout = Layout::read(root)?;
        let mut reader = Reader::new(&layout);
        if set.style != LabelStyle::None {
            reader.read_masks();
            reader.read_json_files();
            reader.read_yolo()?;
        }
        if reader.formats.is_empty() && set.style != LabelStyle::None {
            reader.require_no_labels(root)?;
            let place = if set.name.is_empty() { String::new() } else { format!(" in {}", set.name) };
            self.warnings.push(format!(
                "there are no masks or other labels{place}, so every image counts as free of cracks"
            ));
            set.style = LabelStyle::None;
        }
        if layout.photos.is_empty() {
            return Err(ReadError::new(root, None, "it has no JPEG, PNG or TIFF photos"));
        }
        reader
            .keep_cracks(&options.classes, &mut self.warnings)
            .map_err(|cause| ReadError::new(root, None, cause))?;
        reader.warn_of_strays(&mut self.warnings);
        let (labels, tags) = (reader.labels(), self.split_tags(&reader, options.seed)?);

        let prefix = if set.name.is_empty() { String::new() } else { format!("{}/", set.name) };
        for (((photo, label), tags), id) in layout.photos.iter().zip(labels).zip(tags).zip(reader.coco_ids) {
            let (name, split) = (format!("{prefix}{}", photo.name), split_of(&tags).unwrap_or(Split::Train));
            self.coco_ids.extend(id.map(|id| (name.clone(), id)));
            self.items.push(Item {
                name,
                path: photo.path.clone(),
                set: self.sets.len(),
                split,
                tags,
                label,
            });
        }
        self.formats.extend(reader.formats);
        self.sets.push(set);
        Ok(())
    }

    fn split_tags(&mut self, reader: &Reader, seed: u64) -> Result<Vec<Vec<String>>, ReadError> {
        let photos = &reader.layout.photos;
        let mut tags = vec![Vec::new(); photos.len()];
        read_tags(reader.layout, &mut tags)?;
        for (tags, word) in tags.iter_mut().zip(&reader.split_words).filter(|(tags, _)| tags.is_empty()) {
            tags.extend(word.map(str::to_lowercase));
        }
        if tags.iter().all(|tags| split_of(tags).is_none()) {
            self.is_split_seeded = true;
            // Photos without labels would take the places of those that can be used.
            let usable = Vec::from_iter((0..photos.len()).filter(|&photo| reader.is_usable(photo)));
            let names = Vec::from_iter(usable.iter().map(|&photo| photos[photo].name.as_str()));
            for (&photo, split) in usable.iter().zip(seeded(&names, seed)) {
                tags[photo].push(format!("{split:?}").to_lowercase());
            }
        }
        let unsplit = Vec::from_iter(
            (0..photos.len()).filter(|&photo| reader.is_usable(photo) && split_of(&tags[photo]).is_none()),
        );
        if let Some(&first) = unsplit.first() {
            let (count, name) = (unsplit.len(), &photos[first].name);
            self.warnings.push(format!("photos that are not in train, val or test, and so are only trained on: {count}, such as {name}"));
        }
        Ok(tags)
    }
}
