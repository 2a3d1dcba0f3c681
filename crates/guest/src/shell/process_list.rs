//! What `ps` and `pgrep` say of the simulated processes. `None` is for arguments that are not simulated.

use sessim_world::process::ProcessInfo;

const NUMBER_WIDTH: usize = 7;

fn command_line(process: &ProcessInfo) -> String {
    [std::slice::from_ref(&process.name), &process.args].concat().join(" ")
}

/// A column's title, its width if it is set to the right, and its text for a process.
type Column = (&'static str, Option<usize>, fn(&ProcessInfo, u64) -> String);

fn column(name: &str) -> Option<Column> {
    let number = Some(NUMBER_WIDTH);
    Some(match name {
        "pid" => ("PID", number, |it, _| it.id.pid.to_string()),
        "ppid" => ("PPID", number, |it, _| it.parent.to_string()),
        "pgid" | "pgrp" => ("PGID", number, |it, _| it.group.to_string()),
        "sid" | "sess" => ("SID", number, |it, _| it.session.to_string()),
        "etimes" => ("ELAPSED", number, |it, now| (now.saturating_sub(it.id.started) / 1000).to_string()),
        "lstart" => ("STARTED", Some(24), |it, _| date(it.id.started)),
        "rss" => ("RSS", Some(5), |_, _| "65536".into()),
        "%cpu" | "pcpu" => ("%CPU", Some(4), |_, _| "0.0".into()),
        "stat" => ("STAT", None, |_, _| "S".into()),
        "state" | "s" => ("S", None, |_, _| "S".into()),
        "comm" | "ucomm" => ("COMMAND", None, |it, _| it.name.clone()),
        "args" | "command" => ("COMMAND", None, |it, _| command_line(it)),
        "cmd" => ("CMD", None, |it, _| command_line(it)),
        _ => return None,
    })
}

/// As `ctime` shows it, in UTC.
fn date(unix_ms: u64) -> String {
    let (seconds, mut days, mut year, mut month) = (unix_ms / 1000, unix_ms / 86_400_000, 1970, 0);
    let weekday = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"][(days % 7) as usize];
    loop {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let length = [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if days < length {
            break;
        }
        (days, year, month) = (days - length, year + month / 11, (month + 1) % 12);
    }
    let month = &"JanFebMarAprMayJunJulAugSepOctNovDec"[month * 3..][..3];
    let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    format!("{weekday} {month} {:2} {hour:02}:{minute:02}:{second:02} {year}", days + 1)
}

fn numbers(list: &str) -> Option<Vec<u32>> {
    list.split([',', ' ']).map(|number| number.parse().ok()).collect()
}

/// Gives the text, and whether it lists any process. It needs `-o`, and a choice of processes.
pub(super) fn ps(all: &[ProcessInfo], now: u64, args: &[&str]) -> Option<(String, bool)> {
    let (mut columns, mut pids, mut parents) = (Vec::new(), Vec::new(), Vec::new());
    let (mut words, mut wants_all, mut has_titles) = (args.iter().copied(), false, true);
    while let Some(word) = words.next() {
        let letters = word.trim_start_matches('-');
        let (flags, rest) =
            letters.split_at(letters.find(|it| !"Aaexw".contains(it)).unwrap_or(letters.len()));
        let mut value = || rest.get(1..).filter(|joined| !joined.is_empty()).or_else(|| words.next());
        match word {
            "--no-headers" | "--no-heading" | "--no-header" => has_titles = false,
            "--ppid" => parents.extend(numbers(words.next()?)?),
            "--pid" => pids.extend(numbers(words.next()?)?),
            _ if word.starts_with("--") => return None,
            _ if rest.starts_with('p') => pids.extend(numbers(value()?)?),
            _ if rest.starts_with('o') => {
                for field in value()?.split([',', ' ']) {
                    let (title, width, text) = column(field.trim_end_matches('='))?;
                    columns.push((if field.ends_with('=') { "" } else { title }, width, text));
                }
            }
            _ if rest.is_empty() => {}
            _ => return None,
        }
        wants_all |= flags.contains(['A', 'e', 'x']);
    }
    if columns.is_empty() || (!wants_all && pids.is_empty() && parents.is_empty()) {
        return None;
    }
    let line = |process: Option<&ProcessInfo>| {
        let cells = columns.iter().map(|(title, width, text)| {
            let text = process.map_or_else(|| (*title).to_owned(), |process| text(process, now));
            width.map_or_else(|| format!("{text:<4}"), |width| format!("{text:>width$}"))
        });
        Vec::from_iter(cells).join(" ").trim_end().to_owned() + "\n"
    };
    let is_chosen =
        |it: &&ProcessInfo| wants_all || pids.contains(&it.id.pid) || parents.contains(&it.parent);
    let rows = String::from_iter(all.iter().filter(is_chosen).map(|process| line(Some(process))));
    let has_titles = has_titles && columns.iter().any(|(title, ..)| !title.is_empty());
    Some((if has_titles { line(None) + &rows } else { rows.clone() }, !rows.is_empty()))
}

/// Gives the pids. Of a regular expression, it knows `.` and `.*`.
pub(super) fn pgrep(all: &[ProcessInfo], own: u32, args: &[&str]) -> Option<Vec<String>> {
    let (mut words, mut chosen) =
        (args.iter().copied(), Vec::from_iter(all.iter().filter(|it| it.id.pid != own)));
    let (mut pattern, mut is_full, mut is_exact) = (None, false, false);
    while let Some(word) = words.next() {
        match word {
            "-f" => is_full = true,
            "-x" => is_exact = true,
            "-P" | "-g" => {
                let wanted = numbers(words.next()?)?;
                chosen.retain(|it| wanted.contains(if word == "-P" { &it.parent } else { &it.group }));
            }
            _ if word.starts_with('-')
                || word.replace(".*", "").contains(|it| "\\^$*+?()[]{}|".contains(it)) =>
            {
                return None;
            }
            _ => pattern = Some(word),
        }
    }
    let is_named = |process: &ProcessInfo| {
        let text = if is_full { command_line(process) } else { process.name.clone() };
        pattern.is_none_or(|it| {
            matches(if is_exact { it.into() } else { format!(".*{it}.*") }.as_bytes(), text.as_bytes())
        })
    };
    Some(chosen.into_iter().filter(|process| is_named(process)).map(|it| it.id.pid.to_string()).collect())
}

fn matches(pattern: &[u8], text: &[u8]) -> bool {
    match (pattern, text) {
        ([b'.', b'*', rest @ ..], _) => (0..=text.len()).any(|skipped| matches(rest, &text[skipped..])),
        ([wanted, rest @ ..], [found, more @ ..]) => {
            (*wanted == b'.' || wanted == found) && matches(rest, more)
        }
        _ => pattern.is_empty() && text.is_empty(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_start_time_is_shown_as_ps_shows_it() {
        assert_eq!(super::date(1_709_251_199_000), "Thu Feb 29 23:59:59 2024");
        assert_eq!(super::date(1_767_225_600_000), "Thu Jan  1 00:00:00 2026");
    }
}
