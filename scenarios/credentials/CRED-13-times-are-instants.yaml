# As text, 03:00+02:00 sorts after 02:00Z. It is an hour earlier.
format: 1
id: CRED-13
summary: Refresh times in different zones compare as instants.
like: CRED-5
given:
  files:
    home/.codex/auth.json: { text: "${at2}", mode: "0600" }
  sandboxes:
    box:
      agent:
        - write:
            home/auth.json:
              { tokens: { account_id: ann, refresh_token: refresh-abroad }, last_refresh: "2025-12-01T03:00:00+02:00" }
steps:
  - run: { sandbox: box }
  - expect: { file: home/.codex/auth.json, text: "${at2}" }
