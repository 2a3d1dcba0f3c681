//! Secrets that are known by their value, whole or cut.

use std::collections::BTreeSet;

use super::search::{Finds, Kind};

/// Shorter values are too likely to occur by chance.
const LENGTH_MIN: usize = 8;
/// Where a text says that it was cut, this many characters of a secret's start or end are enough to remove.
const END_SIZE: usize = 6;
/// Past these a secret is still removed where its shape or its name shows.
const LENGTH_MAX: usize = 16 << 10;
const COUNT_MAX: usize = 10_000;
const CUT_MARKS: [&str; 3] = ["…", "...", "**"];

#[derive(Clone, Default)]
pub(super) struct Known {
    forwards: BTreeSet<Vec<u8>>,
    backwards: BTreeSet<Vec<u8>>,
    /// JSON would spell one of them with a backslash.
    pub has_escapable: bool,
}

fn starting_with<'a>(set: &'a BTreeSet<Vec<u8>>, start: &'a [u8]) -> impl Iterator<Item = &'a Vec<u8>> {
    use std::ops::Bound::{Included, Unbounded};
    set.range::<[u8], _>((Included(start), Unbounded)).take_while(move |secret| secret.starts_with(start))
}

fn reversed(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().rev().copied().collect()
}

impl Known {
    pub fn len(&self) -> usize {
        self.forwards.len()
    }

    pub fn longest(&self) -> usize {
        self.forwards.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// Gives the two ends at which [`Self::find`] must be called, if it is new.
    pub fn add<'a>(&mut self, secret: &'a [u8]) -> Option<[&'a [u8]; 2]> {
        let fits = (LENGTH_MIN..=LENGTH_MAX).contains(&secret.len()) && self.len() < COUNT_MAX;
        (fits && self.forwards.insert(secret.to_vec())).then(|| {
            self.backwards.insert(reversed(secret));
            let ends = [&secret[..END_SIZE], &secret[secret.len() - END_SIZE..]];
            self.has_escapable |= ends[0].iter().any(|byte| matches!(byte, b'"' | b'\\' | ..b' '));
            ends
        })
    }

    pub fn has_start(&self, start: &[u8]) -> bool {
        starting_with(&self.forwards, start).next().is_some()
    }

    /// Whether `text` starts with either end of a secret.
    pub fn may_be_at(&self, text: &[u8]) -> bool {
        text.get(..END_SIZE).is_some_and(|end| {
            self.has_start(end) || starting_with(&self.backwards, &reversed(end)).next().is_some()
        })
    }

    pub fn find(&self, finds: &mut Finds, at: usize) {
        let text = finds.text;
        let Some(end) = text.get(at..at + END_SIZE) else {
            return if self.has_start(&text[at..]) {
                finds.suspect(at..text.len())
            };
        };
        for secret in starting_with(&self.forwards, end) {
            let length = secret.iter().zip(&text[at..]).take_while(|(a, b)| a == b).count();
            let rest = &text[at + length..];
            if length == secret.len()
                || CUT_MARKS.iter().any(|mark| rest.starts_with(mark.as_bytes()))
                || (rest.is_empty() && length >= LENGTH_MIN && !finds.goes_on)
            {
                finds.add(Kind::Secret, at..at + length);
            } else {
                finds.suspect(at..at + length);
            }
        }
        let stop = at + END_SIZE;
        for secret in starting_with(&self.backwards, &reversed(end)) {
            let length = secret.iter().zip(text[..stop].iter().rev()).take_while(|(a, b)| a == b).count();
            let before = &text[..stop - length];
            if CUT_MARKS.iter().any(|mark| before.ends_with(mark.as_bytes()))
                || (before.is_empty() && length >= LENGTH_MIN)
            {
                finds.add(Kind::Secret, stop - length..stop);
            }
        }
    }
}
