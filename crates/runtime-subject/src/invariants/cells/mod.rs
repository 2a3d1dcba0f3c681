//! Invariants and reference models for cells.

pub(crate) mod at_most_once;
pub(crate) mod closed;
pub(crate) mod model;
pub(crate) mod output;
pub(crate) mod promptness;
mod script;
mod wire;
