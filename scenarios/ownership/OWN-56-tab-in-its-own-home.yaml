# A tab's account and workspace must reach its Codex, its lease, and every later owner.
format: 1
id: OWN-56
summary: A tab is adopted only for chat view, in the account and workspace that it was launched with.
given:
  files: { project/README: "" }
steps:
  - launch-tab: { session: plain }
    ok: { pane: t1, view: terminal, ready: true }
  - get-owner: { session: plain }
    error: no-record
  - launch-tab: { session: s, view: chat, account: work, workspace: project }
    ok: { pane: t2, view: chat, ready: true }
  - expect:
      event: { callback: { params: { env: { CODEX_HOME: "${root}/work" }, workspace: "${root}/project" } } }
      since: start
  - list-panes: {}
    ok: { panes: [{ mark: null }, { view: chat, mark: { account: "${root}/work", workspace: "${root}/project" } }] }
  # The session has its owner, and that is not in the other tab.
  - toggle-view: { session: s, pane: t1 }
    error: conflict
  - toggle-view: { session: s, pane: t2 }
    ok: { view: terminal }
  - toggle-view: { session: s, pane: t2 }
    ok: { view: chat }
  - terminal-prompt: { session: s, text: Hello }
  - handoff: { session: s, to: native }
    ok: { fence: 3, link: { rollout: { $starts: "${root}/work/sessions/" } } }
