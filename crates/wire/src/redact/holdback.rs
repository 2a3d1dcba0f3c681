//! Removes secrets that a streamed reply cuts into pieces, none of which looks like one.
//!
//! A piece that ends in what may be the start of a secret waits, with every line after it, until
//! later pieces show what it is. Other lines come out at once.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::LazyLock;

use serde_json::Value;

use super::search::{Found, Kind, merge, replace};
use super::{REMOVED, Redactor};
use crate::json_text::{Key, parse};

const STREAMS_MAX: usize = 256;
const LINES_MAX: usize = 50_000;
/// How much of a stream is remembered: enough for a name, for one under escapes, and at most for a private key.
const TAIL_SIZE_MIN: usize = 160;
const TAIL_SIZE_NEAR: usize = 1024;
const TAIL_SIZE_MAX: usize = 16 << 10;
/// When a stream can wait no longer, the start of a possible secret is removed if it is at least this long.
const BEGUN_SIZE_MIN: usize = 6;

/// Codex and OpenCode put a piece under `delta`.
static DELTA: LazyLock<Key> = LazyLock::new(|| Key::new("delta"));
/// Claude and the models' APIs put it in a map there, and ACP in an update whose kind ends in `_chunk`.
static UPDATE: LazyLock<Key> = LazyLock::new(|| Key::new("sessionUpdate"));
static PIECES: LazyLock<[Key; 5]> =
    LazyLock::new(|| ["text", "thinking", "partial_json", "content", "arguments"].map(Key::new));
/// Others put it under any of these, in a message that has no `id`.
static LOOSE_PIECES: LazyLock<[Key; 5]> =
    LazyLock::new(|| ["text", "chunk", "data", "content", "output"].map(Key::new));
static ID: LazyLock<Key> = LazyLock::new(|| Key::new("id"));
static METHOD: LazyLock<Key> = LazyLock::new(|| Key::new("method"));
static PART: LazyLock<Key> = LazyLock::new(|| Key::new("part"));
/// The keys, such as a message's id, that tell apart streams that run at the same time.
static NAMES: LazyLock<Vec<Key>> = LazyLock::new(|| {
    let names =
        "itemId item_id partID toolCallId parent_tool_use_id sessionId sessionID session_id session threadId";
    names.split(' ').map(Key::new).collect()
});

/// Takes lines, each with a tag, and gives them back in the same order without their secrets.
pub struct Holdback<T> {
    lines: VecDeque<Line<T>>,
    /// How many lines have been given back.
    given: usize,
    streams: BTreeMap<String, Stream>,
}

struct Line<T> {
    tag: T,
    text: String,
    /// Where its piece lies, until that has been judged.
    piece: Option<Range<usize>>,
    is_json: bool,
}

#[derive(Default)]
struct Stream {
    /// The end of what has been judged, then the pieces that wait.
    text: String,
    /// The number of each line that waits, and where its piece lies in `text`.
    waiting: VecDeque<(usize, Range<usize>)>,
    is_marked: bool,
    /// The number of its latest line.
    latest: usize,
}

impl<T> Default for Holdback<T> {
    fn default() -> Self {
        Self { lines: VecDeque::new(), given: 0, streams: BTreeMap::new() }
    }
}

/// Where a message's piece of a streamed reply lies, without the quotes.
pub(super) fn piece_of(json: &str) -> Option<Range<usize>> {
    let is_chunk = || UPDATE.string(json).is_some_and(|kind| json[kind].ends_with("_chunk"));
    let inner = || PIECES.iter().find_map(|key| key.string(json));
    DELTA.string(json).or_else(|| (DELTA.is_in(json) || is_chunk()).then(inner).flatten())
}

/// Where a text lies that may be a piece, though its message does not say so.
fn loose_piece_of(json: &str) -> Option<Range<usize>> {
    LOOSE_PIECES.iter().find_map(|key| key.string(json)).filter(|_| !ID.has_scalar(json))
}

