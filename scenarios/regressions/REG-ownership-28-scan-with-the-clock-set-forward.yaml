# By the new time the launched process looked older than its reservation, so a second owner was started beside it.
format: 1
id: REG-ownership-28
summary: A process that cannot be read may be the owner, also if the clock was set forward.
steps:
  - open-session: { session: s, provider: codex }
  - panes: { p: {} }
  - clock: { step: 1m }
  - freeze: ui
  - handoff: { as: x, session: s, to: terminal }
  - expect: { result: x, error: { code: ui-failed } }
  - fault: { by: runtime, before: process-env, times: always, do: { error: EIO } }
  - thaw: ui
  - expect: { event: { log: { message: the session's lease is stuck } } }
  - expect: { file: runtime/store/leases/s.json, json: { record: { fence: 3, stage: manual-recovery } } }
