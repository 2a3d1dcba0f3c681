//! The `sessim` binary, as its users run it.

mod check_host;
mod fakes;
mod import;
mod wrap;
