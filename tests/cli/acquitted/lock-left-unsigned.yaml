# A power loss left a lock with no name in it. One run waits it out, and the other waits for that run.
format: 1
id: lock-left-unsigned
seed: 4
best-effort: true
given:
  files: { home/.codex/auth.json: { text: "{\"tokens\":{\"account_id\":\"ann\",\"refresh_token\":\"rt_000001\"},\"last_refresh\":\"2025-12-01T02:00:00-05:00\",\"personal_access_token\":\"at-7fce01b2\"}" }, home/.codex/config.toml: "model = \"large\"", home/.codex/AGENTS.md: "Be brief." }
steps:
  - fault: { by: runtime, after: { file-open: home/.codex* }, nth: 5, do: power-loss }
  - sandboxes: { box-b: { agent: [refresh] } }
  - run: { sandbox: box-b, share_login: true }
  - sandboxes: { box-a: { agent: [{ sleep: 10ms }] } }
  - run: { as: runs-3-0-box-a, sandbox: box-a }
  - sandboxes: { box-b: { agent: [{ sleep: 10ms }] } }
  - run: { sandbox: box-b }
