//! The `sessim` binary, as its users run it.

mod check;
mod check_host;
mod defects;
mod docs;
mod explore;
mod fakes;
mod import;
mod layers;
mod real_providers;
mod run;
mod support;
mod wrap;
