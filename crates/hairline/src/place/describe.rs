//! All that placing needs of one photo.

use hairline_control::Shot;
use hairline_markers::{Tag, find_quadrant_targets};
use hairline_photo::{Orientation, Rgb};
use hairline_sfm::{Features, find_features};
use nalgebra::Point2;

use crate::cache::{Cache, Key, Stage};
use crate::sight::{Look, look};
use crate::source::{Source, Stop};

const FEATURES: Stage = Stage { name: "features", version: 1 };
const TARGETS: Stage = Stage { name: "targets", version: 1 };

pub(crate) struct Described {
    pub hash: String,
    pub look: Look,
    pub features_key: Key,
    /// The features themselves stay in the cache.
    pub feature_count: usize,
    /// In sensor pixels.
    targets: Vec<Point2<f64>>,
}

pub(crate) fn describe(source: &Source, cache: &Cache, needs_targets: bool) -> Result<Described, Stop> {
    let look = look(source, cache)?;
    let orientation = look.metadata.orientation;
    let features_key = FEATURES.key(&source.hash);
    let features: Features =
        cache.get_or_compute(&features_key, || on_sensor(source, orientation, find_features))?;
    let find_targets = || on_sensor(source, orientation, find_quadrant_targets);
    let targets = if needs_targets {
        cache.get_or_compute(&TARGETS.key(&source.hash), find_targets)?
    } else {
        Vec::new()
    };
    Ok(Described {
        hash: source.hash.clone(),
        look,
        features_key,
        feature_count: features.keypoints.len(),
        targets,
    })
}

/// A photo that was held upright is decoded only once.
fn on_sensor<T>(source: &Source, orientation: Orientation, work: impl Fn(&Rgb) -> T) -> Result<T, Stop> {
    Ok(if orientation == Orientation::default() {
        work(&source.upright()?.image)
    } else {
        work(&source.decode()?.image)
    })
}

impl Described {
    pub fn sensor_size(&self) -> [usize; 2] {
        // Exchanging the sides undoes itself.
        self.look.metadata.orientation.upright_size(self.look.size)
    }

    pub fn shot(&self) -> Shot {
        let metadata = &self.look.metadata;
        let to_sensor = |corner: Point2<f64>| {
            metadata.orientation.sensor_from_upright(corner.into(), self.sensor_size()).into()
        };
        let tags = self.look.tags.iter().map(|tag| Tag { corners: tag.corners.map(to_sensor), ..*tag });
        Shot { tags: tags.collect(), targets: self.targets.clone(), ..Shot::new(metadata) }
    }
}
