//! The `sessim` binary, as its users run it.

mod fakes;
mod import;
mod wrap;
