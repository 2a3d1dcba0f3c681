# A value nested past what the other side's parser takes would end the connection, and every session on it.
format: 1
id: CELL-38
summary: A tool's input may be 64 levels deep, and one that is deeper fails by itself.
sweep:
  wrap:
    - { name: lists, in: "[value]" }
    - { name: objects, in: "({ value })" }
  depth:
    - { name: at-the-limit, levels: 63, error: null }
    - { name: past-it, levels: 64, error: { $contains: nested more than 64 } }
steps:
  - answer: { callback: tool/call, result: null }
  - cell-execute:
      session: s
      tools: [{ name: deep }]
      source: "let value = 0; for (let i = 0; i < ${depth.levels}; i++) value = ${wrap.in}; await tools.deep({ value })"
    ok: { state: result, error: $depth.error }
