//! Masks that a user gives: each has its photo's relative path, and any picture's extension.

use std::path::Path;

use hairline_crack::Mask;
use hairline_photo::decode_labels;

use crate::discover::{EXTENSIONS, PhotoFile};
use crate::source::{Stop, read_picture};

pub(crate) struct MaskFile {
    name: String,
    pub bytes: Vec<u8>,
}

impl MaskFile {
    /// `None` if the photo has no mask.
    pub fn read(folder: &Path, photo: &PhotoFile) -> Result<Option<MaskFile>, Stop> {
        let extensions =
            EXTENSIONS.iter().flat_map(|extension| [extension.to_string(), extension.to_uppercase()]);
        let mut names = extensions.map(|extension| photo.mask_name().with_extension(extension));
        let Some(name) = names.find(|name| folder.join(name).is_file()) else { return Ok(None) };
        let bytes = read_picture(&folder.join(&name))
            .map_err(|error| Stop::Skip(format!("its mask {}: {error}", name.display())))?;
        Ok(Some(MaskFile { name: name.display().to_string(), bytes }))
    }

    pub fn decode(&self, [width, height]: [usize; 2]) -> Result<Mask, Stop> {
        let labels = decode_labels(&self.bytes)
            .map_err(|error| Stop::Skip(format!("its mask {}: {error}", self.name)))?;
        if [labels.width, labels.height] != [width, height] {
            let size = format!("{} × {}", labels.width, labels.height);
            return Err(Stop::Skip(format!(
                "its mask {} is {size} px, but the upright photo is {width} × {height}",
                self.name
            )));
        }
        Ok(Mask::above(&labels, 127))
    }
}

pub(crate) fn missing(photo: &PhotoFile) -> Stop {
    Stop::Skip(format!("it has no mask {}", photo.mask_name().display()))
}
