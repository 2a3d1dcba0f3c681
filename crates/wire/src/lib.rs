//! Text and messages, with no I/O: YAML, patterns, templates, framing and message rules.
//!
//! This crate serves the other crates of sessim, and may change in any release.

pub mod form;
pub mod framing;
pub mod json_text;
pub mod pattern;
pub mod redact;
pub mod rules;
pub mod sse;
pub mod template;
pub mod text;
