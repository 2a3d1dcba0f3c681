//! A script, wherever it is written: the keys that all scripts share, and what each launch gets.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use sessim_wire::form::{Form, Judge};
use sessim_wire::rules::{Faults, items};
use sessim_wire::template;
use sessim_wire::text::{Origin, Problem, nearest};
use sessim_world::World;
use sessim_world::fs::OpenOptions;

use crate::turn;

#[derive(Default)]
pub struct Script {
    keys: Map<String, Value>,
    /// Each is laid over the keys for one launch, and the last for all later ones.
    launches: Vec<Map<String, Value>>,
}

/// What one launch gets.
pub struct Launch {
    /// What the fake itself reads.
    pub keys: Map<String, Value>,
    pub faults: Value,
    pub seed: u64,
    /// Which entry of `launches` gave the faults, if one did.
    pub faults_entry: Option<usize>,
}

/// The keys that sessim reads itself, in any program's script.
const SHARED_KEYS: [&str; 4] = ["format", "faults", "seed", "launches"];

/// How to check a script.
#[derive(Clone, Copy)]
pub struct Check<'a> {
    /// The program's own keys. If they are not declared, they are its own affair.
    pub keys: Option<&'a Form>,
    /// Whether the text of the turns is still to be generated.
    pub generates: bool,
    /// Whether a rule cannot be judged yet, since it holds a variable.
    pub is_pending_rule: &'a dyn Fn(&Value) -> bool,
    /// Whether any other part is a variable, or is still to be generated.
    pub is_pending: &'a dyn Fn(&Value) -> bool,
}

impl Check<'_> {
    /// For a script whose every value is known.
    pub const FINAL: Self =
        Self { keys: None, generates: false, is_pending_rule: &|_| false, is_pending: &|_| false };

    /// Points at the first thing that is wrong.
    pub fn script(&self, script: &mut Value, origin: &Origin) -> Result<(), Problem> {
        self.launch(script, origin, true)
    }

    fn launch(&self, script: &mut Value, origin: &Origin, is_top: bool) -> Result<(), Problem> {
        let refuse = |value: &Value, origin: &Origin, cause: &str| match (self.is_pending)(value) {
            true => Ok(()),
            false => Err(origin.problem(cause)),
        };
        let Value::Object(keys) = script else {
            return refuse(script, origin, "a script is a map, with keys such as `turns`");
        };
        for (key, value) in keys {
            let place = origin.child(key);
            match (key.as_str(), value) {
                ("faults", rules) => Faults::check_rules(rules, &place, self.is_pending_rule)?,
                ("format", format) if *format != 1 => refuse(format, &place, "this sessim reads format 1")?,
                ("seed", seed) if !seed.is_u64() => refuse(seed, &place, "`seed` is a whole number")?,
                ("format" | "seed", _) => {}
                ("launches", Value::Array(launches)) if is_top => (launches.iter_mut().enumerate())
                    .try_for_each(|(index, keys)| self.launch(keys, &place.child(index), false))?,
                ("launches", other) => refuse(other, &place, "`launches` is one list of scripts")?,
                (key, value) => self.own_key(key, value, origin)?,
            }
        }
        Ok(())
    }

    /// Each key is judged alone, since `launches` may supply the others.
    fn own_key(&self, key: &str, value: &mut Value, around: &Origin) -> Result<(), Problem> {
        let (Some(form), place) = (self.keys, around.child(key)) else { return Ok(()) };
        let generate = |turn: &mut Value, place: Origin| {
            template::generate(turn).map(|made| *turn = made).map_err(|cause| place.problem(cause))
        };
        match (key, &mut *value) {
            ("turns", Value::Array(turns)) if self.generates => turns
                .iter_mut()
                .enumerate()
                .try_for_each(|(index, turn)| generate(turn, place.child(index)))?,
            ("otherwise", turn) if self.generates => generate(turn, place.clone())?,
            _ => {}
        }
        let judge = Judge { is_pending: self.is_pending, ..Judge::FINAL };
        match judge.value(form, &Value::from_iter([(key, value.clone())])) {
            Err(misfit) if misfit.is_unknown_key && misfit.path.len() == 1 => {
                let hint = nearest(key, form.keys().map(|(key, _)| key).chain(SHARED_KEYS));
                Err(place.key_problem(format!("there is no key `{key}` in this script{hint}")))
            }
            Err(misfit) if !misfit.path.is_empty() => Err(misfit.problem(around, &format!("`{key}`"))),
            _ => Ok(()),
        }
    }
}

impl Script {
    pub fn new(script: Value) -> Result<Self, String> {
        let mut keys: Map<String, Value> =
            serde_json::from_value(script).map_err(|error| error.to_string())?;
        if keys.shift_remove("format").is_some_and(|format| format != 1) {
            return Err("this sessim reads format 1".to_owned());
        }
        let launches = keys.shift_remove("launches").map(serde_json::from_value).transpose();
        Ok(Self { keys, launches: launches.map_err(|error| error.to_string())?.unwrap_or_default() })
    }

    /// Whether a script as written has message rules, for any launch.
    pub fn has_faults(script: &Value) -> bool {
        items(&script["launches"]).iter().chain([script]).any(|keys| keys.get("faults").is_some())
    }

