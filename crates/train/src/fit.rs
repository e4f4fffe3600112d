//! From a folder of labelled photos to a weights file and its page.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use hairline_batches::Bank;
use hairline_labels::{DataSet, Item, ReadOptions, Sample, Scores, Split};
use hairline_net::{Network, Ranges};

use crate::files::{Files, TRAINED_BY, write, write_page};
use crate::layers::Engine;
use crate::page::page;
use crate::recipe::{Budget, Preset, Recipe, Settings};
use crate::scoring::{Scorer, excerpts};
use crate::start::{Start, Started, read_weights};
use crate::training::{Trained, Training};

const CALIBRATION_CROPS: usize = 32;

#[derive(Clone)]
pub struct Job {
    pub data: PathBuf,
    /// The classes that are cracks, if their names do not tell.
    pub classes: Vec<String>,
    pub output: PathBuf,
    pub start: Start,
    pub teacher: Option<PathBuf>,
    pub settings: Settings,
    pub engine: Engine,
}

/// What a run tells its caller, who can end it by returning an error.
#[derive(Clone, Debug)]
pub enum Event {
    Note(String),
    Warning(String),
    Step { step: u64, progress: f64, loss: f32, score: Option<f64> },
}

/// Scores on photos that were not trained on.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// Only where the start was trained.
    pub before: Option<Scores>,
    pub after: Scores,
}

pub struct Fitted {
    pub network: Network,
    pub page: PathBuf,
    /// Names and values, for people.
    pub facts: Vec<(String, String)>,
    /// By the name of the set, which is empty if there is one.
    pub scores: BTreeMap<String, Comparison>,
    pub warnings: Vec<String>,
    pub steps: u64,
}

pub fn fit(job: &Job, report: &mut dyn FnMut(Event) -> Result<()>) -> Result<Fitted> {
    let (start, recipe) = job.plan()?;
    let teacher = job.teacher.as_deref().map(read_weights).transpose()?;
    let data = job.open_data()?;
    let files = Files::claim(&job.output, job.start.init.iter().chain(&job.teacher))?;
    let bank = Bank::new(data.split(Split::Train), &data.sets)?;
    let rehearses = recipe.preset == Preset::FineTune;
    ensure!(
        rehearses || bank.photos_with_cracks > 0,
        "no training photo in {} has a labelled crack",
        job.data.display()
    );
    let [validation, test] = [Split::Val, Split::Test].map(|split| Vec::from_iter(data.labelled(split)));
    let mut warnings = warnings(&data, &bank, &validation, &test);
    warnings.iter().try_for_each(|warning| report(Event::Warning(warning.clone())))?;
    let (architecture, origin) = (start.network.architecture, &start.origin);
    report(Event::Note(format!("training {architecture} from {origin} on {} photos", bank.photos)))?;

    let training = Training {
        engine: &job.engine,
        recipe: &recipe,
        start: &Network { tile: recipe.crops.side, ..start.network.clone() },
        teacher: teacher.as_ref(),
        bank: &bank,
        validation: &excerpts(&validation).1,
        checkpoint: &files.checkpoint,
        fingerprint: job.fingerprint(&recipe, &data, &start)?,
    };
    let mut trained = training.run(report)?;
    if architecture.is_lean() {
        trained.network.ranges = ranges(&trained.network, &start, &bank, &recipe)?;
    }
    let facts = facts(job, &start, &recipe, &bank, &trained);
    trained.network.notes = notes(&recipe, &start, &trained);
    write(&files.weights, &trained.network.to_safetensors())?;

    let (held_out, known) = (if test.is_empty() { validation } else { test }, warnings.len());
    if !held_out.is_empty() {
        report(Event::Note(format!("scoring on {} photos that it did not train on", held_out.len())))?;
    }
    let (before, after) =
        (start.is_trained.then(|| Scorer::new(&start.network)), Scorer::new(&trained.network));
    let scores = compare(&data, &held_out, before.as_ref(), &after, &mut warnings);
    warnings[known..].iter().try_for_each(|warning| report(Event::Warning(warning.clone())))?;
    let Trained { network, history, .. } = trained;
    let fitted =
        Fitted { network, page: files.page, facts, scores, warnings, steps: history.losses.len() as u64 };
    write_page(&fitted.page, &page(&fitted, &history, &held_out, before.as_ref(), &after))?;
    // A short run has written none.
    let _ = std::fs::remove_file(files.checkpoint);
    Ok(fitted)
}

