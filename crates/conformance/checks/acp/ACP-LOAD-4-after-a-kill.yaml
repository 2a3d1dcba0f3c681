format: 1
id: ACP-LOAD-4
summary: A session whose agent was killed in a turn can be loaded and used, with its finished turns.
level: should
rests-on: Hosts that restart a crashed agent
harm: A crash costs the user the whole thread.
after: connected
alone: true
broken-by: { on: { host: { method: session/load } }, do: { set: { /params/sessionId: gone } } }
steps:
  - needs-load
  - new-session
  - turn: { text: The word is walrus }
  - begin: { acts: [ { say: Half a }, stall ] }
  - wait: 300ms
  - connect
  - load
  - loaded
  - remembers: walrus
