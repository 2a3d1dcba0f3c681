//! Reads the Codex TUI off a pty's output.
//!
//! Codex redraws only the cells that changed, so its bytes mean nothing until a terminal emulator
//! has laid them out. Two generations are understood: the inline one (0.146), whose `/status`
//! prints a box, and the full-screen one (0.177), whose `/status` opens tabs.

use avt::Terminal;

const PROMPT: char = '›';
const THREAD_ID_LEN: usize = 36;

/// What a pty shows now.
pub(super) struct Screen {
    terminal: Terminal,
    /// A blank terminal that has seen only the output since `forget_old_text`.
    recent: Option<Terminal>,
    /// The start of a character whose end has not arrived.
    partial: Vec<u8>,
    revision: usize,
}

impl Screen {
    pub(super) fn new(cols: usize, rows: usize) -> Self {
        Self { terminal: blank((cols, rows)), recent: None, partial: Vec::new(), revision: 0 }
    }

    pub(super) fn feed(&mut self, bytes: &[u8]) {
        self.revision += bytes.len();
        self.partial.extend_from_slice(bytes);
        let unfinished = self.partial.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        let rest = self.partial.split_off(self.partial.len() - unfinished);
        let text = String::from_utf8_lossy(&self.partial);
        self.terminal.feed(&*text);
        if let Some(recent) = &mut self.recent {
            recent.feed(&*text);
        }
        self.partial = rest;
    }

    /// Grows whenever something is drawn.
    pub(super) fn revision(&self) -> usize {
        self.revision
    }

    /// From now on, `thread` ignores every status box that has been printed so far.
    pub(super) fn forget_old_text(&mut self) {
        self.recent = Some(blank(self.terminal.size()));
    }

    /// The text typed into Codex, or `None` if the cursor is not on Codex's input line.
    pub(super) fn input_line(&self) -> Option<String> {
        let row = self.terminal.screen().row(self.terminal.cursor().row)?;
        let (first, rest) = row.cells().split_first()?;
        // An empty line shows a faint hint, which is not input.
        let typed = rest.iter().filter(|cell| !cell.pen().is_faint());
        (first.char() == PROMPT).then(|| typed.map(avt::Cell::char).collect::<String>().trim().to_owned())
    }

    /// Whether the status tabs of the full-screen TUI are open.
    pub(super) fn status_tabs_open(&self) -> bool {
        let footer = self.terminal.screen().visible_rows().filter(|row| used_width(row) > 0).last();
        footer.map(avt::Row::text).is_some_and(|row| row.contains("tabs") && row.contains("esc close"))
    }

    /// The thread id that `/status` is showing.
    pub(super) fn thread(&self) -> Option<String> {
        if self.status_tabs_open() {
            // The conversation shows above the tabs, and may say anything.
            let rows: Vec<_> = rows(&self.terminal).collect();
            let heading = rows.iter().rposition(|row| row.contains(">_ Session status"))?;
            return rows[heading..].iter().rev().find_map(|row| session_line(row));
        }
        // What the model or a command prints is indented, so a box of theirs is not at the edge.
        rows(self.recent.as_ref()?).filter_map(|row| session_line(row.strip_prefix('│')?)).last()
    }

    /// Whether a turn is running. Escape would interrupt it.
    pub(super) fn working(&self) -> bool {
        let end = if self.input_line().is_some() { self.terminal.cursor().row } else { usize::MAX };
        let above: Vec<_> = rows(&self.terminal).take(end).collect();
        // The status line lies below the whole conversation, so the search ends at the last prompt.
        let mut upwards = above.iter().rev().take_while(|row| end == usize::MAX || !row.starts_with(PROMPT));
        upwards.any(|row| is_status_line(row))
    }

    /// Whether Codex has started and waits for input.
    pub(super) fn ready(&self) -> bool {
        self.loaded() && !self.working()
    }

    /// Whether Codex has started.
    pub(super) fn loaded(&self) -> bool {
        let field = |name: &str| {
            rows(&self.terminal)
                .filter_map(|row| Some(row.strip_prefix("│ ")?.strip_prefix(name)?.trim().to_owned()))
                .last()
        };
        let model = field("model:");
        if model.as_ref().is_some_and(|model| model.starts_with("loading")) {
            return false;
        }
        // The banner scrolls away, and the full-screen TUI names its model in the footer only.
        let mut below = rows(&self.terminal).skip(self.terminal.cursor().row + 1);
        let footer =
            self.input_line().is_some() && below.any(|row| row.contains(" · ") && !row.contains("shortcuts"));
        footer || (model.is_some() && field("directory:").is_some())
    }
}

