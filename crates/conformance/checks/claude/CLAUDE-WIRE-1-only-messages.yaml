format: 1
id: CLAUDE-WIRE-1
summary: Every line on stdout is a JSON object with a `type`.
level: must
rests-on: 'The Agent SDK''s reference, StdoutMessage: one JSON object to a line'
harm: A host drops the line, and with it any message that the noise is glued to.
after: connected
alone: true
broken-by: { on: start, do: { raw: "Loading plugins...\n" } }
steps:
  - turn: Say something
  - stop
  - expect: { events: { frame: { stream: stdout } }, each: { json: { type: { $type: string } } } }
