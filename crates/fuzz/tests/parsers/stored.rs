//! An output folder whose `inspection.json` is valid JSON with wrong values, and the commands that read it back.

use std::fs;
use std::path::Path;

use hairline::{Review, ReviewOptions};
use hairline_photo::{Rgb, encode_jpeg};
use hairline_synth::Dice;
use tempfile::TempDir;

use crate::mutate::mutated_json;
use crate::targets::{Outcome, Target, rectangle, sample, target, text};

const SAMPLE: &str = "stored/inspection.json";
/// For the fonts, and the image of a face's drawing.
const PRINT_BYTES: usize = 128 << 20;

/// A wall with one photo on it and one apart.
fn folder(inspection: &[u8]) -> TempDir {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, bytes: &[u8]| {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), bytes).unwrap();
    };
    for name in [".contents.json", "colmap/cameras.txt", "colmap/images.txt"] {
        write(name, &sample(&format!("stored/{name}")).1);
    }
    for name in ["report/a.jpg", "report/b.jpg"] {
        let mut dice = Dice::new(0, name);
        let levels = Vec::from_iter((0..40 * 30).map(|_| 80 + dice.index(140) as u8));
        let picture = Rgb::from_fn(160, 120, |x, y| [levels[y / 4 * 40 + x / 4]; 3]);
        write(name, &encode_jpeg(&picture, 90, Default::default()));
    }
    write("model.glb", &rectangle([[0.0; 3], [1.0, 0.0, 0.0], [1.0, 0.0, 0.75], [0.0, 0.0, 0.75]]));
    write(".hairline", &[]);
    write("inspection.json", inspection);
    folder
}

fn graded(folder: &Path) -> Result<Review, String> {
    Review::open(folder, &ReviewOptions::default()).map_err(text)
}

/// As the earlier day or the later one, by turns.
fn compared(inspection: &[u8]) -> Outcome {
    let (mut days, out) = ([folder(&sample(SAMPLE).1), folder(inspection)], TempDir::new().unwrap());
    days.rotate_left(inspection.len() % 2);
    hairline::compare(days[0].path(), days[1].path(), out.path()).map(drop).map_err(text)
}

pub fn targets() -> Vec<Target> {
    let of_command = |name: &str, cost: u64, read: fn(&[u8]) -> Outcome| Target {
        cost,
        mutated: mutated_json,
        ..target(&format!("stored-{name}.json"), sample(SAMPLE).1, read)
    };
    let publish = of_command("publish", 100, |bytes| graded(folder(bytes).path())?.publish().map_err(text));
    vec![
        of_command("grade", 5, |bytes| graded(folder(bytes).path()).map(drop)),
        of_command("compare", 40, compared),
        Target { more_bytes: PRINT_BYTES, ..publish },
    ]
}
