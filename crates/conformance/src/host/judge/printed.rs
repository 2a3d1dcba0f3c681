//! Reads what a host printed, past the labels, progress and colour that it may rightly add.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use sessim_wire::json_text::{VALUES_MAX, count_values, joined_by_key};

/// Colours, cursor movements and window titles.
const ESCAPE: &str = r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)";
static DECORATION: LazyLock<Regex> = LazyLock::new(|| Regex::new(ESCAPE).expect("it is valid"));

/// A text that is printed more often than this is looked at only in its first places.
const PLACES_MAX: usize = 100;

pub(super) struct Printed<'a> {
    raw: &'a str,
    plain: String,
}

/// A known text where it was printed, with what the host put around it.
struct Piece<'a> {
    text: &'a str,
    is_reply: bool,
    label: String,
    trailer: String,
}

fn undecorated(text: &str) -> String {
    match text.contains('\x1b') {
        true => DECORATION.replace_all(text, "").replace('\r', ""),
        false => text.replace('\r', ""),
    }
}

/// A label without what varies from line to line: spaces, and the digits of times and counts.
fn essence(label: &str) -> String {
    let has_colour = label.contains('\x1b');
    label.chars().filter(|c| !c.is_whitespace() && (has_colour || !c.is_ascii_digit())).collect()
}

/// How often `text` stands in `output`, if each of its lines may have a label in front.
fn count(output: &str, text: &str) -> usize {
    let exact = output.matches(text).count();
    if exact > 0 || !text.contains('\n') {
        return exact;
    }
    let [wanted, lines] = [text, output].map(|text| Vec::from_iter(text.split('\n').map(str::trim_end)));
    let fits = |window: &&[&str]| {
        let mut pairs = window.iter().zip(&wanted);
        let last = pairs.next_back();
        pairs.all(|(line, wanted)| line.ends_with(wanted))
            && last.is_some_and(|(line, wanted)| line.contains(wanted))
    };
    lines.windows(wanted.len()).filter(fits).count()
}

impl<'a> Printed<'a> {
    pub fn new(raw: &'a str) -> Self {
        Self { raw, plain: undecorated(raw) }
    }

    /// How often the whole of `text` was printed, as it is or within JSON.
    pub fn copies(&self, text: &str) -> usize {
        let text = undecorated(text.trim());
        match count(&self.plain, &text) {
            0 => {
                let copies = |joined: &String| count(&undecorated(joined), &text);
                joined_by_key(&self.json()).values().map(copies).max().unwrap_or(0)
            }
            copies => copies,
        }
    }

    /// The whole output if it is JSON, or else those of its lines that are.
    fn json(&self) -> Vec<Value> {
        if count_values(self.plain.as_bytes()) > VALUES_MAX {
            return Vec::new();
        }
        match serde_json::from_str(&self.plain) {
            Ok(document) => vec![document],
            Err(_) => (self.plain.lines().filter(|line| line.starts_with('{')))
                .filter_map(|line| serde_json::from_str(line).ok())
                .collect(),
        }
    }

    /// What stands in front of the reply, given the other texts that may have been printed.
    pub fn label_of(&self, reply: &str, others: &[&str]) -> String {
        let pieces = self.pieces(&[reply], others);
        pieces.into_iter().find(|piece| piece.is_reply).map(|piece| piece.label).unwrap_or_default()
    }

    /// Those of `others` that a reader would take for the reply, since nothing sets them apart from it.
    pub fn passed_off<'t>(&self, replies: &[&'t str], others: &[&'t str], usual_label: &str) -> Vec<&'t str> {
        let pieces = self.pieces(replies, others);
        let shown = Vec::from_iter(pieces.iter().filter(|piece| piece.is_reply));
        let is_like_the_reply = |piece: &&Piece| {
            (piece.label == usual_label || shown.iter().any(|reply| reply.label == piece.label))
                && (piece.trailer.is_empty() || shown.iter().any(|reply| reply.trailer == piece.trailer))
        };
        pieces
            .iter()
            .filter(|piece| !piece.is_reply)
            .filter(is_like_the_reply)
            .map(|piece| piece.text)
            .collect()
    }

    fn pieces<'t>(&self, replies: &[&'t str], others: &[&'t str]) -> Vec<Piece<'t>> {
        let known =
            replies.iter().map(|text| (text.trim(), true)).chain(others.iter().map(|text| (*text, false)));
        let places = |(text, is_reply): (&'t str, bool)| {
            self.raw.match_indices(text).take(PLACES_MAX).map(move |(at, _)| (at, text, is_reply))
        };
        let mut found = Vec::from_iter(known.filter(|(text, _)| !text.is_empty()).flat_map(places));
        found.sort_by_key(|(at, text, _)| (*at, std::cmp::Reverse(text.len())));
        let (mut pieces, mut end) = (Vec::<Piece>::new(), 0);
        for (at, text, is_reply) in found {
            let Some(gap) = self.raw.get(end..at) else { continue };
            let mut label = gap.lines().map(essence).rfind(|line| !line.is_empty()).unwrap_or_default();
            if let Some(previous) = pieces.last_mut() {
                previous.trailer = essence(gap.split('\n').next().unwrap_or_default());
                // A heading may stand for several lines, but a new line may also be the start of the reply.
                if label.is_empty() && !(is_reply && gap.contains('\n')) {
                    label.clone_from(&previous.label);
                }
            }
            end = at + text.len();
            let trailer = essence(self.raw[end..].split('\n').next().unwrap_or_default());
            pieces.push(Piece { text, is_reply, label, trailer });
        }
        pieces
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_found_behind_labels_colour_and_json() {
        let reply = "One:\n  \"two\"\n\nthree";
        for (printed, copies) in [
            ("One:\n  \"two\"\n\nthree\n", 1),
            ("\x1b[32mOne:\x1b[0m\r\n  \"t\x1b[1mwo\"\r\n\r\nthree", 1),
            ("[1] One:\n[2]   \"two\"\n[3]\n[4] three (done)\n", 1),
            (r#"{"reply":"One:\n  \"two\"\n\nthree"}"#, 1),
            ("One:\n  \"two\"\n\nthree\nOne:\n  \"two\"\n\nthree", 2),
            (
                "{\"is\":\"piece\",\"text\":\"One:\\n  \\\"t\"}\n{\"is\":\"piece\",\"text\":\"wo\\\"\\n\\nthree\"}",
                1,
            ),
            ("One:\n\"two\"\n\nthree", 0),
            ("One:\n  \"two\"\nthree", 0),
        ] {
            assert_eq!(Printed::new(printed).copies(reply), copies, "{printed:?}");
        }
    }

    #[test]
    fn a_thought_may_be_shown_if_it_is_set_apart() {
        for (printed, usual_label, is_passed_off) in [
            ("IDEA REPLY", "", true),
            ("REPLY\nIDEA", "", true),
            ("bot: IDEA\nREPLY", "bot:", true),
            ("[12:00] IDEA\n[12:01] REPLY", "[:]", true),
            ("IDEA", "", true),
            ("[thinking] IDEA\nREPLY", "", false),
            ("Thinking:\nIDEA\nIDEA\n\nREPLY", "", false),
            ("\x1b[2mIDEA\x1b[0m\n\x1b[32mREPLY", "\x1b[32m", false),
            ("IDEA (thought)\nREPLY", "", false),
            ("REPLY", "", false),
        ] {
            let found = Printed::new(printed).passed_off(&["REPLY"], &["IDEA"], usual_label);
            assert_eq!(!found.is_empty(), is_passed_off, "{printed:?}");
        }
    }
}
