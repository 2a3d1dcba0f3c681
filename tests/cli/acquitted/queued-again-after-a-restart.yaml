# A prompt is given up while the store fails, and the next runtime finds it queued.
format: 1
id: queued-again-after-a-restart
seed: 0
best-effort: true
given:
  settings: { sessions: { queued_prompts: 1 } }
  scripts: { opencode: { turns: [{ do: [stall] }] } }
steps:
  - open-session: { session: chat-a }
  - open-session: { session: "chat/é.b" }
  - restore: { session: chat-a }
  - prompt: { session: chat-a, text: "say-endless task-endless" }
  - prompt: { session: chat-a, input: [], during_turn: wait }
  - fault: { by: runtime, before: { file-sync: "*store/sessions*" }, times: 5, do: { error: ENOSPC } }
  - prompt: { session: "chat/é.b", text: "say-failing sessions-5" }
  - fault: { by: runtime, after: { rename: "*/sessions/*" }, do: kill }
  - kill: proxy
  - wait: 1s
  - prompt: { session: "chat/é.b", text: "say-quick sessions-6" }
  - prompt: { session: chat-a, text: { $repeat: x, size: 1 } }
