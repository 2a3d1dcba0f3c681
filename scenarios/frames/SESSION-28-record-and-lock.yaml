# The record is all that a later runtime has to go on, and a disk that hangs must not hang the caller.
format: 1
id: SESSION-28
summary: A record names its provider only while that may run, and a store that fails or hangs is reported.
given:
  settings: { sessions: { reply_timeout: 5s } }
  scripts: { codex: { otherwise: [stall] }, opencode: { otherwise: [stall] } }
sweep:
  case:
    - name: stopped
      steps:
        - stop-session: { session: s }
        - expect: { file: runtime/store/sessions/s.json, json: { record: { spawn: $absent } } }
    - name: survivor
      steps:
        - hold: { by: proxy, before: signal, as: leaving }
        - restart: runtime
        - expect: { event: { signal: { to: proxy, signal: TERM }, by: runtime } }
        - settle
        - expect: { process: proxy, is: { alive: false } }
        - expect: { file: runtime/store/sessions/s.json, json: { record: { spawn: $absent } } }
    - name: shutdown
      steps:
        - freeze: proxy
        - close: runtime
        - expect: { event: { exit: {}, by: runtime } }
        - expect: { file: runtime/store/sessions/s.json, json: { record: { spawn: $absent } } }
        - restart: runtime
    - name: busy
      steps:
        - hold: { by: runtime, before: { rename: "*/sessions/*" }, as: disk }
        - prompt: { as: p, session: s, text: hello }
        - reached: disk
        - interrupt: { session: s }
          ok: { status: pending }
        - restore: { as: x, session: s }
        - expect: { result: x, error: { code: busy, message: earlier requests kept s busy for 20s }, at: 20s }
        - release: disk
        - expect: { event: { notice: { method: turn/ended, params: { status: interrupted } } } }
    - name: out-of-date
      steps:
        - fault: { by: runtime, before: { rename: "*/sessions/*" }, nth: 2, do: { error: ENOSPC } }
        - prompt: { session: s, text: hello }
          ok: { status: started }
        - expect: { event: { log: { level: warn, message: "a session's record is out of date", fields: { session: s } } } }
    - name: queued-prompt-waits-for-the-store
      steps:
        - prompt: { session: s, text: hello }
        - expect: { event: { opencode.started: {} } }
        - prompt: { session: s, message: B, text: later, during_turn: wait }
        - fault: { by: runtime, before: { rename: "*/sessions/*" }, do: { error: ENOSPC } }
        - interrupt: { session: s }
        - expect: { event: { log: { message: a queued prompt must wait for the store } }, as: failed }
        # The session is idle, but a newer prompt does not overtake.
        - prompt: { session: s, message: C, text: last }
          ok: { status: queued }
        - expect: { event: { notice: { method: prompt/sent, params: { message: B } } }, since: failed, within: 1s }
steps:
  - open-session: { session: s }
    ok: { pid: { $save: pid } }
  - expect: { file: runtime/store/sessions/s.json, json: { record: { spawn: { process: { pid: $pid }, leased: false } } } }
  - ${case.steps}
  - stop-session: { session: s }
