# Legal but awkward bytes. HOST-1 is the plain exchange that all other checks depend on.
format: 1
provider: within-its-rights
checks:
  - id: HOST-1
    summary: A plain turn's reply is printed, and the host exits 0.
    harm: Nothing works.
    exposes: loses-the-reply

  - id: FIELD-1
    summary: A 512 KiB reply arrives whole.
    harm: The reader dies on a long line, and the turn streams forever.
    exposes: caps-lines-at-64k
    reply: { $join: [Long, { $repeat: " reply", size: 512KiB }, " ends."] }

  - id: HOST-225
    summary: A long reply arrives whole through a pipe that is read slowly.
    harm: In `host | less`, or under another program, the reply is cut off with status 0.
    exposes: exits-with-output-unwritten
    host: application
    piped: true
    reply: { $join: [Long, { $repeat: " reply", size: 400KiB }, " ends."] }

  - id: HOST-14
    level: should
    summary: A 1.5 MiB reply arrives whole.
    harm: An echoed image or a generated file fails the turn.
    rests-on: FIELD-1
    exposes: caps-lines-at-64k
    reply: { $join: [Long, { $repeat: " reply", size: 1536KiB }, " ends."] }

  - id: HOST-2
    summary: A 12 MiB message is read, or refused with an error.
    harm: One pasted image hangs the session.
    rests-on: FIELD-1
    exposes: caps-lines-at-64k
    faults: { on: "${end}", do: { pad: 12MiB } }
    outcome: reply-or-failure

  - id: FIELD-3
    summary: A character that is split between reads stays whole.
    harm: Replies hold U+FFFD at random.
    exposes: decodes-each-read
    mix: aside
    reply: Grüße, 世界 🌍.
    faults: { on: { provider: $any }, do: { split: characters } }

  - id: FIELD-4
    summary: U+2028, U+2029 and U+0085 inside a string do not end a line.
    harm: A message that holds one is cut in two and lost.
    exposes: splits-on-unicode-breaks
    mix: text
    reply: "One\u2028two\u2029three\u0085four."

  - id: HOST-3
    summary: A message may arrive in several reads.
    harm: Messages are lost whenever the machine is busy.
    exposes: takes-a-read-for-a-message
    mix: aside
    faults: { on: { provider: $any }, do: { split: random } }

  - id: HOST-4
    summary: Several messages may arrive in one read.
    harm: The end of a fast turn goes unnoticed.
    exposes: takes-one-message-a-read
    mix: aside
    faults:
      - { on: "${text}", do: join }
      - { on: "${before-end}", do: join, optional: true }

  - id: HOST-5
    level: should
    summary: Lines may end in CRLF.
    harm: A provider behind a terminal or a Windows shim cannot be used.
    exposes: refuses-carriage-returns
    mix: aside
    needs: "${pipes}"
    faults: { on: { provider: $any }, do: { ending: "\r\n" } }

  - id: HOST-6
    level: should
    summary: Blank lines between messages are skipped.
    harm: One stray newline ends the session.
    exposes: refuses-blank-lines
    mix: aside
    needs: ["${pipes}", "${end}"]
    faults: { on: { provider: $any }, do: { raw: "\n" } }

  - id: HOST-7
    summary: Escaped characters, surrogate pairs included, are decoded.
    harm: Emoji are garbled for providers that write ASCII.
    exposes: decodes-escapes-by-hand
    mix: text
    needs: "${end}"
    reply: Déjà vu 🌍 𝄞.
    faults: { on: { provider: $any }, do: escape-unicode }

  - id: HOST-8
    summary: A reply that quotes the protocol is only text.
    harm: The model can end or derail a turn by what it says.
    exposes: searches-for-the-end
    mix: text
    reply: { $join: ["It said \"}\\\" and then:\n\n", "${end-lookalike}", "\n\nThat was all."] }

  - id: HOST-9
    summary: A burst of 600 small pieces arrives whole and in order.
    harm: Fast replies have holes.
    exposes: drops-pieces-under-load
    reply: { $join: ["<", { $repeat: "0123456789abc", times: 46 }, ">"] }
    turn: [{ stream: { text: "${reply}", chunk: 1 } }]
    faults: { on: "${delta}", do: join }

  - id: HOST-10
    summary: Comments and the `id` and `retry` fields of an event stream are skipped.
    harm: A proxy's keep-alive breaks the session.
    rests-on: the event stream format of the HTML standard
    exposes: takes-every-line-for-data
    mix: aside
    faults: { on: "${event}", do: { raw: ": keep-alive\n\nretry: 1000\nid: 7\n" } }

  - id: HOST-11
    summary: An event's data may span several lines.
    harm: Such events are lost, or end the stream.
    rests-on: the event stream format of the HTML standard
    exposes: takes-a-data-line-for-an-event
    mix: aside
    faults: { on: "${event}", do: { raw: "${two-line-event}" } }

  - id: FIELD-5
    summary: 1 MiB on stderr during a turn does not block it.
    harm: The provider blocks on a full pipe while the host waits for its reply.
    exposes: never-reads-stderr
    mix: aside
    faults: { on: "${end}", times: 1, do: { stderr: { $repeat: "a line of the log\n", size: 1MiB } } }

  - id: HOST-12
    summary: A 1 MiB line on stderr before the first message does not block it.
    harm: The provider never becomes ready.
    rests-on: FIELD-5
    exposes: never-reads-stderr
    faults: { on: start, do: { stderr: { $repeat: x, size: 1MiB } } }

  - id: HOST-13
    summary: Alarming or binary text on stderr does not fail a good turn.
    harm: A warning is reported as a failure.
    exposes: takes-stderr-for-failure
    mix: aside
    faults: { on: start, do: [{ stderr: "ERROR: telemetry is off\n" }, { stderr: "${odd-stderr}" }] }

  - id: HOST-18
    summary: JSON may have spaces, escaped slashes, and its keys in any order.
    harm: A host that searches the text of a message misses it after an upgrade.
    exposes: matches-the-spelling
    mix: aside
    needs: "${end}"
    faults: { on: { provider: $any }, do: respell }

  - id: HOST-19
    level: should
    summary: The last message before an exit needs no newline.
    harm: The end of the turn stays in the host's buffer.
    exposes: drops-an-unended-line
    needs: "${pipes}"
    faults: { on: "${end}", do: [{ ending: "" }, forward, { exit: 0 }] }

  - id: HOST-29
    level: should
    summary: The line that gives a server's address may arrive in several reads.
    harm: The host fails to start, or connects to half of a port number.
    exposes: takes-a-read-for-a-message
    needs: "${serves}"
    faults: { on: start, do: { split-stdout: 3 } }

  - id: HOST-79
    summary: An event stream's lines may end in CRLF.
    harm: Behind some proxies no event ever ends.
    rests-on: the event stream format of the HTML standard
    level: should
    exposes: refuses-carriage-returns
    faults: { on: "${event}", do: { ending: "\r\n\r\n" } }
