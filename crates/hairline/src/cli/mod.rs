//! The commands. Each checks its flags, calls the library, and returns what goes to stdout.

mod compare;
mod completions;
mod demo;
mod detect;
mod eval;
mod export;
mod inspect;
mod notices;
mod plan;
mod reconstruct;
mod review;
mod schema;
mod standards;
mod surface;
mod targets;
mod units;
mod watch;

use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum};
use hairline::{Job, ModelChoice, Precision};
use hairline_report::counted;
pub use notices::printable;

/// Finds and measures the cracks in photos of concrete.
#[derive(Parser)]
#[command(name = "hairline", version, after_help = "To see it work: hairline demo -o demo")]
pub enum Command {
    Inspect(inspect::Inspect),
    Review(review::Review),
    Compare(compare::Compare),
    Watch(watch::Watch),
    Demo(demo::Demo),
    Detect(detect::Detect),
    Reconstruct(reconstruct::Reconstruct),
    Plan(Box<plan::Plan>),
    Targets(targets::Targets),
    Standards(standards::Standards),
    Eval(eval::Eval),
    Export(export::Export),
    Schema(schema::Schema),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> anyhow::Result<String> {
        match self {
            Command::Inspect(command) => command.run(),
            Command::Review(command) => command.run(),
            Command::Compare(command) => command.run(),
            Command::Watch(command) => command.run(),
            Command::Demo(command) => command.run(),
            Command::Detect(command) => command.run(),
            Command::Reconstruct(command) => command.run(),
            Command::Plan(command) => command.run(),
            Command::Targets(command) => command.run(),
            Command::Standards(command) => command.run(),
            Command::Eval(command) => command.run(),
            Command::Export(command) => command.run(),
            Command::Schema(command) => command.run(),
            Command::Completions(command) => command.run(),
        }
    }
}

#[derive(Args)]
struct JobFlags {
    /// Photos, or folders to search for them
    #[arg(required = true)]
    photos: Vec<PathBuf>,
    /// A new or empty folder for the results, or that of an earlier run to reuse its work
    #[arg(short, long)]
    out: PathBuf,
    /// Leave out photos whose path or name matches, as in '*_W.JPG'; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// The memory to stay within; a model of many hundred photos can need more than the default
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = units::bytes)]
    memory: usize,
}

impl From<JobFlags> for Job {
    fn from(JobFlags { photos, out, exclude, memory }: JobFlags) -> Job {
        Job { photos, exclude, out, memory }
    }
}

#[derive(Args)]
struct ModelFlags {
    /// A weights file, or the built-in lean-base (the default) or lean-small (twice as fast)
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// [default: int8 where the weights and the CPU allow it]
    #[arg(long)]
    precision: Option<PrecisionFlag>,
}

#[derive(Clone, Copy, ValueEnum)]
enum PrecisionFlag {
    Int8,
    F32,
}

impl From<ModelFlags> for ModelChoice {
    fn from(flags: ModelFlags) -> ModelChoice {
        let precision = if matches!(flags.precision, Some(PrecisionFlag::F32)) {
            Precision::F32
        } else {
            Precision::Int8
        };
        ModelChoice { weights: flags.model, precision }
    }
}

/// Writes a file that a user has named, unless something else is there already.
fn write_new(path: &std::path::Path, bytes: &[u8], force: bool) -> anyhow::Result<()> {
    if !force && std::fs::read(path).is_ok_and(|existing| !existing.is_empty() && existing != bytes) {
        anyhow::bail!("{} exists already; choose another name, or add --force to replace it", path.display());
    }
    hairline::write_atomically(path, bytes)
}

/// Set by the first Ctrl-C or request to end, so that a command can finish its files. A second ends it at once.
fn interrupted() -> std::io::Result<std::sync::Arc<std::sync::atomic::AtomicBool>> {
    use signal_hook::{consts, flag};
    let stop = std::sync::Arc::default();
    for signal in [consts::SIGINT, consts::SIGTERM] {
        flag::register_conditional_shutdown(signal, 130, std::sync::Arc::clone(&stop))?;
        flag::register(signal, std::sync::Arc::clone(&stop))?;
    }
    Ok(stop)
}
