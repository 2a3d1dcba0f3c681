//! What must hold of any scenario file and any log. The fuzz targets and sessim's tests call these.

use serde_json::Value;
use sessim_conformance::import::{Log, Recording};
use sessim_conformance::interposer::Redactor;
use sessim_fakes::turn::Turn;
use sessim_harness::Subject;
use sessim_harness::command::{Loader, Scenario};
use sessim_wire::template::{self, Variables};
use sessim_wire::text::{self, Problem, Source};
use std::sync::LazyLock;

/// Without the built-in scenarios, which every `like` would otherwise parse.
static SUBJECT: LazyLock<Subject> = LazyLock::new(sessim_runtime_subject::subject);
static REDACTOR: LazyLock<Redactor> = LazyLock::new(Redactor::for_this_process);

fn parse(text: &str) -> Result<Value, String> {
    Source::new("input", text).parse().map_err(|problem| problem.to_string())
}

fn load(text: &str) -> Result<Scenario, Vec<Problem>> {
    Loader::new(&SUBJECT).each(vec![Ok(Source::new("input", text))]).remove(0)
}

fn steps(scenario: &Scenario) -> Vec<String> {
    let steps = scenario.variants.iter().flat_map(|variant| &variant.steps);
    steps.map(|step| step.brief_with(step.args.clone(), 1000)).collect()
}

/// A file reads back the same once printed, and a refusal is safe to show on a terminal.
pub fn scenario(bytes: &[u8]) {
    let written = text::decode(bytes).0;
    if let Ok(value) = parse(&written) {
        assert_eq!(parse(&text::flow(&value)), Ok(value.clone()));
        if value.as_object().is_some_and(|map| !map.is_empty()) {
            assert_eq!(parse(&text::document(&value)), Ok(value));
        }
    }
    match load(&written) {
        Ok(scenario) => {
            let again = load(&text::document(&scenario.document)).expect("it loads once printed");
            assert_eq!(steps(&again), steps(&scenario));
        }
        Err(problems) => {
            let shown = text::render_problems(&problems, false);
            assert!(shown.contains("input"), "a refusal names the file: {shown}");
            assert_eq!(text::plain(&shown), shown);
        }
    }
}

