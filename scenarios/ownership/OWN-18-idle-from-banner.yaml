# An agent that never reports was taken for busy for ever, although it sat at its banner.
format: 1
id: OWN-18
summary: With no report from the agent, its ready screen means idle and a running turn means busy.
after: OWN-12
given:
  scripts: { codex: { turns: [[stall]] } }
steps:
  - tell: { to: ui, retire-handle: t1 }
  - terminal-status: { session: s }
    ok: { status: idle }
  - wait-idle: { session: s }
    ok: { status: idle }
  - terminal-prompt: { session: s, text: Think }
  - terminal-status: { session: s }
    ok: { status: busy }
