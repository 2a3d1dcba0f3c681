//! The tester is tested: each planted defect is caught by all that is listed for it.

use crate::support::{json, list, text};
use std::collections::BTreeSet;
use tempfile::tempdir;

#[test]
fn every_listed_scenario_fails_and_every_listed_invariant_fires() {
    let folder = tempdir().unwrap();
    let items = |what: &str| list(&json(folder.path(), &format!("list {what}"), 0)["items"]).to_vec();
    let rules: BTreeSet<String> = [items("invariants"), items("models")]
        .concat()
        .iter()
        .map(|item| text(&item["id"]).to_owned())
        .collect();
    let mut problems = Vec::new();
    for defect in items("defects") {
        let id = text(&defect["id"]);
        let (invariants, scenarios): (Vec<&str>, Vec<&str>) =
            list(&defect["caught_by"]).iter().map(text).partition(|id| rules.contains(*id));
        assert!(!scenarios.is_empty(), "{id} lists no scenario");
        let report =
            json(folder.path(), &format!("run --defect {id} --only {}", scenarios.join(" --only ")), 1);
        let survivors = list(&report["results"]).iter().filter(|result| result["verdict"] != "fail");
        problems.extend(survivors.map(|result| format!("{} passes with {id}", result["id"])));
        let fired: BTreeSet<String> = list(&report["results"])
            .iter()
            .flat_map(|result| list(&result["invariants"]))
            .map(|id| text(id).to_owned())
            .collect();
        problems.extend(
            invariants
                .iter()
                .filter(|listed| !fired.contains(**listed))
                .map(|listed| format!("{listed} is silent with {id}")),
        );
    }
    assert!(problems.is_empty(), "{problems:#?}");
}
