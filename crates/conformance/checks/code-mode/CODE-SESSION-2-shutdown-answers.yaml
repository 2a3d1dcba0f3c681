format: 1
id: CODE-SESSION-2
summary: A shutdown answers the open requests of its session, and leaves other sessions alone.
level: should
rests-on: Clients that wait for every reply
harm: A turn hangs on a session that is gone.
after: opened
alone: true
broken-by: { on: { provider: { type: execute/initialResponse, id: 3 } }, do: drop }
steps:
  - open: { id: 2, session: t }
  - execute: { id: 3, source: "${hang}" }
  - replied: { id: 3, is: { status: ok } }
  - shut-down: 4
  - responded: { id: 3, is: { Terminated: $any } }
  - run: { id: 5, session: t, source: 'text("alive")', gives: [{ text: alive }] }
