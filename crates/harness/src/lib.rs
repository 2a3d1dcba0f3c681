//! Describes a program under test, and runs, explores and reports on its scenarios.
//!
//! Use it through the crate `sessim`. The hidden modules serve sessim's command line and its checks,
//! and may change in any release.

#[doc(hidden)]
pub mod explore;
#[doc(hidden)]
pub mod extend;
#[doc(hidden)]
pub mod invariant;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod scenario;
#[doc(hidden)]
pub mod signals;
#[doc(hidden)]
pub mod subject;

pub use invariant::{Checker, Invariant};
pub use subject::{Framing, Plan, Program, Subject};
