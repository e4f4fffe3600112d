//! Works through photos side by side, with as many in flight as the memory budget holds.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex};

use anyhow::Result;
use hairline_photo::Header;

use crate::discover::PhotoFile;
use crate::progress::counted_stage;
use crate::source::{Source, Stop, read_header};

/// For the program, its weights and the results so far.
const RESERVE: usize = 96 << 20;

/// The result of `work` for each photo in order, or why it was skipped. One bad photo never stops the rest.
///
/// `working_bytes` is what `work` needs for a photo, beyond its file and its decoded pixels.
pub(crate) fn for_each_photo<T: Send>(
    label: &str,
    photos: &[PhotoFile],
    memory: usize,
    working_bytes: impl Fn(&Header) -> usize + Sync,
    work: impl Fn(usize, &Source) -> Result<T, Stop> + Sync,
) -> Result<Vec<Result<T, String>>> {
    let needed = |photo: &PhotoFile| {
        let file = photo.path.metadata().map_or(0, |metadata| metadata.len() as usize);
        read_header(&photo.path).map_or(0, |header| {
            let pixels = header.width * header.height;
            // Turning a photo upright holds it twice.
            file + (pixels * header.decoding_bytes_per_pixel.max(6)).max(3 * pixels + working_bytes(&header))
        })
    };
    let bar = counted_stage(label, photos.len());
    let results = within_budget(
        photos.len(),
        rayon::current_num_threads(),
        memory.saturating_sub(RESERVE),
        |index| needed(&photos[index]),
        |index| {
            let result = catch_unwind(AssertUnwindSafe(|| work(index, &Source::open(&photos[index])?)));
            bar.inc(1);
            match result {
                Ok(Ok(value)) => Ok(Ok(value)),
                Ok(Err(Stop::Skip(reason))) => Ok(Err(reason)),
                Ok(Err(Stop::Fatal(error))) => Err(error),
                Err(_) => Ok(Err("hairline failed on this photo; please report it".into())),
            }
        },
    );
    bar.finish_and_clear();
    results
}

/// Fails, with the reasons, if every photo was skipped.
pub(crate) fn require_any<T>(photos: &[PhotoFile], results: &[Result<T, String>]) -> Result<()> {
    if results.iter().any(Result::is_ok) {
        return Ok(());
    }
    let reasons = photos
        .iter()
        .zip(results)
        .filter_map(|(photo, result)| Some(format!("\n  {}: {}", photo.name, result.as_ref().err()?)));
    anyhow::bail!("no photo could be used:{}", reasons.take(20).collect::<String>())
}

/// Tasks start in order. The first error ends the run.
fn within_budget<T: Send>(
    count: usize,
    threads: usize,
    budget: usize,
    needed: impl Fn(usize) -> usize + Sync,
    task: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    const POISONED: &str = "no code panics while holding a lock";
    let (queue, used, freed) = (Mutex::new(0..count), Mutex::new(0), Condvar::new());
    let start_next = || {
        let mut queue = queue.lock().expect(POISONED);
        let index = queue.next()?;
        let bytes = needed(index);
        *freed
            .wait_while(used.lock().expect(POISONED), |used| *used > 0 && *used + bytes > budget)
            .expect(POISONED) += bytes;
        Some((index, bytes))
    };
    let worker = || {
        let mut done = Vec::new();
        while let Some((index, bytes)) = start_next() {
            let result = task(index);
            *used.lock().expect(POISONED) -= bytes;
            freed.notify_all();
            if result.is_err() {
                *queue.lock().expect(POISONED) = 0..0;
            }
            done.push((index, result));
        }
        done
    };
    // These are not rayon's threads, since they wait for memory.
    let mut done: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads.min(count)).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("tasks catch their panics")).collect()
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn photos_in_flight_follow_the_budget_and_not_the_threads() {
        // Forty photos of 400 MiB, 16 threads, 4 GiB. The barrier opens only once ten are in flight.
        let (flying, most, ten) = (AtomicUsize::new(0), AtomicUsize::new(0), Barrier::new(10));
        let task = |index| {
            most.fetch_max(flying.fetch_add(1, SeqCst) + 1, SeqCst);
            ten.wait();
            flying.fetch_sub(1, SeqCst);
            Ok(index)
        };
        assert_eq!(within_budget(40, 16, 4096, |_| 400, task).unwrap(), Vec::from_iter(0..40));
        assert_eq!(most.into_inner(), 10);
    }

    #[test]
    fn a_task_over_the_budget_runs_alone_and_an_error_ends_the_run() {
        assert_eq!(within_budget(3, 4, 10, |_| 99, Ok).unwrap(), [0, 1, 2]);
        assert!(
            within_budget(9, 4, 10, |_| 5, |index| if index == 3 { anyhow::bail!("full") } else { Ok(()) })
                .is_err()
        );
    }
}
