//! The manual's tables, in which `explain` looks up the words that no declaration gives a meaning:
//! the glossary, the keys of checks and profiles, settings, error codes and the like.

macro_rules! pages {
    ($($name:literal)*) => {
        &[$((concat!("docs/", $name, ".md"), include_str!(concat!("../../docs/", $name, ".md")))),*]
    };
}

/// Each page's path and text.
pub(super) type Pages<'a> = &'a [(&'a str, &'a str)];

pub(super) const GUIDES: Pages = pages! {
    "glossary" "hosts" "host-checks" "check" "subjects" "guests" "rust" "stand-ins" "reports"
    "fakes/claude" "fakes/codex" "fakes/opencode"
};

/// They are true of the reference runtime alone.
pub(super) const OF_RUNTIME: Pages =
    pages!("runtime/sessions" "runtime/proxy" "runtime/credentials" "runtime/cells" "runtime/ownership");

fn cells(row: &str) -> Vec<String> {
    const LITERAL_BAR: &str = "\0";
    let row = row.trim().replace("\\|", LITERAL_BAR);
    let inner = row.strip_prefix('|').and_then(|rest| rest.strip_suffix('|')).unwrap_or_default();
    inner.split('|').map(|cell| without_links(cell.trim()).replace(LITERAL_BAR, "|")).collect()
}

/// Leaves only `text` of each `[text](address)`.
fn without_links(cell: &str) -> String {
    let link = cell
        .split_once("](")
        .and_then(|(before, rest)| Some((before.rsplit_once('[')?, rest.split_once(')')?)));
    match link {
        Some(((before, text), (_, after))) => format!("{before}{text}{}", without_links(after)),
        None => cell.to_owned(),
    }
}

/// Whether a row's first cell is about `word`, as `Event, trace`, `` `--serve COMMAND` `` and `` `${end}` `` are
/// about `trace`, `serve` and `end`.
fn is_about(cell: &str, word: &str) -> bool {
    let bare = |name: &str| name.trim_matches(['-', '$', '{', '}', '.']).to_lowercase();
    cell.split(", ").any(|part| {
        let name = match part.strip_prefix('`') {
            Some(code) => code.split(['`', ':', ' ', '(']).next().unwrap_or_default(),
            None => part,
        };
        !bare(name).is_empty() && bare(name) == bare(word)
    })
}

/// A paragraph for each table row that is about `word`, with the place where it stands.
pub(super) fn look_up(pages: Pages, word: &str) -> Vec<String> {
    let mut found = Vec::new();
    for (page, text) in pages {
        let (mut heading, mut titles) = (String::new(), Vec::new());
        for line in text.lines() {
            let row = cells(line);
            if line.starts_with("##") {
                heading = format!(", under \"{}\"", line.trim_start_matches(['#', ' ']));
            } else if !line.starts_with('|') {
                titles.clear();
            } else if titles.is_empty() {
                titles = row;
            } else if is_about(&row[0], word) {
                let filled = titles.iter().zip(&row).filter(|(_, cell)| !cell.is_empty());
                let lines = filled.map(|(title, cell)| match title.as_str() {
                    "" => format!("  {cell}\n"),
                    _ => format!("  {title}: {cell}\n"),
                });
                found.push(format!("From {page}{heading}:\n{}", String::from_iter(lines)));
            }
        }
    }
    found
}
