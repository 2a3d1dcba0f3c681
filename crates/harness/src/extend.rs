//! All that the checks build on: steps of their own, a stage to take them on, and results.

pub use crate::describe::schema::{RULES, TURN};
pub use crate::error::Error;
pub use crate::explore::Finding;
pub use crate::files;
pub use crate::flags::duration_flag;
pub use crate::host_rule::HostRule;
pub use crate::messages::{SLEEPER, StandIn, as_stand_in, gateway, sleeper};
pub use crate::pauses::Stopwatch;
pub use crate::report::{Judged, Level, Line, Outcome, PAYLOAD_ROOM, Report, Speaker, Totals, Verdict};
pub use crate::scenario::Scenario;
pub use crate::scenario::event_pattern::{self, EventPattern};
pub use crate::scenario::fields::{Field, Shape};
pub use crate::scenario::load::{Extension, Loader};
pub use crate::scenario::run::{Dialect, Digest, Failure, Moment, Stage};
pub use crate::scenario::steps::{Args, Query, Step, StepKind, StepResult, collect, one_of};
pub use crate::scratch::folder as scratch_folder;
pub use crate::signals::on_interrupt;
pub use crate::subject::{merge, provider_slot};
