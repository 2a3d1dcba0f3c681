# A proxy reports what its killed predecessor gave up, and then the power fails.
format: 1
id: given-up-before-a-power-loss
seed: 3205177
best-effort: true
given:
  scripts: { opencode: { turns: [{ do: [stall] }] } }
steps:
  - cell-execute: { session: cells-b, source: "text(\"t4\")" }
  - open-session: { session: queue-b }
  - tell: { to: opencode }
  - prompt: { session: queue-b, text: task-endless }
  - prompt: { session: queue-b, text: task-failing }
  - fault: { by: proxy, after: { rename: "*/queue/*" }, do: kill }
  - fault: { by: proxy, after: rename, do: power-loss }
  - interrupt: { session: queue-b }
  - restore: { session: queue-b }
  - prompt: { session: queue-b, text: task-slow }
