use std::path::PathBuf;

use clap::Args;
use hairline::Comparison;
use hairline_survey::units::Shown;

/// Render a small bridge with known cracks, inspect it, and print what was found beside the truth
#[derive(Args)]
#[command(after_help = "Example: hairline demo -o demo\nThen open demo/index.html in a browser.")]
pub struct Demo {
    /// A new or empty folder for the photos and the results
    #[arg(short, long, default_value = "demo")]
    out: PathBuf,
}

impl Demo {
    pub fn run(self) -> anyhow::Result<String> {
        let mut rows = hairline::demo(&self.out)?;
        rows.sort_by_key(|row| row.found.as_ref().map(|crack| crack.id.clone()));
        let mut text =
            format!("{:8}{:>24}{:>20}{:>24}\n", "", "Length, mm", "Mean width, mm", "Maximum width, mm");
        text += &format!(
            "{:8}{:>16}{:>8}{:>12}{:>8}{:>16}{:>8}\n",
            "Crack", "found", "true", "found", "true", "found", "true"
        );
        text.extend(rows.iter().map(row));
        Ok(format!("{text}Report: {}\n", self.out.join("index.html").display()))
    }
}

fn row(Comparison { true_mm, found }: &Comparison) -> String {
    let number =
        |value: Option<f64>, decimals: usize| value.map_or("-".into(), |value| format!("{value:.decimals$}"));
    let interval = |value: Option<f64>, uncertainty: Option<f64>, decimals: usize| {
        let shown = Shown { unit: "mm", size: 1.0, decimals };
        let either_way = uncertainty.map_or("-".to_string(), |mm| shown.outwards(mm));
        format!("{} ± {either_way}", number(value, decimals))
    };
    let (id, crack) = (found.as_ref().map_or("missed", |crack| &crack.id), found.clone().unwrap_or_default());
    let truth = |index: usize, decimals| number(true_mm.map(|values| values[index]), decimals);
    format!(
        "{id:8}{:>16}{:>8}{:>12}{:>8}{:>16}{:>8}\n",
        interval(crack.length_mm, crack.length_uncertainty_mm, 0),
        truth(0, 0),
        number(crack.mean_width_mm, 2),
        truth(1, 2),
        interval(crack.max_width_mm, crack.width_uncertainty_mm, 2),
        truth(2, 2),
    )
}
