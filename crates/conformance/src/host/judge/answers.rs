//! Each request of the provider's is answered once, with its own id.

use serde_json::Value;
use sessim_wire::pattern::matches;
use sessim_wire::rules::items;
use sessim_wire::text::brief;

use super::{Observed, Rule, Ruling};
use crate::host::check::{Allowance, Conduct};
use crate::host::plan::Step;
use crate::host::protocol::MessageKind;
use crate::interposer::Side;
use crate::interposer::journal::Entry;

const COMPLAINTS_MAX: usize = 5;

/// A message's launch and id.
type Id<'a> = (u64, &'a Value);

/// Each with its place in the journal.
fn ids<'a>(journal: &'a [Entry], from: Side, kind: &Option<MessageKind>) -> Vec<(usize, Id<'a>)> {
    let Some(kind) = kind else { return Vec::new() };
    let id_of =
        |entry: &'a Entry| items(&kind.id).iter().find_map(|pointer| entry.json.pointer(pointer.as_str()?));
    let entries = journal.iter().enumerate();
    let of_kind = entries.filter(|(_, entry)| entry.from == Some(from) && matches(&kind.is, &entry.json));
    of_kind.filter_map(|(at, entry)| Some((at, (entry.launch, id_of(entry)?)))).collect()
}

fn pairs(request: &Id, answer: &Id) -> bool {
    match (request.1.as_str(), answer.1.as_str()) {
        (Some(id), Some(path)) if path.starts_with('/') => path.split('/').any(|segment| segment == id),
        _ => request == answer,
    }
}

/// The place in the journal of the last end of a turn, if every prompt's turn has ended. A later request belongs to
/// an errand of the host's own, such as a title, which it may give up.
fn end_of_waiting(observed: Observed) -> Option<usize> {
    let journal = &observed.evidence.journal[..];
    let end = observed.protocol.turn_ends.as_ref()?;
    let is_end = |at: &usize| journal[*at].from == Some(Side::Provider) && matches(end, &journal[*at].json);
    let ends = Vec::from_iter((0..journal.len()).filter(is_end));
    ends.last().copied().filter(|_| ends.len() >= observed.plan.asks.len())
}

pub(super) fn judge(observed: Observed, ruling: &mut Ruling) {
    let requests = ids(&observed.evidence.journal, Side::Provider, &observed.protocol.requests);
    let answers = ids(&observed.evidence.journal, Side::Host, &observed.protocol.answers);
    if requests.is_empty() && answers.is_empty() {
        return;
    }
    let mut twists = observed.plan.asks.iter().flat_map(|ask| &ask.twists);
    let is_owed = twists
        .all(|twist| twist.conduct != Conduct::Broken && !twist.allows.contains(&Allowance::NoAnswer))
        && observed
            .plan
            .steps
            .iter()
            .all(|step| !matches!(step, Step::Cancel | Step::StopHost(_) | Step::KillProvider));
    let end = end_of_waiting(observed);
    let miscounted = requests.iter().filter_map(|(at, request)| {
        match answers.iter().filter(|(_, answer)| pairs(request, answer)).count() {
            0 if is_owed && end.is_none_or(|end| *at < end) => {
                Some(format!("request {} was never answered", request.1))
            }
            // An id may be used again once it has been answered.
            times if times <= requests.iter().filter(|(_, other)| other == request).count() => None,
            times => Some(format!("request {} was answered {times} times", request.1)),
        }
    });
    // JSON-RPC answers a line that it cannot read under the id null.
    let is_stray =
        |answer: &&Id| !answer.1.is_null() && !requests.iter().any(|(_, request)| pairs(request, answer));
    let stray = answers.iter().map(|(_, answer)| answer).filter(is_stray);
    let stray = stray.map(|(_, id)| format!("the host answered {}, which nobody asked", brief(id, 120)));
    ruling.judge(Rule::Live, None, miscounted.chain(stray).take(COMPLAINTS_MAX));
}
