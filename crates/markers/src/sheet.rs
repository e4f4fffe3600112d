//! Printable tags whose ids tell their size.

use std::ops::Range;

use pdf_writer::{Content, Name, Pdf, Rect, Ref, Str};

use crate::{BLACK_CELLS, tag_cells};

/// Sides of the black square.
pub const PRINTED_SIZES_MM: [f64; 4] = [25.0, 50.0, 100.0, 150.0];
/// Tags from other sources mostly have low ids, and may have any size.
const FIRST_ID: u16 = 340;
const IDS_PER_SIZE: u16 = 60;

const POINTS_PER_MM: f64 = 72.0 / 25.4;
const MARGIN_MM: f64 = 7.0;
/// Room for the instructions and the rulers.
const FOOT_MM: f64 = 30.0;
/// Room around a tag's white rim for its centre marks and its label.
const SURROUND_MM: f64 = 4.0;
const RULER_MM: u32 = 150;
const FONT: Name = Name(b"F");

/// The ids that stand for one of the [`PRINTED_SIZES_MM`].
pub fn printed_ids(size_mm: f64) -> Option<Range<u16>> {
    let index = PRINTED_SIZES_MM.iter().position(|size| (size - size_mm).abs() < 1e-6)?;
    let first = FIRST_ID + IDS_PER_SIZE * index as u16;
    Some(first..first + IDS_PER_SIZE)
}

/// The side of the black square of a tag from a [`Sheet`]; `None` for an id that no sheet has.
pub fn printed_size_mm(id: u16) -> Option<f64> {
    PRINTED_SIZES_MM.get(usize::from(id.checked_sub(FIRST_ID)? / IDS_PER_SIZE)).copied()
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Paper {
    #[default]
    A4,
    Letter,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum SheetError {
    #[error(
        "tags come in 25, 50, 100 and 150 mm, so that a tag's id tells its size; {0} mm is not one of them"
    )]
    Size(f64),
    #[error("there are {IDS_PER_SIZE} different tags of each size; ask for 1 to {IDS_PER_SIZE}, not {0}")]
    Count(usize),
}

/// Different tags of one size, on as many pages as they need.
#[derive(Clone, Copy, Debug)]
pub struct Sheet {
    pub paper: Paper,
    pub size_mm: f64,
    /// `None` fills one page.
    pub count: Option<usize>,
}

impl Default for Sheet {
    fn default() -> Sheet {
        Sheet { paper: Paper::A4, size_mm: 50.0, count: None }
    }
}

impl Sheet {
    /// The ids on the sheet.
    pub fn ids(&self) -> Result<Range<u16>, SheetError> {
        let all = printed_ids(self.size_mm).ok_or(SheetError::Size(self.size_mm))?;
        match self.count.unwrap_or_else(|| self.centres_mm().len()) {
            count if (1..=all.len()).contains(&count) => Ok(all.start..all.start + count as u16),
            count => Err(SheetError::Count(count)),
        }
    }

    pub fn pdf(&self) -> Result<Vec<u8>, SheetError> {
        let ids: Vec<u16> = self.ids()?.collect();
        let [width, height] = self.page_mm().map(|mm| (mm * POINTS_PER_MM) as f32);
        let [catalog, tree, font] = [1, 2, 3].map(Ref::new);
        let (mut pdf, mut pages) = (Pdf::new(), Vec::new());
        for (ids, number) in ids.chunks(self.centres_mm().len()).zip(2..) {
            let (page, content) = (Ref::new(2 * number), Ref::new(2 * number + 1));
            pdf.stream(content, &self.page(ids).finish());
            let mut entry = pdf.page(page);
            entry.media_box(Rect::new(0.0, 0.0, width, height)).parent(tree).contents(content);
            entry.resources().fonts().pair(FONT, font);
            pages.push(page);
        }
        pdf.type1_font(font).base_font(Name(b"Helvetica"));
        pdf.pages(tree).count(pages.len() as i32).kids(pages);
        // Asks the viewer not to shrink the page to fit.
        pdf.catalog(catalog).pages(tree).viewer_preferences().pair(Name(b"PrintScaling"), Name(b"None"));
        Ok(pdf.finish())
    }

    fn page_mm(&self) -> [f64; 2] {
        match self.paper {
            Paper::A4 => [210.0, 297.0],
            Paper::Letter => [215.9, 279.4],
        }
    }

    fn cell_mm(&self) -> f64 {
        self.size_mm / BLACK_CELLS as f64
    }

    /// The side of the square to cut out.
    fn pitch_mm(&self) -> f64 {
        self.size_mm + 2.0 * (self.cell_mm() + SURROUND_MM)
    }

