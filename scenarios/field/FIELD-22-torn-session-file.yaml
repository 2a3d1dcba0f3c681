# A crash damaged one record of the provider's session file. A resume stopped reading there, or the next
# record was joined to the fragment and lost.
format: 1
id: FIELD-22
summary: A damaged record is skipped with a warning, and the records before and after it are kept.
sweep:
  damage:
    - { name: zeros, text: { $join: [ { $repeat: "\0", size: 300 }, "\n" ] } }
    - { name: half-a-record, text: '{"timestamp":"2026-01-01T00:00:00.000Z","type":"resp' }
given:
  scripts: { codex: { otherwise: [echo] } }
steps:
  - open-session: { session: s, provider: codex, env: { CODEX_HOME: "${root}/codex-home" } }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, text: before }
  - expect: { event: { notice: { method: turn/ended } } }
  - stop-session: { session: s }
  - write: { file: codex-home/sessions/*/*/*/*.jsonl, append: true, text: "${damage.text}" }
  - prompt: { session: s, text: after }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect: { event: { frame: { stream: stderr, text: { $contains: damaged record } } } }
  - stop-session: { session: s }
  - start: { program: codex, as: reader, args: [app-server], env: { CODEX_HOME: "${root}/codex-home" } }
  - send: { to: reader, json: { id: a, method: initialize, params: { clientInfo: { name: test, version: "1" } } } }
  - send: { to: reader, json: { id: b, method: thread/resume, params: { threadId: "${thread}" } } }
  - expect:
      event:
        frame:
          json:
            id: b
            result:
              thread:
                turns:
                  - { status: completed, items: [ { type: userMessage }, { text: before } ] }
                  - { status: completed, items: [ { type: userMessage }, { text: after } ] }
