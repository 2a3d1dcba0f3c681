//! Stand-ins for coding agents and what surrounds them.

pub mod acp;
pub mod claude;
pub mod codex;
mod encoding;
mod flags;
pub mod http;
pub mod model;
pub mod opencode;
pub mod puppet;
pub mod sandbox;
pub mod shell;
pub mod turn;
pub mod ui;
