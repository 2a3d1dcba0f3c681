//! Unmodified Node programs as processes of the simulator.
//!
//! A guest is a real process that moves in lockstep with the simulation. A shim in it (`shim/`) forwards its
//! timers, child processes, pipes, signals, sockets and file operations, and an ordinary program turns each
//! into a call on its `World`. Only one of the two runs at a time, so the seed decides all that happens.
//!
//! Use it through the command `sessim`. All of this may change in any release.

mod call;
mod children;
mod command_line;
mod executable;
mod files;
mod installation;
mod jail;
mod network;
mod overlay;
mod programs;
mod real_process;
mod redirection;
mod session;
mod shell;
mod state;
mod streams;
mod terminal_modes;
mod terminals;

pub use executable::{NODE, SHELL};
pub use installation::Installation;
pub use programs::{Role, command, helpers};
