//! Draws the TUI as the two real generations do. No I/O.

use std::fmt::Write;

use super::state::{Backtrack, Entry, STATUS_TABS, Tui};
use crate::codex::script::Generation;

const WIDTH: usize = 72;
const HEIGHT: usize = 24;
/// Of a longer text, only the end is shown.
const TEXT_ROWS_MAX: usize = 500;
const HINT: &str = "Ask Codex to do anything";
const WORKING: &str = "• Working (0s • esc to interrupt)";

/// Remembers what is on the terminal, to write only what changed.
#[derive(Default)]
pub(super) struct Painter {
    /// Inline: how many entries have been printed. `None` until the banner has been.
    printed: Option<usize>,
    /// Inline: the rows that are redrawn, with the input line among them. Full screen: all rows.
    rows: Vec<String>,
    input_row: usize,
}

impl Painter {
    /// The bytes that set the terminal up.
    pub(super) fn start(generation: Generation) -> &'static str {
        match generation {
            Generation::Inline => "\x1b[?2004h",
            Generation::FullScreen => "\x1b[?2004h\x1b[?1049h\x1b[2J",
        }
    }

    /// The bytes that hand the terminal back.
    pub(super) fn finish(generation: Generation) -> &'static str {
        match generation {
            Generation::Inline => "\r\x1b[J\x1b[?2004l",
            Generation::FullScreen => "\x1b[?1049l\x1b[?2004l",
        }
    }

    pub(super) fn paint(&mut self, tui: &Tui) -> String {
        match tui.quirks.generation {
            Generation::Inline => self.inline(tui),
            Generation::FullScreen => self.full_screen(tui),
        }
    }

    fn inline(&mut self, tui: &Tui) -> String {
        let mut history = Vec::new();
        let mut rows = Vec::new();
        if tui.loading {
            rows.extend(banner(tui, "loading"));
        } else {
            if self.printed.is_none() {
                history
                    .extend(banner(tui, &format!("{} {}", tui.model, tui.effort.as_deref().unwrap_or(""))));
            }
            history.extend(
                tui.entries[self.printed.unwrap_or(0)..].iter().flat_map(|entry| entry_rows(tui, entry)),
            );
            self.printed = Some(tui.entries.len());
        }
        match tui.dialogs.front() {
            Some(dialog) => {
                rows.extend(dialog.rows().iter().map(|row| clip(row, WIDTH)));
            }
            None => {
                rows.extend(progress(tui));
                rows.extend([input_line(tui), String::new(), footer(tui)]);
            }
        }
        let input_row = rows.len() - 3;
        if history.is_empty() && rows == self.rows {
            return String::new();
        }
        let mut out = if self.input_row > 0 { format!("\x1b[{}A", self.input_row) } else { String::new() };
        let text: Vec<String> = history.iter().chain(&rows).map(|row| styled(row)).collect();
        let _ = write!(out, "\r\x1b[J{}\x1b[2A\x1b[{}G", text.join("\r\n"), cursor_column(tui));
        (self.rows, self.input_row) = (rows, input_row);
        out
    }

    fn full_screen(&mut self, tui: &Tui) -> String {
        let bottom = match (tui.dialogs.front(), tui.tab) {
            (Some(dialog), _) => dialog.rows().iter().take(HEIGHT).map(|row| clip(row, WIDTH)).collect(),
            (None, Some(tab)) => status_tab(tui, tab),
            (None, None) => vec!["─".repeat(WIDTH), input_line(tui), "─".repeat(WIDTH), footer(tui)],
        };
        let mut rows = vec![
            String::new(),
            "  >_ OpenAI Codex (v0.177.3)".to_owned(),
            format!("     {}", clip(&tui.directory, 60)),
        ];
        rows.extend(tui.entries.iter().flat_map(|entry| entry_rows(tui, entry)));
        rows.extend(progress(tui));
        let room = HEIGHT - bottom.len();
        rows.drain(..rows.len().saturating_sub(room));
        rows.resize(room, String::new());
        rows.extend(bottom);
        let mut out = String::new();
        for (index, row) in rows.iter().enumerate() {
            let old = self.rows.get(index).map_or("", String::as_str);
            if row == old {
                continue;
            }
            // Cells that are already right are skipped, so the bytes alone do not spell the row.
            let restyled = row.starts_with('›');
            let same = if restyled {
                0
            } else {
                row.chars().zip(old.chars()).take_while(|(new, old)| new == old).count()
            };
            let changed: String = row.chars().skip(same).collect();
            let _ = write!(out, "\x1b[{};{}H{}\x1b[K", index + 1, same + 1, styled(&changed));
        }
        if !out.is_empty() {
            let (row, column) = if tui.tab.is_some() || !tui.dialogs.is_empty() {
                (HEIGHT, 1)
            } else {
                (HEIGHT - 2, cursor_column(tui))
            };
            let _ = write!(out, "\x1b[{row};{column}H");
        }
        self.rows = rows;
        out
    }
}

