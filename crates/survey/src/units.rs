//! Quantities as people type them, which always carry their unit, and as reports show them.

use serde::{Deserialize, Serialize};

pub const MM_PER_INCH: f64 = 25.4;
pub const MM_PER_FOOT: f64 = 304.8;

pub const LENGTHS_MM: [(&str, f64); 7] = [
    ("um", 1e-3),
    ("µm", 1e-3),
    ("mm", 1.0),
    ("cm", 10.0),
    ("m", 1e3),
    ("in", MM_PER_INCH),
    ("ft", MM_PER_FOOT),
];

/// A number above zero with one of `units`, each of which has its name in lower case and its factor.
pub fn quantity(text: &str, units: &[(&str, f64)], example: &str) -> Result<f64, String> {
    let text = text.trim().to_lowercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = units.iter().find(|(name, _)| *name == &text[number.len()..]);
    let (_, factor) = unit.ok_or(format!("give a number with its unit, as in {example}"))?;
    if let Some((whole, rest)) = number.trim().split_once(',')
        && rest.len() == 3
        && whole != "0"
    {
        return Err(format!(
            "the comma could mark decimals or thousands; write {whole}.{rest} or {whole}{rest}"
        ));
    }
    let value =
        number.trim().replace(',', ".").parse::<f64>().ok().filter(|value| value.is_finite() && *value > 0.0);
    Ok(value.ok_or(format!("give a number above zero, as in {example}"))? * factor)
}

/// `range` says `least` and `most` in words.
pub fn length_mm(text: &str, example: &str, [least, most]: [f64; 2], range: &str) -> Result<f64, String> {
    let mm = quantity(text, &LENGTHS_MM, example)?;
    if (least..=most).contains(&mm) { Ok(mm) } else { Err(format!("check the unit: it must be {range}")) }
}

pub fn crack_width_mm(text: &str) -> Result<f64, String> {
    length_mm(text, "0.3mm", [0.005, 200.0], "0.005 to 200 mm")
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub enum Units {
    #[default]
    #[serde(rename = "mm")]
    Millimetres,
    #[serde(rename = "in")]
    Inches,
}

impl std::str::FromStr for Units {
    type Err = String;

    fn from_str(text: &str) -> Result<Units, String> {
        match &text.trim().to_lowercase()[..] {
            "mm" | "millimetres" | "millimeters" | "metric" => Ok(Units::Millimetres),
            "in" | "inch" | "inches" => Ok(Units::Inches),
            _ => Err("the units are mm or in".into()),
        }
    }
}

/// How one kind of figure is shown.
#[derive(Clone, Copy, Debug)]
pub struct Shown {
    pub unit: &'static str,
    /// Stored units in one that is shown.
    pub size: f64,
    pub decimals: usize,
}

impl Shown {
    pub fn number(self, value: f64) -> String {
        format!("{:.*}", self.decimals, value / self.size)
    }

    pub fn text(self, value: f64) -> String {
        self.with_interval(value, None)
    }

    /// Half an interval, rounded outwards.
    pub fn outwards(self, either_way: f64) -> String {
        let step = self.size / 10f64.powi(self.decimals as i32);
        self.number((either_way / step - 1e-9).ceil().abs() * step)
    }

    pub fn with_interval(self, value: f64, uncertainty: Option<f64>) -> String {
        let interval = uncertainty.map(|either_way| format!(" ± {}", self.outwards(either_way)));
        format!("{}{} {}", self.number(value), interval.unwrap_or_default(), self.unit)
    }
}

impl Units {
    fn pick(self, metric: (&'static str, usize), customary: (&'static str, f64, usize)) -> Shown {
        let (unit, size, decimals) =
            if self == Units::Inches { customary } else { (metric.0, 1.0, metric.1) };
        Shown { unit, size, decimals }
    }

    /// Of values in millimetres.
    pub fn width(self) -> Shown {
        self.pick(("mm", 2), ("in", MM_PER_INCH, 3))
    }

    /// Of values in millimetres.
    pub fn length(self) -> Shown {
        self.pick(("mm", 0), ("in", MM_PER_INCH, 1))
    }

    /// Of values in square millimetres.
    pub fn crack_area(self) -> Shown {
        self.pick(("mm²", 1), ("in²", MM_PER_INCH * MM_PER_INCH, 3))
    }

    /// Of values in metres.
    pub fn distance(self) -> Shown {
        self.pick(("m", 2), ("ft", MM_PER_FOOT / 1e3, 1))
    }

    /// Of values in square metres.
    pub fn surface(self) -> Shown {
        self.pick(("m²", 2), ("ft²", (MM_PER_FOOT / 1e3).powi(2), 1))
    }

    pub fn temperature(self, celsius: f64) -> String {
        match self {
            Units::Millimetres => format!("{} °C", crate::rounded(celsius, 1)),
            Units::Inches => format!("{:.0} °F", celsius * 1.8 + 32.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_show_in_either_system_with_their_interval_rounded_outwards() {
        assert_eq!(Units::Millimetres.width().with_interval(0.314, Some(0.051)), "0.31 ± 0.06 mm");
        assert_eq!(Units::Inches.width().with_interval(0.3048, Some(0.051)), "0.012 ± 0.003 in");
        assert_eq!(Units::Inches.distance().text(3.048), "10.0 ft");
        assert_eq!(Units::Inches.temperature(20.0), "68 °F");
    }
}
