//! What a name says of the value that it holds, and what a value says of itself.

use super::REMOVED;

/// Every name of a secret holds one of these.
pub(super) const CLUES: [&str; 10] =
    ["key", "token", "secret", "pass", "pwd", "auth", "cookie", "credential", "jwt", "_pat"];

const CERTAIN_ENDINGS: &str = "password passwords passwd passphrase secret apikey apikeys accesskey privatekey \
    secretkey secretkeybase";
/// Words that make `key` a secret when they come before it, as in `api_key`.
const SECRET_KEYS: &str = "signing encryption master license auth client app service subscription ssh deploy \
    account consumer admin shared";
const PLAIN_KEYS: &str = "cache sort primary foreign partition public pub idempotency row object map hot short \
    shortcut unique lookup group routing dedupe dedup storage translation config index hash range query state \
    message item parent project thread session s3 file";
/// Words that make `token` no secret when they come before it, as in `progress_token` or `max_tokens`.
const PLAIN_TOKENS: &str = "progress page paging pagination next prev previous continuation cursor sync cancel \
    cancellation resume resumption done result idempotency change delta fencing current first last start end stop \
    max min per eos bos pad unk sep cls mask spawn design semantic unexpected expected";
/// Below a secret's name, these say what kind of secret it is, or whose.
const DESCRIPTIONS: &str = "type kind description title format $ref required scope scopes provider method";
const OWNERS: &str = "user username name login email id url host account";
/// What code and settings put where a secret would be.
const KEYWORDS: &str = "true false null none nil undefined string required optional include omit same-origin \
    password redacted disabled enabled dummy fake made-up unused placeholder";

/// Passwords that come with a program, and are ordinary words everywhere else.
const DEFAULTS: &str = "postgres postgresql changeme localhost rabbitmq keycloak minioadmin wordpress";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Secrecy {
    None,
    /// Such as `widget_key`: a secret if the value looks like one.
    Possible,
    /// Such as `token`, which has other meanings.
    Likely,
    Certain,
}

impl Secrecy {
    pub fn of(name: &str) -> Self {
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
        let (rest, last) = split_last_word(name);
        let last = last.to_ascii_lowercase();
        if name.contains('/')
            || !CLUES.iter().any(|clue| last.contains(clue.trim_start_matches('_')) || last == "base")
        {
            return Self::None;
        }
        let (rest, before) = split_last_word(rest);
        let joined = [split_last_word(rest).1, before, &last].concat().to_ascii_lowercase();
        let is_variable = !before.is_empty() && !name.contains(char::is_lowercase);
        match &*last {
            _ if CERTAIN_ENDINGS.split(' ').any(|ending| joined.ends_with(ending)) => Self::Certain,
            "key" if name == "KEY" => Self::Possible,
            "key" if before.is_empty() || is_among(PLAIN_KEYS, before) => Self::None,
            "key" if is_variable || is_among(SECRET_KEYS, before) => Self::Likely,
            "pass" | "pwd" | "pat" if is_variable || is_among("db smtp mail user admin", before) => {
                Self::Likely
            }
            "token" if is_among(PLAIN_TOKENS, before) => Self::None,
            "authorization" | "cookie" | "credential" | "credentials" | "secrets" | "jwt" => Self::Likely,
            "key" | "pass" | "pwd" | "auth" | "tokens" | "cookies" => Self::Possible,
            _ if last.ends_with("token") && !is_among(PLAIN_TOKENS, &last[..last.len() - 5]) => Self::Likely,
            _ => Self::None,
        }
    }

    /// How secret the member `key` is, in a map that stands under this name.
    pub fn handed_to(self, key: &str) -> Self {
        match self {
            Self::None | Self::Possible => Self::None,
            _ if is_among(DESCRIPTIONS, key) || is_among(OWNERS, key) => Self::Possible,
            _ => Self::Likely,
        }
    }

