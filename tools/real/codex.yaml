# For the real Codex only, whose keys and files the fake does not have. See tests/cli/real_providers.rs.
format: 1
id: REAL-codex
summary: A session lives through a backtrack, a compaction and a KILL of the runtime, in a terminal and natively.
given:
  files: { workspace/README: "" }
steps:
  - launch-tab: { session: s, workspace: workspace }
  - adopt: { session: s, pane: t1, workspace: workspace }
    ok: { link: { thread: { $save: thread } } }
  - repeat: { times: 2, var: n, steps: [{ terminal-prompt: { session: s, text: "Try ${n}" } }, { wait: 2s }] }
  # Back to the last prompt, which is then cleared from the input line.
  - type: { pane: t1, text: "\e" }
  - wait: 500ms
  - type: { pane: t1, text: "\e" }
  - wait: 500ms
  - type: { pane: t1, text: "\r" }
  - wait: 2s
  - type: { pane: t1, text: "\x15" }
  - wait: 500ms
  - terminal-prompt: { session: s, text: After the backtrack }
  - wait: 2s
  - type: { pane: t1, text: /compact }
  - wait: 500ms
  - type: { pane: t1, text: "\r" }
  - wait: 3s
  - expect: { file: "home/.codex/sessions/*/*/*/*_*.jsonl", text: { $contains: '"type":"compacted"' } }
  - terminal-prompt: { session: s, text: After the compaction }
  - restart: runtime
  - recover-owner: { session: s }
    ok: { status: live, fence: 1, link: { rollout: { $contains: "${thread}_" } } }
  - terminal-prompt: { session: s, text: After the KILL }
  - handoff: { session: s, to: native }
  - prompt: { session: s, text: In the chat view }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - restart: runtime
  - prompt: { session: s, text: After another KILL }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - session-status: { session: s }
    ok: { thread: $thread }
