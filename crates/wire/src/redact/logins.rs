//! Secrets that only the program or file around them shows: `curl -u`, a netrc, and OpenCode's logins.

use super::names::is_placeholder;
use super::search::Finds;

/// The words at which [`find`] must be called.
pub(super) const STARTS: [&str; 4] = ["curl ", "login ", "\"oauth\"", "\"api\""];
/// The kinds of login in OpenCode's `auth.json`, and their members that are secret.
pub(super) const LOGIN_KINDS: [&str; 3] = ["api", "oauth", "wellknown"];
pub(super) const LOGIN_KEYS: [&str; 3] = ["key", "access", "refresh"];
/// How far from its start each is followed.
const REACH: usize = 1024;

pub(super) fn find(finds: &mut Finds, at: usize) {
    let text = finds.text;
    let near = &text[at..text.len().min(at + REACH)];
    let after =
        |part: &[u8], word: &str| memchr::memmem::find(part, word.as_bytes()).map(|it| at + it + word.len());
    let up_to = |end: u8| near.split(|byte| *byte == end).next().unwrap_or_default();
    let skip_space = |finds: &Finds, from| finds.run(from, |byte| byte.is_ascii_whitespace());
    if near.starts_with(b"curl ") {
        for flag in [" -u ", " --user "].iter().filter_map(|flag| after(up_to(b'\n'), flag)) {
            let colon = finds.run(flag, |byte| byte > b' ' && byte != b':');
            if text.get(colon) == Some(&b':') {
                word(finds, colon + 1);
            }
        }
    } else if near.starts_with(b"login ") {
        let next = skip_space(finds, finds.run(at + "login ".len(), |byte| byte > b' '));
        let before = &text[at.saturating_sub(REACH / 8)..at];
        if text[next..].starts_with(b"password ") && memchr::memmem::find(before, b"machine ").is_some() {
            word(finds, next + "password ".len());
        }
    } else if near.starts_with(b"\"oauth\"") || near.starts_with(b"\"api\"") {
        for end in LOGIN_KEYS.iter().filter_map(|key| after(up_to(b'}'), &format!("\"{key}\":"))) {
            let open = skip_space(finds, end);
            if text.get(open) == Some(&b'"') && text[..at].trim_ascii_end().ends_with(b"\"type\":") {
                word(finds, open + 1);
            }
        }
    }
}

fn word(finds: &mut Finds, from: usize) {
    let end = finds.run(from, |byte| byte > b' ' && !b"\"'\\".contains(&byte));
    if end - from >= 4 && !is_placeholder(finds.str(from..end)) {
        finds.learn(from..end);
    }
    finds.suspect(from..end);
}
