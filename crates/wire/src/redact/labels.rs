//! Secrets that a text names: `TOKEN=…`, `--api-key …`, headers, settings, and JSON that may be cut.
//!
//! Code names them too, in `token = get_token()` or `password: string`, and must stay as it is.

use std::ops::Range;

use super::names::{CLUES, Secrecy, is_placeholder, reads_as_words, without_scheme};
use super::search::{Finds, Kind};

const NAME_SIZE_MAX: usize = 128;
/// How far a map or a list under a secret's name is followed.
const NESTED_SIZE_MAX: usize = 16 << 10;

/// How a name is tied to its value.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    /// `NAME=value` or `--name=value`, as a shell reads them.
    Shell,
    /// `?name=value`.
    Query,
    /// `name: value` or `name=value`, which may be a setting or code.
    Setting,
    /// `name = value`, which is most often code, or `--name value`, which may be a sentence.
    Spaced,
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'')
}

/// `at` is inside what may be a name. Gives the place from which to look for the next one.
pub(super) fn find(finds: &mut Finds, at: usize) -> Option<usize> {
    let text = finds.text;
    let start =
        at - text[..at].iter().rev().take(NAME_SIZE_MAX).take_while(|byte| is_in_name(**byte)).count();
    let end = finds.run(at, is_in_name);
    Some(value_of(finds, start..end).unwrap_or(end))
}

fn value_of(finds: &mut Finds, name: Range<usize>) -> Option<usize> {
    let text = finds.text;
    let skip_spaces = |from| finds.run(from, |byte| byte == b' ' || byte == b'\t');
    let word = finds.str(name.clone());
    let (is_flag, is_upper) = (word.starts_with("--"), !word.contains(char::is_lowercase));
    let is_quoted = is_quote(*text.get(name.end)?);
    let after = name.end + usize::from(is_quoted);
    let sign = skip_spaces(after + usize::from(is_quoted && text.get(after) == Some(&b']')));
    let (from, tie) = match &text[sign..] {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b':', b'=', ..] | [b'=', b'>', ..] => (skip_spaces(sign + 2), Tie::Spaced),
        [b'=', ..] if sign > after => (skip_spaces(sign + 1), Tie::Spaced),
        [b'=', ..] if matches!(text[..name.start], [.., b'?' | b'&']) => (sign + 1, Tie::Query),
        [b'=', ..] => (sign + 1, if is_flag || is_upper { Tie::Shell } else { Tie::Setting }),
        [b':', ..] => {
            let from = skip_spaces(sign + 1);
            let further = after_type(finds, from).or_else(|| on_next_line(finds, name.start, from));
            further.map_or((from, Tie::Setting), |from| (from, Tie::Spaced))
        }
        [b'>', ..] if text[..name.start].ends_with(b"<") && is_element(finds, sign + 1) => {
            (sign + 1, Tie::Shell)
        }
        [b',', ..] if is_quoted => {
            let next = skip_spaces(sign + 1);
            let key =
                ["\"value\":", "value:"].into_iter().find(|key| text[next..].starts_with(key.as_bytes()));
            (skip_spaces(next + key.map(str::len).or(is_flag.then_some(0))?), Tie::Spaced)
        }
        _ if is_flag && sign > after => (sign, Tie::Spaced),
        _ => return None,
    };
    let (secrecy, is_cookie) = (Secrecy::of(word), word.to_ascii_lowercase().ends_with("cookie"));
    match *text.get(from).filter(|_| secrecy != Secrecy::None)? {
        // In a shell's word, a quoted part ends and a variable follows.
        b'\'' if text[from..].starts_with(b"'\"$") => None,
        // In `ask("Password: ")` the quote ends a string.
        b'"' | b'\'' if !is_quoted && tie != Tie::Shell && b" ,;:)]}+".contains(text.get(from + 1)?) => None,
        b'"' | b'\'' => Some(quoted(finds, from, secrecy)),
        b'{' | b'[' if secrecy > Secrecy::Possible => Some(nested(finds, from, secrecy)),
        _ if is_cookie && tie == Tie::Setting && text.get(finds.run(from, is_in_name)) == Some(&b'=') => {
            let end = finds.run(from, |byte| byte >= b' ' && !is_quote(byte) && byte != b'\\');
            finds.learn(from..end);
            Some(end)
        }
        _ => bare(finds, from, secrecy, tie),
    }
}

