//! A fake's script file: what the fake itself reads, plus `faults` and `seed` for the interposer.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};
use sessim_fakes::turn::Turn;

use crate::import::Recording;
use crate::interposer::{Faults, Framing};
use sessim_harness::extend::files;
use sessim_wire::template::generate;
use sessim_wire::text::{Origin, Problem};

pub enum Script {
    Written(Map<String, Value>),
    Recorded(Recording),
}

impl Script {
    /// Reads YAML or JSON, or a recording. An error names the file.
    pub fn read_if_any(path: Option<&Path>) -> Result<Self, String> {
        let Some(path) = path else { return Ok(Self::Written(Map::new())) };
        if Recording::is_at(path) {
            return Recording::read(path).map(Self::Recorded);
        }
        Self::read_written(path)
            .map(Self::Written)
            .map_err(|problem| problem.render(false).replacen("error: ", "", 1))
    }

    fn read_written(path: &Path) -> Result<Map<String, Value>, Problem> {
        let source = files::read(path)?;
        let (mut script, root) = (source.parse()?, Origin::root(&source));
        if script.is_null() {
            return Ok(Map::new());
        }
        if script.get("format").is_some_and(|format| format != 1) {
            return Err(root.child("format").problem("this sessim reads format 1"));
        }
        prepare(&mut script, &root)?;
        match script.get_mut("launches") {
            None => {}
            Some(Value::Array(launches)) => {
                let place = root.child("launches");
                launches
                    .iter_mut()
                    .enumerate()
                    .try_for_each(|(index, keys)| prepare(keys, &place.child(index)))?;
            }
            Some(_) => return Err(root.child("launches").problem("`launches` is a list of scripts")),
        }
        Ok(script.as_object_mut().map(std::mem::take).unwrap_or_default())
    }

    /// Whether launches must be counted to follow it.
    pub(super) fn differs_by_launch(&self) -> bool {
        match self {
            Self::Written(keys) => {
                keys.contains_key("launches") || self.faults(1, Framing::Lines).0.count_launches()
            }
            Self::Recorded(recording) => recording.launches() > 1,
        }
    }

    /// Its keys, with those of this launch laid over them.
    pub(super) fn keys(&self, launch: u64) -> Map<String, Value> {
        let mut keys = match self {
            Self::Written(keys) => keys.clone(),
            Self::Recorded(recording) => return recording.as_opencode_script(launch),
        };
        if let Some(Value::Array(launches)) = keys.shift_remove("launches")
            && let Some(Value::Object(own)) = launches.into_iter().take(launch as usize).next_back()
        {
            keys.extend(own);
        }
        keys
    }

    /// The faults of this launch, and their seed.
    pub(super) fn faults(&self, launch: u64, framing: Framing) -> (Faults, u64) {
        let keys = Value::Object(self.keys(launch));
        let faults = Faults::from_rules(framing, &keys["faults"]).expect("reading checked them");
        (faults, keys["seed"].as_u64().unwrap_or_default())
    }
}

/// Checks the keys that all fakes share, and generates the text of the turns.
fn prepare(script: &mut Value, origin: &Origin) -> Result<(), Problem> {
    let keys = script
        .as_object_mut()
        .ok_or_else(|| origin.problem("a script is a map, with keys such as `turns`"))?;
    for (key, value) in keys {
        let origin = origin.child(key);
        let prepare_turn = |turn: &mut Value, origin: &Origin| {
            *turn = generate(turn).map_err(|cause| origin.problem(cause))?;
            Turn::deserialize(&*turn).map(drop).map_err(|error| origin.problem(error.to_string()))
        };
        match (key.as_str(), value) {
            ("faults", rules) => Faults::check_rules(rules, &origin)?,
            ("otherwise", turn) => prepare_turn(turn, &origin)?,
            ("turns", Value::Array(turns)) => {
                turns
                    .iter_mut()
                    .enumerate()
                    .try_for_each(|(index, turn)| prepare_turn(turn, &origin.child(index)))?;
            }
            ("turns", _) => return Err(origin.problem("`turns` is a list")),
            ("seed", seed) if !seed.is_u64() => return Err(origin.problem("`seed` is a whole number")),
            // A fake has keys of its own, but one that is this close to a shared key is a slip.
            (key, _) => {
                let is_meant = |shared: &&str| strsim::osa_distance(key, shared) == 1;
                if let Some(meant) = ["turns", "otherwise", "faults", "launches"].into_iter().find(is_meant) {
                    return Err(origin.key_problem(format!("unknown key `{key}`; did you mean `{meant}`?")));
                }
            }
        }
    }
    Ok(())
}

/// Gives this launch's number, from 1. Each adds a byte to `STEM.launches`.
pub fn count_launch(stem: &Path) -> Result<u64, String> {
    let mut path = stem.as_os_str().to_owned();
    path.push(".launches");
    let count = || -> io::Result<u64> {
        let mut file = File::options().create(true).append(true).open(&path)?;
        file.write_all(b".")?;
        file.stream_position()
    };
    count().map_err(|error| format!("cannot count launches in {}: {error}", path.display()))
}
