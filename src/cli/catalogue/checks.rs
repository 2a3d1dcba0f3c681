//! The checks of providers and of hosts.

use super::Item;
use crate::cli::Error;
use serde_json::json;
use sessim_conformance::host;
use sessim_conformance::provider::{Catalog, Protocol};
use sessim_conformance::suite::Case;

pub(super) fn of_providers() -> Result<Vec<Item>, Error> {
    let mut items = Vec::new();
    for protocol in <Protocol as clap::ValueEnum>::value_variants() {
        let Ok(catalog) = Catalog::read(*protocol, None) else { continue };
        items.extend(catalog.cases().into_iter().zip(&catalog.checks).map(|(case, check)| {
            let more = format!(
                "A {} of {}. It rests on: {}\nIf it is broken: {}\n\n{}:\n\n{}",
                case.level.name(),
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
    Ok(items)
}

pub(super) fn of_hosts() -> Vec<Item> {
    host::cases().into_iter().map(host_check).collect()
}

fn host_check((case, protocols): (Case, Vec<&str>)) -> Item {
    let (level, names) = (case.level.name(), protocols.join(", "));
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