fn blank((cols, rows): (usize, usize)) -> Terminal {
    Terminal::new(cols.max(1), rows.max(1)).expect("both dimensions are positive")
}

fn rows(terminal: &Terminal) -> impl Iterator<Item = String> {
    terminal.screen().visible_rows().map(|row| row.chars().take(used_width(row)).collect())
}

/// Most of a screen is blank, and is not worth turning into text.
fn used_width(row: &avt::Row) -> usize {
    row.cells().iter().rposition(|cell| cell.char() != ' ').map_or(0, |last| last + 1)
}

/// A row such as `• Working (1m 5s • esc to interrupt)`, at the edge of the screen.
fn is_status_line(row: &str) -> bool {
    let time = row.split_once(" • esc to interrupt)").and_then(|(start, _)| Some(start.rsplit_once('(')?.1));
    let is_time = |time: &str| time.ends_with('s') && time.starts_with(|first: char| first.is_ascii_digit());
    !row.starts_with(' ') && time.is_some_and(is_time)
}

/// The id in `Session: <id>`, once all of it has been drawn.
fn session_line(row: &str) -> Option<String> {
    let id = row.trim_start().strip_prefix("Session:")?.split_whitespace().next()?;
    is_thread_id(id).then(|| id.to_owned())
}

/// Whether `text` has the shape of a Codex thread id, a UUID.
pub(super) fn is_thread_id(text: &str) -> bool {
    text.len() == THREAD_ID_LEN
        && text.bytes().enumerate().all(|(at, byte)| match at {
            8 | 13 | 18 | 23 => byte == b'-',
            _ => byte.is_ascii_hexdigit(),
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "0199a213-81c0-7800-8aa1-bbab2a035a53";
    const NEW: &str = "0199a213-81c0-7800-8aa1-000000000002";

    fn showing(text: &str) -> Screen {
        let mut screen = Screen::new(80, 24);
        // One byte at a time splits every character and every escape sequence.
        text.as_bytes().chunks(1).for_each(|byte| screen.feed(byte));
        screen
    }

    #[test]
    fn only_a_new_and_whole_status_box_names_the_thread() {
        let mut screen = showing(&format!("│  Session:   {OLD}  │\r\n"));
        screen.forget_old_text();
        screen
            .feed(format!("• the model says\r\n  Session: {OLD}\r\n│  Session:   {}", &NEW[..30]).as_bytes());
        assert_eq!(screen.thread(), None);
        screen.feed(&NEW.as_bytes()[30..]);
        assert_eq!(screen.thread().as_deref(), Some(NEW));
    }

    #[test]
    fn a_tab_is_read_although_only_changed_cells_were_drawn() {
        let mut screen = showing("  >_ Session status\r\n  Server:   local\r\n  ←/→ tabs · esc close");
        screen.forget_old_text();
        screen.feed(format!("\x1b[2;5Hssion:  {NEW}").as_bytes());
        assert_eq!(screen.thread().as_deref(), Some(NEW));
    }

    #[test]
    fn the_faint_hint_is_not_input_and_a_shell_has_no_input_line() {
        assert_eq!(showing("› \x1b[2mAsk Codex\x1b[0m").input_line().as_deref(), Some(""));
        assert_eq!(showing("› /status").input_line().as_deref(), Some("/status"));
        assert_eq!(showing("› /status\r\n$ ").input_line(), None);
    }

    #[test]
    fn loading_and_working_are_not_ready() {
        let banner = |model: &str| format!("│ model:  {model} │\r\n│ directory: ~ │\r\n");
        assert!(showing(&banner("gpt")).ready());
        assert!(!showing(&banner("loading")).ready());
        assert!(!showing(&(banner("gpt") + "• Working (0s • esc to interrupt)\r\n› ")).ready());
        assert!(showing(&(banner("gpt") + "• Press it (esc to interrupt)\r\n› ")).ready());
        assert!(showing("› \r\n  gpt default · ~\x1b[1;3H").ready());
        assert!(!showing("› \r\n  ← for agents · ? for shortcuts\x1b[1;3H").ready());
    }
}
