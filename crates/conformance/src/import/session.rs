//! A recorded session, to be played to a host: from a log, or from the scenario that was imported from one.

use std::path::Path;

use serde_json::{Map, Value};
use sessim_fakes::turn::Turn;
use sessim_harness::extend::files;
use sessim_wire::redact::Redactor;
use sessim_wire::template::{Growth, Variables, expand, substitute};
use sessim_wire::text::{Origin, Problem, decode, typed};

use super::readers::Kind;
use super::readers::fields::items;
use super::records::{Record, Records, parse_file};
use super::{Log, Recording};

/// What a scenario tells its own fake, and no stand-in.
const SCENARIO_KEYS: [&str; 3] = ["turns", "manual", "session"];

pub struct Session {
    /// As a fake's script has them.
    pub turns: Vec<Value>,
    /// What else a scenario has in that script, such as `faults`.
    pub keys: Map<String, Value>,
    /// The names of the files beside a scenario that it needs.
    pub beside: Vec<String>,
    pub warnings: Vec<String>,
}

impl Session {
    /// Whether a file is a log, and not YAML or JSON that a person wrote: by its name, or else by what it holds.
    pub(crate) fn is_log(path: &Path) -> bool {
        let is_named = |endings: [&str; 2]| {
            path.extension().is_some_and(|its| endings.iter().any(|ending| its == *ending))
        };
        if is_named(["jsonl", "ndjson"]) || Recording::starts(path) {
            return true;
        }
        if is_named(["yaml", "yml"]) || !path.is_file() {
            return false;
        }
        let has_a_known_record = |bytes: &[u8]| {
            let text = decode(bytes).0;
            let mut records = Records::new(&text).map_while(Result::ok);
            Ok(records.any(|record| matches!(record.1, Record::Json(value, _) | Record::Mended(value, _) if Kind::within(&value).is_some())))
        };
        // A script may quote a provider's message. One event reads as YAML too, with the key `data`.
        let is_written =
            |yaml: Value| yaml.is_object() && yaml.get("data").is_none() && Kind::of(&yaml).is_none();
        parse_file(path, has_a_known_record).unwrap_or(false)
            && !files::read(path).and_then(|source| source.parse()).is_ok_and(is_written)
    }

    /// Gives `None` for a file that is neither a log nor a scenario.
    pub fn at(path: &Path) -> Result<Option<Self>, String> {
        if !Self::is_log(path) {
            return Self::in_scenario(path)
                .map_err(|problem| problem.render(false).replacen("error: ", "", 1));
        }
        let log = Log::read(path, &Redactor::for_this_process())?;
        if log.turns.is_empty() {
            return Err(format!(
                "{}: the recording holds no turn in a protocol that sessim knows",
                path.display()
            ));
        }
        Ok(Some(Self {
            warnings: log.warnings(path),
            turns: log.turns,
            keys: Map::new(),
            beside: Vec::new(),
        }))
    }

    fn in_scenario(path: &Path) -> Result<Option<Self>, Problem> {
        // Whoever reads a file as what else it may be says what is wrong with it.
        let source = files::read(path).ok().filter(|source| source.text.contains("steps"));
        let Some((mut scenario, source)) = source.and_then(|source| Some((source.parse().ok()?, source)))
        else {
            return Ok(None);
        };
        let (root, beside) = (Origin::root(&source), files::fill_from_beside(&mut scenario, &source)?);
        let holders = [&scenario["given"]].into_iter().chain(items(&scenario["steps"]));
        let scripts =
            Vec::from_iter(holders.filter_map(|holder| holder["scripts"].as_object()).flat_map(Map::values));
        if scripts.is_empty() {
            return Ok(None);
        }
        let variables = Variables::from_iter(scenario["vars"].as_object().cloned().unwrap_or_default());
        let mut session = Self { turns: Vec::new(), keys: Map::new(), beside, warnings: Vec::new() };
        for script in scripts.into_iter().filter(|script| script["turns"][0].get("session").is_some()) {
            for turn in items(&script["turns"]) {
                let turn = substitute(turn, &variables, &mut Growth::default())
                    .and_then(|turn| expand(&turn, &Variables::new()));
                let turn = turn.map_err(|cause| root.child("steps").problem(cause))?;
                typed::<Turn>(&turn).map_err(|misfit| misfit.problem(&root.child("steps"), "a turn"))?;
                session.turns.push(turn);
            }
            let others = script
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(key, _)| !SCENARIO_KEYS.contains(&key.as_str()));
            session.keys.extend(others.map(|(key, value)| (key.clone(), value.clone())));
        }
        match session.turns.is_empty() {
            true => {
                Err(root
                    .problem("this scenario holds no imported session, so it has nothing to play to a host"))
            }
            false => Ok(Some(session)),
        }
    }
}
