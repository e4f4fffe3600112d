//! Says which stage a run is in.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Shows on a terminal's stderr only, until it is dropped.
pub(crate) fn progress_bar(label: &str, count: usize) -> ProgressBar {
    bar(label, count, "{msg:16} {wide_bar} {pos}/{len}, {eta} left")
}

/// For work that has no steps to count.
pub(crate) fn stage(label: &str) -> ProgressBar {
    let bar = bar(label, 0, "{msg}");
    bar.tick();
    bar
}

/// Marks the start of a stage, or the return to one. `HAIRLINE_STAGES` names it in a log.
pub(crate) fn announce(label: &str) {
    // The stage before has just let go of its memory.
    hairline_kernels::release_freed_memory();
    if std::env::var_os("HAIRLINE_STAGES").is_some() {
        eprintln!("stage: {label}");
    }
}

fn bar(label: &str, count: usize, template: &str) -> ProgressBar {
    announce(label);
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::new(count as u64)
        .with_style(style)
        .with_message(label.to_owned())
        .with_finish(ProgressFinish::AndClear)
}
