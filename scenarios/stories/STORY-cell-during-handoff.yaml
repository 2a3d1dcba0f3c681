# A session's cells belong to the runtime, not to its owner. Stopping the native owner for a handoff
# must not take a running cell, or its stored values, with it.
format: 1
id: STORY-cell-during-handoff
summary: A cell that waits for a tool lives through a handoff to a terminal and back.
steps:
  - open-session: { session: s, provider: codex }
    ok: { thread: { $save: thread } }
  - cell-execute:
      as: cell
      session: s
      source: "store('answer', await tools.lookup({})); text('done')"
      tools: [{ name: lookup }]
      yield_time: 1m
  - expect: { event: { callback: { method: tool/call } } }
  - handoff: { session: s, to: terminal }
    ok: { owner: { kind: terminal }, link: { thread: $thread } }
  - expect: { result: cell, pending: true }
  # The tool answers while the session has no owner at all.
  - hold: { actor: back, before: { spawn: codex } }
  - handoff: { as: back, session: s, to: native }
  - reached: back
  - reply: { callback: tool/call, result: 42 }
  - expect: { result: cell, ok: { output: [done] } }
  - release: back
  - expect: { result: back, ok: { owner: { kind: native }, link: { thread: $thread } } }
  - cell-execute: { session: s, source: "text(load('answer'))" }
    ok: { output: ["42"] }
