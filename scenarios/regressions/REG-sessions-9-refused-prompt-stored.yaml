# The write that queued the prompt landed and reported an error, and the next runtime sent a prompt that had been refused.
format: 1
id: REG-sessions-9
summary: A prompt that the store refuses is not sent after a restart.
given: { scripts: { opencode: { turns: [[stall]] } } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: first }
  - wait: 1s
  - fault: { by: runtime, before: { file-sync: "*/sessions" }, do: { error: EIO } }
  - prompt: { session: s, text: second, during_turn: wait }
    error: store
  - kill: runtime
  - restart: runtime
  - open-session: { session: s }
  - wait: 10s
  - never: { event: { notice: { method: prompt/sent } } }
