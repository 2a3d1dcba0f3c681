# Provisioning overwrites the sandbox's workspace, which may hold the only copy of an agent's work.
format: 1
id: RUN-6
summary: A sandbox whose work cannot be brought home takes no new run until it can.
like: CRED-5
given:
  settings: { runs: { folder_limit: 8 } }
  files:
    large/a.txt: "123456789"
  sandboxes:
    box: { agent: [{ write: { home/auth.json: "${at2}", workspace/work.txt: more than eight bytes } }] }
steps:
  - run: { sandbox: box, workspace: large }
    error: { code: too-large, message: { $starts: provision } }
  - run: { sandbox: box, workspace: project }
    error: { code: too-large, message: { $starts: restore } }
  - expect: { file: home/.codex/auth.json, text: "${at2}" }
  - run: { sandbox: box }
    error: { code: unfinished-run }
  - expect: { file: sandboxes/box/workspace/work.txt, text: more than eight bytes }

  - settings: { runs: { folder_limit: 1KiB } }
  - restart: runtime
  - expect: { event: { notice: { method: run/recovered } } }
  - expect: { file: project/work.txt, text: more than eight bytes }
  - run: { sandbox: box }
    ok: { status: succeeded }
