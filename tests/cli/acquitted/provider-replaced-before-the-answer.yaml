# The provider died and a waiting prompt got another, while the answer that named the first was on its way.
format: 1
id: provider-replaced-before-the-answer
seed: 11011762
best-effort: true
given:
  files: { home/.codex/auth.json: {}, project/a.txt: first, project/notes.txt: notes, project/logo.bin: {}, project/d/e.txt: deep, project/private.txt: {}, project/tool.sh: {}, home/.codex/config.toml: "model = \"large\"" }
  scripts: { codex: { turns: [{ do: [{ say: working }, stall] }], ignores: [end-of-input] } }
  env: {}
  sandboxes: { box-a: { agent: [] }, box-b: {} }
steps:
  - open-session: { session: chat-a, provider: codex }
  - run: { as: runs-1, sandbox: box-a, workspace: project }
  - open-session: { session: chat-a, model: fake/large, as: sessions-2 }
  - stop-session: {}
  - prompt: { session: chat-a, text: "say-failing sessions-12", as: sessions-13 }
  - prompt: { session: chat-a, text: "say-endless sessions-14", during_turn: wait }
  - open-session: { session: chat-a, effort: high, as: sessions-16 }
  - fault: { by: codex, after: { frame: codex.stdout }, nth: 3, do: kill }
