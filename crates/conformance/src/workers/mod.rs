//! Runs batches of cases in worker processes.
//!
//! A worker is this program with the same arguments. It has its own network namespace, process group
//! and temporary folder, and adopts its orphans, so all that a case leaves behind is its own to end.
//! It does that after each batch and when its input closes, which covers Ctrl-C and a killed parent.

mod blame;
pub(super) mod pool;

use crate::suite::Findings;
use std::io::{self, Write};
use std::sync::mpsc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sessim_harness::extend::Stopwatch;
use sessim_world::os::shortage;

use super::launch::{self, Isolation};
use super::suite::Suite;
use blame::Blame;

/// Set in a worker, to the name of its isolation.
const ROLE: &str = "SESSIM_WORKER";

/// Names the temporary folder that the parent made for a worker.
const FOLDER: &str = "SESSIM_WORKER_FOLDER";

/// Holds [`Suite::variant`].
const VARIANT: &str = "SESSIM_WORKER_VARIANT";

#[derive(Serialize, Deserialize)]
struct Assignment {
    batch: Vec<String>,
    facts: Value,
}

pub(super) fn is_worker() -> bool {
    std::env::var_os(ROLE).is_some()
}

pub(super) fn variant() -> Option<String> {
    std::env::var(VARIANT).ok().filter(|_| is_worker())
}

/// If this process is a worker, serves assignments and never returns.
pub(super) fn serve_if_worker(suite: &dyn Suite) {
    let Ok(role) = std::env::var(ROLE) else { return };
    if role == Isolation::Namespace.name()
        && let Err(reason) = launch::isolate()
    {
        eprintln!("error: the network namespace failed after a good probe: {reason}");
        leave();
    }
    shortage::prepare_process();
    launch::adopt_orphans();
    let (sender, assignments) = mpsc::channel::<Assignment>();
    let reading = std::thread::Builder::new().spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            serde_json::from_str(&line).map(|assignment| sender.send(assignment)).ok();
        }
        leave();
    });
    if let Err(error) = reading {
        eprintln!("error: {}", shortage::describe(&error).unwrap_or_else(|| error.to_string()));
        leave();
    }
    // The parent may have gone; then the other thread is about to end this process.
    let send = |findings: Option<Findings>| drop(writeln!(io::stdout(), "{}", serde_json::json!(findings)));
    let mut blame = Blame::default();
    for Assignment { batch, facts } in assignments {
        let stopwatch = Stopwatch::start();
        suite.run(&batch, &facts, &mut |findings| {
            blame.review(findings, &batch, stopwatch).into_iter().for_each(|findings| send(Some(findings)));
        });
        launch::end_descendants();
        send(None);
    }
    leave();
}

fn leave() -> ! {
    // Twice, since the main thread may start a process or write a file during the first round.
    for _ in 0..2 {
        launch::end_descendants();
        if let Some(folder) = std::env::var_os(FOLDER) {
            std::fs::remove_dir_all(folder).ok();
        }
    }
    std::process::exit(0)
}
