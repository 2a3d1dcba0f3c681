# A crash fell between the rename and its flush. The next runtime reported the prompt given up, and a power loss brought it back.
format: 1
id: REG-sessions-8
summary: A record that a crash left is flushed before the caller hears of it.
given: { scripts: { opencode: { turns: [[stall]] } } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: first }
  - prompt: { session: s, text: second, during_turn: wait }
  - kill: runtime
  - restart: runtime
  - wait: 10s
  - fault: { by: runtime, after: { rename: "*/sessions/*" }, do: kill }
  - stop-session: { session: s, as: x }
  - wait: 1s
  - restart: runtime
  - expect: { event: { notice: { method: prompt/undelivered, params: { message: m2, maybe_delivered: false } } } }
  - power-loss
  - restart: runtime
  - open-session: { session: s }
  - wait: 10s
  - never: { event: { notice: { method: prompt/sent } } }
