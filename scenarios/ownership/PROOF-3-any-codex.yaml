# Nothing here depends on the fake, so `--world os --provider codex=…` runs it against a real TUI.
format: 1
id: PROOF-3
summary: A new Codex tab is adopted, takes a prompt, is recovered after a restart, and goes native and back.
given:
  files: { workspace/README: "" }
steps:
  - launch-tab: { session: s, workspace: workspace }
    ok: { pane: t1, ready: true }
  - adopt: { session: s, pane: t1, workspace: workspace }
    ok: { status: live, link: { thread: { $save: thread }, rollout: null } }
  - terminal-prompt: { session: s, text: Say hello }
    ok: { status: started }
  - restart: runtime
  - recover-owner: { session: s }
    ok: { status: live, fence: 1, link: { rollout: { $ends: "${thread}.jsonl" } } }
  - handoff: { session: s, to: native }
    ok: { fence: 3, owner: { kind: native }, link: { thread: $thread } }
  - handoff: { session: s, to: terminal }
    ok: { fence: 5, owner: { kind: terminal }, link: { thread: $thread } }
  - wait-idle: { session: s }
    ok: { status: idle }
  - close-terminal: { session: s }
