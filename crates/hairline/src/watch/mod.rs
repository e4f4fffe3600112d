//! Works on photos as they arrive, and keeps the output folder current.
//!
//! The folder is polled, which works on memory cards and network shares too.

mod arrivals;
mod gaps;
mod page;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use hairline_survey::{Inspection, Origin, PhotoScale, WarningKind, quality_warnings, single_photo_crack};

use self::arrivals::Arrivals;
use self::gaps::{Gap, Overlaps, Shot};
use self::page::Live;
use crate::ahead::Ahead;
use crate::discover::{PhotoFile, Photos};
use crate::edits::Briefing;
use crate::inspect::{InspectOptions, inspect_photos};
use crate::job::Job;
use crate::masks::MaskFile;
use crate::output::Output;
use crate::place::{Described, needs_targets};
use crate::sight::{Finder, Sight};
use crate::source::Stamp;

pub const LIVE_PAGE: &str = "live.html";
const POLL: Duration = Duration::from_millis(250);
/// After writing the report, or searching the folder, this many times as long passes before the next time.
const REST: u32 = 6;
/// Until a file that cannot be read has rested this long, it may be a copy that has stalled.
const PATIENCE: Duration = Duration::from_secs(30);
const PROVISIONAL: &str = "Provisional: each photo is measured on its own, so a crack counts once for every photo that shows it, \
                           and the ids will change. `hairline inspect` finishes the job";

/// What the user should hear of while it is still easy to take another photo.
#[derive(Debug)]
pub enum WatchEvent<'a> {
    /// The folder is ours, and the live page is there.
    Started,
    Checked {
        photo: &'a str,
        cracks: usize,
        faults: &'a [String],
    },
    /// It is tried again when it changes.
    NotRead {
        photo: &'a str,
        reason: &'a str,
    },
    Warning(&'a str),
}

/// One photo, as the live page shows it.
struct Checked {
    cracks: usize,
    /// In millimetres, if there is a scale, and in pixels.
    widest: Option<(Option<f64>, f64)>,
    faults: Vec<String>,
    /// The stem of its pictures' names.
    pictures: String,
}

/// By name; or why the photo could not be read.
type Results = BTreeMap<String, Result<Checked, String>>;

/// What becomes of the report.
#[derive(Clone, Copy, PartialEq)]
enum Report {
    /// It follows the photos, and the finished inspection numbers its cracks afresh.
    Provisional,
    /// The folder has a finished inspection of single photos, which goes on with its ids.
    Continued,
    /// The folder has a model, which a report without one must not replace.
    Kept,
}

/// Runs until `stop` is set. With `no_3d`, it then gives the finished inspection, if all photos were done; otherwise
/// `inspect` finishes the job from the cache.
pub fn watch(
    job: &Job,
    options: &InspectOptions,
    stop: &AtomicBool,
    tell: &mut dyn FnMut(WatchEvent),
) -> Result<Option<Inspection>> {
    let photos = job.photos_so_far(options.masks.as_deref())?;
    let finder = Finder::new(options, &[])?;
    // What only the final `inspect` reads should not turn out to be missing then.
    Briefing::default().load(&options.brief)?;
    for file in options.place.control.iter().chain(&options.place.cameras).chain(&options.surface.mesh) {
        file.metadata().with_context(|| format!("cannot open {}", file.display()))?;
    }
    let output = Output::open(&job.out)?;
    let report = match output.earlier_inspection()? {
        Some(earlier) if !earlier.models.is_empty() => Report::Kept,
        Some(earlier) if !earlier.is_provisional() => {
            let here: std::collections::HashSet<_> = photos.files.iter().map(|file| &file.name).collect();
            if earlier.photos.iter().all(|photo| here.contains(&photo.file)) {
                Report::Continued
            } else {
                Report::Kept
            }
        }
        _ => Report::Provisional,
    };
    let mut watcher = Watcher {
        job,
        options,
        finder,
        output,
        tell,
        report,
        photos,
        arrivals: Arrivals::new(),
        results: Results::new(),
        overlaps: Overlaps::default(),
        gaps: Vec::new(),
        trouble: None,
    };
    let mut shown = watcher.live_page(true);
    watcher.output.write(LIVE_PAGE, shown.as_bytes())?;
    (watcher.tell)(WatchEvent::Started);
    if report == Report::Kept {
        (watcher.tell)(WatchEvent::Warning(
            "the folder's report has a model, or photos that are not here, so it stays until the next `inspect`",
        ));
    }

    let (mut reported, mut is_stale, mut next_report) = (0, false, Instant::now());
    while !stop.load(Ordering::Relaxed) {
        let start = Instant::now();
        is_stale |= watcher.look()?;
        let (searching, worked) = (start.elapsed(), watcher.work()?);
        is_stale |= worked;
        let (start, settled) = (Instant::now(), watcher.settled(PATIENCE));
        if (is_stale || settled.files.len() != reported)
            && start >= next_report
            && watcher.write_report(&settled, false)?.is_some()
        {
            (reported, is_stale, next_report) =
                (settled.files.len(), false, Instant::now() + start.elapsed() * REST);
        }
        let page = watcher.live_page(true);
        if page != shown {
            shown = page;
            watcher.output.write(LIVE_PAGE, shown.as_bytes())?;
        }
        if !worked {
            std::thread::sleep(POLL.max(searching * REST).min(8 * POLL));
        }
    }
    watcher.look()?;
    let finishes = options.no_3d && watcher.arrivals.waiting() == 0;
    let inspection =
        watcher.write_report(&watcher.settled(if finishes { Duration::ZERO } else { PATIENCE }), finishes)?;
    watcher.output.write(LIVE_PAGE, watcher.live_page(false).as_bytes())?;
    Ok(inspection.filter(|_| finishes))
}

