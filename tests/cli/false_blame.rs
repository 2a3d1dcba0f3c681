//! Sound programs and scenarios that look broken to a careless harness, each beside one that is broken.

use crate::machine::{assert_ends, shell, with_scenario};
use sessim::world::World;
use sessim::{Program, Subject};
use std::process::ExitCode;
use tempfile::tempdir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

#[test]
fn a_check_does_not_wait_for_a_provider_that_is_dead() {
    let folder = tempdir().unwrap();
    let check = |rest: &str| shell(&folder, &format!("timeout -s KILL 30 $SESSIM check {rest}")).output();
    assert_ends(check("claude --timeout 1h -- false"), 3, "before it spoke");
    assert_ends(check("code-mode --timeout 1h -- sh -c 'sleep 600 & exit 1'"), 3, "before it spoke");
    assert_ends(
        check("claude --timeout 1h -- sh -c 'read line; echo {\\\"type\\\":\\\"system\\\"}'"),
        1,
        "before the provider ended",
    );
}

const RACE: &str = "open-session: { session: a }, interleave: { actors: [x, y], at: rename, patience: 1s }";

#[test]
fn a_sweep_must_cover_something_in_one_run_and_need_not_in_each() {
    let run = |text: &str| {
        let folder = tempdir().unwrap();
        std::fs::write(folder.path().join("a.yaml"), format!("format: 1\nid: A\n{text}")).unwrap();
        shell(&folder, "$SESSIM run a.yaml").output()
    };
    let race = |second: &str| {
        format!(
            "steps: [{RACE}, open-session: {{ as: x, session: b }}, open-session: {{ as: y, session: {second} }}]"
        )
    };
    // A bad request is refused before it comes to a rename.
    let orders = |names: &str| run(&format!("sweep: {{ name: [{names}] }}\n{}", race("$name")));
    assert_ends(orders("a, c"), 0, "1 passed");
    assert_ends(orders("a, a"), 1, "the sweep covers no order");
    let points = |counts: &str| {
        run(&format!(
            "sweep: {{ n: [{counts}] }}\nsteps: [fault: {{ by: runtime, before: rename, nth: each, do: {{ delay: 1s }} }}, \
             repeat: {{ times: $n, steps: [open-session: {{ session: s }}] }}]"
        ))
    };
    assert_ends(points("0, 1"), 0, "1 passed");
    assert_ends(points("0, 0"), 1, "the sweep covers no point");
}

#[test]
fn a_race_need_not_happen_under_each_seed_or_after_each_kill() {
    let race = "open-session: { session: s, provider: codex }, \
                interleave: { actors: [x, y], at: [rename, pipe-write, signal] }, \
                prompt: { as: x, session: s, text: a }, handoff: { as: y, session: s, to: terminal }, \
                expect: { result: x }, expect: { result: y }";
    assert_ends(shell(&with_scenario(race), "$SESSIM run a.yaml --seeds 8").output(), 0, "1 passed");
    let killed = "interleave: { actors: [x, y], at: rename, patience: 1s }, \
                  fault: { by: runtime, after: [pipe-read, rename], nth: each, do: kill }";
    let opens = "open-session: { as: x, session: a }, open-session: { as: y, session: b }, \
                 expect: { result: x }, expect: { result: y }";
    assert_ends(
        shell(&with_scenario(&format!("{killed}, {opens}")), "$SESSIM run a.yaml").output(),
        0,
        "1 passed",
    );
}

#[test]
fn a_request_gets_its_own_timeout_and_no_more() {
    let run = |steps: &str| shell(&with_scenario(steps), "$SESSIM run a.yaml").output();
    let sandbox = "sandboxes: { box: { agent: [sleep: 10m] } }";
    assert_ends(run(&format!("{sandbox}, run: {{ as: r, sandbox: box }}")), 0, "1 passed");
    let cell = "cell-execute: { as: c, session: s, yield_time: 5m, source: 'await new Promise(() => {})' }";
    assert_ends(run(cell), 0, "1 passed");
    // This runtime takes requests and never answers.
    let silent = "programs: { runtime: puppet }, run: { as: r, sandbox: box, timeout: 10m }";
    assert_ends(run(silent), 1, "INV-3: run (r) has no answer after 770s");
}

#[test]
fn a_scenario_that_asks_for_much_at_one_instant_does_not_spin() {
    let folder = with_scenario("repeat: { times: 5, steps: [repeat: { times: 45000, steps: [settle] }] }");
    assert_ends(shell(&folder, "$SESSIM run a.yaml").output(), 0, "1 passed");
}

#[test]
fn a_simulated_connection_works_on_a_port_that_has_been_used_before() {
    async fn uses_every_port(world: World) -> i32 {
        let listener = world.listen("127.0.0.1:80".parse().unwrap()).await.unwrap();
        for _ in 0..16_400 {
            let mut client = world.connect(listener.address()).await.unwrap();
            client.write_all(b"x").await.unwrap();
            let mut server = listener.accept().await.unwrap();
            assert_eq!(server.read_u8().await.unwrap(), b'x');
        }
        0
    }
    let folder = with_scenario("start: main, expect: { event: { exit: { code: 0 } } }");
    let subject = Subject::new(Program::new("main", uses_every_port));
    let status = sessim::command(subject, ["run", folder.path().join("a.yaml").to_str().unwrap()]);
    assert_eq!(status, ExitCode::SUCCESS);
}

#[test]
fn the_runtime_refuses_endless_settings_and_a_request_of_too_many_values() {
    let folder = tempdir().unwrap();
    let runtime = |before: &str| {
        shell(&folder, &format!("ulimit -v 1500000; {before} timeout 120 $SESSIM runtime")).output()
    };
    assert_ends(runtime("SESSIM_SETTINGS=/dev/zero"), 2, "/dev/zero: the file is over the limit of 16 MiB");
    let request = |params: String| {
        std::fs::write(folder.path().join("in"), format!(r#"{{"id":1,"method":"m","params":{params}}}"#))
            .unwrap();
        runtime("<in")
    };
    assert_ends(request(format!("[{}0]", "0,".repeat(30 << 20))), 0, "more than the limit of 2000000 values");
    assert_ends(request(format!(r#""\\\"{}""#, ",".repeat(2_100_000))), 0, "unknown-method");
}

#[test]
#[ignore = "fills a whole trace; .ci/long runs it"]
fn long_the_limit_on_a_trace_counts_parsed_messages_too() {
    let folder = with_scenario(
        "start: puppet, repeat: { times: 100, steps: [send: { to: puppet, json: { $repeat: [0], times: 1000000 } }] }",
    );
    let script = "ulimit -v 2500000; timeout 300 $SESSIM run a.yaml --watchdog 5m";
    assert_ends(shell(&folder, script).output(), 3, "the trace grows past the limit of 1 GiB");
}
