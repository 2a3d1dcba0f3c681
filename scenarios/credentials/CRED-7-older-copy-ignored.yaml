# Copying back without looking would put a spent refresh token in the user's file.
format: 1
id: CRED-7
summary: An older credential in the sandbox leaves the user's alone.
like: CRED-5
given:
  files:
    home/.codex/auth.json: { text: "${at2}", mode: "0600" }
  sandboxes:
    box: { agent: [{ write: { home/auth.json: "${at1}" } }] }
steps:
  - run: { sandbox: box }
  - expect: { file: home/.codex/auth.json, text: "${at2}", mode: "0600" }