/// What the pieces of one stream have in common. `rest` is a message without its piece.
fn stream_of(sender: &str, rest: &str, is_loose: bool) -> String {
    let own = if is_loose { Some(&*METHOD) } else { PART.is_in(rest).then_some(&*ID) };
    let names = NAMES.iter().chain(own).filter_map(|key| key.string(rest)).map(|name| &rest[name]);
    Vec::from_iter([sender].into_iter().chain(names)).join(" ")
}

/// OpenCode may send the whole text so far beside each piece. If the piece ends in part of a secret, that text does
/// too.
fn trim_text_so_far(redactor: &Redactor, json: &mut String) -> Option<()> {
    let place = DELTA.string(json).and(PIECES[0].string(json))?;
    let quoted = place.start - 1..=place.end;
    let so_far: String = parse(json[quoted.clone()].as_bytes()).ok()?;
    let found = merge(redactor.find(&so_far, true).into_iter());
    let trimmed = Value::from(replace(&so_far, 0..so_far.len(), &found, &mut false));
    json.replace_range(quoted, &trimmed.to_string());
    Some(())
}

impl<T> Holdback<T> {
    /// Takes a message that `sender` sent. Says whether it is surely a piece of a streamed reply.
    pub fn message(&mut self, redactor: &Redactor, tag: T, sender: &str, json: &str) -> bool {
        let place = piece_of(json);
        let is_loose = place.is_none();
        let piece_of = if is_loose { loose_piece_of } else { piece_of };
        let split = place.or_else(|| loose_piece_of(json)).and_then(|place| {
            let piece = match &json[place.clone()] {
                plain if memchr::memchr(b'\\', plain.as_bytes()).is_none() => Cow::Borrowed(plain),
                _ => Cow::Owned(parse(&json.as_bytes()[place.start - 1..=place.end]).ok()?),
            };
            let is_removed = |clean: &str| piece_of(clean).is_none_or(|place| clean[place] == *REMOVED);
            // Only the name that holds it shows it to be a secret.
            if is_loose && is_removed(&redactor.json(json)) && redactor.text(&piece) != REMOVED {
                return None;
            }
            // The piece is judged within its stream, and the rest of the message by itself.
            let rest = [&json[..place.start], &json[place.end..]].concat();
            let (text, at) = match redactor.json(&rest) {
                Cow::Borrowed(_) => (json.to_owned(), place.start),
                Cow::Owned(mut text) => {
                    let at = piece_of(&text).filter(Range::is_empty)?.start;
                    text.insert_str(at, &json[place.clone()]);
                    (text, at)
                }
            };
            Some((piece, text, at..at + place.len(), stream_of(sender, &rest, is_loose)))
        });
        let Some((piece, text, place, stream)) = split else {
            self.whole(redactor, tag, json);
            return false;
        };
        self.extend(redactor, stream, &piece, Line { tag, text, piece: Some(place), is_json: true });
        !is_loose
    }

    /// Takes JSON that is part of no stream.
    pub fn whole(&mut self, redactor: &Redactor, tag: T, json: &str) {
        self.lines.push_back(Line {
            tag,
            text: redactor.json(json).into_owned(),
            piece: None,
            is_json: true,
        });
        self.limit(redactor);
    }

    /// Takes the next part of a text that `sender` writes, such as a line of a log.
    pub fn text(&mut self, redactor: &Redactor, tag: T, sender: &str, text: &str) {
        let line = Line { tag, text: text.to_owned(), piece: Some(0..text.len()), is_json: false };
        self.extend(redactor, sender.to_owned(), text, line);
    }

    /// The next line, unless it waits.
    pub fn pop(&mut self) -> Option<(T, String)> {
        let line = self.lines.pop_front_if(|line| line.piece.is_none())?;
        self.given += 1;
        Some((line.tag, line.text))
    }

