format: 1
id: CODE-STORE-1
summary: What a cell stores, a later cell of its session loads, and no other session does.
level: must
rests-on: 'Codex''s description of its tools, `exec`: `store` and `load`'
harm: A script loses its data, or reads another conversation's.
after: opened
alone: true
broken-by: { on: { host: { id: 5 } }, do: { set: { /request/sessionId: s } } }
steps:
  - run: { id: 2, source: 'store("key", { n: 1 })', gives: [] }
  - run: { id: 3, source: 'text(load("key").n)', gives: [{ text: "1" }] }
  - open: { id: 4, session: t }
  - run: { id: 5, session: t, source: 'text(typeof load("key"))', gives: [{ text: undefined }] }
