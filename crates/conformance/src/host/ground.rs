//! Where a host and its stand-in run: on real processes, or in the simulator. A run takes the same steps on
//! both, and leaves the same evidence.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use serde_json::Value;

use super::check::StopSignal;
use super::clock::Clock;
use super::evidence::{Leftover, Simulation};
use super::process::{Finished, Role};
use crate::interposer::journal::Entry;

/// The most that the host and the stand-in may say to each other.
pub(super) const JOURNAL_SIZE_MAX: u64 = 64 << 20;

/// One of the user's commands, with its placeholders still in it.
#[derive(Clone, Copy)]
pub(super) enum Line<'a> {
    Words(&'a [String]),
    Shell(&'a str),
}

pub(super) enum Flood {
    Output,
    Exchange,
}

pub(super) trait Ground {
    fn clock(&self) -> &Clock;
    /// Polls the processes and the journal, so that the other methods are up to date. An error says why the host cannot
    /// be judged.
    fn look(&mut self) -> Result<(), String>;
    /// Lets about this much time pass, or less if something may have happened.
    fn rest(&mut self, time: Duration);
    fn flood(&self) -> Option<Flood>;
    /// Ends the run. An error says why the host cannot be judged.
    fn finish(&mut self) -> Result<Option<Simulation>, String>;

    fn start(&mut self, role: Role, line: Line, placeholders: &[(&str, String)]) -> io::Result<()>;
    /// `None` unless it is running.
    fn pid(&self, role: Role) -> Option<u32>;
    fn status(&self, role: Role) -> Option<ExitStatus>;
    /// `None` if it was never started.
    fn result(&self, role: Role) -> Option<Finished>;
    fn signal(&self, role: Role, signal: StopSignal);
    /// If a signal ended this command, or its shell says so: the rest of its process group, apart from providers.
    fn left_by(&self, role: Role) -> Vec<u32>;
    /// Says whether it was a process of the run's, and was running.
    fn signal_pid(&self, pid: u32, signal: StopSignal) -> bool;
    fn is_alive(&self, pid: u32) -> bool;
    fn have_all_ended(&self) -> bool;
    fn leftovers(&self) -> Vec<Leftover>;
    /// Announces that this command is about to be killed. In the simulator, the seed may then kill it a little earlier.
    fn plan_crash(&mut self, _role: Role) {}
    /// Whether such an earlier kill has happened. If not, it is called off.
    fn take_early_crash(&mut self) -> bool {
        false
    }

    fn journal(&self) -> &[Entry];
    fn model_log(&self) -> &[Entry];
    /// Sends a steering instruction to the running launches, and sets the first instruction for later ones.
    fn instruct(&mut self, instruction: &Value, greeting: &Value);
    /// How many running launches take instructions.
    fn steered_launches(&self) -> usize;
    /// The launches so far keep their rules, and get no more instructions.
    fn abandon_launches(&mut self);
    fn let_stalls_hold(&self, do_hold: bool);
    /// Removes this folder from the host's home, and from the one that a stand-in uses when it is given none.
    fn remove_from_homes(&self, folder: &str);
}
