# A rename over the link would give this agent a private login, and leave the shared one spent.
format: 1
id: CRED-21
summary: Copy-back through a symbolic link replaces the shared file and keeps the link.
like: CRED-5
given:
  files:
    agents/a/auth.json: { link: home/.codex/auth.json }
steps:
  - run: { sandbox: box, home: agents/a }
  - expect: { file: home/.codex/auth.json, text: "${at2}", mode: "0600" }
  - expect: { file: agents/a/auth.json, link: { $ends: home/.codex/auth.json } }
  - expect: { file: agents/a/auth.json, text: "${at2}" }
  - expect: { event: { file-open: { path: home/.codex/auth.json.lock, error: null } } }
