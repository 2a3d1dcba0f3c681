use crate::probe::{Grouping, ProbeOrder, errno};
use crate::rig::{Rig, cases};
use serde_json::json;
use sessim_world::fs::OpenOptions;
use sessim_world::observe::Stranger;
use sessim_world::process::{Command, ProcessId, Signal};
use sessim_world::trace::EventKind;
use tokio::io::AsyncReadExt;

cases! {
    Both: a_process_is_known_by_pid_and_start_time, a_child_gets_what_its_command_says,
        the_parent_alone_learns_the_status, a_group_signal_reaches_the_group_alone,
        a_group_outlives_its_leader, a_trapped_signal_does_not_end_it, a_stopped_process_waits,
        an_orphan_exits_once, what_cannot_run_says_why, an_open_file_runs_whatever_its_name_holds,
        an_argument_has_under_128_kib, a_path_search_passes_what_cannot_run, an_orphaned_stopped_group_is_hung_up,
        a_pending_signal_is_delivered_once;
    Sim: a_reused_pid_is_another_process, setting_the_clock_moves_the_start_times_that_newcomers_read,
        a_stranger_can_be_seen_but_not_read;
    Os: a_third_party_is_left_alone;
}

async fn a_process_is_known_by_pid_and_start_time(rig: Rig) {
    rig.install("a-name-too-long-for-linux", &["probe", "leading"]);
    let child = rig.start(Command::new("a-name-too-long-for-linux").args(["x", "", "y z"]).new_group()).await;
    let id = child.process.id();
    let info = rig.world.process(id.pid).await.unwrap().unwrap();
    assert_eq!((info.id, info.parent, info.group), (id, rig.world.id().pid, id.pid));
    assert_eq!(info.name, "a-name-too-long");
    assert_eq!(info.args, ["x", "", "y z"]);
    assert!((rig.world.id().started..=rig.world.unix_ms()).contains(&id.started));
    let own = rig.tell(id, ProbeOrder::Describe).await;
    assert_eq!((&own["id"], &own["args"]), (&json!(id), &json!(["leading", "x", "", "y z"])));
    let listed: Vec<_> = rig.world.processes().await.unwrap().iter().map(|info| info.id).collect();
    assert!(listed.len() == 2 && listed.contains(&id), "{listed:?}");
    assert!(rig.world.open_process(ProcessId { started: id.started + 10, ..id }).unwrap().is_none());
}

async fn a_child_gets_what_its_command_says(rig: Rig) {
    let id =
        rig.start(Command::new("probe").env_clear().env("A", "b=c").current_dir("bin")).await.process.id();
    assert_eq!(rig.world.process_env(id.pid, "A").await.unwrap().as_deref(), Some("b=c"));
    assert_eq!(rig.world.process_env(id.pid, "PATH").await.unwrap(), None);
    let own = rig.tell(id, ProbeOrder::Describe).await;
    assert_eq!((&own["env"], &own["dir"]), (&json!({ "A": "b=c" }), &json!(rig.machine.root().join("bin"))));
    let traced = rig.events().into_iter().find_map(|event| match event.kind {
        EventKind::Spawn { env, .. } => Some(json!(env)),
        _ => None,
    });
    assert_eq!(traced.as_ref(), Some(&own["env"]));
}

async fn the_parent_alone_learns_the_status(rig: Rig) {
    let (child, id) = rig.probe().await;
    let grandchild = rig.child_of(id, Grouping::Same).await;
    let held = rig.world.open_process(grandchild).unwrap().unwrap();
    assert_eq!(rig.tell(grandchild, ProbeOrder::Exit(4)).await, "bye");
    assert_eq!(held.exited().await, Default::default());
    assert_eq!(rig.exit_of(grandchild).await, "exit code 4");

    assert_eq!(child.process.status(), None);
    rig.tell(id, ProbeOrder::Exit(3)).await;
    assert_eq!(child.process.exited().await.code, Some(3));
    assert!(!rig.is_alive(id).await);
    assert_eq!(errno(child.process.signal(Signal::Term).await), "ESRCH");
    assert_eq!(errno(rig.world.process_env(id.pid, "PATH").await), "ESRCH");
    assert!(rig.try_tell(id, ProbeOrder::Describe).await.is_err());
}

async fn a_group_signal_reaches_the_group_alone(rig: Rig) {
    let leader = rig.start(Command::new("probe").new_group()).await.process;
    let member = rig.child_of(leader.id(), Grouping::Same).await;
    let outsider = rig.child_of(leader.id(), Grouping::Group).await;
    let daemon = rig.child_of(leader.id(), Grouping::Session).await;
    assert_eq!(rig.world.process(daemon.pid).await.unwrap().unwrap().session, daemon.pid);
    let follower = rig.world.open_process(member).unwrap().unwrap();
    assert_eq!(errno(follower.signal_group(Signal::Term).await), "ESRCH");

    leader.signal_group(Signal::Term).await.unwrap();
    assert_eq!([rig.exit_of(leader.id()).await, rig.exit_of(member).await], ["signal TERM"; 2]);
    assert!(rig.is_alive(outsider).await && rig.is_alive(daemon).await);
    let reached = rig.events().into_iter().filter_map(|event| match event.kind {
        EventKind::Signal { to, group: true, .. } if to.runs("probe") => Some(to.id),
        _ => None,
    });
    assert_eq!(reached.collect::<Vec<_>>(), [leader.id(), member]);
}

