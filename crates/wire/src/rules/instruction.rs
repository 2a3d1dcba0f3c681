//! What a test tells a running stand-in.

use serde::Deserialize;
use serde_json::Value;

use super::Rule;
use super::action::{Written, actions};
use super::engine::Engine;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Instruction {
    /// Returned with the acknowledgement.
    #[serde(default, rename = "id")]
    _id: Value,
    /// Forget every rule so far.
    #[serde(default)]
    heal: bool,
    #[serde(default)]
    faults: Vec<Rule>,
    #[serde(default, rename = "do", deserialize_with = "actions")]
    pub actions: Vec<Written>,
    /// Written to the journal once the rest has been done.
    pub note: Option<Value>,
    #[serde(default)]
    pub start: bool,
}

impl Instruction {
    /// Reads one, and changes the engine's rules. The rest is its driver's to do.
    pub fn give<L: Clone>(written: &Value, engine: &mut Engine<L>) -> Result<Self, String> {
        let mut instruction = Self::deserialize(written).map_err(|error| error.to_string())?;
        if instruction.heal {
            engine.forget_rules();
        }
        instruction.faults.drain(..).for_each(|rule| engine.add(rule));
        Ok(instruction)
    }
}
