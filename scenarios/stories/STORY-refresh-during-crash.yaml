# Codex refreshes its login in a sandbox while the runtime is down. The host's token is spent from
# then on, so the next runtime must fetch the new one before it provisions anything.
format: 1
id: STORY-refresh-during-crash
summary: A login refreshed while the runtime is down reaches the host, and the open session resumes.
like: CRED-5
sweep:
  crash:
    - { name: kill, steps: [{ kill: runtime }] }
    - { name: power-loss, steps: [power-loss] }
given:
  sandboxes:
    box: { agent: [pause, refresh, { write: { workspace/notes.txt: half done } }, pause] }
    next: { agent: [refresh] }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - run: { as: r, sandbox: box, workspace: project }
  - expect: { event: { agent.paused: {} } }
  - ${crash.steps}
  - expect: { result: r, error: { code: lost } }
  - tell: { to: agent }
  - expect: { event: { agent.paused: {} } }

  - restart: runtime
  - run: { as: next, sandbox: next }
  - restore: { session: s }
    ok: { thread: "${thread}" }
  - expect: { result: next, ok: { status: succeeded } }
  - expect: { file: home/.codex/auth.json, json: { tokens: { refresh_token: refresh-0100-next-next } }, mode: "0600" }
  - expect: { file: project/notes.txt, text: half done }
  - expect: { process: agent#1, is: { alive: false } }
  - prompt: { session: s, text: hello }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
