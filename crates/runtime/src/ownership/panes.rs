//! The UI's panes, and what this runtime knows about the ptys they show.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sessim_world::Instant;
use sessim_world::process::ProcessId;
use sessim_world::pty::Pty;
use tokio::sync::Mutex;

use super::Ownership;
use super::gate::Binding;
use super::lease::Place;
use super::screen::Screen;
use super::status::Report;
use crate::{Error, Result};

/// The answer to `ui/list-panes`.
#[derive(Deserialize)]
pub(super) struct Listing {
    pub panes: Vec<Pane>,
    /// What the UI last saved, which may be behind what it shows.
    pub layout: Vec<SavedPane>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Pane {
    #[serde(flatten)]
    pub place: Place,
    pub view: String,
    pub revealed: bool,
    columns: u16,
    rows: u16,
}

#[derive(Deserialize)]
pub(super) struct SavedPane {
    pub pane: String,
    pub tab: String,
    pub pty: String,
    pub incarnation: Option<String>,
}

/// One incarnation of a pty. None of this survives a restart.
pub(super) struct Terminal {
    pub id: String,
    incarnation: String,
    pub pty: Pty,
    pub screen: RefCell<Screen>,
    /// How much of the pty's output the screen has been fed.
    seen: Cell<u64>,
    pub binding: RefCell<Option<Binding>>,
    /// Counts changes of binding.
    pub rebindings: Cell<u64>,
    /// The spawn token that this runtime started the pty with.
    pub launch_token: RefCell<Option<String>>,
    pub report: RefCell<Report>,
    /// When a key was last typed, or may have been: an earlier runtime may just have typed one.
    pub last_key: Cell<Instant>,
    /// `/status` was pasted and no Enter has followed, whether or not the screen shows it yet.
    pub status_unsent: Cell<bool>,
    /// The Codex that was last found there.
    pub agent: Cell<Option<ProcessId>>,
    /// Held while a prompt is typed, so that two cannot mix.
    pub prompting: Mutex<()>,
}

impl Terminal {
    pub(super) fn is_at(&self, place: &Place) -> bool {
        self.id == place.pty && self.incarnation == place.incarnation
    }

    pub(super) fn connected(&self) -> bool {
        self.pty.info().is_ok_and(|info| info.connected)
    }

    /// Brings the screen up to date.
    pub(super) async fn look(&self) -> Result<()> {
        let from = self.seen.get();
        if self.pty.info().is_ok_and(|info| info.output_size == from) {
            return Ok(());
        }
        let output = self.pty.output_from(from).await.map_err(|error| self.failed(&error))?;
        // Another task may have fed part of it meanwhile.
        let fresh = output.get((self.seen.get() - from) as usize..).unwrap_or_default();
        self.screen.borrow_mut().feed(fresh);
        self.seen.set(self.seen.get() + fresh.len() as u64);
        Ok(())
    }

    pub(super) fn failed(&self, error: &std::io::Error) -> Error {
        Error::new("pty-failed", format!("pty {}: {error}", self.id))
    }
}

impl Ownership {
    /// Calls the UI. A handle is good only together with this runtime's id.
    pub(super) async fn ui<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        let answer =
            self.call_ui(method, params).await?.map_err(|error| ui_failed(method, &error.message))?;
        serde_json::from_value(answer).map_err(|error| ui_failed(method, &error.to_string()))
    }

    /// The UI answers in order, so any answer, even a refusal, shows that it is done with earlier calls.
    pub(super) async fn hear_from_ui(&self) -> Result<()> {
        self.call_ui("ui/list-panes", json!({})).await.map(drop)
    }

    /// The outer error means that the UI did not answer.
    async fn call_ui(&self, method: &str, mut params: Value) -> Result<Result<Value>> {
        params["runtime"] = self.instance.get_or_init(|| async { self.world.uuid() }).await.clone().into();
        match self.world.timeout(self.settings.ui_timeout, self.caller.call(method, params)).await {
            Err(late) => Err(ui_failed(method, &late.to_string())),
            Ok(Err(gone)) if gone.code == "caller-gone" => Err(Error::new("ui-failed", gone.message)),
            Ok(answer) => Ok(answer),
        }
    }

