# The agent was killed mid-task and its shell lived on, so the host went on reporting a working agent.
format: 1
id: FIELD-30
summary: An agent that dies under a shell is noticed at once, and its task is failed.
after: OWN-1
given:
  scripts: { codex: { turns: [[stall]] } }
steps:
  - terminal-prompt: { session: s, text: A long task }
  - report-agent: { pane: p, state: working }
  - kill: p
  - expect: { event: { notice: { method: owner/exited, params: { session: s, turn_lost: true } } }, within: 500ms }
  - expect: { process: sh, is: { alive: true } }
  - terminal-status: { session: s }
    ok: { status: exited }
  - get-owner: { session: s }
    ok: { status: released, fence: 2 }
  - terminal-prompt: { session: s, text: "rm -rf project" }
    error: no-terminal
  - type: { pane: p, text: "mine again\r" }
  - expect: { events: { shell.line: {} }, are: [{ shell.line: { text: mine again } }] }
