//! The stock invariants pass a sound subject, and each fails a subject with its flaw.

use super::hosts::{Flaw, codex, one_shot};
use serde_json::{Value, json};
use sessim::world::World;
use sessim::world::process::Command;
use sessim::{Library, Program, Provider, Subject};
use std::io::Result;

fn broken_by(subject: Subject, scenario: &str) -> Vec<String> {
    let scenario = format!("format: 1\nid: it\n{scenario}");
    sessim::run(subject, &scenario).err().map_or_else(Vec::new, |failed| {
        assert!(!failed.invariants.is_empty(), "{failed}");
        failed.invariants
    })
}

#[test]
fn a_sound_host_with_sessions_passes_and_every_rule_has_cases() {
    let judged = sessim::explore(codex(Flaw::None), 150).unwrap().judged;
    for rule in ["Faithful", "Honest", "Apart", "Lasting", "Live", "NothingLeft", "NoPanic"] {
        assert!(judged[rule] > 20, "{judged:?}");
    }
}

#[test]
fn sound_hosts_of_the_other_fakes_pass() {
    fn has_ended(lines: &[Value], end: &str) -> Option<()> {
        lines.last().filter(|line| line["type"] == end && line["is_error"] != true).map(drop)
    }
    let subjects = [
        one_shot(Provider::Claude, &["--output-format", "stream-json", "--verbose", "-p"], |lines| {
            has_ended(lines, "result").and(lines.last()?["result"].as_str())
        }),
        one_shot(Provider::CodexExec, &["exec", "--json"], |lines| {
            has_ended(lines, "turn.completed")
                .and(lines.iter().rev().find_map(|line| line["item"]["text"].as_str()))
        }),
        one_shot(Provider::OpenCode, &["run", "--format", "json"], |lines| {
            has_ended(lines, "step_finish")
                .filter(|()| lines[lines.len() - 1]["part"]["reason"] == "stop")?;
            lines.iter().rfind(|line| line["type"] == "text")?["part"]["text"].as_str()
        }),
    ];
    for subject in subjects {
        assert!(sessim::explore(subject, 40).unwrap().judged["Faithful"] > 10);
    }
}

#[test]
fn exploration_finds_each_flaw_by_its_rule_and_the_file_replays() {
    for (flaw, rule) in [
        (Flaw::Hangs, "Live"),
        (Flaw::NeverAnswersAnApproval, "Live"),
        (Flaw::NeverDrainsStderr, "Live"),
        (Flaw::Panics, "NoPanic"),
        (Flaw::KeepsTheLastPiece, "Faithful"),
        (Flaw::RepeatsTheReply, "Faithful"),
        (Flaw::AsksTwice, "Faithful"),
        (Flaw::IgnoresTheStatus, "Honest"),
        (Flaw::TakesADeathForTheEnd, "Honest"),
        (Flaw::SharesAThread, "Apart"),
        (Flaw::NeverResumes, "Lasting"),
        (Flaw::LeavesATask, "NothingLeft"),
    ] {
        let found = sessim::explore(codex(flaw), 200).expect_err(&format!("{flaw:?}"));
        assert_eq!(found.invariants, [rule], "{flaw:?}: {found}");
        assert!(found.to_string().contains("replay: SESSIM_SEED="), "{found}");
        assert_eq!(sessim::run(codex(flaw), &found.scenario).unwrap_err().invariants, [rule]);
        sessim::run(codex(Flaw::None), &found.scenario).unwrap();
    }
}

const DEATH: &str = "
given: { scripts: { codex: { faults: [{ on: { host: { method: turn/start } }, do: { kill: KILL } }] } } }
steps: [ask: { as: a, session: s, text: Hello there }]";

#[test]
fn an_invariant_is_turned_off_by_its_name() {
    assert_eq!(broken_by(codex(Flaw::Hangs), DEATH), ["Live"]);
    assert!(broken_by(codex(Flaw::Hangs).without_invariant("live"), DEATH).is_empty());
    assert_eq!(broken_by(codex(Flaw::Panics), DEATH), ["NoPanic"]);
    assert!(broken_by(codex(Flaw::Panics).without_invariant("NoPanic"), DEATH).is_empty());
}

