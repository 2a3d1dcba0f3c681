//! The two readers of server-sent events against a model of the format, wherever reads end.
#![no_main]

#[path = "../../../fake-providers/src/http/sse.rs"]
mod fakes;
#[path = "../../../crates/runtime/src/proxy/sse.rs"]
mod runtime;

use runtime::Item;
use sessim_fuzz::Input;
use sessim_wire::framing::{Carrier, Decoder};

const BOM: &[u8] = "\u{feff}".as_bytes();

/// The model: the data of each whole event.
fn events(stream: &[u8]) -> Vec<Vec<u8>> {
    let mut rest = stream.strip_prefix(BOM).unwrap_or(stream);
    let (mut events, mut data) = (Vec::new(), Vec::<&[u8]>::new());
    while let Some(end) = rest.iter().position(|byte| b"\r\n".contains(byte)) {
        match &rest[..end] {
            [] if data.is_empty() => {}
            [] => events.push(std::mem::take(&mut data).join(&b'\n')),
            b"data" => data.push(b""),
            line => data.extend(line.strip_prefix(b"data: ").or(line.strip_prefix(b"data:"))),
        }
        rest = &rest[end + if rest[end..].starts_with(b"\r\n") { 2 } else { 1 }..];
    }
    events
}

fn read_as_runtime(reads: &[&[u8]], limit: usize) -> Vec<Item> {
    let (mut parser, mut items) = (runtime::Parser::new(limit), Vec::new());
    reads.iter().for_each(|read| parser.push(read, &mut items));
    items
}

fn read_as_interposer(reads: &[&[u8]]) -> Vec<Vec<u8>> {
    let (mut decoder, mut frames) = (Decoder::new(Carrier::Event), Vec::new());
    for read in reads {
        decoder.push(read);
        while let Some((_, frame)) = decoder.cut() {
            frames.push(frame.to_vec());
        }
    }
    frames.extend(decoder.finish().map(<[u8]>::to_vec));
    frames
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(Input { limit, stream, reads }) = Input::new(bytes) else { return };
    let expected = events(stream);
    assert_eq!(read_as_runtime(&reads, usize::MAX), Vec::from_iter(expected.iter().cloned().map(Item::Data)));

    let limited = read_as_runtime(&reads, limit);
    assert_eq!(limited, read_as_runtime(&[stream], limit));
    let mut unread = expected.iter();
    for item in &limited {
        let Item::Data(data) = item else { continue };
        assert!(data.len() <= limit && unread.any(|event| event == data), "a limit only drops events");
    }

    // The harness passes over a BOM at the start of any event, and after CRLF it waits for the LF of a last CR.
    let has_late_bom = stream.windows(BOM.len()).skip(1).any(|bytes| bytes == BOM);
    if !has_late_bom && !stream.ends_with(b"\r\n\r") {
        let mut parser = fakes::EventParser::default();
        let found = reads.iter().flat_map(|read| parser.push(read)).map(|event| event.data);
        assert!(found.eq(expected.iter().map(|data| String::from_utf8_lossy(data))));
    }

    let frames = read_as_interposer(&reads);
    assert_eq!(frames, read_as_interposer(&[stream]));
    assert_eq!(frames.concat(), stream);
});
