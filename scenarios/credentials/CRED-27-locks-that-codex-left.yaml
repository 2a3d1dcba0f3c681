# Codex leaves its two lock files behind, empty. Copy-back waited 30 s for one of them, and deleted it.
format: 1
id: CRED-27
summary: Codex's lock files cause no wait, and stay.
like: CRED-5
steps:
  - files: { home/.codex/auth.lock: "", home/.codex/auth.json.lock: "" }
  - run: { sandbox: box }
    ok: { status: succeeded }
    within: 1s
  - expect: { file: home/.codex/auth.json, text: "${at2}" }
  - expect: { file: home/.codex, entries: [auth.json, auth.json.lock, auth.lock] }
  - never: { remove: { path: "*.lock" } }
