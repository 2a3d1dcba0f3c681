use crate::probe::{Grouping, ProbeOrder, errno};
use crate::rig::{Rig, cases};
use sessim_world::process::{Command, ProcessId, Signal};
use sessim_world::pty::Pty;

cases! {
    Both: keys_and_output_pass_unchanged, keys_go_to_the_foreground, a_pty_outlives_its_root,
        closing_hangs_up, a_pty_ends_with_its_opener, a_survivor_of_the_root_goes_on_waiting_for_keys;
    Os: the_terminal_answers_queries;
}

/// The pty `p`, its opener and its root.
async fn opened(rig: &Rig) -> (Pty, ProcessId, ProcessId) {
    let opener = rig.start(Command::new("probe")).await.process.id();
    let root = serde_json::from_value(rig.tell(opener, ProbeOrder::OpenPty("p".into())).await).unwrap();
    (rig.world.attach_pty("p").unwrap(), opener, root)
}

async fn type_in(pty: &Pty, keys: &str) {
    pty.writable().await.unwrap();
    assert_eq!(pty.try_write(keys.as_bytes()).unwrap(), keys.len());
}

async fn read(rig: &Rig, probe: ProcessId, size: usize) -> String {
    let mut read = String::new();
    while read.len() < size {
        read += rig.tell(probe, ProbeOrder::Read).await.as_str().unwrap();
    }
    read
}

async fn keys_and_output_pass_unchanged(rig: Rig) {
    let (pty, _, root) = opened(&rig).await;
    type_in(&pty, "a\r\x03\x7f").await;
    assert_eq!(read(&rig, root, 4).await, "a\r\x03\x7f");
    rig.tell(root, ProbeOrder::Print("one\ntwo".into())).await;
    rig.until(async || (pty.info().unwrap().output_size == 7).then_some(())).await;
    assert_eq!(pty.output_from(3).await.unwrap(), b"\ntwo");
    assert_eq!(pty.output_from(99).await.unwrap(), b"");
    assert_eq!(rig.story(root), ["pty-output"]);
    pty.set_mark("seen").unwrap();
    assert_eq!(rig.world.ptys().unwrap()[0].mark.as_deref(), Some("seen"));
    assert_eq!(errno(pty.close()), "EPERM");
    assert_eq!(errno(rig.world.attach_pty("../p")), "ENOENT");
}

async fn keys_go_to_the_foreground(rig: Rig) {
    let (pty, opener, shell) = opened(&rig).await;
    assert_eq!(rig.machine.foreground("p"), Some(shell));
    let job = rig.child_of(shell, Grouping::Group).await;
    let by_job = rig.try_tell(job, ProbeOrder::Read);
    type_in(&pty, "1").await;
    rig.machine.settle().await;
    assert_eq!(read(&rig, shell, 1).await, "1");

    rig.tell(shell, ProbeOrder::Foreground(job.pid)).await;
    assert_eq!((pty.info().unwrap().foreground, rig.machine.foreground("p")), (Some(job.pid), Some(job)));
    type_in(&pty, "2").await;
    assert_eq!(by_job.await.unwrap(), "2");
    rig.tell(job, ProbeOrder::Exit(0)).await;
    rig.exit_of(job).await;
    assert_eq!(rig.machine.foreground("p"), None);
    rig.tell(shell, ProbeOrder::Foreground(shell.pid)).await;
    assert_eq!(rig.machine.foreground("p"), Some(shell));
    assert_eq!(rig.try_tell(opener, ProbeOrder::Foreground(opener.pid)).await.unwrap_err(), "ENOTTY");
}

async fn a_pty_outlives_its_root(rig: Rig) {
    let (pty, _, shell) = opened(&rig).await;
    let job = rig.child_of(shell, Grouping::Group).await;
    rig.tell(shell, ProbeOrder::Foreground(job.pid)).await;
    rig.machine.signal(shell, Signal::Kill).unwrap();
    rig.exit_of(job).await;
    let info = pty.info().unwrap();
    assert_eq!((info.connected, info.foreground, info.root), (false, None, shell));
    assert_eq!(errno(pty.try_write(b"x")), "EIO");
}

async fn a_survivor_of_the_root_goes_on_waiting_for_keys(rig: Rig) {
    let (_pty, opener, root) = opened(&rig).await;
    let survivor = rig.child_of(root, Grouping::Same).await;
    rig.tell(survivor, ProbeOrder::Trap(Signal::Hup)).await;
    let read = rig.world.spawn(rig.try_tell(survivor, ProbeOrder::Read));
    rig.machine.settle().await;
    rig.machine.signal(root, Signal::Kill).unwrap();
    rig.until(async || rig.story(survivor).contains(&"mark").then_some(())).await;
    rig.machine.settle().await;
    assert!(!read.is_finished());
    rig.machine.signal(opener, Signal::Kill).unwrap();
    read.await;
}

async fn closing_hangs_up(rig: Rig) {
    let pty = rig.world.open_pty("p", &Command::new("probe")).await.unwrap();
    assert_eq!(errno(rig.world.open_pty("p", &Command::new("probe")).await), "EEXIST");
    let before = pty.info().unwrap();
    let job = rig.child_of(before.root, Grouping::Group).await;
    rig.tell(job, ProbeOrder::Trap(Signal::Hup)).await;
    rig.tell(before.root, ProbeOrder::Foreground(job.pid)).await;
    pty.close().unwrap();
    assert_eq!(rig.exit_of(before.root).await, "signal HUP");
    rig.until(async || rig.story(job).contains(&"mark").then_some(())).await;
    assert_eq!(rig.tell(job, ProbeOrder::Read).await, "");

    let next = rig.world.open_pty("p", &Command::new("probe")).await.unwrap();
    assert_ne!(next.info().unwrap().incarnation, before.incarnation);
    assert_eq!([errno(pty.info()), errno(pty.try_write(b"x"))], ["ENOENT"; 2]);
}

async fn a_pty_ends_with_its_opener(rig: Rig) {
    let (pty, opener, root) = opened(&rig).await;
    rig.machine.signal(opener, Signal::Kill).unwrap();
    rig.exit_of(root).await;
    assert_eq!(errno(pty.info()), "ENOENT");
    assert!(rig.world.ptys().unwrap().is_empty());
    opened(&rig).await;
}

async fn the_terminal_answers_queries(rig: Rig) {
    let (_, _, root) = opened(&rig).await;
    for part in ["\x1b[", "6n"] {
        rig.tell(root, ProbeOrder::Print(part.into())).await;
    }
    assert_eq!(read(&rig, root, 6).await, "\x1b[1;1R");
    let sized = rig.world.open_pty("q", &Command::new("stty").arg("size")).await.unwrap();
    rig.until(async || (sized.output_from(0).await.unwrap() == b"40 120\n").then_some(())).await;
}
