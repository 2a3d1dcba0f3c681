# Codex reads its stdin for the prompt `-`, and no argument can hold a NUL.
format: 1
id: RUN-26
summary: A prompt is an argument wherever it can be one, and otherwise the provider's stdin.
sweep:
  case:
    - { name: longest, prompt: { $repeat: x, size: 128KiB-1 }, last: { $len: 131071 }, stdin: null }
    - { name: dash, prompt: "-", last: "-", stdin: "-" }
    - { name: nul, prompt: "a\0b", last: "-", stdin: "a\0b" }
given:
  sandboxes: { box: {} }
steps:
  - run: { sandbox: box, prompt: $case.prompt }
    ok: { status: succeeded }
  - expect: { events: { spawn: {}, by: sandbox }, are: [{ args: { $last: $case.last } }] }
  - expect: { events: { tcp-write: {}, by: runtime }, joined: { /text: { $contains: { $join: ['"stdin":', { $json: $case.stdin }] } } } }
