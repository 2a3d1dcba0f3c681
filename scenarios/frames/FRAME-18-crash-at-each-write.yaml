# After a crash, a session came back on a new thread, or its last prompt ran twice.
format: 1
id: FRAME-18
summary: Whichever durable write a crash follows, the thread is kept and no prompt is sent twice.
sweep:
  how: [kill, power-loss]
  case:
    - { name: long-history, size: 5MiB, at: { rename: "*store/sessions/*" } }
    - name: every-step
      size: 10
      at: [ { file-write: "*store/sessions/*" }, { rename: "*store/sessions/*" }, { file-sync: "*store/sessions" }, pipe-write ]
given:
  scripts: { opencode: { otherwise: [ { say: { $repeat: x, size: "${case.size}" } } ] } }
steps:
  - fault: { by: runtime, after: "${case.at}", nth: each, do: "${how}" }
  # Each of these may be cut off. INV-6 holds every later answer to the first thread that one reports.
  - open-session: { as: open, session: s }
  - expect: { result: open }
  - prompt: { as: first, session: s, message: a, text: hello }
  - expect: { result: first }
  - wait: 1s
  - restore: { as: restore, session: s }
  - expect: { result: restore }
  - heal
  - restart: runtime
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - expect:
      events: { reply: { result: { thread: $any } } }
      each: { result: { thread: "${thread}" } }
  # A caller that lost its answer asks again under the same id.
  - prompt: { as: again, session: s, message: a, text: hello }
  - expect: { result: again }
  - expect: { events: { frame: { json: { method: turn/start } } }, count: { $le: 1 } }
  - expect:
      events: { reply: { id: again } }
      are: [ { $or: [ { result: { status: started } }, { error: { code: maybe-delivered } } ] } ]
