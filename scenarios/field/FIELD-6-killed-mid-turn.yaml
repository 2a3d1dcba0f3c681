# A dead provider stayed in the host's table with its turn active, and showed as working for hours.
format: 1
id: FIELD-6
summary: A provider killed mid-turn fails the turn once, and the next prompt starts a new one on the same thread.
sweep:
  provider: [ { name: codex, process: codex }, { name: opencode, process: proxy } ]
given:
  scripts:
    codex: { turns: [ { when: work, do: [ { say: busy }, stall ] } ] }
    opencode: { turns: [ { when: work, do: [ { say: busy }, stall ] } ] }
steps:
  - open-session: { session: s, provider: "${provider.name}" }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, text: work }
    ok: { turn: { $save: turn } }
  - expect: { event: { notice: { method: turn/text } } }
  - kill: ${provider.process}
  - expect: { event: { notice: { method: turn/ended, params: { turn: "${turn}", status: failed } } }, within: 1s }
  - session-status: { session: s }
    ok: { running: false, active_turn: null }
  - prompt: { session: s, text: again }
    ok: { status: started }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect: { events: { notice: { method: turn/ended, params: { turn: "${turn}" } } }, count: 1 }
  - expect: { events: { spawn: { name: "${provider.process}" } }, count: 2 }
  - session-status: { session: s }
    ok: { running: true, thread: "${thread}" }
