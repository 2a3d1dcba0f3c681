//! `sessim run`.

use super::invocation::{Invocation, own_name};
use super::output::Output;
use super::replay::Replay;
use super::run_flags::RunFlags;
use sessim_harness::Subject;
use sessim_harness::command::{
    Error, Loader, OsLimits, Outcome, Report, Scenario, ScenarioRunner, Snapshots, Status, Target, Update,
    Verdict, add_nearest_pass, html, interrupt_flag, seed_range, snapshot,
};
use sessim_harness::files::{self, Readers};
use sessim_wire::pattern::glob;
use sessim_wire::text::{nearest, plain};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

/// How many failures get a passing run beside them in a report. Each takes a few more runs.
const COMPARED_MAX: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum World {
    /// The simulator
    Sim,
    /// Real processes, pipes, ptys and files
    Os,
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sessim run scenarios/ --seeds 100 --keep-going
  sessim run scenarios/my-bug.yaml --trace --watch
  sessim run scenarios/ --subject 'node subject.ts'
  sessim run --only 'OWN-*' --skip OWN-20 --world os
  sessim run --only SESSION-1 --world os --provider codex=codex
  sessim run scenarios/my-bug.yaml --seed 7 --variant point=3")]
pub(super) struct Run {
    /// Scenario files and folders [default: the built-in scenarios]
    paths: Vec<PathBuf>,
    /// Run only the scenario with this id, in which * stands for anything. Repeat it for several
    #[arg(long, value_name = "ID")]
    only: Vec<String>,
    /// Leave out the scenario with this id, in which * stands for anything. Repeat it for several
    #[arg(long, value_name = "ID")]
    skip: Vec<String>,
    /// Go on past a variant or seed that fails, and list all that did
    #[arg(long)]
    keep_going: bool,
    /// Run again whenever a scenario, or the code of a Node subject, changes
    #[arg(long, requires = "paths", conflicts_with = "json")]
    watch: bool,
    /// The seed, or the first of several [default: the scenario's own, or 0, the fixed schedule; with --seeds, 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Run each scenario under this many seeds
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..))]
    seeds: Option<u64>,
    /// Run only this variant of a sweep, as a failure names it
    #[arg(long, value_name = "LABEL")]
    variant: Option<String>,
    /// Where to run
    #[arg(long, value_enum, default_value = "sim")]
    world: World,
    /// With --world os: let scenarios read, write and run this file, or all in this folder
    #[arg(long, value_name = "PATH", value_parser = existing_path)]
    allow: Vec<PathBuf>,
    /// Write the transcripts of scenarios that pass to their snapshots
    #[arg(long, conflicts_with_all = ["seed", "seeds", "variant", "defect", "world"])]
    update_snapshots: bool,
    /// Run each scenario's first variant twice, and fail if the traces differ
    #[arg(long)]
    recheck: bool,
    #[command(flatten)]
    run_flags: RunFlags,
    #[command(flatten)]
    #[cfg(feature = "checks")]
    substitutes: sessim_conformance::substitute::Substitutes,
    #[command(flatten)]
    output: Output,
}

fn existing_path(text: &str) -> std::io::Result<PathBuf> {
    std::fs::canonicalize(text)
}

impl Run {
    pub fn execute(self, subject: Arc<Subject>, invocation: &Invocation) -> Status {
        let readers = if self.world == World::Os { Readers::Owner } else { Readers::Anyone };
        let once = |interrupted: &dyn Fn() -> Result<Arc<AtomicBool>, Error>| {
            self.output.report_on(invocation, readers, None, || {
                self.run(subject.clone(), invocation, interrupted()?)
            })
        };
        if self.watch {
            let has_guest = self.run_flags.has_guest();
            return super::watch::watch(&self.paths, has_guest, &self.output, |flag| {
                once(&|| Ok(flag.clone()))
            });
        }
        let status = once(&interrupt_flag)?;
        if self.paths.is_empty() && Path::new("scenarios").is_dir() {
            let command = format!("{} run scenarios", own_name());
            self.output
                .say(&format!("note: these were the built-in scenarios; `{command}` runs this folder's\n"));
        }
        Ok(status)
    }

