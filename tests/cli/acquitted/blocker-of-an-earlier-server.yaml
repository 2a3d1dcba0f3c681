# The new proxy knows nothing of the assistant messages of the server before.
format: 1
id: blocker-of-an-earlier-server
seed: 0
best-effort: true
steps:
  - scripts: { opencode: { manual: true } }
  - open-session: { session: s }
  - tell: { to: opencode, emit: [{ assistant: { id: msg_L, parent: msg_A } }, { assistant: { id: msg_M, parent: msg_A } }] }
  - kill: opencode
  - prompt: { session: s, text: "Message B" }
  - tell: { to: opencode, emit: [{ assistant: { id: msg_L, parent: msg_A } }, { step-finish: msg_L }] }
