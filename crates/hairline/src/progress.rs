//! Starts the stages of a run, and tells the user of them.

use hairline_kernels::release_freed_memory;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Its bar shows on a terminal's stderr only, until it is dropped.
pub(crate) fn counted_stage(label: &str, count: usize) -> ProgressBar {
    free_memory_and_start(label, count, "{msg:16} {wide_bar} {pos}/{len}, {eta} left")
}

/// For work that has no steps to count.
pub(crate) fn stage(label: &str) -> ProgressBar {
    let bar = free_memory_and_start(label, 0, "{msg}");
    bar.tick();
    bar
}

/// Names a stage, or the return to one, in a log if `HAIRLINE_STAGES` is set.
pub(crate) fn announce(label: &str) {
    if std::env::var_os("HAIRLINE_STAGES").is_some() {
        eprintln!("stage: {label}");
    }
}

/// For what concerns the run and not its results, and cannot wait for its end.
pub(crate) fn warn(message: &str) {
    eprintln!("warning: {message}");
}

/// What the stage before has let go of must not add to this one's peak.
fn free_memory_and_start(label: &str, count: usize, template: &str) -> ProgressBar {
    release_freed_memory();
    announce(label);
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::new(count as u64)
        .with_style(style)
        .with_message(label.to_owned())
        .with_finish(ProgressFinish::AndClear)
}
