format: 1
seed: 7
turns:
  - { when: long, do: [{ say: { $repeat: "word ", times: 3 } }] }
otherwise: [{ think: Hm. }, { stream: { text: From the script., chunk: 4, every: 1ms } }]
faults:
  - { on: { provider: $any }, do: { split: random } }
launches:
  - faults: { on: start, do: { exit: 3 } }
  - {}
