//! The checkers for leases and panes.

pub(crate) mod fenced_leases;
pub(crate) mod gated_keys;
pub(crate) mod lease_model;
pub(crate) mod leases_settle;
mod observed;
pub(crate) mod one_adoption_wins;
pub(crate) mod one_owner;
pub(crate) mod pane_model;
