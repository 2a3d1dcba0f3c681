//! The four readers of frames against a model of each framing, wherever reads end.
#![no_main]

#[allow(dead_code)]
#[path = "../../../crates/runtime/src/cells/framing.rs"]
mod cells;
#[path = "../../../crates/runtime/src/json.rs"]
mod json;
#[path = "../../../crates/runtime/src/wire/lines.rs"]
mod lines;
#[path = "../../../crates/harness/src/scenario/run/frames.rs"]
mod recorder;

use cells::{FrameReader, Outbox, ReadError};
use futures_util::FutureExt;
use serde_json::Value;
use sessim_fuzz::Input;
use sessim_wire::framing::{Carrier, Decoder, Framing};
use sessim_world::process::ProcessId;
use sessim_world::trace::{FrameFlaw, Label, Pipe, Stream};
use std::pin::Pin;
use std::task::{Context, Poll};
use tokio::io::{AsyncRead, ReadBuf};

/// The model: the payloads of the whole frames, and the bytes after them.
fn cut(framing: Framing, mut rest: &[u8]) -> (Vec<&[u8]>, &[u8]) {
    let mut payloads = Vec::new();
    loop {
        let next = match framing {
            Framing::LengthPrefixed => (rest.split_first_chunk())
                .and_then(|(size, body)| body.split_at_checked(u32::from_le_bytes(*size) as usize)),
            _ => (rest.iter().position(|byte| *byte == b'\n'))
                .map(|end| (without_return(&rest[..end]), &rest[end + 1..])),
        };
        let Some((payload, after)) = next else { return (payloads, rest) };
        payloads.push(payload);
        rest = after;
    }
}

fn without_return(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r").unwrap_or(line)
}

fn runtime_lines(input: &Input<'_>) {
    let (all, rest) = cut(Framing::Lines, input.stream);
    let fitting = Vec::from_iter(all.iter().copied().take_while(|line| line.len() <= input.limit));
    let mut reader = lines::Lines::new(|line: &[u8]| line.len() > input.limit);
    let mut found = Vec::new();
    let read = input.reads.iter().try_for_each(|read| {
        reader.push(read);
        while let Some(line) = reader.next_line()? {
            found.push(line.to_vec());
        }
        assert!(reader.unfinished().len() <= input.limit + 1);
        Ok::<_, lines::TooLong>(())
    });
    assert_eq!(found, fitting);
    assert_eq!(read.is_err(), fitting.len() < all.len() || without_return(rest).len() > input.limit);
}

struct Reads<'a>(std::slice::Iter<'a, &'a [u8]>);

impl AsyncRead for Reads<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<std::io::Result<()>> {
        buffer.put_slice(self.0.next().copied().unwrap_or_default());
        Poll::Ready(Ok(()))
    }
}

fn read_cells(stream: impl AsyncRead + Unpin, limit: usize) -> (Vec<Value>, Option<ReadError>) {
    let (mut reader, mut messages) = (FrameReader::new(stream, limit), Vec::new());
    loop {
        match reader.next().now_or_never().expect("every byte is ready") {
            Ok(Some(message)) => messages.push(message),
            end => return (messages, end.err()),
        }
    }
}

fn cell_frames(input: &Input<'_>) {
    let (all, rest) = cut(Framing::LengthPrefixed, input.stream);
    let decode = |body: &&[u8]| serde_json::from_slice(body).ok().filter(|_| body.len() <= input.limit);
    let expected: Vec<Value> = all.iter().map_while(decode).collect();
    let (messages, error) = read_cells(Reads(input.reads.iter()), input.limit);
    assert_eq!(messages, expected);
    assert_eq!(error.is_none(), expected.len() == all.len() && rest.is_empty());

    let (outbox, mut wire) = (Outbox::new(input.limit), Vec::new());
    let sent = messages.iter().filter(|message| outbox.send(message).is_ok()).count();
    outbox.close();
    outbox.pump(&mut wire).now_or_never().expect("a buffer never waits").unwrap();
    let (again, error) = read_cells(&wire[..], input.limit);
    assert!(again.len() == sent && error.is_none(), "what is sent within the limit is read within it");
}

fn interposed(input: &Input<'_>, framing: Framing) {
    let (expected, rest) = cut(framing, input.stream);
    let carrier = Carrier::of(framing);
    let (mut decoder, mut frames) = (Decoder::with_limit(carrier, usize::MAX), Vec::new());
    for read in &input.reads {
        decoder.push(read);
        while let Some((_, frame)) = decoder.cut() {
            frames.push(frame.to_vec());
        }
    }
    assert_eq!(Vec::from_iter(frames.iter().map(|frame| carrier.payload(frame))), expected);
    assert_eq!(decoder.finish().unwrap_or_default(), rest);
    assert_eq!([&frames.concat(), rest].concat(), input.stream);
}

fn recorded(input: &Input<'_>, framing: Framing) {
    let (all, rest) = cut(framing, input.stream);
    let judge = |body: &&[u8]| match serde_json::from_slice::<Value>(body) {
        _ if body.len() > input.limit => Some((None, Some(FrameFlaw::Oversized))),
        _ if framing == Framing::Lines && body.trim_ascii().is_empty() => None,
        Ok(message) => Some((Some(message), None)),
        Err(_) => Some((None, Some(FrameFlaw::Malformed))),
    };
    let (last_size, is_cut_off) = match framing {
        Framing::LengthPrefixed => {
            (rest.first_chunk().map_or(0, |size| u32::from_le_bytes(*size) as usize), !rest.is_empty())
        }
        _ => (without_return(rest).len(), !rest.trim_ascii().is_empty()),
    };
    let last = (last_size > input.limit).then_some(FrameFlaw::Oversized);
    let last = last.or(is_cut_off.then_some(FrameFlaw::Unfinished)).map(|flaw| (None, Some(flaw)));

    let pipe = Pipe::of(&Label::new(ProcessId { pid: 2, started: 0 }, "writer", None), Stream::Stdout);
    let mut decoder = recorder::Decoder::new(&pipe, framing, input.limit);
    decoder.last_writer = pipe.owner.clone();
    let frames = Vec::from_iter(input.reads.iter().flat_map(|read| decoder.push(read, |_| true)));
    let found = frames.into_iter().chain(decoder.finish());
    assert_eq!(
        Vec::from_iter(found.map(|frame| (frame.json.as_deref().cloned(), frame.flaw))),
        Vec::from_iter(all.iter().filter_map(judge).chain(last))
    );
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(input) = Input::new(bytes) else { return };
    runtime_lines(&input);
    cell_frames(&input);
    for framing in [Framing::Lines, Framing::LengthPrefixed] {
        interposed(&input, framing);
        recorded(&input, framing);
    }
});
