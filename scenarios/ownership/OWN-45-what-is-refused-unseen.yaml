# Codex would take these prompts for commands, and a thread id becomes part of a file's name.
format: 1
id: OWN-45
summary: A prompt that Codex would act on, or a thread id that is no UUID, is refused with no key typed.
after: OWN-1
vars:
  no_prompt: { code: bad-request, message: { $starts: a prompt must not } }
  no_thread: { code: bad-request, message: { $ends: which is a UUID } }
steps:
  - moment: live
  - { terminal-prompt: { session: s, text: " \n" }, error: $no_prompt }
  - { terminal-prompt: { session: s, text: " /quit" }, error: $no_prompt }
  - { terminal-prompt: { session: s, text: "!ls" }, error: $no_prompt }
  - { terminal-prompt: { session: s, text: "one\rtwo" }, error: $no_prompt }
  - { adopt: { session: t, pane: p, thread: 0199a213-81c0-7800-8aa1-bbab2a035a5 }, error: $no_thread }
  - { adopt: { session: t, pane: p, thread: 0199a213-81c0-7800-8aa1-bbab2a035a533 }, error: $no_thread }
  - { adopt: { session: t, pane: p, thread: 0199a213-81c0-7800-8aa1-bbab2a035a5z }, error: $no_thread }
  - { adopt: { session: t, pane: p, thread: 0199a21-381c0-7800-8aa1-bbab2a035a53 }, error: $no_thread }
  - type: { pane: p, text: draft }
  - terminal-prompt: { session: s, text: Hello }
    error: input-busy
  - expect: { events: { pty-write: {} }, since: live, are: [{ text: draft }] }
  - type: { pane: p, text: "\x15" }
  - terminal-prompt: { session: s, text: " a/b!\r\n\tc\n" }
    ok: { status: started }
  - expect: { events: { tui.turn: {} }, are: [{ text: "a/b!\n\tc" }] }
