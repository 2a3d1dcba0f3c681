//! Launching, recording and judging third-party programs.

mod baseline;
pub mod host;
pub mod import;
pub mod install;
pub mod interposer;
pub mod judge;
pub mod launch;
pub mod options;
pub(crate) mod profile;
pub mod provider;
pub(crate) mod sandbox;
pub mod substitute;
pub mod suite;
mod workers;

/// Unlike `eprintln!`, it survives a closed stderr.
fn warn(text: &str) {
    std::io::Write::write_all(&mut std::io::stderr(), format!("warning: {text}\n").as_bytes()).ok();
}
