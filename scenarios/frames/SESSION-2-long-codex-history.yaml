# Codex has no frame limit, and puts the whole history in its reply to a plain resume or read.
format: 1
id: SESSION-2
summary: A Codex thread with 5 MiB of history is restored in small frames.
given:
  scripts: { codex: { otherwise: [ { say: { $repeat: x, size: 1MiB } } ] } }
steps:
  - open-session: { session: s, provider: codex }
    ok: { thread: { $save: thread } }
  - repeat:
      times: 5
      steps:
        - prompt: { session: s, text: more }
        - expect: { event: { notice: { method: turn/ended, params: { status: completed } } }, within: 30s }
  - expect: { events: { frame: { json: { method: item/completed }, size: { $gt: 1MiB } } }, count: { $ge: 5 } }
  - moment: grown
  - restore: { session: s }
    ok: { thread: "${thread}" }
  - expect: { events: { frame: { pipe: codex.stdout } }, since: grown, each: { size: { $lt: 64KiB } } }
