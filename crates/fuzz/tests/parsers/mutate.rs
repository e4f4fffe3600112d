//! Damage to a file, for text and binary formats alike.

use std::ops::Range;

use hairline_synth::Dice;
use serde_json::Value;

const MOST_BYTES: usize = 1 << 18;
const NUMBERS: [&str; 22] = [
    "0",
    "-0",
    "1",
    "-1",
    "2",
    "0.5",
    "90",
    "-180",
    "255",
    "65535",
    "65536",
    "2147483647",
    "4294967295",
    "4294967296",
    "9223372036854775807",
    "18446744073709551615",
    "1e38",
    "1e308",
    "-1e308",
    "1e-320",
    "nan",
    "inf",
];
const PIECES: [&str; 24] = [
    "\n", "\r", "\t", " ", ",", ";", "\"", "'", "#", "=", "[", "]", "{", "}", "<a>", "&a;", "/", "\\", "\0",
    "null", "é", "İ", "𝟗", "\u{feff}",
];

/// A run of bytes of one kind, at or after a random place.
fn token(bytes: &[u8], is_part: fn(&u8) -> bool, dice: &mut Dice) -> Range<usize> {
    let from = dice.index(bytes.len() + 1);
    let Some(inside) = (from..bytes.len()).chain(0..from).find(|&at| is_part(&bytes[at])) else {
        return from..from;
    };
    let [before, after] = [
        bytes[..inside].iter().rev().take_while(|byte| is_part(byte)).count(),
        bytes[inside..].iter().take_while(|byte| is_part(byte)).count(),
    ];
    inside - before..inside + after
}

fn stretch(bytes: &[u8], dice: &mut Dice) -> Range<usize> {
    let kinds: [fn(&u8) -> bool; 3] =
        [u8::is_ascii_alphanumeric, |byte| *byte != b'\n', |byte| !b",[]{}<> \t\n".contains(byte)];
    match kinds.get(dice.index(4)) {
        Some(&is_part) => {
            let found = token(bytes, is_part, dice);
            found.start..(found.end + dice.index(2)).min(bytes.len())
        }
        None => {
            let start = dice.index(bytes.len() + 1);
            start..(start + dice.log_within(&(1.0..=200.0)) as usize).min(bytes.len())
        }
    }
}

pub fn mutated(parent: &[u8], dice: &mut Dice) -> Vec<u8> {
    let mut bytes = parent.to_vec();
    for _ in 0..[1, 1, 2, 4][dice.index(4)] {
        let (at, part) = (dice.index(bytes.len() + 1), stretch(&bytes, dice));
        let over = |count: usize| at..(at + count).min(bytes.len());
        let (place, new) = match dice.index(40) {
            0..12 => {
                let number = token(&bytes, |byte| byte.is_ascii_digit() || b".-".contains(byte), dice);
                (number, NUMBERS[dice.index(NUMBERS.len())].into())
            }
            12..17 => (over(1), vec![dice.seed() as u8]),
            17..21 => {
                let ends =
                    [[0, 0], [0xFF, 0xFF], [0xFF, 0x7F], [0x7F, 0xFF], [1, 0], [0, 0x80]][dice.index(6)];
                let count = [2, 4, 8][dice.index(3)];
                (over(count), [vec![ends[0]; count - 1], vec![ends[1]]].concat())
            }
            21..26 => (over(dice.index(2)), PIECES[dice.index(PIECES.len())].into()),
            26..31 => (part, Vec::new()),
            31..36 => (part, bytes[stretch(&bytes, dice)].to_vec()),
            36..38 => (part.start..part.start, bytes[part].to_vec()),
            38 => (at..bytes.len(), Vec::new()),
            // Many copies show time that grows faster than the file, and recursion without a limit.
            _ => {
                let piece = if dice.chance(0.7) {
                    &bytes[part.clone()]
                } else {
                    PIECES[dice.index(PIECES.len())].as_bytes()
                };
                let piece = [piece, if dice.chance(0.3) { b"\n" } else { b"" }].concat();
                let total = dice.log_within(&(1000.0..=MOST_BYTES as f64)) as usize;
                (part.start..part.start, piece.repeat(total / piece.len().max(1)))
            }
        };
        bytes.splice(place, new);
    }
    bytes.truncate(2 * MOST_BYTES);
    bytes
}

/// Pointers to the values inside. Of a list's items only one is taken, or the points of lines would get most changes.
fn pointers(value: &Value, own: &str, dice: &mut Dice) -> Vec<String> {
    let parts = match value {
        Value::Object(fields) => Vec::from_iter(fields.iter().map(|(key, part)| (key.clone(), part))),
        Value::Array(items) if !items.is_empty() => {
            let index = dice.index(items.len());
            vec![(index.to_string(), &items[index])]
        }
        _ => Vec::new(),
    };
    let inside = |(key, part): (String, &Value)| {
        let pointer = format!("{own}/{key}");
        [pointers(part, &pointer, dice), vec![pointer]].concat()
    };
    parts.into_iter().flat_map(inside).collect()
}

/// Still JSON, but with an absurd value or one that contradicts the others.
pub fn mutated_json(parent: &[u8], dice: &mut Dice) -> Vec<u8> {
    let mut whole: Value = serde_json::from_slice(parent).unwrap();
    let pointers = pointers(&whole, "", dice);
    let value = whole.pointer_mut(&pointers[dice.index(pointers.len())]).unwrap();
    match value {
        _ if dice.chance(0.1) => *value = Value::Null,
        Value::Array(items) if dice.chance(0.7) => items.truncate(dice.index(items.len().clamp(1, 3))),
        Value::Array(items) => items.extend_from_within(..),
        Value::Object(fields) => fields.clear(),
        Value::String(text) => *text = PIECES[dice.index(PIECES.len())].repeat(dice.index(2)),
        Value::Bool(flag) => *flag = !*flag,
        Value::Number(_) | Value::Null => {
            *value = NUMBERS[dice.index(NUMBERS.len())].parse().unwrap_or_default()
        }
    }
    whole.to_string().into()
}
