# Linux refuses an argument of 128 KiB, and the prompt was one.
format: 1
id: RUN-15
summary: A prompt that is too long for a command line goes to the provider's stdin.
sweep:
  size: [128KiB-1, 128KiB]
given:
  scripts: { codex: { turns: [{ when: at the end, do: [{ say: I read it all. }] }] } }
  sandboxes: { box: {} }
steps:
  - run: { sandbox: box, prompt: { $repeat: "at the end", size: $size } }
    ok: { status: succeeded, output: { $contains: I read it all. } }
