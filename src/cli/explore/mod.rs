//! `sessim explore`.

#[cfg(feature = "checks")]
mod host;

use super::invocation::Invocation;
use super::output::{Output, print};
use super::replay::Replay;
use super::run_flags::RunFlags;
use sessim_harness::Subject;
use sessim_harness::command::{
    Corpus, Error, Exploration, Explorer, Finding, Loader, Report, Search, Seeds, StartingPoint, Status,
    Target, Totals, duration_flag, html, interrupt_flag, keep_workloads,
};
use sessim_harness::files::{self, Readers};
use sessim_wire::text;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

const DEFAULT_SEEDS: u64 = 1000;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sessim explore --for 60s
  sessim explore --from scenarios --subject 'node subject.ts'
  sessim explore --defect identity-read-once --out found
  sessim explore --seeds 200000 --shard 2/4 --json > shard-2.json
  sessim explore --host codex --for 60s -- node host.js {session} {prompt}")]
#[cfg_attr(feature = "checks", command(
    mut_group("Conditions", |flags| flags.requires("host")),
    mut_group("Commands", |flags| flags.requires("host")),
))]
pub(super) struct Explore {
    /// Explore COMMAND, a host in any language that speaks this protocol
    #[cfg(feature = "checks")]
    #[arg(long, value_name = "PROTOCOL", value_parser = sessim_conformance::host::PROTOCOL_NAMES)]
    #[arg(conflicts_with_all = ["recheck", "workload", "defect", "watchdog", "corpus", "keep_going"])]
    #[cfg_attr(feature = "guests", arg(conflicts_with_all = ["subject", "program"]))]
    host: Option<String>,
    /// Vary the steps, faults and schedules of the scenarios in these files and folders.
    /// With --host, vary the sessions in these logs or imported scenarios
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with = "workload")]
    from: Vec<PathBuf>,
    /// The first seed
    #[arg(long, value_name = "FIRST", default_value_t = 1)]
    seed: u64,
    /// How many seeds, over all shards [default: 1000]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..))]
    seeds: Option<u64>,
    /// Start no new run after this long, such as 60s or 10m
    #[arg(long = "for", value_name = "DURATION", value_parser = duration_flag(Duration::MAX), conflicts_with = "seeds")]
    time: Option<Duration>,
    /// Run every Nth seed, from the Ith; shards count from 1
    #[arg(long, value_name = "I/N", value_parser = shard, default_value = "1/1")]
    shard: (u64, u64),
    /// Where a shrunk scenario or check is written
    #[arg(long, value_name = "DIR", default_value = "sessim-found")]
    out: PathBuf,
    /// Run one seed in this many twice, and compare the traces; 0 for none
    #[arg(long, value_name = "N", default_value_t = 50)]
    recheck: u64,
    /// Use only this workload; the same seed then means another scenario
    #[arg(long, value_name = "NAME")]
    workload: Vec<String>,
    /// Keep each run that reaches a new mark or kind of answer in this folder, for --from to vary
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Go on after a failure, and shrink the first failure of each rule
    #[arg(long)]
    keep_going: bool,
    /// Print the first seed's scenario instead of running it
    #[arg(long)]
    show: bool,
    #[command(flatten)]
    run_flags: RunFlags,
    #[cfg(feature = "checks")]
    #[command(flatten)]
    host_flags: host::HostFlags,
    #[command(flatten)]
    output: Output,
}

fn shard(text: &str) -> Result<(u64, u64), String> {
    let parsed =
        text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    parsed
        .filter(|(index, count)| (1..=*count).contains(index))
        .ok_or_else(|| "write I/N with I from 1 to N, like 2/4".to_owned())
}

fn only_seed(given: Replay, seed: Option<u64>) -> Replay {
    let given = given.without(&["seed", "seeds", "time", "shard", "corpus", "keep_going"]);
    given.flag("seed", &seed.unwrap_or_default().to_string()).flag("seeds", "1")
}

