//! Random writes and reads fill a simulated pipe exactly as they fill a real one.

use crate::compare::compare;
use crate::probe::ProbeOrder;
use crate::rig::Rig;
use libtest_mimic::Failed;
use proptest::prelude::*;
use std::time::Duration;
use tokio::io::AsyncWriteExt;

/// A write that has room needs no time at all, so this only lets the OS report that it has.
const PATIENCE: Duration = Duration::from_millis(10);

#[derive(Clone, Debug)]
enum Act {
    /// So many writes of this size, or until one finds no room.
    Write(usize, usize),
    /// Up to so many bytes.
    Read(usize),
}

fn act() -> impl Strategy<Value = Act> {
    let size = || prop_oneof![1..9000usize, prop::sample::select(&[100, 2048, 2049, 4096, 4097, 70_000][..])];
    prop_oneof![
        3 => (1..20usize, size()).prop_map(|(times, size)| Act::Write(times, size)),
        2 => size().prop_map(Act::Read),
    ]
}

async fn play(rig: Rig, acts: Vec<Act>) -> Vec<String> {
    let (child, id) = rig.probe().await;
    let (mut stdin, mut unread, mut lines) = (child.stdin.unwrap(), 0, Vec::new());
    for act in acts {
        match act {
            Act::Write(times, size) => {
                for _ in 0..times {
                    let written = rig.world.timeout(PATIENCE, stdin.write(&vec![b'x'; size])).await;
                    let Ok(written) = written else { break };
                    unread += written.unwrap();
                }
            }
            Act::Read(size) => {
                rig.tell(id, ProbeOrder::Consume(size.min(unread))).await;
                unread -= size.min(unread);
            }
        }
        lines.push(format!("{act:?}: {unread} bytes are in the pipe"));
    }
    lines
}

pub fn check() -> Result<(), Failed> {
    compare(16, prop::collection::vec(act(), 1..10), play)
}
