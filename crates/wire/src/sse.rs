//! Server-sent events, as the HTML standard defines them. A line ends in LF, CRLF or a bare CR.

/// One server-sent event.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Event {
    /// The `event:` field, or empty.
    pub name: String,
    pub data: String,
}

impl Event {
    /// Reads one frame. A frame with no `data` field, such as a comment, is no event.
    pub fn parse(frame: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(frame);
        let (mut name, mut data) = ("", Vec::new());
        for line in text.strip_prefix('\u{feff}').unwrap_or(&text).split(['\n', '\r']) {
            let (field, value) = line.split_once(':').unwrap_or((line, ""));
            let value = value.strip_prefix(' ').unwrap_or(value);
            match field {
                "event" => name = value,
                "data" => data.push(value),
                _ => {}
            }
        }
        (!data.is_empty()).then(|| Self { name: name.to_owned(), data: data.join("\n") })
    }
}

/// How long the first frame is, with the blank line that ends it. The first `searched` bytes hold no such line.
pub(crate) fn length(stream: &[u8], searched: usize) -> Option<usize> {
    // A blank line may straddle two reads.
    let from = searched.saturating_sub(3);
    memchr::memchr2_iter(b'\n', b'\r', &stream[from..]).find_map(|at| {
        let ending = match &stream[from + at..] {
            [b'\r', b'\n', b'\r', b'\n', ..] => Some(4),
            // A writer of CRLF is about to send the LF, which belongs to this frame.
            [b'\r', b'\n', b'\r'] => return Some(None),
            [b'\n', b'\n' | b'\r', ..] | [b'\r', b'\r', ..] => Some(2),
            _ => None,
        };
        ending.map(|ending| Some(from + at + ending))
    })?
}

/// The `data` fields that carry a payload, without the last line's ending.
pub(crate) fn data_lines(payload: &[u8]) -> Vec<u8> {
    let lines = payload.split(|byte| *byte == b'\n').map(|line| [b"data: ", line].concat());
    lines.collect::<Vec<_>>().join(&b'\n')
}
