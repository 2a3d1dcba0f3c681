format: 1
id: CODE-SESSION-1
summary: A request for an unknown session, or a second open, is an error for that request alone.
level: should
rests-on: Clients that share one host among sessions
harm: One session's mistake ends all the others.
after: opened
alone: true
broken-by: { on: { provider: { result: { status: error } } }, do: [forward, { exit: 1 }] }
steps:
  - execute: { id: 2, session: unknown, source: "" }
  - replied: { id: 2, is: { status: error } }
  - ask: { id: 3, request: { method: session/open, sessionId: s } }
  - replied: { id: 3, is: { status: error } }
  - run: { id: 4, source: 'text("alive")', gives: [{ text: alive }] }
