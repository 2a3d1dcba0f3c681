//! The requests that list threads, turns and items: their filters, orders and pages.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::request::{Handled, Refusal, Request, check_uuid};
use super::server::Server;
use crate::codex::engine::detail::Detail;
use crate::codex::engine::disk::Shelf;
use crate::codex::engine::rollout::instant;
use crate::codex::engine::thread::Thread;
use crate::codex::install::absolute;
use crate::json::{items, text, texts};

const PAGE_SIZE_DEFAULT: u64 = 25;
const PAGE_SIZE_MAX: u64 = 100;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    Turns,
    Items,
}

fn invalid_cursor(cursor: &str) -> Refusal {
    format!("invalid cursor: {cursor}").into()
}

fn page_size(params: &Value) -> usize {
    params["limit"].as_u64().unwrap_or(PAGE_SIZE_DEFAULT).clamp(1, PAGE_SIZE_MAX) as usize
}

impl Server {
    pub async fn list_threads(&mut self, request: Request<'_>) -> Handled {
        request.without(&["sectionId", "projectId", "ancestorThreadId", "attachedToThreadId"])?;
        let params = request.params;
        let parse = |cursor: &'_ str| {
            let (time, id) = cursor.split_once('|').unwrap_or((cursor, ""));
            let time: Timestamp = time.parse().map_err(|_| invalid_cursor(cursor))?;
            Ok::<_, Refusal>((time.as_millisecond(), id.to_owned()))
        };
        let cursor = params["cursor"].as_str().map(parse).transpose()?;
        let is_by_creation = params["sortKey"].as_str().is_none_or(|key| key == "created_at");
        let key = |it: &Thread| (if is_by_creation { it.created_ms } else { it.updated_ms() }, it.id.clone());
        let order = |a: &(i64, String), b: &(i64, String)| {
            if params["sortDirection"] == "asc" { a.cmp(b) } else { b.cmp(a) }
        };

        let mut threads = self
            .engine
            .read_all(if params["archived"] == true { Shelf::Archive } else { Shelf::Current })
            .await?;
        threads.retain(|it| {
            self.is_wanted(it, params) && cursor.as_ref().is_none_or(|after| order(after, &key(it)).is_lt())
        });
        threads.sort_by(|a, b| order(&key(a), &key(b)));
        let has_more = threads.len() > page_size(params);
        threads.truncate(page_size(params));

        let detail = self.engine.out.detail;
        let shown = threads.iter().map(|stored| {
            let mut thread = stored.to_json(false, detail);
            if let Some(live) = self.engine.threads.get(&stored.id) {
                thread["status"] = live.thread.status.clone();
                thread = detail.with(thread, || json!({ "environments": live.thread.environments(), "daybreakProgramPropagationEnrolled": false }));
            }
            thread["forkedFromId"] = Value::Null;
            thread
        });
        let next =
            threads.last().filter(|_| has_more).map(key).map(|(ms, id)| format!("{}|{id}", instant(ms)));
        // It takes in the first thread of this page.
        let step = if params["sortDirection"] == "asc" { 1 } else { -1 };
        let backwards = threads.first().map(|first| instant(key(first).0 + step).to_string());
        let page = json!({ "data": Vec::from_iter(shown), "nextCursor": next, "backwardsCursor": backwards });
        self.reply(request, page)
    }

    fn is_wanted(&self, thread: &Thread, params: &Value) -> bool {
        let origin = &thread.origin;
        let holds = |key: &str, value: &str| items(&params[key]).iter().any(|it| it == value);
        let allows = |key: &str, value: &str| items(&params[key]).is_empty() || holds(key, value);
        let is_of_its_kind = match origin.source.as_str() {
            _ if params["parentThreadId"].is_string() => origin.parent() == params["parentThreadId"].as_str(),
            source if items(&params["sourceKinds"]).is_empty() => matches!(source, Some("cli" | "vscode")),
            Some(source) => holds("sourceKinds", source),
            None => holds("sourceKinds", "subAgent") || holds("sourceKinds", "subAgentThreadSpawn"),
        };
        let is_of_its_provider = match &params["modelProviders"] {
            Value::Null => origin.provider == self.config.provider_id(),
            _ => allows("modelProviders", &origin.provider),
        };
        let folders = params["cwd"]
            .as_array()
            .map_or_else(|| texts(&params["cwd"]), |all| all.iter().flat_map(texts).collect());
        let term = text(&params["searchTerm"]);
        !thread.preview.is_empty()
            && is_of_its_kind
            && is_of_its_provider
            && (params["cwd"].is_null()
                || folders.iter().any(|it| absolute(self.world.current_dir(), it) == thread.cwd))
            && thread.name.iter().chain([&thread.preview]).any(|title| title.contains(term))
            && allows("originators", &origin.client)
            && allows("includedThreadIds", &thread.id)
            && !holds("excludedThreadIds", &thread.id)
    }

    pub fn list_loaded(&mut self, request: Request) -> Handled {
        let (cursor, limit) = (request.params["cursor"].as_str(), request.params["limit"].as_u64());
        if let Some(cursor) =
            cursor.filter(|cursor| !self.engine.threads.is_empty() && check_uuid(cursor).is_err())
        {
            return Err(invalid_cursor(cursor));
        }
        let ids = Vec::from_iter(self.engine.threads.keys().filter(|id| Some(id.as_str()) > cursor));
        let (shown, rest) =
            ids.split_at(limit.map_or(ids.len(), |limit| ids.len().min(limit.max(1) as usize)));
        let page = json!({ "data": shown, "nextCursor": shown.last().filter(|_| !rest.is_empty()) });
        self.reply(request, page)
    }

    pub async fn list_history(&mut self, request: Request<'_>) -> Handled {
        let id = request.thread()?;
        let scope = if request.method == "thread/turns/list" { Scope::Turns } else { Scope::Items };
        let mut stored = self.unless_open(id, false).await?;
        let why = match self.either(id, &mut stored) {
            Some((thread, out)) if thread.stored => {
                out.reply(request.id, page_of_history(thread, scope, request.params, out.detail)?);
                return Ok(());
            }
            _ if scope == Scope::Items => {
                return Err(Refusal::coded(-32601, "thread/items/list is not supported yet"));
            }
            None => format!("thread not loaded: {id}"),
            Some((thread, _)) if thread.path.is_none() => {
                "ephemeral threads do not support thread/turns/list".to_owned()
            }
            Some(_) => format!(
                "thread {id} is not materialized yet; thread/turns/list is unavailable before first user message"
            ),
        };
        Err(why.into())
    }
}

