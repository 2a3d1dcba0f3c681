//! The runner against small subjects that misbehave.

use super::load::Loader;
use super::run::{Setup, Target};
use super::runner::ScenarioRunner;
use super::snapshot::Snapshots;
use super::thread_pool::{Heartbeat, ThreadPool};
use crate::report::{Outcome, Verdict};
use crate::{Program, Subject};
use serde_json::{Value, json};
use sessim_wire::text::Source;
use sessim_world::World;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

/// Does what `params.do` says, then answers.
async fn unruly(world: World) -> i32 {
    static RUNS: AtomicU64 = AtomicU64::new(0);
    let mut lines = BufReader::new(world.stdin()).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        let (request, world): (Value, _) = (serde_json::from_str(&line).unwrap(), world.clone());
        let actor = request["id"].as_str().map(str::to_owned);
        world.clone().spawn(world.clone().on_behalf_of(actor.as_deref(), async move {
            match request["params"]["do"].as_str().unwrap() {
                "panic" => panic!("as asked"),
                "spin" => loop {
                    world.yield_now().await;
                },
                "spin-on-files" => while world.fs().metadata("bin").await.is_ok() {},
                "yield-to-a-third" => {
                    let wait = |world: World| async move {
                        while world.fs().metadata("one").await.is_err() {
                            world.yield_now().await;
                        }
                    };
                    let waiters = [(); 2].map(|()| world.spawn(wait(world.clone())));
                    let own = world.clone();
                    world.spawn(async move { own.fs().write("one", "").await });
                    for waiter in waiters {
                        waiter.await;
                    }
                }
                "stray" => drop(tokio::spawn(async {})),
                "leak-randomness" => world.info(RUNS.fetch_add(1, Ordering::Relaxed).to_string(), json!({})),
                "write" => {
                    for name in ["one", "two"] {
                        world.fs().write(name, request["id"].to_string()).await.unwrap();
                    }
                }
                _ => {}
            }
            let reply = format!("{}\n", json!({ "id": request["id"], "result": {}, "error": null }));
            world.stdout().write_all(reply.as_bytes()).await.unwrap();
        }));
    }
    0
}

fn outcome_of(steps: &str, variant: Option<&str>) -> Outcome {
    let subject = Arc::new(Subject::new(Program::new("unruly", unruly)).request("act", ""));
    let source = Source::new("test.yaml", &format!("format: 1\nid: T\nsteps: [{steps}]"));
    let scenario = Loader::new(&subject).sources(vec![Ok(source)]).unwrap().remove(0);
    let setup = Setup::new(subject.clone(), Target::Sim, Vec::new()).unwrap();
    let variant = variant.map(str::to_owned);
    let runner = ScenarioRunner {
        setup,
        seeds: None,
        variant,
        snapshots: Snapshots::Ignore,
        interrupted: Default::default(),
        keep_traces: false,
        keep_going: false,
        recheck: true,
    };
    runner.run(&scenario, &Heartbeat::default())
}

#[track_caller]
fn assert_fails(steps: &str, message: &str) -> Outcome {
    let outcome = outcome_of(steps, None);
    assert!(outcome.verdict == Verdict::Fail && outcome.message.contains(message), "{steps}: {outcome:?}");
    outcome
}

#[test]
fn a_task_that_misbehaves_fails_its_scenario_and_not_the_next() {
    for (action, message) in [
        ("panic", "a task of unruly panicked: as asked (crates/harness/src/scenario/tests.rs:"),
        ("spin", "unruly spins"),
        ("spin-on-files", "unruly spins"),
        ("stray", "unruly called tokio::spawn"),
        ("leak-randomness", "two runs of seed 0 differ at event"),
    ] {
        assert_fails(&format!("act: {{ do: {action} }}"), message);
        assert_eq!(outcome_of("act: { do: nothing }", None).verdict, Verdict::Pass);
    }
}

#[test]
fn a_job_that_never_yields_is_given_up_and_the_rest_still_run() {
    let work = |job, heartbeat: &Heartbeat| {
        heartbeat.beat(7, "point=1");
        if job == 0 {
            loop {
                std::thread::park();
            }
        }
    };
    let mut received = Vec::new();
    ThreadPool { threads: 1, watchdog: Duration::from_millis(500) }.run(2, work, |job, result| {
        received.push((job, result.err().map(|lost| (lost.seed, lost.variant))));
        ControlFlow::Continue(())
    });
    assert_eq!(received[0], (0, Some((7, "point=1".to_owned()))));
    assert_eq!(received[1].0, 1);
}

#[test]
fn what_never_took_effect_is_no_pass() {
    assert_fails("hold: { as: h, before: rename }, act: { do: write }", "the hold was never reached");
    assert_fails(
        "fault: { before: file-write, nth: 3, do: kill }, act: { do: write }",
        "the fault never fired",
    );
    assert_fails(
        "fault: { after: rename, nth: each, do: kill }, act: { do: write }",
        "the sweep covers no point",
    );
    assert_fails(
        "interleave: { actors: [x], at: rename }, act: { as: x, do: write }",
        "the sweep covers no order",
    );
}

#[test]
fn a_variant_that_the_run_does_not_have_is_no_pass() {
    for variant in ["point=3", "order=nobody"] {
        let outcome = outcome_of("act: { do: write }", Some(variant));
        assert!(outcome.verdict == Verdict::Fail && outcome.message.contains("no such point"), "{outcome:?}");
    }
}

#[test]
fn tasks_that_yield_to_each_other_do_not_starve_a_third() {
    assert_eq!(outcome_of("act: { do: yield-to-a-third }", None).verdict, Verdict::Pass);
}

