# The simplest cell. The first execute has to start the server and open the session by itself.
format: 1
id: CELL-1
summary: A script that only stores a value gives an empty result.
steps:
  - cell-execute: { session: s, call_id: call-1, source: 'store("key", "persisted")' }
    ok: { cell: "1", state: result, output: [], error: null }
