//! What is wrong with a file, said so that a person can find and fix it.

use crate::redact::{REMOVED, Redactor};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// Something wrong, at a place in a file.
#[derive(Clone, Debug)]
pub struct Problem {
    path: String,
    text: Arc<str>,
    span: Option<Range<usize>>,
    pub cause: String,
}

impl Problem {
    /// A problem with a whole file or folder.
    pub fn at_path(path: impl fmt::Display, cause: impl Into<String>) -> Self {
        Self::new(&path.to_string(), &"".into(), None, cause.into())
    }

    pub(super) fn new(path: &str, text: &Arc<str>, span: Option<Range<usize>>, cause: String) -> Self {
        // Text copied from a web page has these, and they look like any other space.
        let is_pasted = |span: &Range<usize>| {
            let end = text[span.start..].find('\n').map_or(text.len(), |rest| span.start + rest);
            let mut near = text[..end].rsplit('\n').take(2).map(|line| line.trim_start_matches([' ', '-']));
            near.any(|line| line.starts_with('\u{a0}') || line.contains(":\u{a0}"))
        };
        let cause = match span.as_ref().is_some_and(is_pasted) {
            true => cause + " (there is a no-break space here, which YAML does not take for a space)",
            false => cause,
        };
        Self { path: path.to_owned(), text: text.clone(), span, cause }
    }

    /// `path:line`, or the path alone.
    pub fn place(&self) -> String {
        match &self.span {
            Some(span) => {
                format!("{}:{}", self.path, self.text[..span.start].matches('\n').count() + 1)
            }
            None => self.path.clone(),
        }
    }

    /// The line that it is on, without its indentation.
    pub fn line(&self) -> Option<&str> {
        let text = &*self.text;
        let start = text[..self.span.as_ref()?.start].rfind('\n').map_or(0, |newline| newline + 1);
        text[start..].lines().next().map(str::trim)
    }

    /// The same problem, in a text without secrets on the lines that it quotes.
    pub fn redacted(&self, redactor: &Redactor) -> Self {
        let (mut text, mut span) = (self.text.to_string(), self.span.clone());
        if let Some(span) = &mut span {
            let start = text[..span.start].rfind('\n').map_or(0, |newline| newline + 1);
            let end = text[span.start..].find('\n').map_or(text.len(), |length| span.start + length);
            for secret in redactor.secrets_in(&self.text[start..end]).into_iter().rev() {
                let secret = start + secret.start..start + secret.end;
                let moved = |at: usize| match at <= secret.start {
                    true => at,
                    false => at.max(secret.end) - secret.len() + REMOVED.len(),
                };
                *span = moved(span.start)..moved(span.end);
                text.replace_range(secret, REMOVED);
            }
        }
        Self { path: self.path.clone(), text: text.into(), span, cause: redactor.text(&self.cause).into() }
    }

    /// The cause, then the line quoted.
    pub fn render(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let (path, cause) = (plain(&self.path), plain(&self.cause));
        let Some(span) = self.span.clone() else {
            let title = Level::ERROR.primary_title(format!("{path}: {cause}"));
            return renderer.render(&[annotate_snippets::Group::with_title(title)]);
        };
        let text = &*self.text;
        // An empty span marks where a map or list starts; underline the rest of that line.
        let line_end = text[span.start..].find('\n').map_or(text.len(), |length| span.start + length);
        let span = span.start..if span.is_empty() { line_end } else { span.end.min(line_end) };
        let snippet = Snippet::source(text).path(&path).annotation(AnnotationKind::Primary.span(span));
        let rendered =
            renderer.term_width(160).render(&[Level::ERROR.primary_title(&cause).element(snippet)]);
        // The renderer makes the quoted line harmless but for the eight-bit controls.
        rendered.replace(|c| matches!(c, '\u{80}'..='\u{9f}'), "\u{fffd}")
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place(), self.cause)
    }
}

/// Someone else's text, with all that a terminal would act on written out, except newlines.
pub fn plain(text: &str) -> String {
    let is_active = |c: char| {
        (c.is_control() && c != '\n') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars().fold(String::new(), |mut out, c| {
        if is_active(c) {
            out.extend(c.escape_default())
        } else {
            out.push(c)
        }
        out
    })
}

/// All the problems, each once, in the order of their places.
pub fn render_problems(problems: &[Problem], colour: bool) -> String {
    const SHOWN_MAX: usize = 50;
    let key = |problem: &Problem| {
        (problem.path.clone(), problem.span.as_ref().map(|span| span.start), problem.cause.clone())
    };
    let mut problems: Vec<&Problem> = problems.iter().collect();
    problems.sort_by_cached_key(|problem| key(problem));
    problems.dedup_by_key(|problem| key(problem));
    let render = |problem: &&Problem| problem.redacted(Redactor::shared()).render(colour);
    let mut shown: Vec<String> = problems.iter().take(SHOWN_MAX).map(render).collect();
    if problems.len() > SHOWN_MAX {
        shown.push(format!("… and {} more", problems.len() - SHOWN_MAX));
    }
    shown.join("\n\n")
}

/// The known name that `name` may be a typo for.
pub fn meant<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.chars().take(80).collect::<String>().to_lowercase();
    let distances =
        known.into_iter().map(|other| (strsim::osa_distance(&name, &other.to_lowercase()), other));
    distances.min().filter(|(distance, _)| *distance <= name.len().div_ceil(3)).map(|(_, other)| other)
}

/// Whether `name` is one keystroke away from `known`, and too long for that to be chance.
pub fn is_slip(name: &str, known: &str) -> bool {
    fn stem(name: &str) -> String {
        let stem =
            name.rsplit_once(['-', '_']).filter(|(_, end)| end.len() == 1).map_or(name, |(stem, _)| stem);
        stem.to_lowercase().replace(|c: char| c.is_ascii_digit(), "")
    }
    // `worker2` is no slip for `worker`, nor `worker-b` for `worker-a`.
    let is_numbered = || stem(name) == stem(known) && !name.eq_ignore_ascii_case(known);
    name != known
        && name.len().max(known.len()) >= 4
        && name.len().abs_diff(known.len()) <= 1
        && !is_numbered()
        && strsim::osa_distance(&name.to_lowercase(), &known.to_lowercase()) <= 1
}

/// The end of a message about an unknown `name`: the closest known one, or else all if they are few.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    match meant(name, known.iter().copied()) {
        Some(other) => format!("; did you mean `{other}`?"),
        None if (1..=16).contains(&known.len()) => format!("; the choices are {}", known.join(", ")),
        None => String::new(),
    }
}
