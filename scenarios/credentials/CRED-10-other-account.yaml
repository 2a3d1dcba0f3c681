# An agent that signs in as somebody else must not change who the user is signed in as.
format: 1
id: CRED-10
summary: A newer credential of another account is not copied back.
like: CRED-5
given:
  sandboxes:
    box:
      agent:
        - write:
            home/auth.json:
              { tokens: { account_id: bob, refresh_token: refresh-of-bob }, last_refresh: "2025-12-01T02:00:00Z" }
steps:
  - run: { sandbox: box }
    ok: { status: succeeded }
  - expect: { file: home/.codex/auth.json, text: "${at1}" }
