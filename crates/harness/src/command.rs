//! All that the command line is made of: running, exploring, reporting and describing.

pub use crate::describe::{catalogue, pages, schema};
pub use crate::error::{Error, Status};
pub use crate::explore::{Corpus, Explorer, Finding, Search, Seeds, StartingPoint, generate};
pub use crate::flags::duration_flag;
#[cfg(feature = "junit")]
pub use crate::report::junit;
pub use crate::report::{Exploration, Outcome, Report, Totals, Verdict, html, terminal};
pub use crate::scenario::Scenario;
pub use crate::scenario::load::{Loader, check_declarations};
pub use crate::scenario::nearest_pass::add_nearest_pass;
pub use crate::scenario::run::{OsLimits, Setup, Target, run as run_variant};
pub use crate::scenario::runner::{ScenarioRunner, seed_range};
pub use crate::scenario::snapshot::{self, Snapshots, Update};
pub use crate::scenario::thread_pool::ThreadPool;
pub use crate::signals::interrupt_flag;
pub use crate::stock::why_unjudged;
pub use crate::subject::{entry_point, guest_program, keep_workloads, main_program};
