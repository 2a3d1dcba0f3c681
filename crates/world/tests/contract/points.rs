//! What an observer can do at an operation.

use crate::probe::{ProbeOrder, errno};
use crate::rig::{Rig, cases};
use sessim_world::observe::{Decision, Op, Side, Verdict};
use sessim_world::process::Signal;
use std::rc::Rc;
use tokio::io::AsyncWriteExt;
use tokio::sync::Notify;

cases! {
    Both: a_hold_parks_one_task, a_kill_lands_before_the_process_goes_on, an_operation_can_fail,
        a_read_can_be_cut_short;
}

fn write(path: &str) -> ProbeOrder {
    ProbeOrder::Write(path.into(), "text".into())
}

async fn a_hold_parks_one_task(rig: Rig) {
    let (_child, id) = rig.probe().await;
    let (reached, released) = (Rc::new(Notify::new()), Rc::new(Notify::new()));
    let (reach, release, seen) = (reached.clone(), released.clone(), rig.clone());
    rig.decide(move |point| {
        ((point.side, point.op, point.target) == (Side::Before, Op::FileWrite, "held")).then(|| {
            assert_eq!((point.actor, point.process.name.as_str()), (Some("order"), "probe"));
            assert_eq!(seen.story(id), ["file-open"], "earlier events are in");
            reach.notify_one();
            let release = release.clone();
            Decision::Later(Box::pin(async move {
                release.notified().await;
                Verdict::Proceed
            }))
        })
    });
    let held = rig.try_tell(id, write("held"));
    reached.notified().await;
    rig.tell(id, write("free")).await;
    assert_eq!(rig.world.fs().read("held").await.unwrap(), b"");
    released.notify_one();
    held.await.unwrap();
    assert_eq!(rig.world.fs().read("held").await.unwrap(), b"text");
}

async fn a_kill_lands_before_the_process_goes_on(rig: Rig) {
    for (side, path, left) in [(Side::Before, "a", ""), (Side::After, "b", "text")] {
        let (_child, id) = rig.probe().await;
        let machine = rig.machine.clone();
        rig.decide(move |point| {
            if (point.side, point.op) == (side, Op::FileWrite) {
                machine.signal(point.process.id, Signal::Kill).unwrap();
            }
            None
        });
        assert!(rig.try_tell(id, write(path)).await.is_err());
        assert_eq!(rig.exit_of(id).await, "signal KILL");
        assert_eq!(rig.world.fs().read(path).await.unwrap(), left.as_bytes());
    }
}

async fn an_operation_can_fail(rig: Rig) {
    let (_child, id) = rig.probe().await;
    rig.decide(|point| (point.op == Op::FileOpen).then(|| Decision::Now(Verdict::error("ENOSPC").unwrap())));
    assert_eq!(rig.try_tell(id, write("a")).await.unwrap_err(), "ENOSPC");
    assert_eq!(
        errno(rig.world.fs().read("a").await),
        "ENOENT",
        "the driver's own operations are not decided"
    );
}

async fn a_read_can_be_cut_short(rig: Rig) {
    let (mut child, id) = rig.probe().await;
    rig.decide(|point| (point.target == "probe.stdin").then_some(Decision::Now(Verdict::AtMost(1))));
    child.stdin.as_mut().unwrap().write_all(b"ab").await.unwrap();
    assert_eq!([rig.tell(id, ProbeOrder::Read).await, rig.tell(id, ProbeOrder::Read).await], ["a", "b"]);
}
