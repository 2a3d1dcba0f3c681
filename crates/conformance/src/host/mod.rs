//! `sessim check-host` and `sessim explore --host`: run someone's host against a provider that is awkward
//! or broken, and judge it from outside.

mod account;
mod catalog;
mod check;
mod clock;
mod envelope;
mod evidence;
mod explore;
mod ground;
mod host_run;
mod imported;
mod judge;
mod listing;
mod os_ground;
mod plan;
mod process;
mod protocol;
mod retry;
mod simulated;
mod stand_in;
mod suite;
mod target;

pub use check::file_form;
pub use explore::{Explored, HostExplorer};
pub use listing::check_ids;
pub use protocol::PROTOCOL_NAMES;
pub use suite::{HostSuite, cases};
pub use target::Commands;
