//! The requests that start, steer and stop a thread's work.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::listing::page;
use super::request::{Handled, Refusal, Request, check_uuid};
use super::server::Server;
use super::threads::check_permissions;
use crate::codex::engine::detail::Detail;
use crate::codex::engine::thread::{Thread, Turn, user_item};
use crate::codex::engine::turn::Prompt;
use crate::codex::install::{absolute, repository};
use crate::json::{items, part_texts, text};
use crate::model::{Attachment, Message};
use crate::turn::overlaid;

const INPUT_CHARS_MAX: usize = 1 << 20;

impl Server {
    /// Checks the request's `input`, and reads the images that it names.
    async fn prompt(&mut self, request: Request<'_>) -> Result<Prompt, Refusal> {
        let detail = self.open(request)?.1.detail;
        let size: usize = part_texts(&request.params["input"]).iter().map(|text| text.chars().count()).sum();
        if size > INPUT_CHARS_MAX {
            let data = json!({ "input_error_code": "input_too_large", "max_chars": INPUT_CHARS_MAX, "actual_chars": size });
            let message = format!("Input exceeds the maximum length of {INPUT_CHARS_MAX} characters.");
            return Err(Refusal::coded(-32602, &message).with_data(data));
        }
        let (mut input, mut extras) = (Vec::new(), Vec::new());
        for part in items(&request.params["input"]) {
            let defaults = match text(&part["type"]) {
                "text" => json!({ "text_elements": [] }),
                "image" => {
                    let url = part["url"].as_str().or(part["fileId"].as_str());
                    let url = url.ok_or(
                        "Invalid request: data did not match any variant of untagged enum ImageReference",
                    )?;
                    if url.starts_with("http:") || url.starts_with("https:") {
                        return Err(
                            "remote image URLs are not supported; use an inline data URL instead".into()
                        );
                    }
                    extras.push(Message::Attachment(Attachment::at(url)));
                    json!({ "detail": null })
                }
                "localImage" => {
                    extras.push(self.local_image(text(&part["path"])).await);
                    json!({ "detail": null })
                }
                "audio" | "localAudio" => {
                    return Err(Refusal::Lacking("sound in a prompt to Codex".to_owned()));
                }
                _ => Value::Null,
            };
            input.push(detail.with(part.clone(), || overlaid(defaults, part)));
        }
        Ok(Prompt { input: input.into(), client_id: request.params["clientUserMessageId"].clone(), extras })
    }

    async fn local_image(&self, path: &str) -> Message {
        let kind = path.rsplit('.').next().unwrap_or_default().to_lowercase().replace("jpg", "jpeg");
        match self.world.fs().read(path).await {
            Ok(bytes) => {
                Message::Attachment(Attachment::inline(&format!("image/{kind}"), &STANDARD.encode(bytes)))
            }
            Err(error) => Message::User(format!(
                "<image>Codex could not read the local image at `{path}`: {error}</image>"
            )),
        }
    }

    pub async fn start_turn(&mut self, request: Request<'_>) -> Handled {
        request.without(&["toolOutput"])?;
        let prompt = self.prompt(request).await?;
        let (live, out) = self.open(request)?;
        let has_changed = configure(&mut live.thread, request)?;
        // Codex folds a second start into the turn that is running.
        if let Some(turn) = live.thread.active_turn() {
            let refuse =
                |why: &str| Err(Refusal::coded(-32603, &format!("failed to submit turn input: {why}")));
            match live.special_turn() {
                Some("review") => return refuse("ActiveTurnNotSteerable { turn_kind: Review }"),
                Some(_) => return refuse("ActiveTurnNotSteerable { turn_kind: Compact }"),
                None if items(&prompt.input).is_empty() => return refuse("EmptyInput"),
                None => out.reply(request.id, json!({ "turn": accepted(turn, out.detail) })),
            }
            live.steer(out, prompt);
            return Ok(());
        }
        let (turn, thread) = (Turn::new(out.new_id(), out.now_ms), &live.thread);
        if has_changed {
            out.mention("thread/settings/updated", || thread.settings_notice());
        }
        out.reply(request.id, json!({ "turn": accepted(&turn, out.detail) }));
        live.start(out, turn, prompt);
        Ok(())
    }

    pub async fn steer(&mut self, request: Request<'_>) -> Handled {
        let (prompt, expected) = (self.prompt(request).await?, request.text("expectedTurnId"));
        let (live, out) = self.open(request)?;
        if expected.is_empty() {
            return Err("expectedTurnId must not be empty".into());
        }
        let active = &live.thread.active_turn().ok_or("no active turn to steer")?.id;
        if active != expected {
            return Err(format!("expected active turn id `{expected}` but found `{active}`").into());
        }
        if let Some(kind) = live.special_turn() {
            let message = format!("cannot steer a {kind} turn");
            let class = json!({ "activeTurnNotSteerable": { "turnKind": kind } });
            let data = json!({ "message": message, "codexErrorInfo": class, "additionalDetails": null });
            return Err(Refusal::from(message).with_data(data));
        }
        items(&prompt.input).first().ok_or("input must not be empty")?;
        out.reply(request.id, json!({ "turnId": expected }));
        live.steer(out, prompt);
        Ok(())
    }

    /// An empty `turnId` names whichever turn is running, if any is.
    pub fn interrupt(&mut self, request: Request) -> Handled {
        let ((live, out), expected) = (self.open(request)?, request.text("turnId"));
        if !expected.is_empty() {
            let active = live.announced_turn().ok_or("no active turn to interrupt")?;
            if active != expected {
                return Err(format!("expected active turn id {expected} but found {active}").into());
            }
        }
        live.break_off(out);
        out.reply(request.id, json!({}));
        live.interrupt(out);
        Ok(())
    }

