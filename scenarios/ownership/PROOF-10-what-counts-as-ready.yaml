# A puppet draws the screens here, so that each sign of a Codex that is ready stands alone.
format: 1
id: PROOF-10
summary: Codex is ready once it shows its banner or its footer, unless a status line says that it works.
given:
  programs: { codex: puppet }
  settings: { ownership: { ready_timeout: 500ms } }
vars:
  banner: "│ model: gpt │\r\n│ directory: ~ │\r\n"
  working: "• Working (1m 5s • esc to interrupt)\r\n"
sweep:
  screen:
    - { name: banner, text: $banner, ready: true }
    - { name: half-a-banner, text: "│ model: gpt │\r\n", ready: false }
    - { name: other-half, text: "│ directory: ~ │\r\n", ready: false }
    - { name: model-loading, text: "│ model: loading │\r\n│ directory: ~ │\r\n", ready: false }
    - { name: footer, text: "› \r\n  gpt · ~\e[A", ready: true }
    - { name: footer-of-shortcuts, text: "› \r\n  ← for agents · ? for shortcuts\e[A", ready: false }
    - { name: no-footer, text: "› \r\n  starting\e[A", ready: false }
    - { name: footer-without-input-line, text: "$ \r\n  gpt · ~\e[A", ready: false }
    - { name: dot-in-the-input, text: "\r\n› gpt · ~", ready: false }
    - { name: working, text: "${banner}${working}› ", ready: false }
    - { name: working-above-a-later-prompt, text: "${banner}${working}› Next\r\n› ", ready: true }
    - { name: working-above-a-menu, text: "${banner}${working}› 1. Yes\r\n  2. No", ready: false }
    - { name: indented-quote, text: "${banner}  ${working}› ", ready: true }
    - { name: time-without-unit, text: "${banner}• Step (5 • esc to interrupt)\r\n› ", ready: true }
    - { name: time-without-number, text: "${banner}• Step (yes • esc to interrupt)\r\n› ", ready: true }
    - { name: status-tabs, text: "  ←/→ tabs · esc close\r\n", ready: true }
    - { name: other-tabs, text: "  ←/→ tabs", ready: false }
    - { name: other-dialog, text: "  esc close", ready: false }
steps:
  - launch-tab: { as: x, session: s }
  - send: { from: codex, raw: $screen.text }
  - expect: { result: x, ok: { ready: $screen.ready } }
