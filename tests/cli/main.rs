//! The `sessim` binary, as its users run it.

mod check_host;
mod defects;
mod explore;
mod fakes;
mod import;
mod layers;
mod run;
mod support;
mod wrap;
