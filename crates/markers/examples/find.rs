//! Lists the markers in photos, with the time that each search took: `find PHOTO...`.

use std::error::Error;
use std::time::Instant;

use hairline_markers::{find_quadrant_targets, find_tags};
use hairline_photo::Photo;

fn main() -> Result<(), Box<dyn Error>> {
    for file in std::env::args().skip(1) {
        let image = Photo::decode(&std::fs::read(&file)?)?.image;
        let (grey, start) = (image.grey(), Instant::now());
        let (tags, for_tags) = (find_tags(&grey), start.elapsed());
        let (targets, for_targets) = (find_quadrant_targets(&image), start.elapsed() - for_tags);
        println!(
            "{file}: {} tags in {for_tags:.1?}, {} targets in {for_targets:.1?}",
            tags.len(),
            targets.len()
        );
        for tag in tags {
            println!("  tag {} at {:.2}, {:.2} px across", tag.id, tag.centre(), tag.side_px());
        }
        targets.iter().for_each(|centre| println!("  target at {centre:.2}"));
    }
    Ok(())
}
