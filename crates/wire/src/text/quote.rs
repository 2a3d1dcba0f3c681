//! Any text, made fit for a command or a report.

/// A word that a shell reads back as `text`.
pub fn shell_word(text: &str) -> String {
    let is_safe =
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./=,:+@".contains(c));
    if is_safe { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// The first `room` bytes of a longer text, and its length.
pub fn cut(text: &str, room: usize) -> String {
    if text.len() <= room {
        return text.to_owned();
    }
    format!("{}… ({} bytes in all)", &text[..text.floor_char_boundary(room)], text.len())
}
