//! The checks of providers and of hosts, as `list`, `explain` and the reference show them.

use serde_json::{Value, json};
use sessim_conformance::host;
use sessim_conformance::provider::{Catalog, EXTENSION, Protocol};
use sessim_conformance::suite::Case;
use sessim_harness::command::catalogue::{self, Item, by_id};
use sessim_harness::command::pages::table;
use sessim_wire::text::document;

/// `protocols` is the field that says where the check applies.
fn item(case: &Case, more: String, protocols: (&str, Value)) -> Item {
    Item::new(&case.id, &case.summary, more)
        .with(protocols.0, protocols.1)
        .with("level", json!(case.level))
        .with("rests_on", json!(case.rests_on))
        .with("harm", json!(case.harm))
        .with("file", json!(case.file))
}

fn catalogs() -> impl Iterator<Item = (Protocol, Catalog)> {
    let protocols = <Protocol as clap::ValueEnum>::value_variants().iter();
    protocols.map(|protocol| (*protocol, built_in(*protocol)))
}

fn built_in(protocol: Protocol) -> Catalog {
    Catalog::read(protocol, None, &[]).expect("the built-in checks can be read")
}

pub(super) fn routines() -> Vec<Item> {
    let mut items = Vec::new();
    for (protocol, catalog) in catalogs() {
        let summary =
            format!("A step that the checks of {} have. It stands for these steps.", protocol.name());
        items.extend(
            catalog.routines().iter().map(|(name, steps)| Item::new(name, &summary, document(steps))),
        );
    }
    items
}

pub(super) fn of_providers() -> Vec<Item> {
    let mut items = Vec::new();
    for (protocol, catalog) in catalogs() {
        items.extend(catalog.cases().iter().zip(&catalog.checks).map(|(case, check)| {
            let (Case { level, rests_on, harm, file, .. }, name, text) =
                (case, protocol.name(), check.text());
            let source = catalog.source_of(check);
            let address = source.map(|address| format!(" <{address}>")).unwrap_or_default();
            let more = format!(
                "A {level} of {name}. It rests on: {rests_on}{address}\nIf it is broken: {harm}\n\n{file}:\n\n{text}"
            );
            let item = item(case, more, ("protocol", json!(name))).with("source", json!(source));
            item.with("covers", json!(check.covers)).with("broken_by", check.broken_by.clone())
        }));
    }
    by_id(items)
}

pub(super) fn of_hosts() -> Vec<Item> {
    by_id(host::cases().iter().map(|(case, protocols, fix)| {
        let (Case { level, rests_on, harm, file, .. }, names) = (case, protocols.join(", "));
        let more =
            format!("A {level} for hosts of {names}. {rests_on}.\nIf it is broken: {harm}\nThe usual fix: {fix}\n\nIn {file}");
        item(case, more, ("protocols", json!(protocols))).with("fix", json!(fix))
    }))
}

/// The steps that only a provider's check has, and the keys of a host's.
pub(super) fn words() -> Vec<Item> {
    let steps = EXTENSION.steps.iter().copied().flatten();
    let steps = steps.map(|kind| catalogue::step(kind, "A step that only the checks of providers have."));
    let more = "`explain KEY` says what a key means.".to_owned();
    let file = Item::new("host-check", "The file of a check of hosts.", more);
    steps.chain([file.with_form("Keys", Some(&host::file_form()))]).collect()
}

/// The editor schema of the checks of providers.
pub(super) fn schema() -> String {
    sessim_harness::command::schema::extended(&built_in(Protocol::Acp).subject, EXTENSION)
}

pub(super) fn page() -> Vec<String> {
    let (of_providers, of_hosts) = (of_providers(), of_hosts());
    let mut protocols = Vec::from_iter(of_providers.iter().map(|item| item.text_of("protocol")));
    protocols.sort();
    protocols.dedup();
    let rows = |checks: Vec<&Item>, source: &str, key: &str| {
        let row = |item: &Item| {
            [
                item.id.clone(),
                item.text_of("level"),
                item.summary.clone(),
                item.text_of(key),
                item.text_of("harm"),
            ]
        };
        table(["Id", "Level", "Rule", source, "If it is broken"], checks.into_iter().map(row))
    };
    let links: String = protocols.iter().map(|name| format!("[{name}](#check-{name}) · ")).collect();
    let mut page = vec![
        "# Checks".to_owned(),
        "A broken `must` fails the command. A broken `should` does so only with `--strict`. \
         `sessim explain ID` says more about one check."
            .into(),
        links + "[hosts](#check-host)",
    ];
    for name in protocols {
        let checks = of_providers.iter().filter(|item| item.text_of("protocol") == name).collect();
        page.extend([format!("## check {name}"), rows(checks, "Rests on", "rests_on")]);
    }
    page.extend(["## check-host".to_owned(), rows(of_hosts.iter().collect(), "Protocols", "protocols")]);
    page
}
