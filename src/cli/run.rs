use super::output::Output;
use super::run_flags::RunFlags;
use sessim_harness::Subject;
use sessim_harness::command::{
    Error, Loader, OsLimits, Outcome, Report, Scenario, ScenarioRunner, Snapshots, Status, Target, Verdict,
    interrupt_flag, seed_range, snapshot,
};
use sessim_wire::text::nearest;
use sessim_wire::text::{plain, shell_word};
use std::path::PathBuf;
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
    pub fn execute(self, subject: Arc<Subject>) -> Status {
        let started = Instant::now();
        let (subject, isolation) = self.with_real_providers(subject)?;

        let runner = self.runner(subject.clone())?;
        let scenarios = self.select(Loader::new(&subject).paths(&self.paths)?, &runner)?;
        let mut pool = self.run_flags.pool();
        if self.world == World::Os {
            // Real runs wait in real time, and every wait in them has a limit of its own.
            pool.watchdog = Duration::from_secs(3600);
        }
        let mut results = Vec::new();
        runner.run_all(scenarios, &pool, |mut outcome| {
            outcome.replay = (outcome.verdict == Verdict::Fail).then(|| self.replay(&outcome));
            self.output.progress(&outcome);
            results.push(outcome);
        });
        let mut report = Report::new(results, started.elapsed());
        report.extra.extend(isolation.map(|isolation| ("isolation".to_owned(), isolation.into())));
        self.report_orphans(&mut report);
        let status = self.output.finish(report, false);
        if self.paths.is_empty() && std::path::Path::new("scenarios").is_dir() {
            let command = format!("{} run scenarios", super::invocation::own_name());
            self.output
                .say(&format!("note: these were the built-in scenarios; `{command}` runs this folder's\n"));
        }
        status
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
                limits: OsLimits { allowed: self.allow.clone(), interrupted: interrupt_flag()? },
            },
        };
        let snapshots = match self.update_snapshots {
            true if self.paths.is_empty() => {
                return Err(Error::BadInput("--update-snapshots needs the path of the scenarios".to_owned()));
            }
            true => Snapshots::Update,
            false if self.paths.is_empty() => Snapshots::Ignore,
            false => Snapshots::Compare,
        };
        Ok(ScenarioRunner {
            setup: self.run_flags.setup(subject, target)?,
            seeds: seed_range(self.seed, self.seeds).map_err(Error::BadInput)?,
            variant: self.variant.clone(),
            snapshots,
            keep_traces: self.output.wants_traces(),
            recheck: self.recheck,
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

    fn replay(&self, outcome: &Outcome) -> String {
        let mut words = vec![super::invocation::own_name().to_owned(), "run".to_owned()];
        let mut flag = |name: &str, value: &str| {
            words.extend([name.to_owned(), shell_word(value)].into_iter().filter(|word| !word.is_empty()))
        };
        match outcome.file.as_ref().filter(|_| !self.paths.is_empty()) {
            Some(file) => flag("", file),
            None => flag("--only", &outcome.id),
        }
        // Naming the seed would turn off the snapshot, which may be what failed.
        if let Some(seed) = outcome.seed.filter(|_| self.seed.or(self.seeds).is_some()) {
            flag("--seed", &seed.to_string());
        }
        outcome.variant.iter().for_each(|variant| flag("--variant", variant));
        self.run_flags.defect.iter().for_each(|defect| flag("--defect", defect));
        #[cfg(feature = "checks")]
        self.substitutes.provider.iter().for_each(|provider| flag("--provider", provider));
        self.allow.iter().for_each(|path| flag("--allow", &path.to_string_lossy()));
        if self.world == World::Os {
            flag("--world", "os");
        }
        words.join(" ")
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
