//! One pass over a text, and over each layer of escapes in it, for all kinds of secret.

use std::borrow::Cow;
use std::ops::Range;

use super::escapes::Unescaped;
use super::homes::Homes;
use super::known::Known;
use super::{REMOVED, labels, names, shapes};

/// JSON in a string in JSON in a URL is three layers.
const LAYERS_MAX: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Secret,
    /// The text ends in what may be the start of a secret.
    Begun,
    Home,
}

#[derive(Clone)]
pub(super) struct Found {
    pub range: Range<usize>,
    pub kind: Kind,
}

/// What has been found in one layer.
pub(super) struct Finds<'a> {
    pub text: &'a [u8],
    /// It is a stream, and more may follow.
    pub goes_on: bool,
    found: Vec<Found>,
    to_learn: Vec<Range<usize>>,
}

impl Finds<'_> {
    pub fn add(&mut self, kind: Kind, range: Range<usize>) {
        if !range.is_empty() {
            self.found.push(Found { range, kind });
        }
    }

    /// A secret that is also to be removed wherever it is echoed.
    pub fn learn(&mut self, range: Range<usize>) {
        self.to_learn.push(range.clone());
        self.add(Kind::Secret, range);
    }

    /// What is not a secret as it stands, but may become one if it reaches the end.
    pub fn suspect(&mut self, range: Range<usize>) {
        if self.goes_on && range.end == self.text.len() {
            self.add(Kind::Begun, range);
        }
    }

    /// Where the run of such bytes that starts at `from` ends.
    pub fn run(&self, from: usize, is_in: impl Fn(u8) -> bool) -> usize {
        from + self.text[from..].iter().take_while(|byte| is_in(**byte)).count()
    }

    pub fn str(&self, range: Range<usize>) -> &str {
        str::from_utf8(&self.text[range]).unwrap_or_default()
    }
}

/// A table from the first three bytes at a place, in either case, to the searches that could match there.
#[derive(Clone)]
struct Clues(Box<[u8; 1 << 16]>);

const SHAPE: u8 = 1;
const LABEL: u8 = 2;
const KNOWN: u8 = 4;
const HOME: u8 = 8;

impl Clues {
    #[inline(always)]
    fn slot(window: u32) -> usize {
        (((window | 0x20_2020) << 8).wrapping_mul(0x9e37_79b1) >> 16) as usize
    }

    fn add(&mut self, word: &[u8], search: u8) {
        if let [a, b, c, ..] = *word {
            self.0[Self::slot(u32::from_le_bytes([a, b, c, 0]))] |= search;
        }
    }

    /// The next place at which some search could match. Every byte of a recording passes through this loop.
    fn next(&self, text: &[u8], mut at: usize) -> Option<(usize, u8)> {
        let table = &*self.0;
        while let Some(bytes) = text.get(at..).and_then(<[u8]>::first_chunk) {
            let word = u64::from_le_bytes(*bytes);
            let any = table[Self::slot(word as u32)]
                | table[Self::slot((word >> 8) as u32)]
                | table[Self::slot((word >> 16) as u32)]
                | table[Self::slot((word >> 24) as u32)]
                | table[Self::slot((word >> 32) as u32)]
                | table[Self::slot((word >> 40) as u32)];
            if any != 0 {
                break;
            }
            at += 6;
        }
        while let Some(&[a, b, c, ..]) = text.get(at..) {
            match table[Self::slot(u32::from_le_bytes([a, b, c, 0]))] {
                0 => at += 1,
                searches => return Some((at, searches)),
            }
        }
        None
    }
}

#[derive(Clone)]
pub(super) struct Search {
    clues: Clues,
    pub known: Known,
    homes: Option<Homes>,
}

impl Default for Search {
    fn default() -> Self {
        let mut clues = Clues(Box::new([0; _]));
        shapes::starts().for_each(|start| clues.add(start.as_bytes(), SHAPE));
        names::CLUES.iter().for_each(|word| clues.add(word.as_bytes(), LABEL));
        Self { clues, known: Known::default(), homes: None }
    }
}

impl Search {
    pub fn with_homes(homes: Homes) -> Self {
        let mut search = Self::default();
        homes.starts().for_each(|start| search.clues.add(start.as_bytes(), HOME));
        Self { homes: Some(homes), ..search }
    }

    pub fn remember(&mut self, secret: &str) {
        // Output is often quoted line by line.
        let lines = secret.lines().filter(|line| names::looks_random(line));
        for secret in lines.chain([secret.trim()]) {
            self.known
                .add(secret.as_bytes())
                .into_iter()
                .flatten()
                .for_each(|end| self.clues.add(end, KNOWN));
        }
    }

