format: 1
id: OPENCODE2-INTERRUPT-3
summary: An interrupt of an idle session says that it found nothing, and does not touch the next turn.
level: must
rests-on: The OpenAPI document at /openapi.json, session.interrupt
harm: Pressing Stop a moment late shows an error, or kills the next message.
after: serving
broken-by:
  on: { reply-to: { method: POST, path: { $ends: /interrupt } } }
  do: { set: { /body/interrupted: true } }
steps:
  - open
  - interrupt: { found: false }
  - begin
  - ended
