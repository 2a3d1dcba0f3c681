# The queue's rules were worked out from what OpenCode does. This uses nothing that only the fake has, so a
# run with `--provider opencode=…` shows when a new version does something else.
format: 1
id: QUEUE-25
summary: A message queued behind a stalled turn is answered in that turn.
given:
  scripts:
    opencode: { turns: [{ when: first, do: [{ say: working }, stall] }, { when: second, do: [{ say: two }] }] }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: first }
  - expect: { event: { notice: { method: turn/text, params: { text: working } } } }
  - prompt: { session: s, text: second }
    ok: { status: steered, turn: { $save: turn } }
  - expect: { event: { notice: { method: turn/ended, params: { turn: $turn, status: completed } } } }
  - expect: { events: { notice: { method: turn/text } }, joined: { /params/text: workingtwo } }
  - expect: { events: { log: { message: aborting the turn } }, count: 1 }
