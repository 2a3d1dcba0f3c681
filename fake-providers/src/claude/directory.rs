//! The control request `set_cwd`, which moves a session to another working directory.

use std::rc::Rc;

use serde_json::{Value, json};

use super::messages::system;
use super::output::Effect;
use super::session::{Answer, Session};
use crate::json::text;

const BUSY: &str = "A turn is in progress — the working directory can only change while the session is idle.";
const UNCONFIRMED: &str = "trust_accepted requires trusted_directory";

fn rejected(reason: &str, message: &str) -> Answer {
    Ok(json!({ "status": "rejected", "reason": reason, "message": message }))
}

impl Session {
    pub async fn set_cwd(self: &Rc<Self>, request: &Value) -> Answer {
        let invalid = |why: &str| Err(format!("set_cwd: invalid request — {why}"));
        let (given, fs) = (text(&request["path"]), self.world.fs());
        let is_vouched_for = request["trust_accepted"] == true;
        if given.is_empty() {
            return invalid("path must be a non-empty string");
        } else if is_vouched_for && !request["trusted_directory"].is_string() {
            return invalid(UNCONFIRMED);
        }
        let path = self.path(given);
        let Ok(cwd) = fs.canonicalize(&path).await else {
            return rejected("not_found", &format!("Couldn't find a directory at {}.", path.display()));
        };
        let shown = cwd.to_string_lossy().into_owned();
        if fs.list_dir(&cwd).await.is_err() {
            return rejected("not_a_directory", &format!("{shown} is not a directory."));
        } else if self.is_in_turn() {
            return rejected("busy", BUSY);
        }
        let has_changed = shown != self.cwd();
        if has_changed {
            if is_vouched_for && request["trusted_directory"] == shown {
                self.trusted.borrow_mut().push(cwd.clone());
            }
            if !self.trusted.borrow().iter().any(|folder| cwd.starts_with(folder)) {
                return Ok(json!({ "status": "needs_trust", "directory": shown }));
            }
            self.permissions.borrow_mut().folders[0].clone_from(&cwd);
            self.effect(Effect::Move(cwd));
            self.emit(system("ui_invalidate", json!({ "event": "ui.render" })));
            self.remind(&format!("The session's working directory has changed to {shown}.")).await;
        }
        Ok(json!({ "status": "ok", "cwd": shown, "changed": has_changed, "transcript_relocated": true }))
    }
}
