//! Paths that give a user's name away.

use super::search::{Finds, Kind};

const FOLDERS: [&str; 2] = ["/home/", "/Users/"];

/// The ways in which our own home is spelt.
#[derive(Clone)]
pub(super) struct Homes(Vec<String>);

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.@-".contains(&byte)
}

impl Homes {
    pub fn of(home: &str) -> Self {
        let home = home.trim_end_matches('/');
        // Claude names a project's folder after its path, with dashes.
        let dashed = home.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        // OpenCode also gives a path without its first slash.
        let relative = home.strip_prefix('/').filter(|rest| rest.contains('/'));
        let forms = [home, &dashed].into_iter().chain(relative).filter(|form| form.len() > 2);
        Self(forms.map(str::to_owned).collect())
    }

    pub fn starts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str).chain(FOLDERS)
    }

    /// Only where a path starts: `src/pages/home/` and `https://host/home/` are nobody's home.
    pub fn find(&self, finds: &mut Finds, at: usize) {
        let (before, rest) = finds.text.split_at(at);
        let is_dashed = rest.starts_with(b"-");
        let starts_path = match before.last() {
            _ if is_dashed => before.ends_with(b"/"),
            Some(&byte) if is_in_name(byte) || b"/~*)]}".contains(&byte) => before.ends_with(b"file://"),
            _ => true,
        };
        let Some(start) = self.starts().find(|start| starts_path && rest.starts_with(start.as_bytes()))
        else {
            return;
        };
        let from = at + start.len();
        let end = if is_dashed {
            finds.run(from, |b| b.is_ascii_alphanumeric())
        } else {
            finds.run(from, is_in_name)
        };
        let name = finds.str(from..end).trim_end_matches('.');
        let is_file = name.rsplit_once('.').is_some_and(|(_, ending)| ending.len() <= 4)
            && finds.text.get(end) != Some(&b'/');
        match (FOLDERS.contains(&start), name.len()) {
            (false, 0) => finds.add(Kind::Home, at..from),
            (true, length @ 1..) if !is_file => finds.add(Kind::Home, at..from + length),
            _ => {}
        }
    }
}
