format: 1
id: OPENCODE-ABORT-3
summary: An abort of an idle session succeeds, and does not touch the next turn.
level: should
rests-on: Hosts whose abort crosses the end of a turn
harm: Pressing Stop a moment late shows an error, or kills the next message.
after: serving
broken-by:
  on: { reply-to: { method: POST, path: { $ends: /abort } } }
  do: { set: { /status: 500 } }
steps:
  - open
  - abort
  - begin
  - answered
