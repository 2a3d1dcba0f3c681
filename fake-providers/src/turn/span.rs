use std::time::Duration;

use serde::{Deserialize, Deserializer};

/// A duration as scripts write it: `20ms`, `3s`, `2m`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(pub(crate) Duration);

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        sessim_world::units::duration(deserializer).map(Span)
    }
}