/// A log is refused at one of its lines, or gives turns that a fake can play and a scenario that loads.
/// The scenario of a recording sends only its messages.
pub fn import(bytes: &[u8]) {
    // Recordings that were joined with `cat` have a BOM on later lines too.
    let written = text::decode(bytes).0;
    let lines = || written.split('\n').map(|line| line.trim_start_matches('\u{feff}').as_bytes());
    // It remembers the secrets that it meets, and one input must not depend on another.
    let redactor = REDACTOR.clone();
    let log = match Log::parse(bytes, &redactor) {
        Ok(log) => log,
        Err((line, _)) => return assert!((1..=lines().count()).contains(&line)),
    };
    for turn in &log.turns {
        serde_json::from_value::<Turn>(turn.clone()).unwrap_or_else(|error| panic!("{error}: {turn}"));
    }
    let Ok(imported) = log.to_scenario("FUZZ-1", None) else { return };
    let scenario =
        load(&imported.scenario).unwrap_or_else(|problems| panic!("{}\n{}", problems[0], imported.scenario));
    let Ok(recording) = Recording::parse(bytes) else { return };
    recording.as_opencode_script(1);
    let entries = lines().filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    let mut messages = Vec::from_iter(entries.map(|entry| entry["json"].clone()));
    messages.iter_mut().for_each(|message| _ = redactor.value(message));
    let variables = Variables::from([("root".to_owned(), "/root-of-the-run".into())]);
    for step in scenario.variants[0].steps.iter().filter(|step| step.name == "send") {
        let sent = step.args.get("json").or(step.args.get("text")).expect("it sends something");
        if sent.get("$repeat").is_some() {
            // It stands for a message that was too large to record.
            continue;
        }
        let sent = template::expand(sent, &variables).expect("it names no variable");
        // A piece of a streamed reply may also lose a secret that began in an earlier one.
        let is_piece = ["delta", "_chunk"].iter().any(|sign| sent.to_string().contains(sign));
        assert!(is_piece || messages.contains(&sent), "{sent} was never recorded");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_scenario_reads_back() {
        let built_in = Loader::new(&sessim::runtime_subject()).paths(&[]).unwrap();
        built_in.iter().for_each(|one| scenario(one.source.text.as_bytes()));
    }

    const LAUNCH: &str = r#"{"at":0,"event":"launch","format":1,"framing":"lines"}"#;

    #[test]
    fn awkward_recordings_are_refused_or_load() {
        let deep = format!("{}{}", "[".repeat(70), "]".repeat(70));
        for entry in [
            r#"{"at":1,"from":"host","json":{"${root}":["$root","$${root}"]}}"#,
            r#"{"at":100000000000000000,"from":"host"}"#,
            r#"{"at":1,"event":"exit","code":"${x}"}"#,
            &format!(r#"{{"at":1,"from":"host","json":{deep}}}"#),
            &format!(r#"{{"at":1,"from":"host","json":{{"{}":1}}}}"#, "k".repeat(2000)),
        ] {
            import(format!("{LAUNCH}\n{entry}").as_bytes());
        }
        import(br#"{"timestamp":0,"event":{"type":"session.idle","properties":{"sessionID":"${x}"}}}"#);
    }

    /// Each kind of log is cut anywhere, or has a few of its values replaced.
    #[test]
    fn damaged_logs_are_refused_or_load() {
        let odd = [
            "null",
            "0",
            "true",
            "[]",
            "{}",
            "[[]]",
            r#""""#,
            r#""${x}""#,
            r#""$any""#,
            r#"{"$a":"\u001b"}"#,
        ];
        let rounds = std::env::var("IMPORT_ROUNDS").map_or(12, |rounds| rounds.parse().unwrap());
        let files = std::fs::read_dir("tests/logs").unwrap().map(|entry| entry.unwrap().path());
        for file in files.filter(|file| file.extension().is_some_and(|ending| ending != "md")) {
            let log = std::fs::read_to_string(&file).unwrap();
            for seed in 0..rounds {
                let (mut random, mut log) = (sessim_world::Rng::new(seed, "damage"), log.clone());
                if seed % 4 == 0 {
                    import(&log.as_bytes()[..random.below(log.len())]);
                    continue;
                }
                for _ in 0..random.between(1, 30) {
                    let starts = Vec::from_iter(log.match_indices("\":").map(|(at, _)| at + 2));
                    let start = *random.pick(&starts);
                    let mut values = serde_json::Deserializer::from_str(&log[start..]).into_iter::<Value>();
                    if values.next().is_some_and(|value| value.is_ok()) && starts.len() > 20 && start > 100 {
                        let end = start + values.byte_offset();
                        log.replace_range(start..end, odd[random.below(odd.len())]);
                    }
                }
                import(log.as_bytes());
            }
        }
    }

    #[test]
    fn a_later_line_with_a_bom_is_imported() {
        let joined = format!("{LAUNCH}\n\u{feff}{}", r#"{"at":1,"from":"host","json":"hello"}"#);
        let log = Log::parse(joined.as_bytes(), &REDACTOR).ok().unwrap();
        assert!(log.to_scenario("A", None).unwrap().scenario.contains("hello"));
        import(joined.as_bytes());
    }

    #[test]
    fn a_key_too_long_to_stand_alone_reads_back() {
        let entry = format!("{{ ? {}: 1 }}", "k".repeat(2000));
        for text in [entry.clone(), format!("a: [{entry}]"), format!("a: [[[{entry}]]]")] {
            assert!(parse(&text).is_ok());
            scenario(text.as_bytes());
        }
    }
}