impl Job {
    pub(crate) fn plan(&self) -> Result<(Started, Recipe)> {
        let start = self.start.load(&self.settings)?;
        let architecture = start.network.architecture;
        let preset = self.settings.preset.unwrap_or(if start.is_trained {
            Preset::FineTune
        } else {
            Preset::from_scratch(architecture)
        });
        ensure!(
            start.is_trained || preset != Preset::FineTune,
            "fine-tuning needs trained weights of {architecture}; name them with --init"
        );
        let mut recipe = Recipe::of(preset, architecture);
        if preset == Preset::FineTune && !architecture.is_lean() {
            recipe.crops.side = start.network.tile.next_multiple_of(32);
        }
        Ok((start, recipe.with(&self.settings, architecture)?))
    }

    pub(crate) fn open_data(&self) -> Result<DataSet> {
        Ok(DataSet::open(
            &self.data,
            &ReadOptions { classes: self.classes.clone(), seed: self.settings.seed },
        )?)
    }

    /// Of everything but the budget that the result depends on.
    pub(crate) fn fingerprint(&self, recipe: &Recipe, data: &DataSet, start: &Started) -> Result<String> {
        let of_item = |item: &Item| {
            let bytes = item.path.metadata().map(|file| file.len()).ok();
            let truth = |header: hairline_photo::Header| {
                item.truth([header.width, header.height])
                    .or_else(|_| item.truth([header.height, header.width]))
            };
            let labels = item.header().and_then(truth).map(|truth| truth.mask);
            blake3::hash(
                &serde_json::to_vec(&(&item.name, item.split as u8, bytes, labels.ok())).unwrap_or_default(),
            )
        };
        let (recipe, mut hasher) =
            (Recipe { budget: Budget::Steps(0), ..recipe.clone() }, blake3::Hasher::new());
        hasher.update(format!("{recipe:?} {:?}", data.sets).as_bytes());
        for network in [Some(&start.network), self.teacher.as_deref().map(read_weights).transpose()?.as_ref()]
        {
            hasher.update(&network.map(Network::to_safetensors).unwrap_or_default());
        }
        Ok(data
            .items
            .iter()
            .fold(&mut hasher, |hasher, item| hasher.update(of_item(item).as_bytes()))
            .finalize()
            .to_string())
    }
}

fn warnings(data: &DataSet, bank: &Bank, validation: &[&Item], test: &[&Item]) -> Vec<String> {
    let mut warnings = data.warnings.clone();
    warnings.extend(bank.skipped.iter().map(|(name, reason)| format!("skipped {name}: {reason}")));
    for item in data.split(Split::Val).chain(data.split(Split::Test)) {
        warnings.extend(item.lack_of_labels().map(|reason| format!("skipped {}: {reason}", item.name)));
    }
    if bank.photos_with_cracks == 0 {
        warnings.push(
            "no training photo has a labelled crack, so the network only learns what is not one".into(),
        );
    }
    match (validation.is_empty(), test.is_empty()) {
        (true, true) => warnings.push("no photo is held out, so the result has no scores".into()),
        (false, true) => warnings.push(
            "there are no labelled test photos, so the scores are of those that chose the weights".into(),
        ),
        (_, false) => {}
    }
    warnings
}

