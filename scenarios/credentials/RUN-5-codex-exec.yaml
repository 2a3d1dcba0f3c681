# The other scenarios put a scripted agent in Codex's place. This one starts the command itself.
format: 1
id: RUN-5
summary: A run starts `codex exec` with the prompt, and returns what it printed.
given:
  scripts: { codex: { turns: [[{ say: All tests pass. }]] } }
  sandboxes: { box: {} }
steps:
  - run: { sandbox: box, prompt: --version }
    ok: { status: succeeded, exit: { code: 0 }, output: { $contains: All tests pass. } }
