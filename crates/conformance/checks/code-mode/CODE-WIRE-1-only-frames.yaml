format: 1
id: CODE-WIRE-1
summary: Stdout holds frames and nothing else, from the start to the exit.
level: must
rests-on: The protocol in the Codex source, its codec
harm: The client reads the noise as a length and drops the connection.
after: opened
alone: true
broken-by: { on: { provider: { result: { value: { type: session/closed } } } }, do: [forward, { raw: "Session closed.\n" }] }
steps:
  - execute: { id: 2, source: 'globalThis.console?.log("noise"); throw new Error("it broke")' }
  - responded: { id: 2, is: { Result: $any } }
  - shut-down: 3
  - close: provider
  - exits
  - never: { frame: { stream: stdout, flaw: { $type: string } } }
