//! Which of the labelled classes are cracks.

use std::collections::BTreeSet;

use hairline_exchange::text::quoted;

const CRACK: [&str; 11] =
    ["crack", "riss", "fissur", "fisura", "grieta", "fessur", "scheur", "трещин", "裂", "ひび", "균열"];
const NEGATIONS: [&str; 16] = [
    "no", "non", "not", "un", "without", "kein", "keine", "ohne", "pasde", "sans", "sin", "senza", "geen",
    "без", "无", "非",
];
/// After the word, as in `crack-free` and `rissfrei`.
const NEGATING_ENDINGS: [&str; 2] = ["free", "frei"];
const BACKGROUND: [&str; 3] = ["background", "_background_", "__ignore__"];

/// As in `no crack`, `uncracked` and `crack-free`.
pub(crate) fn says_crack_free(name: &str) -> bool {
    let letters: String = name.to_lowercase().chars().filter(|letter| letter.is_alphabetic()).collect();
    CRACK.iter().filter_map(|word| letters.split_once(word)).any(|(before, after)| {
        NEGATIONS.contains(&before) || NEGATING_ENDINGS.iter().any(|ending| after.starts_with(ending))
    })
}

/// Those `asked` for; else those whose names say so; else the only one.
pub(crate) fn crack_classes(
    classes: &BTreeSet<String>,
    asked: &[String],
    warnings: &mut Vec<String>,
) -> Result<BTreeSet<String>, String> {
    let listed = |names: &mut dyn Iterator<Item = &String>| {
        names.take(20).map(|name| quoted(name)).collect::<Vec<_>>().join(", ")
    };
    let plain = |name: &str| name.trim().to_lowercase();
    let is_thing = |name: &&String| !says_crack_free(name) && !BACKGROUND.contains(&&*plain(name));
    let things: Vec<&String> = classes.iter().filter(is_thing).collect();
    let is_crack = |name: &&String| match asked {
        [] => is_thing(name) && CRACK.iter().any(|word| plain(name).contains(word)),
        _ => asked.iter().any(|asked| plain(asked) == plain(name)),
    };
    let cracks: BTreeSet<String> = classes.iter().filter(is_crack).cloned().collect();
    if cracks.is_empty() && !things.is_empty() {
        let all = listed(&mut classes.iter());
        return match things[..] {
            _ if !asked.is_empty() => {
                Err(format!("no label has the class {}, only {all}", listed(&mut asked.iter())))
            }
            [only] => {
                if only.parse::<usize>().is_err() {
                    warnings.push(format!("the only class, {}, is taken to be cracks", quoted(only)));
                }
                Ok([only.clone()].into())
            }
            _ => Err(format!("none of its classes ({all}) is named as cracks; choose with --class")),
        };
    }
    let others = listed(&mut things.into_iter().filter(|name| !cracks.contains(*name)));
    if !others.is_empty() {
        warnings.push(format!("labels of {others} count as background; --class chooses the cracks"));
    }
    Ok(cracks)
}
