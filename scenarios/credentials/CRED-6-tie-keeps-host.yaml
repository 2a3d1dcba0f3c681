# With equal refresh times nothing says that the sandbox's tokens are the live ones.
format: 1
id: CRED-6
summary: On equal refresh times the user's file stays.
like: CRED-5
given:
  files:
    home/.codex/auth.json: { text: "${at2}", mode: "0600" }
  sandboxes:
    box:
      agent:
        - write:
            home/auth.json:
              { tokens: { account_id: ann, refresh_token: refresh-other }, last_refresh: "2025-12-01T02:00:00Z" }
steps:
  - run: { sandbox: box }
  - expect: { file: home/.codex/auth.json, text: "${at2}", mode: "0600" }
