//! A reference model of what scripts emit and store, held against what the server says.
//!
//! The wire shows when a cell starts and when its result is collected, but not when, in between,
//! it finished. So the model keeps every value that a key may have, and narrows them as it learns.

use std::collections::{BTreeMap, BTreeSet};

use sessim_world::trace::Event;

use super::script::{self, Statement};
use super::wire::{CellKey, Ending, Message, SessionKey, excerpt, is_stand_in, text};
use super::{Follower, Judging, Seen};

/// What `text` shows for a key that has no value.
const UNSET: &str = "undefined";

rules! {
    Model "MODEL-cells" "A simple script emits, notifies and ends as its statements say, in their order. It loads the values that its \
         session held when it started, and what it stores is kept if it finishes and dropped if it is terminated.";
    OUTPUT "output" "A simple script emits, loads and ends as its statements say.",
    NOTIFIED "notified" "Its notifications are its own, and overtake no response.",
}

#[derive(Default)]
struct Session {
    /// For each key, the values it may have, and the moment by which each had been written.
    values: BTreeMap<String, Vec<(String, u64)>>,
    /// It has run a script that the model cannot read, so any key may hold anything.
    opaque: bool,
}

impl Session {
    fn values_of(&mut self, key: &str) -> &mut Vec<(String, u64)> {
        self.values.entry(key.into()).or_insert_with(|| vec![(UNSET.into(), 0)])
    }
}

struct Cell {
    statements: Vec<Statement>,
    started: u64,
    /// What each key that it loads may have held at its start; `None` if anything.
    visible: Option<BTreeMap<String, BTreeSet<String>>>,
    /// The statement after the one whose output came last.
    next: usize,
    responses: usize,
    /// A response was refused for its size, so `next` is unknown.
    lost_track: bool,
}

#[derive(Default)]
pub(super) struct CellModel {
    moment: u64,
    sessions: BTreeMap<SessionKey, Session>,
    cells: BTreeMap<CellKey, Cell>,
}

impl Follower<Seen<'_>> for CellModel {
    fn check(&mut self, cx: &Judging, _: &Event) -> Result<(), String> {
        let Some((_, message)) = cx.seen.clone().filter(|(server, _)| !is_stand_in(server)) else {
            return Ok(());
        };
        self.moment += 1;
        match message {
            Message::Started { cell, source } => self.start(cell, source),
            Message::Response { cell: key, ending, items } => {
                let Some(cell) = self.cells.get_mut(&key) else { return Ok(()) };
                cx.case(OUTPUT);
                let reached = cell.follow(items.iter().map(|item| text(&item["text"])), ending);
                let reached = reached.map_err(|why| format!("{key} {why}"))?;
                match ending {
                    Ending::Yielded => {}
                    Ending::Terminated => drop(self.cells.remove(&key)),
                    Ending::Result { .. } => self.finish(&key, reached),
                }
            }
            Message::TooLarge { cell } => {
                self.cells.get_mut(&cell).into_iter().for_each(|cell| cell.lost_track = true)
            }
            Message::Notification { cell: key, text } => {
                cx.case(NOTIFIED);
                return self
                    .cells
                    .get(&key)
                    .map_or(Ok(()), |cell| cell.notified(text))
                    .map_err(|why| format!("{key} {why}"));
            }
            Message::Closed { cell } => self.finish(&cell, None),
            _ => {}
        }
        Ok(())
    }
}

impl CellModel {
    fn start(&mut self, key: CellKey, source: &str) {
        let session = self.sessions.entry(key.session.clone()).or_default();
        let Some(statements) = script::parse(source) else {
            session.opaque = true;
            return;
        };
        let mut visible = BTreeMap::new();
        for statement in &statements {
            let Statement::TextOfKey(name) = statement else { continue };
            let mut values: BTreeSet<String> =
                session.values_of(name).iter().map(|(value, _)| value.clone()).collect();
            let uncollected =
                self.cells.iter().filter(|(other, cell)| other.session == key.session && cell.can_finish());
            let writes = uncollected.flat_map(|(_, cell)| writes(&cell.statements));
            values.extend(writes.filter(|(key, _)| *key == name).map(|(_, value)| value.clone()));
            visible.insert(name.clone(), values);
        }
        let visible = (!session.opaque).then_some(visible);
        self.cells.insert(
            key,
            Cell { statements, started: self.moment, visible, next: 0, responses: 0, lost_track: false },
        );
    }

