//! Rows of named values to a formatted worksheet.

use hairline_survey::rounded;
use hairline_survey::units::Shown;
use rust_xlsxwriter::{Color, Format, Workbook, XlsxError};

use crate::paper::{Colour, NAVY, RED, WHITE};

/// A cell holds 32,767 UTF-16 units.
const CELL_UNITS: usize = 32_766;

pub enum Value {
    Empty,
    Text(String),
    /// With the decimals that are shown.
    Number(f64, usize),
}

/// A heading, and a row's value under it.
pub type Field = (String, Value);

pub fn text(name: &str, text: Option<impl AsRef<str>>) -> Field {
    let text = text.map(|text| text.as_ref().to_owned()).filter(|text| !text.is_empty());
    (name.into(), text.map_or(Value::Empty, Value::Text))
}

pub fn number(name: &str, value: Option<f64>, decimals: usize) -> Field {
    (
        name.into(),
        value
            .filter(|value| value.is_finite())
            .map_or(Value::Empty, |value| Value::Number(rounded(value, 6), decimals)),
    )
}

pub fn figure(name: &str, shown: Shown, value: Option<f64>) -> Field {
    number(&format!("{name} ({})", shown.unit), value.map(|value| value / shown.size), shown.decimals)
}

pub fn flag(name: &str, is_set: bool) -> Field {
    text(name, Some(if is_set { "yes" } else { "no" }))
}

pub struct Sheet {
    name: &'static str,
    headings: Vec<String>,
    /// Each with whether it is red.
    rows: Vec<(Vec<Value>, bool)>,
}

impl Sheet {
    /// `None` without rows, unless a `blank` one gives the headings.
    pub fn new(
        name: &'static str,
        rows: impl Iterator<Item = (Vec<Field>, bool)>,
        blank: Option<Vec<Field>>,
    ) -> Option<Sheet> {
        let mut rows = rows.peekable();
        let headings = rows
            .peek()
            .map(|(fields, _)| fields)
            .or(blank.as_ref())?
            .iter()
            .map(|(name, _)| name.clone())
            .collect();
        let values = |(fields, is_red): (Vec<Field>, _)| {
            (fields.into_iter().map(|(_, value)| value).collect(), is_red)
        };
        Some(Sheet { name, headings, rows: rows.map(values).collect() })
    }

    pub fn add_to(self, workbook: &mut Workbook) -> Result<(), XlsxError> {
        let colour = |[red, green, blue]: Colour| Color::RGB(u32::from_be_bytes([0, red, green, blue]));
        let head = Format::new()
            .set_bold()
            .set_text_wrap()
            .set_font_color(colour(WHITE))
            .set_background_color(colour(NAVY));
        let plain = [
            Format::new(),
            Format::new().set_font_color(colour(RED.ink)).set_background_color(colour(RED.ground)),
        ];
        let numbers = plain.clone().map(|format| {
            ["0", "0.0", "0.00", "0.000", "0.0000"].map(|digits| format.clone().set_num_format(digits))
        });
        let sheet = workbook.add_worksheet().set_name(self.name)?;
        for (heading, column) in self.headings.iter().zip(0u16..) {
            let length = |(values, _): &(Vec<Value>, _)| match &values[usize::from(column)] {
                Value::Text(text) => text.chars().count(),
                _ => 0,
            };
            let longest = self.rows.iter().map(length).chain([heading.len() * 2 / 3 + 2]).max().unwrap_or(0);
            sheet
                .write_string_with_format(0, column, heading, &head)?
                .set_column_width(column, (longest + 2).clamp(9, 60) as f64)?;
        }
        sheet.set_row_height(0, 32)?.set_freeze_panes(1, 1)?.autofilter(
            0,
            0,
            self.rows.len() as u32,
            self.headings.len() as u16 - 1,
        )?;
        for ((values, is_red), row) in self.rows.into_iter().zip(1..) {
            let (plain, numbers) = (&plain[usize::from(is_red)], &numbers[usize::from(is_red)]);
            for (value, column) in values.into_iter().zip(0..) {
                match value {
                    Value::Empty => sheet.write_blank(row, column, plain),
                    Value::Text(text) => sheet.write_string_with_format(row, column, fitted(text), plain),
                    Value::Number(value, decimals) => {
                        sheet.write_number_with_format(row, column, value, &numbers[decimals])
                    }
                }?;
            }
        }
        Ok(())
    }
}

fn fitted(mut text: String) -> String {
    let mut units = 0;
    let is_beyond = |(_, letter): &(usize, char)| {
        units += letter.len_utf16();
        units > CELL_UNITS
    };
    if let Some((end, _)) = text.char_indices().find(is_beyond) {
        text.replace_range(end.., "…");
    }
    text
}
