//! The checks of providers and of hosts.

use serde_json::json;
use sessim_conformance::host;
use sessim_conformance::provider::{Catalog, Protocol};
use sessim_conformance::suite::Case;
use sessim_harness::command::catalogue::{Item, by_id};
use sessim_harness::command::pages::table;

pub(super) fn of_providers() -> Vec<Item> {
    let mut items = Vec::new();
    for protocol in <Protocol as clap::ValueEnum>::value_variants() {
        let Ok(catalog) = Catalog::read(*protocol, None) else { continue };
        items.extend(catalog.cases().into_iter().zip(&catalog.checks).map(|(case, check)| {
            let more = format!(
                "A {} of {}. It rests on: {}\nIf it is broken: {}\n\n{}:\n\n{}",
                case.level,
                protocol.name(),
                case.rests_on,
                case.harm,
                case.file,
                check.text()
            );
            Item::new(&case.id, &case.summary, more)
                .with("protocol", json!(protocol.name()))
                .with("level", json!(case.level))
                .with("rests_on", json!(case.rests_on))
                .with("harm", json!(case.harm))
                .with("covers", json!(check.covers))
                .with("broken_by", check.broken_by.clone())
                .with("file", json!(case.file))
        }));
    }
    by_id(items)
}

pub(super) fn of_hosts() -> Vec<Item> {
    by_id(host::cases().into_iter().map(host_check))
}

fn host_check((case, protocols): (Case, Vec<&str>)) -> Item {
    let (level, names) = (case.level, protocols.join(", "));
    let more = format!(
        "A {level} for hosts of {names}. {}.\nIf it is broken: {}\n\nIn {}",
        case.rests_on, case.harm, case.file
    );
    Item::new(&case.id, &case.summary, more)
        .with("protocols", json!(protocols))
        .with("level", json!(case.level))
        .with("rests_on", json!(case.rests_on))
        .with("harm", json!(case.harm))
        .with("file", json!(case.file))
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
