# yaml-language-server: $schema=../sessim.schema.json
#
# Make this your own bug's story. `sessim list steps` shows the words, and `sessim explain hold`
# explains one of them.
format: 1
id: first
summary: A provider that crashes during a turn fails that turn, and the session goes on.
given:
  # What the fake Codex does with a prompt that holds the word `slow`.
  scripts:
    codex:
      turns:
        - { when: slow, do: [{ say: Working on it. }, { wait: 1m }] }
steps:
  # A request to the runtime waits for its reply. `ok` checks the reply, and `$save` keeps a part of it.
  - open-session: { session: s, provider: codex }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, text: something slow }
  - expect: { event: { notice: { method: turn/text } } }

  # The fault. Time is simulated, so a wait costs nothing.
  - wait: 30s
  - kill: codex

  # What should follow. Change `failed` to `completed` to see a failure.
  - expect: { event: { notice: { method: turn/ended, params: { status: failed } } }, within: 5s }
  - prompt: { session: s, text: again }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - session-status: { session: s }
    ok: { thread: $thread }
