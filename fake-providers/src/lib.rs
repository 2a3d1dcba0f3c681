//! Stand-ins for coding agents and the models behind them.
//!
//! Each is a function `main` that takes a [`World`](sessim_world::World), so it runs in the simulator
//! and as a real process. It reads the real program's arguments, after `--script FILE` or
//! `--script-json TEXT` if it has a script.

pub mod acp;
pub mod claude;
pub mod codex;
mod exit;
mod flags;
mod inputs;
mod json;
mod keys;
pub mod model;
pub mod opencode;
mod pretend;
mod project;
pub mod puppet;
pub mod sandbox;
pub mod shell;
pub mod ui;

// These and the other hidden items serve the crate `sessim` alone, and may change in any release.
#[doc(hidden)]
pub mod declared;
#[doc(hidden)]
pub mod documented;
#[doc(hidden)]
pub mod http;
#[doc(hidden)]
pub mod script;
#[doc(hidden)]
pub mod terminal;
#[doc(hidden)]
pub mod turn;
#[doc(hidden)]
pub mod unimplemented;
