//! Batches from small folders of labelled photos.

use std::fs;
use std::time::Instant;

use hairline_batches::{Augmentation, Bank, Batch, Recipe, white_cracks};
use hairline_labels::{DataSet, Mask, ReadOptions, Split};
use hairline_photo::{Grey, Rgb, encode_jpeg, encode_png};
use tempfile::TempDir;

const ALL: [Augmentation; 4] = [
    Augmentation::Hairline,
    Augmentation::CbamUnet,
    Augmentation::DbeYolo { mosaic: false },
    Augmentation::DbeYolo { mosaic: true },
];

fn write(folder: &TempDir, name: &str, bytes: impl AsRef<[u8]>) {
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

fn open(folder: &TempDir) -> Bank {
    let data = DataSet::open(folder.path(), &ReadOptions::default()).unwrap();
    Bank::new(&data.items, &data.sets).unwrap()
}

fn bank_of(photo: &Grey, mask: &Grey) -> (TempDir, Bank) {
    let folder = TempDir::new().unwrap();
    write(&folder, "images/a.png", encode_png(photo));
    write(&folder, "masks/a.png", encode_png(mask));
    let bank = open(&folder);
    (folder, bank)
}

fn mask_of(width: usize, height: usize, is_on: impl Fn(usize, usize) -> bool) -> Grey {
    Grey::from_fn(width, height, |x, y| 255 * u8::from(is_on(x, y)))
}

fn dark_under(mask: &Grey) -> Grey {
    mask.map(|on| if on > 0 { 20 } else { 170 })
}

fn plane(batch: &Batch, values: &[f32], index: usize) -> Mask {
    let (side, values) = (batch.side, &values[index * batch.side * batch.side..]);
    Mask::above(&Grey::from_fn(side, side, |x, y| u8::from(values[y * side + x] >= 0.5)), 0)
}

fn recipe(augmentation: Augmentation, count: usize, side: usize) -> Recipe {
    Recipe { augmentation, count, side, replay: 0.0, instances: true }
}

#[test]
fn a_batch_follows_from_its_seed_and_step_on_any_number_of_threads() {
    let mask = mask_of(200, 150, |x, y| (x / 2 + 20).abs_diff(y) < 2);
    let (folder, bank) = bank_of(&dark_under(&mask), &mask);
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    for augmentation in ALL {
        let recipe = Recipe { replay: 0.25, ..recipe(augmentation, 8, 64) };
        let earlier = bank.batch(&recipe, 1, 8).unwrap();
        let batch = on(1).install(|| bank.batch(&recipe, 1, 9).unwrap());
        assert!(batch == on(3).install(|| open(&folder).batch(&recipe, 1, 9).unwrap()), "{augmentation:?}");
        assert!(batch != earlier && batch != bank.batch(&recipe, 2, 9).unwrap());
        assert_eq!(batch.is_rendered.iter().filter(|&&is| is).count(), 2);
        let all = [&batch.images, &batch.target, &batch.weight, &batch.centre];
        assert_eq!(all.map(Vec::len), [3, 1, 1, 1].map(|planes| planes * 8 * 64 * 64));
        assert!(all.into_iter().flatten().all(|value| (0.0..=1.0).contains(value)));
    }
}

/// The lines run from border to border, so a piece that ends inside a crop has been broken.
#[test]
fn lines_of_one_and_two_pixels_stay_in_one_piece() {
    for thickness in [1, 2] {
        let mask = mask_of(640, 640, |x, y| (x..x + thickness).contains(&y));
        let (_folder, bank) = bank_of(&dark_under(&mask), &mask);
        for augmentation in &ALL[..3] {
            let batch = bank.batch(&recipe(*augmentation, 40, 96), 0, 0).unwrap();
            let parts = (0..batch.count).flat_map(|index| plane(&batch, &batch.target, index).parts());
            let on_border = |(x, y): &(usize, usize)| *x.min(y) == 0 || *x.max(y) == 95;
            let (whole, broken): (Vec<_>, Vec<_>) =
                parts.partition(|part| part.pixels().any(|at| on_border(&at)));
            assert!(
                whole.len() >= 15 && broken.is_empty(),
                "{augmentation:?}: {}, {}",
                whole.len(),
                broken.len()
            );
        }
    }
}

#[test]
fn labels_lie_on_the_crack_after_every_augmentation() {
    let mask = mask_of(150, 110, |x, y| (x / 3 + 20).abs_diff(y) < 3 || x.abs_diff(100) < 3 && y > 70);
    let (_folder, bank) = bank_of(&dark_under(&mask), &mask);
    for augmentation in ALL {
        let batch = bank.batch(&recipe(augmentation, 24, 96), 0, 0).unwrap();
        let (mut on, mut beside) = (0.0, 0.0);
        for index in 0..batch.count {
            let (grey, target) = (batch.image(index).grey(), plane(&batch, &batch.target, index));
            let level = |mask: &Mask| {
                mask.pixels().map(|at| f64::from(grey[at])).sum::<f64>() / mask.area().max(1) as f64
            };
            on += level(&target);
            beside += level(&target.dilated(2.0).without(&target.dilated(1.0)));
            assert_eq!(plane(&batch, &batch.centre, index).without(&target).area(), 0);
            let instances = &batch.instances[index];
            assert!(
                instances
                    .iter()
                    .all(|one| one.mask.parts().len() == 1 && one.mask.without(&target).area() == 0)
            );
            let covered: usize = instances.iter().map(|one| one.mask.area()).sum();
            assert!(covered + 30 >= target.area(), "{augmentation:?}: {covered} of {}", target.area());
        }
        assert!(on < 0.4 * beside, "{augmentation:?}: {on} and {beside}");
    }
}

#[test]
fn a_loose_label_shrinks_to_its_dark_crack_and_that_of_a_white_one_is_kept() {
    let label = mask_of(96, 96, |_, y| y.abs_diff(48) <= 6);
    let px_per_px_of_centreline = |level: u8| {
        let (_folder, bank) =
            bank_of(&Grey::from_fn(96, 96, |_, y| if y / 2 == 23 { level } else { 150 }), &label);
        let batch = bank.batch(&recipe(Augmentation::Hairline, 12, 64), 0, 0).unwrap();
        batch.target.iter().sum::<f32>() / batch.centre.iter().sum::<f32>()
    };
    let [dark, white] = [60, 240].map(px_per_px_of_centreline);
    assert!((1.5..4.0).contains(&dark) && white > 10.0, "{dark} and {white}");
}

#[test]
fn a_large_photo_is_cut_into_its_cracked_tiles_and_a_few_others() {
    let mask = mask_of(4000, 1600, |x, y| (2500..3100).contains(&x) && y.abs_diff(1000 + x / 10) < 2);
    let (_folder, bank) = bank_of(&dark_under(&mask), &mask);
    assert_eq!((bank.photos, bank.tiles()), (1, 5));
    let batch = bank.batch(&recipe(Augmentation::CbamUnet, 60, 64), 0, 0).unwrap();
    assert!(batch.instances.iter().any(|instances| !instances.is_empty()));
    for index in 0..batch.count {
        let dark = Mask::above(&batch.image(index).grey().map(|level| 255 - level), 160);
        assert_eq!(dark, plane(&batch, &batch.target, index));
    }
}

#[test]
fn sets_are_drawn_by_their_shares_and_bad_photos_are_named() {
    let folder = TempDir::new().unwrap();
    for (name, level) in
        [("dark/images/a", 0), ("dark/images/b", 0), ("light/images/a", 255), ("off/images/a", 99)]
    {
        write(&folder, &format!("{name}.png"), encode_png(&Grey::filled(40, 40, level)));
    }
    write(&folder, "dark/images/c.png", "no photo");
    write(&folder, "mix.json", r#"{"dark": {"share": 1}, "light": {"share": 3}, "off": {"share": 0}}"#);
    let bank = open(&folder);
    assert_eq!((bank.photos, bank.skipped.len(), bank.skipped[0].0.as_str()), (3, 1, "dark/c.png"));
    let batch = bank.batch(&recipe(Augmentation::CbamUnet, 400, 16), 0, 0).unwrap();
    let light = batch.images.iter().sum::<f32>() / batch.images.len() as f32;
    assert!((0.69..0.81).contains(&light), "{light}");
}

#[test]
fn rendered_crops_are_darker_where_their_cracks_count() {
    let blank = Grey::filled(40, 40, 0);
    let (_folder, bank) = bank_of(&blank, &blank);
    let batch = bank.batch(&Recipe { replay: 1.0, ..recipe(Augmentation::Hairline, 24, 128) }, 0, 0).unwrap();
    let contrast = |index: usize| {
        let centre = plane(&batch, &batch.centre, index);
        let around = centre.dilated(20.0).without(&plane(&batch, &batch.target, index));
        (centre.area() > 50).then(|| ratio(&batch.image(index).grey(), &centre, &around))
    };
    let contrasts = Vec::from_iter((0..batch.count).filter_map(contrast));
    assert!((10..24).contains(&contrasts.len()), "{contrasts:?}");
    assert!(contrasts.iter().sum::<f64>() < 0.85 * contrasts.len() as f64, "{contrasts:?}");
}

fn ratio(grey: &Grey, inside: &Mask, around: &Mask) -> f64 {
    let level = |mask: &Mask| mask.pixels().map(|at| f64::from(grey[at])).sum::<f64>() / mask.area() as f64;
    level(inside) / level(around)
}

#[test]
fn white_cracks_are_lighter_than_their_concrete() {
    for seed in 0..4 {
        let sample = white_cracks(128, seed);
        let mask = &sample.truth.mask;
        let contrast = ratio(&sample.image.grey(), mask, &mask.dilated(16.0).without(mask));
        assert!(mask.area() > 100 && contrast > 1.15, "{contrast}");
    }
}

/// `DATA=FOLDER cargo test --release -p hairline-batches -- --ignored --nocapture`
#[test]
#[ignore = "a benchmark on a data set"]
fn time_each_augmentation_and_draw_its_crops() {
    let data = DataSet::open(std::env::var("DATA").unwrap().as_ref(), &ReadOptions::default()).unwrap();
    let start = Instant::now();
    let bank = Bank::new(data.split(Split::Train), &data.sets).unwrap();
    println!(
        "{} photos, {} tiles, {:?} skipped: {:.1?}",
        bank.photos,
        bank.tiles(),
        bank.skipped,
        start.elapsed()
    );
    let recipes = ALL.map(|augmentation| recipe(augmentation, 16, 256));
    for (number, recipe) in recipes.into_iter().chain([Recipe { replay: 1.0, ..recipes[0] }]).enumerate() {
        let times = (0..12).map(|step| {
            let start = Instant::now();
            assert_eq!(bank.batch(&recipe, 0, step).unwrap().count, 16);
            start.elapsed() / 16
        });
        let mut times = Vec::from_iter(times);
        times.sort();
        let batch = bank.batch(&recipe, 0, 0).unwrap();
        let images = Vec::from_iter((0..16).map(|index| batch.image(index)));
        // Each crop stands beside its labels: red is a low weight, green the target and blue the centreline.
        let sheet = Rgb::from_fn(2048, 1024, |x, y| {
            let (index, at) = (y / 256 * 4 + x / 512, (x % 256, y % 256));
            let label = |values: &[f32]| values[(index * 256 + at.1) * 256 + at.0];
            let labels = [1.0 - label(&batch.weight), label(&batch.target), label(&batch.centre)];
            if x % 512 < 256 { images[index][at] } else { labels.map(|share| (255.0 * share) as u8) }
        });
        let path = format!("{}/crops-{number}.jpg", env!("CARGO_TARGET_TMPDIR"));
        fs::write(&path, encode_jpeg(&sheet, 95, Default::default())).unwrap();
        println!("{:?}, replay {}: {:.1?} a crop; {path}", recipe.augmentation, recipe.replay, times[6]);
    }
}