    /// The first key of a script as written that is for the program itself, with its place.
    pub fn first_own_key<'a>(script: &'a Value, origin: &Origin) -> Option<(&'a String, Origin)> {
        let launches = items(&script["launches"]).iter().enumerate();
        let launches = launches.map(|(index, keys)| (keys, origin.child("launches").child(index)));
        [(script, origin.clone())].into_iter().chain(launches).find_map(|(keys, origin)| {
            let key = keys.as_object()?.keys().find(|key| !SHARED_KEYS.contains(&key.as_str()))?;
            Some((key, origin.child(key)))
        })
    }

    /// Each list of message rules, with the entry of `launches` that holds it.
    pub fn rule_lists(&self) -> impl Iterator<Item = (Option<usize>, &[Value])> {
        let entries = self.launches.iter().enumerate().map(|(index, keys)| (Some(index), keys));
        let all = [(None, &self.keys)].into_iter().chain(entries);
        all.filter_map(|(entry, keys)| Some((entry, items(keys.get("faults")?))))
    }

    /// Whether launches must be counted to follow it.
    pub fn differs_by_launch(&self) -> bool {
        let mut rules = self.rule_lists().flat_map(|(_, rules)| rules);
        !self.launches.is_empty() || rules.any(|rule| rule.get("launch").is_some())
    }

    /// Later launches than this one get the same as it.
    pub fn last_launch(&self) -> u64 {
        self.launches.len().max(1) as u64
    }

    /// Launches are numbered from 1.
    pub fn launch(&self, number: u64) -> Launch {
        let entry = self.launches.iter().enumerate().take(number as usize).next_back();
        let mut keys = self.keys.clone();
        keys.extend(entry.map(|(_, own)| own.clone()).unwrap_or_default());
        Launch {
            faults: keys.shift_remove("faults").unwrap_or_default(),
            seed: keys.shift_remove("seed").and_then(|seed| seed.as_u64()).unwrap_or_default(),
            faults_entry: entry.filter(|(_, own)| own.contains_key("faults")).map(|(index, _)| index),
            keys,
        }
    }
}

/// Reads the script that a fake's leading arguments name, and returns it with the other arguments.
/// The script is `--script FILE` or `--script-json TEXT`; with neither it is empty.
/// `model` is where in it the keys for the fake's model go.
pub(crate) async fn load<T: DeserializeOwned>(
    world: &World,
    name: &str,
    model: fn(&mut T) -> &mut turn::Script,
) -> Result<(T, Vec<String>), String> {
    let parse = |mut keys: Map<String, Value>| {
        let turns = turn::Script::among(&keys)?;
        keys.retain(|key, _| !turn::Script::KEYS.contains(&key.as_str()));
        let mut script = serde_json::from_value(keys.into())?;
        *model(&mut script) = turns;
        Ok(script)
    };
    read(world, world.args(), parse).await.map_err(|cause| format!("{name}: {cause}"))
}

/// The same for a fake that has no model.
pub(crate) async fn load_from<T: DeserializeOwned>(
    world: &World,
    args: &[String],
) -> Result<(T, Vec<String>), String> {
    read(world, args, |keys| serde_json::from_value(keys.into())).await
}

async fn read<T>(
    world: &World,
    args: &[String],
    parse: impl FnOnce(Map<String, Value>) -> serde_json::Result<T>,
) -> Result<(T, Vec<String>), String> {
    let (file, text, rest) = match args {
        [flag, file, rest @ ..] if flag == "--script" => {
            let bytes = world.fs().read(file).await.map_err(|error| format!("{file}: {error}"))?;
            (Some(file.as_str()), sessim_wire::text::decode(&bytes).0.into_owned(), rest)
        }
        [flag, text, rest @ ..] if flag == "--script-json" => (None, text.clone(), rest),
        rest => (None, "{}".to_owned(), rest),
    };
    let wrong = |cause: String| format!("{}: {cause}", file.unwrap_or("script"));
    let script = serde_json::from_str(&text)
        .map_err(|error| error.to_string())
        .and_then(Script::new)
        .map_err(wrong)?;
    if script.rule_lists().next().is_some() {
        return Err(wrong(
            "`faults` work only under a scenario's `scripts`, or through `sessim fake`".to_owned(),
        ));
    }
    let launch = match file {
        Some(file) if script.differs_by_launch() => count_launch(world, file).await?,
        _ => 1,
    };
    let keys = parse(script.launch(launch).keys);
    Ok((keys.map_err(|error| wrong(error.to_string()))?, rest.to_vec()))
}

/// Gives this launch's number, from 1. Each adds a byte to `STEM.launches`.
pub async fn count_launch(world: &World, stem: &str) -> Result<u64, String> {
    let count = async {
        let file = world.fs().open(format!("{stem}.launches"), OpenOptions::Append(0o644)).await?;
        file.write_all(b".").await?;
        file.sync().await?;
        file.metadata()
    };
    count
        .await
        .map(|file| file.size)
        .map_err(|error| format!("cannot count launches in {stem}.launches: {error}"))
}
