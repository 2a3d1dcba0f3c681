# Restore once ran first, and its failure meant that the agent's instructions were never collected.
format: 1
id: CRED-1
summary: Collect runs before a restore that fails, and the run raises the restore error.
given:
  files:
    home/.codex/auth.json: { text: "{}", mode: "0600" }
    rules/AGENTS.md: Be brief.
  sandboxes:
    box: { agent: [{ write: { instructions/AGENTS.md: Be very brief. } }] }
steps:
  - fault: { by: sandbox, before: { list-dir: "*/box/workspace" }, nth: 2, do: { error: EIO } }
  - run: { sandbox: box, instructions: rules }
    error: { code: restore-failed, message: { $contains: Input/output error } }
  - expect:
      events: { sandbox.call: { op: download } }
      are: [{ path: instructions, error: null }, { path: workspace, error: io }]
  - expect: { file: rules/AGENTS.md, text: Be very brief. }
