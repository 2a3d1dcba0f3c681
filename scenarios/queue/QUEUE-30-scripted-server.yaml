# The setting for stories in which OpenCode says something odd in the middle of a turn.
format: 1
id: QUEUE-30
summary: A server that the scenario plays begins to answer the message A with msg_M.
given:
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Is the bridge safe? }
  - expect: { event: { opencode.prompt: {} } }
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_M, parent: msg_A } }] }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: A } } } } } }