    fn run(
        &self,
        subject: Arc<Subject>,
        invocation: &Invocation,
        interrupted: Arc<AtomicBool>,
    ) -> Result<Report, Error> {
        let started = Instant::now();
        let subject = self.run_flags.subject(subject, &self.paths, self.world == World::Sim, invocation)?;
        let (subject, isolation) = self.with_real_providers(subject)?;

        let runner = self.runner(subject.clone(), interrupted)?;
        let scenarios = self.select(self.load(&subject)?, &runner)?;
        for scenario in scenarios.iter().filter(|_| !self.paths.is_empty()) {
            runner.snapshots.check_writable(&scenario.source).map_err(Error::BadInput)?;
            snapshot::mark_as_referenced(Path::new(&scenario.source.path)).map_err(Error::CannotRun)?;
        }
        let mut pool = self.run_flags.pool();
        if self.world == World::Os {
            // Real runs wait in real time, and every wait in them has a limit of its own.
            pool.watchdog = Duration::from_secs(3600);
        }
        let by_id: BTreeMap<_, _> = scenarios.iter().map(|it| (it.id.clone(), it.clone())).collect();
        let mut compared = 0;
        let (mut results, mut timelines) = (Vec::new(), html::Timelines::for_results(scenarios.len()));
        let suite = self.suite();
        runner.run_all(scenarios, &pool, |mut outcome| {
            let is_bad = matches!(outcome.verdict, Verdict::Fail | Verdict::Inconclusive) && !outcome.not_run;
            let scenario = by_id.get(&outcome.id);
            // No command can read again what came through a pipe.
            if is_bad && !outcome.file.as_ref().is_some_and(|file| files::is_stream(file.as_ref())) {
                let has_base = scenario
                    .is_some_and(|it| ["like", "after"].iter().any(|key| it.document.get(key).is_some()));
                outcome.replay = Some(invocation.replay(|given| self.narrow(given, &outcome, has_base)));
            }
            outcome.suite = Some(suite.clone());
            self.output.progress(&outcome);
            self.output.show_trace(&outcome);
            if self.output.wants_page() {
                if let Some(scenario) = scenario.filter(|_| is_bad && compared < COMPARED_MAX) {
                    add_nearest_pass(&mut outcome, scenario, &runner.setup, &pool);
                    compared += 1;
                }
                timelines.draw(&mut outcome);
            } else {
                (outcome.trace, outcome.other_runs) = Default::default();
            }
            results.push(outcome);
        });
        let mut report = Report::new(results, started.elapsed());
        report.extra.extend(isolation.map(|isolation| ("isolation".to_owned(), isolation.into())));
        self.report_orphans(&mut report);
        Ok(report)
    }

    /// The subject with each `--provider` in its fake's place, and the name of their isolation.
    fn with_real_providers(
        &self,
        subject: Arc<Subject>,
    ) -> Result<(Arc<Subject>, Option<&'static str>), Error> {
        #[cfg(feature = "checks")]
        if !self.substitutes.provider.is_empty() {
            if self.world == World::Sim {
                return Err(Error::BadInput("--provider needs --world os".to_owned()));
            }
            let mut subject = Arc::unwrap_or_clone(subject);
            let isolation = self.substitutes.apply(&mut subject)?;
            return Ok((subject.into(), Some(isolation.name())));
        }
        Ok((subject, None))
    }

    fn runner(&self, subject: Arc<Subject>, interrupted: Arc<AtomicBool>) -> Result<ScenarioRunner, Error> {
        let target = match self.world {
            World::Sim if !self.allow.is_empty() => {
                return Err(Error::BadInput("--allow needs --world os".to_owned()));
            }
            World::Sim => Target::Sim,
            World::Os if !self.run_flags.defect.is_empty() => {
                return Err(Error::BadInput(
                    "planted defects exist only in the simulator: drop --defect or --world os".to_owned(),
                ));
            }
            World::Os => Target::Os {
                interpreter: std::env::current_exe().map_err(|error| Error::CannotRun(error.to_string()))?,
                // Real runs have processes and folders to clear up.
                limits: OsLimits { allowed: self.allow.clone(), interrupted: interrupted.clone() },
            },
        };
        let update = Update::from_environment().map_err(Error::BadInput)?;
        let snapshots = match self.update_snapshots {
            true if self.paths.is_empty() => {
                return Err(Error::BadInput("--update-snapshots needs the path of the scenarios".to_owned()));
            }
            true if self.output.force => Snapshots::Overwrite,
            true => Snapshots::Compare(Update::Always),
            false if self.paths.is_empty() => Snapshots::Ignore,
            false => Snapshots::Compare(update),
        };
        Ok(ScenarioRunner {
            setup: self.run_flags.setup(subject, target)?,
            seeds: seed_range(self.seed, self.seeds).map_err(Error::BadInput)?,
            variant: self.variant.clone(),
            snapshots,
            keep_traces: self.output.wants_traces(),
            keep_going: self.keep_going,
            recheck: self.recheck,
            interrupted,
        })
    }

