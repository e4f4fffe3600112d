//! Files that cannot be used.

use hairline_photo::{Grey, encode_png};
use hairline_survey::Status;
use hairline_synth::CameraEffects;
use image::ImageFormat::{Png, Tiff};

use crate::folder::Folder;
use crate::pictures::*;

fn cut(file: &[u8]) -> Vec<u8> {
    file[..file.len() * 6 / 10].to_vec()
}

#[test]
fn broken_files_are_named_and_skipped() {
    let (folder, photo) = (Folder::new(), small_wall().photo(&CameraEffects::default()));
    let jpeg = tagged_jpeg(&photo, &[], None);
    let (mut huge, mut zeroed) = (jpeg.clone(), cut(&jpeg));
    let frame = huge.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    huge[frame + 5..][..4].copy_from_slice(&[16_000u16.to_be_bytes(); 2].concat());
    zeroed.resize(jpeg.len(), 0);
    let files = [
        ("cut.JPG", cut(&jpeg), "cut short"),
        ("cut-near-the-end.JPG", jpeg[..jpeg.len() * 99 / 100].to_vec(), "cut short"),
        ("cut-and-closed.JPG", [cut(&jpeg), vec![0xff, 0xd9]].concat(), "cut short"),
        ("cut-and-zeroed.JPG", zeroed, "cut short"),
        ("cut-progressive.JPG", cut(&progressive_jpeg(&photo)), "cut short"),
        ("cut.png", cut(&encoded(dynamic(&photo), Png)), "cut short"),
        ("cut.tif", cut(&encoded(dynamic(&photo), Tiff)), "cut short"),
        ("empty.JPG", Vec::new(), "empty"),
        ("text.JPG", b"These are my notes.".to_vec(), "not a JPEG"),
        ("phone.HEIC", b"\0\0\0\x18ftypheic".to_vec(), "not a JPEG"),
        ("huge.JPG", huge, "250 megapixels"),
    ];
    files.iter().for_each(|(name, bytes, _)| folder.write(&format!("photos/{name}"), bytes));
    folder.write("photos/good.JPG", &jpeg);
    folder.write("photos/good-with-a-trailer.JPG", [&jpeg[..], &[0; 300]].concat());

    let (results, page) = (folder.inspect(""), folder.text("out/index.html"));
    let used = results.inspection.photos.iter().filter(|photo| photo.status != Status::Skipped);
    assert_eq!(Vec::from_iter(used.map(|photo| &photo.file)), ["good-with-a-trailer.JPG", "good.JPG"]);
    for (name, _, why) in files {
        let reason = results.photo(name).reason.as_ref().unwrap();
        assert!(reason.contains(why), "{name}: {reason}");
        assert!(results.stderr.contains(&format!("skipped {name}: ")) && page.contains(name));
    }
    assert!(results.stdout.starts_with("2 cracks in 2 photos"), "{}", results.stdout);
    folder.refuses("inspect photos -o none --exclude good*", "empty.JPG: the file is empty");
}

#[test]
fn a_missing_or_misfitting_mask_skips_its_photo() {
    let (folder, wall) = (Folder::new(), small_wall());
    let jpeg = wall.jpeg(&CameraEffects::default());
    folder.add_masked("good.jpg", &jpeg, &wall.mask());
    folder.add_masked("turned.jpg", &jpeg, &Grey::filled(192, 256, 0));
    folder.write("photos/bare.jpg", &jpeg);
    let stderr = folder.inspect("--masks masks").stderr;
    assert!(stderr.contains("skipped bare.jpg: it has no mask bare.png"), "{stderr}");
    assert!(stderr.contains("192 × 256 px, but the upright photo is 256 × 192"), "{stderr}");
}

#[test]
fn the_smallest_photos_are_inspected() {
    let folder = Folder::new();
    for (width, height) in [(1, 1), (1, 300), (300, 2), (7, 9)] {
        let photo = Grey::from_fn(width, height, |x, y| (90 + (7 * x + 13 * y) % 90) as u8);
        folder.add_masked(&format!("{width}x{height}.png"), encode_png(&photo), &photo.map(|_| 255));
    }
    for flags in ["", "--masks masks", "--masks masks --width-method orthogonal"] {
        let results = folder.inspect(flags);
        assert!(!results.stderr.contains("skipped"), "{}", results.stderr);
    }
}
