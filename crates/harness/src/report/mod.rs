//! What a command that judges found, and the forms it is given in.

mod document;
pub mod html;
#[cfg(feature = "junit")]
pub mod junit;
mod merge;
mod outcome;
pub(crate) mod secrets;
pub mod terminal;
mod totals;
mod trace_text;

pub use document::{Exploration, Report};
pub use outcome::{Level, Line, Outcome, PAYLOAD_ROOM, RunSummary, SavedTimeline, Speaker, Trace, Verdict};
pub use totals::{Judged, Totals};
