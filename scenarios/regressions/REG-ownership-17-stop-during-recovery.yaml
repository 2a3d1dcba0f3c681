# The check after a restart replaced the surviving provider, although the caller had just stopped the session.
format: 1
id: REG-ownership-17
summary: A session that is stopped while its lease is being checked stays stopped.
given:
  scripts: { codex: { ignores: [term, end-of-input] } }
steps:
  - open-session: { session: s, provider: codex }
  - moment: restart
  - restart: runtime
  - settle
  - stop-session: { session: s }
  - wait: 1s
  - never: { event: { spawn: {}, by: runtime }, since: restart }
  - get-owner: { session: s }
    ok: { status: released }
  - open-session: { session: s }
