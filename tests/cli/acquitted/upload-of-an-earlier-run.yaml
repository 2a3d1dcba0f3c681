# An earlier run's upload reached the sandbox late and was refused. It is not the start of a next run.
format: 1
id: upload-of-an-earlier-run
seed: 13023352
best-effort: true
given:
  sandboxes: { box-b: {} }
  files: { home/.codex/auth.json: { text: "{\"tokens\":{\"account_id\":\"ann\",\"refresh_token\":\"rt_000001\"},\"last_refresh\":\"2025-12-01T00:00:00-05:00\",\"personal_access_token\":\"at-7fce01b2\",\"auth_mode\":\"chatgpt\",\"OPENAI_API_KEY\":\"sk-rt_000001\"}" }, home/.codex/config.toml: "model = \"large\"", home/.codex/AGENTS.md: "Be brief." }
steps:
  - hold: { by: sandbox, before: tcp-read, nth: 7, as: fault-1 }
  - run: { sandbox: box-b, workspace: project }
  - wait: 10s
  - sandboxes: { box-b: { agent: [refresh] } }
  - run: { as: runs-5, sandbox: box-b }