#[test]
fn a_delay_ends_with_the_other_faults() {
    let outcome =
        outcome_of("fault: { before: file-write, do: { delay: 1h } }, act: { as: x, do: write }", None);
    assert_eq!((outcome.verdict, outcome.simulated_ms), (Verdict::Pass, 46_000));
}

#[test]
fn a_crash_sweep_names_the_point_that_fails_and_runs_it_alone() {
    let steps = "fault: { after: [file-open, file-write], nth: each, do: kill }, act: { as: x, do: write }";
    assert_eq!(outcome_of(steps, None).points, Some(4));
    let steps = format!(
        "{steps}, expect: {{ file: one }}, never: {{ fault: {{ point: {{ $ends: file-open two }} }} }}"
    );
    assert_eq!(assert_fails(&steps, "should never happen").variant.as_deref(), Some("point=3"));
    let alone = outcome_of(&steps, Some("point=3"));
    assert_eq!((alone.verdict, alone.runs), (Verdict::Fail, 1));
    assert_eq!(outcome_of(&steps, Some("point=4")).verdict, Verdict::Pass);
}

#[test]
fn an_interleaving_sweep_covers_every_order() {
    let steps =
        "interleave: { actors: [x, y], at: file-open }, act: { as: x, do: write }, act: { as: y, do: write }";
    // Two operations each can be ordered in 4!/(2!2!) ways.
    assert_eq!(outcome_of(steps, None).points, Some(6));
    let steps = format!(
        "{steps}, expect: {{ file: one, json: {{ $save: first }} }}, expect: {{ file: two, json: $first }}"
    );
    let failed = assert_fails(&steps, "two differs");
    assert_eq!(failed.variant.as_deref(), Some("order=y.x.x"));
    assert_eq!(outcome_of(&steps, failed.variant.as_deref()).digest, failed.digest);
}

#[test]
fn a_split_sweep_covers_every_byte() {
    let steps = "start: puppet, fault: { by: puppet, before: pipe-read, do: { split: each } }, send: { to: puppet, raw: abcd }";
    assert_eq!(outcome_of(steps, None).points, Some(3));
    let sizes = format!(
        "{steps}, expect: {{ events: {{ pipe-read: {{}}, by: puppet }}, are: [{{ size: 3 }}, {{ size: 1 }}] }}"
    );
    assert_eq!(outcome_of(&sizes, Some("point=3")).verdict, Verdict::Pass);
}

#[test]
fn a_step_waits_as_long_as_its_within_allows() {
    let slow = |within| {
        format!(
            "fault: {{ before: file-write, do: {{ delay: 10m }} }}, {{ act: {{ do: write }}, within: {within} }}"
        )
    };
    assert_eq!(outcome_of(&slow("11m"), None).verdict, Verdict::Pass);
    assert!(outcome_of(&slow("9m"), None).message.contains("not over within 540s"));
}

#[test]
fn every_kind_of_expectation_can_fail() {
    let slow = "fault: { before: file-write, do: { delay: 2s } }, act: { as: x, do: write }";
    for (expectation, message) in [
        ("result: x, within: 1s", "x still had no answer"),
        ("result: x, not-before: 3s", "sooner than 3s"),
        ("result: x, at: 2001ms", "sooner than 2.001s"),
        ("result: x, error: $any", "should be the error"),
        ("result: x, ok: { a: 1 }", "at $.a: expected 1, found nothing"),
        ("result: x, pending: false", "still pending"),
        ("event: { file-write: { path: three } }", "the closest differs at $.file-write.path"),
        ("events: spawn, count: 2", "expected 2, found 1"),
        ("events: spawn, are: [{ name: other }]", "expected other, found unruly"),
        ("events: exit, each: {}", "there is no such event"),
        ("order: [reply, request]", "happened only too early"),
        ("file: one, text: something", "the text of one"),
        ("file: one, mode: 0600", "the mode of one"),
        ("file: one, exists: false", "should not exist"),
        ("file: two", "cannot read two"),
        ("process: unruly, is: { alive: false }", "at $.alive"),
    ] {
        assert_fails(&format!("{slow}, expect: {{ {expectation} }}"), message);
    }
    assert_eq!(outcome_of(&format!("{slow}, expect: {{ result: x, at: 2s }}"), None).verdict, Verdict::Pass);
}

#[test]
fn every_way_to_pick_events_takes_the_same_keys() {
    let asked =
        "act: { as: a, do: write }, expect: { result: a }, act: { as: b, do: write }, expect: { result: b }";
    for holds in [
        "expect: { events: reply, take: /id, is: [a, b] }",
        "expect: { events: reply, take: /id, join: true, is: ab }",
        "expect: { events: reply, take: /id, before: b, are: [a] }",
        "expect: { events: reply, take: /id, since: b, each: b }",
        "expect: { events: reply, take: /error, count: 0 }",
        "expect: { event: reply, take: /id, since: b, is: b }",
        "expect: { order: [request, reply], before: b }",
        "never: { event: reply, before: a }",
    ] {
        let outcome = outcome_of(&format!("{asked}, {holds}"), None);
        assert_eq!(outcome.verdict, Verdict::Pass, "{holds}: {}", outcome.message);
    }
    for (fails, message) in [
        ("expect: { events: reply, take: /id, join: true, is: ba }", "the list of events differs"),
        ("expect: { event: reply, take: /id, is: b }", "the event differs"),
        ("expect: { event: { reply: { id: b } }, before: b }", "no such event came before that moment"),
        ("expect: { order: [reply, reply], before: b }", "event 2 of the order"),
        ("never: { event: reply, before: b }", "this should never happen"),
    ] {
        assert_fails(&format!("{asked}, {fails}"), message);
    }
}