struct Watcher<'a> {
    job: &'a Job,
    options: &'a InspectOptions,
    finder: Finder<'a>,
    output: Output,
    tell: &'a mut dyn FnMut(WatchEvent),
    report: Report,
    /// All that the folder holds, whole or not.
    photos: Photos,
    /// With the stamps of each photo and of its mask.
    arrivals: Arrivals<[Option<Stamp>; 2]>,
    results: Results,
    overlaps: Overlaps,
    gaps: Vec<Gap>,
    /// The last error that the watch outlived, so that it is told once.
    trouble: Option<String>,
}

impl Watcher<'_> {
    fn outlive<T>(&mut self, result: Result<T>) -> Option<T> {
        let message = result.as_ref().err().map(|error| format!("{error:#}"));
        if message.is_some() && message != self.trouble {
            self.trouble = message;
            self.trouble.iter().for_each(|message| (self.tell)(WatchEvent::Warning(message)));
        }
        result.ok()
    }

    /// Whether any photo that was done has changed or gone.
    fn look(&mut self) -> Result<bool> {
        // A card may be pulled out, or a share drop for a moment.
        let Some(photos) = self.outlive(self.job.photos_so_far(self.options.masks.as_deref())) else {
            return Ok(false);
        };
        let stamps = |file: &PhotoFile| {
            let mask = self
                .options
                .masks
                .as_ref()
                .and_then(|folder| Stamp::of(&folder.join(MaskFile::find(folder, file)?)));
            (file.name.clone(), [Stamp::of(&file.path), mask])
        };
        let outdated = self.arrivals.update(photos.files.iter().map(stamps), Instant::now());
        self.photos = photos;
        for name in &outdated {
            self.results.remove(name);
            self.overlaps.remove(name, &self.output.cache)?;
            self.gaps = self.overlaps.gaps();
        }
        Ok(!outdated.is_empty())
    }

    /// On a few photos at a time, so that the page and Ctrl-C never wait long. Whether there were any.
    fn work(&mut self) -> Result<bool> {
        let (now, options) = (Instant::now(), self.options);
        let ready = self.photos.files.iter().filter(|file| self.arrivals.take(&file.name, now));
        let batch: Vec<_> = ready.take(2 * rayon::current_num_threads()).cloned().collect();
        if batch.is_empty() {
            return Ok(false);
        }
        // A control file may name only photos that are still to come.
        let needs_targets = self.outlive(needs_targets(&options.place, &self.photos.files)).unwrap_or(false);
        let with_masks =
            options.masks.is_some().then(|| Finder::new(options, &self.photos.files)).transpose()?;
        let finder = with_masks.as_ref().unwrap_or(&self.finder);
        let keep = |file: &PhotoFile, sight: Sight, described: Option<Described>| {
            let (turn, geotag) =
                ((sight.look.metadata.taken.clone(), file.name.clone()), sight.look.metadata.geotag);
            let shot = described.map(|described| Shot { turn, geotag, features: described.features_key });
            (Checked::new(&file.name, sight, options), shot)
        };
        let done = Ahead { job: self.job, options, finder, needs_targets, output: &self.output }
            .work_on(&batch, keep)?;
        for (PhotoFile { name, .. }, result) in batch.into_iter().zip(done) {
            let (result, shot) =
                result.map_or_else(|reason| (Err(reason), None), |(checked, shot)| (Ok(checked), shot));
            (self.tell)(match &result {
                Ok(checked) => {
                    WatchEvent::Checked { photo: &name, cracks: checked.cracks, faults: &checked.faults }
                }
                Err(reason) => WatchEvent::NotRead { photo: &name, reason },
            });
            shot.map(|shot| self.overlaps.add(shot, &self.output.cache)).transpose()?;
            self.results.insert(name, result);
        }
        let known = std::mem::replace(&mut self.gaps, self.overlaps.gaps());
        self.gaps
            .iter()
            .filter(|gap| !known.contains(gap))
            .for_each(|gap| (self.tell)(WatchEvent::Warning(&gap.message())));
        Ok(true)
    }

    /// The photos that are done, and those that could not be read and have rested for `patience`.
    fn settled(&self, patience: Duration) -> Photos {
        let rested = |name: &str| self.arrivals.unchanged_for(name, Instant::now()) >= patience;
        let is_settled = |file: &&PhotoFile| {
            self.results.get(&file.name).is_some_and(|result| result.is_ok() || rested(&file.name))
        };
        Photos {
            root: self.photos.root.clone(),
            files: self.photos.files.iter().filter(is_settled).cloned().collect(),
        }
    }

    /// `None` if it is not the time for one.
    fn write_report(&self, photos: &Photos, finishes: bool) -> Result<Option<Inspection>> {
        // A crack whose photo is missing from a report loses its id, and one that changes meanwhile would be skipped.
        let is_whole = self.arrivals.waiting() == 0 && photos.files.len() == self.photos.files.len();
        let is_due = match self.report {
            Report::Provisional => is_whole || self.output.log()?.is_empty(),
            Report::Continued => is_whole,
            Report::Kept => false,
        };
        let is_usable = |file: &PhotoFile| self.results[&file.name].is_ok() && file.path.exists();
        if !is_due || !photos.files.iter().any(is_usable) {
            return Ok(None);
        }
        let mut warnings =
            Vec::from_iter(self.gaps.iter().map(|gap| WarningKind::Gap.because(gap.message())));
        if self.report == Report::Provisional && !finishes {
            warnings.insert(0, WarningKind::Provisional.because(PROVISIONAL));
        }
        if self.report == Report::Continued && !self.options.no_3d {
            let message = "each photo is measured on its own, so a crack counts once for every photo that shows it; \
                           `hairline inspect` finishes the job";
            warnings.insert(0, WarningKind::CountedTwice.because(message));
        }
        let alone = InspectOptions {
            no_3d: true,
            place: Default::default(),
            surface: Default::default(),
            ..self.options.clone()
        };
        inspect_photos(self.job, &alone, photos, Some((&self.output, warnings))).map(Some)
    }

    fn live_page(&self, is_watching: bool) -> String {
        let live = Live {
            title: &self.photos.root.file_name().unwrap_or_default().to_string_lossy(),
            results: &self.results,
            gaps: (!self.options.no_3d).then_some(&self.gaps),
            waiting: self.arrivals.waiting(),
            has_report: self.output.root.join("index.html").exists(),
            is_watching,
        };
        live.html()
    }
}

impl Checked {
    fn new(name: &str, Sight { look, traces, pictures, .. }: Sight, options: &InspectOptions) -> Checked {
        let (scale, _) = PhotoScale::find(&options.scale, &look.metadata, look.size, &look.tags);
        let origin = if options.masks.is_some() { Origin::GivenMask } else { Origin::Network };
        let cracks =
            traces.iter().map(|trace| single_photo_crack(name, look.size, trace, scale.as_ref(), origin));
        let cracks: Vec<_> = cracks.filter(|crack| crack.reason.is_none()).collect();
        let widths =
            cracks.iter().filter_map(|crack| Some((crack.max_width_mm, crack.sightings[0].max_width_px?)));
        Checked {
            cracks: cracks.len(),
            widest: widths.reduce(|widest, other| if other > widest { other } else { widest }),
            faults: quality_warnings(&look.quality).into_iter().map(|warning| warning.message).collect(),
            pictures: pictures.name,
        }
    }
}
