# What is left of a line that is too long must not be taken for the next request.
format: 1
id: STORY-longest-line
summary: A line of 64 MiB is read, and one that is a byte longer is passed over.
sweep:
  case:
    - { name: at-the-limit, size: 64MiB-1, says: not a JSON object }
    - { name: past-it, size: 64MiB, says: at most 67108864 bytes }
steps:
  - start: { program: runtime }
  - send: { to: runtime, raw: x }
  - send: { to: runtime, text: { $repeat: x, size: $case.size } }
  - cell-shutdown: { session: s }
  - expect:
      events: { frame: { stream: stdout } }
      are: [{ json: { id: null, error: { message: { $contains: $case.says } } } }, { json: { result: {} } }]