    /// Whether `value`, which is all that the name holds, is a secret.
    pub fn covers(self, value: &str) -> bool {
        match self {
            Self::None => false,
            Self::Possible => looks_random(value),
            _ => !is_placeholder(value) && !is_path(value),
        }
    }

    /// Whether it is unlike enough to ordinary words to be removed wherever it is echoed.
    pub fn is_worth_learning(self, value: &str) -> bool {
        match self {
            Self::Certain => !is_among(DEFAULTS, value),
            Self::Likely => value.len() >= 12 || !reads_as_words(value),
            _ => looks_random(value),
        }
    }
}

/// `X-Api-Key`, `api_key` and `APIKey` all end in the word `key`.
fn split_last_word(name: &str) -> (&str, &str) {
    let name = name.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
    let rest = name.trim_end_matches(|c: char| c.is_ascii_lowercase() || c.is_ascii_digit());
    let start = match rest.ends_with(|c: char| c.is_ascii_uppercase()) {
        true if name[rest.len()..].contains(char::is_lowercase) => rest.len() - 1,
        true => rest.trim_end_matches(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit()).len(),
        false => rest.len(),
    };
    name.split_at(start)
}

/// Nothing, a keyword, or a reference such as `$TOKEN`, `{env:KEY}` or `<your key>`.
pub(super) fn is_placeholder(value: &str) -> bool {
    let is_variable = |name: &str| {
        name.starts_with(['{', '('])
            || (name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
                && (reads_as_words(name) || !name.contains(char::is_lowercase)))
    };
    let is_enclosed =
        |(open, close)| value.starts_with(open) && value.ends_with(close) && !value.contains('"');
    value.trim_matches(['*', '.', '…', ' ']).is_empty()
        || value.starts_with(REMOVED)
        || is_among(KEYWORDS, value)
        || value.split("%s").all(|rest| rest.len() <= 1) && value.contains("%s")
        || value.strip_prefix('$').is_some_and(is_variable)
        || [('{', '}'), ('<', '>')].into_iter().any(is_enclosed)
}

/// What a model or a parser calls a token: a short word, or punctuation.
pub(super) fn is_token_of_text(value: &str) -> bool {
    value.len() < 4 || (value.len() < 8 && reads_as_words(value))
}

/// The file that holds a secret is not one.
fn is_path(value: &str) -> bool {
    ["/", "~/", "./"].iter().any(|start| value.starts_with(start))
        && (value.contains('.') || !value.contains(char::is_uppercase))
}

/// Whether it could be words, or a name in code.
pub(super) fn reads_as_words(text: &str) -> bool {
    const WORD_LENGTH_MAX: usize = 15;
    let bytes = text.as_bytes();
    let count = |is: fn(&u8) -> bool| bytes.iter().filter(|byte| is(byte)).count();
    let (upper, lower) = (count(u8::is_ascii_uppercase), count(u8::is_ascii_lowercase));
    let is_one_word = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic()
            && b.is_ascii_alphabetic()
            && (b.is_ascii_lowercase() || a.is_ascii_uppercase())
    };
    bytes.iter().all(|byte| byte.is_ascii_alphabetic() || b"_-. ".contains(byte))
        && bytes.chunk_by(is_one_word).all(|word| word.len() <= WORD_LENGTH_MAX)
        && (upper * 3 <= lower + 3 || lower == 0 || text.contains(['.', '_']))
}

pub(super) fn looks_random(text: &str) -> bool {
    let is_in_key = |byte: u8| byte.is_ascii_alphanumeric() || b"_-+/=".contains(&byte);
    text.len() >= 16
        && text.bytes().all(is_in_key)
        && text.split(['_', '-', '/']).any(|part| part.len() >= 13 && !reads_as_words(part))
}

/// `Bearer abc` is echoed as `abc`.
pub(super) fn without_scheme(value: &str) -> &str {
    value
        .split_once(' ')
        .filter(|(scheme, _)| is_among("bearer basic token apikey", scheme))
        .map_or(value, |it| it.1)
}
