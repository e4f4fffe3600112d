//! The comparison's report: a page without scripts, and its pictures.

use hairline_report::html::{document, escaped, facts, fixed, table, warnings};
use hairline_report::{ASSETS, ReportFile, capitalised, round_below, sentence};
use hairline_survey::Units;

use crate::figure::{Figure, SIZE};
use crate::{Alignment, Amount, Basis, Change, Changes, Comparison, Figures, Kind, Occasion};

/// The folder beside the page that holds its pictures.
pub const FIGURES: &str = ASSETS;
const DAYS: [&str; 2] = ["Earlier", "Later"];

/// `names` are the two folders'. The page comes last, so that it is written after what it loads.
pub fn page_files(title: &str, names: [&str; 2], units: Units, comparison: &Comparison) -> Vec<ReportFile> {
    let mut page = Page { changes: &comparison.changes, units, files: Vec::new() };
    let changed =
        page.changes.changes.iter().zip(&comparison.figures).filter(|(row, _)| row.change != Kind::Unchanged);
    let mut cards: String = changed.map(|(row, figure)| page.card(row, figure.as_ref())).collect();
    if cards.is_empty() {
        cards = "<p class=\"card\">No crack has grown or appeared, and every one was seen again.</p>".into();
    }
    let hints = [
        "longer or wider",
        "where the surface was sound",
        "may have been there before",
        "state not known",
        "within the uncertainty",
    ];
    let labels = Kind::ALL.map(|kind| capitalised(&kind.in_words()));
    let counts = Kind::ALL.map(|kind| {
        (
            labels[kind as usize].as_str(),
            page.changes.count(kind).to_string(),
            hints[kind as usize].to_string(),
        )
    });
    let (own_style, method) = (include_str!("../assets/page.css"), include_str!("../assets/method.html"));
    let main = format!(
        "{}{}{}<h2 id=\"changes\">Changes, the worst first\
         <label class=\"aside\"><input id=\"outline\" type=\"checkbox\" checked> Outline them</label></h2>\n{cards}\
         <h2 id=\"all\">All cracks</h2>\n{}<h2 id=\"method\">Method</h2>\n{method}{}",
        facts(&counts),
        warnings(page.changes.warnings.iter().map(String::as_str)),
        page.days(names),
        page.all_cracks(),
        page.alignments(),
    );
    let nav = "<nav><a href=\"#changes\">Changes</a><a href=\"#all\">All cracks</a><a href=\"#method\">Method</a>\
               <a href=\"changes.csv\">CSV</a></nav>";
    let html = document(&format!("{title}: changes since the last inspection"), own_style, nav, &main, None);
    page.files.push(ReportFile { path: "index.html".into(), bytes: html.into_bytes() });
    page.files
}

struct Page<'a> {
    changes: &'a Changes,
    units: Units,
    files: Vec<ReportFile>,
}

