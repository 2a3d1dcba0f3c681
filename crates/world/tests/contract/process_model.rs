//! Random families of processes on a pty meet the same fates in the simulator as on Linux.

use crate::compare::compare;
use crate::probe::{Grouping, ProbeOrder};
use crate::rig::Rig;
use libtest_mimic::Failed;
use proptest::prelude::*;
use sessim_world::process::{Command, ProcessId, Signal};

/// Processes are counted round those that have been started.
#[derive(Clone, Debug)]
enum Act {
    Spawn(usize, Grouping),
    IgnoreHup(usize),
    Foreground(usize),
    Signal(usize, Signal),
    Exit(usize),
    ClosePty,
}

fn act() -> impl Strategy<Value = Act> {
    use Signal::*;
    let groupings =
        prop::sample::select(&[Grouping::Same, Grouping::Group, Grouping::Group, Grouping::Session][..]);
    let signals = prop::sample::select(&[Stop, Stop, Stop, Cont, Kill, Term, Hup][..]);
    prop_oneof![
        6 => (0..8usize, groupings).prop_map(|(parent, grouping)| Act::Spawn(parent, grouping)),
        2 => (0..8usize).prop_map(Act::IgnoreHup),
        2 => (0..8usize).prop_map(Act::Foreground),
        7 => (0..8usize, signals).prop_map(|(to, signal)| Act::Signal(to, signal)),
        2 => (0..8usize).prop_map(Act::Exit),
        1 => Just(Act::ClosePty),
    ]
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    Running,
    Stopped,
    Gone,
}

/// A process that is running answers an order. The simulator's answer takes no time, and Linux says who is stopped.
async fn state_of(rig: &Rig, id: ProcessId) -> State {
    let is_stopped = if rig.machine.is_simulated() {
        let answer = rig.try_tell(id, ProbeOrder::Describe);
        rig.world.timeout(std::time::Duration::from_millis(1), answer).await.is_err()
    } else {
        std::fs::read_to_string(format!("/proc/{}/stat", id.pid)).is_ok_and(|stat| stat.contains(") T "))
    };
    match (rig.is_alive(id).await, is_stopped) {
        (false, _) => State::Gone,
        (true, true) => State::Stopped,
        (true, false) => State::Running,
    }
}

async fn play(rig: Rig, acts: Vec<Act>) -> Vec<String> {
    let pty = rig.world.open_pty("p", &Command::new("probe")).await.unwrap();
    let (mut all, mut states, mut lines) = (vec![pty.info().unwrap().root], vec![State::Running], Vec::new());
    rig.tell(all[0], ProbeOrder::Describe).await;
    for act in acts {
        let pick = |number: usize| all[number % all.len()];
        let running = |number: usize| (states[number % all.len()] == State::Running).then(|| pick(number));
        match act {
            Act::Spawn(parent, grouping) if let Some(parent) = running(parent) => {
                let child = rig.child_of(parent, grouping).await;
                rig.tell(child, ProbeOrder::Describe).await;
                all.push(child);
            }
            Act::IgnoreHup(one) if let Some(one) = running(one) => {
                rig.tell(one, ProbeOrder::Trap(Signal::Hup)).await;
            }
            Act::Foreground(job)
                if let Some(root) = running(0)
                    && let Some(job) = running(job) =>
            {
                let group = rig.world.process(job.pid).await.unwrap().unwrap().group;
                let is_set = rig.try_tell(root, ProbeOrder::Foreground(group)).await.is_ok();
                lines.push(format!("{act:?}: {is_set}"));
            }
            Act::Signal(to, signal) => drop(rig.machine.signal(pick(to), signal)),
            Act::Exit(one) if let Some(one) = running(one) => {
                rig.tell(one, ProbeOrder::Exit(0)).await;
                rig.exit_of(one).await;
            }
            Act::ClosePty => drop(pty.close()),
            _ => continue,
        }
        // One end may lead to another, so look until nothing changes.
        loop {
            rig.machine.settle().await;
            let before = std::mem::take(&mut states);
            for id in &all {
                states.push(state_of(&rig, *id).await);
            }
            if states == before {
                break;
            }
        }
        let foreground =
            pty.info().ok().map(|info| info.foreground.map(|it| all.iter().position(|id| id.pid == it)));
        lines.push(format!("{act:?}: {states:?}, foreground {foreground:?}"));
    }
    lines
}

pub fn check() -> Result<(), Failed> {
    compare(12, prop::collection::vec(act(), 4..14), play)
}