    /// Whether JSON that spells no letter as an escape may hold anything to remove.
    pub fn has_clue(&self, json: &[u8]) -> bool {
        let mut from = 0;
        while let Some((at, searches)) = self.clues.next(json, from) {
            let rest = &json[at..];
            let begins = |word: &str| {
                rest.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word.as_bytes()))
            };
            if (searches & SHAPE != 0 && shapes::starts().any(begins))
                || (searches & LABEL != 0 && names::CLUES.into_iter().any(begins))
                || (searches & KNOWN != 0 && self.known.may_be_at(rest))
                || (searches & HOME != 0 && self.homes.iter().flat_map(Homes::starts).any(begins))
            {
                return true;
            }
            from = at + 1;
        }
        self.known.has_escapable && memchr::memchr(b'\\', json).is_some()
    }

    /// What `text` holds, in order, and the secrets to learn from it.
    pub fn all(&self, text: &str, goes_on: bool) -> (Vec<Found>, Vec<String>) {
        let (mut all, mut secrets, mut layers) = (Vec::new(), Vec::new(), Vec::<Unescaped>::new());
        loop {
            let layer = layers.last().map_or(text.as_bytes(), |layer| &layer.text);
            let finds = self.in_layer(layer, goes_on);
            let whole = finds.to_learn.iter().filter(|range| !goes_on || range.end < layer.len());
            secrets.extend(whole.map(|range| finds.str(range.clone()).to_owned()));
            for Found { range, kind } in finds.found {
                let range = layers.iter().rev().fold(range, |range, layer| layer.source(range));
                let range = text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end);
                all.push(Found { range, kind });
            }
            match Unescaped::of(layer, goes_on) {
                Some(inner) if layers.len() < LAYERS_MAX => layers.push(inner),
                _ => break,
            }
        }
        all.sort_by_key(|found| found.range.start);
        (all, secrets)
    }

    fn in_layer<'a>(&self, text: &'a [u8], goes_on: bool) -> Finds<'a> {
        let mut finds = Finds { text, goes_on, found: Vec::new(), to_learn: Vec::new() };
        // Each search goes on from where it has read to, so that the work grows in step with the text.
        let (mut from, mut shapes_from, mut labels_from) = (0, 0, 0);
        while let Some((at, searches)) = self.clues.next(text, from) {
            if searches & SHAPE != 0 && at >= shapes_from {
                shapes_from = shapes::find(&mut finds, at).unwrap_or(at);
            }
            if searches & LABEL != 0 && at >= labels_from {
                labels_from = labels::find(&mut finds, at).unwrap_or(at);
            }
            if searches & KNOWN != 0 {
                self.known.find(&mut finds, at);
            }
            if let Some(homes) = self.homes.as_ref().filter(|_| searches & HOME != 0) {
                homes.find(&mut finds, at);
            }
            from = at + 1;
        }
        if goes_on {
            self.suspect_last_word(&mut finds);
        }
        finds
    }

    /// A word that is still too short for any search to know it.
    fn suspect_last_word(&self, finds: &mut Finds) {
        let text = finds.text;
        for start in text.len().saturating_sub(64)..text.len() {
            if start > 0 && text[start - 1].is_ascii_alphanumeric() {
                continue;
            }
            let mut starts = shapes::prefixes().chain(self.homes.iter().flat_map(Homes::starts));
            let word = &text[start..];
            if starts.any(|it| it.as_bytes().starts_with(word)) || self.known.has_start(word) {
                return finds.suspect(start..text.len());
            }
        }
    }
}

/// Joins those that overlap.
pub(super) fn merge(found: impl Iterator<Item = Found>) -> Vec<Found> {
    let mut merged = Vec::<Found>::new();
    for next in found {
        match merged.last_mut() {
            Some(last) if next.range.start < last.range.end => {
                last.range.end = last.range.end.max(next.range.end);
                last.kind = if last.kind == next.kind { next.kind } else { Kind::Secret };
            }
            _ => merged.push(next),
        }
    }
    merged
}

/// That part of `text`, with marks for what was found. `is_marked` says that the part before ended in a mark.
pub(super) fn replace<'a>(
    text: &'a str,
    part: Range<usize>,
    found: &[Found],
    is_marked: &mut bool,
) -> Cow<'a, str> {
    let (mut out, mut at) = (String::new(), part.start);
    if part.is_empty() {
        return "".into();
    }
    for Found { range, kind } in
        found.iter().filter(|it| it.range.start < part.end && it.range.end > part.start)
    {
        out += &text[at..range.start.max(at)];
        if range.start >= part.start || !*is_marked {
            out += if *kind == Kind::Home { "~" } else { REMOVED };
        }
        at = range.end.min(part.end);
    }
    *is_marked = at == part.end;
    if at == part.start { text[part].into() } else { (out + &text[at..part.end]).into() }
}