/// The string in `name: Type = "…"`.
fn after_type(finds: &Finds, from: usize) -> Option<usize> {
    let sign = finds.run(from, |byte| is_in_name(byte) || b"&'<>[]?| ".contains(&byte));
    let open = sign + " ".len() + 1;
    (finds.text[sign..].starts_with(b"= ") && is_quote(*finds.text.get(open)?)).then_some(open)
}

/// The value that YAML has below its key, as a block or alone.
fn on_next_line(finds: &Finds, name: usize, from: usize) -> Option<usize> {
    let text = finds.text;
    let starts_line = text[..name].iter().rev().find(|byte| **byte != b' ').is_none_or(|byte| *byte == b'\n');
    let end = finds.run(from, |byte| b"|>+-\r".contains(&byte));
    let value = finds.run(end + usize::from(text.get(end) == Some(&b'\n')), |byte| byte == b' ');
    let is_key = || text[..finds.run(value, |byte| byte > b' ')].ends_with(b":");
    (text[end..].starts_with(b"\n ") && (starts_line || end > from) && !is_key()).then_some(value)
}

/// Whether one word follows, and then a closing tag or, in a stream, nothing yet.
fn is_element(finds: &Finds, from: usize) -> bool {
    let rest = &finds.text[finds.run(from, |byte| byte > b' ' && byte != b'<')..];
    rest.starts_with(b"</") || (finds.goes_on && b"<".starts_with(rest))
}

/// What lies between the quote at `open` and the one that closes it, or else the end of the line.
fn inside_quotes(text: &[u8], open: usize) -> Range<usize> {
    let mut at = open + 1;
    while at < text.len() && text[at] != text[open] && text[at] != b'\n' {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    open + 1..at.min(text.len())
}

fn quoted(finds: &mut Finds, open: usize, secrecy: Secrecy) -> usize {
    let range = inside_quotes(finds.text, open);
    let whole = finds.str(range.clone());
    let value = without_scheme(whole);
    let is_long = value.len() >= if secrecy == Secrecy::Certain || !reads_as_words(value) { 4 } else { 8 };
    if is_long && secrecy.covers(value) {
        take(finds, range.end - value.len()..range.end, secrecy);
    }
    finds.suspect(range.clone());
    range.end
}

fn take(finds: &mut Finds, range: Range<usize>, secrecy: Secrecy) {
    match secrecy.is_worth_learning(finds.str(range.clone())) {
        true => finds.learn(range),
        false => finds.add(Kind::Secret, range),
    }
}

/// Every string in the map or list that opens at `at`, but for its keys.
fn nested(finds: &mut Finds, mut at: usize, secrecy: Secrecy) -> usize {
    let (text, limit) = (finds.text, finds.text.len().min(at + NESTED_SIZE_MAX));
    let (mut depth, mut last, mut key) = (0, b' ', 0..0);
    while at < limit {
        let (byte, mut next) = (text[at], at + 1);
        let handed = || secrecy.handed_to(finds.str(key.clone())).max(Secrecy::of(finds.str(key.clone())));
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => break,
            b'}' | b']' => depth -= 1,
            // It is a block of code.
            b'(' | b';' => break,
            b'"' | b'\'' => {
                let inside = inside_quotes(text, at);
                next = text.len().min(inside.end + 1);
                if text.get(finds.run(next, |byte| byte == b' ')) == Some(&b':') {
                    key = inside;
                } else if b":[,".contains(&last) {
                    quoted(finds, at, handed());
                }
            }
            _ if is_in_name(byte) => {
                next = finds.run(at, is_in_name);
                if last == b':' && !byte.is_ascii_digit() {
                    bare(finds, at, handed(), Tie::Setting);
                } else {
                    key = at..next;
                }
            }
            _ => {}
        }
        last = if byte.is_ascii_whitespace() { last } else { byte };
        at = next;
    }
    at
}