/// The int8 ranges. They never narrow, since a few photos say nothing of the concrete that the start knew.
fn ranges(network: &Network, start: &Started, bank: &Bank, recipe: &Recipe) -> Result<Option<Ranges>> {
    let crops = hairline_batches::Recipe {
        count: CALIBRATION_CROPS,
        side: recipe.crops.side.min(256),
        ..recipe.crops
    };
    let batch = bank.batch(&crops, recipe.seed, 0)?;
    let mut ranges =
        network.activation_ranges(&Vec::from_iter((0..batch.count).map(|crop| batch.image(crop))));
    if let Some((ranges, earlier)) =
        ranges.as_mut().zip(start.network.ranges.as_ref()).filter(|_| recipe.preset == Preset::FineTune)
    {
        for ([low, high], [earlier_low, earlier_high]) in
            ranges.iter_mut().filter_map(|(name, range)| Some((range, earlier.get(name)?)))
        {
            (*low, *high) = (low.min(*earlier_low), high.max(*earlier_high));
        }
    }
    Ok(ranges)
}

fn compare(
    data: &DataSet,
    items: &[&Item],
    before: Option<&Scorer>,
    after: &Scorer,
    warnings: &mut Vec<String>,
) -> BTreeMap<String, Comparison> {
    let mut sets = BTreeMap::<String, Comparison>::new();
    let mut add = |item: &Item, sample: Sample| {
        let set = sets.entry(data.sets[item.set].name.clone()).or_default();
        set.after += after.score(&sample);
        before.inspect(|before| *set.before.get_or_insert_default() += before.score(&sample));
    };
    for item in items {
        match item.load() {
            Ok(sample) => add(item, sample),
            Err(reason) => warnings.push(format!("skipped {}: {reason}", item.name)),
        }
    }
    let before: Scores = sets.values().filter_map(|set| set.before.clone()).sum();
    let after: Scores = sets.values().map(|set| set.after.clone()).sum();
    if let Some((before, after)) = before.pixels.centreline_iou().zip(after.pixels.centreline_iou())
        && after < before
    {
        warnings.push(format!(
            "the centreline IoU on the held-out photos fell from {before:.3} to {after:.3}; \
             the weights that training started from may serve better"
        ));
    }
    sets
}

fn facts(
    job: &Job,
    start: &Started,
    recipe: &Recipe,
    bank: &Bank,
    trained: &Trained,
) -> Vec<(String, String)> {
    let (steps, crops, minutes) =
        (trained.history.losses.len(), recipe.crops, trained.history.seconds / 60.0);
    let mut facts = vec![
        ("Network", format!("{}, from {}", trained.network.architecture, start.origin)),
        ("Trained on", format!("{} photos, {} with cracks", bank.photos, bank.photos_with_cracks)),
        (
            "Recipe",
            format!(
                "{}, at a rate of up to {}, with seed {}",
                recipe.preset.name(),
                recipe.rate,
                recipe.seed
            ),
        ),
        (
            "Spent",
            format!("{steps} steps of {} crops of {} px, in {minutes:.1} minutes", crops.count, crops.side),
        ),
    ];
    facts.extend(job.teacher.as_ref().map(|teacher| ("Teacher", teacher.display().to_string())));
    if trained.stopped_early {
        facts.push(("Stopped early", format!("after {} checks without a better score", recipe.patience)));
    }
    if trained.kept_step != steps as u64 {
        facts.push(("Kept", format!("the weights of step {}, which scored best", trained.kept_step)));
    }
    facts.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

/// For the weights file, which must not depend on the clock.
fn notes(recipe: &Recipe, start: &Started, trained: &Trained) -> BTreeMap<String, String> {
    let notes = [
        (TRAINED_BY, format!("hairline-train {}", env!("CARGO_PKG_VERSION"))),
        ("started_from", start.origin.clone()),
        ("preset", recipe.preset.name()),
        ("steps", trained.kept_step.to_string()),
        ("batch", recipe.crops.count.to_string()),
        ("seed", recipe.seed.to_string()),
    ];
    notes.map(|(key, value)| (key.into(), value)).into()
}
