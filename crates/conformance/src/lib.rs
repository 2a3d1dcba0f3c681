//! Launching, recording and judging third-party programs.

#[cfg(feature = "checks")]
mod baseline;
#[cfg(feature = "checks")]
pub mod host;
pub mod import;
pub mod install;
pub mod interposer;

#[cfg(feature = "checks")]
pub mod launch;
#[cfg(feature = "checks")]
pub mod options;
pub mod own_command;
#[cfg(feature = "checks")]
pub(crate) mod profile;
#[cfg(feature = "checks")]
pub mod provider;
#[cfg(feature = "checks")]
pub mod runner;
#[cfg(feature = "checks")]
pub(crate) mod sandbox;
mod socket_path;
pub mod stand_ins;
#[cfg(feature = "checks")]
pub mod substitute;
#[cfg(feature = "checks")]
pub mod suite;
#[cfg(feature = "checks")]
mod workers;

/// Unlike `eprintln!`, it survives a closed stderr.
#[cfg(feature = "checks")]
fn warn(text: &str) {
    std::io::Write::write_all(&mut std::io::stderr(), format!("warning: {text}\n").as_bytes()).ok();
}
