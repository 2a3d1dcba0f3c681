//! What the proxy tells its caller is on disk first. A crash shows the lack only if it falls in between.

use super::{Proxy, RECORD};
use crate::invariants::view::{Harm, NEVER, PROXY, Said, Stored, items, show, text, within};
use serde_json::Value;
use sessim_world::trace::EventKind;

/// Whether a frame tells the caller what became of this entry of the record.
fn is_about(frame: &Said, entry: &Value) -> bool {
    let params = &frame.data["params"];
    params["item"]["id"] == entry["id"] || params["clientUserMessageId"] == entry["client_id"]
}

fn lists(version: &Stored, entry: &Value) -> bool {
    items(version.record()).iter().any(|it| it["id"] == entry["id"])
}

impl Proxy<'_> {
    pub(super) fn judge_record(&self) {
        let (view, life, versions) = (self.view, self.life, self.view.stored(self.life, "/queue/"));
        let entry = |at: usize, message: &Value| {
            items(versions.iter().rfind(|it| it.at < at)?.record())
                .iter()
                .find(|entry| entry["client_id"] == *message)
        };
        let taken = || life.exchanges.iter().filter(|it| it.is_prompt() && it.is_accepted());
        for prompt in taken().filter(|it| !items(&it.params["input"]).is_empty() && !it.message().is_empty())
        {
            let message = &prompt.params["clientUserMessageId"];
            let mut written = versions.iter().filter(|it| it.at < prompt.replied).rev();
            let holds = written.any(|it| entry(it.at + 1, message).is_some());
            // A repeat of a message that an earlier proxy recorded needs no write.
            let is_restored =
                || life.exchanges.iter().any(|it| it.method == "thread/resume") && versions.is_empty();
            view.judge(RECORD, prompt.replied, holds, is_restored, || {
                format!("the proxy took {message}, which its record does not have")
            });
        }
        for refused in life.exchanges.iter().filter(|it| it.is_prompt() && it.is_refused()) {
            let message = &refused.params["clientUserMessageId"];
            let was_taken = || {
                let mut earlier =
                    view.lives.iter().flat_map(|it| &it.exchanges).filter(|it| it.at < refused.at);
                earlier.any(|it| !it.is_refused() && it.message() == refused.message())
            };
            view.require(
                RECORD,
                refused.replied,
                entry(refused.replied, message).is_none() || was_taken(),
                || format!("the proxy refused {message}, and its record would have a restore send that"),
            );
        }
        for report in life.sent("message/undelivered") {
            let unmarked = entry(report.at, &report.data["params"]["clientUserMessageId"])
                .filter(|entry| entry["undelivered"].is_null());
            view.require(RECORD, report.at, unmarked.is_none(), || {
                format!(
                    "the proxy reported {}, and its record would have a restore send that",
                    show(&report.data["params"])
                )
            });
        }
    }

    /// A message stays in the record until the caller has heard of its fate, and no longer.
    pub(super) fn judge_departures(&self) {
        let (view, life, versions) = (self.view, self.life, self.view.stored(self.life, "/queue/"));
        for prompt in life.exchanges.iter().filter(|it| it.is_prompt() && it.is_accepted()) {
            let Some(written) = versions.iter().rfind(|it| it.at < prompt.replied) else { continue };
            let newest =
                items(written.record()).last().filter(|_| !items(&prompt.params["input"]).is_empty());
            let Some(entry) = newest.filter(|_| !prompt.message().is_empty()) else { continue };
            let is_whole = entry["client_id"] == prompt.message()
                && entry["agent"] == prompt.params["agent"]
                && entry["model"].is_null() == prompt.params["model"].is_null()
                && items(&entry["parts"]).len() == items(&prompt.params["input"]).len();
            view.require(RECORD, prompt.replied, is_whole, || {
                format!("the proxy took {}, and its record ends with {}", show(prompt.params), show(entry))
            });
            let told = within(&life.output, prompt.replied, NEVER).iter().find(|it| is_about(it, entry));
            let told = told.map_or(NEVER, |it| it.at);
            let left =
                versions.iter().find(|it| it.at > written.at && !lists(it, entry)).map_or(NEVER, |it| it.at);
            // A message that is sent again takes the place of its earlier self.
            let is_replaced =
                || life.exchanges.iter().any(|it| it.at > prompt.at && it.message() == prompt.message());
            view.judge(
                RECORD,
                left,
                left >= told,
                || is_replaced() || self.is_forged(left),
                || { let rest = versions.iter().find(|it| it.at == left).map_or(&[][..], |it| items(it.record()));
let marked = rest.iter().filter(|it| !it["undelivered"].is_null()).count();
format!("{} left the record, which then had {marked} marked, before the caller heard of its fate", entry["id"]) },
            );
            let due = view.settled(told);
            if told != NEVER && due < life.ended && !is_replaced() {
                view.judge(
                    RECORD,
                    due,
                    left < due,
                    || self.is_troubled(self.last_calm(told), due),
                    || {
                        format!(
                            "{} stays in the record, though the caller has heard what became of it",
                            entry["id"]
                        )
                    },
                );
            }
        }
    }

    /// What an earlier proxy left in the record is reported if it is marked, dropped if it was answered, and else sent.
    pub(super) fn judge_restore(&self) {
        let (view, life) = (self.view, self.life);
        let Some(resume) = life.exchanges.iter().find(|it| it.method == "thread/resume" && it.is_accepted())
        else {
            return;
        };
        let earlier = || view.lives.iter().filter(|it| it.began < life.began && it.session == life.session);
        let mut records = earlier().filter(|it| it.label.runs("proxy")).rev();
        let path = format!("/queue/{}", self.thread);
        let Some(found) = records.find_map(|proxy| view.stored(proxy, &path).pop()) else { return };
        let due = view.settled(resume.replied);
        let is_lost = view.between(found.at, due).iter().any(|it| matches!(it.kind, EventKind::PowerLoss {}));
        if is_lost
            || due >= life.ended.min(life.stdin_closed)
            || view.has_harm(&[Harm::Forgery], PROXY, life.session, 0, due)
        {
            return;
        }
        let mut is_first = true;
        for entry in items(found.record()) {
            let id = text(&entry["id"]);
            let is_sent =
                within(&self.server.notes, 0, due).iter().any(|it| it.data["body"]["messageID"] == id);
            let has_started =
                earlier().flat_map(|it| it.notes("opencode.started")).any(|it| it.data["message"] == id);
            let was_heard = has_started
                && earlier()
                    .flat_map(|it| it.sent("item/started"))
                    .any(|it| it.at > found.at && is_about(it, entry));
            let is_told = within(&life.output, 0, due).iter().any(|it| is_about(it, entry));
            let is_repeated = || life.exchanges.iter().any(|it| entry["client_id"] == it.message());
            let holds = match entry["undelivered"].is_null() {
                _ if was_heard && !is_repeated() => !is_sent && !is_told,
                // Whether the start was stored before the crash is the server's affair.
                _ if has_started => return,
                true => !std::mem::take(&mut is_first) || is_sent || is_told,
                false => is_told && (!is_sent || is_repeated()),
            };
            view.judge(
                RECORD,
                due,
                holds,
                || self.is_troubled(life.began, due),
                || format!("the restore found {}, and did not act on it", show(entry)),
            );
        }
    }
}
