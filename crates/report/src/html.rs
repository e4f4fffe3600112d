//! Small pieces of a page that needs no script.

use crate::STYLE;

/// A whole page. `title` is text; `aside`, which stands beside it, and `main` are HTML. A browser loads it again
/// every `reload_s` seconds.
pub fn document(title: &str, own_style: &str, aside: &str, main: &str, reload_s: Option<u32>) -> String {
    let (title, version) = (escaped(title), env!("CARGO_PKG_VERSION"));
    let reload =
        reload_s.map_or(String::new(), |s| format!("<meta http-equiv=\"refresh\" content=\"{s}\">\n"));
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         {reload}<title>{title}</title>\n<link rel=\"icon\" href=\"data:,\">\n<style>\n{STYLE}{own_style}</style>\n<body>\n\
         <header><div><p class=\"brand\">hairline {version}</p><h1>{title}</h1></div>{aside}</header>\n\
         <main>\n{main}</main>\n</body>\n</html>\n"
    )
}

/// Users' text stays text, in elements and in attributes.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A dash for a value that is missing.
pub fn fixed(value: impl Into<Option<f64>>, decimals: usize) -> String {
    let Some(value) = value.into() else { return "–".into() };
    let digits = format!("{:.decimals$}", value.abs());
    let is_negative = value < 0.0 && digits.contains(|digit| ('1'..='9').contains(&digit));
    if is_negative { format!("−{digits}") } else { digits }
}

/// The first `text_columns` hold text and the rest numbers. Nothing at all for no rows.
pub fn table<const N: usize>(
    title: &str,
    headings: [&str; N],
    text_columns: usize,
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let row = |tag: &str, cells: [&str; N]| {
        let cell = |(column, text): (usize, &str)| {
            format!(
                "<{tag}{}>{}</{tag}>",
                if column < text_columns { "" } else { " class=\"number\"" },
                escaped(text)
            )
        };
        format!("<tr>{}</tr>\n", cells.into_iter().enumerate().map(cell).collect::<String>())
    };
    let body: String =
        rows.into_iter().map(|cells| row("td", cells.each_ref().map(String::as_str))).collect();
    if body.is_empty() {
        return body;
    }
    let head = row("th", headings);
    format!(
        "<div class=\"card\"><h3>{title}</h3>\n\
         <div class=\"rows\"><table><thead>{head}</thead><tbody>\n{body}</tbody></table></div></div>\n"
    )
}

/// Each has a label, a value and a line below it.
pub fn facts(facts: &[(&str, String, String)]) -> String {
    let fact = |(label, value, note): &(&str, String, String)| {
        let (value, note) = (escaped(value), escaped(note));
        format!(
            "<div class=\"card\">{label}<strong>{value}</strong><span class=\"muted\">{note}</span></div>"
        )
    };
    format!("<div class=\"figures\">{}</div>\n", facts.iter().map(fact).collect::<String>())
}

pub fn warnings<'a>(messages: impl Iterator<Item = &'a str>) -> String {
    let items: String = messages.map(|message| format!("<li>{}.</li>", escaped(message))).collect();
    if items.is_empty() { items } else { format!("<ul class=\"notices\">{items}</ul>\n") }
}
