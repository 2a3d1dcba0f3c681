# Reserving waits for the disk, and the user may close the pane meanwhile.
format: 1
id: OWN-42
summary: An adoption whose pane hangs up fails at once, and gives its reservation back.
like: OWN-1
sweep:
  case:
    - { name: while-reserving, at: { rename: "*/leases/*" }, code: no-pane }
    - { name: while-looking-for-codex, at: process-list, code: no-agent-process }
steps:
  - hold: { actor: x, before: $case.at }
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - reached: x
  - kill: p
  - kill: sh
  - release: x
  - expect: { result: x, error: $case.code, within: 1s }
  - get-owner: { session: s }
    ok: { status: released, fence: 1 }
