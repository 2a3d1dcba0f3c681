# The home was sent to the sandbox, and nothing ever looked at it again.
format: 1
id: CRED-4
summary: The home is provisioned before the provider starts, and read back during restore.
like: CRED-5
given:
  files:
    home/.codex/auth.json: { text: "${at2}", mode: "0600" }
    home/.codex/config.toml: model = "gpt-5"
  sandboxes:
    box: { agent: [pause, { write: { home/auth.json: "${at1}" } }] }
steps:
  - run: { as: r, sandbox: box }
  - expect: { event: { agent.paused: {} } }
  - expect: { file: sandboxes/box/home/auth.json, text: "${at2}", mode: "0600" }
  - expect: { file: sandboxes/box/home/config.toml, text: model = "gpt-5" }
  - tell: { to: agent }
  - expect: { result: r, ok: { status: succeeded } }
  - expect:
      order:
        - sandbox.call: { op: write, path: home/auth.json }
        - { spawn: {}, by: sandbox }
        - sandbox.call: { op: download, path: instructions }
        - sandbox.call: { op: read, path: home/auth.json }
  - expect: { file: home/.codex/auth.json, text: "${at2}" }
