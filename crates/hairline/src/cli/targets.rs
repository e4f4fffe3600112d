use std::path::PathBuf;

use clap::{Args, ValueEnum};
use hairline_markers::{Paper, Sheet};

use super::{counted, units};

/// Write a printable sheet of scale tags
#[derive(Args)]
#[command(after_help = "Example: hairline targets --size 100mm -o targets.pdf")]
pub struct Targets {
    /// The PDF to write
    #[arg(short, long, value_name = "FILE", default_value = "targets.pdf")]
    out: PathBuf,
    /// The black square's side: 25mm, 50mm, 100mm or 150mm
    #[arg(long, value_name = "LENGTH", default_value = "100mm", value_parser = units::tag_mm)]
    size: f64,
    /// How many different tags [default: one page]
    #[arg(long)]
    count: Option<usize>,
    #[arg(long, default_value = "a4", ignore_case = true)]
    paper: PaperFlag,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum PaperFlag {
    A4,
    Letter,
}

impl Targets {
    pub fn run(self) -> anyhow::Result<String> {
        let paper = if matches!(self.paper, PaperFlag::A4) { Paper::A4 } else { Paper::Letter };
        let sheet = Sheet { paper, size_mm: self.size, count: self.count };
        super::write_new(&self.out, &sheet.pdf()?, self.force)?;
        let (path, tags) = (self.out.display(), counted(sheet.ids()?.len(), "tag"));
        Ok(format!("{path}: {tags} of {} mm. Print at 100 %, and check the ruler on the page.\n", self.size))
    }
}
