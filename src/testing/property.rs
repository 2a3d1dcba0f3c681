//! A scenario file as a property: it passes under any schedule, and however its reads are cut.

use super::environment::{self, account_of, number, variable, with_variables};
use crate::cli::printable_word;
use libtest_mimic::{Failed, Trial};
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};
use sessim_harness::command::{Outcome, Scenario, ScenarioRunner, Snapshots, Verdict};
use sessim_world::Rng;
use std::path::Path;
use std::sync::Arc;

/// Unless `PROPTEST_CASES` says otherwise, a target's files share this many cases, within these bounds for each.
const CASES_IN_ALL: usize = 256;
const CASES_MIN: usize = 2;
const CASES_MAX: usize = 32;
const READ_SIZE_MAX: usize = 64;
const SHRINKS_MAX: u32 = 200;
/// A case that spins fails only when the watchdog ends it.
const SHRINK_MS_MAX: u32 = 30_000;

pub(super) fn trial(
    runner: &ScenarioRunner,
    scenario: &Scenario,
    file: &Path,
    files: usize,
    command: &str,
) -> Trial {
    let name = format!("{}::any-schedule", file.display());
    let property = Property {
        runner: ScenarioRunner { snapshots: Snapshots::Ignore, recheck: false, ..runner.clone() },
        scenario: scenario.clone(),
        cases: (CASES_IN_ALL / files).clamp(CASES_MIN, CASES_MAX) as u32,
        replay: format!("{command} -- --exact {}", printable_word(&name)),
    };
    Trial::test(name, move || property.test()).with_ignored_flag(number("PROPTEST_CASES") == Ok(Some(0)))
}

struct Property {
    runner: ScenarioRunner,
    scenario: Scenario,
    cases: u32,
    replay: String,
}

impl Property {
    fn test(&self) -> Result<(), Failed> {
        let variants = &self.scenario.variants;
        let wanted =
            variable("SESSIM_VARIANT").and_then(|label| variants.iter().position(|it| it.label == label));
        if let Some(seed) = number("SESSIM_SEED")? {
            let read_size = number("SESSIM_READ_SIZE")?.map(|size| size as usize);
            return Ok(self.run(wanted.unwrap_or(0), seed, read_size)?);
        }
        let mut config =
            Config { failure_persistence: None, max_shrink_iters: SHRINKS_MAX, ..Config::default() };
        if variable("PROPTEST_MAX_SHRINK_TIME").is_none() {
            config.max_shrink_time = SHRINK_MS_MAX;
        }
        if variable("PROPTEST_CASES").is_none() {
            config.cases = self.cases;
        }
        if variable("PROPTEST_RNG_SEED").is_none() {
            config.rng_seed = RngSeed::Fixed(Rng::new(0, &self.scenario.id).next_u64());
        }
        // Each part shrinks towards the plain run: the first variant, a low seed, and reads of any size.
        let cases =
            (0..variants.len(), 1..=u64::from(u32::MAX), proptest::option::weighted(0.75, 1..=READ_SIZE_MAX));
        let holds = |(variant, seed, size)| self.run(variant, seed, size).map_err(TestCaseError::fail);
        match TestRunner::new(config).run(&cases, holds) {
            Ok(()) => Ok(()),
            Err(TestError::Fail(account, _) | TestError::Abort(account)) => Err(account.into()),
        }
    }

    fn run(&self, variant: usize, seed: u64, read_size: Option<usize>) -> Result<(), String> {
        let mut variant = self.scenario.variants[variant].clone();
        Arc::make_mut(&mut variant).read_size = read_size;
        let (label, mut outcome) = (variant.label.clone(), Outcome::default());
        let runner =
            ScenarioRunner { seeds: Some(seed..=seed), variant: Some(label.clone()), ..self.runner.clone() };
        let scenario = Scenario { variants: vec![variant], ..self.scenario.clone() };
        runner.run_all(vec![scenario], &environment::pool(1)?, |result| outcome = result);
        if outcome.verdict == Verdict::Pass {
            return Ok(());
        }
        let variables = [
            ("SESSIM_SEED", Some(seed.to_string())),
            ("SESSIM_READ_SIZE", read_size.map(|size| size.to_string())),
            ("SESSIM_VARIANT", Some(label).filter(|label| !label.is_empty())),
        ];
        outcome.replay = Some(with_variables(&variables, &self.replay));
        Err(account_of(&outcome))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Program, Subject, Value, json};
    use sessim_harness::command::Loader;
    use sessim_wire::text::Source;
    use sessim_world::World;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    /// Gets a request wrong if it comes in many pieces.
    async fn host(world: World) -> i32 {
        let (mut stdin, mut stdout) = (world.stdin(), world.stdout());
        let (mut buffer, mut line, mut reads) = ([0; 4096], Vec::new(), 0);
        while let Ok(size @ 1..) = stdin.read(&mut buffer).await {
            line.extend_from_slice(&buffer[..size]);
            reads += 1;
            if line.ends_with(b"\n") {
                let request: Value = serde_json::from_slice(&line).unwrap();
                let reply = json!({ "id": request["id"], "result": if reads > 8 { "cut" } else { "whole" } });
                stdout.write_all(format!("{reply}\n").as_bytes()).await.unwrap();
            }
        }
        0
    }

    #[test]
    fn a_bug_that_needs_short_reads_fails_the_property_and_is_shrunk() {
        let runner = environment::runner(Subject::new(Program::new("host", host)).request("go", "")).unwrap();
        let text =
            format!("format: 1\nid: it\nsteps: [{{ go: {{ text: {} }}, ok: whole }}]", "x".repeat(700));
        let loaded = Loader::new(&runner.setup.subject).sources(vec![Ok(Source::new("it", &text))]);
        let property =
            Property { scenario: loaded.unwrap().remove(0), runner, cases: 32, replay: "again".into() };
        property.run(0, 0, None).unwrap();
        let failed = property.test().unwrap_err();
        let account = failed.message().unwrap();
        assert!(account.contains("SESSIM_SEED=1 SESSIM_READ_SIZE=1 again"), "{account}");
    }
}