async fn a_group_outlives_its_leader(rig: Rig) {
    let leader = rig.start(Command::new("probe").new_group()).await.process;
    let member = rig.child_of(leader.id(), Grouping::Same).await;
    rig.tell(leader.id(), ProbeOrder::Exit(0)).await;
    leader.exited().await;
    leader.signal_group(Signal::Kill).await.unwrap();
    assert_eq!(rig.exit_of(member).await, "signal KILL");
    assert_eq!(errno(leader.signal_group(Signal::Kill).await), "ESRCH");
}

async fn a_trapped_signal_does_not_end_it(rig: Rig) {
    let (child, id) = rig.probe().await;
    rig.tell(id, ProbeOrder::Trap(Signal::Term)).await;
    assert_eq!(rig.try_tell(id, ProbeOrder::Trap(Signal::Kill)).await.unwrap_err(), "EINVAL");
    child.process.signal(Signal::Term).await.unwrap();
    rig.until(async || rig.story(id).contains(&"mark").then_some(())).await;
    assert!(rig.is_alive(id).await);
    child.process.signal(Signal::Int).await.unwrap();
    assert_eq!(child.process.exited().await.to_string(), "signal INT");

    let (child, _) = rig.probe().await;
    for signal in [Signal::Winch, Signal::Usr2] {
        child.process.signal(signal).await.unwrap();
    }
    assert_eq!(child.process.exited().await.to_string(), "signal USR2");
}

async fn a_stopped_process_waits(rig: Rig) {
    let (child, id) = rig.probe().await;
    rig.machine.signal(id, Signal::Stop).unwrap();
    let written = rig.try_tell(id, ProbeOrder::Write("a".into(), "1".into()));
    rig.machine.settle().await;
    assert_eq!(errno(rig.world.fs().read("a").await), "ENOENT");
    rig.machine.signal(id, Signal::Cont).unwrap();
    written.await.unwrap();

    rig.machine.signal(id, Signal::Stop).unwrap();
    child.process.signal(Signal::Term).await.unwrap();
    rig.machine.settle().await;
    assert!(rig.is_alive(id).await);
    rig.machine.signal(id, Signal::Cont).unwrap();
    assert_eq!(rig.exit_of(id).await, "signal TERM");
}

async fn an_orphan_exits_once(rig: Rig) {
    let (_child, parent) = rig.probe().await;
    let (first, second) =
        (rig.child_of(parent, Grouping::Same).await, rig.child_of(parent, Grouping::Same).await);
    rig.machine.signal(parent, Signal::Kill).unwrap();
    assert_eq!(rig.story(parent), ["spawn", "spawn", "exit"]);
    assert_ne!(rig.world.process(first.pid).await.unwrap().unwrap().parent, parent.pid);
    rig.tell(first, ProbeOrder::Exit(7)).await;
    rig.machine.signal(second, Signal::Hup).unwrap();
    assert_eq!([rig.exit_of(first).await, rig.exit_of(second).await], ["exit code 7", "signal HUP"]);
    rig.machine.settle().await;
    assert_eq!([rig.story(first), rig.story(second)], [["exit"]; 2]);
}

async fn what_cannot_run_says_why(rig: Rig) {
    let fs = rig.world.fs();
    fs.write("bin/text", "no program").await.unwrap();
    let failure = async |command: Command| errno(command.spawn(&rig.world).await);
    assert_eq!(failure(Command::new("no-such-program")).await, "ENOENT");
    assert_eq!(failure(Command::new("bin/text")).await, "EACCES");
    assert_eq!(failure(Command::new("./bin")).await, "EACCES");
    fs.set_mode("bin/text", 0o755).await.unwrap();
    assert_eq!(failure(Command::new("bin/text")).await, "ENOEXEC");
    assert_eq!(failure(Command::new("probe").current_dir("nowhere")).await, "ENOENT");
}

async fn an_open_file_runs_whatever_its_name_holds(rig: Rig) {
    rig.install("tool", &["probe", "old"]);
    let file = rig.world.fs().open("bin/tool", OpenOptions::Read).await.unwrap();
    rig.install("tool", &["probe", "new"]);
    let old = rig.start(Command::new("bin/tool").executable(&file).arg("x")).await.process.id();
    let info = rig.world.process(old.pid).await.unwrap().unwrap();
    assert_eq!((info.name.as_str(), info.args), ("tool", vec!["x".to_owned()]));
    assert_eq!(rig.tell(old, ProbeOrder::Describe).await["args"], json!(["old", "x"]));
    let new = rig.start(Command::new("bin/tool")).await.process.id();
    assert_eq!(rig.tell(new, ProbeOrder::Describe).await["args"], json!(["new"]));
}

