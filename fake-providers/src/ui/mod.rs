//! `ui`: the window that opens the ptys and answers a runtime's `ui/…` calls, one at a time.
//!
//! A pane, its pty and the fixture entry that made it share one name. Panes that the runtime opens
//! are `t1`, `t2` and so on.
//!
//! # Fault contract
//! Handles end with the runtime they were given to, or when an order says so, and a call with such a handle fails.
//! The saved layout may be behind or wrong. Calls may be refused. They are never reordered.
//!
//! | Key of a pane in the fixture `panes` | Effect |
//! |---|---|
//! | `runs: codex` (the default) or `shell` | Codex runs as the foreground job of a shell. |
//! | `thread: ID` | Has Codex resume that thread, writing a rollout if there is none. |
//! | `workspace: DIR` | The shell's directory. |
//! | `env: {…}` | More variables, such as `CODEX_HOME`. |
//!
//! | Order | Effect |
//! |---|---|
//! | `retire-handle: PANE` | Gives the pane a new handle. |
//! | `save: { pty, pane, incarnation }` | Replaces the saved entry of a pty. With no `pane` it has none. |
//! | `copy-mark: { from, to }` | Puts one pty's mark on another that has none. |
//! | `close: PANE` | Closes the pane, as a user would. |
//! | `refuse: [METHOD…]` | These calls fail from now on. |

mod window;

use std::collections::BTreeMap;
use std::time::Duration;

use crate::declared::Declared;
use serde::Deserialize;
use serde_json::{Value, json};
use sessim_wire::form::Form;
use sessim_world::World;
use sessim_world::process::Command;
use sessim_world::pty::Pty;

use self::window::{Pane, Saved, Window};

/// How long a fixture waits for its program to draw something.
const START_LIMIT: Duration = Duration::from_secs(20);

