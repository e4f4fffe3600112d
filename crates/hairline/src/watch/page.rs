//! `live.html`: what to photograph again before leaving, and the widest cracks so far. It reloads itself.

use hairline_report::ASSETS;
use hairline_report::html::{document, escaped, facts, table};

use super::gaps::{Gap, LEAST_OVERLAP};
use super::{Checked, Results};

const WIDEST: usize = 12;
const OWN_STYLE: &str = "main > .card { margin-top: 14px; overflow-wrap: anywhere; }
.gallery { grid-template-columns: repeat(auto-fill, minmax(240px, 1fr)); }
.gallery .card { padding: 0 0 8px; overflow: hidden; }
.gallery span, .gallery b { display: block; padding: 0 10px; overflow-wrap: anywhere; }
.gallery.gaps { grid-template-columns: repeat(auto-fill, minmax(340px, 1fr)); }
.retake .card, .gaps .card { border-color: #c81e1e; }
.pair { gap: 3px; }
";

pub(super) struct Live<'a> {
    pub title: &'a str,
    pub results: &'a Results,
    /// `None` if overlap is not checked.
    pub gaps: Option<&'a [Gap]>,
    pub waiting: usize,
    pub has_report: bool,
    pub is_watching: bool,
}

impl Live<'_> {
    pub fn html(&self) -> String {
        let checked =
            || self.results.iter().filter_map(|(name, result)| Some((name.as_str(), result.as_ref().ok()?)));
        let poor: Vec<_> = checked().filter(|(_, photo)| !photo.faults.is_empty()).collect();
        let retake = poor.iter().rev().map(|(name, photo)| card(&[photo], name, &photo.faults.join("; ")));
        let gap = |gap: &Gap| {
            let photos = gap.photos.iter().filter_map(|name| self.results.get(name)?.as_ref().ok());
            let overlap = if gap.overlap > 0.0 {
                format!("{:.0} % overlap", (100.0 * gap.overlap).floor())
            } else {
                "no overlap".into()
            };
            card(
                &Vec::from_iter(photos),
                &gap.photos.join(" to "),
                &format!("{overlap}; take one or two photos between them"),
            )
        };
        let gaps = self.gaps.map(|gaps| {
            let none = format!(
                "None: every photo overlaps the next by at least {:.0} %, or others bridge them.",
                100.0 * LEAST_OVERLAP
            );
            section("Gaps in overlap", "gaps", gaps.iter().rev().map(gap), &none)
        });
        let mut cracked: Vec<_> =
            checked().filter_map(|(name, photo)| Some((name, photo, photo.widest?))).collect();
        cracked.sort_by(|a, b| b.2.partial_cmp(&a.2).unwrap_or(std::cmp::Ordering::Equal));
        let widest = cracked.iter().take(WIDEST).map(|&(name, photo, (mm, px))| {
            let width = mm.map_or(format!("{px:.1} px"), |mm| format!("{mm:.2} mm"));
            card(&[photo], name, &format!("{} here, up to {width} wide", photo.cracks))
        });
        let unread = self
            .results
            .iter()
            .filter_map(|(name, result)| Some([name.clone(), result.as_ref().err()?.clone()]));

        let cracks: usize = checked().map(|(_, photo)| photo.cracks).sum();
        let mut figures = vec![
            ("Photos checked", checked().count().to_string(), format!("{} waiting", self.waiting)),
            ("To take again", poor.len().to_string(), "blurred or badly exposed".into()),
        ];
        figures.extend(
            self.gaps.map(|gaps| ("Gaps", gaps.len().to_string(), "between photos taken in turn".into())),
        );
        figures.push(("Cracks so far", cracks.to_string(), "counted in each photo that shows them".into()));
        let (reload_s, state) = if self.is_watching { (Some(3), "watching") } else { (None, "stopped") };
        let main = [
            facts(&figures),
            section("To take again", "retake", retake, "None is blurred or badly exposed."),
            gaps.unwrap_or_default(),
            table("Not read; each is tried again when it changes", ["File", "Why"], 2, unread),
            section("The widest cracks so far", "", widest, "None yet."),
        ];
        let link = if self.has_report { "<a href=\"index.html\">Report</a>" } else { "" };
        document(
            &format!("{}: {state}", self.title),
            OWN_STYLE,
            &format!("<nav>{link}</nav>"),
            &main.concat(),
            reload_s,
        )
    }
}

fn section(title: &str, class: &str, cards: impl Iterator<Item = String>, if_none: &str) -> String {
    let cards: String = cards.collect();
    if cards.is_empty() {
        return format!("<h2>{title}</h2>\n<p class=\"muted\">{if_none}</p>\n");
    }
    format!("<h2>{title}</h2>\n<div class=\"gallery {class}\">\n{cards}</div>\n")
}

fn card(photos: &[&Checked], name: &str, text: &str) -> String {
    let picture = |photo: &&Checked| {
        let stem = format!("{ASSETS}/{}", photo.pictures);
        format!("<a href=\"{stem}.jpg\"><img src=\"{stem}-thumbnail.jpg\" alt=\"\" loading=\"lazy\"></a>")
    };
    let (pictures, class): (String, _) =
        (photos.iter().map(picture).collect(), if photos.len() > 1 { "pair" } else { "" });
    format!(
        "<div class=\"card\"><div class=\"{class}\">{pictures}</div><b>{}</b><span>{}</span></div>\n",
        escaped(name),
        escaped(text)
    )
}