    /// From the page's bottom left corner, in reading order.
    fn centres_mm(&self) -> Vec<[f64; 2]> {
        let ([width, height], pitch) = (self.page_mm(), self.pitch_mm());
        let columns = ((width - 2.0 * MARGIN_MM) / pitch) as u32;
        let rows = ((height - 2.0 * MARGIN_MM - FOOT_MM) / pitch) as u32;
        let left = (width - f64::from(columns) * pitch) / 2.0;
        let centre = |index: u32| {
            let (column, row) = (f64::from(index % columns) + 0.5, f64::from(index / columns) + 0.5);
            [left + column * pitch, height - MARGIN_MM - row * pitch]
        };
        (0..columns * rows).map(centre).collect()
    }

    fn page(&self, ids: &[u16]) -> Content {
        let mut pen = Pen(Content::new());
        pen.0
            .transform([POINTS_PER_MM as f32, 0.0, 0.0, POINTS_PER_MM as f32, 0.0, 0.0])
            .set_line_width(0.15);
        for (&id, centre) in ids.iter().zip(self.centres_mm()) {
            self.draw_tag(&mut pen, id, centre);
        }
        let (left, base) = ((self.page_mm()[0] - f64::from(RULER_MM)) / 2.0, MARGIN_MM + 17.0);
        pen.line([left, base], [left + f64::from(RULER_MM), base]);
        for mm in 0..=RULER_MM {
            let (x, tall) =
                (left + f64::from(mm), [(10, 4.0), (5, 2.8)].iter().find(|tick| mm % tick.0 == 0));
            pen.line([x, base], [x, base + tall.map_or(1.8, |tick| tick.1)]);
            if mm % 50 == 0 {
                pen.text([x - 1.0, base + 5.0], 3.0, &format!("{mm} mm"));
            }
        }
        let checks =
            format!("the line above is {RULER_MM} mm long and each black square {} mm high.", self.size_mm);
        pen.text([left, base - 6.0], 3.0, "Print at 100 % (actual size) on matt paper. Every width depends on it, so check with a ruler that");
        pen.text([left, base - 10.0], 3.0, &checks);
        pen.text([left, base - 14.0], 3.0, "Cut along the grey lines and stick each tag flat beside the crack. Use each number once on a structure.");
        pen.0
    }

    fn draw_tag(&self, pen: &mut Pen, id: u16, [x, y]: [f64; 2]) {
        let (cells, cell) = (tag_cells(id), self.cell_mm());
        let (rim, cut) = (cells.width as f64 * cell / 2.0, self.pitch_mm() / 2.0);
        // One path for all cells leaves no seams between them.
        for (index, _) in cells.pixels.iter().enumerate().filter(|(_, value)| **value == 0) {
            let (column, row) = ((index % cells.width) as f64, (index / cells.width + 1) as f64);
            pen.square([x - rim + column * cell, y + rim - row * cell], cell);
        }
        pen.0.fill_nonzero().set_stroke_gray(0.7);
        pen.square([x - cut, y - cut], 2.0 * cut);
        pen.0.stroke().set_stroke_gray(0.0);
        // A surveyor sights the centre between these.
        for (dx, dy) in [(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)] {
            pen.line([x + dx * rim, y + dy * rim], [x + dx * cut, y + dy * cut]);
        }
        pen.text([x - rim, y - rim - 2.8], 2.8, &format!("tag {id}"));
        pen.text([x + 2.0, y - rim - 2.8], 2.8, &format!("{} mm", self.size_mm));
    }
}

/// Draws in millimetres.
struct Pen(Content);

impl Pen {
    fn line(&mut self, from: [f64; 2], to: [f64; 2]) {
        self.0.move_to(from[0] as f32, from[1] as f32).line_to(to[0] as f32, to[1] as f32).stroke();
    }

    fn square(&mut self, [left, bottom]: [f64; 2], side: f64) {
        self.0.rect(left as f32, bottom as f32, side as f32, side as f32);
    }

    fn text(&mut self, [x, y]: [f64; 2], size: f32, text: &str) {
        self.0
            .begin_text()
            .set_font(FONT, size)
            .next_line(x as f32, y as f32)
            .show(Str(text.as_bytes()))
            .end_text();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_printed_id_tells_its_size_and_others_tell_none() {
        for paper in [Paper::A4, Paper::Letter] {
            for size_mm in PRINTED_SIZES_MM {
                let sheet = Sheet { paper, size_mm, count: Some(60) };
                assert!(sheet.ids().unwrap().all(|id| printed_size_mm(id) == Some(size_mm)));
                assert!(sheet.pdf().unwrap().starts_with(b"%PDF"));
            }
        }
        assert_eq!([0, 339, 580].map(printed_size_mm), [None; 3]);
    }

    #[test]
    fn other_sizes_and_too_many_tags_are_refused() {
        assert_eq!(Sheet { size_mm: 60.0, ..Sheet::default() }.pdf(), Err(SheetError::Size(60.0)));
        assert_eq!(Sheet { count: Some(61), ..Sheet::default() }.pdf(), Err(SheetError::Count(61)));
    }
}
