//! Requests whose operation id was in use.

use super::{OPERATION, namesakes};
use crate::invariants::ownership::scene::Scene;
use crate::invariants::view::{Call, items, show};
use serde_json::Value;

const TRY_AGAIN: [&str; 3] = ["reconciling", "operation-conflict", "bad-request"];

/// Returns whether the request had an id that was in use.
pub(super) fn judge_repeat(scene: &Scene, call: &Call) -> bool {
    let earlier = namesakes(scene, call);
    let Some(first) = earlier.first() else { return false };
    judge_by_record(scene, call);
    judge_twins(scene, call, &earlier);
    let was_put_off =
        |it: &&Call| it.ended < call.asked && it.code() == "reconciling" && it.params == call.params;
    if earlier.iter().all(was_put_off) {
        return false;
    }
    let is_alone = earlier.iter().skip(1).all(|other| other.asked > first.ended);
    if is_alone && first.ended < call.asked && first.is_answered() && !TRY_AGAIN.contains(&first.code()) {
        let is_same = first.method == call.method && asks_the_same(first.params, call);
        let holds = if is_same {
            (first.result, first.error) == (call.result, call.error)
        } else {
            call.code() == "operation-conflict"
        };
        // An outcome is stored with the lease, if there is one.
        let is_unstored = || {
            first.runtime != call.runtime
                && (scene.lease_at(call.session, first.ended).is_none()
                    || first.code() == "no-record"
                    || scene.has_failed_operation(first.asked, call.ended))
        };
        scene.view.judge(
            OPERATION,
            call.ended,
            holds,
            || {
                is_unstored()
                    // The outcome may have been stored by the very write that reported an error.
                    || (first.code() == "store" && scene.has_failed_operation(first.asked, first.ended))
                    || scene.has_failed_operation(call.asked, call.ended)
                    || call.code() == "bad-request"
                    || call.code() == "shutting-down"
            },
            || {
                let outcome = |it: &Call| show(if it.is_ok() { it.result } else { it.error });
                format!("{first} gave {}, and {call} with its id gave {}", outcome(first), outcome(call))
            },
        );
    }
    true
}

fn asks_the_same(params: &Value, call: &Call) -> bool {
    ["pane", "thread", "account", "workspace", "to"].iter().all(|key| params[key] == call.params[key])
}

/// What the lease has stored counts, even if the first request's answer was lost.
fn judge_by_record(scene: &Scene, call: &Call) {
    let (view, id) = (scene.view, &call.params["operation"]);
    let Some(lease) = scene.lease_at(call.session, view.instant(call.asked).saturating_sub(1)) else {
        return;
    };
    let is_pending = scene
        .during(call.session, call.asked, call.ended)
        .all(|it| it.lease.record["pending"] == lease.record["pending"]);
    let outcome = items(&lease.record["outcomes"]).iter().find(|it| it["operation"]["id"] == *id);
    let pending = Some(&lease.record["pending"]).filter(|it| is_pending && it["id"] == *id);
    let Some(first) = outcome.map(|it| &it["operation"]).or(pending) else { return };
    let holds = match outcome.map(|it| &it["answer"]) {
        _ if !asks_the_same(&first["payload"], call) => call.code() == "operation-conflict",
        Some(answer) => answer["result"] == *call.result && answer["error"]["code"] == call.error["code"],
        None => return,
    };
    let is_excused = || {
        scene.has_failed_write(call.ended)
            || scene.is_hindered(view.instant(call.asked).saturating_sub(1), call.ended)
            || matches!(call.code(), "bad-request" | "shutting-down")
    };
    view.judge(OPERATION, call.ended, holds, is_excused, || {
        format!(
            "{call} gave {}, though {lease} has {}",
            show(if call.is_ok() { call.result } else { call.error }),
            show(outcome.unwrap_or(first))
        )
    });
}

/// A request that is sent again while it runs shares its outcome.
fn judge_twins(scene: &Scene, call: &Call, earlier: &[&Call]) {
    let [first] = earlier else { return };
    let is_final = |it: &Call| it.is_answered() && !TRY_AGAIN.contains(&it.code());
    if first.races(call) && first.params == call.params && is_final(first) && call.is_answered() {
        let holds = (first.result, first.error) == (call.result, call.error);
        let is_excused = || {
            scene.is_hindered(first.asked.min(call.asked), call.ended.max(first.ended))
                || (first.asked >= scene.view.instant(call.asked) && !is_final(call))
        };
        scene.view.judge(OPERATION, call.ended, holds, is_excused, || {
            format!("{first} and {call} are one operation, and had two outcomes")
        });
    }
}
