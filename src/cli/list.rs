//! `list` and `explain`: what there is, and what it means.

use super::manual;
use super::output::print;
use serde_json::{Value, json};
use sessim_harness::Subject;
use sessim_harness::command::catalogue::{self, Explainer, Item};
use sessim_harness::command::{Error, Status, main_program};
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
#[command(after_help = "\
Examples:
  sessim explain hold           a step
  sessim explain prompt         a request, with its parameters, result and errors
  sessim explain 'turn/*'       some notices
  sessim explain codex          a fake, with its script and its orders
  sessim explain contains       the matcher $contains
  sessim explain INV-5 OWN-4    an invariant and a scenario
  sessim explain baseline       a term of the manual")]
pub(super) struct Explain {
    /// Anything that `sessim list` shows, a key or value within one of those, or a term of the manual. * stands for anything
    #[arg(required = true, value_name = "WORD")]
    words: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Catalogue {
    /// Stories that `run` runs
    Scenarios,
    /// What a scenario can do and expect, the subject's requests included
    Steps,
    /// What the subject can be asked
    Requests,
    /// What the subject tells its caller
    Notices,
    /// What the subject asks its caller
    Callbacks,
    /// The sections of the subject's settings
    Settings,
    /// The subject's executables, and the fakes
    #[value(alias = "fakes")]
    Programs,
    /// What a fake's model can do in a turn
    Acts,
    /// The kinds of event that can be expected
    Events,
    /// Where a hold or a fault can act
    Operations,
    /// What a fault can do at an operation
    Faults,
    /// The words of faults in messages
    MessageRules,
    /// The words that start with $
    Matchers,
    /// The keys of a scenario that belong to no one step
    Keys,
    /// Rules that every run must keep
    Invariants,
    /// Invariants that work out the right answer, and compare
    Models,
    /// Rare situations that exploration should reach
    Marks,
    /// Bugs that --defect switches on
    Defects,
    /// The checks of providers
    #[cfg(feature = "checks")]
    Checks,
    /// The checks of hosts
    #[cfg(feature = "checks")]
    HostChecks,
    /// What only the file of a check can hold
    #[cfg(feature = "checks")]
    CheckWords,
    /// The named lists of steps that a check of providers can use
    #[cfg(feature = "checks")]
    Routines,
}

impl Catalogue {
    /// Whether its items come from files, which takes time.
    fn is_loaded(self) -> bool {
        #[cfg(feature = "checks")]
        if matches!(self, Self::Checks | Self::HostChecks | Self::Routines) {
            return true;
        }
        self == Self::Scenarios
    }

    fn items(self, subject: &Subject, paths: &[PathBuf]) -> Result<Vec<Item>, Error> {
        Ok(match self {
            Self::Scenarios => catalogue::scenarios(subject, paths)?,
            Self::Steps => catalogue::steps(subject),
            Self::Requests => catalogue::requests(subject),
            Self::Notices => catalogue::notices(subject),
            Self::Callbacks => catalogue::callbacks(subject),
            Self::Settings => catalogue::settings(subject),
            Self::Programs => catalogue::programs(subject),
            Self::Acts => catalogue::acts(),
            Self::Events => catalogue::events(subject),
            Self::Operations => catalogue::operations(),
            Self::Faults => catalogue::faults(),
            Self::MessageRules => catalogue::message_rules(),
            Self::Matchers => catalogue::matchers(),
            Self::Keys => catalogue::keys(subject),
            Self::Invariants => catalogue::invariants(subject, false),
            Self::Models => catalogue::invariants(subject, true),
            Self::Marks => catalogue::marks(subject),
            Self::Defects => catalogue::defects(subject),
            #[cfg(feature = "checks")]
            Self::Checks => super::check_catalogue::of_providers(),
            #[cfg(feature = "checks")]
            Self::HostChecks => super::check_catalogue::of_hosts(),
            #[cfg(feature = "checks")]
            Self::CheckWords => super::check_catalogue::words(),
            #[cfg(feature = "checks")]
            Self::Routines => super::check_catalogue::routines(),
        })
    }
}

impl List {
    pub fn execute(self, subject: &Subject) -> Status {
        let items = self.what.items(subject, &self.paths)?;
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

/// For someone who knows the topic and not yet sessim's word for it: the first items whose summary has `word`.
fn related(items: &[Item], word: &str) -> String {
    let word = word.to_lowercase();
    let about = items.iter().filter(|item| item.summary.to_lowercase().contains(&word)).take(12);
    let lines = String::from_iter(about.map(|item| format!("\n  {}: {}", item.id, item.summary)));
    if lines.is_empty() { lines } else { format!("\nThese speak of it:{lines}") }
}

/// What the manual's tables, and those on the pages of fakes, say of a word that names no item.
fn from_tables(subject: &Subject, items: &[Item], word: &str) -> Vec<String> {
    if word.contains('*') || items.iter().any(|item| item.is_named(word)) {
        return Vec::new();
    }
    let mut found = manual::look_up(manual::GUIDES, word);
    if main_program(subject) == "runtime" {
        found.extend(manual::look_up(manual::OF_RUNTIME, word));
    }
    for fake in catalogue::programs(subject) {
        found.extend(manual::look_up(&[(&format!("`explain {}`", fake.id), &fake.more)], word));
    }
    found
}

impl Explain {
    pub fn execute(self, subject: &Subject) -> Status {
        let gather = |is_loaded: bool| -> Result<Vec<Item>, Error> {
            let all = <Catalogue as clap::ValueEnum>::value_variants().iter();
            // The requests are among the steps.
            let chosen = all.filter(|what| what.is_loaded() == is_loaded && **what != Catalogue::Requests);
            let lists: Result<Vec<_>, _> = chosen.map(|what| what.items(subject, &[])).collect();
            Ok(lists?.into_iter().flatten().collect())
        };
        let (explainer, mut items, mut pages) = (Explainer::new(subject), gather(false)?, Vec::new());
        let is_among = |items: &[Item], word: &str| {
            !word.contains('*')
                && (items.iter().any(|item| item.is_named(word))
                    || Explainer::mentions(items, word).is_some())
        };
        if !self.words.iter().all(|word| is_among(&items, word)) {
            items.extend(gather(true)?);
        }
        for word in &self.words {
            let mut found = explainer.pages(&items, word);
            found.extend(from_tables(subject, &items, word));
            found.extend(Explainer::mentions(&items, word));
            if found.is_empty() {
                let hint = nearest(word, items.iter().map(|item| item.id.as_str()));
                let related = related(&items, word);
                return Err(Error::BadInput(format!("sessim has no word or id `{word}`{hint}{related}")));
            }
            pages.append(&mut found);
        }
        print(&plain(&pages.join("\n"))).map(|()| 0)
    }
}