    /// Tells the UI something that ownership does not depend on.
    pub(super) async fn tell_ui(&self, method: &str, params: Value) {
        if let Err(error) = self.ui::<Value>(method, params).await {
            self.world.warn("the UI refused a call", json!({ "reason": error.message }));
        }
    }

    pub(super) async fn listing(&self) -> Result<Listing> {
        let listing: Listing = self.ui("ui/list-panes", json!({})).await?;
        self.terminals.borrow_mut().retain(|terminal| terminal.pty.info().is_ok());
        self.panes.replace(listing.panes.clone());
        Ok(listing)
    }

    /// A pane as the UI has it now.
    pub(super) async fn pane(&self, key: &str) -> Result<Pane> {
        let found = self.listing().await?.panes.into_iter().find(|pane| pane.place.pane == key);
        found.ok_or_else(|| Error::new("no-pane", format!("the UI has no pane {key}")))
    }

    /// The pty of a pane. Asks the UI only if the last listing no longer serves.
    pub(super) async fn terminal_of(&self, key: &str) -> Result<Rc<Terminal>> {
        let listed = self.panes.borrow().iter().find(|pane| pane.place.pane == key).cloned();
        match listed.and_then(|pane| self.attach(&pane).ok()) {
            Some(terminal) => Ok(terminal),
            None => self.attach(&self.pane(key).await?),
        }
    }

    pub(super) fn attached(&self, place: &Place) -> Option<Rc<Terminal>> {
        self.terminals.borrow().iter().find(|terminal| terminal.is_at(place)).cloned()
    }

    pub(super) fn attach(&self, pane: &Pane) -> Result<Rc<Terminal>> {
        let Place { pane: key, pty: id, incarnation, .. } = &pane.place;
        let current = |pty: &Pty| pty.info().is_ok_and(|info| info.incarnation == *incarnation);
        if let Some(terminal) = self.attached(&pane.place).filter(|terminal| current(&terminal.pty)) {
            return Ok(terminal);
        }
        let pty = self.world.attach_pty(id).ok().filter(current);
        let terminal = Rc::new(Terminal {
            id: id.clone(),
            incarnation: incarnation.clone(),
            pty: pty.ok_or_else(|| Error::new("no-pane", format!("the pty of pane {key} is closed")))?,
            screen: RefCell::new(Screen::new(pane.columns.into(), pane.rows.into())),
            seen: Cell::new(0),
            binding: RefCell::default(),
            rebindings: Cell::new(0),
            launch_token: RefCell::default(),
            report: RefCell::default(),
            last_key: Cell::new(self.world.now()),
            status_unsent: Cell::new(false),
            agent: Cell::new(None),
            prompting: Mutex::new(()),
        });
        self.terminals.borrow_mut().push(terminal.clone());
        Ok(terminal)
    }

    /// The `list-panes` request.
    pub(super) async fn list_panes(&self) -> Result<Value> {
        let mut panes = Vec::new();
        for pane in self.listing().await?.panes {
            let Ok(terminal) = self.attach(&pane) else { continue };
            let mut view = json!(pane.place);
            view["view"] = pane.view.into();
            view["revealed"] = pane.revealed.into();
            view["mark"] = json!(self.mark_on(&terminal).await?);
            view["launch_token"] = json!(*terminal.launch_token.borrow());
            view["agent"] = json!(terminal.report.borrow().agent);
            view["binding"] = json!(terminal.binding.borrow().as_ref().map(Binding::view));
            panes.push(view);
        }
        Ok(json!({ "panes": panes }))
    }
}

fn ui_failed(method: &str, why: &str) -> Error {
    Error::new("ui-failed", format!("{method}: {why}"))
}
