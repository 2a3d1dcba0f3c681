//! Launching, recording and judging third-party programs.

pub(crate) mod import;
pub(crate) mod install;
pub(crate) mod interposer;
