//! Sits between a host and a provider, keeps a journal, and injects faults.
//!
//! `sessim wrap`, the installed stand-ins, the breaking fault of each provider check and the
//! faults of `check-host` are all this one program. `sessim_wire::rules` says what the rules
//! do, `relay` performs that, and `pump` and `http` move the bytes.

mod http;
pub mod journal;
mod lock;
mod pump;
mod relay;
mod signals;
mod stdio;
mod steering;
mod supervise;

pub use framing::{Carrier, Decoder, Framing};
pub use journal::Journal;
use sessim_wire::framing;
pub(crate) use sessim_wire::json_text;
pub use sessim_wire::redact::Redactor;
pub use sessim_wire::rules::{Faults, ID_POINTERS, Side, is_request};
pub use signals::ORPHAN_COMMAND;
pub use supervise::Interposer;