type Answer = Result<Value, String>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum UiOrder {
    Panes(BTreeMap<String, Fixture>),
    RetireHandle(String),
    Save { pty: String, pane: Option<String>, incarnation: Option<String> },
    CopyMark { from: String, to: String },
    Close(String),
    Refuse(Vec<String>),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Fixture {
    runs: Runs,
    thread: Option<String>,
    workspace: String,
    env: BTreeMap<String, String>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Runs {
    #[default]
    Codex,
    Shell,
}

/// The callbacks that it answers, each with the form of its parameters.
pub const CALLS: &[(&str, &str)] = &[
    ("ui/list-panes", "{ runtime: text }"),
    ("ui/open-terminal", "{ runtime: text, command: [text], env: { *: text }, workspace: text }"),
    ("ui/close-terminal", "{ runtime: text, handle: text }"),
    ("ui/reveal", "{ runtime: text, tab: text }"),
    ("ui/set-view", "{ runtime: text, tab: text, view: terminal|chat }"),
    ("ui/focus-chat", "{ runtime: text, session: text, workspace: text }"),
];

#[derive(Deserialize)]
#[serde(tag = "callback", content = "params")]
enum Call {
    #[serde(rename = "ui/list-panes")]
    ListPanes {},
    #[serde(rename = "ui/open-terminal")]
    OpenTerminal { command: Vec<String>, env: BTreeMap<String, String>, workspace: String },
    #[serde(rename = "ui/close-terminal")]
    CloseTerminal { handle: String },
    #[serde(rename = "ui/reveal")]
    Reveal { tab: String },
    #[serde(rename = "ui/set-view")]
    SetView { tab: String, view: String },
    #[serde(rename = "ui/focus-chat")]
    FocusChat {},
}

struct Ui {
    world: World,
    window: Window,
    ptys: BTreeMap<String, Pty>,
    refused: Vec<String>,
}

pub(crate) fn declared() -> Declared {
    let methods = Form::words(CALLS.iter().map(|(method, _)| *method));
    Declared::obeying(Form::of::<UiOrder>().with("refuse", Form::list(methods)))
}

/// Runs `ui`.
pub async fn main(world: World) -> i32 {
    let mut ui = Ui { world, window: Window::default(), ptys: BTreeMap::new(), refused: Vec::new() };
    loop {
        let cue = ui.world.next_cue().await;
        let answer = if cue.data.get("callback").is_some() {
            ui.answer(&cue.data).await
        } else {
            ui.obey(&cue.data).await
        };
        cue.answer(answer);
    }
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

impl Ui {
    async fn answer(&mut self, call: &Value) -> Answer {
        if self.refused.iter().any(|method| call["callback"] == **method) {
            return Err("the UI refused".into());
        }
        self.window.greet(call["params"]["runtime"].as_str().unwrap_or_default());
        match Call::deserialize(call).map_err(text)? {
            Call::ListPanes {} => return Ok(self.window.listing()),
            Call::OpenTerminal { command, env, workspace } => {
                let (program, args) = command.split_first().ok_or("the command is empty")?;
                let name = self.window.next_name();
                let command = Command::new(program).args(args).envs(env).current_dir(workspace);
                return Ok(json!(self.open(&name, &command, false).await?));
            }
            Call::CloseTerminal { handle } => {
                self.close(self.window.find("handle", &handle, |pane| &pane.handle)?)?
            }
            Call::Reveal { tab } => self.tab(&tab)?.revealed = true,
            Call::SetView { tab, view } => self.tab(&tab)?.view = view,
            Call::FocusChat {} => {}
        }
        Ok(json!({}))
    }

    async fn obey(&mut self, order: &Value) -> Answer {
        match UiOrder::deserialize(order).map_err(text)? {
            UiOrder::Panes(fixtures) => {
                for (name, fixture) in fixtures {
                    self.set_up(&name, fixture).await?;
                }
            }
            UiOrder::RetireHandle(name) => self.window.retire_handle(self.named(&name)?),
            UiOrder::Save { pty, pane, incarnation } => {
                let tab = self.window.panes[self.named(&pty)?].tab.clone();
                self.window.layout.retain(|saved| saved.pty != pty);
                self.window.layout.extend(pane.map(|pane| Saved { pane, tab, pty, incarnation }));
            }
            UiOrder::CopyMark { from, to } => {
                let mark =
                    self.pty(&from)?.info().map_err(text)?.mark.ok_or(format!("pty {from} has no mark"))?;
                if self.pty(&to)?.info().map_err(text)?.mark.is_some() {
                    return Err(format!("pty {to} has a mark of its own"));
                }
                self.pty(&to)?.set_mark(&mark).map_err(text)?;
            }
            UiOrder::Close(name) => self.close(self.named(&name)?)?,
            UiOrder::Refuse(methods) => self.refused = methods,
        }
        Ok(self.window.listing())
    }

    async fn set_up(&mut self, name: &str, fixture: Fixture) -> Result<(), String> {
        let mut job = Vec::from_iter((fixture.runs == Runs::Codex).then(|| "codex".to_owned()));
        if let Some(thread) = fixture.thread {
            let home = fixture
                .env
                .get("CODEX_HOME")
                .cloned()
                .unwrap_or_else(|| crate::codex::install::home(&self.world));
            crate::codex::store_earlier_thread(&self.world, &home, &thread).await.map_err(text)?;
            job.extend(job.first().map(|_| ["resume".to_owned(), thread]).into_iter().flatten());
        }
        let workspace = self.world.current_dir().join(fixture.workspace);
        let shell =
            Command::new("sh").args(job).envs(fixture.env).current_dir(workspace.components().as_path());
        self.open(name, &shell, true).await?;
        let drawn = async {
            while self.pty(name)?.info().map_err(text)?.output_size == 0 {
                self.world.sleep(Duration::from_millis(10)).await;
            }
            Ok(())
        };
        self.world.timeout(START_LIMIT, drawn).await.map_err(|_| format!("pane {name} drew nothing"))?
    }

    async fn open(&mut self, name: &str, command: &Command, revealed: bool) -> Result<Pane, String> {
        let pty =
            self.world.open_pty(name, command).await.map_err(|error| format!("pane {name}: {error}"))?;
        let pane = self.window.add(name, pty.info().map_err(text)?.incarnation, revealed);
        self.ptys.insert(name.to_owned(), pty);
        Ok(pane)
    }

    fn close(&mut self, index: usize) -> Result<(), String> {
        let pane = self.window.remove(index);
        self.ptys.remove(&pane.pty).map_or(Ok(()), |pty| pty.close()).map_err(text)
    }

    fn named(&self, name: &str) -> Result<usize, String> {
        self.window.find("name", name, |pane| &pane.pane)
    }

    fn tab(&mut self, tab: &str) -> Result<&mut Pane, String> {
        let index = self.window.find("tab", tab, |pane| &pane.tab)?;
        Ok(&mut self.window.panes[index])
    }

    fn pty(&self, name: &str) -> Result<&Pty, String> {
        self.ptys.get(name).ok_or_else(|| format!("there is no pty {name}"))
    }
}