    pub fn compact(&mut self, request: Request) -> Handled {
        let (live, out) = self.open(request)?;
        out.reply(request.id, json!({}));
        live.start_compaction(out);
        Ok(())
    }

    pub async fn review(&mut self, request: Request<'_>) -> Handled {
        let cwd = self.open(request)?.0.thread.cwd.clone();
        let lacks_base =
            request.params["target"]["type"] == "baseBranch" && repository(&self.world, &cwd).await.is_none();
        let ((live, out), target) = (self.open(request)?, &request.params["target"]);
        let field = |key: &str| match text(&target[key]).trim() {
            "" => Err(format!("{key} must not be empty")),
            filled => Ok(filled),
        };
        let subject = match text(&target["type"]) {
            "custom" => field("instructions")?.to_owned(),
            "baseBranch" => format!("changes against '{}'", field("branch")?),
            "commit" => {
                let title = field("title").map(|title| format!(": {title}")).unwrap_or_default();
                format!("commit {}{title}", String::from_iter(field("sha")?.chars().take(7)))
            }
            _ => "current changes".to_owned(),
        };
        let prompt =
            if target["type"] == "custom" { subject.clone() } else { format!("Review the {subject}.") };
        let turn = Turn::new(out.new_id(), out.now_ms);
        let asked = user_item(&turn.id, &Value::Null, Prompt::text(&subject).input);
        let asked = out.detail.with(asked, || json!({ "startedAtMs": null, "completedAtMs": null }));
        let shown = overlaid(accepted(&turn, out.detail), &json!({ "items": [asked], "rootTurnId": null }));
        out.reply(request.id, json!({ "turn": shown, "reviewThreadId": live.thread.id }));
        match lacks_base {
            true => live.fail_to_start(out, &turn, &format!("{cwd:?} is not a git repository")),
            false => live.start_review(out, turn, &subject, &prompt),
        }
        Ok(())
    }

    /// A side question, which leaves the thread as it is. It takes no turn of the script.
    pub fn sample(&mut self, request: Request) -> Handled {
        check_uuid(request.text("threadId"))?;
        let (live, out) = self.open(request).map_err(|_| "thread/sample requires a loaded source")?;
        let expected = request.text("expectedTurnId");
        if live.thread.turns.last().is_none_or(|latest| latest.id != expected) {
            return Err("sample source turn must be the latest finished turn".into());
        }
        let sample = json!({
            "sourceTurnId": expected, "responseId": format!("resp_{}", out.new_id()), "text": "OK",
            "inputTokens": 10, "cachedInputTokens": 0, "outputTokens": 5,
        });
        self.reply(request, sample)
    }

    pub fn update_settings(&mut self, request: Request) -> Handled {
        let (live, out) = self.open(request)?;
        let has_changed = configure(&mut live.thread, request)?;
        out.reply(request.id, json!({}));
        if has_changed && live.thread.stored {
            let record =
                json!({ "type": "thread_settings_applied", "settings": live.thread.settings.lasting() });
            out.record(&mut live.thread, "event_msg", record);
        }
        if has_changed {
            out.notify("thread/settings/updated", live.thread.settings_notice());
        }
        Ok(())
    }

    /// Lists the commands that go on in the background, or ends one or all of them.
    pub fn terminals(&mut self, request: Request) -> Handled {
        let (live, out) = self.open(request)?;
        let named = live.terminals.iter().position(|it| it.item["processId"] == request.params["processId"]);
        let (result, ended) = match request.method {
            "thread/backgroundTerminals/list" => {
                let listed = live.terminals.iter().map(|it| {
                    json!({
                        "itemId": it.item["id"], "processId": it.item["processId"], "command": it.command,
                        "cwd": it.item["cwd"], "osPid": null, "cpuPercent": null, "rssKb": null,
                    })
                });
                (page(listed.collect(), request.params, "terminals")?, 0..0)
            }
            "thread/backgroundTerminals/clean" => (json!({}), 0..live.terminals.len()),
            _ => (json!({ "terminated": named.is_some() }), named.map_or(0..0, |at| at..at + 1)),
        };
        out.reply(request.id, result);
        ended.rev().for_each(|at| live.terminate(out, at));
        Ok(())
    }
}

/// Takes the settings in a request to an open thread. Says whether any has changed.
fn configure(thread: &mut Thread, request: Request) -> Result<bool, Refusal> {
    check_permissions(request, "sandboxPolicy")?;
    let mut roots = items(&request.params["sandboxPolicy"]["writableRoots"]).iter().map(text);
    if let Some(root) = roots.find(|root| !root.starts_with('/')) {
        return Err(format!("invalid sandboxPolicy: writable root is not absolute: {root}").into());
    }
    let (mut settings, cwd) = (thread.settings.clone(), absolute(&thread.cwd, request.text("cwd")));
    settings.update(request.params);
    if settings.chosen == thread.settings.chosen && cwd == thread.cwd {
        return Ok(false);
    }
    let before = thread.settings_notice();
    (thread.settings, thread.cwd) = (settings, cwd);
    Ok(thread.settings_notice() != before)
}

/// A turn as the reply to its start shows it, which never says when it began.
fn accepted(turn: &Turn, detail: Detail) -> Value {
    overlaid(turn.to_json("notLoaded", detail), &json!({ "startedAt": null }))
}
