# A long prompt sent as plain keys lost its beginning, or had its Enter taken as part of the paste.
# The host had finished writing, and so believed that the turn had begun.
format: 1
id: FIELD-29
summary: A prompt goes in as one bracketed paste and a separate Enter, and counts only once all of it is recorded.
like: OWN-1
given:
  settings: { ownership: { proof_timeout: 3s } }
sweep:
  size: [1204, 4052]
steps:
  - adopt: { session: s, pane: p, thread: $thread }
  - terminal-prompt: { as: x, session: s, text: { $repeat: "a bc", size: $size } }
  - expect: { result: x, ok: { status: started } }
  - expect: { events: { tui.turn: {} }, are: [{ tui.turn: { text: { $repeat: "a bc", size: $size } } }] }
  - expect:
      order:
        - { pty-write: { text: { $starts: "\e[200~" } }, actor: x }
        - { pty-write: { text: "\r" }, actor: x }
  - tell: { to: p, set: { keeps-last: 182 } }
  - terminal-prompt: { session: s, text: { $repeat: "a bc", size: $size } }
    error: prompt-unconfirmed
  - terminal-prompt: { session: s, text: "ends the paste \e[201~ early" }
    error: { code: bad-request, message: { $contains: control characters } }