impl Explore {
    pub fn execute(self, subject: Arc<Subject>, invocation: &Invocation) -> Status {
        #[cfg(feature = "checks")]
        if let Some(protocol) = &self.host {
            return self.execute_on_host(protocol, invocation);
        }
        if self.show {
            let (explorer, _) = self.explorer(subject, invocation)?;
            return print(&text::document(&explorer.document(self.seed))).map(|()| 0);
        }
        self.output.report_on(invocation, Readers::Anyone, None, || self.explore(subject, invocation))
    }

    /// Also gives the names of the workloads, or of the scenarios that take their place.
    fn explorer(
        &self,
        subject: Arc<Subject>,
        invocation: &Invocation,
    ) -> Result<(Explorer, Vec<String>), Error> {
        let mut subject = self.run_flags.subject(subject, &self.from, true, invocation)?;
        let (scenarios, names) = if self.from.is_empty() {
            (Vec::new(), keep_workloads(Arc::make_mut(&mut subject), &self.workload)?)
        } else {
            let scenarios = Loader::new(&subject).paths(&self.from)?;
            let names = scenarios.iter().map(|scenario| format!("from {}", scenario.id)).collect();
            (scenarios, names)
        };
        let (seeds, from) = (self.own_seeds()?, StartingPoint::all_of(&scenarios));
        let setup = self.run_flags.setup(subject, Target::Sim)?;
        Ok((
            Explorer { setup, seeds, recheck: self.recheck, keep_traces: self.output.wants_traces(), from },
            names,
        ))
    }

    fn explore(&self, subject: Arc<Subject>, invocation: &Invocation) -> Result<Report, Error> {
        let (explorer, workloads) = self.explorer(subject, invocation)?;
        let seeds = explorer.seeds;
        let (interrupt, started) = (interrupt_flag()?, Instant::now());
        let progress = self.progress(seeds.count, started);
        let mut search =
            Search { keeps_going: self.keep_going, corpus: self.corpus.clone().map(Corpus::new) };
        let (totals, findings) = explorer.search(&mut search, &self.run_flags.pool(), |totals| {
            if interrupt.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { progress(totals) }
        });
        drop(progress);
        let (mut results, mut errors) = (Vec::new(), Vec::new());
        errors.extend(search.corpus.and_then(|corpus| corpus.error));
        for mut finding in findings {
            let planted: String = self.run_flags.defect.iter().map(|defect| format!("{defect}-")).collect();
            if !finding.scenario.is_empty() {
                errors.extend(self.save(&mut finding, &planted).err());
                self.add_nearest_pass(&mut finding, &explorer);
            }
            self.describe(&mut finding, invocation, totals.mismatches > 0);
            results.push(finding.outcome);
        }
        let unjudged = sessim_harness::command::why_unjudged(&explorer.setup.subject, &totals);
        errors.extend(unjudged.filter(|_| results.is_empty() && self.from.is_empty()).map(str::to_owned));
        let exploration = self.exploration(workloads, interrupt.load(Ordering::Relaxed), totals);
        Ok(Report { errors, ..Report::of_exploration(exploration, results, started.elapsed()) })
    }

    /// The seeds of this shard. It first checks that `--out` can be a folder, so that no finding is lost.
    fn own_seeds(&self) -> Result<Seeds, Error> {
        if let Some(file) = self.out.ancestors().find(|path| path.exists() && !path.is_dir()) {
            return Err(Error::BadInput(format!("--out takes a folder, and {} is a file", file.display())));
        }
        let (index, shards) = self.shard;
        let total = self.seeds.unwrap_or(if self.time.is_some() { u64::MAX } else { DEFAULT_SEEDS });
        Ok(Seeds {
            first: self.seed.wrapping_add(index - 1),
            stride: shards,
            count: total.saturating_sub(index - 1).div_ceil(shards),
        })
    }