    /// Keeps the writes of a cell that ran `reached` statements, or an unknown number of them.
    fn finish(&mut self, key: &CellKey, reached: Option<usize>) {
        let Some(cell) = self.cells.remove(key) else { return };
        let session = self.sessions.entry(key.session.clone()).or_default();
        let Some(reached) = reached else {
            return writes(&cell.statements)
                .for_each(|(key, value)| session.values_of(key).push((value.clone(), self.moment)));
        };
        for (key, value) in writes(&cell.statements[..reached]).collect::<BTreeMap<_, _>>() {
            let values = session.values_of(key);
            values.retain(|(_, written_by)| *written_by > cell.started);
            values.push((value.clone(), self.moment));
        }
    }
}

fn writes(statements: &[Statement]) -> impl Iterator<Item = (&String, &String)> {
    statements.iter().filter_map(|statement| match statement {
        Statement::Store(key, value) => Some((key, value)),
        _ => None,
    })
}

fn emits(statement: &Statement) -> bool {
    matches!(
        statement,
        Statement::Text(_) | Statement::TextOfKey(_) | Statement::TextOfTool | Statement::TextForEver(_)
    )
}

impl Cell {
    /// A failed tool call ends any script.
    fn can_finish(&self) -> bool {
        !matches!(self.statements.last(), Some(Statement::Hang | Statement::TextForEver(_)))
            || self.statements.contains(&Statement::TextOfTool)
    }

    /// Checks one response. For a result, returns how many statements ran, if that is known.
    fn follow<'a>(
        &mut self,
        output: impl Iterator<Item = &'a str>,
        ending: Ending<'_>,
    ) -> Result<Option<usize>, String> {
        self.responses += 1;
        if self.lost_track {
            return Ok(None);
        }
        for item in output {
            self.emitted(item)?;
        }
        let yields = self.statements.iter().position(|it| *it == Statement::Yield);
        let has_overrun = |reached: usize| self.responses == 1 && yields.is_some_and(|it| it < reached);
        if has_overrun(self.next) {
            return Err("gave output from after its yield in its first response".into());
        }
        let Ending::Result { error } = ending else { return Ok(None) };
        // A script that the model cannot read may have filled the session's store.
        if self.visible.is_none() && error.is_some_and(|error| error.contains("A session holds at most")) {
            return Ok(None);
        }
        let stop = (self.next..self.statements.len()).find(|index| emits(&self.statements[*index]));
        if has_overrun(stop.unwrap_or(self.statements.len())) {
            return Err("yielded, and its first response is its result".into());
        }
        let expected = match (stop.map(|index| &self.statements[index]), self.statements.last()) {
            (Some(Statement::TextOfTool), _) if error.is_some() => return Ok(stop),
            (Some(statement), _) => {
                return Err(format!("gave its result before the output of {statement:?}"));
            }
            (None, Some(Statement::Hang)) => {
                return Err("gave a result, although its script never ends".into());
            }
            (None, Some(Statement::Throw(thrown))) => Some(thrown.as_str()),
            (None, _) => None,
        };
        if error.and_then(|error| error.split("\n    at ").next()) != expected {
            return Err(format!("ended with the error {error:?}, where its script gives {expected:?}"));
        }
        Ok(Some(self.statements.len()))
    }

    fn emitted(&mut self, item: &str) -> Result<(), String> {
        let Some(index) = (self.next..self.statements.len()).find(|index| emits(&self.statements[*index]))
        else {
            return Err(format!("gave {} after all of its script's output", excerpt(item)));
        };
        self.next = index + usize::from(!matches!(self.statements[index], Statement::TextForEver(_)));
        match &self.statements[index] {
            Statement::Text(text) | Statement::TextForEver(text) if text != item => {
                Err(format!("gave {} where its script emits {}", excerpt(item), excerpt(text)))
            }
            Statement::TextOfKey(key) => {
                let own = writes(&self.statements[..index]).filter(|(written, _)| *written == key).last();
                let allowed = match (own, &self.visible) {
                    (Some((_, value)), _) => &BTreeSet::from([value.clone()]),
                    (None, Some(visible)) => &visible[key],
                    (None, None) => return Ok(()),
                };
                if !allowed.contains(item) {
                    return Err(format!(
                        "loaded {} from key {key:?}, which could only hold one of {allowed:?}",
                        excerpt(item)
                    ));
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn notified(&self, text: &str) -> Result<(), String> {
        let is_it = |statement: &Statement| matches!(statement, Statement::Notify(own) if own == text);
        let Some(index) = self.statements.iter().position(is_it) else {
            return Err(format!("sent the notification {}, which its script does not", excerpt(text)));
        };
        if self.responses == 0 && !self.lost_track && self.statements[..index].contains(&Statement::Yield) {
            return Err(format!(
                "yielded and then notified {}, but the notification overtook the first response",
                excerpt(text)
            ));
        }
        Ok(())
    }
}
