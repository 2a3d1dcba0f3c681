use super::invocation::own_name;
use super::output::{Output, print};
use super::run_flags::RunFlags;
use sessim_harness::command::{
    Exploration, Explorer, Finding, Outcome, Report, Seeds, Status, Target, duration_flag, generate,
    interrupt_flag, keep_workloads,
};
use sessim_harness::{Subject, files};
use sessim_wire::text;
use sessim_wire::text::shell_word;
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
  sessim explore --defect identity-read-once --out found
  sessim explore --seeds 200000 --shard 2/4 --json > shard-2.json")]
pub(super) struct Explore {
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
    /// Where a shrunk scenario is written
    #[arg(long, value_name = "DIR", default_value = "sessim-found")]
    out: PathBuf,
    /// Run one seed in this many twice, and compare the traces; 0 for none
    #[arg(long, value_name = "N", default_value_t = 50)]
    recheck: u64,
    /// Use only this workload; the same seed then means another scenario
    #[arg(long, value_name = "NAME")]
    workload: Vec<String>,
    /// Print the first seed's scenario instead of running it
    #[arg(long)]
    show: bool,
    #[command(flatten)]
    run_flags: RunFlags,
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

impl Explore {
    pub fn execute(self, mut subject: Arc<Subject>) -> Status {
        keep_workloads(Arc::make_mut(&mut subject), &self.workload)?;
        if self.show {
            return print(&text::document(&generate(&subject, self.seed))).map(|()| 0);
        }
        let (index, shards) = self.shard;
        let total = self.seeds.unwrap_or(if self.time.is_some() { u64::MAX } else { DEFAULT_SEEDS });
        let seeds = Seeds {
            first: self.seed.wrapping_add(index - 1),
            stride: shards,
            count: total.saturating_sub(index - 1).div_ceil(shards),
        };
        let setup = self.run_flags.setup(subject, Target::Sim)?;
        let explorer =
            Explorer { setup, seeds, recheck: self.recheck, keep_traces: self.output.wants_traces() };
        let interrupt = interrupt_flag()?;
        let started = Instant::now();
        #[cfg(feature = "progress-bar")]
        let bar = self.progress_bar(seeds.count);
        let (totals, finding) = explorer.explore(&self.run_flags.pool(), |_totals| {
            #[cfg(feature = "progress-bar")]
            bar.set_position(_totals.runs);
            let is_over =
                interrupt.load(Ordering::Relaxed) || self.time.is_some_and(|time| started.elapsed() >= time);
            if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        #[cfg(feature = "progress-bar")]
        bar.finish_and_clear();
        let results = Vec::from_iter(finding.map(|finding| self.save(finding)));
        let exploration = Exploration {
            first_seed: self.seed,
            shards: vec![index],
            shard_count: shards,
            defects: self.run_flags.defect.clone(),
            interrupted: interrupt.load(Ordering::Relaxed),
            totals,
        };
        self.output.finish(Report::of_exploration(exploration, results, started.elapsed()), false)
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

    /// Writes the scenario. If that fails, the report carries it instead.
    fn save(&self, Finding { mut outcome, scenario }: Finding) -> Outcome {
        let planted: String = self.run_flags.defect.iter().map(|defect| format!("{defect}-")).collect();
        let name = |copy: usize| {
            format!(
                "{planted}seed-{}{}.yaml",
                outcome.seed.unwrap_or_default(),
                if copy > 1 { format!("-{copy}") } else { String::new() }
            )
        };
        // An earlier finding may have been edited since, and is not overwritten.
        let is_free = |path: &PathBuf| std::fs::read(path).map_or(true, |held| held == scenario.as_bytes());
        let path = (1..).map(|copy| self.out.join(name(copy))).find(is_free).unwrap_or_default();
        let flags: String =
            self.run_flags.defect.iter().map(|defect| format!(" --defect {}", shell_word(defect))).collect();
        match files::write_atomically(&path, scenario.as_bytes()) {
            Ok(()) => {
                outcome.replay =
                    Some(format!("{} run {}{flags}", own_name(), shell_word(&path.display().to_string())));
                outcome.file = Some(path.display().to_string());
            }
            Err(error) => outcome.message += &format!("\ncannot write {}: {error}", path.display()),
        }
        let body: Vec<&str> = scenario.lines().filter(|line| !line.starts_with('#')).collect();
        if body.len() <= 40 || outcome.file.is_none() {
            outcome.details.push(("scenario".to_owned(), body.join("\n")));
        }
        outcome
    }
}