fn bare(finds: &mut Finds, from: usize, secrecy: Secrecy, tie: Tie) -> Option<usize> {
    let text = finds.text;
    let scheme = finds.str(from..text.len().min(finds.run(from, |byte| byte.is_ascii_alphabetic()) + 1));
    let (from, tie) = match scheme.ends_with(' ') && without_scheme(scheme).is_empty() {
        true => (from + scheme.len(), Tie::Setting),
        false => (from, tie),
    };
    let stops: &[u8] = if tie == Tie::Query { b"\"'`\\<>&#" } else { b"\"'`\\<>" };
    let is_in_value = |byte: &&u8| **byte > b' ' && !stops.contains(byte);
    let stop = from + text[from..].iter().take(NESTED_SIZE_MAX).take_while(is_in_value).count();
    let word = String::from_utf8_lossy(&text[from..stop]);
    // `a=1;b=2` is two settings, but a password may hold the same signs.
    let is_followed =
        |at: &usize| text.get(finds.run(from + at + 1, is_in_name)).is_some_and(|it| b"=:".contains(it));
    let ends_code = |at: &usize| {
        let head = finds.str(from..from + at);
        *at >= 4 && (is_placeholder(head) || is_variable(head))
    };
    let mut signs = text[from..stop].iter().enumerate().filter(|(_, byte)| b";,&".contains(byte));
    let length = signs
        .find_map(|(at, _)| Some(at).filter(|at| is_followed(at) || ends_code(at)))
        .unwrap_or(stop - from);
    let value = finds.str(from..from + length).trim_end_matches([',', ';', '.', ')', '}', ']', ':']);
    let ends_line = value.len() == word.len() && text.get(stop).is_none_or(|byte| b"\r\n".contains(byte));
    let is_secret = secrecy.covers(value)
        && !is_code(value)
        && match tie {
            Tie::Shell | Tie::Query => value.len() >= 4 && !(reads_as_words(value) && is_variable(value)),
            _ if value.len() < if secrecy == Secrecy::Certain { 6 } else { 8 } => false,
            _ if reads_as_words(value) => {
                let is_word = value.len() >= 8 && !value.contains(['.', '_']) && !is_variable(value);
                secrecy == Secrecy::Certain && tie == Tie::Setting && ends_line && is_word
            }
            _ => !is_variable(value),
        };
    let end = from + value.len();
    if !(is_code(&word) || is_placeholder(&word) || (reads_as_words(&word) && is_variable(&word))) {
        finds.suspect(from..stop);
    }
    match is_secret {
        // The rest of the word may yet show it to be code.
        true if finds.goes_on && stop == text.len() => finds.add(Kind::Secret, from..end),
        true => take(finds, from..end, secrecy),
        false => {}
    }
    (is_secret || stop - from > 256).then_some(end)
}

/// A call, an index, a reference, a type or an address.
fn is_code(value: &str) -> bool {
    let is_in_path = |c: char| c.is_ascii_alphanumeric() || "_.:?!$&*-".contains(c);
    let rest = value.trim_start_matches(is_in_path);
    let head = &value[..value.len() - rest.len()];
    // An acronym, as in `HTTPPasswordStore`, has too many capitals to read as words.
    let is_name = |part: &str| {
        let lower = part.to_ascii_lowercase();
        let has_clue =
            || !part.contains(|c: char| c.is_ascii_digit()) && CLUES.iter().any(|clue| lower.contains(clue));
        reads_as_words(part) || is_variable(part) || has_clue()
    };
    (rest.starts_with(['(', '[', '{', '|'])
        || rest.starts_with("//")
        || (rest.is_empty() && head.contains(['&', '*', ':', '?', '!', '$'])))
        && head.split(|c| ".:?!$&*".contains(c)).all(is_name)
        && !(rest.is_empty() && head.trim_matches(['&', '*', '!', '$']).contains(['&', '*', '$']))
}

/// A name in code, as in `token=access_token`, `secret: Uint8Array` or `token = args.t2`.
fn is_variable(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_short_name = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        !letters.is_empty()
            && part.len() - letters.len() <= 1
            && !part.contains('-')
            && reads_as_words(letters)
    };
    let is_typed =
        ["uint8", "base64", "sha256", "utf8", "bytes32", "oauth2"].iter().any(|it| lower.contains(it));
    (is_typed && value.len() <= 32)
        || (value.split('.').all(is_short_name)
            && (value.contains('.') || CLUES.iter().any(|clue| lower.contains(clue))))
}
