//! Secrets that show what they are: keys with a prefix, signed tokens, private keys, passwords in URLs.

use super::logins;
use super::names::{is_placeholder, looks_random, reads_as_words};
use super::search::{Finds, Kind};

#[derive(Clone, Copy)]
enum Shape {
    /// At least so many characters of a key follow.
    Key(usize),
    /// The same, but names in code start like this too.
    KeyOrName(usize),
    AwsKey,
    SignedToken,
    PrivateKey,
}

const SHAPES: [(&[&str], Shape); 8] = [
    (&["sk-"], Shape::Key(12)),
    (&["sk_", "pk-", "pk_", "rk-", "rk_"], Shape::KeyOrName(12)),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "ya29.", "AIza"], Shape::Key(20)),
    (&["xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-"], Shape::Key(20)),
    (&["npm_", "hf_", "gsk_", "xai-", "whsec_", "pypi-"], Shape::KeyOrName(20)),
    (&["AKIA", "ASIA"], Shape::AwsKey),
    (&["eyJ"], Shape::SignedToken),
    (&["-----BEGIN "], Shape::PrivateKey),
];

/// How the secrets themselves start.
pub(super) fn prefixes<'a>() -> impl Iterator<Item = &'a str> {
    SHAPES.iter().flat_map(|(prefixes, _)| prefixes.iter().copied())
}

/// The words at which [`find`] must be called.
pub(super) fn starts<'a>() -> impl Iterator<Item = &'a str> {
    prefixes().chain(["://", "bearer "]).chain(logins::STARTS)
}

fn is_in_key(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
}

/// Gives the place up to which no other shape can start.
pub(super) fn find(finds: &mut Finds, at: usize) -> Option<usize> {
    let (before, rest) = finds.text.split_at(at);
    if rest.starts_with(b"://") {
        return password_in_url(finds, at + 3);
    }
    if rest.get(..7).is_some_and(|word| word.eq_ignore_ascii_case(b"bearer ")) {
        return bearer(finds, at + 7);
    }
    logins::find(finds, at);
    let (from, shape) = SHAPES.iter().find_map(|(prefixes, shape)| {
        Some((at + prefixes.iter().find(|prefix| rest.starts_with(prefix.as_bytes()))?.len(), *shape))
    })?;
    let (end, is_secret) = match shape {
        Shape::Key(12) | Shape::KeyOrName(_) if !starts_word(before) => return None,
        Shape::Key(12) if rest.starts_with(b"sk-learn-") => return None,
        Shape::Key(length) | Shape::KeyOrName(length) => {
            let has_dots = rest.starts_with(b"ya29") || rest.starts_with(b"glpat");
            let end = finds.run(from, |byte| is_in_key(byte) || (has_dots && byte == b'.'));
            let mut parts = finds.str(from..end).split(['_', '-']);
            let is_key =
                matches!(shape, Shape::Key(_)) || parts.any(|part| part.len() >= 10 && !reads_as_words(part));
            (end, is_key && end - from >= length)
        }
        Shape::AwsKey => {
            let end = finds.run(from, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
            (end, end - from >= 16)
        }
        Shape::SignedToken => {
            let end = finds.run(from, |byte| is_in_key(byte) || byte == b'.');
            let token = finds.str(from..end).trim_end_matches('.');
            let is_token = token.split('.').take(2).filter(|part| part.len() >= 8).count() == 2;
            (if is_token && end < finds.text.len() { from + token.len() } else { end }, is_token)
        }
        Shape::PrivateKey => return private_key(finds, at, from),
    };
    if is_secret {
        finds.learn(at..end);
    } else {
        finds.suspect(at..end);
    }
    // A short run that is no secret may still hold the start of one.
    (is_secret || end - at > 256).then_some(end)
}

/// The `m` that ends a colour is no letter.
fn starts_word(before: &[u8]) -> bool {
    match before {
        [rest @ .., b'm' | b'K'] => {
            rest.iter().rev().take(32).find(|byte| !matches!(byte, b'0'..=b'9' | b';')) == Some(&b'[')
        }
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

fn bearer(finds: &mut Finds, from: usize) -> Option<usize> {
    let end = finds.run(from, |byte| is_base64(byte) || b"_-.~".contains(&byte));
    let token = finds.str(from..end).trim_end_matches('.');
    if token.len() >= 8 && (token.len() >= 20 || !reads_as_words(token)) {
        finds.learn(from..from + token.len());
    }
    finds.suspect(from..end);
    None
}

fn password_in_url(finds: &mut Finds, from: usize) -> Option<usize> {
    let end = finds.run(from, |byte| byte > b' ' && !b"/\"\\<>`".contains(&byte));
    let authority = finds.str(from..end);
    let (user_end, colon) = (authority.rfind('@'), authority.find(':'));
    match (colon, user_end) {
        (Some(colon), Some(user_end)) if colon < user_end => {
            let password = &authority[colon + 1..user_end];
            // After a port, an @ belongs to the query or to the sentence.
            let after_port = password.trim_start_matches(|c: char| c.is_ascii_digit());
            let is_port = (2..=5).contains(&(password.len() - after_port.len()))
                && after_port.starts_with(['?', ',', '\'']);
            match (is_placeholder(password) || is_port, reads_as_words(password) && password.len() < 12) {
                (true, _) => {}
                // `postgres:postgres@` must not cost every later mention of the word.
                (_, true) => finds.add(Kind::Secret, from + colon + 1..from + user_end),
                _ => finds.learn(from + colon + 1..from + user_end),
            }
        }
        (_, Some(user_end)) if looks_random(&authority[..user_end]) => finds.learn(from..from + user_end),
        (Some(colon), None) => finds.suspect(from + colon + 1..end),
        _ => {}
    }
    None
}

fn private_key(finds: &mut Finds, at: usize, from: usize) -> Option<usize> {
    const SIZE_MAX: usize = 16 << 10;
    let is_in_title = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ';
    let title_end = finds.run(from, is_in_title);
    let body = finds.run(title_end, |byte| byte == b'-');
    finds.suspect(at..body);
    if !finds.str(from..title_end).contains("PRIVATE KEY") {
        return None;
    }
    let near = &finds.text[body..finds.text.len().min(body + SIZE_MAX)];
    let dashes = memchr::memmem::find(near, b"-----").filter(|at| near[*at..].starts_with(b"-----END "));
    let (body_end, end) = match dashes {
        Some(dashes) => {
            (body + dashes, finds.run(finds.run(body + dashes + 5, is_in_title), |byte| byte == b'-'))
        }
        None => {
            let end = finds.run(body, |byte| is_base64(byte) || b"\r\n\\-:, ".contains(&byte));
            (end, end)
        }
    };
    // Code that only mentions the two lines has nothing of a key between them.
    if finds.text[body..body_end].split(|byte| !is_base64(*byte)).any(|run| run.len() >= 10) {
        finds.learn(at..end);
        return Some(end);
    }
    finds.suspect(at..end);
    None
}
