# MODEL-proxy took the turn that goes on for one whose interrupt the proxy had forgotten.
format: 1
id: REG-queue-15
summary: If OpenCode refuses every abort, the caller is told, and can interrupt again.
given:
  settings: { queue: { start_timeout: 2s } }
  scripts: { opencode: { otherwise: [{ say: Working }, stall] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: first }
  - tell: { to: opencode, call: abort, do: { status: 500 }, times: 3 }
  - wait: 1s
  - interrupt: { session: s }
  - expect: { event: { notice: { method: turn/error } } }
  - wait: 1m
  - heal
  - interrupt: { session: s }
  - expect: { event: { notice: { method: turn/ended, params: { status: interrupted } } } }
