//! Timeouts, limits and commands, from the JSON file that `SESSIM_SETTINGS` names.

use super::{Error, Result};
use crate::text::read_text;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use sessim_world::World;

/// Declares a section, with each setting on one line: `name: Type = default`. `as "duration"` or
/// `as "size"` after the type names the function that reads it.
macro_rules! section {
    ($(#[$meta:meta])* $name:ident {
        $($(#[$doc:meta])* $vis:vis $key:ident: $type:ty $(as $reader:literal)? = $default:expr,)*
    }) => {
        $(#[$meta])*
        #[derive(serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$doc])* $(#[serde(deserialize_with = $reader)])? $vis $key: $type,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }
    };
}
pub(crate) use section;

const SECTIONS: [&str; 6] = ["sessions", "proxy", "queue", "runs", "cells", "ownership"];

pub(crate) struct Settings {
    path: String,
    sections: Map<String, Value>,
}

impl Settings {
    /// The runtime passes it on to its own child programs.
    pub const VARIABLE: &str = "SESSIM_SETTINGS";

    pub async fn load(world: &World) -> Result<Self> {
        let Some(path) = world.var(Self::VARIABLE) else {
            return Ok(Self { path: String::new(), sections: Map::new() });
        };
        let refuse = |cause: &dyn std::fmt::Display| Error::new("bad-settings", format!("{path}: {cause}"));
        let text = read_text(world, path).await.map_err(|error| refuse(&error))?;
        let sections: Map<String, Value> = serde_json::from_str(&text).map_err(|error| refuse(&error))?;
        if let Some(key) = sections.keys().find(|key| !SECTIONS.contains(&key.as_str())) {
            return Err(refuse(&format!(
                "there is no section `{key}`; the choices are {}",
                SECTIONS.join(", ")
            )));
        }
        Ok(Self { path: path.to_owned(), sections })
    }

    /// The settings under one top-level key, or their defaults.
    pub fn section<T: DeserializeOwned + Default>(&self, key: &str) -> Result<T> {
        let Some(section) = self.sections.get(key) else { return Ok(T::default()) };
        T::deserialize(section)
            .map_err(|error| Error::new("bad-settings", format!("{}: {key}: {error}", self.path)))
    }
}
