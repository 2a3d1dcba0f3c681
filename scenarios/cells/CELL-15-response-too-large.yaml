# One cell's oversized output must not cost the others their shared connection.
format: 1
id: CELL-15
summary: A response past the frame limit is an error for that request alone.
given:
  settings: { cells: { frame_limit: 64KiB } }
sweep:
  case:
    - { name: one-text, source: 'text("x".repeat(65536))' }
    - { name: many-texts, source: 'for (let i = 0; i < 17; i++) text("x".repeat(4096))' }
    - { name: grows-when-escaped, source: 'text("\0".repeat(16384))' }
steps:
  - cell-execute: { as: other, session: s, tools: [{ name: ask }], source: "text(await tools.ask())" }
  - expect: { event: { callback: { method: tool/call } } }
  - cell-execute: { session: s, source: "${case.source}" }
    error: { code: cell-refused, message: { $contains: size limit of 65536 bytes } }
  - reply: { callback: tool/call, result: still here }
  - expect: { result: other, ok: { cell: "1", state: result, output: [still here] } }
  - never: { frame: { size: { $gt: 64KiB } } }
  - expect: { events: { spawn: { name: cell-host } }, count: 1 }
