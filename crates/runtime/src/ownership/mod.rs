//! Who owns a Codex session: one process, native or in a terminal, under a durable, fenced lease.
//!
//! `lease` is the record and `leases` its storage. `probe`, `proof` and `gate` are the three
//! checks: is the process alive, is it on the thread, may this key be typed. `adopt`, `handoff`
//! and `recover` are the three ways for an owner to be established.
//!
//! The files that implement `Ownership` are one state machine.

mod adopt;
mod command;
mod gate;
mod handoff;
mod input;
mod launch;
mod lease;
mod leases;
mod mark;
mod native;
mod operations;
mod panes;
mod probe;
mod proof;
mod recover;
mod reserve;
mod rollout;
mod screen;
mod settings;
mod status;
mod supervise;
mod tabs;

pub use settings::Settings;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use serde::Deserialize;
use serde_json::Value;
use sessim_world::process::ProcessId;
use sessim_world::{Boot, Instant, World};
use tokio::sync::OnceCell;

use super::router::Named;
use super::sessions::Sessions;
use super::{Caller, Context, Result, Router, Store};

struct Ownership {
    this: Weak<Self>,
    world: World,
    boot: Option<Boot>,
    /// This runtime's start, by both clocks.
    began: (Instant, u64),
    settings: Settings,
    store: Rc<Store>,
    caller: Caller,
    sessions: Rc<Sessions>,
    /// Tells the UI that this is not the runtime it gave its handles to.
    instance: OnceCell<String>,
    loaded: OnceCell<()>,
    mark_key: OnceCell<String>,
    slots: RefCell<BTreeMap<String, Rc<leases::Slot>>>,
    /// For each session, the last owner that a probe found dead, with its fence.
    found_dead: RefCell<BTreeMap<String, (u64, ProcessId)>>,
    /// The UI's last listing.
    panes: RefCell<Vec<panes::Pane>>,
    terminals: RefCell<Vec<Rc<panes::Terminal>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}

pub(crate) fn parameters(parameters: &mut impl crate::Parameters) {
    parameters.are::<adopt::Adoption>(&["adopt"]);
    parameters.are::<adopt::Commit>(&["commit-owner"]);
    parameters.are::<handoff::Handoff>(&["handoff"]);
    parameters.are::<tabs::NewTab>(&["launch-tab"]);
    parameters.are::<tabs::Toggle>(&["toggle-view"]);
    parameters.are::<input::Keys>(&["type"]);
    parameters.are::<input::Prompt>(&["terminal-prompt"]);
    parameters.are::<status::AgentReport>(&["report-agent"]);
    parameters.are::<Nothing>(&["list-panes", "reload-panes"]);
    parameters.are::<Named>(&[
        "get-owner",
        "recover-owner",
        "terminal-status",
        "wait-idle",
        "wait-exit",
        "close-terminal",
    ]);
}

pub(super) fn install(context: &Context, router: &mut Router, sessions: &Rc<Sessions>) -> Result<()> {
    let settings = context.settings.section("ownership")?;
    let own = &Rc::new_cyclic(|this| Ownership {
        this: this.clone(),
        world: context.world.clone(),
        boot: context.world.boot(),
        began: (context.world.now(), context.world.unix_ms()),
        settings,
        store: context.store.clone(),
        caller: context.caller.clone(),
        sessions: sessions.clone(),
        instance: OnceCell::new(),
        loaded: OnceCell::new(),
        mark_key: OnceCell::new(),
        slots: RefCell::default(),
        found_dead: RefCell::default(),
        panes: RefCell::default(),
        terminals: RefCell::default(),
    });
    sessions.set_gate(Rc::new(native::NativeGate(Rc::downgrade(own))));
    context.world.spawn(own.clone().start());

    router.on("adopt", own, async |own, request| own.adopt(&request).await);
    router.on("commit-owner", own, async |own, request| own.commit_owner(request).await);
    router.on("handoff", own, async |own, request| own.handoff(request).await);
    router.on("launch-tab", own, async |own, request| own.launch_tab(request).await);
    router.on("toggle-view", own, async |own, request| own.toggle_view(request).await);
    router.on("type", own, async |own, request| own.type_text(request).await);
    router.on("terminal-prompt", own, async |own, request| own.terminal_prompt(request).await);
    router.on("report-agent", own, async |own, request| own.report_agent(request).await);
    router.on("list-panes", own, async |own, Nothing {}| own.list_panes().await);
    router.on("reload-panes", own, async |own, Nothing {}| own.reload_panes().await);
    router.on("get-owner", own, async |own, Named { session }| own.get_owner(&session).await);
    router.on("recover-owner", own, async |own, Named { session }| own.recover_owner(&session).await);
    router.on("terminal-status", own, async |own, Named { session }| own.terminal_status(&session).await);
    router.on("wait-idle", own, async |own, Named { session }| own.wait_idle(&session).await);
    router.on("wait-exit", own, async |own, Named { session }| own.wait_exit(&session).await);
    router.on("close-terminal", own, async |own, Named { session }| own.close_terminal(&session).await);
    Ok(())
}

impl Ownership {
    /// Leases are checked after a restart whether or not anyone asks.
    async fn start(self: Rc<Self>) {
        while self.load().await.is_err() {
            self.world.sleep(self.settings.renew_every).await;
        }
    }

    async fn get_owner(&self, session: &str) -> Result<Value> {
        Ok(self.slot(session).await?.record()?.view())
    }
}
