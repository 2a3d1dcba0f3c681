# Until the release of a dead owner is stored, its lease still says `live`, and under a shell its pty lives on.
format: 1
id: OWN-58
summary: An owner that has exited counts as gone while its lease still names it.
after: OWN-1
steps:
  - handoff: { session: s, to: terminal }
    ok: { fence: 1 }
  - fault: { by: runtime, before: { file-write: "*/leases/*" }, do: { error: ENOSPC } }
  - kill: p
  - expect: { event: { log: { message: a lease was not updated } } }
  - get-owner: { session: s }
    ok: { status: live, fence: 1 }
  - terminal-status: { session: s }
    ok: { status: exited }
  - terminal-prompt: { session: s, text: Hello }
    error: no-terminal
  - handoff: { session: s, to: terminal }
    ok: { status: live, fence: 3, owner: { adopted: false } }
