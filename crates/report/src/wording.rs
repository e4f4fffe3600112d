//! Words and round figures that every report shares.

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

/// With a capital and a full stop.
pub fn sentence(text: &str) -> String {
    capitalised(text) + if text.ends_with('.') { "" } else { "." }
}

/// An element's name, unless that of its face or photo starts with it already.
pub fn element_beside<'a>(element: Option<&'a String>, part: Option<&String>) -> Option<&'a String> {
    let rest = |element: &String| part?.strip_prefix(element.as_str());
    element.filter(|element| !rest(element).is_some_and(|rest| rest.starts_with([',', '/'])))
}

/// The largest 1, 2 or 5 times a power of ten that is no more than `most`.
pub fn round_below(most: f64) -> f64 {
    let power = 10f64.powf(most.log10().floor());
    [5.0, 2.0].into_iter().map(|digit| digit * power).find(|&round| round <= most).unwrap_or(power)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_element_is_left_out_only_where_it_would_be_named_twice() {
        let is_named = |element: &str, part: &str| {
            super::element_beside(Some(&element.into()), Some(&part.into())).is_some()
        };
        assert!(!is_named("Pier 1", "Pier 1, north") && !is_named("Pier 1", "Pier 1/a.jpg"));
        assert!(is_named("Pier 1", "Pier 10/a.jpg") && is_named("P1", "P1000234.JPG"));
    }
}
