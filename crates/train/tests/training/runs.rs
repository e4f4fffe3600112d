//! Whole runs, through the library and the command line.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use hairline_batches::white_cracks;
use hairline_net::{Architecture, BUILT_IN, Network};
use hairline_photo::{Grey, encode_jpeg, encode_png};
use hairline_train::layers::Engine;
use hairline_train::{Budget, Event, Job, Settings, Start, fit};
use tempfile::TempDir;

/// A folder with `data`: photos of which the last is for testing and the one before for validation.
fn workplace(photos: u64, side: usize) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("data");
    ["images", "masks"].iter().for_each(|part| fs::create_dir_all(data.join(part)).unwrap());
    let mut split = String::new();
    for seed in 0..photos {
        let sample = white_cracks(side, seed);
        fs::write(
            data.join(format!("images/p{seed}.jpg")),
            encode_jpeg(&sample.image, 95, Default::default()),
        )
        .unwrap();
        fs::write(data.join(format!("masks/p{seed}.png")), encode_png(&sample.truth.mask.to_grey())).unwrap();
        split += &format!("p{seed}\t{}\n", ["test", "val", "train"][(photos - 1 - seed).min(2) as usize]);
    }
    fs::write(data.join("split.tsv"), split).unwrap();
    folder
}

fn job(folder: &Path, output: &str, steps: u64) -> Job {
    Job {
        data: folder.join("data"),
        classes: Vec::new(),
        output: folder.join(output),
        start: Start { network: Some(Architecture::LeanSmall), ..Start::default() },
        teacher: None,
        settings: Settings {
            budget: Some(Budget::Steps(steps)),
            batch: Some(2),
            side: Some(128),
            ..Settings::default()
        },
        engine: Engine::cpu(),
    }
}

fn run(folder: &Path, threads: &str, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hairline-train"));
    command.current_dir(folder).env("RAYON_NUM_THREADS", threads).args(arguments.split(' ')).output().unwrap()
}

