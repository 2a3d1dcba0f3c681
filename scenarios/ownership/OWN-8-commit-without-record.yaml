# The commit step once made up a lease when it found none, so an owner appeared that nobody had reserved.
format: 1
id: OWN-8
summary: Committing an owner with no reservation is refused and writes nothing.
like: OWN-1
steps:
  - commit-owner: { session: s, pane: p, thread: $thread, fence: 1, token: made-up }
    error: no-record
  - never: { file-write: {}, by: runtime }
  - get-owner: { session: s }
    error: no-record
