//! `sessim check`: plays the host to a provider, in scenarios that each test one thing.

mod batch_run;
mod catalog;
mod context;
mod envelope;
mod exchange;
mod failed_start;
mod intake;
mod monitor;
mod opencode;
mod own_schema;
mod pace;
mod protocol;
mod routines;
mod schema;
mod steps;

pub use catalog::{Catalog, EXTENSION};
pub use protocol::Protocol;

use crate::suite::Findings;
use sessim_harness::extend::{Error, Outcome, Scenario, Verdict};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};

use super::options::{Conditions, Options};
use super::profile::Profile;
use super::suite::{Case, Suite};
use batch_run::{BatchRun, Common, Judged};
use schema::Schemas;
use sessim_wire::text::render_problems;

/// One protocol's checks, aimed at one command.
pub struct ProviderSuite {
    common: Common,
    command: Vec<String>,
    /// Whether any of the checks are the user's own.
    is_users: bool,
    /// Tests the checks instead: each runs under its own fault, and passes if it notices.
    pub with_faults: bool,
}

impl ProviderSuite {
    /// With no `folder`, the built-in checks.
    pub fn new(
        protocol: Protocol,
        folder: Option<&Path>,
        options: &Options,
        mut command: Vec<String>,
    ) -> Result<Self, Error> {
        let is_open = protocol == Protocol::Opencode && folder.is_none();
        let protocol = if is_open { opencode::first_guess(options) } else { protocol };
        let mut catalog = Catalog::read(protocol, folder, &options.conditions.more_checks)
            .map_err(|problem| Error::BadInput(problem.to_string()))?;
        let is_users = folder.is_some() || !options.conditions.more_checks.is_empty();
        if is_users && !super::workers::is_worker() {
            let ids: Vec<String> = catalog.checks.iter().map(|check| check.id.clone()).collect();
            let invalid = |problems: Vec<_>| {
                Error::BadInput(format!("the checks have mistakes\n{}", render_problems(&problems, false)))
            };
            catalog.load(&ids).map_err(invalid)?;
        }
        if protocol == Protocol::Claude && !command.iter().any(|word| word.contains("--input-format")) {
            command.extend(super::install::STREAM_JSON.map(str::to_owned));
        }
        let guessed = Profile::guess(&command)
            .filter(|name| protocol == Protocol::Acp || (protocol, *name) == (Protocol::Opencode, "kilo"))
            .unwrap_or(protocol.usual_profile());
        let profile = Profile::load(options.conditions.profile.as_deref().unwrap_or(guessed))
            .map_err(Error::BadInput)?;
        catalog.use_calls_of(&profile);
        let schemas =
            Rc::new(RefCell::new(protocol.published_schemas().map(Schemas::parse).unwrap_or_default()));
        let common = Common { protocol, catalog, profile, options: options.clone(), schemas };
        Ok(ProviderSuite { common, command, is_users, with_faults: false })
    }

    fn run_together(
        &self,
        scenarios: &[Scenario],
        facts: &Value,
        report: &mut dyn FnMut(Findings),
    ) -> io::Result<()> {
        let mut queue = VecDeque::from_iter(scenarios);
        let report = &mut |findings, _| report(findings);
        while !queue.is_empty() {
            BatchRun { common: &self.common, command: &self.command, facts, report }.run(&mut queue)?;
        }
        Ok(())
    }

    fn run_one(&self, scenario: &Scenario, command: &[String], facts: &Value) -> io::Result<Findings> {
        let mut own = None;
        let report = &mut |findings, how| {
            if how != Judged::ByWatching {
                own = Some(findings);
            }
        };
        let mut queue = VecDeque::from([scenario]);
        while !queue.is_empty() {
            BatchRun { common: &self.common, command, facts, report }.run(&mut queue)?;
        }
        own.ok_or_else(|| io::Error::other("the check gave no outcome"))
    }

    fn run_with_fault(&self, scenario: &Scenario, facts: &Value) -> io::Result<Findings> {
        // The plain exchange first runs without its fault, to learn the facts.
        let facts = match facts.is_null().then(|| self.run_one(scenario, &self.command, facts)).transpose()? {
            Some(plain) if plain.outcome.verdict != Verdict::Pass => return Ok(plain),
            plain => plain.map_or_else(|| facts.clone(), |plain| plain.facts),
        };
        if scenario.document["broken-by"].is_null() {
            return Ok(Findings {
                facts,
                ..Findings::new(&scenario.id, Verdict::Skip, "it has no `broken-by`")
            });
        }
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("faults.json");
        let faults = json!({ "format": 1, "framing": self.common.protocol.framing(), "faults": scenario.document["broken-by"] });
        std::fs::write(&file, faults.to_string())?;
        let mut wrap = crate::own_command::words()?;
        wrap.extend(["wrap", "--faults", &file.to_string_lossy(), "--"].map(str::to_owned));
        let Findings { outcome, cannot_start, .. } =
            self.run_one(scenario, &[&wrap[..], &self.command].concat(), &facts)?;
        let (verdict, message) = match outcome.verdict {
            Verdict::Fail => (Verdict::Pass, format!("its fault makes it fail: {}", outcome.message)),
            Verdict::Pass => (Verdict::Fail, "it passes in spite of its fault".to_owned()),
            other => (other, outcome.message),
        };
        Ok(Findings {
            outcome: Outcome { verdict, message, ..outcome },
            facts,
            cannot_start,
            is_provisional: false,
        })
    }
}

impl Suite for ProviderSuite {
    fn cases(&self) -> Vec<Case> {
        let cases = self.common.catalog.cases().into_iter();
        cases.map(|case| Case { batch: case.batch.filter(|_| !self.with_faults), ..case }).collect()
    }

    fn run(&self, batch: &[String], facts: &Value, report: &mut dyn FnMut(Findings)) {
        let result = match self.common.catalog.load(batch) {
            Ok(scenarios) if self.with_faults => scenarios
                .iter()
                .try_for_each(|scenario| self.run_with_fault(scenario, facts).map(&mut *report)),
            Ok(scenarios) => self.run_together(&scenarios, facts, report),
            Err(problems) => Err(io::Error::other(render_problems(&problems, false))),
        };
        // A larger batch comes back one check at a time.
        if let (Err(error), [id]) = (result, batch) {
            report(Findings {
                cannot_start: true,
                ..Findings::new(id, Verdict::Inconclusive, format!("cannot run the check: {error}"))
            });
        }
    }

    fn may_fail_later(&self, id: &str) -> bool {
        self.common.catalog.checks.iter().any(|check| check.id == id && check.everywhere.is_some())
    }

    fn fixed_port(&self) -> bool {
        self.common.protocol.is_http()
    }

    fn variant(&self) -> &'static str {
        self.common.protocol.name()
    }

    fn successor(&self, error: &Error) -> Option<Result<Box<dyn Suite>, Error>> {
        let is_second = matches!(error, Error::CannotRun(message) if message == opencode::IS_VERSION_2);
        (is_second && !self.is_users).then(|| {
            let second = Self::new(Protocol::Opencode2, None, &self.common.options, self.command.clone())?;
            Ok(Box::new(Self { with_faults: self.with_faults, ..second }) as Box<dyn Suite>)
        })
    }

    /// A batch is silent while its failures wait for launches of their own.
    fn patience(&self, conditions: &Conditions) -> Duration {
        (conditions.timeout + self.common.profile.start_timeout.unwrap_or_default()) * 60
            + Duration::from_secs(60)
    }
}
