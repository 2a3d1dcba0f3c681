# One run's login was displaced by another's copy-back, and so was that one's draft.
format: 1
id: login-put-aside-by-another-run
seed: 20034790
best-effort: true
given:
  settings: { runs: { link_silence: 3s, link_timeout: 500ms, lock_retry: 200ms } }
  sandboxes: { box-a: { agent: [] }, box-b: {}, box-c: { agent: [] } }
  files: { home/.codex/auth.json: {}, project/a.txt: first, project/notes.txt: notes, project/logo.bin: {}, project/d/e.txt: deep, project-guide/AGENTS.md: guide, project/private.txt: {}, project/tool.sh: {}, home/.codex/config.toml: "model = \"large\"", home/.codex/AGENTS.md: "Be brief." }
steps:
  - run: { sandbox: box-c, as: runs-1, instructions: project-guide, bridge: true, workspace: project }
  - write: { file: home/.codex/auth.json, json: { tokens: { account_id: ann, refresh_token: rt_000002 }, last_refresh: "2025-12-01T23:00:00Z" } }
  - sandboxes: { box-c: { agent: [refresh, { write: { workspace/a.txt: runs-2, instructions/AGENTS.md: runs-2 } }, { sleep: 10s }] } }
  - run: { as: runs-2, sandbox: box-c, workspace: project, bridge: true }
  - wait: 1ms
  - freeze: sandbox
  - wait: 3.5s
  - thaw: sandbox
  - cancel-run: {}
  - sandboxes: { box-a: { agent: [{ write: { workspace/b/c.txt: runs-3-0-box-a } }, { sleep: 10ms }] } }
  - run: { as: runs-3-0-box-a, sandbox: box-a, workspace: project }
  - sandboxes: { box-b: { agent: [{ write: { workspace/b/c.txt: runs-3-0-box-b } }, { sleep: 10ms }] } }
  - run: { as: runs-3-0-box-b, sandbox: box-b, workspace: project }
  - sandboxes: { box-c: { agent: [{ write: { workspace/b/c.txt: runs-3-0-box-c } }, { sleep: 10ms }] } }
  - run: { as: runs-3-0-box-c, sandbox: box-c, workspace: project }
  - wait: 12ms
  - write: { file: sandboxes/box-a/home/auth.json, text: "{\"tokens\":{\"account_id\":\"ann\",\"refresh_" }
  - write: { file: home/.codex/auth.json, json: { tokens: { account_id: ann, refresh_token: rt_000004 }, last_refresh: "2025-12-01T23:00:00Z" } }
  - wait: 1ms
  - sandboxes: { box-a: { agent: [{ sleep: 100ms }, refresh, { sleep: 100ms }] } }
  - run: { as: runs-5-0, sandbox: box-a }
  - sandboxes: { box-b: { agent: [{ sleep: 250ms }] } }
  - run: { as: runs-5-1, sandbox: box-b }
  - sandboxes: {}
  - run: { as: runs-5-2 }
  - fault: { by: runtime, before: { file-open: home/.codex* }, do: { delay: 1ms } }
