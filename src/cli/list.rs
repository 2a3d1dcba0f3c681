//! `list` and `explain`: what there is, and what it means.

use super::output::print;
use serde_json::{Value, json};
use sessim_harness::Subject;
use sessim_harness::command::catalogue::{self, Item};
use sessim_harness::command::{Error, Status};
use sessim_wire::text::{nearest, plain};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sessim list steps\n  sessim list scenarios scenarios/\n  sessim list checks --json"
)]
pub(super) struct List {
    /// What to list
    #[arg(value_enum, default_value = "scenarios")]
    what: Catalogue,
    /// For scenarios: files and folders [default: the built-in ones]
    paths: Vec<PathBuf>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sessim explain INV-5\n  sessim explain identity-read-once\n  sessim explain OWN-4\n  sessim explain hold"
)]
pub(super) struct Explain {
    /// The id of anything that `sessim list` shows
    id: String,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Catalogue {
    Scenarios,
    Defects,
    Invariants,
    Models,
    #[cfg(feature = "checks")]
    Checks,
    #[cfg(feature = "checks")]
    HostChecks,
    Marks,
    Steps,
}

fn items(what: Catalogue, subject: &Subject, paths: &[PathBuf]) -> Result<Vec<Item>, Error> {
    Ok(match what {
        Catalogue::Scenarios => catalogue::scenarios(subject, paths)?,
        Catalogue::Defects => catalogue::defects(subject),
        Catalogue::Invariants => catalogue::invariants(subject, false),
        Catalogue::Models => catalogue::invariants(subject, true),
        #[cfg(feature = "checks")]
        Catalogue::Checks => super::check_catalogue::of_providers(),
        #[cfg(feature = "checks")]
        Catalogue::HostChecks => super::check_catalogue::of_hosts(),
        Catalogue::Marks => catalogue::marks(subject),
        Catalogue::Steps => catalogue::steps(subject),
    })
}

impl List {
    pub fn execute(self, subject: &Subject) -> Status {
        let items = items(self.what, subject, &self.paths)?;
        let text = if self.json {
            let entry = |item: Item| {
                [("id".to_owned(), item.id.into()), ("summary".to_owned(), item.summary.into())]
                    .into_iter()
                    .chain(item.extra)
                    .collect()
            };
            format!(
                "{:#}\n",
                json!({ "format": 1, "items": items.into_iter().map(entry).collect::<Vec<Value>>() })
            )
        } else {
            let width = items.iter().map(|item| item.id.len()).max().unwrap_or(0);
            plain(
                &items
                    .iter()
                    .map(|item| format!("{:width$}  {}\n", item.id, item.summary))
                    .collect::<String>(),
            )
        };
        print(&text).map(|()| 0)
    }
}

impl Explain {
    pub fn execute(self, subject: &Subject) -> Status {
        let catalogues =
            <Catalogue as clap::ValueEnum>::value_variants().iter().map(|what| items(*what, subject, &[]));
        let all: Vec<Item> = catalogues.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
        let hint = || nearest(&self.id, all.iter().map(|item| item.id.as_str()));
        // One id may be both a scenario and a check of hosts.
        let named = all.iter().filter(|item| item.id.eq_ignore_ascii_case(&self.id));
        let pages = Vec::from_iter(
            named.map(|item| format!("{}: {}\n\n{}\n", item.id, item.summary, item.more.trim())),
        );
        if pages.is_empty() {
            return Err(Error::BadInput(format!("nothing has the id `{}`{}", self.id, hint())));
        }
        print(&plain(&pages.join("\n"))).map(|()| 0)
    }
}