    /// The tag of the latest line of each stream that waits.
    pub fn waiting(&self) -> impl Iterator<Item = &T> {
        let waiting = self.streams.values().filter(|stream| !stream.waiting.is_empty());
        waiting.map(|stream| &self.lines[stream.latest - self.given].tag)
    }

    /// Ends all waiting. A stream may still go on, and then loses the rest of a secret.
    pub fn settle(&mut self, redactor: &Redactor) {
        self.settle_if(redactor, |_| true);
    }

    /// The same for some streams, chosen by the tag of their latest line.
    pub fn settle_if(&mut self, redactor: &Redactor, is_due: impl Fn(&T) -> bool) {
        for stream in self.streams.values_mut().filter(|stream| !stream.waiting.is_empty()) {
            if is_due(&self.lines[stream.latest - self.given].tag) {
                stream.judge(redactor, true, &mut self.lines, self.given);
            }
        }
    }

    fn limit(&mut self, redactor: &Redactor) {
        if self.lines.len() > LINES_MAX {
            self.settle(redactor);
        }
    }

    fn extend(&mut self, redactor: &Redactor, name: String, piece: &str, line: Line<T>) {
        if self.streams.len() == STREAMS_MAX && !self.streams.contains_key(&name) {
            self.settle(redactor);
            let oldest = self.streams.values().map(|stream| stream.latest).min();
            self.streams.retain(|_, stream| Some(stream.latest) != oldest);
        }
        let stream = self.streams.entry(name).or_default();
        stream.latest = self.given + self.lines.len();
        self.lines.push_back(line);
        let start = stream.text.len();
        stream.text.push_str(piece);
        stream.waiting.push_back((stream.latest, start..stream.text.len()));
        let is_overdue = start - stream.waiting[0].1.start > TAIL_SIZE_MAX;
        stream.judge(redactor, is_overdue, &mut self.lines, self.given);
        self.limit(redactor);
    }
}

impl Stream {
    fn judge<T>(&mut self, redactor: &Redactor, is_due: bool, lines: &mut VecDeque<Line<T>>, given: usize) {
        let (found, size) = (redactor.find(&self.text, true), self.text.len());
        let open = found.iter().find(|found| found.range.end == size).map(|found| found.range.start);
        let is_removed =
            |found: &&Found| found.kind != Kind::Begun || (is_due && found.range.len() >= BEGUN_SIZE_MIN);
        let removed = merge(found.iter().filter(is_removed).cloned());
        let judged = open.filter(|_| !is_due).unwrap_or(size);
        while let Some((number, part)) = self.waiting.pop_front_if(|(_, part)| part.end <= judged) {
            let line = &mut lines[number - given];
            let (place, new) = (line.piece.take(), replace(&self.text, part, &removed, &mut self.is_marked));
            match (place, new) {
                (Some(place), Cow::Owned(new)) if line.is_json => {
                    line.text.replace_range(place.start - 1..=place.end, &Value::from(new).to_string());
                    trim_text_so_far(redactor, &mut line.text);
                }
                (_, Cow::Owned(new)) => line.text = new,
                _ => {}
            }
        }
        // A name may cover much that follows it.
        let bytes = self.text.as_bytes();
        let is_near = memchr::memchr2(b'\\', b'%', bytes).is_some() || redactor.search().has_clue(bytes);
        let needed = self.waiting.front().map_or(size, |(_, part)| part.start);
        let needed = needed.min(open.unwrap_or(size)).max(needed.saturating_sub(TAIL_SIZE_MAX));
        let forgotten = needed.saturating_sub(if is_near { TAIL_SIZE_NEAR } else { TAIL_SIZE_MIN });
        let forgotten = self.text.floor_char_boundary(forgotten);
        self.text.drain(..forgotten);
        self.waiting.iter_mut().for_each(|(_, part)| *part = part.start - forgotten..part.end - forgotten);
    }
}