async fn an_argument_has_under_128_kib(rig: Rig) {
    let text = |size: usize| "x".repeat(size);
    rig.start(Command::new("probe").arg(text(128 * 1024 - 1))).await;
    for command in
        [Command::new("probe").arg(text(128 * 1024)), Command::new("probe").env("A", text(128 * 1024))]
    {
        assert_eq!(errno(command.spawn(&rig.world).await), "E2BIG");
    }
}

async fn a_path_search_passes_what_cannot_run(rig: Rig) {
    let (fs, root) = (rig.world.fs(), rig.machine.root().display().to_string());
    fs.make_dirs("folder/probe").await.unwrap();
    fs.write("probe", "no program").await.unwrap();
    let path = format!("{root}/folder:{root}:{root}/bin");
    let parent = rig.start(Command::new("probe").env("PATH", path)).await.process.id();
    rig.child_of(parent, Grouping::Same).await;
}

async fn an_orphaned_stopped_group_is_hung_up(rig: Rig) {
    let parent = rig.start(Command::new("probe").new_session()).await.process.id();
    let (frozen, running) =
        (rig.child_of(parent, Grouping::Group).await, rig.child_of(parent, Grouping::Group).await);
    rig.machine.signal(frozen, Signal::Stop).unwrap();
    rig.machine.signal(parent, Signal::Kill).unwrap();
    assert_eq!(rig.exit_of(frozen).await, "signal HUP");
    assert!(rig.is_alive(running).await);
}

async fn a_pending_signal_is_delivered_once(rig: Rig) {
    let (_child, id) = rig.probe().await;
    rig.tell(id, ProbeOrder::Trap(Signal::Term)).await;
    for signal in [Signal::Stop, Signal::Term, Signal::Term, Signal::Cont] {
        rig.machine.signal(id, signal).unwrap();
    }
    rig.until(async || rig.story(id).contains(&"mark").then_some(())).await;
    rig.machine.settle().await;
    assert_eq!(rig.story(id), ["mark"]);
}

async fn setting_the_clock_moves_the_start_times_that_newcomers_read(rig: Rig) {
    let (boot, before) = (rig.world.boot().unwrap(), rig.world.unix_ms());
    rig.machine.step_clock(-30_000).unwrap();
    rig.machine.suspend(std::time::Duration::from_secs(100)).unwrap();
    let (_child, id) = rig.probe().await;
    let own = rig.tell(id, ProbeOrder::Describe).await;
    assert_eq!((id.started, &own["now"]), (before + 100_000, &json!(before + 70_000)));
    assert_eq!(
        (&own["id"]["started"], &own["boot"]),
        (&json!(id.started - 30_000), &json!(boot.at - 30_000))
    );
    rig.machine.set_hostname("renamed").unwrap();
    rig.machine.power_loss().unwrap();
    let after = rig.world.boot().unwrap();
    assert!(after.id != boot.id && after.machine == boot.machine && rig.world.host_name() == "renamed");
}

async fn a_stranger_can_be_seen_but_not_read(rig: Rig) {
    for (kind, refusal) in [(Stranger::KernelThread, "ESRCH"), (Stranger::OtherUser, "EACCES")] {
        let id = rig.machine.add_stranger("other", kind).unwrap();
        assert!(rig.world.processes().await.unwrap().iter().any(|info| info.id == id));
        assert!(rig.is_alive(id).await && rig.world.open_process(id).unwrap().is_some());
        assert_eq!(errno(rig.world.process_env(id.pid, "PATH").await), refusal);
    }
}

async fn a_reused_pid_is_another_process(rig: Rig) {
    let old = rig.start(Command::new("probe").new_group()).await.process;
    rig.machine.signal(old.id(), Signal::Kill).unwrap();
    rig.machine.set_next_pid(old.id().pid).unwrap();
    let new = rig.start(Command::new("probe").new_group()).await.process.id();
    assert!(new.pid == old.id().pid && new.started > old.id().started);
    assert_eq!(errno(old.signal(Signal::Kill).await), "ESRCH");
    assert_eq!(errno(old.signal_group(Signal::Kill).await), "ESRCH");
    assert!(rig.world.open_process(old.id()).unwrap().is_none());
    assert!(rig.is_alive(new).await);
}

async fn a_third_party_is_left_alone(rig: Rig) {
    let script = "/usr/bin/env; exit 5";
    let mut child = rig.start(Command::new("/bin/sh").args(["-c", script]).env_clear().piped()).await;
    let mut env = String::new();
    child.stdout.take().unwrap().read_to_string(&mut env).await.unwrap();
    assert!(env.contains("PWD=") && !env.contains("SESSIM"), "{env}");
    assert_eq!(rig.exit_of(child.process.id()).await, "exit code 5");
    let heard =
        |kind: &EventKind| matches!(kind, EventKind::PipeRead { text: Some(text), .. } if !text.is_empty());
    assert!(rig.events().iter().any(|event| heard(&event.kind)));
}
