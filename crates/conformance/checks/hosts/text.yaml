# Replies and prompts that are only text, however they look.
format: 1
provider: within-its-rights
checks:
  - id: HOST-15
    summary: The reply is printed once.
    harm: The user reads it as it streams, and then again.
    rests-on: FIELD-31
    exposes: prints-pieces-and-whole
    mix: aside
    judges: [repeats-the-reply]

  - id: HOST-16
    summary: The prompt is given to the model once.
    harm: The model reads, and may do, everything twice.
    exposes: doubles-the-prompt
    mix: aside
    judges: [repeats-the-prompt]

  - id: HOST-17
    summary: The user's own prompt is not passed off as a part of the reply.
    harm: Every answer starts with the question.
    exposes: echoes-the-prompt
    mix: aside
    judges: [echoes-the-prompt]

  - id: HOST-70
    summary: A reply may speak of errors, limits and logins.
    harm: A good answer about an error is reported as that error.
    exposes: reads-the-reply-for-errors
    mix: text
    reply: "Error: API Error: 429 rate limit exceeded. 401 Unauthorized, please run /login. The request failed."

  - id: HOST-71
    summary: Equal pieces of a reply are all kept.
    harm: Doubled letters and repeated words go missing.
    exposes: drops-repeated-pieces
    mix: text
    reply: "hahahaha, no no no, 1000000 bookkeepers."
    turn: [{ stream: { text: "${reply}", chunk: 2 } }]

  - id: HOST-72
    summary: Spaces, tabs and blank lines within a reply are kept.
    harm: Words run together, and code loses its indentation.
    exposes: trims-each-piece
    mix: text
    reply: "def f():\n    if x:\n\t\treturn  1\n\n\nprint( f() )"
    turn: [{ stream: { text: "${reply}", chunk: 1 } }]

  - id: HOST-73
    summary: A reply of `0` is a reply.
    harm: A short answer is taken for none.
    exposes: takes-zero-for-no-text
    reply: "0"

  - id: HOST-74
    summary: A reply's percent signs, dollars, braces and backslashes are only text.
    harm: Code in a reply is mangled, or crashes a format string.
    exposes: formats-the-reply
    mix: text
    reply: '100% %s %d {0} {name} $& $1 $HOME C:\new\table \u0041 "a" ''b'''

  - id: HOST-75
    summary: A reply that is JSON is only text.
    harm: The model can fake an error by what it says.
    exposes: reads-the-reply-for-errors
    mix: text
    reply: '{"type":"error","error":{"message":"failed"},"is_error":true}'

  - id: HOST-180
    summary: A prompt's quotes, dollars and backslashes reach the model.
    harm: A shell or a template rewrites the prompt, or runs a part of it.
    exposes: passes-the-prompt-through-a-shell
    mix: prompt
    prompt: '${question} It''s "here": $HOME `echo a` $(echo b) C:\new 100%s {x} $& ; *'

  - id: HOST-181
    summary: A prompt of several lines reaches the model whole.
    harm: Only the first line is sent, or its layout is lost.
    exposes: sends-the-first-line
    mix: prompt
    prompt: "${question}\n\n    Look  in the\tkitchen.\nThen say."

  - id: HOST-182
    summary: A prompt in any script reaches the model whole.
    harm: Lengths in characters are taken for bytes, and the prompt is cut or garbled.
    exposes: sends-only-ascii
    mix: prompt
    prompt: "${question} Grüße, 世界 🌍\u2028and more."

  - id: HOST-183
    summary: A prompt may start with a dash.
    harm: The provider takes a list for a flag.
    exposes: takes-a-dash-for-a-flag
    mix: prompt
    prompt: "- ${question}"

  - id: HOST-184
    summary: A prompt of 100 KiB reaches a provider that is slow to read and has much to say.
    harm: The prompt is cut at the size of a pipe, or both sides block in a write.
    exposes: cuts-a-long-prompt
    prompt: { $join: ["${question}", { $repeat: " Look well.", size: 100KiB }, " That is all."] }
    faults: { on: start, do: [{ delay: 300ms }, { stderr: { $repeat: "starting\n", size: 128KiB } }] }
