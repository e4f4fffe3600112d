//! One labelled photo: where it lies, and its pixels and labels once they are loaded.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use hairline_crack::Mask;
use hairline_photo::{Header, Photo, PhotoError, Rgb};

use crate::formats::mask::decode_mask;
use crate::layout::is_photo_folder;
use crate::outline::Drawing;
use crate::split::Split;

/// A photo of a data set. It holds no pixels.
#[derive(Clone, Debug)]
pub struct Item {
    /// Its path in the data set without the folder `images`, with `/` between the parts.
    pub name: String,
    pub path: PathBuf,
    /// An index into [`crate::DataSet::sets`].
    pub set: usize,
    pub split: Split,
    /// What the split file says of it, in lower case.
    pub(crate) tags: Vec<String>,
    pub(crate) label: Label,
}

#[derive(Clone, Debug)]
pub(crate) enum Label {
    CrackFree,
    /// A picture, and its name in messages.
    Mask(PathBuf, String),
    Drawn(Drawing),
    /// Why the photo cannot be used.
    Missing(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    pub mask: Mask,
    /// COCO's `iscrowd`: several cracks in one label. Finding it is neither right nor wrong.
    pub is_crowd: bool,
}

/// The labels of one photo.
#[derive(Clone, Debug, PartialEq)]
pub struct Truth {
    pub mask: Mask,
    pub instances: Vec<Instance>,
}

impl Truth {
    /// Each connected part is an instance.
    pub fn of_mask(mask: Mask) -> Truth {
        let instances = mask.parts().into_iter().map(|mask| Instance { mask, is_crowd: false }).collect();
        Truth { mask, instances }
    }

    pub(crate) fn of_instances([width, height]: [usize; 2], mut instances: Vec<Instance>) -> Truth {
        instances.retain(|instance| instance.mask.area() > 0);
        let mask = Mask::of_spans(width, height, instances.iter().flat_map(|instance| instance.mask.spans()));
        Truth { mask, instances }
    }

    pub fn crop(&self, left: usize, top: usize, width: usize, height: usize) -> Truth {
        let crop = |whole: &Instance| Instance { mask: whole.mask.crop(left, top, width, height), ..*whole };
        Truth::of_instances([width, height], self.instances.iter().map(crop).collect())
    }
}

/// An upright photo with its labels.
#[derive(Clone, Debug)]
pub struct Sample {
    pub image: Rgb,
    pub truth: Truth,
}

pub fn read_header(path: &Path) -> Result<Header, PhotoError> {
    Header::read(BufReader::new(File::open(path)?))
}

/// Refuses an oversized picture before reading it.
pub fn read_picture(path: &Path) -> Result<Vec<u8>, PhotoError> {
    read_header(path)?;
    Ok(std::fs::read(path)?)
}

/// The errors say why the photo is skipped.
impl Item {
    pub fn load(&self) -> Result<Sample, String> {
        let image = self.image()?;
        Ok(Sample { truth: self.truth([image.width, image.height])?, image })
    }

    /// Its name, and its paths from the data set's folder and from its folder of photos. Another program's
    /// results may go by any of them.
    pub fn names_below(&self, root: &Path) -> Vec<String> {
        let path = self.path.strip_prefix(root).unwrap_or(&self.path);
        let parts = Vec::from_iter(path.iter().map(|part| part.to_string_lossy()));
        let below_photos = parts.iter().position(|part| is_photo_folder(part)).map_or(0, |index| index + 1);
        vec![self.name.clone(), parts.join("/"), parts[below_photos..].join("/")]
    }

    /// Known without decoding anything, so labels may still prove unusable.
    pub fn lack_of_labels(&self) -> Option<&str> {
        if let Label::Missing(reason) = &self.label { Some(reason) } else { None }
    }

    pub fn header(&self) -> Result<Header, String> {
        read_header(&self.path).map_err(|error| error.to_string())
    }

    pub fn image(&self) -> Result<Rgb, String> {
        let photo = read_picture(&self.path).and_then(|bytes| Photo::decode(&bytes));
        photo.map(Photo::upright).map_err(|error| error.to_string())
    }

    /// The labels, for the upright photo's size.
    pub fn truth(&self, size: [usize; 2]) -> Result<Truth, String> {
        match &self.label {
            Label::CrackFree => Ok(Truth::of_instances(size, Vec::new())),
            Label::Mask(path, name) => {
                let bytes = read_picture(path).map_err(|error| format!("its mask {name}: {error}"))?;
                decode_mask(&bytes, name, size).map(Truth::of_mask)
            }
            Label::Drawn(drawing) => drawing.truth(size),
            Label::Missing(reason) => Err(reason.clone()),
        }
    }
}
