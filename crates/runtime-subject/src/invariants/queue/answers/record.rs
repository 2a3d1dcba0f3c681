//! What the proxy tells its caller is on disk first. A crash shows the lack only if it falls in between.

use super::{Proxy, RECORD};
use crate::invariants::view::{items, show};
use serde_json::Value;
use sessim_world::trace::EventKind;

impl Proxy<'_> {
    pub(super) fn judge_record(&self) {
        let (view, life, versions) = (self.view, self.life, self.versions_of_record());
        let entry = |at: usize, message: &Value| {
            let (_, record) = versions.iter().rfind(|(written, _)| *written < at)?;
            items(&record["record"]).iter().find(|entry| entry["client_id"] == *message)
        };
        let taken = || life.exchanges.iter().filter(|it| it.is_prompt() && it.is_accepted());
        for prompt in taken().filter(|it| !items(&it.params["input"]).is_empty() && !it.message().is_empty())
        {
            let message = &prompt.params["clientUserMessageId"];
            let mut written = versions.iter().filter(|(at, _)| *at < prompt.replied);
            let holds = written.any(|(at, _)| entry(at + 1, message).is_some());
            // A repeat of a message that an earlier proxy recorded needs no write.
            let is_restored =
                || life.exchanges.iter().any(|it| it.method == "thread/resume") && versions.is_empty();
            view.judge(RECORD, prompt.replied, holds, is_restored, || {
                format!("the proxy took {message}, which its record does not have")
            });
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

    /// Each with the event that put it in place.
    fn versions_of_record(&self) -> Vec<(usize, Value)> {
        let (mut draft, mut versions) = (Vec::new(), Vec::new());
        let events = (self.life.began..).zip(self.view.between(self.life.began, self.life.ended));
        for (at, event) in events.filter(|(_, event)| event.process.id == self.life.label.id) {
            match &event.kind {
                EventKind::FileOpen { path, .. } if path.contains("/queue/") => draft.clear(),
                EventKind::FileWrite { path, text, .. } if path.contains("/queue/") => {
                    draft.extend_from_slice(text)
                }
                EventKind::Rename { to, error: None, .. } if to.contains("/queue/") => {
                    versions.push((at, serde_json::from_slice(&draft).unwrap_or_default()))
                }
                EventKind::Remove { path, error: None }
                    if path.contains("/queue/") && path.ends_with(".json") =>
                {
                    versions.push((at, Value::Null))
                }
                _ => {}
            }
        }
        versions
    }
}
