//! What the proxy tells its caller is on disk first. A crash shows the lack only if it falls in between.

use super::{Proxy, RECORD};
use crate::invariants::view::{items, show};
use serde_json::Value;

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
}
