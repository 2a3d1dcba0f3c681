//! `sessim explore --host`.

use super::super::invocation::{Invocation, program_name};
use super::super::output::print;
use super::Explore;
use sessim_conformance::host::{Commands, Explored, HostExplorer};
use sessim_conformance::options::Conditions;
use sessim_conformance::runner::is_worker;
use sessim_harness::command::{Error, Finding, Report, Status};
use sessim_harness::files::Readers;
use std::path::Path;
use std::time::Instant;

/// The flags that `explore --host` shares with `check-host`.
#[derive(clap::Args)]
#[command(next_help_heading = "With --host")]
pub(super) struct HostFlags {
    #[command(flatten)]
    conditions: Conditions,
    #[command(flatten)]
    commands: Commands,
}

impl Explore {
    pub(super) fn execute_on_host(&self, protocol: &str, invocation: &Invocation) -> Status {
        let HostFlags { conditions, commands } = &self.host_flags;
        let on_os = || invocation.replay(|given| given.without(&["world"]).flag("world", "os"));
        let explorer =
            || HostExplorer::new(protocol, commands.clone(), conditions, on_os(), &self.out, &self.from);
        if self.show || is_worker() {
            return print(&explorer()?.show(self.seed)?).map(|()| 0);
        }
        let status = self.output.report_on(invocation, Readers::Owner, None, || {
            self.explore_host(&explorer()?, protocol, invocation)
        })?;
        super::super::check::suggest_simulator(commands, &self.output);
        Ok(status)
    }

    fn explore_host(
        &self,
        explorer: &HostExplorer,
        protocol: &str,
        invocation: &Invocation,
    ) -> Result<Report, Error> {
        let (seeds, started) = (self.own_seeds()?, Instant::now());
        let numbers = (0..seeds.count).map(|position| seeds.nth(position));
        let Explored { totals, finding, interrupted, isolation } =
            explorer.explore(numbers, self.run_flags.jobs(), self.progress(seeds.count, started))?;
        let (mut results, mut errors) = (Vec::new(), Vec::new());
        if let Some(mut finding) = finding {
            errors.extend(self.save(&mut finding, &format!("{protocol}-")).err());
            let Finding { mut outcome, scenario } = finding;
            // A file's name is its check's id.
            if let Some(stem) = outcome.file.as_ref().and_then(|file| Path::new(file).file_stem()) {
                outcome.id = stem.to_string_lossy().into_owned();
            }
            outcome.suite =
                Some(format!("explore {protocol} {}", program_name(&invocation.trailing_command())));
            outcome.replay = Some(invocation.replay(|given| {
                match &outcome.file {
                    Some(file) => (given.of_command::<HostFlags>("check-host").without(&["baseline"]))
                        .path(protocol)
                        .flag("more-checks", file)
                        .flag("only", &outcome.id),
                    None => super::only_seed(given, outcome.seed),
                }
            }));
            outcome.details.push(("check".to_owned(), scenario.trim_end().to_owned()));
            results.push(outcome);
        }
        let exploration = self.exploration(vec![format!("host {protocol}")], interrupted, totals);
        let mut report = Report { errors, ..Report::of_exploration(exploration, results, started.elapsed()) };
        report.extra.insert("isolation".to_owned(), isolation.into());
        Ok(report)
    }
}