fn clip(text: &str, width: usize) -> String {
    text.chars().take(width).map(|char| if char.is_control() { ' ' } else { char }).collect()
}

/// A text on as many rows as it needs, behind a mark.
fn wrapped(mark: char, text: &str, rows_max: usize) -> Vec<String> {
    let end = &text[text.ceil_char_boundary(text.len().saturating_sub(rows_max * WIDTH))..];
    let lines = end.split('\n').map(|line| Vec::from_iter(clip(line, usize::MAX).chars()));
    let mut rows = Vec::new();
    for line in lines {
        rows.extend(line.chunks(WIDTH).map(|row| format!("  {}", String::from_iter(row))));
        rows.extend(line.is_empty().then(|| "  ".to_owned()));
    }
    rows.drain(..rows.len().saturating_sub(rows_max));
    rows[0].replace_range(..1, &mark.to_string());
    rows
}

/// What a turn shows while it runs.
fn progress(tui: &Tui) -> Vec<String> {
    let mut rows = if tui.partial.is_empty() { Vec::new() } else { wrapped('•', &tui.partial, HEIGHT / 2) };
    rows.extend(tui.working.then(|| WORKING.to_owned()));
    rows
}

fn input_line(tui: &Tui) -> String {
    match tui.input.chars().count() {
        0 => "›".to_owned(),
        count if count > WIDTH => format!("› [Pasted Content {count} chars]"),
        _ => format!("› {}", clip(&tui.input, WIDTH)),
    }
}

fn cursor_column(tui: &Tui) -> usize {
    input_line(tui).chars().count().max(2) + 1
}

/// An empty input line shows a faint hint.
fn styled(row: &str) -> String {
    if row == "›" { format!("› \x1b[2m{HINT}\x1b[0m") } else { row.to_owned() }
}

fn footer(tui: &Tui) -> String {
    match tui.backtrack {
        _ if tui.loading => return "  ? for shortcuts".to_owned(),
        Backtrack::Primed => return "  esc again to edit previous message".to_owned(),
        Backtrack::At(_) => return "  Browsing transcript · ←→ prompts · ↵ rewind · esc back".to_owned(),
        Backtrack::Off => {}
    }
    clip(
        &format!("  {} {} · {}", tui.model, tui.effort.as_deref().unwrap_or("default"), tui.directory),
        WIDTH,
    )
}

fn boxed(rows: &[String]) -> Vec<String> {
    let rows: Vec<String> = rows.iter().map(|row| clip(row, WIDTH - 4)).collect();
    let width = rows.iter().map(|row| row.chars().count()).max().unwrap_or(0);
    let edge = "─".repeat(width + 2);
    let body = rows.iter().map(|row| format!("│ {row:width$} │"));
    [format!("╭{edge}╮")].into_iter().chain(body).chain([format!("╰{edge}╯")]).collect()
}

fn banner(tui: &Tui, model: &str) -> Vec<String> {
    boxed(&[
        ">_ OpenAI Codex (v0.146.1)".to_owned(),
        format!("model:     {model}   /model to change"),
        format!("directory: {}", tui.directory),
    ])
}

fn field(name: &str, value: &str) -> String {
    format!(" {name:22}{value}")
}

fn entry_rows(tui: &Tui, entry: &Entry) -> Vec<String> {
    match entry {
        Entry::User(text) => wrapped('›', text, HEIGHT / 2),
        Entry::Agent(text) => wrapped('•', text, TEXT_ROWS_MAX),
        Entry::Plain(text) => vec![clip(text, WIDTH)],
        Entry::Status(thread) => {
            let mut rows = vec![" >_ OpenAI Codex (v0.146.1)".to_owned(), field("Model:", &tui.model)];
            rows.extend(thread.iter().map(|thread| field("Session:", thread)));
            ["/status".to_owned()].into_iter().chain(boxed(&rows)).collect()
        }
    }
}

fn status_tab(tui: &Tui, tab: usize) -> Vec<String> {
    let line = match tui.shown_thread() {
        Some(thread) if tab == STATUS_TABS - 1 => field("Session:", &thread),
        _ if tab == 0 => field("Model:", &tui.model),
        _ => field("Server:", "Local"),
    };
    vec![
        "  >_ Session status".to_owned(),
        "   Overview   Configuration   Session".to_owned(),
        format!(" {}", clip(&line, WIDTH)),
        "  ←/→ tabs · ↑/↓/j/k select · c copy all · esc close".to_owned(),
    ]
}