impl Page<'_> {
    fn length(&self, amount: &Amount) -> String {
        let in_px = || format!("{:.0} ± {:.0} px", amount.px, amount.uncertainty_px.ceil());
        amount.mm.map_or_else(in_px, |mm| self.units.length().with_interval(mm, amount.uncertainty_mm))
    }

    fn width(&self, amount: &Amount) -> String {
        let in_px = || format!("{:.2} ± {:.2} px", amount.px, amount.uncertainty_px);
        amount.mm.map_or_else(in_px, |mm| self.units.width().with_interval(mm, amount.uncertainty_mm))
    }

    fn widest(&self, figures: &Figures) -> Option<String> {
        figures
            .max_width_mm
            .map(|mm| self.units.width().text(mm))
            .or(figures.max_width_px.map(|px| format!("{px:.1} px")))
    }

    fn temperature(&self, day: &Occasion) -> Option<String> {
        day.temperature_c.map(|celsius| self.units.temperature(celsius))
    }

    fn days(&self, names: [&str; 2]) -> String {
        let row = |(index, day): (usize, &Occasion)| {
            let recorded = |text: Option<String>| text.unwrap_or("not recorded".into());
            [
                DAYS[index].into(),
                names[index].into(),
                recorded(day.date.clone()),
                recorded(self.temperature(day)),
                recorded(day.weather.clone()),
                recorded(Some(day.cameras.join(", ")).filter(|cameras| !cameras.is_empty())),
                day.photos.to_string(),
                day.cracks.to_string(),
            ]
        };
        let headings = ["", "Folder", "Date", "Temperature", "Weather", "Camera", "Photos", "Cracks"];
        table(
            "The two inspections",
            headings,
            6,
            [&self.changes.earlier, &self.changes.later].into_iter().enumerate().map(row),
        )
    }

    fn card(&mut self, row: &Change, figure: Option<&Figure>) -> String {
        let longer = row
            .length_change
            .filter(|amount| amount.counts)
            .map(|amount| format!("{} longer", self.length(&amount)));
        let wider = row
            .width_change
            .filter(|amount| amount.counts)
            .map(|amount| format!("{} wider", self.width(&amount)));
        let growth: Vec<_> = longer.into_iter().chain(wider).collect();
        let headline = if growth.is_empty() { String::new() } else { format!(": {}", growth.join(", ")) };
        let moved = row.centroid_shift.as_ref().map(|shift| match shift.mm {
            _ if shift.px < 1.0 => "its centroid stayed in place".into(),
            Some(mm) => format!("its centroid moved {} {}", self.units.length().text(mm), shift.towards),
            None => format!("its centroid moved {:.0} px {}", shift.px, shift.towards),
        });
        let renamed = (!row.later_ids.is_empty() && row.later_ids != [row.id.as_str()])
            .then(|| format!("the later inspection calls it {}", row.later_ids.join(" and ")));
        let notes: String =
            moved.iter().chain(&row.notes).chain(&renamed).map(|note| sentence(note) + " ").collect();
        let place =
            [&row.later, &row.earlier].into_iter().flatten().find_map(|figures| figures.place.as_deref());
        let pictures: String = (0..2).map(|day| self.picture(row, day, figure)).collect();
        format!(
            "<div class=\"card change {}\"><h3>{} <b>{}{headline}</b><span class=\"aside\">{}</span></h3>\
             <p>{}</p><div class=\"pair\">{pictures}</div></div>\n",
            row.change.name(),
            escaped(&row.id),
            row.change.in_words(),
            escaped(place.unwrap_or_default()),
            escaped(&notes),
        )
    }

    fn picture(&mut self, row: &Change, day: usize, figure: Option<&Figure>) -> String {
        let (occasion, figures) =
            [(&self.changes.earlier, &row.earlier), (&self.changes.later, &row.later)][day];
        let shown = figure.and_then(|figure| Some((figure, figure.days[day].as_ref()?)));
        let facts = [
            occasion.date.clone(),
            self.temperature(occasion),
            figures
                .as_ref()
                .and_then(|figures| Some(format!("{} long", self.units.length().text(figures.length_mm?)))),
            figures.as_ref().and_then(|figures| Some(format!("up to {} wide", self.widest(figures)?))),
            shown.map(|(_, (photo, _))| photo.clone()).or_else(|| figures.as_ref()?.photo.clone()),
        ];
        let caption = escaped(&Vec::from_iter(facts.into_iter().flatten()).join(" · "));
        let picture = match shown {
            Some((figure, (_, jpeg))) => self.svg(figure, jpeg, DAYS[day]),
            None if figure.is_some() => "<div class=\"absent\">No photo of this place</div>".into(),
            None => String::new(),
        };
        format!(
            "<figure>{picture}<figcaption><b>{}</b> <span class=\"muted\">{caption}</span></figcaption></figure>",
            DAYS[day]
        )
    }

    /// The outline runs round the stretch, so that it hides nothing of the crack.
    fn svg(&mut self, figure: &Figure, jpeg: &[u8], label: &str) -> String {
        let file = ReportFile::asset("jpg", jpeg.into());
        let path = file.path.clone();
        self.files.push(file);
        let ([width, height], mask) = (SIZE, self.files.len());
        let polyline = |line: &Vec<nalgebra::Vector2<f64>>| {
            let points: String = line
                .iter()
                .step_by(4)
                .chain(line.last())
                .map(|at| format!("{:.0},{:.0} ", at.x, at.y))
                .collect();
            format!("<polyline points=\"{points}\"/>")
        };
        let (lines, band): (String, _) =
            (figure.lines.iter().map(polyline).collect(), figure.band_px.round());
        let ruler = figure.mm_per_px.filter(|mm| mm.is_normal()).map(|mm_per_px| {
            let shown = self.units.length();
            let length = round_below(140.0 * mm_per_px / shown.size);
            format!(
                "<rect x=\"12\" y=\"{}\" width=\"{:.1}\" height=\"5\" fill=\"#fff\" stroke=\"#000\"/><text x=\"12\" y=\"{}\">{} {}</text>",
                height - 16,
                length * shown.size / mm_per_px,
                height - 22,
                hairline_survey::rounded(length, 3),
                shown.unit
            )
        });
        format!(
            "<svg viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"{label}\"><image href=\"{path}\" width=\"{width}\" height=\"{height}\"/>\
             <mask id=\"m{mask}\"><g stroke=\"#fff\" stroke-width=\"{}\">{lines}</g><g stroke=\"#000\" stroke-width=\"{band}\">{lines}</g></mask>\
             <rect class=\"outline\" width=\"{width}\" height=\"{height}\" fill=\"#ff2d2d\" mask=\"url(#m{mask})\"/>{}</svg>",
            band + 3.0,
            ruler.unwrap_or_default()
        )
    }

    fn all_cracks(&self) -> String {
        let row = |row: &Change| {
            let dash = |text: Option<String>| text.unwrap_or("–".into());
            let [earlier, later] = [&row.earlier, &row.later]
                .map(|figures| dash(figures.as_ref().and_then(|figures| self.widest(figures))));
            [
                row.id.clone(),
                row.later_ids.join(" "),
                capitalised(&row.change.in_words()),
                capitalised(&row.notes.join("; ")),
                dash(row.length_change.map(|amount| self.length(&amount))),
                dash(row.width_change.map(|amount| self.width(&amount))),
                earlier,
                later,
            ]
        };
        let headings = [
            "Crack",
            "Later id",
            "Change",
            "Notes",
            "Longer by",
            "Wider by",
            "Widest, earlier",
            "Widest, later",
        ];
        table("", headings, 4, self.changes.changes.iter().map(row))
    }

    fn alignments(&self) -> String {
        let row = |alignment: &Alignment| {
            let error = alignment.error_px.map(|px| match alignment.error_mm {
                Some(mm) => format!("{} ({px:.1} px)", self.units.width().text(mm)),
                None => format!("{px:.1} px"),
            });
            [
                alignment.earlier.clone(),
                alignment.later.clone(),
                if alignment.basis == Basis::Photos { "texture" } else { "crack shapes" }.into(),
                alignment.ties.to_string(),
                error.unwrap_or("–".into()),
                alignment.coordinates_off_m.map_or("–".into(), |metres| self.units.distance().text(metres)),
                fixed(alignment.scale_difference.map(|share| 100.0 * share), 1),
                fixed(alignment.width_bias_px, 2),
                alignment.cracks_compared.to_string(),
            ]
        };
        let headings = [
            "Earlier",
            "Later",
            "Aligned on",
            "Ties",
            "Error along the cracks",
            "Coordinates were off by",
            "Scales differed, %",
            "Width bias, px",
            "Widths compared",
        ];
        table("Alignment", headings, 3, self.changes.alignments.iter().map(row))
    }
}
