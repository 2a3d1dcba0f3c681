# Any program can put a mark on a pty. Only one that was signed with this store's key counts.
format: 1
id: OWN-41
summary: A mark that was signed with another key is no mark, however little the keys differ.
like: OWN-1
given:
  files: { runtime/store/keys/owner-mark.json: { json: { format: 1, record: { key: key-b } } } }
sweep:
  other: [key-c, key-f]
steps:
  - adopt: { session: s, pane: p, thread: $thread }
  - kill: runtime
  - write: { file: runtime/store/keys/owner-mark.json, json: { format: 1, record: { key: $other } } }
  - restart: runtime
  - list-panes: {}
    ok: { panes: [{ mark: null }] }
  - recover-owner: { session: s }
    error: { code: reconciling, message: { $contains: 0 ptys have the owner mark } }
  # The pane is not known to be the owner's, so it is not closed either.
  - close-terminal: { session: s }
    error: reconciling
  - kill: runtime
  - write: { file: runtime/store/keys/owner-mark.json, json: { format: 1, record: { key: key-b } } }
  - restart: runtime
  - recover-owner: { session: s }
    ok: { status: live, stage: null, fence: 1 }
  - list-panes: {}
    ok: { panes: [{ mark: { session: s, thread: $thread } }] }
