//! The store's record of each sandbox's latest run, and the recovery of those that it leaves open.

use super::journey::{Journey, sandbox_calls};
use super::link::Try;
use super::outcomes::RECOVERED;
use super::teardown::ORDER;
use crate::invariants::view::{Harm, Life, NEVER, RUNS, SESSIONS, Stored, View, text};
use sessim_world::trace::EventKind;
use std::time::Duration;

const PAUSE_FIRST: Duration = Duration::from_secs(5);

struct Records<'a>(Vec<Stored<'a>>);

impl<'a> Records<'a> {
    fn of(&self, sandbox: &str) -> impl DoubleEndedIterator<Item = &Stored<'a>> {
        let end = format!("/{sandbox}.json");
        self.0.iter().filter(move |it| it.path.ends_with(&end))
    }

    fn at(&self, sandbox: &str, at: usize) -> Option<&Stored<'a>> {
        self.of(sandbox).rfind(|it| it.at < at)
    }

    fn is_open(&self, journey: &Journey, at: usize) -> bool {
        let stored = self.at(text(&journey.call.params["sandbox"]), at);
        stored.is_some_and(|it| it.record()["open"] == true && it.record()["run"] == journey.id())
    }
}

pub(super) fn judge(view: &View, tries: &[Try], journeys: &[Journey]) {
    let runtimes = Vec::from_iter(view.lives.iter().filter(|life| life.label.runs("runtime")));
    let records = Records(runtimes.iter().flat_map(|life| view.stored(life, "store/runs/")).collect());
    for it in tries.iter().filter(|it| matches!(text(&it.call["op"]), "exec" | "stop" | "upload")) {
        let sandbox = text(&it.call["sandbox"]);
        // The store spells other names in its own way.
        if !sandbox.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'-') {
            continue;
        }
        let holds = records.at(sandbox, it.at).map(Stored::record).is_some_and(|record| {
            record["epoch"] == it.epoch()
                && record["run"] == it.call["run"]
                && record["open"] == (it.call["op"] != "upload")
        });
        view.judge(
            RECOVERED,
            it.at,
            holds,
            || view.has_harm(&[Harm::Forgery], RUNS, "", 0, it.at),
            || {
                format!(
                    "at {} in {sandbox}, the store does not have that run as a later runtime would need it",
                    it.call["op"]
                )
            },
        );
    }
    for journey in journeys {
        judge_closing(view, &records, journey);
        judge_retry(view, &records, journey);
        runtimes
            .iter()
            .filter(|it| records.is_open(journey, it.began))
            .for_each(|it| judge_start(view, &records, journey, it));
    }
}

/// A run is torn down only once its provider has gone, and is then open no more.
fn judge_closing(view: &View, records: &Records, journey: &Journey) {
    let call = journey.call;
    let notes = sandbox_calls(view);
    let mut closings =
        Vec::from_iter((call.result["status"] == "succeeded").then_some((call.asked, call.ended)));
    for note in notes.filter(|it| it.data["run"] == journey.id() && it.at > call.ended) {
        if note.data["op"] == "download" {
            // A service that starts again finds the provider by a file in its sandbox.
            let is_lost = || {
                view.has_harm(&[Harm::Error, Harm::Forgery], RUNS, "", call.asked, note.at)
                    && journey.folders.len() < 2
            };
            view.judge(ORDER, note.at, journey.agent.ended < note.at, is_lost, || {
                format!("{call} was recovered while its provider was still running")
            });
        } else if note.data["op"] == "stop" && note.data["error"] == "no-sandbox" {
            closings.push((view.instant(note.at), view.settled(note.at)));
        }
    }
    let told = view.notices.iter().filter(|it| it.name == "run/recovered" && it.data["run"] == journey.id());
    closings.extend(told.map(|it| (view.instant(it.at), it.at)));
    for (from, at) in closings {
        view.judge(
            RECOVERED,
            at,
            !records.is_open(journey, at),
            || view.is_hindered(RUNS, "", from, at),
            || format!("{call} has been torn down or given up, and is still recorded as open"),
        );
    }
}

/// Each try at recovery first claims the sandbox in the store.
fn is_tried(records: &Records, journey: &Journey, from: usize, to: usize) -> bool {
    to == NEVER || records.of(text(&journey.call.params["sandbox"])).any(|it| from < it.at && it.at < to)
}

fn judge_start(view: &View, records: &Records, journey: &Journey, runtime: &Life) {
    let due = view.settled(runtime.began);
    let is_excused = || {
        let is_undone =
            |kind: &EventKind| matches!(kind, EventKind::Disk { path, .. } if path.contains("store"));
        // The runtime reads its sessions first.
        view.troubles(RUNS | SESSIONS, "", runtime.began, due)
            .any(|it| it.harm != Harm::Death && it.to >= runtime.began)
            || view.between(journey.call.asked, runtime.began).iter().any(|event| is_undone(&event.kind))
    };
    view.judge(RECOVERED, due, is_tried(records, journey, runtime.began, due), is_excused, || {
        format!("{} was left open, and the next runtime did not take it up at its start", journey.call)
    });
}

fn judge_retry(view: &View, records: &Records, journey: &Journey) {
    let (call, runtime) = (journey.call, &view.lives[journey.call.runtime]);
    if !call.is_answered() || !records.is_open(journey, call.ended) {
        return;
    }
    // The pauses double from the first try that fails, so none is much longer than the time since.
    let sandbox = text(&call.params["sandbox"]);
    let has_lain_open = |it: &&Stored| {
        it.record()["open"] == true
            && it.record()["run"] != journey.id()
            && records.of(sandbox).find(|next| next.at > it.at).is_some_and(|next| next.at > runtime.began)
            && records.of(sandbox).any(|next| {
                next.record()["run"] == it.record()["run"] && next.record()["epoch"] != it.record()["epoch"]
            })
    };
    let failed = records.of(sandbox).filter(|it| it.at < call.ended).find(has_lain_open).map(|it| it.at);
    let troubled = view.troubles(RUNS, "", runtime.began, call.asked).map(|it| it.from);
    let since = troubled.chain(failed).min().map_or(call.ended, |at| at.max(runtime.began));
    let pause = PAUSE_FIRST + view.elapsed(since, call.ended);
    let due = view.after(call.ended, pause);
    // A try that an earlier run's timer began may have waited for this run, and so comes ahead of its answer.
    let own = || records.of(sandbox).filter(|it| it.at < call.ended && it.record()["run"] == journey.id());
    let is_being_tried =
        own().zip(own().skip(1)).any(|(it, next)| it.record()["epoch"] != next.record()["epoch"]);
    let is_excused = || {
        view.is_hindered(RUNS, "", call.ended, due)
            || view.has_harm(&[Harm::Wait], RUNS, "", view.instant(call.ended), due)
    };
    view.judge(
        RECOVERED,
        due.min(runtime.ended),
        runtime.ended < due || is_being_tried || is_tried(records, journey, call.ended, due),
        is_excused,
        || format!("{call} was left open, and was not tried again within {pause:?}"),
    );
}
