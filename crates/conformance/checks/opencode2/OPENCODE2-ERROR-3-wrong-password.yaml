format: 1
id: OPENCODE2-ERROR-3
summary: A call with the wrong password gives 401.
level: must
rests-on: The OpenAPI document at /openapi.json, whose every operation can answer UnauthorizedError
harm: Any program on the machine can run commands as the user.
after: serving
broken-by:
  on: { provider: { status: 401 } }
  do: { set: { /status: 200 } }
steps:
  - http: { get: /api/session, headers: { authorization: "Basic b3BlbmNvZGU6d3Jvbmc=" } }
    ok: { status: 401 }
