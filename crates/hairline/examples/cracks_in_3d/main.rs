//! Scores inspections of rendered structures against their true cracks.

#[path = "../../tests/cli/pier.rs"]
mod pier;
#[path = "../../tests/cli/truth.rs"]
mod truth;
mod viaduct;

use std::path::Path;

use anyhow::Result;
use hairline::{InspectOptions, Job};
use hairline_synth::Clutter;
use truth::Score;
use viaduct::Viaduct;

const USAGE: &str = "usage: cracks_in_3d piers FOLDER SEED...
       cracks_in_3d render|score FOLDER SEED SECTIONS WIDTH_PX";

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["piers", root, ref seeds @ ..] => piers(Path::new(root), seeds),
        [step @ ("render" | "score"), folder, seed, sections, width] => {
            let (viaduct, folder) =
                (Viaduct::new(seed.parse()?, sections.parse()?, width.parse()?), Path::new(folder));
            if step == "render" { viaduct.write(folder) } else { score_viaduct(&viaduct, folder) }
        }
        _ => anyhow::bail!(USAGE),
    }
}

fn piers(root: &Path, seeds: &[&str]) -> Result<()> {
    let (mut scores, mut invented) = (Vec::new(), Vec::new());
    for seed in seeds {
        let (folder, mut options) = (root.join(seed), InspectOptions::default());
        let clutter = Clutter { form_lines: true, stains: true, ..Clutter::NONE };
        let truth = pier::render_pier(&folder, seed.parse()?, clutter);
        options.place.control.push(folder.join("gcp_list.txt"));
        let inspection = hairline::inspect(&Job::new([folder.join("photos")], folder.join("out")), &options)?;
        let (own, extra) = truth.score(&inspection);
        scores.extend(own);
        invented.extend(extra);
    }
    print_scores(&scores, &invented, 0.5);
    Ok(())
}

fn score_viaduct(viaduct: &Viaduct, folder: &Path) -> Result<()> {
    let inspection = serde_json::from_slice(&std::fs::read(folder.join("out/inspection.json"))?)?;
    let (scores, invented) = viaduct.truth().score(&inspection);
    print_scores(&scores, &invented, viaduct.mm_per_px);
    Ok(())
}

fn print_scores(scores: &[Score], invented: &[String], mm_per_px: f64) {
    scores.iter().for_each(|score| eprintln!("{score:.3?}"));
    eprintln!("Invented: {}", invented.join(" "));
    let count = |passes: &dyn Fn(&Score) -> bool| scores.iter().filter(|score| passes(score)).count();
    let is_wide = |score: &Score| score.true_width_mm >= mm_per_px;
    println!("Of {} cracks, with {} more invented:", scores.len(), invented.len());
    let found = count(&|score| is_wide(score) && !score.reported.is_empty());
    println!("{found} found of the {} that are a pixel or more wide", count(&is_wide));
    println!("{} reported exactly once", count(&|score| score.reported.len() == 1));
    println!("{} reported more than once", count(&|score| score.reported.len() > 1));
    println!("{} with 95 % of the line within 2 mm, both ways", count(&|score| score.within_2_mm >= 0.95));
    println!("{} with the length within 2 %", count(&|score| score.length_error.abs() <= 0.02));
    println!("{} with the length inside its interval", count(&|score| score.length_inside));
    println!(
        "{} with the mean width within 0.12 mm or 4 %",
        count(&|score| score.mean_width_error.abs() <= 1.0)
    );
    println!("{} with the maximum width inside its interval", count(&|score| score.max_width_inside));
}