#[track_caller]
fn succeeds(folder: &Path, threads: &str, arguments: &str) -> String {
    let output = run(folder, threads, arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn fails(folder: &Path, arguments: &str, cause: &str) {
    let output = run(folder, "1", arguments);
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        !output.status.success() && said.contains(cause) && !said.contains("panicked"),
        "{arguments}: {said}"
    );
}

fn read(path: impl AsRef<Path>) -> Network {
    Network::read(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn fine_tuning_learns_white_cracks_and_writes_int8_ranges_and_a_page() {
    let folder = workplace(8, 192);
    let mut job = job(folder.path(), "tuned.safetensors", 100);
    (job.settings.rate, job.settings.batch) = (Some(1e-3), Some(4));
    let fitted = fit(&job, &mut |_| Ok(())).unwrap();
    let scores = &fitted.scores[""];
    let [before, after] = [scores.before.as_ref().unwrap(), &scores.after]
        .map(|scores| scores.pixels.centreline_iou().unwrap());
    assert!(before < 0.2 && after > 0.6, "from {before} to {after}");

    let (start, tuned) = (Network::read(BUILT_IN[1].1).unwrap(), read(&job.output));
    for (name, [low, high]) in start.ranges.unwrap() {
        let range = tuned.ranges.as_ref().unwrap()[&name];
        assert!(range[0] <= low && range[1] >= high, "{name} narrowed");
    }
    let page = fs::read_to_string(folder.path().join("tuned.html")).unwrap();
    assert!(page.contains("p7.jpg, before") && page.contains("p7.jpg, after") && page.contains("<svg"));
    assert!(!folder.path().join("tuned.checkpoint").exists());
}

#[test]
fn test_photos_without_labels_give_way_to_the_validation_photos() {
    let folder = workplace(3, 64);
    fs::remove_file(folder.path().join("data/masks/p2.png")).unwrap();
    let fitted = fit(&job(folder.path(), "tuned", 1), &mut |_| Ok(())).unwrap();
    assert_eq!(fitted.scores[""].after.images, 1);
    assert!(fitted.warnings[0].starts_with("skipped p2.jpg"), "{:?}", fitted.warnings);
}

#[test]
fn an_interrupted_run_resumes_bit_for_bit() {
    let folder = workplace(4, 64);
    let [whole, resumed] = ["whole", "resumed"].map(|name| {
        let mut job = job(folder.path(), name, 20);
        job.start.from_scratch = true;
        job
    });
    fit(&whole, &mut |_| Ok(())).unwrap();
    let mut interrupt = |event| match event {
        Event::Step { step: 13, .. } => anyhow::bail!("interrupted"),
        _ => Ok(()),
    };
    assert!(fit(&resumed, &mut interrupt).is_err() && !resumed.output.exists());

    let other = Job { settings: Settings { seed: 1, ..resumed.settings.clone() }, ..resumed.clone() };
    assert!(
        format!("{:#}", fit(&other, &mut |_| Ok(())).err().unwrap())
            .contains("other photos, weights or settings")
    );
    let (checkpoint, mut first) = (folder.path().join("resumed.checkpoint"), None);
    let bytes = fs::read(&checkpoint).unwrap();
    fs::write(&checkpoint, &bytes[..bytes.len() - 4]).unwrap();
    assert!(format!("{:#}", fit(&resumed, &mut |_| Ok(())).err().unwrap()).contains("damaged"));
    fs::write(&checkpoint, bytes).unwrap();

    let mut note_first = |event| {
        if let Event::Step { step, .. } = event {
            first.get_or_insert(step);
        }
        Ok(())
    };
    fit(&resumed, &mut note_first).unwrap();
    assert!(first > Some(10), "it began again at {first:?}");
    assert!(fs::read(whole.output).unwrap() == fs::read(resumed.output).unwrap());
}

#[test]
fn training_stops_early_and_keeps_the_best_weights() {
    // The validation photo has a dark crack, and the others teach that nothing is one.
    let folder = workplace(3, 128);
    let sample = white_cracks(128, 1);
    let dark = sample.image.map(|pixel| pixel.map(|level| 255 - level));
    for name in ["p0", "p1"] {
        fs::write(
            folder.path().join(format!("data/images/{name}.jpg")),
            encode_jpeg(&dark, 95, Default::default()),
        )
        .unwrap();
    }
    fs::write(folder.path().join("data/masks/p0.png"), encode_png(&Grey::filled(128, 128, 0))).unwrap();
    let mut job = job(folder.path(), "stopped", 160);
    job.settings.patience = Some(2);
    let mut best = 0f64;
    let mut note_best = |event| {
        if let Event::Step { score: Some(score), .. } = event {
            best = best.max(score);
        }
        Ok(())
    };
    let fitted = fit(&job, &mut note_best).unwrap();
    let kept: u64 = fitted.network.notes["steps"].parse().unwrap();
    assert!(best > 0.3 && kept < fitted.steps && fitted.steps < 160, "{best} at {kept} of {}", fitted.steps);
}

#[test]
fn the_weights_do_not_depend_on_the_threads_and_any_network_can_teach_or_start() {
    let (workplace, quick) = (workplace(4, 64), "--steps 2 --batch 2");
    let folder = workplace.path();
    for threads in ["1", "3"] {
        succeeds(
            folder,
            threads,
            &format!("fit data {quick} --network dbe-yolo-n --side 64 -o yolo{threads}"),
        );
        succeeds(folder, threads, &format!("fit data {quick} --side 128 --teacher yolo1 -o lean{threads}"));
    }
    for name in ["yolo", "lean"] {
        assert!(
            fs::read(folder.join(format!("{name}1"))).unwrap()
                == fs::read(folder.join(format!("{name}3"))).unwrap()
        );
    }
    succeeds(folder, "1", &format!("fit data {quick} --side 128 -o untaught"));
    assert!(read(folder.join("untaught")).values != read(folder.join("lean1")).values);

    let said = succeeds(
        folder,
        "1",
        &format!("fit data {quick} --network yolov8n-seg --init yolo1 --side 64 --teacher lean-small -o v8"),
    );
    assert!(said.contains("% of the weights"), "{said}");
    assert_eq!(
        (read(folder.join("v8")).architecture.to_string(), read(folder.join("v8")).tile),
        ("yolov8n-seg".into(), 64)
    );
}

#[test]
fn what_we_did_not_make_is_never_overwritten() {
    let (workplace, fit) = (workplace(3, 64), "fit data --network lean-small --steps 1 --batch 1 --side 128");
    let folder = workplace.path();
    let foreign =
        [("a.safetensors", BUILT_IN[1].1), ("b.html", b"<!doctype html>mine"), ("c.checkpoint", b"mine")];
    for (name, bytes) in foreign {
        fs::write(folder.join(name), bytes).unwrap();
        fails(folder, &format!("{fit} -o {}.safetensors", &name[..1]), &format!("{name} exists"));
        assert!(fs::read(folder.join(name)).unwrap() == bytes);
    }
    fails(folder, &format!("{fit} -o data"), "is a folder");
    fails(folder, "comparison cbam-unet data -o data", "did not make it");
    for _ in 0..2 {
        succeeds(folder, "1", &format!("{fit} -o new/ours.safetensors"));
    }
    fails(folder, &format!("{fit} --init new/ours.safetensors -o new/ours.safetensors"), "is an input");
}

#[test]
fn bad_options_name_their_cause() {
    let workplace = workplace(3, 64);
    let cases = [
        ("data --side 100", "multiple of 128"),
        ("data --batch 0", "--batch 0"),
        ("data --minutes 0", "above 0"),
        ("data --minutes NaN", "above 0"),
        ("data --rate 7", "--rate 7"),
        ("data --network vgg", "no network is called"),
        ("data --network yolov8n-seg --preset fine-tune", "--init"),
        ("data --network yolov8n-seg --init lean-base", "do not fit"),
        ("data --teacher data/split.tsv", "cannot use the weights data/split.tsv"),
        ("nowhere", "nowhere"),
        #[cfg(not(feature = "gpu"))]
        ("data --gpu", "--features gpu"),
    ];
    for (arguments, cause) in cases {
        fails(workplace.path(), &format!("fit {arguments} -o out"), cause);
    }
    assert_eq!(fs::read_dir(workplace.path()).unwrap().count(), 1);
}

#[test]
fn the_ablation_has_nine_rows_and_is_not_trained_twice() {
    let (workplace, command) =
        (workplace(3, 64), "ablation dbe-yolo data -o table --size n --side 64 --batch 2 --steps 1");
    let folder = workplace.path();
    let said = succeeds(folder, "1", command);
    let table = fs::read_to_string(folder.join("table/table.csv")).unwrap();
    let names = Vec::from_iter(table.lines().map(|row| row.split(',').next().unwrap()));
    assert_eq!([names[1], names[2], names[9]], ["yolov8n-seg", "yolov8n-seg+p2", "dbe-yolo-n"]);
    assert!(names.len() == 10 && table.contains("AP50:95"));
    let again = run(folder, "1", command);
    assert!(again.stdout == said.as_bytes() && again.stderr.is_empty());
}
