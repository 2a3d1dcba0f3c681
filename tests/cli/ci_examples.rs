//! The examples for GitHub Actions and Kubernetes.

use crate::support::{json, list, shell, text, write};
use serde_json::{Value, json};
use sessim_wire::text::Source;
use tempfile::tempdir;

fn example(name: &str) -> Value {
    Source::new(name, &std::fs::read_to_string(format!("examples/{name}")).unwrap()).parse().unwrap()
}

fn steps(workflow: &str) -> Vec<Value> {
    example(workflow)["jobs"]
        .as_object()
        .unwrap()
        .values()
        .flat_map(|job| list(&job["steps"]))
        .cloned()
        .collect()
}

#[test]
fn no_workflow_uses_an_action_that_needs_node_20() {
    let first_on_node_24 = json!({ "actions/checkout": 5, "actions/cache": 5, "actions/upload-artifact": 6, "actions/download-artifact": 7 });
    for step in ["github/conformance.yml", "shards/github-actions.yml"].into_iter().flat_map(steps) {
        if let Some((action, version)) = step["uses"].as_str().and_then(|uses| uses.split_once("@v")) {
            assert!(version.parse::<u64>().unwrap() >= first_on_node_24[action].as_u64().unwrap(), "{step}");
        }
    }
}

#[test]
fn the_conformance_workflow_allows_namespaces_and_then_writes_what_it_uploads() {
    let steps = steps("github/conformance.yml");
    let running =
        |part| steps.iter().position(|step| step["run"].as_str().is_some_and(|run| run.contains(part)));
    let check = running("sessim check").unwrap();
    assert!(running("kernel.apparmor_restrict_unprivileged_userns=0").unwrap() < check);
    let (folder, script) =
        (tempdir().unwrap(), text(&steps[check]["run"]).replace(" -- ", " --only ACP-TURN-1 -- "));
    write(folder.path(), "sessim-profile.yaml", "format: 1\nenv: { FAKE: acp }");
    write(folder.path(), "agent.sh", "exec sessim fake \"$FAKE\"");
    let mut bash = shell(folder.path(), "bash -ec \"$SCRIPT\"");
    bash.envs([("SCRIPT", script.as_str()), ("PROTOCOL", "acp"), ("PROVIDER", "sh agent.sh")])
        .assert()
        .success();
    let uploaded = text(&steps.last().unwrap()["with"]["path"]);
    assert!(uploaded.lines().all(|name| folder.path().join(name).is_file()), "{uploaded}");
}

#[test]
fn the_kubernetes_job_retries_an_evicted_pod_and_its_shards_merge() {
    let job = &example("shards/kubernetes-job.yaml")["spec"];
    let first_rule = &job["podFailurePolicy"]["rules"][0];
    assert!(
        first_rule["action"] == "Ignore" && first_rule["onPodConditions"][0]["type"] == "DisruptionTarget"
    );
    let script = text(&job["template"]["spec"]["containers"][0]["args"][0]);
    let (folder, script) = (tempdir().unwrap(), script.replace("/results", ".").replace("1000000", "4"));
    for index in 0..job["completions"].as_u64().unwrap() {
        shell(folder.path(), &script).env("JOB_COMPLETION_INDEX", index.to_string()).assert().success();
    }
    assert_eq!(
        json(folder.path(), "merge shard-1.json shard-2.json shard-3.json shard-4.json", 0)["runs"],
        4
    );
}
