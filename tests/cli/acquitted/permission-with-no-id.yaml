# An event that names no request and no permission is not one that the caller must get as it is.
format: 1
id: permission-with-no-id
seed: 0
best-effort: true
given:
  scripts: { opencode: { turns: [{ do: [stall] }] } }
steps:
  - open-session: { session: queue-3 }
  - prompt: { session: queue-3, text: task-endless }
  - tell: { emit: [{ type: permission.asked }], to: opencode }
