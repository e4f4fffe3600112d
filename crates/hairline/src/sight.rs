//! All the work on one photo that does not depend on the others or on the scale.

use std::path::Path;

use hairline_crack::{Trace, WidthMethod, trace, trace_detected};
use hairline_markers::{Tag, find_tags};
use hairline_photo::{Header, Metadata, Quality};
use hairline_report::{ASSETS, PictureLayout, Pictures};
use serde::{Deserialize, Serialize};

use crate::cache::{Cache, Key, Stage};
use crate::detector::Detector;
use crate::discover::PhotoFile;
use crate::inspect::InspectOptions;
use crate::masks::{self, MaskFile, MaskOwners};
use crate::output::Output;
use crate::source::{Source, Stop, Upright};

const LOOK: Stage = Stage { name: "look", version: 2 };
const GIVEN_MASK: Stage = Stage { name: "given-mask", version: 1 };
const TRACE: Stage = Stage { name: "trace", version: 3 };
const PICTURES: Stage = Stage { name: "pictures", version: 1 };

/// Where the masks come from.
pub(crate) enum Finder<'a> {
    Network(Box<Detector>),
    Masks(&'a Path, MaskOwners<'a>),
}

impl<'a> Finder<'a> {
    pub fn new(options: &'a InspectOptions, files: &'a [PhotoFile]) -> anyhow::Result<Finder<'a>> {
        Ok(match &options.masks {
            Some(folder) => Finder::Masks(folder, MaskOwners::of(files)),
            None => Finder::Network(Box::new(Detector::load(&options.model)?)),
        })
    }

    pub fn detector(&self) -> Option<&Detector> {
        if let Finder::Network(detector) = self { Some(detector) } else { None }
    }

    /// What [`sight`] needs beyond the file and its pixels.
    pub fn working_bytes(&self, header: &Header) -> usize {
        self.detector().map_or(8 * header.width * header.height, |detector| detector.working_bytes(header))
    }
}

/// What a photo shows apart from cracks, in upright pixels.
#[derive(Serialize, Deserialize)]
pub(crate) struct Look {
    pub size: [usize; 2],
    pub metadata: Metadata,
    pub quality: Quality,
    pub tags: Vec<Tag>,
}

pub(crate) struct Sight {
    pub hash: String,
    pub look: Look,
    pub traces: Vec<Trace>,
    pub traces_key: Key,
    pub pictures: PictureLayout,
}

/// Skips a thermal frame.
pub(crate) fn look(source: &Source, cache: &Cache) -> Result<Look, Stop> {
    let look = cache.get_or_compute(&LOOK.key(&source.hash), || {
        source.upright().map(|Upright { grey, metadata, .. }| Look {
            size: [grey.width, grey.height],
            metadata: metadata.clone(),
            quality: Quality::of(grey),
            tags: find_tags(grey),
        })
    })?;
    source.refuse_thermal(&look.metadata)?;
    Ok(look)
}

pub(crate) fn sight(
    source: &Source,
    finder: &Finder,
    method: WidthMethod,
    output: &Output,
) -> Result<Sight, Stop> {
    let cache = &output.cache;
    let look = look(source, cache)?;
    let traced = |mask_key: Key, mask: &dyn Fn() -> Result<_, Stop>| {
        let key = TRACE.key(&(mask_key, method));
        let trace = if finder.detector().is_some() { trace_detected } else { trace };
        cache
            .get_or_compute(&key, || Ok::<_, Stop>(trace(&mask()?, &source.upright()?.grey, method)))
            .map(|traces| (key, traces))
    };
    let (key, traces) = match finder {
        Finder::Network(detector) => traced(detector.key(source), &|| detector.cached_mask(source, cache))?,
        Finder::Masks(folder, owners) => {
            owners.check(source.file)?;
            let file = MaskFile::read(folder, source.file)?.ok_or_else(|| masks::missing(source.file))?;
            traced(GIVEN_MASK.key(&(&source.hash, blake3::hash(&file.bytes).as_bytes())), &|| {
                file.decode(look.size)
            })?
        }
    };
    let pictures = pictures(source, &PICTURES.key(&key), &traces, output)?;
    Ok(Sight { hash: source.hash.clone(), look, traces, traces_key: key, pictures })
}

/// The pictures go straight into the report, so only their layout is cached.
fn pictures(source: &Source, key: &Key, traces: &[Trace], output: &Output) -> Result<PictureLayout, Stop> {
    // A power cut can leave a file empty.
    let is_there = |file| output.root.join(ASSETS).join(file).metadata().is_ok_and(|file| file.len() > 0);
    let written = |layout: &PictureLayout| layout.files().all(is_there);
    if let Some(layout) = output.cache.get(key).filter(written) {
        return Ok(layout);
    }
    let Pictures { layout, jpegs } = Pictures::new(key.hash.clone(), &source.upright()?.image, traces);
    for (file, jpeg) in layout.files().zip(jpegs) {
        output.write(Path::new(ASSETS).join(file), &jpeg)?;
    }
    output.cache.put(key, &layout)?;
    Ok(layout)
}
