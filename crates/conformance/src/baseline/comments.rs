//! The comments in a baseline, which YAML's reader drops and a new baseline must keep.

use sessim_wire::text::Source;
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub(super) struct Comments {
    /// By id or key: the lines above it, and the end of its own line.
    by_key: BTreeMap<String, (String, String)>,
    pub at_end: String,
}

impl Comments {
    pub fn of(text: &str) -> Self {
        let (mut by_key, mut above) = (BTreeMap::new(), String::new());
        for line in text.lines() {
            let content = line.trim_start().trim_start_matches(['-', ' ']);
            if content.starts_with('#') {
                above += &format!("{}{content}\n", if line.starts_with(' ') { "  " } else { "" });
            } else if let Some(key) = content.split([':', ' ']).next().filter(|key| !key.is_empty()) {
                let comments = (std::mem::take(&mut above), trailing(content).to_owned());
                by_key.entry(key.trim_matches(['"', '\'']).to_owned()).or_insert(comments);
            }
        }
        Self { by_key, at_end: above }
    }

    pub fn has(&self, key: &str) -> bool {
        self.by_key.get(key).is_some_and(|(above, after)| !above.is_empty() || !after.is_empty())
    }

    /// `line`, with the comments that `key` had.
    pub fn around(&self, key: &str, line: &str) -> String {
        let (above, after) = self.by_key.get(key).cloned().unwrap_or_default();
        format!("{above}{line}{after}\n")
    }
}

/// A `#` starts a comment if the line means the same without it. Otherwise it is inside quotes.
fn trailing(line: &str) -> &str {
    /// Each costs a parse of the line.
    const TRIED_MAX: usize = 8;
    let meaning = |text: &str| Source::new("", text).parse().ok();
    let mut starts = line.match_indices(" #").map(|(start, _)| start).take(TRIED_MAX);
    let start = starts.find(|start| meaning(&line[..*start]).is_some_and(|cut| Some(cut) == meaning(line)));
    start.map_or("", |start| &line[start..])
}
