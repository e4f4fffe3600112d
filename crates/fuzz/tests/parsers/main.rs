//! A seeded mutation fuzzer. No input may panic, hang or take more than 128 MiB.
//!
//! `FUZZ_ROUNDS=20000 FUZZ_SEED=1 cargo test --release -p hairline-fuzz -- --nocapture` goes on for longer, and
//! `FUZZ_ONLY=NAME` keeps to some targets. The input that failed stays in `target/tmp/fuzz`.

mod findings;
mod mutate;
mod stored;
mod targets;

use std::alloc::System;
use std::fs;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use cap::Cap;
use hairline_synth::Dice;
use targets::Target;

/// Going past it aborts.
#[global_allocator]
static MEMORY: Cap<System> = Cap::new(System, MOST_BYTES);
const MOST_BYTES: usize = 128 << 20;
/// Tells a hang from a busy machine. The slowest input of each target is kept, to be timed by hand.
const HANG: Duration = Duration::from_secs(60);

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

/// Emptying a file first would make some file systems flush it each time.
fn overwrite(path: &Path, bytes: &[u8]) {
    let mut file = fs::File::options().write(true).create(true).truncate(false).open(path).unwrap();
    file.write_all(bytes).unwrap();
    file.set_len(bytes.len() as u64).unwrap();
}

/// Whether no input panicked.
fn fuzz(target: &Target, folder: &Path, starting: impl Fn()) -> bool {
    let (rounds, seed) = (setting("FUZZ_ROUNDS", 300).div_ceil(target.cost), setting("FUZZ_SEED", 0));
    let [current, slowest, failed] =
        ["", "slowest-", "failed-"].map(|kind| folder.join(format!("{kind}{}", target.name)));
    MEMORY.set_limit(MOST_BYTES + target.more_bytes).unwrap();
    let read = |input: &[u8]| {
        overwrite(&current, input);
        starting();
        catch_unwind(AssertUnwindSafe(|| (target.read)(input)))
    };
    assert_eq!(read(&target.sample).unwrap(), Ok(()), "the sample of {}", target.name);
    let (mut dice, mut accepted, mut longest) = (Dice::new(seed, &target.name), 0, Duration::ZERO);
    // Inputs that are still accepted are changed further, which reaches deeper.
    let mut parents = vec![target.sample.clone()];
    for _ in 0..rounds {
        let parent = if dice.chance(0.5) { 0 } else { dice.index(parents.len()) };
        let (input, start) = ((target.mutated)(&parents[parent], &mut dice), Instant::now());
        let Ok(result) = read(&input) else {
            fs::rename(&current, &failed).unwrap();
            return false;
        };
        if start.elapsed() > longest {
            longest = start.elapsed();
            overwrite(&slowest, &input);
        }
        accepted += u64::from(result.is_ok());
        if result.is_ok() && parents.len() < 500 && input.len() < 2 * target.sample.len() + 100 {
            parents.push(input);
        }
    }
    println!("{:24}{rounds:7} inputs,{accepted:7} accepted, slowest {longest:6.0?}", target.name);
    fs::remove_file(&current).ok();
    true
}

#[test]
fn no_damaged_file_panics_hangs_or_takes_much_memory() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz");
    fs::create_dir_all(&folder).unwrap();
    let (only, (sender, receiver)) = (std::env::var("FUZZ_ONLY").unwrap_or_default(), mpsc::channel());
    let worker = std::thread::spawn(move || {
        let chosen = targets::all().into_iter().filter(|target| target.name.contains(&only));
        let failed =
            chosen.filter(|target| !fuzz(target, &folder, || sender.send(target.name.clone()).unwrap()));
        Vec::from_iter(failed.map(|target| target.name))
    });
    let mut current = None;
    loop {
        match receiver.recv_timeout(HANG) {
            Ok(name) => current = Some(name),
            Err(RecvTimeoutError::Timeout) => panic!("{current:?} hangs"),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    let failed = worker.join().unwrap();
    assert!(current.is_some() && failed.is_empty(), "these panicked: {failed:?}");
}
