//! INV-12: a cell's output reaches the caller whole, in order and once.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde_json::Value;
use sessim_world::trace::{Event, EventKind};

use super::wire::{CellKey, ENVELOPE_SIZE_MAX, Ending, Message, excerpt, is_our_server, is_stand_in, text};
use super::{Follower, Judging, Seen};

rules! {
    Safety "INV-12" "A cell's responses carry what it emitted, in order and once, and all of it by its result; only a response \
         refused for its size may be lost. A cell is announced before anything else is said of it, and makes no \
         callback once it is closed.";
    EMITTED "emitted" "A cell's responses carry what it emitted, in order and once.",
    PASSED_ON "passed-on" "The caller gets those responses in order and once.",
    LIVE "live" "A cell is announced before anything else is said of it, and makes no callback once it is closed.",
}

/// What a text takes in a response, beside its own JSON.
const ITEM_SIZE: usize = 30;

#[derive(Default)]
struct Cell {
    /// Emitted, and in no response yet.
    unsent: VecDeque<String>,
    /// A response was refused for its size, so some of `unsent` may be gone.
    lossy: bool,
    closed: bool,
    /// Its script is simple, so that no long error can fill a frame.
    is_simple: bool,
}

#[derive(Default)]
pub(super) struct CellOutput {
    /// Emitted texts can precede the frame that announces their cell, which may still be queued.
    cells: BTreeMap<CellKey, Cell>,
    announced: BTreeSet<CellKey>,
    /// The output of each response that the runtime has yet to pass on.
    in_transit: VecDeque<Vec<Value>>,
    /// The cells that the caller knows to be live, by session and id.
    live_for_caller: BTreeSet<(String, String)>,
}

impl Follower<Seen<'_>> for CellOutput {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        let named = |params: &Value| (text(&params["session"]).to_owned(), text(&params["cell"]).to_owned());
        match &event.kind {
            EventKind::Note { name, data } if name == "cell.emitted" => {
                let cell = self
                    .cells
                    .entry(CellKey::new(event.process.id, &data["session"], &data["cell"]))
                    .or_default();
                cell.unsent
                    .extend(data["texts"].as_array().into_iter().flatten().map(|item| text(item).to_owned()));
            }
            EventKind::Spawn { child, .. } if child.runs("runtime") => self.live_for_caller.clear(),
            EventKind::Notice { method, params } if method == "cell/started" => {
                self.live_for_caller.insert(named(params));
            }
            EventKind::Notice { method, params } if method == "cell/closed" => {
                self.live_for_caller.remove(&named(params));
            }
            EventKind::Callback { method, params, .. }
                if method == "tool/call" || method == "cell/notify" =>
            {
                let (session, cell) = named(params);
                cx.case(LIVE);
                if !self.live_for_caller.contains(&(session.clone(), cell.clone())) {
                    return Err(format!(
                        "the caller got {method} from cell {cell} of session {session}, which is not live"
                    ));
                }
            }
            EventKind::Reply { id, method, result: Some(result), .. } if method.starts_with("cell-") => {
                return self.passed_on(cx, id, result["output"].as_array().map_or(&[], Vec::as_slice));
            }
            _ => {}
        }
        let Some((server, message)) = cx.seen.clone() else { return Ok(()) };
        if let Message::Response { items: items @ [_, ..], .. } = &message {
            let output = items.iter().map(|item| item.get("text").unwrap_or(item).clone()).collect();
            self.in_transit.push_back(output);
        }
        if is_stand_in(server) {
            return Ok(());
        }
        match message {
            Message::Started { cell, source } => {
                self.cells.entry(cell.clone()).or_default().is_simple =
                    super::script::parse(source).is_some() && !source.contains("throw");
                self.announced.insert(cell);
            }
            Message::Response { cell, ending, items } => {
                self.require_announced(cx, &cell, "a response")?;
                cx.case(EMITTED);
                if is_our_server(server) {
                    self.cells
                        .entry(cell.clone())
                        .or_default()
                        .take(items, ending)
                        .map_err(|why| format!("{cell}: {why}"))?;
                }
            }
            Message::TooLarge { cell } => return self.refused(cx, &cell, is_our_server(server)),
            Message::ToolCall { cell, .. } | Message::Notification { cell, .. } => {
                self.require_announced(cx, &cell, "a callback")?;
                if self.cells.get(&cell).is_some_and(|cell| cell.closed) {
                    return Err(format!("{cell} made a callback after its closed notice"));
                }
            }
            Message::Closed { cell } => {
                self.require_announced(cx, &cell, "a closed notice")?;
                self.cells.entry(cell).or_default().closed = true;
            }
            Message::Request { .. } | Message::ShutDown { .. } => {}
        }
        Ok(())
    }
}

impl CellOutput {
    /// A response is refused for its size only if the output could fill a frame.
    fn refused(&mut self, cx: &Judging, key: &CellKey, is_traced: bool) -> Result<(), String> {
        let cell = self.cells.entry(key.clone()).or_default();
        cell.lossy = true;
        let runtime = cx.view.life_of(key.session.server, cx.at).and_then(|server| cx.view.parent(server));
        let Some(runtime) = runtime.filter(|it| it.label.runs("runtime") && is_traced && cell.is_simple)
        else {
            return Ok(());
        };
        cx.case(EMITTED);
        let size: usize = cell.unsent.iter().map(|it| Value::from(&**it).to_string().len() + ITEM_SIZE).sum();
        match size + ENVELOPE_SIZE_MAX > runtime.size("cells", "frame_limit", 64 << 20) {
            true => Ok(()),
            false => {
                Err(format!("a response of {key} was refused for its size, with {size} bytes of output"))
            }
        }
    }

    fn require_announced(&self, cx: &Judging, cell: &CellKey, what: &str) -> Result<(), String> {
        cx.case(LIVE);
        match self.announced.contains(cell) {
            true => Ok(()),
            false => Err(format!("the server sent {what} for {cell} before saying that it had started")),
        }
    }

    fn passed_on(&mut self, cx: &Judging, request: &str, output: &[Value]) -> Result<(), String> {
        if output.is_empty() {
            return Ok(());
        }
        // Responses may be skipped: a runtime reads no more once it has given a server up, or crashed.
        cx.case(PASSED_ON);
        let position = self.in_transit.iter().position(|transit| transit == output);
        let Some(position) = position else {
            let first = excerpt(text(&output[0]));
            return Err(format!(
                "the reply to {request} has output, starting {first}, that is repeated, out of order or not from a server"
            ));
        };
        self.in_transit.drain(..=position);
        Ok(())
    }
}

impl Cell {
    fn take(&mut self, items: &[Value], ending: Ending<'_>) -> Result<(), String> {
        for item in items {
            let sent = text(&item["text"]);
            while self.lossy && self.unsent.front().is_some_and(|next| next != sent) {
                self.unsent.pop_front();
            }
            match self.unsent.pop_front() {
                Some(next) if next == sent => {}
                next => {
                    let next = next.map_or("nothing".into(), |next| excerpt(&next));
                    let sent = excerpt(sent);
                    return Err(format!(
                        "a response holds {sent} where the script next emitted {next}, so output was repeated, lost or reordered"
                    ));
                }
            }
        }
        match self.unsent.front() {
            Some(left) if ending != Ending::Yielded && !self.lossy => {
                Err(format!("its last response came without {}, which the script had emitted", excerpt(left)))
            }
            _ => Ok(()),
        }
    }
}
