# A tab shown before its proof let the user watch, and type into, a Codex that might be on another thread.
format: 1
id: OWN-12
summary: A launched terminal is listed, awaited, proved once, and only then revealed.
given:
  scripts: { codex: { tui: { loads-for: 1s } } }
steps:
  - open-session: { session: s, provider: codex }
    ok: { thread: { $save: thread } }
  - hold: { actor: x, before: { pty-write: t1 } }
  - handoff: { as: x, session: s, to: terminal }
  - reached: x
  - list-panes: {}
    ok: { panes: [{ pane: t1, tab: tab-t1, leaf: leaf-t1, pty: t1, handle: { $save: handle }, revealed: false }] }
  - release: x
  - expect:
      result: x
      ok:
        status: live
        owner: { kind: terminal, adopted: false, place: { tab: tab-t1, pane: t1, pty: t1, handle: $handle } }
        link: { thread: $thread, rollout: { $save: rollout } }
  - expect:
      order:
        - answer: { method: ui/open-terminal, result: { tab: tab-t1 } }
        - pty-output: { text: { $contains: gpt-fake } }
        - pty-write: { text: { $contains: /status } }
        - tui.status: { thread: $thread }
        - callback: { method: ui/reveal, params: { tab: tab-t1 } }
  - expect: { events: { tui.status: {} }, count: 1 }
  - expect: { events: { callback: { method: ui/reveal } }, count: 1 }
