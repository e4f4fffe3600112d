//! Places a folder of photos, and prints each stage's time and each camera's position.
//!
//!     cargo run --release -p hairline-sfm --example place -- PHOTOS

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use hairline_geometry::median;
use hairline_photo::Photo;
use hairline_sfm::{
    Capture, Group, MatchedPair, Priors, find_features, map, match_pair, refine, select_pairs,
};
use rayon::prelude::*;

type Failure = Box<dyn Error + Send + Sync>;

fn timed<T>(stage: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    eprintln!("{stage}: {:.2} s", start.elapsed().as_secs_f64());
    result
}

fn summary(group: &Group) -> String {
    let model = &group.model;
    let errors = model.points.iter().flat_map(|point| {
        point.observations.iter().map(|seen| model.reprojection_error_px(&point.position, seen))
    });
    format!(
        "{} views, {} points, {} observations, median error {:.3} px, rolling shutter: {}",
        model.views.len(),
        model.points.len(),
        errors.clone().count(),
        median(errors).unwrap_or(f64::NAN),
        group.freedom.motion.is_some(),
    )
}

fn main() -> Result<(), Failure> {
    let folder = std::env::args().nth(1).ok_or("give a folder of photos")?;
    let mut paths: Vec<PathBuf> =
        std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<_, Failure>>()?;
    paths.sort();
    let decode =
        |photo: usize| -> Result<Photo, Failure> { Ok(Photo::decode(&std::fs::read(&paths[photo])?)?) };
    let describe = |photo: usize| -> Result<_, Failure> {
        let Photo { image, metadata } = decode(photo)?;
        let name = paths[photo].file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok((Capture { name, size: [image.width, image.height], metadata }, find_features(&image)))
    };
    let (captures, features): (Vec<_>, Vec<_>) =
        timed("features", || (0..paths.len()).into_par_iter().map(describe).collect::<Result<_, _>>())?;
    let priors = Priors::new(&captures);
    let tried = timed("pairs", || select_pairs(&priors, &features));
    let matched = |&photos: &[usize; 2]| {
        Some(MatchedPair { photos, matches: match_pair(&features[photos[0]], &features[photos[1]])? })
    };
    let pairs: Vec<_> = timed("matching", || tried.par_iter().filter_map(matched).collect());
    eprintln!(
        "{} features a photo; {} of {} pairs overlap, with {} matches",
        features.iter().map(|features| features.keypoints.len()).sum::<usize>() / paths.len().max(1),
        pairs.len(),
        tried.len(),
        pairs.iter().map(|pair| pair.matches.inliers).sum::<usize>(),
    );
    let mut mapping = timed("mapping", || map(&priors, &features, &pairs));
    for (index, group) in mapping.groups.iter_mut().enumerate() {
        eprintln!("{}", summary(group));
        timed("refining", || refine(group, |photo| Some(decode(photo).ok()?.image.grey())));
        eprintln!("{}\n{:.4?}", summary(group), group.model.cameras);
        for view in &group.model.views {
            let centre = view.centre();
            println!("{index} {} {} {} {}", centre.x, centre.y, centre.z, captures[view.photo].name);
        }
    }
    for (photo, reason) in mapping.unplaced {
        eprintln!("{} is not placed: {reason}", captures[photo].name);
    }
    for (photo, doubt) in mapping.doubts {
        eprintln!(
            "{} is doubtful: {}",
            captures[photo].name,
            doubt.explain(|photo| captures[photo].name.clone())
        );
    }
    Ok(())
}
