//! For a main program that speaks someone else's protocol instead of a subject's JSON lines.

use serde_json::Value;
use sessim_world::trace::{Event, EventKind, Frame};
use std::any::Any;

pub trait Dialect: Any {
    /// Whether an event belongs in the trace. A third party's output needs a limit.
    fn admits(&self, event: &Event) -> bool;

    /// What a frame means, as replies, callbacks, notices and notes.
    fn read(&self, frame: &Frame) -> Vec<EventKind>;

    /// The message that answers the callback `id`. `key` is `result` or `error`.
    fn answer(&self, id: &Value, key: &str, answer: Value) -> Value;

    /// Whether the program has ended, along with every child that could still write to its pipes.
    fn has_ended(&self, stage: &super::Stage) -> bool;
}
