//! Codex tabs that the user opens, and their switch between terminal and chat view.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Ownership;
use super::adopt::Adoption;
use super::lease::{Home, Kind, Lease};
use super::panes::Pane;
use crate::Result;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum View {
    #[default]
    Terminal,
    Chat,
}

/// The `launch-tab` request.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NewTab {
    session: String,
    #[serde(default)]
    view: View,
    account: Option<String>,
    workspace: Option<String>,
}

/// The `toggle-view` request.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Toggle {
    session: String,
    pane: String,
}

impl Ownership {
    /// Starts Codex on a new conversation. Until it is adopted it is an ordinary terminal.
    pub(super) async fn launch_tab(&self, request: NewTab) -> Result<Value> {
        let slot = self.slot(&request.session).await?;
        let (home, _) = self.home_of(&slot, request.account.as_deref(), request.workspace.as_deref()).await?;
        let pane: Pane =
            self.ui("ui/open-terminal", self.terminal_request(&self.options_for(&home), None)).await?;
        let terminal = self.attach(&pane)?;
        self.reveal(&pane.place).await;
        let ready = self.await_ready(&terminal).await.is_ok();

        let mut answer = json!({ "pane": pane.place.pane, "view": "terminal", "ready": ready });
        // A Codex that is not ready may be asking the user something, which chat view would hide.
        if request.view == View::Chat && (ready || self.world.planted("readiness-ignored")) {
            match self.show_chat(&pane, request.session, Some(home)).await {
                Ok(()) => answer["view"] = "chat".into(),
                Err(error) => answer["reason"] = error.message.into(),
            }
        }
        Ok(answer)
    }

    pub(super) async fn toggle_view(&self, request: Toggle) -> Result<Value> {
        let pane = self.pane(&request.pane).await?;
        if pane.view == "chat" {
            self.set_view(&pane, "terminal").await?;
            return Ok(json!({ "view": "terminal" }));
        }
        self.show_chat(&pane, request.session, None).await?;
        Ok(json!({ "view": "chat" }))
    }

    async fn show_chat(&self, pane: &Pane, session: String, home: Option<Home>) -> Result<()> {
        let owns = |lease: &Lease| {
            lease.serves(Kind::Terminal) && lease.place().is_some_and(|place| place.same_pty(&pane.place))
        };
        if !self.slot(&session).await?.surely(owns) {
            let (account, workspace) = home.map(|home| (home.account, home.workspace)).unzip();
            let pane = pane.place.pane.clone();
            self.adopt(&Adoption { session, pane, account, workspace, ..Adoption::default() }).await?;
        }
        self.set_view(pane, "chat").await
    }

    async fn set_view(&self, pane: &Pane, view: &str) -> Result<()> {
        self.ui::<Value>("ui/set-view", json!({ "tab": pane.place.tab, "view": view })).await.map(drop)
    }
}
