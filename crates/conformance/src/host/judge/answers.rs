//! Each request of the provider's is answered once, with its own id.

use serde_json::Value;
use sessim_wire::pattern::matches;
use sessim_wire::text::brief;

use super::{Hearing, Rule, Ruling};
use crate::host::check::{Allowance, Conduct};
use crate::host::plan::Step;
use crate::host::protocol::MessageKind;
use crate::interposer::Side;

const COMPLAINTS_MAX: usize = 5;

/// A message's launch and id.
type Id<'a> = (u64, &'a Value);

fn ids<'a>(hearing: Hearing<'a>, from: Side, kind: &Option<MessageKind>) -> Vec<Id<'a>> {
    let Some(kind) = kind else { return Vec::new() };
    let entries = hearing.evidence.journal.iter().filter(|entry| entry.from == Some(from));
    let of_kind = entries.filter(|entry| matches(&kind.is, &entry.json));
    of_kind.filter_map(|entry| Some((entry.launch, entry.json.pointer(&kind.id)?))).collect()
}

fn pairs(request: &Id, answer: &Id) -> bool {
    match (request.1.as_str(), answer.1.as_str()) {
        (Some(id), Some(path)) if path.starts_with('/') => path.split('/').any(|segment| segment == id),
        _ => request == answer,
    }
}

pub(super) fn judge(hearing: Hearing, ruling: &mut Ruling) {
    let requests = ids(hearing, Side::Provider, &hearing.protocol.requests);
    let answers = ids(hearing, Side::Host, &hearing.protocol.answers);
    if requests.is_empty() && answers.is_empty() {
        return;
    }
    let mut twists = hearing.plan.asks.iter().flat_map(|ask| &ask.twists);
    let is_owed = twists
        .all(|twist| twist.conduct != Conduct::Broken && !twist.allows.contains(&Allowance::NoAnswer))
        && hearing
            .plan
            .steps
            .iter()
            .all(|step| !matches!(step, Step::Cancel | Step::StopHost(_) | Step::KillProvider));
    let miscounted = requests.iter().filter_map(|request| {
        match answers.iter().filter(|answer| pairs(request, answer)).count() {
            0 if is_owed => Some(format!("request {} was never answered", request.1)),
            // An id may be used again once it has been answered.
            times if times <= requests.iter().filter(|other| *other == request).count() => None,
            times => Some(format!("request {} was answered {times} times", request.1)),
        }
    });
    // JSON-RPC answers a line that it cannot read under the id null.
    let is_stray =
        |answer: &&Id| !answer.1.is_null() && !requests.iter().any(|request| pairs(request, answer));
    let stray = answers.iter().filter(is_stray);
    let stray = stray.map(|(_, id)| format!("the host answered {}, which nobody asked", brief(id, 120)));
    ruling.judge(Rule::Live, None, miscounted.chain(stray).take(COMPLAINTS_MAX));
}
