use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// A duration as scripts write it: `20ms`, `3s`, `2m`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(pub Duration);

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let signed = text.parse::<jiff::SignedDuration>().ok();
        match signed.and_then(|signed| Duration::try_from(signed).ok()) {
            Some(duration) => Ok(Span(duration)),
            None => Err(D::Error::custom(format!("`{text}` is not a duration such as 20ms, 3s or 2m"))),
        }
    }
}