    /// The first id among `--only` and `--skip` that names none of these scenarios.
    fn unknown_id(&self, scenarios: &[Scenario]) -> Option<&String> {
        self.only.iter().chain(&self.skip).find(|id| !scenarios.iter().any(|scenario| glob(id, &scenario.id)))
    }

    fn load(&self, subject: &Subject) -> Result<Vec<Scenario>, Error> {
        if self.paths.is_empty() && !self.only.is_empty() {
            let starts = self.only.iter().filter_map(|id| id.split('*').next()).map(str::to_owned);
            let likely = Loader::new(subject).built_in_holding(starts.collect())?;
            if self.unknown_id(&likely).is_none() {
                return Ok(likely);
            }
        }
        Ok(Loader::new(subject).paths(&self.paths)?)
    }

    fn select(&self, mut scenarios: Vec<Scenario>, runner: &ScenarioRunner) -> Result<Vec<Scenario>, Error> {
        if let Some(id) = self.unknown_id(&scenarios) {
            let hint = nearest(id, scenarios.iter().map(|scenario| scenario.id.as_str()));
            return Err(Error::BadInput(format!("no scenario has the id `{id}`{hint}")));
        }
        scenarios.retain(|scenario| {
            let is_among = |ids: &[String]| ids.iter().any(|id| glob(id, &scenario.id));
            (self.only.is_empty() || is_among(&self.only))
                && !is_among(&self.skip)
                && runner.has_variant(scenario)
        });
        match &self.variant {
            Some(variant) if scenarios.is_empty() => {
                Err(Error::BadInput(format!("no scenario has the variant `{variant}`")))
            }
            None if scenarios.is_empty() && !self.skip.is_empty() => {
                Err(Error::BadInput("--skip leaves no scenario to run".to_owned()))
            }
            None if scenarios.is_empty() => {
                Err(Error::BadInput("there are no built-in scenarios: give a path".to_owned()))
            }
            _ => Ok(scenarios),
        }
    }

    /// `run`, and what sets these results apart from others of the same scenarios.
    fn suite(&self) -> String {
        let mut words = vec!["run".to_owned()];
        words.extend((self.world == World::Os).then(|| "os".to_owned()));
        words.extend(self.run_flags.defect.iter().cloned());
        #[cfg(feature = "checks")]
        for (_, command) in self.substitutes.provider.iter().filter_map(|given| given.split_once('=')) {
            let command = Vec::from_iter(command.split_whitespace().map(str::to_owned));
            words.push(super::invocation::program_name(&command));
        }
        words.join(" ")
    }

    /// The replay command for one result. It names only that scenario's file, unless the scenario builds on another,
    /// which may be under any of the paths, or the file's name is not UTF-8. Then it keeps the paths and adds `--only`.
    fn narrow(&self, given: Replay, outcome: &Outcome, has_base: bool) -> Replay {
        let mut replay = given.without(&["only", "skip", "seed", "seeds", "variant"]).without(&[
            "update_snapshots",
            "keep_going",
            "watch",
        ]);
        let is_enough = |file: &&String| !self.paths.is_empty() && !has_base && Path::new(file).is_file();
        replay = match outcome.file.as_ref().filter(is_enough) {
            Some(file) => replay.without(&["paths"]).path(file),
            None => replay.flag("only", &outcome.id),
        };
        // Naming the seed would turn off the snapshot, which may be what failed.
        let seed = outcome.seed.filter(|_| self.seed.or(self.seeds).is_some());
        replay = seed.iter().fold(replay, |replay, seed| replay.flag("seed", &seed.to_string()));
        // A label with a redacted secret names no variant, so it is left out. The sweep then stops at the same failure.
        let whole = outcome.variant.as_ref().filter(|label| !label.contains(sessim_wire::redact::REMOVED));
        let variant = whole.or(self.variant.as_ref());
        variant.iter().fold(replay, |replay, variant| replay.flag("variant", variant))
    }

    fn report_orphans(&self, report: &mut Report) {
        let folders = self.paths.iter().filter(|path| path.is_dir());
        let orphans: Vec<String> = folders
            .flat_map(|folder| snapshot::orphans(folder))
            .map(|path| path.display().to_string())
            .collect();
        for orphan in &orphans {
            self.output
                .say(&format!("warning: {} is an orphan: no scenario has this snapshot\n", plain(orphan)));
        }
        if !orphans.is_empty() {
            report.extra.insert("orphans".to_owned(), orphans.into());
        }
    }
}
