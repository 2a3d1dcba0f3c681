//! The UI's tabs, handles and saved layout. No I/O.

use serde::Serialize;
use serde_json::{Value, json};

/// The size of every pty.
const COLUMNS: u16 = 120;
const ROWS: u16 = 40;

#[derive(Clone, Serialize)]
pub(super) struct Pane {
    pub pane: String,
    pub tab: String,
    pub leaf: String,
    pub pty: String,
    pub incarnation: String,
    pub handle: String,
    pub view: String,
    pub revealed: bool,
    columns: u16,
    rows: u16,
}

#[derive(Serialize)]
pub(super) struct Saved {
    pub pane: String,
    pub tab: String,
    pub pty: String,
    pub incarnation: Option<String>,
}

#[derive(Default)]
pub(super) struct Window {
    pub panes: Vec<Pane>,
    pub layout: Vec<Saved>,
    /// The runtime that the handles were given to.
    runtime: Option<String>,
    handles: u32,
    launched: u32,
}

impl Window {
    /// A new runtime makes every handle void.
    pub(super) fn greet(&mut self, runtime: &str) {
        if self.runtime.replace(runtime.to_owned()).is_some_and(|last| last != runtime) {
            (0..self.panes.len()).for_each(|index| self.retire_handle(index));
        }
    }

    pub(super) fn retire_handle(&mut self, index: usize) {
        self.handles += 1;
        self.panes[index].handle = format!("handle-{}", self.handles);
    }

    /// The name of the next pane that a runtime asks for.
    pub(super) fn next_name(&mut self) -> String {
        self.launched += 1;
        format!("t{}", self.launched)
    }

    /// Shows and saves a pane whose pty has the same name.
    pub(super) fn add(&mut self, name: &str, incarnation: String, revealed: bool) -> Pane {
        let (pane, pty, tab) = (name.to_owned(), name.to_owned(), format!("tab-{name}"));
        self.layout.push(Saved {
            pane: pane.clone(),
            tab: tab.clone(),
            pty: pty.clone(),
            incarnation: Some(incarnation.clone()),
        });
        let (leaf, handle, view) = (format!("leaf-{name}"), String::new(), "terminal".to_owned());
        self.panes.push(Pane {
            pane,
            tab,
            leaf,
            pty,
            incarnation,
            handle,
            view,
            revealed,
            columns: COLUMNS,
            rows: ROWS,
        });
        let index = self.panes.len() - 1;
        self.retire_handle(index);
        self.panes[index].clone()
    }

    pub(super) fn remove(&mut self, index: usize) -> Pane {
        let pane = self.panes.remove(index);
        self.layout.retain(|saved| saved.pty != pane.pty);
        pane
    }

    pub(super) fn find(
        &self,
        what: &str,
        value: &str,
        field: impl Fn(&Pane) -> &String,
    ) -> Result<usize, String> {
        self.panes
            .iter()
            .position(|pane| field(pane) == value)
            .ok_or_else(|| format!("no pane has the {what} {value}"))
    }

    pub(super) fn listing(&self) -> Value {
        json!({ "panes": self.panes, "layout": self.layout })
    }
}