/// `place` counts the thread's turns, or its items.
fn cursor(thread: &Thread, scope: Scope, place: usize, includes_it: bool) -> String {
    let scope = if scope == Scope::Turns { "turns" } else { "items" };
    json!({ "thread": thread.id, "scope": scope, "place": place, "includesIt": includes_it }).to_string()
}

/// Where a host begins to read a thread's history from its end.
pub(super) fn backwards_cursors(thread: &Thread) -> Value {
    let last = |scope, count: usize| count.checked_sub(1).map(|place| cursor(thread, scope, place, true));
    json!({
        "turnsBackwardsCursor": last(Scope::Turns, thread.turns.len()),
        "itemsBackwardsCursor": last(Scope::Items, thread.turns.iter().map(|turn| turn.items.len()).sum()),
    })
}

pub(super) fn page_of_history(
    thread: &Thread,
    scope: Scope,
    params: &Value,
    detail: Detail,
) -> Result<Value, Refusal> {
    if params["cursor"].is_object() {
        return Err(Refusal::Lacking("an item as the cursor in Codex's `thread/items/list`".to_owned()));
    }
    let parse = |given: &str| {
        let fields: Value = serde_json::from_str(given).unwrap_or_default();
        let anchor = (fields["place"].as_u64().unwrap_or_default() as usize, fields["includesIt"] == true);
        if cursor(thread, scope, anchor.0, anchor.1) == given {
            Ok(anchor)
        } else {
            Err(invalid_cursor(given))
        }
    };
    let anchor = params["cursor"].as_str().map(parse).transpose()?;
    let is_descending =
        params["sortDirection"].as_str().map_or(scope == Scope::Turns, |order| order == "desc");
    let turns = thread.turns.iter();
    let all = match scope {
        Scope::Turns => Vec::from_iter(turns.map(|turn| (turn, None))),
        Scope::Items => {
            turns.flat_map(|turn| turn.items.iter().map(move |item| (turn, Some(item)))).collect()
        }
    };
    let mut entries = Vec::from_iter(all.into_iter().enumerate().filter(|(place, (turn, _))| {
        let is_beyond =
            |(at, includes_it)| if *place == at { includes_it } else { (*place < at) == is_descending };
        anchor.is_none_or(is_beyond) && params["turnId"].as_str().is_none_or(|wanted| wanted == turn.id)
    }));
    if is_descending {
        entries.reverse();
    }
    let (shown, rest) = entries.split_at(entries.len().min(page_size(params)));
    let data = shown.iter().map(|(_, (turn, item))| match item {
        Some(item) => {
            let times =
                || json!({ "startedAtMs": item["startedAtMs"], "completedAtMs": item["completedAtMs"] });
            detail.with(json!({ "turnId": turn.id, "item": item }), times)
        }
        None => turn.to_json(params["itemsView"].as_str().unwrap_or("summary"), detail),
    });
    Ok(json!({
        "data": Vec::from_iter(data),
        "nextCursor": shown.last().filter(|_| !rest.is_empty()).map(|(place, _)| cursor(thread, scope, *place, false)),
        "backwardsCursor": shown.first().map(|(place, _)| cursor(thread, scope, *place, true)),
    }))
}

/// A page of a list whose cursors are offsets. `noun` is for the error.
pub(super) fn page(entries: Vec<Value>, params: &Value, noun: &str) -> Result<Value, Refusal> {
    let start =
        params["cursor"].as_str().map_or(Ok(0_usize), |at| at.parse().map_err(|_| invalid_cursor(at)))?;
    if start > entries.len() {
        return Err(format!("cursor {start} exceeds total {noun} {}", entries.len()).into());
    }
    let end = params["limit"]
        .as_u64()
        .map_or(entries.len(), |limit| entries.len().min(start + limit.max(1) as usize));
    Ok(json!({ "data": entries[start..end], "nextCursor": (end < entries.len()).then(|| end.to_string()) }))
}
