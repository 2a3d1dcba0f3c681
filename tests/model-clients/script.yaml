format: 1
turns:
  - { when: "[words]", do: [{ think: Hm. }, { stream: { text: "Café ☕ is open.", chunk: 3 } }] }
  - { when: "[nothing]", do: [] }
  - { when: "[limit]", do: [{ say: So }, { stop: max-tokens }] }
  - { when: "[shell]", do: [{ shell: ls }, echo-result] }
  - { when: "[parallel]", do: [{ say: Both. }, { parallel: [{ shell: ls }, { read: a.txt }] }, echo-result] }
  - { when: "[write]", do: { write: { path: a.txt, text: "one\n" } } }
  - { when: "[subagent]", do: [{ subagent: { prompt: Count them, do: { say: Seven } } }, echo-result] }
  - { when: "[attachments]", do: list-attachments }
  - { when: "[signed out]", do: { fail: { status: 401, message: Sign in } } }
  - { when: "[busy]", do: [{ fail: { status: 429, times: 1, retry-after: 1500ms } }, { say: At last }] }
  - { when: "[breaks]", do: [{ say: Half }, { fail: { status: 500, message: It broke } }] }
  - { when: "[cut]", do: [{ say: Half }, cut-off] }
  - { when: "[full]", do: [compact, { shell: ls }, { say: Compacted }] }
  - { when: "[overflow]", do: [overflow, { say: Shorter }] }
otherwise: echo