#[test]
#[should_panic(expected = "there is no stock invariant `Alive`; they are Answered,")]
fn an_unknown_name_is_refused() {
    let _ = codex(Flaw::None).without_invariant("Alive");
}

#[test]
#[should_panic(expected = "`send` is one of sessim's own steps")]
fn a_request_cannot_take_a_steps_name() {
    let _ = Library::stateless("host").prompt("send", async |_, _| Result::Ok(()));
}

#[test]
fn waiting_for_a_provider_that_lives_on_in_silence_is_no_hang() {
    for script in ["otherwise: stall", "faults: [{ on: { provider: { method: turn/completed } }, do: drop }]"]
    {
        let scenario = format!(
            "given: {{ scripts: {{ codex: {{ {script} }} }} }}\nsteps: [ask: {{ as: a, session: s, text: Hi }}]"
        );
        assert!(broken_by(codex(Flaw::None), &scenario).is_empty(), "{script}");
    }
}

#[test]
fn a_request_that_is_no_prompt_must_be_answered_too() {
    let hangs =
        Library::stateless("host").request("idle", async |_, ()| std::future::pending::<Result<()>>().await);
    assert_eq!(sessim::explore(hangs.subject(), 20).unwrap_err().invariants, ["Answered"]);
}

#[test]
fn a_process_must_end_with_the_subject_and_the_subject_with_its_stdin() {
    let subject = |kills: bool| {
        let start = async move |world| Command::new("puppet").piped().kill_on_drop(kills).spawn(&world).await;
        Library::new("host", start).request("go", async |_, ()| Result::Ok(())).subject()
    };
    let scenario = "given: { scripts: { puppet: { ignore-eof: true } } }\nsteps: [go: {}]";
    assert_eq!(broken_by(subject(false), scenario), ["NothingLeft"]);
    assert!(broken_by(subject(true), scenario).is_empty());
    let stays = Subject::new(Program::new("host", |_: World| std::future::pending()));
    assert_eq!(broken_by(stays, "steps: [start: host]"), ["NothingLeft"]);
}

#[test]
fn an_exploration_that_judged_nothing_is_no_pass() {
    let refuses = Library::stateless("host").prompt("ask", async |_, _| Err::<(), _>("not logged in"));
    let failed = sessim::explore(refuses.subject().provider(Provider::Codex), 20).unwrap_err();
    assert!(failed.to_string().starts_with("nothing was judged of the prompts"), "{failed}");

    let bare = Library::stateless("host").request("go", async |_, _: Value| Result::Ok(()));
    let bare = bare.subject().sample("go", json!({ "n": 1 }));
    assert!(sessim::explore(bare.clone(), 5).unwrap().judged["Answered"] > 0);
    assert_eq!(sessim::command(bare.without_stock(), ["explore", "--seeds", "5"]), 3.into());
}

#[test]
fn what_the_scenario_made_a_fake_do_is_not_held_against_the_subject() {
    let ordered = "steps: [ask: { session: s, text: Hi }, tell: { to: codex, leave-child: session }]";
    assert!(broken_by(codex(Flaw::None), ordered).is_empty());

    let waits = Library::stateless("host").request("watch", async |world, ()| {
        let server = Command::new("opencode").args(["serve"]).piped().kill_on_drop(true).spawn(world).await?;
        server.process.exited().await;
        Result::Ok(())
    });
    let manual = "given: { scripts: { opencode: { manual: true } } }\nsteps: [watch: { as: a }]";
    assert!(broken_by(waits.subject().provider(Provider::OpenCode), manual).is_empty());
}

#[test]
fn a_task_that_only_sleeps_for_a_while_is_not_left() {
    let steps =
        String::from_iter((0..8).map(|n| format!("\n- ask: {{ session: s, text: Prompt number {n} }}")));
    assert!(broken_by(codex(Flaw::SleepsInATask), &format!("steps:{steps}")).is_empty());
    assert_eq!(broken_by(codex(Flaw::LeavesATask), &format!("steps:{steps}")), ["NothingLeft"]);
}