    /// Shows how far the runs have come, until it is dropped, and says when the time is up.
    fn progress(&self, _count: u64, started: Instant) -> impl Fn(&Totals) -> ControlFlow<()> + use<> {
        #[cfg(feature = "progress-bar")]
        let bar = self.progress_bar(_count);
        let time = self.time;
        move |_totals| {
            #[cfg(feature = "progress-bar")]
            bar.set_position(_totals.runs);
            let is_over = time.is_some_and(|time| started.elapsed() >= time);
            if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        }
    }

    fn exploration(&self, workloads: Vec<String>, interrupted: bool, totals: Totals) -> Exploration {
        let mut defects = self.run_flags.defect.clone();
        defects.sort();
        defects.dedup();
        Exploration {
            first_seed: self.seed,
            seeds: self.time.is_none().then_some(self.seeds.unwrap_or(DEFAULT_SEEDS)),
            for_ms: self.time.map(|time| time.as_millis() as u64),
            workloads,
            joined: Vec::new(),
            shards: vec![self.shard.0],
            shard_count: self.shard.1,
            defects,
            interrupted,
            totals,
        }
    }

    /// It draws only on a terminal.
    #[cfg(feature = "progress-bar")]
    fn progress_bar(&self, count: u64) -> indicatif::ProgressBar {
        use indicatif::{ProgressBar, ProgressStyle};
        let (bar, template) = match self.time {
            Some(_) => (ProgressBar::no_length(), "{elapsed} {human_pos} runs, {per_sec:0}"),
            None => {
                (ProgressBar::new(count), "{wide_bar} {human_pos}/{human_len} runs, {per_sec:0}, {eta} left")
            }
        };
        bar.with_style(
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
        )
    }

    /// Writes the scenario under a name that is free. An earlier finding may have been edited since.
    fn save(&self, Finding { outcome, scenario }: &mut Finding, prefix: &str) -> Result<(), String> {
        let stem = format!("{prefix}seed-{}", outcome.seed.unwrap_or_default());
        for copy in 1.. {
            let path =
                self.out.join(if copy > 1 { format!("{stem}-{copy}.yaml") } else { format!("{stem}.yaml") });
            let is_new = files::create_atomically(&path, scenario.as_bytes())
                .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
            if is_new
                || (path.is_file() && std::fs::read(&path).is_ok_and(|held| held == scenario.as_bytes()))
            {
                outcome.file = Some(path.display().to_string());
                break;
            }
        }
        Ok(())
    }

    /// Adds the replay command to a finding, and its scenario if that is short or was not saved.
    fn describe(&self, Finding { outcome, scenario }: &mut Finding, invocation: &Invocation, varies: bool) {
        let replay = invocation.replay(|given| match &outcome.file {
            Some(file) => {
                let run = given.of_command::<RunFlags>("run").path(file);
                if varies { run.switch("recheck") } else { run }
            }
            None => only_seed(given, outcome.seed),
        });
        outcome.replay = Some(replay);
        let body: Vec<&str> = scenario.lines().filter(|line| !line.starts_with('#')).collect();
        if !body.is_empty() && (body.len() <= 40 || outcome.file.is_none()) {
            outcome.details.push(("scenario".to_owned(), body.join("\n")));
        }
        self.output.show_trace(outcome);
        html::Timelines::for_results(1).draw(outcome);
    }

    /// Gives the HTML report a run to set beside the shrunk failure.
    fn add_nearest_pass(&self, Finding { outcome, scenario }: &mut Finding, explorer: &Explorer) {
        let source = text::Source::new("", scenario);
        let load = || Loader::new(&explorer.setup.subject).sources(vec![Ok(source)]).ok()?.pop();
        if let Some(shrunk) = self.output.wants_page().then(load).flatten() {
            // The result names the seed that found it, and the file may do without one.
            let found_at = outcome.seed.replace(shrunk.seed.unwrap_or_default());
            sessim_harness::command::add_nearest_pass(
                outcome,
                &shrunk,
                &explorer.setup,
                &self.run_flags.pool(),
            );
            outcome.seed = found_at;
        }
    }
}
