use super::invocation::{Invocation, own_name};
use super::output::Output;
use super::replay::Replay;
use super::run_flags::RunFlags;
use sessim_harness::Subject;
use sessim_harness::command::{
    Error, Loader, OsLimits, Outcome, Report, Scenario, ScenarioRunner, Snapshots, Status, Target, Update,
    Verdict, html, interrupt_flag, seed_range, snapshot,
};
use sessim_harness::files::{self, Readers};
use sessim_wire::text::{nearest, plain};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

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
  sessim run scenarios/ --seeds 100
  sessim run scenarios/ --subject 'node subject.ts'
  sessim run --only OWN-6 --world os
  sessim run --only SESSION-1 --world os --provider codex=codex
  sessim run scenarios/my-bug.yaml --seed 7 --variant point=3")]
pub(super) struct Run {
    /// Scenario files and folders [default: the built-in scenarios]
    paths: Vec<PathBuf>,
    /// Run only the scenario with this id
    #[arg(long, value_name = "ID")]
    only: Vec<String>,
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
        let status = self.output.report_on(invocation, readers, None, || self.run(subject, invocation))?;
        if self.paths.is_empty() && Path::new("scenarios").is_dir() {
            let command = format!("{} run scenarios", own_name());
            self.output
                .say(&format!("note: these were the built-in scenarios; `{command}` runs this folder's\n"));
        }
        Ok(status)
    }

    fn run(&self, subject: Arc<Subject>, invocation: &Invocation) -> Result<Report, Error> {
        let started = Instant::now();
        let subject = self.run_flags.subject(subject, &self.paths, self.world == World::Sim, invocation)?;
        let (subject, isolation) = self.with_real_providers(subject)?;

        let runner = self.runner(subject.clone())?;
        let scenarios = self.select(Loader::new(&subject).paths(&self.paths)?, &runner)?;
        for scenario in scenarios.iter().filter(|_| !self.paths.is_empty()) {
            runner.snapshots.check_writable(&scenario.source).map_err(Error::BadInput)?;
            snapshot::mark_as_referenced(Path::new(&scenario.source.path)).map_err(Error::CannotRun)?;
        }
        let mut pool = self.run_flags.pool();
        if self.world == World::Os {
            // Real runs wait in real time, and every wait in them has a limit of its own.
            pool.watchdog = Duration::from_secs(3600);
        }
        let has_base =
            |scenario: &&Scenario| ["like", "after"].iter().any(|key| scenario.document.get(key).is_some());
        let derived: BTreeSet<String> = scenarios.iter().filter(has_base).map(|it| it.id.clone()).collect();
        let (mut results, mut timelines) = (Vec::new(), html::Timelines::for_results(scenarios.len()));
        let suite = self.suite();
        runner.run_all(scenarios, &pool, |mut outcome| {
            let is_bad = matches!(outcome.verdict, Verdict::Fail | Verdict::Inconclusive) && !outcome.not_run;
            // No command can read again what came through a pipe.
            if is_bad && !outcome.file.as_ref().is_some_and(|file| files::is_stream(file.as_ref())) {
                let has_base = derived.contains(&outcome.id);
                outcome.replay = Some(invocation.replay(|given| self.narrow(given, &outcome, has_base)));
            }
            outcome.suite = Some(suite.clone());
            timelines.draw(&mut outcome);
            self.output.progress(&outcome);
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

    fn runner(&self, subject: Arc<Subject>) -> Result<ScenarioRunner, Error> {
        let interrupted = interrupt_flag()?;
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
            recheck: self.recheck,
            interrupted,
        })
    }

    fn select(&self, mut scenarios: Vec<Scenario>, runner: &ScenarioRunner) -> Result<Vec<Scenario>, Error> {
        let ids = || scenarios.iter().map(|scenario| scenario.id.as_str());
        if let Some(id) = self.only.iter().find(|id| !ids().any(|known| known == *id)) {
            return Err(Error::BadInput(format!("no scenario has the id `{id}`{}", nearest(id, ids()))));
        }
        scenarios.retain(|scenario| {
            (self.only.is_empty() || self.only.contains(&scenario.id)) && runner.has_variant(scenario)
        });
        match &self.variant {
            Some(variant) if scenarios.is_empty() => {
                Err(Error::BadInput(format!("no scenario has the variant `{variant}`")))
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

    /// The command for one result. A scenario that `has_base` may have found that under any of the paths,
    /// so it keeps them all. So does a file whose name is not UTF-8, which the result cannot hold.
    fn narrow(&self, given: Replay, outcome: &Outcome, has_base: bool) -> Replay {
        let mut replay = given.without(&["only", "seed", "seeds", "variant", "update_snapshots"]);
        let is_enough = |file: &&String| !self.paths.is_empty() && !has_base && Path::new(file).is_file();
        replay = match outcome.file.as_ref().filter(is_enough) {
            Some(file) => replay.without(&["paths"]).path(file),
            None => replay.flag("only", &outcome.id),
        };
        // Naming the seed would turn off the snapshot, which may be what failed.
        let seed = outcome.seed.filter(|_| self.seed.or(self.seeds).is_some());
        replay = seed.iter().fold(replay, |replay, seed| replay.flag("seed", &seed.to_string()));
        // A label that lost a secret names no variant. Without one, the sweep stops at the same failure.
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
