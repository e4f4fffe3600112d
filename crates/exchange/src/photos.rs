//! Finds the job's photos by the names that other programs and people give them.

use std::collections::HashMap;

use hairline_photo::Orientation;

use crate::text::quoted;

#[derive(Clone, Debug, PartialEq)]
pub struct PhotoEntry {
    /// Its path below the photo folder, with `/` between the parts.
    pub name: String,
    /// In sensor pixels.
    pub size: [usize; 2],
    pub orientation: Orientation,
}

/// In the order of the job.
#[derive(Clone, Debug)]
pub struct Photos {
    pub(crate) entries: Vec<PhotoEntry>,
    by_stem: HashMap<String, Vec<usize>>,
}

const EXTENSIONS: [&str; 6] = [".jpg", ".jpeg", ".png", ".tif", ".tiff", ".dng"];

/// The parts of a path in lower case, the last first and without its extension.
fn parts(name: &str) -> Vec<String> {
    let name = name.trim().to_lowercase();
    let bare = EXTENSIONS.iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(&name);
    bare.rsplit(['/', '\\']).map(str::to_owned).collect()
}

pub(crate) fn has_extension(name: &str) -> bool {
    EXTENSIONS.iter().any(|extension| name.to_ascii_lowercase().ends_with(extension))
}

impl Photos {
    pub fn new(entries: Vec<PhotoEntry>) -> Photos {
        let mut by_stem: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, entry) in entries.iter().enumerate() {
            by_stem.entry(parts(&entry.name).swap_remove(0)).or_default().push(index);
        }
        Photos { entries, by_stem }
    }

    /// Letter case and the extension matter only between equals, and folders only as far as both names have
    /// them. A name that fits several photos alike is an error.
    pub(crate) fn find(&self, name: &str) -> Result<Option<usize>, String> {
        let wanted = parts(name);
        let likeness = |&index: &usize| {
            let (own_name, given) = (&self.entries[index].name, name.trim().replace('\\', "/"));
            let own = parts(own_name);
            let agrees = own.iter().zip(&wanted).all(|(a, b)| a == b);
            let same_file = own_name.rsplit('/').next() == given.rsplit('/').next();
            agrees.then_some(((own.len().min(wanted.len()), own.len() == wanted.len(), same_file), index))
        };
        let mut found: Vec<_> =
            self.by_stem.get(&wanted[0]).into_iter().flatten().filter_map(likeness).collect();
        found.sort_by_key(|&(likeness, _)| std::cmp::Reverse(likeness));
        match found[..] {
            [first, second, ..] if first.0 == second.0 => {
                let [a, b] = [first.1, second.1].map(|index| &self.entries[index].name);
                Err(format!("{} may be {a} or {b}; give the photo's folder too", quoted(name)))
            }
            _ => Ok(found.first().map(|first| first.1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_across_case_extension_and_folders_but_are_never_guessed() {
        let entry =
            |name: &str| PhotoEntry { name: name.into(), size: [4, 3], orientation: Orientation::default() };
        let photos = Photos::new(["a/DJI_1.JPG", "b/DJI_1.JPG", "b/DJI_2.JPG"].map(entry).into());
        assert_eq!(photos.find("dji_2"), Ok(Some(2)));
        assert_eq!(photos.find("C:\\flight\\b\\DJI_1.jpg"), Ok(Some(1)));
        assert_eq!(photos.find("a/DJI_2.JPG"), Ok(None));
        assert!(photos.find("DJI_1.JPG").unwrap_err().contains("a/DJI_1.JPG or b/DJI_1.JPG"));
    }
}
