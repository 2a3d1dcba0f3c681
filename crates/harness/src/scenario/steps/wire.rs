//! Putting a message on a pipe.

use super::files::bytes_of;
use super::step::{Args, StepKind, StepResult, excludes, one_of};
use crate::Framing;
use crate::scenario::fields::{Field, Shape};
use crate::scenario::run::{Failure, Stage};
use serde_json::{Value, json};
use sessim_world::process::ProcessId;
use sessim_world::trace::Payload;

const SENT_SIZE_MAX: usize = 256 << 20;
const PAD: &str = "$pad";

pub(super) const TO: Field =
    Field::optional("to", Shape::Process, "A process that the scenario started, to write to its stdin.");
pub(super) const FROM: Field = Field::optional("from", Shape::Process, "A puppet, to have it write.");
pub(super) const SIZE: Field =
    Field::optional("size", Shape::Size, "Grows the text `$pad` until the frame has exactly this size.");
pub(super) static STEPS: &[StepKind] = &[StepKind {
    name: "send",
    summary: "Puts a message on a pipe, framed as that program's are. It does not wait for the reader.",
    example: "{ from: puppet, json: { method: log, params: $pad }, size: 4MiB+1 }",
    fields: &[
        TO,
        FROM,
        Field::optional("json", Shape::Any, "The message."),
        Field::optional("text", Shape::Any, "The message as it is, which need not be JSON."),
        Field::optional("raw", Shape::Any, "Bytes with no framing."),
        SIZE,
        Field::optional("times", Shape::Count, "How many copies."),
        Field::optional(
            "stream",
            Shape::OneOf(&["stdout", "stderr"]),
            "Where a puppet writes. By default stdout.",
        ),
    ],
    check: |args| {
        one_of(args, &["to", "from"]).and(one_of(args, &["json", "text", "raw"]))?;
        excludes(args, "to", &["stream"])
    },
    beside: |args| if args.contains_key("to") { &[] } else { &["error", "within"] },
    run: |args| Box::pin(send(args)),
    ..StepKind::PLAIN
}];

/// A message's bytes, with the first `$pad` grown so that there are `size` of them.
pub(crate) fn padded(mut body: Vec<u8>, size: Option<usize>) -> Result<Vec<u8>, Failure> {
    let Some(size) = size else { return Ok(body) };
    let at = memchr::memmem::find(&body, PAD.as_bytes())
        .ok_or("`size` needs the text $pad somewhere in the message")?;
    let padding = (size + PAD.len()).checked_sub(body.len()).filter(|_| size <= SENT_SIZE_MAX);
    let padding = padding.ok_or("`size` must be at least the message's own and at most 256 MiB")?;
    let tail = body.split_off(at);
    body.resize(at + padding, b'x');
    body.extend(&tail[PAD.len()..]);
    Ok(body)
}

pub fn framed(framing: Framing, body: Vec<u8>) -> Vec<u8> {
    let carrier = sessim_wire::framing::Carrier::of(framing);
    carrier.frame(&body, carrier.ending())
}

pub(crate) async fn write_from(stage: &Stage, puppet: ProcessId, stream: &str, bytes: Vec<u8>) -> StepResult {
    let bytes =
        String::from_utf8(bytes).map_or_else(|binary| json!(Payload::copy(binary.as_bytes())), Value::String);
    let order = Value::from_iter([("stream", stream.into()), ("bytes", bytes)]);
    stage.cue(puppet, Value::from_iter([("write", order)])).await
}

async fn send(args: Args<'_>) -> StepResult {
    let stage = args.stage;
    let process = stage.living(&args.required_text(if args.has("to") { "to" } else { "from" })?).await?;
    let stream = args.text("stream")?.unwrap_or_else(|| "stdout".to_owned());
    let framing = if stream == "stderr" { Framing::Text } else { stage.recorder.framing_of(process) };
    let size = args.number("size")?;
    let one = match (args.value("json")?, args.value("text")?) {
        (Some(json), _) => framed(framing, padded(json.to_string().into_bytes(), size)?),
        (_, Some(text)) => framed(framing, padded(bytes_of(&text), size)?),
        _ => padded(bytes_of(&args.required("raw")?), size)?,
    };
    let bytes = match args.number("times")? {
        None => one,
        Some(times) if one.len().saturating_mul(times) <= SENT_SIZE_MAX => one.repeat(times),
        Some(_) => return Err("a step may send at most 256 MiB".into()),
    };
    match args.has("to") {
        true => stage.write_to(process, bytes).map(|()| Value::Null),
        false => write_from(stage, process, &stream, bytes).await,
    }
}
