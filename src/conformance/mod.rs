//! Launching, recording and judging third-party programs.

mod baseline;
pub(crate) mod host;
pub(crate) mod import;
pub(crate) mod install;
pub(crate) mod interposer;
pub(crate) mod launch;
pub(crate) mod options;
pub(crate) mod profile;
pub(crate) mod provider;
pub(crate) mod sandbox;
pub(crate) mod substitute;
pub(crate) mod suite;
mod workers;
