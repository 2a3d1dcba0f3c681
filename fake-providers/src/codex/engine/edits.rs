//! Edits. The model makes them by giving `exec_command` a patch.

use serde_json::{Value, json};

use super::outbox::Outbox;
use super::tools::Ruling;
use super::turn::Live;
use crate::codex::install::absolute;
use crate::json::{items, text};
use crate::model::ToolCall;

/// The path and the text of a patch that adds one file.
pub(super) fn file_added(command: &str) -> Option<(&str, String)> {
    let (path, lines) =
        command.strip_prefix("apply_patch <<")?.split_once("\n*** Add File: ")?.1.split_once('\n')?;
    Some((path, lines.lines().map_while(|line| Some(format!("{}\n", line.strip_prefix('+')?))).collect()))
}

impl Live {
    pub(super) fn begin_edit(&mut self, out: &mut Outbox, call: ToolCall) {
        let Some((path, content)) = call.command().and_then(file_added) else { return };
        let (path, sandbox) =
            (absolute(&self.thread.cwd, path), self.thread.settings.sandbox(&self.thread.cwd));
        let is_under = |root: &str| std::path::Path::new(&path).starts_with(root);
        let is_writable =
            is_under(&self.thread.cwd) || items(&sandbox["writableRoots"]).iter().map(text).any(is_under);
        let leaves_sandbox = match text(&sandbox["type"]) {
            "readOnly" => Some(
                "patch rejected: writing is blocked by read-only sandbox; rejected by user approval settings",
            ),
            "workspaceWrite" if !is_writable => {
                Some("patch rejected: writing outside of the project; rejected by user approval settings")
            }
            _ => None,
        };
        let changes = json!([{ "path": path, "kind": { "type": "add" }, "diff": content }]);
        let item = json!({ "type": "fileChange", "id": call.id, "changes": changes, "status": "inProgress" });
        match self.rule(out, &call, leaves_sandbox) {
            Ruling::Forbid(why) => self.answer(out, &call, why),
            Ruling::Run => {
                let item = self.start_item(out, item);
                self.carry_out(out, call, item);
            }
            Ruling::Ask => {
                let params = json!({ "itemId": call.id, "startedAtMs": out.now_ms, "reason": null, "grantRoot": null });
                self.await_approval(out, call, item, "item/fileChange/requestApproval", params);
            }
        }
    }

    pub(super) fn finish_edit(
        &mut self,
        out: &mut Outbox,
        call: &ToolCall,
        mut item: Value,
        result: Result<String, String>,
    ) {
        let (path, content) = call.command().and_then(file_added).unwrap_or_default();
        item["status"] = json!(if result.is_ok() { "completed" } else { "failed" });
        self.complete_item(out, item);
        if let Err(cause) = result {
            return self.answer(out, call, &format!("Failed to write file {path}: {cause}"));
        }
        let added = String::from_iter(content.lines().map(|line| format!("+{line}\n")));
        let header =
            format!("diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}");
        self.work.diff += &format!("{header}\n@@ -0,0 +1,{} @@\n{added}", content.lines().count());
        out.notify("turn/diff/updated", self.in_turn(json!({ "diff": self.work.diff })));
        self.answer(out, call, &format!("Success. Updated the following files:\nA {path}\n"));
    }
}
