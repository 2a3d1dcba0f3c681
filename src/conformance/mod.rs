//! Launching, recording and judging third-party programs.

mod baseline;
pub(crate) mod host;
pub(crate) mod import;
pub(crate) mod install;
pub(crate) mod interposer;
pub(crate) mod judge;
pub(crate) mod launch;
pub(crate) mod options;
pub(crate) mod profile;
pub(crate) mod provider;
pub(crate) mod sandbox;
pub(crate) mod substitute;
pub(crate) mod suite;
mod workers;

/// Unlike `eprintln!`, it survives a closed stderr.
fn warn(text: &str) {
    std::io::Write::write_all(&mut std::io::stderr(), format!("warning: {text}\n").as_bytes()).ok();
}
