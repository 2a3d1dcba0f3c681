format: 1
id: OPENCODE2-QUESTION-1
summary: A question for the user is listed as a form, and the answer reaches the model.
level: must
rests-on: The OpenAPI document at /openapi.json, session.form.list and session.form.reply
harm: The agent goes on without the answer that the user gave.
after: serving
broken-by:
  on: { reply-to: { method: GET, path: { $ends: /form } } }
  do: { set: { /body/data: [] } }
steps:
  - open
  - begin: { acts: [{ ask: { question: Which animal?, options: [Seal, Walrus] } }, echo-result] }
  - require:
      event:
        - notice: { method: form.created, params: { data: { form: { sessionID: $session } } } }
        - notice: { method: session.execution.succeeded, params: { data: { sessionID: $session } } }
      is: { method: form.created }
      else: the server asked no question
  - http: { get: "/api/session/${session}/form" }
    ok: { body: { data: [{ id: { $save: form }, fields: [{ key: { $save: key } }] }] } }
  - http: { post: "/api/session/${session}/form/${form}/reply", json: { answer: { "${key}": Walrus } } }
    ok: { status: 204 }
  - ended
  - history: { $contains: { content: { $contains: { type: text, text: { $contains: Walrus } } } } }
